// SPDX-License-Identifier: GPL-2.0
/*
 * A general counter counts the event that its select describes. Under a global control, the selects
 * are written when they change. Without one, a stopped counter's select is zero, and starting the
 * counter is what writes it.
 */
#include <linux/cache.h>
#include <linux/percpu.h>
#include <asm/cpufeature.h>

#include "presence.h"
#include "select.h"

#define MAX_GENERAL 16

struct bpmu_select_layout bpmu_selects __read_mostly;

struct selects {
	u64 counters; /* These are the counters that have been acquired on this CPU. */
	u64 used; /* These are the counters whose value is not 0. */
	u64 value[MAX_GENERAL]; /* This is what each select holds while its counter runs. */
	struct {
		u64 select, count;
	} found[MAX_GENERAL];
};

static DEFINE_PER_CPU(struct selects, selects);

static u32 select_msr(unsigned int counter)
{
	return bpmu_selects.select + counter * bpmu_selects.stride;
}

/* Some bits are valid on one counter only, so each of @counters is tried. */
static bool any_select_keeps(u64 counters, u64 bit)
{
	while (counters)
		if (bpmu_msr_keeps(select_msr(bpmu_pop(&counters)), bit))
			return true;
	return false;
}

/*
 * Take from a class the general counters whose registers the calling CPU lacks, and note which of
 * a select's optional bits a hypervisor drops. Returns the general counters that are not running.
 */
u64 bpmu_selects_check_presence(struct bpmu_cpu_class *cpu_class)
{
	u64 optional = cpu_class->select_bits & ~(SELECT_CODE | SELECT_FILTERS);
	u64 rest = cpu_class->counters & BPMU_GENERAL_COUNTERS, idle = 0, select;

	while (rest) {
		unsigned int counter = bpmu_pop(&rest);

		if (rdmsrq_safe(select_msr(counter), &select) ||
		    !bpmu_msr_exists(bpmu_counter_msr(counter)))
			cpu_class->counters &= ~BIT_ULL(counter);
		else if (!(select & SELECT_ENABLE))
			idle |= BIT_ULL(counter);
	}
	while (optional && idle && boot_cpu_has(X86_FEATURE_HYPERVISOR)) {
		u64 bit = BIT_ULL(bpmu_pop(&optional));

		if (!any_select_keeps(idle, bit))
			bpmu_absent.select_bits |= bit;
	}
	return idle;
}

u64 bpmu_selects_busy(u64 counters, bool *like_perf)
{
	u64 busy = 0;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);
		u64 select = bpmu_rdmsr(select_msr(counter));

		if (!(select & SELECT_ENABLE))
			continue;
		busy |= BIT_ULL(counter);
		if (select & bpmu_selects.sampling_bits)
			*like_perf = true;
	}
	return busy;
}

void bpmu_selects_acquire(u64 counters)
{
	struct selects *cpu = this_cpu_ptr(&selects);

	*cpu = (struct selects){ .counters = counters };
	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		cpu->found[counter].select = bpmu_take_msr(select_msr(counter));
		cpu->found[counter].count = bpmu_take_msr(bpmu_counter_msr(counter));
	}
}

void bpmu_selects_release(void)
{
	struct selects *cpu = this_cpu_ptr(&selects);

	while (cpu->counters) {
		unsigned int counter = bpmu_pop(&cpu->counters);

		bpmu_wrmsr(bpmu_counter_msr(counter), bpmu_counter_bits(cpu->found[counter].count));
		bpmu_wrmsr(select_msr(counter), cpu->found[counter].select);
	}
}

void bpmu_select_set(unsigned int counter, u64 select, bool force)
{
	struct selects *cpu = this_cpu_ptr(&selects);

	select |= SELECT_ENABLE;
	if (cpu->value[counter] == select && !force)
		return;
	cpu->value[counter] = select;
	cpu->used |= BIT_ULL(counter);
	if (bpmu_selects.global)
		bpmu_wrmsr(select_msr(counter), select);
}

void bpmu_selects_clear_others(u64 counters, bool force)
{
	struct selects *cpu = this_cpu_ptr(&selects);
	u64 stale = (force ? cpu->counters : cpu->used) & ~counters;

	cpu->used &= counters;
	while (stale) {
		unsigned int counter = bpmu_pop(&stale);

		cpu->value[counter] = 0;
		if (bpmu_selects.global || force)
			bpmu_wrmsr(select_msr(counter), 0);
	}
}

bool bpmu_selects_verify(u64 counters)
{
	const struct selects *cpu = this_cpu_ptr(&selects);

	counters &= cpu->counters;
	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		if (bpmu_rdmsr(select_msr(counter)) != cpu->value[counter])
			return false;
	}
	return true;
}

void bpmu_selects_enable(u64 counters)
{
	const struct selects *cpu = this_cpu_ptr(&selects);
	const struct bpmu_select_layout layout = bpmu_selects;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		bpmu_wrmsr(layout.select + counter * layout.stride, cpu->value[counter]);
	}
}

void bpmu_selects_disable(u64 counters)
{
	const struct bpmu_select_layout layout = bpmu_selects;

	while (counters)
		bpmu_wrmsr(layout.select + bpmu_pop(&counters) * layout.stride, 0);
}
