// SPDX-License-Identifier: GPL-2.0
/* This holds the model of this machine's PMU and its back end, and finds each CPU's class in it. */
#include <asm/processor.h>

#include "backend.h"
#include "identify.h"

struct bpmu_model bpmu_model __read_mostly;
struct bpmu_ops bpmu_ops __read_mostly;

/* Returns which of its core's two threads the calling CPU is. Without SMT, this means nothing. */
static unsigned int thread_number(void)
{
	/* This is the lowest bit of the initial APIC id. */
	return (cpuid_ebx(1) >> 24) & 1;
}

int bpmu_pmu_find_class(void)
{
	unsigned int k, type = BAREPMU_CORE_MAIN;

	if (bpmu_model.nr_classes > 1 && bpmu_model.classes[1].thread)
		return thread_number();
	/* SMT was turned on after loading, so no rule keeps this thread off its sibling. */
	if (bpmu_model.siblings_interfere && !(bpmu_model.features & BAREPMU_FEATURE_SMT) &&
	    bpmu_has_sibling() && thread_number())
		return -1;

	if (bpmu_model.family == BAREPMU_FAMILY_INTEL)
		type = bpmu_intel_core_type();
	for (k = 0; k < bpmu_model.nr_classes; k++)
		if (bpmu_model.classes[k].core_type == type)
			return k;
	return -1;
}

const struct bpmu_cpu_class *bpmu_class_here(void)
{
	return &bpmu_model.classes[max(bpmu_pmu_find_class(), 0)];
}
