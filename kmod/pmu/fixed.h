/* SPDX-License-Identifier: GPL-2.0 */
/* Each of Intel's fixed counters counts one event, and all share one control register. */
#ifndef BAREPMU_PMU_FIXED_H
#define BAREPMU_PMU_FIXED_H

#include "select.h"

/* These are one counter's bits of the control register. */
#define FIXED_KERNEL BIT_ULL(0)
#define FIXED_USER BIT_ULL(1)
#define FIXED_ANY_THREAD BIT_ULL(2)
#define FIXED_INTERRUPT BIT_ULL(3)
#define FIXED_ADAPTIVE BIT_ULL(32)

/* This is the address of fixed counter 0. The back end sets it when the module loads. */
extern u32 bpmu_fixed_base;

static inline u32 bpmu_fixed_msr(unsigned int counter)
{
	return bpmu_fixed_base + (counter - BAREPMU_FIXED_BASE) * bpmu_selects.stride;
}

static inline unsigned int bpmu_fixed_shift(unsigned int counter)
{
	return 4 * (counter - BAREPMU_FIXED_BASE);
}

/* Returns the bits of the control register that make @counter do what an event @select would. */
static inline u64 bpmu_fixed_control_of(unsigned int counter, u64 select)
{
	u64 bits = (select & SELECT_KERNEL ? FIXED_KERNEL : 0) |
		   (select & SELECT_USER ? FIXED_USER : 0) |
		   (select & SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) |
		   (select & SELECT_INTERRUPT ? FIXED_INTERRUPT : 0) |
		   (select & INTEL_SELECT_ADAPTIVE ? FIXED_ADAPTIVE : 0);

	return bits << bpmu_fixed_shift(counter);
}

void bpmu_fixed_check_presence(struct bpmu_cpu_class *cpu_class);

/* These do the fixed counters' part of the hooks in struct bpmu_ops that have the same names. */
u64 bpmu_fixed_busy(u64 counters, bool *like_perf);
void bpmu_fixed_acquire(u64 counters, u64 held);
void bpmu_fixed_release(void);
void bpmu_fixed_program(u64 control, bool force);
bool bpmu_fixed_verify(void);

#endif /* BAREPMU_PMU_FIXED_H */
