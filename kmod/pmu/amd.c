// SPDX-License-Identifier: GPL-2.0
/*
 * This is the back end for AMD's core counters. The oldest cores have four, and later ones have six
 * at other addresses. PerfMonV2 adds a global control.
 */
#include <linux/percpu.h>
#include <asm/cpufeature.h>

#include "global.h"
#include "identify.h"
#include "lvt.h"
#include "presence.h"
#include "reserve.h"
#include "select.h"

/* The Merge event makes an odd counter the upper half of the even one below it. */
#define SELECT_MERGE (AMD_SELECT_EVENT_HIGH | SELECT_EVENT)

struct amd_cpu {
	u64 counters; /* These are all that the firmware does not hold. */
	u64 pairs; /* These are the even counters of the merged pairs. */
	u64 host_only; /* The selects of these counters wait in host_selects until they start. */
	u64 host_selects[BPMU_AMD_MAX_COUNTERS];
	bool slow_enable; /* There are pairs or host-only counters, which take more to start. */
};

static DEFINE_PER_CPU(struct amd_cpu, amd_cpu);

static int amd_reserve(void)
{
	return bpmu_reserve_range(bpmu_selects.counter, bpmu_selects.select, bpmu_selects.stride);
}

static u64 amd_busy(bool *like_perf)
{
	return bpmu_selects_busy(bpmu_model.classes[0].counters, like_perf);
}

static void amd_acquire(u64 held)
{
	struct amd_cpu *cpu = this_cpu_ptr(&amd_cpu);

	*cpu = (struct amd_cpu){ .counters = bpmu_model.classes[0].counters & ~held };
	if (bpmu_selects.global) {
		bpmu_global_acquire(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, held);
		bpmu_wrmsr(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR, cpu->counters);
	}
	bpmu_selects_acquire(cpu->counters);
	bpmu_lvt_acquire();
}

static void amd_release(void)
{
	if (bpmu_selects.global) {
		bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, 0);
		bpmu_wrmsr(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR,
			   __this_cpu_read(amd_cpu.counters));
	}
	bpmu_selects_release();
	bpmu_lvt_release();
	if (bpmu_selects.global)
		bpmu_global_release(MSR_AMD64_PERF_CNTR_GLOBAL_CTL);
}

static void amd_program(const struct bpmu_assignment *assignments, unsigned int nr, bool force)
{
	struct amd_cpu *cpu = this_cpu_ptr(&amd_cpu);
	u64 used = 0, pairs = 0, host_only = 0;
	const struct bpmu_assignment *assignment;

	if (force && bpmu_selects.global)
		bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, 0);

	for (assignment = assignments; assignment < assignments + nr; assignment++) {
		const struct bpmu_hw_event *hw = assignment->hw;
		unsigned int counter = assignment->place.counter;

		if (!bpmu_assignment_counts(assignment))
			continue;
		used |= bpmu_footprint(hw, counter);
		if (hw->traits & BPMU_TRAIT_PAIR) {
			pairs |= BIT_ULL(counter);
			/* A restore compares only the lower half, so the upper must start at 0. */
			if (!(cpu->pairs & BIT_ULL(counter))) {
				bpmu_wrmsr(bpmu_counter_msr(counter), 0);
				bpmu_wrmsr(bpmu_counter_msr(counter + 1), 0);
			}
			bpmu_select_set(counter + 1, SELECT_MERGE, force);
		}
		if (hw->select & AMD_SELECT_HOST) {
			host_only |= BIT_ULL(counter);
			cpu->host_selects[counter] = hw->select;
		} else {
			bpmu_select_set(counter, hw->select, force);
		}
	}
	bpmu_selects_clear_others(used, force);

	cpu->pairs = pairs;
	cpu->host_only = host_only;
	cpu->slow_enable = pairs || host_only;
}

/* Returns the odd counters that are merged with any of @counters. */
static u64 upper_halves(u64 counters)
{
	return (counters & __this_cpu_read(amd_cpu.pairs)) << 1;
}

static bool amd_verify(u64 counters)
{
	counters |= upper_halves(counters);
	return bpmu_selects_verify(counters) &&
	       bpmu_global_verify(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, counters);
}

