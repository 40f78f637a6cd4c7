// SPDX-License-Identifier: GPL-2.0
/*
 * Threads as targets: finding one, and getting its preempt notifier on and off the task.
 *
 * A target stays in the table from its first set until its task exits or it is found empty. The
 * table's entry is a reference, and so is each context.
 */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include <asm/irq_regs.h>

#include "core.h"

static DEFINE_HASHTABLE(threads, 12);
/* Guards changes to the table. Nests inside a target's lock. */
static DEFINE_RAW_SPINLOCK(threads_lock);

/* With the lock taken, and the target loaded nowhere. */
static bool unwanted(struct bpmu_target *t)
{
	return list_empty(&t->contexts) && !t->pins;
}

static void sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct bpmu_target *t = container_of(notifier, struct bpmu_target, notifier);
	unsigned long flags;

	raw_spin_lock_irqsave(&t->lock, flags);
	if (unlikely(unwanted(t))) {
		bpmu_thread_retire(t);
		raw_spin_unlock_irqrestore(&t->lock, flags);
		bpmu_thread_put(t);
		return;
	}
	WRITE_ONCE(t->cpu, cpu);
	raw_spin_unlock(&t->lock);
	bpmu_switch_in(t);
	local_irq_restore(flags);
}

static void sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	bpmu_switch_out(container_of(notifier, struct bpmu_target, notifier), true);
}

static struct preempt_ops preempt_operations = {
	.sched_in = sched_in,
	.sched_out = sched_out,
};

void bpmu_target_init(struct bpmu_target *t)
{
	raw_spin_lock_init(&t->lock);
	INIT_LIST_HEAD(&t->contexts);
	refcount_set(&t->refs, 1);
	t->cpu = -1;
	t->last_cpu = -1;
}

struct bpmu_target *bpmu_thread_alloc(gfp_t gfp)
{
	struct bpmu_target *t = kzalloc(sizeof(*t), gfp);

	if (t) {
		bpmu_target_init(t);
		preempt_notifier_init(&t->notifier, &preempt_operations);
	}
	return t;
}

/* Not under a target's lock. The scheduler may still be walking past the notifier, hence RCU. */
void bpmu_thread_put(struct bpmu_target *t)
{
	if (refcount_dec_and_test(&t->refs))
		kfree_rcu(t, rcu);
}

/* Under RCU. */
struct bpmu_target *bpmu_thread_find(struct task_struct *task)
{
	struct bpmu_target *t;

	hash_for_each_possible_rcu(threads, t, hash_link, (unsigned long)task)
		if (READ_ONCE(t->task) == task)
			return t;
	return NULL;
}

/**
 * bpmu_thread_pin() - get a task's target, and keep it from retiring until it is unpinned
 * @task: a task that the caller keeps alive
 * @spare: a new target, which is used or freed
 *
 * Return: a reference, or NULL if the task is exiting.
 */
struct bpmu_target *bpmu_thread_pin(struct task_struct *task, struct bpmu_target *spare)
{
	struct bpmu_target *t;
	bool pinned = false;
	unsigned long flags;

	rcu_read_lock();
	while (!pinned) {
		raw_spin_lock_irqsave(&threads_lock, flags);
		t = bpmu_thread_find(task);
		/*
		 * The exit probe looks under this lock after the flag is set, so it finds whatever
		 * is added here.
		 */
		if (!t && !(READ_ONCE(task->flags) & PF_EXITING)) {
			t = spare;
			t->task = task;
			t->pins = 1;
			refcount_inc(&t->refs);
			hash_add_rcu(threads, &t->hash_link, (unsigned long)task);
		}
		raw_spin_unlock_irqrestore(&threads_lock, flags);
		if (!t || t == spare)
			break;

		raw_spin_lock_irqsave(&t->lock, flags);
		pinned = t->task == task;
		if (pinned) {
			t->pins++;
			refcount_inc(&t->refs);
		}
		raw_spin_unlock_irqrestore(&t->lock, flags);
	}
	rcu_read_unlock();
	if (t != spare)
		bpmu_thread_put(spare);
	return t;
}

/* The caller keeps its reference. */
void bpmu_thread_unpin(struct bpmu_target *t)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&t->lock, flags);
	t->pins--;
	raw_spin_unlock_irqrestore(&t->lock, flags);
}

/* Under RCU: the target of the current task, which is exiting, and can get none after this. */
struct bpmu_target *bpmu_thread_find_exiting(void)
{
	struct bpmu_target *t;
	unsigned long flags;

	raw_spin_lock_irqsave(&threads_lock, flags);
	t = bpmu_thread_find(current);
	raw_spin_unlock_irqrestore(&threads_lock, flags);
	return t;
}

