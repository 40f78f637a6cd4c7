// SPDX-License-Identifier: GPL-2.0
/*
 * Running a function soon, when asked from any context, NMIs included. The irq_work is a hard one
 * even on PREEMPT_RT, where a soft one is stranded if its CPU is on the way out.
 */
#include "core.h"

static void kick(struct irq_work *irq_work)
{
	struct bpmu_deferred *deferred = container_of(irq_work, struct bpmu_deferred, kick);

	if (!deferred->queue) {
		deferred->work.func(&deferred->work);
		return;
	}
	raw_spin_lock(&deferred->lock);
	if (!deferred->ended)
		queue_work(deferred->queue, &deferred->work);
	raw_spin_unlock(&deferred->lock);
}

/* With no @queue, @fn runs in an interrupt, and may do so on two CPUs at once. */
void bpmu_deferred_init(struct bpmu_deferred *deferred, work_func_t fn,
			struct workqueue_struct *queue)
{
	*deferred = (struct bpmu_deferred){ .kick = IRQ_WORK_INIT_HARD(kick), .queue = queue };
	INIT_WORK(&deferred->work, fn);
	raw_spin_lock_init(&deferred->lock);
}

void bpmu_deferred_flush(struct bpmu_deferred *deferred)
{
	irq_work_sync(&deferred->kick);
	flush_work(&deferred->work);
}

/*
 * After the last request, which this may drop. The handler can run on two CPUs at once, and
 * irq_work_sync() returns when either has finished: so RCU has to free the memory.
 */
void bpmu_deferred_end(struct bpmu_deferred *deferred)
{
	irq_work_sync(&deferred->kick);
	raw_spin_lock_irq(&deferred->lock);
	deferred->ended = true;
	raw_spin_unlock_irq(&deferred->lock);
	flush_work(&deferred->work);
}
