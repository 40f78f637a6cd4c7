// SPDX-License-Identifier: MIT
/*
 * Adds the CPUID leaves that describe the PMU to the JSON report, for each type of core. The lab's
 * leaves for the newest CPUs are made up, and a report from a real one is what can correct them.
 */
#include <cpuid.h>

#include "doctor.h"

#define CORE_TYPE_LEAF 0x1a

static const struct {
	unsigned int leaf, subleaves;
} leaves[] = {
	{ 0xa, 1 }, /* Intel's counters */
	{ CORE_TYPE_LEAF, 1 },
	{ 0x23, 6 }, /* Intel's counters and PEBS, from Meteor Lake on */
	{ 0x8000001b, 1 }, /* IBS */
	{ 0x80000022, 1 }, /* AMD's PerfMonV2 */
};

/* A leaf that the CPU lacks, or that is all zero, is left out. */
static void add_leaf(struct json_object *rows, int cpu, unsigned int leaf, unsigned int subleaf)
{
	unsigned int eax, ebx, ecx, edx;
	char *row;

	if (!__get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx) || !(eax | ebx | ecx | edx))
		return;
	row = cli_format("CPU %d, leaf %#x.%u: %08x %08x %08x %08x", cpu, leaf, subleaf, eax, ebx,
			 ecx, edx);
	json_object_array_add(rows, text_json(row));
	free(row);
}

void record_cpuid(struct doctor *doctor)
{
	struct json_object *rows = json_object_new_array();
	unsigned int previous = 0;

	json_object_object_add(doctor->report, "cpuid", rows);
	for (size_t i = 0; i < doctor->cpus.nr; i++) {
		unsigned int type = 0, unused;

		if (!move_to_cpu(doctor->cpus.ids[i]))
			continue;
		/* CPUs of one type are numbered in a row, so the first of each row stands for it. */
		__get_cpuid_count(CORE_TYPE_LEAF, 0, &type, &unused, &unused, &unused);
		if (i && type == previous)
			continue;
		previous = type;
		for (size_t j = 0; j < ARRAY_SIZE(leaves); j++)
			for (unsigned int subleaf = 0; subleaf < leaves[j].subleaves; subleaf++)
				add_leaf(rows, doctor->cpus.ids[i], leaves[j].leaf, subleaf);
	}
	allow_every_cpu(doctor);
}
