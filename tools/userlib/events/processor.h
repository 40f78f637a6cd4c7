/* SPDX-License-Identifier: MIT */
/* The processor that names are resolved for: this machine's, or a model that the caller names. */
#ifndef BPMU_EVENTS_PROCESSOR_H
#define BPMU_EVENTS_PROCESSOR_H

#include <barepmu/error.h>

#include "../../../rules/cpus.h"
#include "words.h"

struct bpmu_processor {
	char name[MAX_WORD]; /* Messages call it this. */
	enum barepmu_family pmu;
	bool host; /* It is this machine's. */
	bool hybrid;
	bool unknown; /* It is not in the table of CPUs. */
	uint32_t family, model, stepping;
	uint32_t missing; /* It lacks these architectural events, as in EBX of CPUID leaf 0xa. */
	uint32_t core_types; /* This has a bit for each enum barepmu_core_type. */
	const struct bpmu_core *cores[BAREPMU_MAX_CORE_TYPES];
	const char *tables[BAREPMU_MAX_CORE_TYPES]; /* These are libpfm4's, the best fit first. */
};

#define for_each_core_type(type, types)                                             \
	for (uint32_t left = (types); left && ((type) = __builtin_ctz(left), true); \
	     left &= left - 1)

/* @name is NULL for this machine. */
int bpmu_processor_find(const char *name, struct bpmu_processor *cpu, struct barepmu_error *error);

#endif /* BPMU_EVENTS_PROCESSOR_H */
