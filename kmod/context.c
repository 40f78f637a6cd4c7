// SPDX-License-Identifier: GPL-2.0
/* The life of a context: made, attached to its target, detached, summed up and freed. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "core.h"

/*
 * The fork probe cannot sleep, and on PREEMPT_RT it therefore cannot allocate at all. There each
 * set that follows children keeps some contexts ready.
 */
#define NR_SPARES (IS_ENABLED(CONFIG_PREEMPT_RT) ? 256 : 0)
/* One run then serves many exits. */
#define UPKEEP_DELAY (IS_ENABLED(CONFIG_PREEMPT_RT) ? 1 : HZ / 10)

/* What a thread's context takes from the allocator, with its target. */
size_t bpmu_context_size(const struct bpmu_set *set)
{
	return roundup_pow_of_two(struct_size(set->model, counts, set->nr_events)) +
	       roundup_pow_of_two(sizeof(struct bpmu_target));
}

unsigned int bpmu_spares_pages(const struct bpmu_set *set)
{
	return set->many ? DIV_ROUND_UP(NR_SPARES * bpmu_context_size(set), PAGE_SIZE) : 0;
}

/* A thread set's context comes with a new target, for bpmu_thread_pin(). */
struct bpmu_context *bpmu_context_alloc(struct bpmu_set *set, gfp_t gfp)
{
	struct bpmu_context *ctx = kzalloc(struct_size(ctx, counts, set->nr_events), gfp);

	if (!ctx)
		return NULL;
	ctx->set = set;
	ctx->nr = set->nr_events;
	if (set->cpu < 0) {
		ctx->target = bpmu_thread_alloc(gfp);
		if (!ctx->target) {
			kfree(ctx);
			return NULL;
		}
	} else {
		ctx->target = &per_cpu(bpmu_cpus, set->cpu).self;
		refcount_inc(&ctx->target->refs);
	}
	return ctx;
}

static struct bpmu_context *take_spare(struct bpmu_set *set)
{
	struct llist_node *node;
	unsigned long flags;

	raw_spin_lock_irqsave(&set->lock, flags);
	node = llist_del_first(&set->spares);
	if (node)
		set->nr_spares--;
	if (!set->dead)
		queue_delayed_work(system_dfl_wq, &set->upkeep, UPKEEP_DELAY);
	raw_spin_unlock_irqrestore(&set->lock, flags);
	return node ? llist_entry(node, struct bpmu_context, pool_link) : NULL;
}

/* For the fork probe, which has only RCU to keep the set. */
struct bpmu_context *bpmu_context_alloc_child(struct bpmu_set *set)
{
	if (NR_SPARES)
		return take_spare(set);
	return bpmu_context_alloc(set, GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
}

/* With the mutex taken, or before the set is attached. A fork meanwhile asks for another run. */
int bpmu_spares_refill(struct bpmu_set *set)
{
	int lacking = NR_SPARES - READ_ONCE(set->nr_spares);
	struct bpmu_context *ctx;

	while (lacking--) {
		ctx = bpmu_context_alloc(set, GFP_KERNEL_ACCOUNT);
		if (!ctx)
			return -ENOMEM;
		raw_spin_lock_irq(&set->lock);
		llist_add(&ctx->pool_link, &set->spares);
		set->nr_spares++;
		raw_spin_unlock_irq(&set->lock);
	}
	return 0;
}

void bpmu_context_free(struct bpmu_context *ctx)
{
	if (!ctx)
		return;
	if (ctx->target)
		bpmu_thread_put(ctx->target);
	kfree_rcu(ctx, rcu);
}

static int refuse_for(struct barepmu_refusal *why, enum barepmu_reason reason,
		      const struct bpmu_context *other)
{
	why->pid = other->set->opener;
	return bpmu_refuse(why, reason, 0);
}

/* Returns -EEXIST if the set is there already. Else finds the last set with hardware events. */
static int check_company(struct bpmu_context *ctx, struct bpmu_context **rival,
			 struct barepmu_refusal *why)
{
	struct bpmu_context *other;
	unsigned int nr = 0;

	bpmu_for_each_context(other, ctx->target)
		if (other->set == ctx->set)
			return -EEXIST;
	bpmu_for_each_context(other, ctx->target) {
		if (++nr == BPMU_MAX_SETS_PER_THREAD)
			return bpmu_refuse(why, BAREPMU_REASON_SETS_PER_THREAD, nr);
		if (!other->set->hardware)
			continue;
		if (ctx->set->privileged && other->owner && !other->trusted)
			return refuse_for(why, BAREPMU_REASON_RDPMC_IN_USE, other);
		*rival = other;
	}
	return 0;
}

static void copy_places(struct bpmu_context *ctx, const struct bpmu_context *from)
{
	unsigned int i;

	for (i = 0; i < ctx->nr; i++) {
		struct bpmu_count *count = &ctx->counts[i];

		memcpy(count->home, from->counts[i].home, sizeof(count->home));
		count->source = BPMU_WAITING;
		count->raw = bpmu_scale.bias;
		count->period = READ_ONCE(from->counts[i].period);
		count->left = count->period;
	}
}

static void identify(struct bpmu_context *ctx, struct task_struct *task)
{
	ctx->thread.pid = task_tgid_nr_ns(task, ctx->set->pid_ns);
	ctx->thread.tid = task_pid_nr_ns(task, ctx->set->pid_ns);
}

/**
 * bpmu_context_attach() - add a new context to its target and its set
 * @ctx: the context; the caller holds its target, saved
 * @parent: the context that it is inherited from, also held; or NULL
 * @why: the refusal
 *
 * Return: 0, -EEXIST if the target has this set already, or another negative errno.
 */
int bpmu_context_attach(struct bpmu_context *ctx, const struct bpmu_context *parent,
			struct barepmu_refusal *why)
{
	struct bpmu_target *t = ctx->target;
	struct bpmu_context *rival = NULL;
	struct bpmu_set *set = ctx->set;
	int err;

