// SPDX-License-Identifier: GPL-2.0
/*
 * This drives Intel's fixed counters. The firmware may run some of them, so each write of their
 * shared control register keeps the bits of those as they were found.
 */
#include <linux/percpu.h>

#include "fixed.h"
#include "presence.h"

#define MAX_FIXED 8
/* A counter has four bits in each half of the control register. */
#define ALL_BITS (GENMASK_ULL(3, 0) | GENMASK_ULL(35, 32))

struct fixed_cpu {
	u64 counters; /* These are the counters that have been acquired on this CPU. */
	u64 control; /* These are our bits of the control register. */
	u64 held_bits; /* This is a mask of the firmware's bits. */
	u64 found_control;
	u64 found_counts[MAX_FIXED];
};

u32 bpmu_fixed_base __read_mostly;
static DEFINE_PER_CPU(struct fixed_cpu, fixed_cpu);

/* Take from a class the fixed counters that the calling CPU lacks. */
void bpmu_fixed_check_presence(struct bpmu_cpu_class *cpu_class)
{
	u64 rest = cpu_class->counters & ~BPMU_GENERAL_COUNTERS;

	while (rest) {
		unsigned int counter = bpmu_pop(&rest);

		if (!bpmu_msr_exists(bpmu_fixed_msr(counter)))
			cpu_class->counters &= ~BIT_ULL(counter);
	}
}

u64 bpmu_fixed_busy(u64 counters, bool *like_perf)
{
	u64 control = counters ? bpmu_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) : 0;
	u64 busy = 0;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);
		u64 bits = control >> bpmu_fixed_shift(counter);

		if (!(bits & (FIXED_USER | FIXED_KERNEL)))
			continue;
		busy |= BIT_ULL(counter);
		if (bits & (FIXED_INTERRUPT | FIXED_ADAPTIVE))
			*like_perf = true;
	}
	return busy;
}

void bpmu_fixed_program(u64 control, bool force)
{
	struct fixed_cpu *cpu = this_cpu_ptr(&fixed_cpu);

	if (!cpu->counters || (cpu->control == control && !force))
		return;
	cpu->control = control;
	bpmu_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, control | (cpu->found_control & cpu->held_bits));
}

void bpmu_fixed_acquire(u64 counters, u64 held)
{
	struct fixed_cpu *cpu = this_cpu_ptr(&fixed_cpu);

	*cpu = (struct fixed_cpu){ .counters = counters };
	if (!counters)
		return;
	while (held)
		cpu->held_bits |= ALL_BITS << bpmu_fixed_shift(bpmu_pop(&held));
	cpu->found_control = bpmu_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL);
	cpu->control = cpu->found_control & ~cpu->held_bits;
	bpmu_fixed_program(0, false);
	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		cpu->found_counts[counter - BAREPMU_FIXED_BASE] =
			bpmu_take_msr(bpmu_fixed_msr(counter));
	}
}

void bpmu_fixed_release(void)
{
	struct fixed_cpu *cpu = this_cpu_ptr(&fixed_cpu);

	if (!cpu->counters)
		return;
	while (cpu->counters) {
		unsigned int counter = bpmu_pop(&cpu->counters);

		bpmu_wrmsr(bpmu_fixed_msr(counter),
			   cpu->found_counts[counter - BAREPMU_FIXED_BASE]);
	}
	/* perf remembers this register, and skips a write that it believes changes nothing. */
	bpmu_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, cpu->found_control);
}

bool bpmu_fixed_verify(void)
{
	const struct fixed_cpu *cpu = this_cpu_ptr(&fixed_cpu);

	return !cpu->counters ||
	       (bpmu_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) & ~cpu->held_bits) == cpu->control;
}