/* With the lock taken, at a moment when nothing else can touch the task's notifiers. */
void bpmu_thread_hook(struct bpmu_target *t)
{
	if (t->hooked || !t->task)
		return;
	hlist_add_head_rcu(&t->notifier.link, &t->task->preempt_notifiers);
	WRITE_ONCE(t->hooked, true);
}

/*
 * Likewise, and with the target loaded nowhere. If it returns true, the caller is to drop the
 * table's reference.
 */
bool bpmu_thread_retire(struct bpmu_target *t)
{
	if (!t->task)
		return false;
	/* Unlike preempt_notifier_unregister(), this is safe inside the notifier. */
	if (t->hooked)
		hlist_del_rcu(&t->notifier.link);
	raw_spin_lock(&threads_lock);
	hash_del_rcu(&t->hash_link);
	raw_spin_unlock(&threads_lock);
	WRITE_ONCE(t->task, NULL);
	return true;
}

/*
 * A task's notifier list has no lock: the task itself edits and walks it with preemption off. So it
 * is ours to edit while the task cannot wake, or while we have interrupted it with preemption on.
 * fn is told whether the task is the current one.
 */
struct edit {
	struct bpmu_target *t;
	void (*fn)(struct bpmu_target *t, bool running);
	bool done;
};

static bool interrupted_preemptible(void)
{
	struct pt_regs *regs = get_irq_regs();

	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		return !(preempt_count() & PREEMPT_MASK);
	/* The migration thread runs pending calls itself, with no interrupt. */
	return regs && user_mode(regs);
}

static void edit_if_interrupted(void *info)
{
	struct edit *edit = info;

	if (READ_ONCE(edit->t->task) != current || !interrupted_preemptible())
		return;
	edit->fn(edit->t, true);
	edit->done = true;
}

/* With pi_lock taken. A waking task passes through these three in this order. */
static bool is_blocked(struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	if (state == TASK_RUNNING || state == TASK_WAKING)
		return false;
	/* The state before on_rq. */
	smp_rmb();
	if (READ_ONCE(task->on_rq))
		return false;
	/* on_rq before on_cpu. */
	smp_rmb();
	/* Pairs with the scheduler's release after its last use of the list. */
	return !smp_load_acquire(&task->on_cpu);
}

static bool try_edit(struct bpmu_target *t, void (*fn)(struct bpmu_target *t, bool running))
{
	struct edit edit = { .t = t, .fn = fn };
	struct task_struct *task;
	unsigned long flags;

	rcu_read_lock();
	task = READ_ONCE(t->task);
	if (!task) {
		edit.done = true;
	} else if (task == current) {
		local_irq_save(flags);
		fn(t, true);
		local_irq_restore(flags);
		edit.done = true;
	} else {
		raw_spin_lock_irqsave(&task->pi_lock, flags);
		edit.done = is_blocked(task);
		if (edit.done)
			fn(t, false);
		raw_spin_unlock_irqrestore(&task->pi_lock, flags);
		if (!edit.done)
			smp_call_function_single(task_cpu(task), edit_if_interrupted, &edit, true);
	}
	rcu_read_unlock();
	return edit.done;
}

static void hook(struct bpmu_target *t, bool running)
{
	raw_spin_lock(&t->lock);
	running = running && t->task && !t->hooked;
	bpmu_thread_hook(t);
	if (running)
		WRITE_ONCE(t->cpu, smp_processor_id());
	raw_spin_unlock(&t->lock);
	if (running)
		bpmu_switch_in(t);
}

/* Fails if the task is waiting for a CPU. Succeeds if it has exited. */
bool bpmu_thread_try_hook(struct bpmu_target *t)
{
	return READ_ONCE(t->hooked) || try_edit(t, hook);
}

static void unhook(struct bpmu_target *t, bool running)
{
	bool retired;

	if (running && t->cpu >= 0)
		bpmu_switch_out(t, false);
	raw_spin_lock(&t->lock);
	retired = bpmu_thread_retire(t);
	raw_spin_unlock(&t->lock);
	/* Never the last reference: the sweep has one. */
	if (retired)
		refcount_dec(&t->refs);
}

/* With no set open: retire the targets that linger. Returns whether none is left. */
bool bpmu_threads_sweep(void)
{
	struct bpmu_target *t;
	bool clean = true;
	unsigned int i;

	rcu_read_lock();
	hash_for_each_rcu(threads, i, t, hash_link) {
		if (!refcount_inc_not_zero(&t->refs))
			continue;
		if (!try_edit(t, unhook))
			clean = false;
		bpmu_thread_put(t);
	}
	rcu_read_unlock();
	return clean;
}