	if (set->cpu < 0 && !t->task)
		return bpmu_refuse(why, BAREPMU_REASON_NO_TASK, 0);
	err = check_company(ctx, &rival, why);
	if (err)
		return err;

	/* What fits together on the parent fits on the child, unless the child has more. */
	copy_places(ctx, parent ?: set->model);
	if (set->hardware && rival && (!parent || t->placed)) {
		if (bpmu_place(t, ctx, why))
			return refuse_for(why, BAREPMU_REASON_THREAD_FULL, rival);
		t->placed = true;
	}
	t->placed |= !parent;

	ctx->started = parent && parent->started;
	ctx->start_at_exec = parent ? parent->start_at_exec :
				      set->flags & BAREPMU_SET_START_AT_EXEC;
	if (t->task)
		identify(ctx, t->task);

	raw_spin_lock(&set->lock);
	ctx->attached = !set->dead;
	if (ctx->attached) {
		list_add_tail_rcu(&ctx->set_link, &set->contexts);
		atomic_inc(&set->nr_attached);
	}
	raw_spin_unlock(&set->lock);
	if (!ctx->attached)
		return -ENODEV;
	list_add_tail_rcu(&ctx->target_link, &t->contexts);
	t->stale = true;
	return 0;
}

/* The caller holds the target, saved. The context stays in its set's list. */
void bpmu_context_detach(struct bpmu_context *ctx)
{
	struct bpmu_target *t = ctx->target;

	if (!ctx->attached)
		return;
	list_del_rcu(&ctx->target_link);
	ctx->attached = false;
	ctx->started = false;
	bpmu_disown(ctx);
	if (t->task)
		strscpy_pad(ctx->thread.comm, t->task->comm, sizeof(ctx->thread.comm));
	if (ctx->page)
		bpmu_publish(ctx, BAREPMU_STATUS_ENDED);
	if (atomic_dec_and_test(&ctx->set->nr_attached))
		bpmu_defer(&ctx->set->wake);
}

/* Detach a context whose set goes on without it. */
void bpmu_context_exit(struct bpmu_context *ctx)
{
	struct bpmu_set *set = ctx->set;

	bpmu_record_exit(ctx);
	bpmu_context_detach(ctx);
	if (!set->many)
		return;
	/* Once it is in the list, only the lock keeps the set from ending without a look at us. */
	raw_spin_lock(&set->lock);
	if (llist_add(&ctx->pool_link, &set->exited) && !set->dead)
		queue_delayed_work(system_dfl_wq, &set->upkeep, UPKEEP_DELAY);
	raw_spin_unlock(&set->lock);
}

static void unlink_and_free(struct bpmu_context *ctx)
{
	raw_spin_lock_irq(&ctx->set->lock);
	list_del(&ctx->set_link);
	raw_spin_unlock_irq(&ctx->set->lock);
	bpmu_context_free(ctx);
}

static void reap(struct bpmu_set *set)
{
	struct bpmu_context *ctx, *next;

	llist_for_each_entry_safe(ctx, next, llist_del_all(&set->exited), pool_link) {
		if (ctx == set->first)
			continue;
		if (set->flags & BAREPMU_SET_KEEP_THREADS && bpmu_quota_keep(set))
			continue;
		bpmu_context_sum(ctx, set->retired, &set->retired_detail);
		set->any_retired = true;
		unlink_and_free(ctx);
		cond_resched();
	}
}

void bpmu_upkeep(struct work_struct *work)
{
	struct bpmu_set *set = container_of(work, struct bpmu_set, upkeep.work);
	struct mem_cgroup *outer = set_active_memcg(set->memcg);

	mutex_lock(&set->mutex);
	if (!set->dead) {
		reap(set);
		bpmu_spares_refill(set);
	}
	mutex_unlock(&set->mutex);
	set_active_memcg(outer);
}

static void detach(struct bpmu_context *ctx, void *unused)
{
	bpmu_context_detach(ctx);
}

/* Take the set off all its targets for good, and free every context but the first. */
void bpmu_contexts_end(struct bpmu_set *set)
{
	struct bpmu_context *ctx, *next;

	mutex_lock(&set->mutex);
	raw_spin_lock_irq(&set->lock);
	WRITE_ONCE(set->dead, true);
	raw_spin_unlock_irq(&set->lock);

	/* Once its target has been held here, no probe can still be using a context. */
	list_for_each_entry_safe(ctx, next, &set->contexts, set_link) {
		bpmu_change(ctx, detach, NULL);
		cond_resched();
	}
	list_for_each_entry_safe(ctx, next, &set->contexts, set_link)
		if (ctx != set->first)
			unlink_and_free(ctx);
	while ((ctx = take_spare(set)))
		bpmu_context_free(ctx);
	mutex_unlock(&set->mutex);
	cancel_delayed_work_sync(&set->upkeep);
}
