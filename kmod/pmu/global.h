/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The global control, which Intel has from version 2 and AMD with PerfMonV2. It has one enable bit
 * for each counter. Every write keeps the bits of the firmware's counters as they were found.
 */
#ifndef BAREPMU_PMU_GLOBAL_H
#define BAREPMU_PMU_GLOBAL_H

#include <linux/percpu.h>

#include "backend.h"

/* These are the firmware's counters that were enabled when the CPU was acquired. */
DECLARE_PER_CPU(u64, bpmu_kept_enables);

/* Enable exactly these of our @counters. */
static __always_inline void bpmu_global_write(u32 msr, u64 counters)
{
	bpmu_wrmsr(msr, counters | __this_cpu_read(bpmu_kept_enables));
}

void bpmu_global_acquire(u32 msr, u64 held);
void bpmu_global_release(u32 msr);
bool bpmu_global_verify(u32 msr, u64 counters);

#endif /* BAREPMU_PMU_GLOBAL_H */
