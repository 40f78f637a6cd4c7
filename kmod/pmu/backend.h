/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This is what every back end needs. In all of this folder, per-CPU state is touched only by its
 * own CPU, with interrupts off.
 */
#ifndef BAREPMU_BACKEND_H
#define BAREPMU_BACKEND_H

#include <asm/msr.h>

#include "../../rules/family.h"
#include "pmu.h"

/* This write is not traced, because it is part of every context switch and runs in NMI context. */
static __always_inline void bpmu_wrmsr(u32 msr, u64 value)
{
	native_wrmsrq(msr, value);
}

static inline u64 bpmu_rdmsr(u32 msr)
{
	u64 value;

	rdmsrq(msr, value);
	return value;
}

/* Clear a register, and return what it held. A write costs far more than the comparison. */
static inline u64 bpmu_take_msr(u32 msr)
{
	u64 found = bpmu_rdmsr(msr);

	if (found)
		bpmu_wrmsr(msr, 0);
	return found;
}

/* Cut a value down to the width of a counter, since a write of more bits would fault. */
static inline u64 bpmu_counter_bits(u64 value)
{
	return value & (BIT_ULL(bpmu_model.width) - 1);
}

/* Returns false for an event that is not counted on this CPU, and so has no counter to program. */
static inline bool bpmu_assignment_counts(const struct bpmu_assignment *assignment)
{
	return assignment->hw->counters && assignment->place.counter != BAREPMU_NO_COUNTER;
}

/* Returns the class of the calling CPU, which must be of one. */
const struct bpmu_cpu_class *bpmu_class_here(void);

/* Each of these fills in bpmu_ops for bpmu_model, or returns false if the PMU is not there. */
bool bpmu_intel_setup(void);
bool bpmu_amd_setup(void);
bool bpmu_p4_setup(void);

#endif /* BAREPMU_BACKEND_H */
