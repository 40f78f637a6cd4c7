// SPDX-License-Identifier: GPL-2.0
/* Intel's architectural performance monitoring, versions 1 to 6. */
#include <linux/percpu.h>
#include <asm/cpufeature.h>
#include <asm/processor.h>

#include "../../rules/cpus.h"
#include "global.h"

#define MSR_COUNTER 0xc1
#define MSR_SELECT 0x186
#define MSR_WIDE_COUNTER 0x4c1
#define MSR_V6_COUNTER 0x1900
#define MSR_V6_SELECT 0x1901
#define MSR_V6_FIXED 0x1980
#define V6_STRIDE 4

#define LEAF_PERFMON 0xa
#define LEAF_CORE_TYPE 0x1a
#define LEAF_PERFMON_EXT 0x23
#define SUBLEAF_COUNTERS 1
#define SUBLEAF_RELOAD 2
#define SUBLEAF_PEBS_GROUPS 4
#define SUBLEAF_PEBS_COUNTERS 5

/* One counter's part of the fixed-counter control. */
#define FIXED_KERNEL BIT_ULL(0)
#define FIXED_USER BIT_ULL(1)
#define FIXED_ANY_THREAD BIT_ULL(2)
#define FIXED_INTERRUPT BIT_ULL(3)
#define FIXED_ADAPTIVE BIT_ULL(32)
#define FIXED_SHIFT(counter) (4 * ((counter)-BAREPMU_FIXED_BASE))
#define FIXED_ALL (GENMASK_ULL(3, 0) * (1 + FIXED_ADAPTIVE))
#define MAX_FIXED 8

/* The flush of nehalem_program() runs these counters. */
#define NEHALEM_FLUSHED GENMASK_ULL(3, 0)
/* Every extra register lets these bits be set. */
#define EXTRA_PROBE_BITS 0x11

static const u32 extra_msrs[BPMU_NR_EXTRA_REGS][2] = {
	[BPMU_EXTRA_OFFCORE] = { MSR_OFFCORE_RSP_0, MSR_OFFCORE_RSP_1 },
	[BPMU_EXTRA_SNOOP] = { 0x1328, 0x1329 },
	[BPMU_EXTRA_LATENCY] = { MSR_PEBS_LD_LAT_THRESHOLD },
	[BPMU_EXTRA_FRONTEND] = { MSR_PEBS_FRONTEND },
	[BPMU_EXTRA_OFF_MODULE_01] = { 0x3e0, 0x3e1 },
	[BPMU_EXTRA_OFF_MODULE_23] = { 0x3e2, 0x3e3 },
};

/* Extra registers are numbered 2 * extra_reg + variant, and left alone until an event needs them. */
#define NR_EXTRAS (2 * BPMU_NR_EXTRA_REGS)

struct intel_cpu {
	const struct bpmu_cpu_class *cpu_class;
	u64 counters; /* These are all that the firmware does not hold. */
	u64 fixed; /* These are the fixed ones among them. */
	u64 fixed_control; /* This has our bits of the register. */
	u64 held_fixed_control; /* This is a mask of the firmware's bits. */
	bool needs_pebs; /* Some event that is programmed does. */
	u64 extras_taken, extras_used;
	u64 extras[NR_EXTRAS];
	struct {
		u64 fixed_control;
		u64 fixed[MAX_FIXED];
		u64 extras[NR_EXTRAS];
	} found;
};

static DEFINE_PER_CPU(struct intel_cpu, intel_cpu);
static u32 fixed_base __read_mostly;

unsigned int bpmu_intel_core_type(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	const struct bpmu_part *part;

	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU) || boot_cpu_data.cpuid_level < LEAF_CORE_TYPE)
		return BAREPMU_CORE_MAIN;
	part = bpmu_find_part(BPMU_VENDOR_INTEL, cpu->x86, cpu->x86_model, cpu->x86_stepping);
	return bpmu_hybrid_core_type(part, cpuid_eax(LEAF_CORE_TYPE));
}

static u64 counter_set(u32 general, u32 fixed)
{
	return general | (u64)fixed << BAREPMU_FIXED_BASE;
}

