/* SPDX-License-Identifier: GPL-2.0 */
/* These ask the CPUs what they are. */
#ifndef BAREPMU_PMU_IDENTIFY_H
#define BAREPMU_PMU_IDENTIFY_H

#include <linux/cpumask.h>
#include <linux/smp.h>
#include <linux/topology.h>

#include "pmu.h"

/* No more of AMD's counters than this are used. */
#define BPMU_AMD_MAX_COUNTERS 8U

/* Returns whether another thread of the calling CPU's core is online. */
static inline bool bpmu_has_sibling(void)
{
	return cpumask_weight(topology_sibling_cpumask(smp_processor_id())) > 1;
}

bool bpmu_identify(struct bpmu_cpu_id *id);
unsigned int bpmu_intel_core_type(void);

#endif /* BAREPMU_PMU_IDENTIFY_H */
