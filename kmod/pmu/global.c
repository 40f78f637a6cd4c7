// SPDX-License-Identifier: GPL-2.0
/* This takes over the global control, hands it back, and looks for other writers to it. */
#include "global.h"

DEFINE_PER_CPU(u64, bpmu_kept_enables);
static DEFINE_PER_CPU(u64, held_counters);
static DEFINE_PER_CPU(u64, found_enables);

/* Remember the register, and stop all counters but those that are @held by the firmware. */
void bpmu_global_acquire(u32 msr, u64 held)
{
	u64 found = bpmu_rdmsr(msr);

	__this_cpu_write(held_counters, held);
	__this_cpu_write(found_enables, found);
	__this_cpu_write(bpmu_kept_enables, found & held);
	if (found & ~held)
		bpmu_global_write(msr, 0);
}

void bpmu_global_release(u32 msr)
{
	bpmu_wrmsr(msr, __this_cpu_read(found_enables));
}

/*
 * Returns whether the running @counters are still enabled. KVM and Intel PT set every bit, which
 * harms no running counter. But where perf cannot be kept out, a further bit shows that it is in.
 */
bool bpmu_global_verify(u32 msr, u64 counters)
{
	u64 watched = counters;

	if (!(bpmu_model.features & BAREPMU_FEATURE_GLOBAL_CONTROL))
		return true;
	if (bpmu_model.features & BAREPMU_FEATURE_UNGUARDED)
		watched = ~__this_cpu_read(held_counters);
	return (bpmu_rdmsr(msr) & watched) == counters;
}
