// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "lab.h"

static const char *variable(const char *name)
{
	return getenv(name) ?: "";
}

const char *lab_cpu(void)
{
	return variable("BAREPMU_LAB_CPU");
}

const char *lab_kernel(void)
{
	return variable("BAREPMU_LAB_KERNEL");
}

bool in_lab(void)
{
	return *lab_cpu();
}

bool lab_cpu_is(const char *model)
{
	return !strcmp(lab_cpu(), model);
}

bool lab_cpu_is_zen(void)
{
	return !strncmp(lab_cpu(), "zen", 3);
}

bool lab_cpu_has_perfmon_v2(void)
{
	return lab_cpu_is("zen4") || lab_cpu_is("zen5");
}

/* What follows the fault's name in the list, or NULL. */
static const char *find_fault(const char *name)
{
	const char *list = variable("BAREPMU_LAB_FAULTS");
	size_t length = strlen(name);

	while (*list) {
		if (strcspn(list, "=, ") == length && !strncmp(list, name, length))
			return list + length;
		list += strcspn(list, ", ");
		list += strspn(list, ", ");
	}
	return NULL;
}

bool lab_has_fault(const char *name)
{
	return find_fault(name);
}

uint64_t lab_fault_value(const char *name)
{
	const char *rest = find_fault(name);

	return rest && *rest == '=' ? strtoull(rest + 1, NULL, 0) : 0;
}

bool may_disrupt(void)
{
	return in_lab() || !strcmp(variable("BAREPMU_TEST_DISRUPT"), "1");
}

unsigned long size_from_env(const char *name, unsigned long usual)
{
	return strtoul(variable(name), NULL, 0) ?: usual;
}

uint64_t count_tolerance(uint64_t expected)
{
	return in_lab() ? 0 : expected / 1000 + 1000;
}

bool count_matches(uint64_t expected, uint64_t seen)
{
	return seen >= expected && seen - expected <= count_tolerance(expected);
}
