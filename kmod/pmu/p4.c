// SPDX-License-Identifier: GPL-2.0
/*
 * This is the back end for the Pentium 4. An ESCR chooses an event, and each counter has a CCCR
 * that ties it to an ESCR. Siblings share every register, so a CPU touches only its class's
 * counters and the ESCRs that feed them. There is no global control, so starting and stopping write
 * each CCCR.
 */
#include <linux/percpu.h>

#include "lvt.h"
#include "presence.h"
#include "reserve.h"

#define CCCR_INTERRUPTS GENMASK_ULL(27, 26)
#define CCCR_OVERFLOW BIT_ULL(31)

/* Each unit has an even and an odd ESCR, whose numbers here are 2 * unit and one more. */
#define NR_ESCRS (2 * P4_NR_UNITS)

static const u16 even_escrs[P4_NR_UNITS] = {
	[BAREPMU_P4_BPU] = 0x3b2,   [BAREPMU_P4_IS] = 0x3b4,	[BAREPMU_P4_MOB] = 0x3aa,
	[BAREPMU_P4_ITLB] = 0x3b6,  [BAREPMU_P4_PMH] = 0x3ac,	[BAREPMU_P4_IX] = 0x3c8,
	[BAREPMU_P4_FSB] = 0x3a2,   [BAREPMU_P4_BSU] = 0x3a0,	[BAREPMU_P4_MS] = 0x3c0,
	[BAREPMU_P4_TC] = 0x3c4,    [BAREPMU_P4_TBPU] = 0x3c2,	[BAREPMU_P4_FLAME] = 0x3a6,
	[BAREPMU_P4_FIRM] = 0x3a4,  [BAREPMU_P4_SAAT] = 0x3ae,	[BAREPMU_P4_U2L] = 0x3b0,
	[BAREPMU_P4_DAC] = 0x3a8,   [BAREPMU_P4_IQ] = 0x3ba,	[BAREPMU_P4_ALF] = 0x3ca,
	[BAREPMU_P4_RAT] = 0x3bc,   [BAREPMU_P4_SSU] = 0x3be,	[BAREPMU_P4_CRU01] = 0x3b8,
	[BAREPMU_P4_CRU23] = 0x3cc, [BAREPMU_P4_CRU45] = 0x3e0,
};

struct p4_cpu {
	u32 cccrs[P4_NR_COUNTERS]; /* This is what each CCCR holds while its counter is stopped. */
	u64 counters, escrs; /* These are the counters and ESCRs that belong to this CPU. */
	u64 escrs_used;
	u64 cascades; /* These are the counters whose CCCR has the cascade bit. */
	u32 escr_values[NR_ESCRS];
	bool tags_taken;
	u64 tags;
	struct {
		u64 counts[P4_NR_COUNTERS];
		u32 cccrs[P4_NR_COUNTERS];
		u32 escrs[NR_ESCRS];
		u64 tags;
	} found;
};

static DEFINE_PER_CPU(struct p4_cpu, p4_cpu);

static u32 cccr_msr(unsigned int counter)
{
	return MSR_P4_BPU_CCCR0 + counter;
}

static u32 escr_msr(unsigned int escr)
{
	return even_escrs[escr / 2] + escr % 2;
}

static u64 escrs_feeding(u64 counters)
{
	u64 sides = (counters & P4_EVEN_COUNTERS ? 1 : 0) | (counters & P4_ODD_COUNTERS ? 2 : 0);
	u64 escrs = 0;
	unsigned int unit;

	for (unit = BAREPMU_P4_BPU; unit < P4_NR_UNITS; unit++)
		if (bpmu_p4_has_unit(&bpmu_model, unit))
			escrs |= sides << (2 * unit);
	return escrs & ~BIT_ULL(2 * BAREPMU_P4_SSU + 1);
}

static int p4_reserve(void)
{
	return bpmu_reserve_range(MSR_P4_BPU_PERFCTR0, MSR_P4_BPU_CCCR0, 1);
}

