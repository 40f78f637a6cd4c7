// SPDX-License-Identifier: GPL-2.0
/*
 * An extra register is left alone until an event needs it. Only then is its value remembered, to be
 * put back when the PMU is handed back.
 */
#include <linux/percpu.h>
#include <asm/cpufeature.h>

#include "extra.h"
#include "presence.h"

/* Each sort of register has up to two variants, and a register's number is 2 * sort + variant. */
#define NR_REGISTERS (2 * BPMU_NR_EXTRA_REGS)
/* Every extra register lets these bits be set. */
#define COMMON_BITS 0x11

static const u32 extra_msrs[BPMU_NR_EXTRA_REGS][2] = {
	[BPMU_EXTRA_OFFCORE] = { MSR_OFFCORE_RSP_0, MSR_OFFCORE_RSP_1 },
	[BPMU_EXTRA_SNOOP] = { 0x1328, 0x1329 },
	[BPMU_EXTRA_LATENCY] = { MSR_PEBS_LD_LAT_THRESHOLD },
	[BPMU_EXTRA_FRONTEND] = { MSR_PEBS_FRONTEND },
	[BPMU_EXTRA_OFF_MODULE_01] = { 0x3e0, 0x3e1 },
	[BPMU_EXTRA_OFF_MODULE_23] = { 0x3e2, 0x3e3 },
};

struct extra_cpu {
	u64 taken; /* This is a bitmap of the registers whose values have been remembered. */
	u64 values[NR_REGISTERS];
	u64 found[NR_REGISTERS];
};

static DEFINE_PER_CPU(struct extra_cpu, extra_cpu);

static u32 extra_msr(unsigned int number)
{
	return extra_msrs[number / 2][number % 2];
}

/* A hypervisor may pass on the model number without the model's extra registers. */
void bpmu_extra_check_presence(const struct bpmu_cpu_class *cpu_class)
{
	u64 rest = boot_cpu_has(X86_FEATURE_HYPERVISOR) ? cpu_class->extra_regs : 0;

	while (rest) {
		unsigned int sort = bpmu_pop(&rest);

		if (!bpmu_msr_keeps(extra_msrs[sort][0], COMMON_BITS))
			bpmu_absent.extra_regs |= BIT(sort);
	}
}

/* Give an event's extra register its value. Returns the register's bit for bpmu_extra_verify(). */
u64 bpmu_extra_set(const struct bpmu_assignment *assignment, bool force)
{
	unsigned int number = 2 * assignment->hw->extra_reg + assignment->place.variant;
	struct extra_cpu *cpu = this_cpu_ptr(&extra_cpu);
	u64 value = assignment->hw->extra;

	if (!(cpu->taken & BIT_ULL(number))) {
		cpu->taken |= BIT_ULL(number);
		cpu->found[number] = bpmu_rdmsr(extra_msr(number));
		cpu->values[number] = cpu->found[number];
	}
	/* Where siblings share the register, the other one may have written it since. */
	if (cpu->values[number] != value || force || bpmu_model.shared_extra_regs) {
		cpu->values[number] = value;
		bpmu_wrmsr(extra_msr(number), value);
	}
	return BIT_ULL(number);
}

/* Returns whether these @registers still hold what they were set to. */
bool bpmu_extra_verify(u64 registers)
{
	const struct extra_cpu *cpu = this_cpu_ptr(&extra_cpu);

	while (registers) {
		unsigned int number = bpmu_pop(&registers);

		if (bpmu_rdmsr(extra_msr(number)) != cpu->values[number])
			return false;
	}
	return true;
}

void bpmu_extra_release(void)
{
	struct extra_cpu *cpu = this_cpu_ptr(&extra_cpu);

	/* A sibling may be using a shared register, and perf writes one whenever it needs it. */
	if (bpmu_model.shared_extra_regs)
		cpu->taken = 0;
	while (cpu->taken) {
		unsigned int number = bpmu_pop(&cpu->taken);

		bpmu_wrmsr(extra_msr(number), cpu->found[number]);
	}
}
