// SPDX-License-Identifier: GPL-2.0
/*
 * Moving a target's counts on and off the hardware. Everything that changes a running target does
 * it the same way: save, change, restore. Restoring compares before it writes, so that costs only
 * the two writes that stop and start the counters.
 */
#include <linux/smp.h>

#include "core.h"

/* A turn ends at the first tick or switch after this much running time. */
#define TURN (BPMU_FAST_TICK * 3 / 4)

static noinline void update_other(struct bpmu_cpu *cpu, struct bpmu_context *ctx,
				  struct bpmu_count *count, u64 ns)
{
	u64 raw;

	switch (count->source) {
	case BPMU_WAITING:
		count->missed += ns;
		break;
	case BPMU_SAMPLER:
		bpmu_sampler_update(cpu, count);
		break;
	case BPMU_TRIGGER:
		raw = native_read_pmc(count->selector);
		count->value += (raw - count->raw) & bpmu_scale.mask;
		count->raw = raw;
		break;
	case BPMU_IBS:
		if (bpmu_ibs_missed_here(ctx->set->events[count - ctx->counts].ibs))
			count->missed += ns;
		break;
	default:
		raw = bpmu_software_read(ctx, count->source);
		count->value += raw - count->raw;
		count->raw = raw;
	}
}

static __always_inline void update(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	u64 now = rdtsc(), ns = bpmu_since(t->stamp, now);
	struct bpmu_count *count, *end;
	struct bpmu_context *ctx;

	t->stamp = now;
	t->slice += ns;
	bpmu_for_each_context(ctx, t) {
		if (!ctx->started)
			continue;
		ctx->time_enabled += ns;
		ctx->unpublished = true;
		count = ctx->counts;
		end = count + ctx->nr;
		do {
			u64 raw;

			if (unlikely(count->source != BPMU_COUNTER)) {
				update_other(cpu, ctx, count, ns);
				continue;
			}
			raw = native_read_pmc(count->selector);
			/* It cannot have wrapped, so somebody cleared it. */
			if (unlikely(raw < count->raw))
				ctx->status |= BAREPMU_STATUS_INTERFERENCE;
			else
				count->value += raw - count->raw;
			count->raw = raw;
		} while (++count < end);
	}
}

static noinline void check_registers(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	struct bpmu_context *ctx;

	if (bpmu_ops.verify(t->enabled))
		return;
	cpu->layout = 0;
	cpu->tampered = true;
	bpmu_for_each_context(ctx, t)
		if (ctx->started && ctx->counters)
			ctx->status |= BAREPMU_STATUS_INTERFERENCE;
}

/* @check: look for other writers to the registers, even if perf has been kept out. */
static __always_inline void save(struct bpmu_cpu *cpu, struct bpmu_target *t, bool check)
{
	WRITE_ONCE(t->running, false);
	if (t->enabled) {
		/* First, or an NMI could start the counters again. */
		WRITE_ONCE(cpu->sampling, NULL);
		barrier();
		if (check || unlikely(bpmu_unguarded))
			check_registers(cpu, t);
		static_call(bpmu_disable)(t->enabled);
	}
	barrier();
	update(cpu, t);
	if (unlikely(t->samplers))
		bpmu_sampling_stopped(cpu, t);
}

static noinline void program(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	struct bpmu_assignment assignments[BPMU_MAX_LIVE];
	bool distrust = bpmu_unguarded || cpu->tampered;
	u64 others;

	if (cpu->cpu_class < 0)
		return;
	if (!cpu->acquired)
		bpmu_cpu_acquire(cpu);
	bpmu_ops.program(assignments, bpmu_current_assignments(t, cpu->cpu_class, assignments),
			 distrust);
	cpu->tampered = false;
	if (distrust)
		cpu->dirty = bpmu_model.classes[cpu->cpu_class].counters;
	if (!bpmu_unguarded)
		cpu->layout = t->layout;

	/* rdpmc reads any counter, so none may keep another thread's count. */
	if (t->rdpmc) {
		for (others = cpu->dirty & ~t->counters; others; others &= others - 1)
			static_call(bpmu_write)(__ffs64(others), 0);
		cpu->dirty = 0;
	}
	cpu->dirty |= t->counters;
}

/* The low bits carry on, so that a difference of two bare reads stays right. */
static noinline void rebase(struct bpmu_context *ctx, struct bpmu_count *count)
{
	ctx->moved = true;
	count->raw = (count->raw & bpmu_scale.bare_mask) | bpmu_scale.bias;
	static_call(bpmu_write)(count->place.counter, count->raw);
}

/* Returns the counters that the hardware is to start by itself. */
static noinline u64 load_other(struct bpmu_cpu *cpu, struct bpmu_context *ctx,
			       struct bpmu_count *count)
{
	unsigned int i = count - ctx->counts;
	u64 after;

