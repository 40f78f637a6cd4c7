// SPDX-License-Identifier: GPL-2.0
/* Following threads through fork, exec and exit. */
#include <linux/binfmts.h>
#include <linux/delay.h>
#include <linux/tracepoint.h>

#include "core.h"

/* Switching the probes on and off patches the kernel's text, so they outlast a short pause. */
#define LINGER HZ

/* Both under bpmu_mutex. */
static bool wanted;
static bool following;

struct birth {
	struct bpmu_context *ctx; /* NULL if there is no memory; set to NULL when it is used */
	struct bpmu_target *child;
};

static void inherit(struct bpmu_context *parent, void *arg)
{
	struct barepmu_refusal why = {};
	struct birth *birth = arg;
	int err = -ENOMEM;

	if (!parent->attached)
		return;
	if (birth->ctx) {
		raw_spin_lock_nested(&birth->child->lock, SINGLE_DEPTH_NESTING);
		err = bpmu_context_attach(birth->ctx, parent, &why);
		/* It has not run yet, so its notifiers are ours to edit. */
		bpmu_thread_hook(birth->child);
		raw_spin_unlock(&birth->child->lock);
	}
	if (!err) {
		bpmu_record_fork(birth->ctx, parent);
		birth->ctx = NULL;
	} else if (err != -EEXIST) {
		atomic_inc(&parent->set->missed_threads);
	}
}

static bool follows(const struct bpmu_set *set, u64 clone_flags)
{
	return set->flags & BAREPMU_SET_INHERIT ||
	       (set->target_type == BAREPMU_TARGET_PROCESS && clone_flags & CLONE_THREAD);
}

static void pass_on(struct bpmu_context *parent, struct task_struct *task)
{
	struct birth birth = { .ctx = bpmu_context_alloc_child(parent->set) };

	/* A task that has never run cannot be exiting. */
	if (birth.ctx) {
		birth.child = bpmu_thread_pin(task, birth.ctx->target);
		birth.ctx->target = birth.child;
	}
	bpmu_hold(parent, inherit, &birth);
	if (birth.child)
		bpmu_thread_unpin(birth.child);
	bpmu_context_free(birth.ctx);
}

static void on_fork(void *data, struct task_struct *task, u64 clone_flags)
{
	struct bpmu_context *ctx;
	struct bpmu_target *t;

	if (task->flags & (PF_KTHREAD | BPMU_PF_WORKER))
		return;
	/* The child's entry in its process's list before our look at the parent: see attach.c. */
	smp_mb();
	rcu_read_lock();
	t = bpmu_thread_find(current);
	if (t)
		list_for_each_entry_rcu(ctx, &t->contexts, target_link)
			if (follows(ctx->set, clone_flags))
				pass_on(ctx, task);
	rcu_read_unlock();
}

static void exec(struct bpmu_context *ctx, void *arg)
{
	bool *setuid = arg;

	if (!ctx->attached)
		return;
	if (*setuid) {
		atomic_inc(&ctx->set->setuid_threads);
		bpmu_context_exit(ctx);
		return;
	}
	bpmu_disown(ctx);
	/* A thread that calls exec takes over its leader's id. */
	ctx->thread.tid = ctx->thread.pid;
	ctx->started |= ctx->start_at_exec;
	ctx->start_at_exec = false;
	bpmu_record_exec(ctx);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct bpmu_context *ctx;
	struct bpmu_target *t;
	bool setuid;

	rcu_read_lock();
	t = bpmu_thread_find(task);
	if (t) {
		setuid = bprm->secureexec || !bpmu_task_dumpable(task);
		list_for_each_entry_rcu(ctx, &t->contexts, target_link)
			bpmu_change(ctx, exec, &setuid);
	}
	rcu_read_unlock();
}

static void on_exit(BPMU_EXIT_PROBE_ARGUMENTS)
{
	struct bpmu_context *ctx, *next;
	struct bpmu_target *t;
	unsigned long flags;
	bool retired;

	rcu_read_lock();
	t = bpmu_thread_find_exiting();
	if (t) {
		local_irq_save(flags);
		if (t->cpu >= 0)
			bpmu_switch_out(t, false);
		raw_spin_lock(&t->lock);
		list_for_each_entry_safe(ctx, next, &t->contexts, target_link)
			bpmu_context_exit(ctx);
		retired = bpmu_thread_retire(t);
		raw_spin_unlock(&t->lock);
		local_irq_restore(flags);
		if (retired)
			bpmu_thread_put(t);
	}
	rcu_read_unlock();
}

static struct bpmu_probe probes[] = {
	{ .name = "sched_process_exit", .fn = on_exit },
	{ .name = "sched_process_exec", .fn = on_exec },
	{ .name = "task_newtask", .fn = on_fork },
};

/* Under bpmu_mutex. Fails while some thread that has a target waits for a CPU. */
static bool try_to_rest(void)
{
	if (wanted || !following)
		return true;
	/* A fork probe that saw the last set may yet add a target. */
	synchronize_rcu_expedited();
	if (!bpmu_threads_sweep())
		return false;
	bpmu_probes_put(probes, ARRAY_SIZE(probes));
	preempt_notifier_dec();
	following = false;
	return true;
}

static void rest(struct work_struct *work)
{
	mutex_lock(&bpmu_mutex);
	if (!try_to_rest())
		queue_delayed_work(system_dfl_wq, to_delayed_work(work), LINGER);
	mutex_unlock(&bpmu_mutex);
}

static DECLARE_DELAYED_WORK(rest_work, rest);

int bpmu_follow_start(struct barepmu_refusal *why)
{
	int err;

	if (!following) {
		err = bpmu_probes_get(probes, ARRAY_SIZE(probes));
		if (err)
			return err;
		preempt_notifier_inc();
		following = true;
	}
	wanted = true;
	return 0;
}

void bpmu_follow_stop(void)
{
	wanted = false;
	mod_delayed_work(system_dfl_wq, &rest_work, LINGER);
}

void bpmu_follow_exit(void)
{
	cancel_delayed_work_sync(&rest_work);
	mutex_lock(&bpmu_mutex);
	while (!try_to_rest())
		msleep(20);
	mutex_unlock(&bpmu_mutex);
	/* This also outlasts every notifier, since those run with preemption off. */
	tracepoint_synchronize_unregister();
}