static void identify_extensions(struct bpmu_core_id *core)
{
	u32 subleaves, eax, ebx, ecx, edx;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON_EXT)
		return;
	cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
	if (!(eax & BIT(8)))
		return;

	cpuid_count(LEAF_PERFMON_EXT, 0, &subleaves, &ebx, &ecx, &edx);
	core->select_bits = (ebx & BIT(0) ? INTEL_SELECT_UMASK2 : 0) |
			    (ebx & BIT(1) ? INTEL_SELECT_EQUAL : 0);
	if (subleaves & BIT(SUBLEAF_COUNTERS)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_COUNTERS, &eax, &ebx, &ecx, &edx);
		core->counters = counter_set(eax, ebx);
	}
	if (subleaves & BIT(SUBLEAF_RELOAD)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_RELOAD, &eax, &ebx, &ecx, &edx);
		core->reloadable = counter_set(eax, ebx);
	}
	if ((subleaves & BIT(SUBLEAF_PEBS_GROUPS)) && (subleaves & BIT(SUBLEAF_PEBS_COUNTERS))) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_PEBS_GROUPS, &eax, &ebx, &ecx, &edx);
		core->pebs_groups = (u64)ebx << 32;
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_PEBS_COUNTERS, &eax, &ebx, &ecx, &edx);
		core->pebs_counters = counter_set(eax, ecx);
		core->even_counters = counter_set(ebx, edx);
	}
}

void bpmu_intel_identify(struct bpmu_cpu_id *id)
{
	struct bpmu_core_id core = {}, *known = &id->cores[bpmu_intel_core_type()];
	u32 eax, ebx, ecx, edx;
	u64 fixed, misc;

	cpuid_count(LEAF_PERFMON, 0, &eax, &ebx, &ecx, &edx);
	id->version = eax & 0xff;
	id->width = (eax >> 16) & 0xff;
	id->no_any_thread = edx & BIT(15);
	id->tsx = boot_cpu_has(X86_FEATURE_RTM) || boot_cpu_has(X86_FEATURE_HLE);
	id->tsx_counter = boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
			  !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT);
	id->pebs = boot_cpu_has(X86_FEATURE_DS) && boot_cpu_has(X86_FEATURE_DTES64) &&
		   !rdmsrq_safe(MSR_IA32_MISC_ENABLE, &misc) &&
		   !(misc & MSR_IA32_MISC_ENABLE_PEBS_UNAVAIL);

	fixed = (BIT_ULL(edx & 0x1f) - 1) | (id->version >= 5 ? ecx : 0);
	/* The first Core 2 has three fixed counters and reports none. */
	if (id->version == 2 && !fixed && !boot_cpu_has(X86_FEATURE_HYPERVISOR))
		fixed = 0x7;
	core.counters = (BIT_ULL(min((eax >> 8) & 0xff, 32U)) - 1) | fixed << BAREPMU_FIXED_BASE;
	identify_extensions(&core);
	if (boot_cpu_has(X86_FEATURE_PDCM) &&
	    rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &core.capabilities))
		core.capabilities = 0;

	if (known->counters)
		core.counters &= known->counters;
	*known = core;
}

static u32 fixed_msr(unsigned int counter)
{
	return fixed_base + (counter - BAREPMU_FIXED_BASE) * bpmu_selects.stride;
}

static u32 extra_msr(unsigned int extra)
{
	return extra_msrs[extra / 2][extra % 2];
}

static int intel_reserve(void)
{
	return bpmu_reserve_range(MSR_COUNTER, MSR_SELECT, 1);
}

static u64 intel_busy(bool *like_perf)
{
	u64 counters = bpmu_class_here()->counters;
	u64 busy = bpmu_selects_busy(counters & BPMU_GENERAL_COUNTERS, like_perf);
	u64 fixed = counters & ~BPMU_GENERAL_COUNTERS;
	u64 control = fixed ? bpmu_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) : 0;

	while (fixed) {
		unsigned int counter = bpmu_pop(&fixed);
		u64 bits = control >> FIXED_SHIFT(counter);

		if (!(bits & (FIXED_USER | FIXED_KERNEL)))
			continue;
		busy |= BIT_ULL(counter);
		if (bits & (FIXED_INTERRUPT | FIXED_ADAPTIVE))
			*like_perf = true;
	}
	return busy;
}