/* While SVM is off, the host-only bit makes a counter count nothing, and no guest needs it. */
static void set_host_only(const struct amd_cpu *cpu, u64 counters)
{
	u64 unwanted = bpmu_rdmsr(MSR_EFER) & EFER_SVME ? 0 : AMD_SELECT_HOST;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		bpmu_select_set(counter, cpu->host_selects[counter] & ~unwanted, false);
	}
}

static noinline void enable_slowly(u64 counters)
{
	const struct amd_cpu *cpu = this_cpu_ptr(&amd_cpu);

	if (cpu->host_only)
		set_host_only(cpu, cpu->host_only);
	if (bpmu_selects.global) {
		bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL,
				  counters | upper_halves(counters));
	} else {
		bpmu_selects_enable(upper_halves(counters));
		bpmu_selects_enable(counters);
	}
}

static void amd_enable(u64 counters)
{
	if (unlikely(__this_cpu_read(amd_cpu.slow_enable)))
		enable_slowly(counters);
	else
		bpmu_selects_enable(counters);
}

/* Counters stop in rising order, so a pair's Merge goes last. */
static void amd_disable(u64 counters)
{
	bpmu_selects_disable(counters | upper_halves(counters));
}

static void amd_v2_enable(u64 counters)
{
	if (unlikely(__this_cpu_read(amd_cpu.slow_enable)))
		enable_slowly(counters);
	else
		bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, counters);
}

static void amd_v2_disable(u64 counters)
{
	bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, 0);
}

static void amd_write(unsigned int counter, u64 value)
{
	bpmu_wrmsr(bpmu_counter_msr(counter), bpmu_counter_bits(value));
	if (unlikely(upper_halves(BIT_ULL(counter))))
		bpmu_wrmsr(bpmu_counter_msr(counter + 1), value >> bpmu_model.width);
}

static void amd_acknowledge(u64 counters)
{
	if (bpmu_selects.global)
		bpmu_wrmsr(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR,
			   counters | upper_halves(counters));
	/* The hardware leaves the LVT entry unmasked, but some hypervisors do not. */
	bpmu_lvt_unmask();
}

static void amd_check_presence(struct bpmu_cpu_class *cpu_class)
{
	u64 idle = bpmu_selects_check_presence(cpu_class);

	if (bpmu_selects.global && !bpmu_msr_exists(MSR_AMD64_PERF_CNTR_GLOBAL_CTL))
		cpu_class->counters = 0;
	/*
	 * No CPUID bit stands for the legacy counters, and a hypervisor may ignore their registers.
	 */
	if (idle && boot_cpu_has(X86_FEATURE_HYPERVISOR) &&
	    !bpmu_msr_keeps(bpmu_counter_msr(bpmu_lowest(idle)), 0xffff))
		cpu_class->counters = 0;
	/* Without SVM the host-only bit is never written, so it does not matter if it is absent. */
	if (!boot_cpu_has(X86_FEATURE_SVM))
		bpmu_absent.select_bits &= ~AMD_SELECT_HOST;
}

bool bpmu_amd_setup(void)
{
	bool global = bpmu_model.features & BAREPMU_FEATURE_GLOBAL_CONTROL;
	bool extended = boot_cpu_has(X86_FEATURE_PERFCTR_CORE);

	bpmu_selects = (struct bpmu_select_layout){
		.select = extended ? MSR_F15H_PERF_CTL : MSR_K7_EVNTSEL0,
		.counter = extended ? MSR_F15H_PERF_CTR : MSR_K7_PERFCTR0,
		.stride = extended ? 2 : 1,
		.global = global,
		.sampling_bits = SELECT_INTERRUPT,
	};
	if (!bpmu_check_presence(amd_check_presence))
		return false;

	bpmu_ops = (struct bpmu_ops){
		.reserve = amd_reserve,
		.unreserve = bpmu_unreserve_range,
		.busy = amd_busy,
		.acquire = amd_acquire,
		.release = amd_release,
		.program = amd_program,
		.verify = amd_verify,
		.enable = global ? amd_v2_enable : amd_enable,
		.disable = global ? amd_v2_disable : amd_disable,
		.write = amd_write,
		.acknowledge = amd_acknowledge,
	};
	return true;
}
