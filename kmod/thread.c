// SPDX-License-Identifier: GPL-2.0
/*
 * A task has no field for a module, so its target is kept in a hash table. A target stays there
 * from its first set until it retires, which it does when its task exits or when it is found to
 * have no set left. The table's entry is a reference to the target, and so is each context.
 */
#include <linux/hashtable.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "thread.h"

static DEFINE_HASHTABLE(threads, 12);
/* This guards changes to the table, and nests inside a target's lock. Look-ups use RCU. */
static DEFINE_RAW_SPINLOCK(threads_lock);

struct bpmu_target *bpmu_thread_alloc(gfp_t gfp)
{
	struct bpmu_target *t = kzalloc(sizeof(*t), gfp);

	if (t)
		bpmu_target_init(t);
	return t;
}

/*
 * Drop a reference, with no target's lock taken. The scheduler may still be walking past the
 * notifier, so the memory is freed through RCU.
 */
void bpmu_thread_put(struct bpmu_target *t)
{
	if (refcount_dec_and_test(&t->refs))
		kfree_rcu(t, rcu);
}

/* Returns the task's target, or NULL. The caller is in an RCU read section. */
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
		 * The exit handler looks under this lock after the flag is set, so it finds whatever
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

/* Let the target retire again. The caller keeps the reference that the pin gave it. */
void bpmu_thread_unpin(struct bpmu_target *t)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&t->lock, flags);
	t->pins--;
	raw_spin_unlock_irqrestore(&t->lock, flags);
}

/*
 * Returns the target of the current task, which is exiting, or NULL. Taking the lock makes sure
 * that the task gets none afterwards. The caller is in an RCU read section.
 */
struct bpmu_target *bpmu_thread_find_exiting(void)
{
	struct bpmu_target *t;
	unsigned long flags;

	raw_spin_lock_irqsave(&threads_lock, flags);
	t = bpmu_thread_find(current);
	raw_spin_unlock_irqrestore(&threads_lock, flags);
	return t;
}

/*
 * Take a target out of the table and off its task. The caller has taken its lock, it is loaded
 * nowhere, and nothing else can touch the task's notifiers. Returns true if the caller is to drop
 * the table's reference, and false if the target had retired already.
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

/* Call @fn, which must not sleep, for every target. Returns whether every call returned true. */
bool bpmu_threads_all(bool (*fn)(struct bpmu_target *t))
{
	struct bpmu_target *t;
	bool all = true;
	unsigned int i;

	rcu_read_lock();
	hash_for_each_rcu(threads, i, t, hash_link) {
		if (!refcount_inc_not_zero(&t->refs))
			continue;
		all &= fn(t);
		bpmu_thread_put(t);
	}
	rcu_read_unlock();
	return all;
}
