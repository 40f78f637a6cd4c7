/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The global control, which Intel has from version 2 and AMD with PerfMonV2. It has one enable bit
 * for each counter. Every write keeps the bits of the firmware's counters as they were found.
 */
#ifndef BAREPMU_PMU_GLOBAL_H
#define BAREPMU_PMU_GLOBAL_H

#include <linux/percpu.h>

#include "backend.h"

struct bpmu_global_control {
	u64 held; /* The firmware's counters. */
	u64 kept; /* Those of them that were enabled. */
	u64 found;
};

DECLARE_PER_CPU(struct bpmu_global_control, bpmu_global_control);

/* Enable exactly these of our @counters. */
static __always_inline void bpmu_global_write(u32 msr, u64 counters)
{
	bpmu_wrmsr(msr, counters | __this_cpu_read(bpmu_global_control.kept));
}

/* Remember the register, and stop all counters but those that are @held by the firmware. */
static inline void bpmu_global_acquire(u32 msr, u64 held)
{
	u64 found = bpmu_rdmsr(msr);

	*this_cpu_ptr(&bpmu_global_control) =
		(struct bpmu_global_control){ .held = held, .kept = found & held, .found = found };
	bpmu_global_write(msr, 0);
}

static inline void bpmu_global_release(u32 msr)
{
	bpmu_wrmsr(msr, __this_cpu_read(bpmu_global_control.found));
}

/*
 * Returns whether the running @counters are still enabled. KVM and Intel PT set every bit, which
 * harms no running counter. But where perf cannot be kept out, a further bit shows that it is in.
 */
static inline bool bpmu_global_verify(u32 msr, u64 counters)
{
	u64 watched = counters;

	if (!bpmu_selects.global)
		return true;
	if (bpmu_model.features & BAREPMU_FEATURE_UNGUARDED)
		watched = ~__this_cpu_read(bpmu_global_control.held);
	return (bpmu_rdmsr(msr) & watched) == counters;
}

#endif /* BAREPMU_PMU_GLOBAL_H */