static u64 fixed_control_mask(u64 counters)
{
	u64 fixed = counters & ~BPMU_GENERAL_COUNTERS, mask = 0;

	while (fixed)
		mask |= FIXED_ALL << FIXED_SHIFT(bpmu_pop(&fixed));
	return mask;
}

static void write_fixed_control(struct intel_cpu *cpu, u64 control)
{
	cpu->fixed_control = control;
	bpmu_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL,
		   control | (cpu->found.fixed_control & cpu->held_fixed_control));
}

static void intel_acquire(u64 held)
{
	struct intel_cpu *cpu = this_cpu_ptr(&intel_cpu);
	const struct bpmu_cpu_class *cpu_class = bpmu_class_here();
	u64 counters = cpu_class->counters & ~held;
	u64 fixed = counters & ~BPMU_GENERAL_COUNTERS;

	*cpu = (struct intel_cpu){
		.cpu_class = cpu_class,
		.counters = counters,
		.fixed = fixed,
		.held_fixed_control = fixed_control_mask(held),
	};
	if (bpmu_selects.global) {
		bpmu_global_acquire(MSR_CORE_PERF_GLOBAL_CTRL, held);
		bpmu_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, counters);
	}
	if (fixed) {
		cpu->found.fixed_control = bpmu_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL);
		write_fixed_control(cpu, 0);
	}
	while (fixed) {
		unsigned int counter = bpmu_pop(&fixed);

		cpu->found.fixed[counter - BAREPMU_FIXED_BASE] = bpmu_take_msr(fixed_msr(counter));
	}
	bpmu_selects_acquire(counters & BPMU_GENERAL_COUNTERS);
	bpmu_lvt_acquire();
}

static void intel_release(void)
{
	struct intel_cpu *cpu = this_cpu_ptr(&intel_cpu);
	u64 fixed = cpu->fixed;

	if (bpmu_selects.global) {
		bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, 0);
		bpmu_pebs_release();
		bpmu_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, cpu->counters);
	}
	/* A sibling may be using a shared register. perf writes one whenever it needs it. */
	while (cpu->extras_taken && !bpmu_model.shared_extra_regs) {
		unsigned int extra = bpmu_pop(&cpu->extras_taken);

		bpmu_wrmsr(extra_msr(extra), cpu->found.extras[extra]);
	}
	bpmu_selects_release();
	while (fixed) {
		unsigned int counter = bpmu_pop(&fixed);

		bpmu_wrmsr(fixed_msr(counter), cpu->found.fixed[counter - BAREPMU_FIXED_BASE]);
	}
	/* perf remembers this register, and skips a write that it believes changes nothing. */
	if (cpu->fixed)
		bpmu_wrmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, cpu->found.fixed_control);
	bpmu_lvt_release();
	if (bpmu_selects.global)
		bpmu_global_release(MSR_CORE_PERF_GLOBAL_CTRL);
}

static void set_extra(struct intel_cpu *cpu, unsigned int extra, u64 value, bool distrust)
{
	if (!(cpu->extras_taken & BIT_ULL(extra))) {
		cpu->extras_taken |= BIT_ULL(extra);
		cpu->found.extras[extra] = bpmu_rdmsr(extra_msr(extra));
		cpu->extras[extra] = cpu->found.extras[extra];
	}
	cpu->extras_used |= BIT_ULL(extra);
	if (cpu->extras[extra] != value || distrust || bpmu_model.shared_extra_regs) {
		cpu->extras[extra] = value;
		bpmu_wrmsr(extra_msr(extra), value);
	}
}

static u64 fixed_control(u64 select)
{
	return (select & SELECT_KERNEL ? FIXED_KERNEL : 0) |
	       (select & SELECT_USER ? FIXED_USER : 0) |
	       (select & SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) |
	       (select & SELECT_INTERRUPT ? FIXED_INTERRUPT : 0) |
	       (select & INTEL_SELECT_ADAPTIVE ? FIXED_ADAPTIVE : 0);
}

