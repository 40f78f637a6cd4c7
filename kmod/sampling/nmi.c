// SPDX-License-Identifier: GPL-2.0
/*
 * An NMI does not say who sent it, so every handler is asked. This one claims an NMI only if a
 * sampler has overflowed or a late NMI is expected. It takes no lock: it uses a target only between
 * the end of a restore and the start of the next save, on the same CPU.
 */
#include <asm/nmi.h>

#include "counter.h"
#include "percpu.h"
#include "sampling/nmi.h"
#include "sampling/sampler.h"

/* Claim an NMI whose overflow a save is about to see, or that has been dealt with already. */
static noinline int absorb(struct bpmu_cpu *cpu)
{
	u64 overflows = cpu->sampling ? 0 : bpmu_find_overflows(READ_ONCE(cpu->samplers));

	if (!overflows && !bpmu_late_nmis_take(&cpu->late))
		return NMI_DONE;
	if (cpu->acquired)
		static_call(bpmu_acknowledge)(overflows);
	return NMI_HANDLED;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	struct bpmu_target *t = READ_ONCE(cpu->sampling);
	u64 overflows = t ? bpmu_samplers_serve(cpu, t, regs) : 0;

	if (!overflows)
		return absorb(cpu);
	/*
	 * This NMI accounts for one overflow, and each of the others may bring its own. Where
	 * interrupts are slow, it may be somebody else's and account for none.
	 */
	if (bpmu_model.slow_interrupts)
		bpmu_late_nmis_expect_any(&cpu->late);
	else if (overflows & (overflows - 1))
		bpmu_late_nmis_expect(&cpu->late, hweight64(overflows) - 1);
	return NMI_HANDLED;
}

int bpmu_nmi_start(struct barepmu_refusal *why)
{
	/* The handler goes first, so that perf's never finds our overflows. */
	return register_nmi_handler(NMI_LOCAL, on_nmi, NMI_FLAG_FIRST, "barepmu");
}

/* No sampler is left, but the NMI of the last overflow may still be on its way. */
void bpmu_nmi_stop(void)
{
	int id;

	for_each_possible_cpu(id)
		bpmu_late_nmis_wait(&per_cpu(bpmu_cpus, id).late);
	unregister_nmi_handler(NMI_LOCAL, "barepmu");
}
