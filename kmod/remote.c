// SPDX-License-Identifier: GPL-2.0
/* The remote call, through which other threads read and change a target. */
#include "page.h"
#include "percpu.h"
#include "remote.h"
#include "switch.h"

struct call {
	struct bpmu_context *ctx;
	bpmu_fn *fn;
	void *arg;
	bool change;
	bool done;
};

/* Make the call if the target can be held from this CPU. Interrupts are off. */
static void try_call(void *info)
{
	struct call *call = info;
	struct bpmu_target *t = call->ctx->target;
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	struct bpmu_context *ctx;

	if (READ_ONCE(t->cpu) == cpu->id) {
		if (call->change)
			bpmu_save(cpu, t, false);
		call->fn(call->ctx, call->arg);
		if (call->change)
			bpmu_restore(cpu, t);
		call->done = true;
		return;
	}
	raw_spin_lock(&t->lock);
	/* This pairs with the release in bpmu_switch_out(). */
	if (smp_load_acquire(&t->cpu) < 0) {
		call->fn(call->ctx, call->arg);
		bpmu_for_each_context(ctx, t)
			if (call->change && ctx->page)
				bpmu_publish(ctx, 0);
		call->done = true;
	}
	raw_spin_unlock(&t->lock);
}

/**
 * bpmu_remote_call() - run a function exactly once while holding a context's target
 * @ctx: a context that the caller keeps alive, and that in turn keeps its target alive
 * @fn: runs with interrupts off
 * @arg: passed to @fn
 * @change: whether to save the target before @fn, and restore or publish it afterwards
 *
 * A thread can be switched in, switched out or migrated at any moment, so t->cpu is only a hint
 * until it is read in one of two states. If it names the reading CPU and interrupts are off, it
 * cannot change, since only that CPU can unload the target. If it is -1 under the target's lock, it
 * cannot change either, since loading takes that lock. try_call() acts in these two cases alone.
 * Otherwise it is sent to the CPU that the hint names, and checks again there.
 *
 * A try fails only if the thread has moved to another CPU while the interrupt was on its way, and
 * a migration takes longer than that, so the loop soon ends. No lock of the target is held while
 * it waits for another CPU, so a context switch never waits for it. A CPU that goes offline has
 * unloaded its targets first, and the next try finds them unloaded.
 */
void bpmu_remote_call(struct bpmu_context *ctx, bpmu_fn *fn, void *arg, bool change)
{
	struct call call = { .ctx = ctx, .fn = fn, .arg = arg, .change = change };
	unsigned long flags;
	int cpu;

	do {
		local_irq_save(flags);
		try_call(&call);
		local_irq_restore(flags);
		cpu = READ_ONCE(ctx->target->cpu);
		if (!call.done && cpu >= 0)
			smp_call_function_single(cpu, try_call, &call, true);
	} while (!call.done);
}