static void intel_program(const struct bpmu_assignment *assignments, unsigned int nr, bool distrust)
{
	struct intel_cpu *cpu = this_cpu_ptr(&intel_cpu);
	const struct bpmu_assignment *assignment;
	u64 general = 0, control = 0;
	u32 flags = 0;

	if (distrust && bpmu_selects.global)
		bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, 0);

	cpu->extras_used = 0;
	for (assignment = assignments; assignment < assignments + nr; assignment++) {
		const struct bpmu_hw_event *hw = assignment->hw;
		unsigned int counter = assignment->place.counter,
			     variant = assignment->place.variant;
		u64 select = hw->select;

		if (!bpmu_assignment_counts(assignment))
			continue;
		flags |= hw->flags;
		if (counter >= BAREPMU_FIXED_BASE) {
			control |= fixed_control(select) << FIXED_SHIFT(counter);
			continue;
		}
		if (hw->extra_reg) {
			set_extra(cpu, 2 * hw->extra_reg + variant, hw->extra, distrust);
			select ^= variant == hw->variant ? 0 : hw->flip;
		}
		bpmu_select_set(counter, select, distrust);
		general |= BIT_ULL(counter);
	}
	bpmu_selects_keep(general, distrust);

	if (cpu->fixed && (cpu->fixed_control != control || distrust))
		write_fixed_control(cpu, control);
	cpu->needs_pebs = flags & BPMU_NEED_PEBS;
	if (cpu->needs_pebs || __this_cpu_read(bpmu_pebs_counters))
		bpmu_pebs_program(assignments, nr);
}

/*
 * On Nehalem and Westmere, a reprogrammed counter may count cycles or nothing, unless these events
 * have run for a moment first (errata AAK100, AAP53 and BD53).
 */
static void nehalem_program(const struct bpmu_assignment *assignments, unsigned int nr,
			    bool distrust)
{
	static const u8 events[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	u64 counts[ARRAY_SIZE(events)];
	unsigned int counter;

	for (counter = 0; counter < ARRAY_SIZE(events); counter++) {
		counts[counter] = bpmu_rdmsr(bpmu_counter_msr(counter));
		bpmu_wrmsr(bpmu_counter_msr(counter), 0);
		bpmu_select_set(counter, events[counter] | SELECT_USER | SELECT_KERNEL, distrust);
	}
	bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, NEHALEM_FLUSHED);
	bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	for (counter = 0; counter < ARRAY_SIZE(events); counter++)
		bpmu_wrmsr(bpmu_counter_msr(counter), counts[counter]);

	intel_program(assignments, nr, distrust);
}

static bool intel_verify(u64 counters)
{
	const struct intel_cpu *cpu = this_cpu_ptr(&intel_cpu);
	u64 extras = cpu->extras_used;

	if (!bpmu_global_verify(MSR_CORE_PERF_GLOBAL_CTRL, counters))
		return false;
	/* PEBS has given way to perf. */
	if (cpu->needs_pebs && !__this_cpu_read(bpmu_pebs_counters))
		return false;
	if (cpu->fixed && (bpmu_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL) & ~cpu->held_fixed_control) != cpu->fixed_control)
		return false;
	while (extras) {
		unsigned int extra = bpmu_pop(&extras);

		if (bpmu_rdmsr(extra_msr(extra)) != cpu->extras[extra])
			return false;
	}
	return bpmu_selects_verify(counters);
}

static noinline void enable_with_pebs(u64 counters)
{
	bpmu_pebs_arm(counters);
	bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, counters);
}

static void intel_enable(u64 counters)
{
	if (unlikely(__this_cpu_read(bpmu_pebs_counters)))
		enable_with_pebs(counters);
	else
		bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, counters);
}