static u64 p4_busy(bool *like_perf)
{
	u64 counters = bpmu_class_here()->counters, busy = 0;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);
		u64 cccr = bpmu_rdmsr(cccr_msr(counter));

		if (!(cccr & (CCCR_ENABLE | CCCR_CASCADE)))
			continue;
		busy |= BIT_ULL(counter);
		if (cccr & CCCR_INTERRUPTS)
			*like_perf = true;
	}
	return busy;
}

/* A counter is written twice, because one write does not always take effect (erratum N15). */
static void p4_write(unsigned int counter, u64 value)
{
	bpmu_wrmsr(MSR_P4_BPU_PERFCTR0 + counter, bpmu_counter_bits(value));
	bpmu_wrmsr(MSR_P4_BPU_PERFCTR0 + counter, bpmu_counter_bits(value));
}

/* Two registers say which replays are tagged. Their values are kept as the halves of one word. */
static void write_tags(u64 tags)
{
	bpmu_wrmsr(MSR_IA32_PEBS_ENABLE, lower_32_bits(tags));
	bpmu_wrmsr(MSR_P4_PEBS_MATRIX_VERT, upper_32_bits(tags));
}

static u64 read_tags(void)
{
	return bpmu_rdmsr(MSR_IA32_PEBS_ENABLE) | bpmu_rdmsr(MSR_P4_PEBS_MATRIX_VERT) << 32;
}

static void p4_acquire(u64 held)
{
	struct p4_cpu *cpu = this_cpu_ptr(&p4_cpu);
	u64 rest;

	memset(cpu, 0, sizeof(*cpu));
	cpu->counters = bpmu_class_here()->counters;
	cpu->escrs = escrs_feeding(cpu->counters);

	for (rest = cpu->counters; rest;) {
		unsigned int counter = bpmu_pop(&rest);

		cpu->found.cccrs[counter] = bpmu_take_msr(cccr_msr(counter));
		cpu->found.counts[counter] = bpmu_rdmsr(MSR_P4_BPU_PERFCTR0 + counter);
		p4_write(counter, 0);
	}
	/* An ESCR that perf left behind could still be tagging. */
	for (rest = cpu->escrs; rest;) {
		unsigned int escr = bpmu_pop(&rest);

		cpu->found.escrs[escr] = bpmu_take_msr(escr_msr(escr));
	}
	bpmu_lvt_acquire();
}

static void set_escr(struct p4_cpu *cpu, unsigned int escr, u32 value, bool force)
{
	if (cpu->escr_values[escr] != value || force) {
		cpu->escr_values[escr] = value;
		bpmu_wrmsr(escr_msr(escr), value);
	}
}

static void p4_release(void)
{
	struct p4_cpu *cpu = this_cpu_ptr(&p4_cpu);

	while (cpu->counters) {
		unsigned int counter = bpmu_pop(&cpu->counters);

		bpmu_wrmsr(cccr_msr(counter), cpu->found.cccrs[counter] & ~CCCR_OVERFLOW);
		p4_write(counter, cpu->found.counts[counter]);
	}
	while (cpu->escrs) {
		unsigned int escr = bpmu_pop(&cpu->escrs);

		set_escr(cpu, escr, cpu->found.escrs[escr], false);
	}
	/* The sibling may be using the tags. perf writes them whenever it needs them. */
	if (cpu->tags_taken && !bpmu_model.shared_extra_regs)
		write_tags(cpu->found.tags);
	bpmu_lvt_release();
}

static void set_tags(struct p4_cpu *cpu, u64 tags, bool force)
{
	if (!cpu->tags_taken) {
		cpu->tags_taken = true;
		cpu->found.tags = read_tags();
		cpu->tags = cpu->found.tags;
	}
	if (cpu->tags != tags || force || bpmu_model.shared_extra_regs) {
		cpu->tags = tags;
		write_tags(tags);
	}
}

