// SPDX-License-Identifier: MIT
/* What every step that works on a query needs to say or to know about it. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../error.h"
#include "query.h"
#include "terms.h"

/* These are perf's letters, and the other letter case of those that have only one meaning. */
#define LETTERS "ukhIGHpPSDWebRXUKg"
/* Runs of these are never the name of a unit mask. */
#define PLAIN_LETTERS "ukhGHpPUKg"

#define NO_PMU_REMEDY \
	"in a virtual machine, turn on the virtual PMU (see `barepmu doctor`); software events such as task-clock need none"

int bpmu_query_refuse(const struct bpmu_query *query, int code, const char *remedy,
		      const char *format, ...)
{
	char message[sizeof(query->error->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return bpmu_fail(query->error, code, remedy, "%.300s: %s", query->text, message);
}

int bpmu_query_refuse_no_pmu(const struct bpmu_query *query)
{
	return bpmu_query_refuse(query, ENODEV, NO_PMU_REMEDY,
				 "this machine has no PMU, so it cannot count hardware events");
}

bool bpmu_will_be_sampled(const struct bpmu_query *query, const struct bpmu_terms *given)
{
	return (query->parse_flags & BAREPMU_PARSE_SAMPLING) || given->value[T_PERIOD] ||
	       given->value[T_FREQUENCY];
}

bool bpmu_is_letters(const char *word)
{
	return !word[strspn(word, LETTERS)];
}

bool bpmu_letters_may_be_mask(const char *word)
{
	return word[strspn(word, PLAIN_LETTERS)];
}
