// SPDX-License-Identifier: GPL-2.0
/* AMD's core counters: the legacy four, the extended six, and PerfMonV2's global control. */
#include <linux/percpu.h>
#include <asm/cpufeature.h>
#include <asm/perf_event.h>
#include <asm/processor.h>

#include "global.h"

#define LEAF_PERFMON 0x80000022
#define MAX_COUNTERS 8U
/* Makes an odd counter the upper part of the even one below it. */
#define SELECT_MERGE (AMD_SELECT_EVENT_HIGH | SELECT_EVENT)

struct amd_cpu {
	u64 counters; /* These are all that the firmware does not hold. */
	u64 special; /* pairs | host_only */
	u64 pairs; /* their even counters */
	u64 host_only;
	u64 host_selects[MAX_COUNTERS];
};

static DEFINE_PER_CPU(struct amd_cpu, amd_cpu);

void bpmu_amd_identify(struct bpmu_cpu_id *id)
{
	unsigned int nr = boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ? 6 : 4;

	if (boot_cpu_has(X86_FEATURE_PERFCTR_CORE) && bpmu_cpu_has_perfmon_v2()) {
		id->version = 2;
		nr = min(cpuid_ebx(LEAF_PERFMON) & 0xf, MAX_COUNTERS);
	}
	id->width = 48;
	id->ibs = get_ibs_caps();
	id->cores[0].counters = BIT_ULL(nr) - 1;
}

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
		bpmu_wrmsr(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR, __this_cpu_read(amd_cpu.counters));
	}
	bpmu_selects_release();
	bpmu_lvt_release();
	if (bpmu_selects.global)
		bpmu_global_release(MSR_AMD64_PERF_CNTR_GLOBAL_CTL);
}

static void amd_program(const struct bpmu_assignment *assignments, unsigned int nr, bool distrust)
{
	struct amd_cpu *cpu = this_cpu_ptr(&amd_cpu);
	u64 used = 0, pairs = 0, host_only = 0;
	const struct bpmu_assignment *assignment;

	if (distrust && bpmu_selects.global)
		bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, 0);

	for (assignment = assignments; assignment < assignments + nr; assignment++) {
		const struct bpmu_hw_event *hw = assignment->hw;
		unsigned int counter = assignment->place.counter;

		if (!bpmu_assignment_counts(assignment))
			continue;
		used |= bpmu_footprint(hw, counter);
		if (hw->traits & BPMU_TRAIT_PAIR) {
			pairs |= BIT_ULL(counter);
			/* The core looks at the lower half alone to see if a write is due. */
			if (!(cpu->pairs & BIT_ULL(counter))) {
				bpmu_wrmsr(bpmu_counter_msr(counter), 0);
				bpmu_wrmsr(bpmu_counter_msr(counter + 1), 0);
			}
			bpmu_select_set(counter + 1, SELECT_MERGE, distrust);
		}
		if (hw->select & AMD_SELECT_HOST) {
			host_only |= BIT_ULL(counter);
			cpu->host_selects[counter] = hw->select;
		} else {
			bpmu_select_set(counter, hw->select, distrust);
		}
	}
	bpmu_selects_keep(used, distrust);

	cpu->pairs = pairs;
	cpu->host_only = host_only;
	cpu->special = pairs | host_only;
}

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

/* While SVM is off there is no guest to leave out, and the host-only bit would leave out all. */
static void set_host_only(const struct amd_cpu *cpu, u64 counters)
{
	u64 unwanted = bpmu_rdmsr(MSR_EFER) & EFER_SVME ? 0 : AMD_SELECT_HOST;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		bpmu_select_set(counter, cpu->host_selects[counter] & ~unwanted, false);
	}
}

static noinline void enable_special(u64 counters)
{
	const struct amd_cpu *cpu = this_cpu_ptr(&amd_cpu);

	if (cpu->host_only)
		set_host_only(cpu, cpu->host_only);
	if (bpmu_selects.global) {
		bpmu_global_write(MSR_AMD64_PERF_CNTR_GLOBAL_CTL, counters | upper_halves(counters));
	} else {
		bpmu_selects_enable(upper_halves(counters));
		bpmu_selects_enable(counters);
	}
}

static void amd_enable(u64 counters)
{
	if (unlikely(__this_cpu_read(amd_cpu.special)))
		enable_special(counters);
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
	if (unlikely(__this_cpu_read(amd_cpu.special)))
		enable_special(counters);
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
	/* The hardware leaves the entry unmasked, but some hypervisors do not. */
	bpmu_lvt_unmask();
}

static void amd_probe(struct bpmu_cpu_class *cpu_class)
{
	u64 idle = bpmu_selects_probe(cpu_class);

	if (bpmu_selects.global && !bpmu_msr_exists(MSR_AMD64_PERF_CNTR_GLOBAL_CTL))
		cpu_class->counters = 0;
	/* No CPUID bit stands for the legacy counters, and a hypervisor may ignore their registers. */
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

	if (boot_cpu_has(X86_FEATURE_PERFCTR_CORE))
		bpmu_selects = (struct bpmu_select_layout){ MSR_F15H_PERF_CTL, MSR_F15H_PERF_CTR,
							    2 };
	else
		bpmu_selects = (struct bpmu_select_layout){ MSR_K7_EVNTSEL0, MSR_K7_PERFCTR0, 1 };
	bpmu_selects.global = global;
	bpmu_selects.sampling_bits = SELECT_INTERRUPT;
	if (!bpmu_probe_classes(amd_probe))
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