static void p4_program(const struct bpmu_assignment *assignments, unsigned int nr, bool force)
{
	struct p4_cpu *cpu = this_cpu_ptr(&p4_cpu);
	u64 counters = 0, escrs = 0, cascades = 0, stale;
	const struct bpmu_assignment *assignment;

	for (assignment = assignments; assignment < assignments + nr; assignment++) {
		const struct bpmu_hw_event *hw = assignment->hw;
		unsigned int counter = assignment->place.counter, escr;

		if (!bpmu_assignment_counts(assignment))
			continue;
		escr = 2 * hw->unit + bpmu_p4_side(counter);
		set_escr(cpu, escr, hw->select, force);
		escrs |= BIT_ULL(escr);
		if (hw->extra_reg)
			set_tags(cpu, hw->extra, force);

		/* Only a cascade bit has an effect while its counter is not enabled. */
		if (force || (cpu->cccrs[counter] != hw->cccr &&
			      ((cpu->cccrs[counter] | hw->cccr) & CCCR_CASCADE)))
			bpmu_wrmsr(cccr_msr(counter), hw->cccr);
		cpu->cccrs[counter] = hw->cccr;
		counters |= BIT_ULL(counter);
		cascades |= hw->cccr & CCCR_CASCADE ? BIT_ULL(counter) : 0;
	}

	for (stale = (force ? cpu->counters : cpu->cascades) & ~counters; stale;) {
		unsigned int counter = bpmu_pop(&stale);

		cpu->cccrs[counter] = 0;
		bpmu_wrmsr(cccr_msr(counter), 0);
	}
	for (stale = (force ? cpu->escrs : cpu->escrs_used) & ~escrs; stale;)
		set_escr(cpu, bpmu_pop(&stale), 0, force);

	cpu->escrs_used = escrs;
	cpu->cascades = cascades;
}

static bool p4_verify(u64 counters)
{
	const struct p4_cpu *cpu = this_cpu_ptr(&p4_cpu);
	u64 escrs = cpu->escrs_used;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		if ((bpmu_rdmsr(cccr_msr(counter)) & ~CCCR_OVERFLOW) !=
		    (cpu->cccrs[counter] | CCCR_ENABLE))
			return false;
	}
	while (escrs) {
		unsigned int escr = bpmu_pop(&escrs);

		if (bpmu_rdmsr(escr_msr(escr)) != cpu->escr_values[escr])
			return false;
	}
	return true;
}

/*
 * Starting and stopping both clear the overflow flag. If it stayed set, it would repeat the
 * interrupt and keep a cascaded counter running.
 */
static __always_inline void write_cccrs(u64 counters, u32 enable)
{
	const struct p4_cpu *cpu = this_cpu_ptr(&p4_cpu);

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		bpmu_wrmsr(cccr_msr(counter), cpu->cccrs[counter] | enable);
	}
}

static void p4_enable(u64 counters)
{
	write_cccrs(counters, CCCR_ENABLE);
}

/* A cascaded counter that was never enabled can overflow too, and start the next. */
static void p4_disable(u64 counters)
{
	write_cccrs(counters | __this_cpu_read(p4_cpu.cascades), 0);
}

static void p4_acknowledge(u64 counters)
{
	while (counters) {
		u32 msr = cccr_msr(bpmu_pop(&counters));
		u64 cccr = bpmu_rdmsr(msr);

		if (cccr & CCCR_OVERFLOW)
			bpmu_wrmsr(msr, cccr & ~CCCR_OVERFLOW);
	}
	bpmu_lvt_unmask();
}

static void p4_check_presence(struct bpmu_cpu_class *cpu_class)
{
	if (!bpmu_msr_exists(cccr_msr(0)))
		cpu_class->counters = 0;
}

bool bpmu_p4_setup(void)
{
	if (!bpmu_check_presence(p4_check_presence))
		return false;

	bpmu_ops = (struct bpmu_ops){
		.reserve = p4_reserve,
		.unreserve = bpmu_unreserve_range,
		.busy = p4_busy,
		.acquire = p4_acquire,
		.release = p4_release,
		.program = p4_program,
		.verify = p4_verify,
		.enable = p4_enable,
		.disable = p4_disable,
		.write = p4_write,
		.acknowledge = p4_acknowledge,
		/* A counter of the firmware would also hold ESCRs, which others share. */
		.indispensable = P4_EVEN_COUNTERS | P4_ODD_COUNTERS,
	};
	return true;
}