static void intel_disable(u64 counters)
{
	bpmu_global_write(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	if (unlikely(__this_cpu_read(bpmu_pebs_counters)))
		bpmu_pebs_disarm();
}

static void v6_program(const struct bpmu_assignment *assignments, unsigned int nr, bool distrust)
{
	bpmu_leftovers_find(this_cpu_read(intel_cpu.cpu_class), assignments, nr);
	intel_program(assignments, nr, distrust);
}

static void v6_enable(u64 counters)
{
	bpmu_leftovers_clear();
	intel_enable(counters);
}

static void v6_disable(u64 counters)
{
	intel_disable(counters);
	bpmu_leftovers_put_back();
}

static void intel_write(unsigned int counter, u64 value)
{
	bpmu_wrmsr(counter < BAREPMU_FIXED_BASE ? bpmu_counter_msr(counter) : fixed_msr(counter),
		   bpmu_counter_bits(value));
}

static void intel_acknowledge(u64 counters)
{
	if (__this_cpu_read(bpmu_pebs_counters))
		counters |= bpmu_pebs_status();
	if (bpmu_selects.global)
		bpmu_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, counters);
	bpmu_lvt_unmask();
}

/* A hypervisor may pass on the model number without the model's extra registers. */
static void probe_extra_regs(u64 extra_regs)
{
	while (extra_regs) {
		unsigned int extra_reg = bpmu_pop(&extra_regs);

		if (!bpmu_msr_keeps(extra_msrs[extra_reg][0], EXTRA_PROBE_BITS))
			bpmu_absent.extra_regs |= BIT(extra_reg);
	}
}

static void intel_probe(struct bpmu_cpu_class *cpu_class)
{
	u64 fixed = cpu_class->counters & ~BPMU_GENERAL_COUNTERS;

	bpmu_selects_probe(cpu_class);
	while (fixed) {
		unsigned int counter = bpmu_pop(&fixed);

		if (!bpmu_msr_exists(fixed_msr(counter)))
			cpu_class->counters &= ~BIT_ULL(counter);
	}
	if (bpmu_selects.global && !bpmu_msr_exists(MSR_CORE_PERF_GLOBAL_CTRL))
		cpu_class->counters = 0;
	if (boot_cpu_has(X86_FEATURE_HYPERVISOR))
		probe_extra_regs(cpu_class->extra_regs);
}

bool bpmu_intel_setup(void)
{
	bool global = bpmu_model.features & BAREPMU_FEATURE_GLOBAL_CONTROL;
	bool wide = bpmu_model.write_width == bpmu_model.width;

	if (bpmu_model.version >= 6) {
		bpmu_selects = (struct bpmu_select_layout){ MSR_V6_SELECT, MSR_V6_COUNTER,
							    V6_STRIDE };
		fixed_base = MSR_V6_FIXED;
	} else {
		bpmu_selects = (struct bpmu_select_layout){ MSR_SELECT,
							    wide ? MSR_WIDE_COUNTER : MSR_COUNTER,
							    1 };
		fixed_base = MSR_CORE_PERF_FIXED_CTR0;
	}
	bpmu_selects.global = global;
	bpmu_selects.sampling_bits = SELECT_INTERRUPT | INTEL_SELECT_ADAPTIVE;
	if (!bpmu_probe_classes(intel_probe))
		return false;
	if (NEHALEM_FLUSHED & ~bpmu_model.classes[0].counters)
		bpmu_model.flush_selects = false;

	bpmu_ops = (struct bpmu_ops){
		.reserve = intel_reserve,
		.unreserve = bpmu_unreserve_range,
		.busy = intel_busy,
		.acquire = intel_acquire,
		.release = intel_release,
		.program = bpmu_model.flush_selects ? nehalem_program : intel_program,
		.verify = intel_verify,
		.enable = global ? intel_enable : bpmu_selects_enable,
		.disable = global ? intel_disable : bpmu_selects_disable,
		.write = intel_write,
		.acknowledge = intel_acknowledge,
		.drain = bpmu_model.features & BAREPMU_FEATURE_PEBS ? bpmu_pebs_drain : NULL,
		.indispensable = bpmu_model.flush_selects ? NEHALEM_FLUSHED : 0,
	};
	if (bpmu_model.version >= 6) {
		bpmu_ops.program = v6_program;
		bpmu_ops.enable = v6_enable;
		bpmu_ops.disable = v6_disable;
	}
	return true;
}
