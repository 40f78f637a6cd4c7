// SPDX-License-Identifier: GPL-2.0
/*
 * From version 6 on, a counter may have two more control registers. CFG_B makes the CPU reload the
 * counter when certain counters overflow, and CFG_C makes it write PEBS records and be reloaded
 * after each. perf leaves both set when its event ends, and remembers that it has. So they are
 * cleared for as long as a sampler runs, since nothing else overflows, and then put back.
 */
#include <linux/percpu.h>

#include "leftovers.h"
#include "pebs.h"

struct leftovers {
	unsigned int nr;
	u16 msr[2 * BPMU_MAX_LIVE];
	u64 value[2 * BPMU_MAX_LIVE];
};

static DEFINE_PER_CPU(struct leftovers, leftovers);

static void look_at(struct leftovers *cpu, u32 msr)
{
	cpu->msr[cpu->nr] = msr;
	cpu->value[cpu->nr] = bpmu_rdmsr(msr);
	if (cpu->value[cpu->nr])
		cpu->nr++;
}

/* Returns whether one of these @counters is set to make PEBS records or to be reloaded. */
bool bpmu_leftovers_on(const struct bpmu_cpu_class *cpu_class, u64 counters)
{
	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		if ((cpu_class->reloadable & BIT_ULL(counter)) &&
		    bpmu_rdmsr(bpmu_config_b_msr(counter)))
			return true;
		if ((cpu_class->pebs_counters & BIT_ULL(counter)) &&
		    bpmu_rdmsr(bpmu_config_c_msr(counter)))
			return true;
	}
	return false;
}

/* perf can have run since the last call, so the registers are read each time. */
void bpmu_leftovers_find(const struct bpmu_cpu_class *cpu_class,
			 const struct bpmu_assignment *assignments, unsigned int nr)
{
	struct leftovers *cpu = this_cpu_ptr(&leftovers);
	const struct bpmu_assignment *assignment;
	bool sampling = false;
	u64 counters = 0;

	cpu->nr = 0;
	for (assignment = assignments; assignment < assignments + nr; assignment++) {
		if (!bpmu_assignment_counts(assignment))
			continue;
		counters |= BIT_ULL(assignment->place.counter);
		sampling |= (assignment->hw->select & SELECT_INTERRUPT) ||
			    (assignment->hw->flags & BPMU_NEED_PEBS);
	}
	if (!sampling)
		return;

	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		if (cpu_class->reloadable & BIT_ULL(counter))
			look_at(cpu, bpmu_config_b_msr(counter));
		if (cpu_class->pebs_counters & BIT_ULL(counter))
			look_at(cpu, bpmu_config_c_msr(counter));
	}
}

void bpmu_leftovers_clear(void)
{
	const struct leftovers *cpu = this_cpu_ptr(&leftovers);
	unsigned int i;

	for (i = 0; i < cpu->nr; i++)
		bpmu_wrmsr(cpu->msr[i], 0);
}

void bpmu_leftovers_put_back(void)
{
	const struct leftovers *cpu = this_cpu_ptr(&leftovers);
	unsigned int i;

	for (i = 0; i < cpu->nr; i++)
		bpmu_wrmsr(cpu->msr[i], cpu->value[i]);
}
