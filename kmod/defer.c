// SPDX-License-Identifier: GPL-2.0
/* An NMI can queue only an irq_work. That calls the function, or hands it on to a worker. */
#include "defer.h"
#include "sampling/throttle.h"

/* Queue a function that has a worker. A request that is already waiting keeps its own @delay. */
void bpmu_defer_by(struct bpmu_deferred *deferred, unsigned long delay)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&deferred->lock, flags);
	if (!deferred->ended)
		queue_delayed_work(deferred->queue, &deferred->delayed, delay);
	raw_spin_unlock_irqrestore(&deferred->lock, flags);
}

/* Samples cause nearly all of these calls, so their time counts towards the throttle. */
static void kick(struct irq_work *irq_work)
{
	struct bpmu_deferred *deferred = container_of(irq_work, struct bpmu_deferred, kick);
	u64 start = bpmu_throttle_clock();

	if (deferred->queue)
		bpmu_defer_by(deferred, 0);
	else
		deferred->delayed.work.func(&deferred->delayed.work);
	bpmu_throttle_charge(start);
}

/*
 * With no @queue, @fn runs in an interrupt, and may do so on two CPUs at once. PREEMPT_RT needs a
 * queue: there a soft irq_work is stranded if its CPU is on the way out.
 */
void bpmu_deferred_init(struct bpmu_deferred *deferred, work_func_t fn,
			struct workqueue_struct *queue)
{
	*deferred = (struct bpmu_deferred){ .queue = queue };
	deferred->kick = queue ? IRQ_WORK_INIT_HARD(kick) : IRQ_WORK_INIT(kick);
	INIT_DELAYED_WORK(&deferred->delayed, fn);
	raw_spin_lock_init(&deferred->lock);
}

/*
 * Call this after the last request, which it may drop. The handler can run on two CPUs at once, and
 * irq_work_sync() returns when either has finished. So the memory has to be freed through RCU.
 */
void bpmu_deferred_end(struct bpmu_deferred *deferred)
{
	irq_work_sync(&deferred->kick);
	if (!deferred->queue)
		return;
	raw_spin_lock_irq(&deferred->lock);
	WRITE_ONCE(deferred->ended, true);
	raw_spin_unlock_irq(&deferred->lock);
	cancel_delayed_work_sync(&deferred->delayed);
}