	switch (count->source) {
	case BPMU_SAMPLER:
		bpmu_sampler_load(cpu, ctx, count);
		break;
	case BPMU_TRIGGER:
		after = ctx->set->events[i + 1].request.cascade_after;
		count->raw = count->value < after ? count->value - after : 0;
		static_call(bpmu_write)(count->place.counter, count->raw);
		if (count->raw)
			return BIT_ULL(count[1].place.counter);
		break;
	case BPMU_WAITING:
	case BPMU_IBS:
		break;
	default:
		count->raw = bpmu_software_read(ctx, count->source);
	}
	return 0;
}

static __always_inline u64 load(struct bpmu_cpu *cpu, struct bpmu_context *ctx)
{
	struct bpmu_count *count = ctx->counts, *end = count + ctx->nr;
	u64 counters = ctx->counters;

	do {
		if (unlikely(count->source != BPMU_COUNTER))
			counters &= ~load_other(cpu, ctx, count);
		else if (native_read_pmc(count->selector) != count->raw ||
			 unlikely(count->raw >= bpmu_scale.limit))
			rebase(ctx, count);
	} while (++count < end);
	return counters;
}

enum occasion {
	ARRIVING, /* something else may have used the counters since the target was saved */
	CHANGED,
	READING, /* a reader may be inside the page's lock, and would retry for ever */
};

static __always_inline void restore(struct bpmu_cpu *cpu, struct bpmu_target *t,
				    enum occasion occasion)
{
	bool fresh = occasion == ARRIVING;
	u64 enable = 0, samplers = 0;
	struct bpmu_context *ctx;

	if (unlikely(t->rotating) && t->slice >= TURN) {
		t->turn = t->next_turn;
		t->slice = 0;
		t->stale = true;
	}
	if (unlikely(t->stale)) {
		bpmu_arrange(t, cpu);
		if (t == cpu->thread)
			bpmu_owner_sync(cpu, t->owned, t->rdpmc);
	}
	if (unlikely(cpu->layout != t->layout) && t->hardware) {
		program(cpu, t);
		fresh = true;
	}
	if (unlikely(cpu->tick > t->tick)) {
		cpu->tick = t->tick;
		hrtimer_start(&cpu->timer, t->tick, HRTIMER_MODE_REL_PINNED_HARD);
	}

	bpmu_for_each_context(ctx, t) {
		if (ctx->started) {
			enable |= load(cpu, ctx);
			samplers |= ctx->counters & t->samplers;
		} else if (fresh) {
			load(cpu, ctx);
		}
		if (ctx->page &&
		    (occasion != READING || ctx->moved || ctx->status & ~ctx->page->status))
			bpmu_publish(ctx, BAREPMU_STATUS_ON_CPU);
	}

	t->enabled = enable;
	barrier();
	WRITE_ONCE(t->running, true);
	if (unlikely(samplers)) {
		WRITE_ONCE(cpu->samplers, samplers);
		WRITE_ONCE(cpu->sampling, t);
	}
	if (enable)
		static_call(bpmu_enable)(enable);
}

static noinline void migrate(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	bool moved = t->last_cpu >= 0;
	struct bpmu_context *ctx;
	unsigned int i;

	t->last_cpu = cpu->id;
	t->stale = true;
	if (!moved)
		return;
	bpmu_for_each_context(ctx, t) {
		ctx->migrations++;
		ctx->unpublished = true;
		for (i = 0; ctx->started && i < ctx->nr; i++)
			if (ctx->counts[i].source == BPMU_MIGRATIONS)
				ctx->counts[i].value++;
	}
}

/**
 * bpmu_switch_in() - load a target here
 * @t: the current thread or this CPU, whose cpu field the caller has set under its lock
 *
 * Interrupts have been off since then.
 */
void bpmu_switch_in(struct bpmu_target *t)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);

	if (unlikely(t->last_cpu != cpu->id))
		migrate(cpu, t);
	/* The CPU has been away, and may have lost its class. */
	if (unlikely(!cpu->layout))
		t->stale |= t->hardware;
	if (t != &cpu->self) {
		cpu->thread = t;
		if (t->owned)
			bpmu_owner_sync(cpu, t->owned, t->rdpmc);
	}
	t->stamp = rdtsc();
	restore(cpu, t, ARRIVING);
}

/**
 * bpmu_switch_out() - unload a target, with interrupts off
 * @t: a target that is loaded here
 * @scheduling: whether this is a context switch
 */
void bpmu_switch_out(struct bpmu_target *t, bool scheduling)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	struct bpmu_context *ctx;

	bpmu_for_each_context(ctx, t)
		ctx->switches += scheduling;
	save(cpu, t, false);
	bpmu_for_each_context(ctx, t)
		if (ctx->page)
			bpmu_publish_counts(ctx);
	if (t == cpu->thread) {
		cpu->thread = NULL;
		if (cpu->owned)
			bpmu_owner_sync(cpu, NULL, false);
	}
	if (unlikely(cpu->leaving))
		bpmu_cpu_release(cpu);
	/* Pairs with the acquire in try_call(): whoever sees -1 sees the saved counts. */
	smp_store_release(&t->cpu, -1);
}

