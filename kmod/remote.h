/* SPDX-License-Identifier: GPL-2.0 */
/* Running a function while holding a target, on whichever CPU that target is loaded. */
#ifndef BAREPMU_REMOTE_H
#define BAREPMU_REMOTE_H

#include <linux/irqflags.h>
#include <linux/smp.h>

#include "context.h"

typedef void bpmu_fn(struct bpmu_context *ctx, void *arg);

void bpmu_remote_call(struct bpmu_context *ctx, bpmu_fn *fn, void *arg, bool change);

/**
 * bpmu_hold() - run a function while holding a context's target
 * @ctx: the context, attached or not
 * @fn: runs with interrupts off, on the target's CPU if it has one, while the counters run on
 * @arg: passed to @fn
 *
 * Interrupts must be on, unless the target is the current thread.
 */
static __always_inline void bpmu_hold(struct bpmu_context *ctx, bpmu_fn *fn, void *arg)
{
	unsigned long flags;

	local_irq_save(flags);
	if (likely(READ_ONCE(ctx->target->cpu) == smp_processor_id())) {
		fn(ctx, arg);
		local_irq_restore(flags);
	} else {
		local_irq_restore(flags);
		bpmu_remote_call(ctx, fn, arg, false);
	}
}

/* This is bpmu_hold() with the target saved around the call, so that @fn may change anything. */
static inline void bpmu_change(struct bpmu_context *ctx, bpmu_fn *fn, void *arg)
{
	bpmu_remote_call(ctx, fn, arg, true);
}

#endif /* BAREPMU_REMOTE_H */