static noinline void reload(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	struct bpmu_context *ctx;

	save(cpu, t, false);
	bpmu_for_each_context(ctx, t)
		ctx->moved = false;
	restore(cpu, t, READING);
}

/* For an NMI that has stopped the counters, which makes a trigger forget that it has fired. */
void bpmu_reload_triggers(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	struct bpmu_context *ctx;
	struct bpmu_count *count;

	bpmu_for_each_context(ctx, t) {
		for (count = ctx->counts; ctx->started && count < ctx->counts + ctx->nr; count++) {
			if (count->source != BPMU_TRIGGER)
				continue;
			update_other(cpu, ctx, count, 0);
			if (!load_other(cpu, ctx, count))
				t->enabled |= BIT_ULL(count[1].place.counter);
		}
	}
}

/* Bring a held target's counts up to date, if possible without stopping them. */
void bpmu_refresh(struct bpmu_target *t)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);

	if (t->cpu < 0)
		return;
	if (unlikely(t->samplers || bpmu_unguarded))
		reload(cpu, t);
	else
		update(cpu, t);
}

struct call {
	struct bpmu_context *ctx;
	bpmu_fn *fn;
	void *arg;
	bool change;
	bool done;
};

static void try_call(void *info)
{
	struct call *call = info;
	struct bpmu_target *t = call->ctx->target;
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	struct bpmu_context *ctx;

	if (READ_ONCE(t->cpu) == cpu->id) {
		if (call->change)
			save(cpu, t, false);
		call->fn(call->ctx, call->arg);
		if (call->change)
			restore(cpu, t, CHANGED);
		call->done = true;
		return;
	}
	raw_spin_lock(&t->lock);
	/* Pairs with the release in bpmu_switch_out(). */
	if (smp_load_acquire(&t->cpu) < 0) {
		call->fn(call->ctx, call->arg);
		bpmu_for_each_context(ctx, t)
			if (call->change && ctx->page)
				bpmu_publish(ctx, 0);
		call->done = true;
	}
	raw_spin_unlock(&t->lock);
}

/* Wherever the target is. */
void bpmu_chase(struct bpmu_context *ctx, bpmu_fn *fn, void *arg, bool change)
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

static __always_inline void set_started(struct bpmu_context *ctx, void *started)
{
	ctx->started = started && ctx->attached;
	ctx->start_at_exec = false;
	if (unlikely(bpmu_multiplexed(ctx->set)))
		ctx->target->stale = true;
}

/* This is bpmu_change() with its function inlined, since it is all that start and stop cost. */
void bpmu_start_or_stop(struct bpmu_context *ctx, bool start)
{
	struct bpmu_target *t = ctx->target;
	void *started = start ? ctx : NULL;
	struct bpmu_cpu *cpu;

	local_irq_disable();
	cpu = this_cpu_ptr(&bpmu_cpus);
	if (likely(cpu->thread == t)) {
		save(cpu, t, false);
		set_started(ctx, started);
		restore(cpu, t, CHANGED);
		local_irq_enable();
	} else {
		local_irq_enable();
		bpmu_change(ctx, set_started, started);
	}
}

/* Runs while a target is loaded. It is started by a switch only if it has found none and ended. */
enum hrtimer_restart bpmu_tick(struct hrtimer *timer)
{
	struct bpmu_cpu *cpu = container_of(timer, struct bpmu_cpu, timer);
	struct bpmu_target *loaded[2];
	unsigned int nr = 0, i;
	u32 next = BPMU_NO_TICK;
	bool sampling;

	/* The timers of a dead CPU move to a live one. */
	if (cpu != this_cpu_ptr(&bpmu_cpus))
		return HRTIMER_NORESTART;

	if (cpu->thread)
		loaded[nr++] = cpu->thread;
	if (cpu->self.cpu >= 0 && !list_empty(&cpu->self.contexts))
		loaded[nr++] = &cpu->self;

	sampling = cpu->sampling;
	for (i = 0; i < nr; i++)
		save(cpu, loaded[i], true);
	cpu->samples = 0;
	cpu->throttled = sampling && cpu->throttled ? cpu->throttled - 1 : 0;
	cpu->tick = 0; /* restore() must not start the timer that is running it */
	for (i = 0; i < nr; i++) {
		restore(cpu, loaded[i], CHANGED);
		next = min(next, loaded[i]->tick);
	}

	cpu->tick = next;
	if (next == BPMU_NO_TICK)
		return HRTIMER_NORESTART;
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), next));
	return HRTIMER_RESTART;
}
