// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding when a sample is due. A sampler's count comes from its counter's differences like any
 * other, and the period is charged against that count: so an interrupt that comes late, or not at
 * all, moves a sample but loses neither it nor an event.
 */
#include <linux/delay.h>

#include <asm/nmi.h>

#include "core.h"

/* How long an interrupt is expected after its overflow has been dealt with. */
#define GRACE (HZ / 10)
#define MAX_OWED 2
/* The rest of this tick and one more, so that the thread gets a whole tick to itself. */
#define THROTTLE_TICKS 2
/*
 * Samples of kernel mode may take an eighth of a CPU, and two seconds' worth of that in advance.
 * The interrupts' entries and exits cannot be timed from here, and may take more than that again.
 */
#define TIME_SHARE 8
#define TIME_CREDIT (2 * NSEC_PER_SEC)
/* Some counters do not interrupt when preloaded with -1. */
#define MIN_PRELOAD 2
#define MAX_HITS 8

static atomic_t last_pause;

static bool has_overflowed(u64 raw)
{
	return !(raw & BIT_ULL(bpmu_model.width - 1));
}

static u64 find_overflows(u64 counters)
{
	u64 found = 0;

	for (; counters; counters &= counters - 1)
		if (has_overflowed(native_read_pmc(bpmu_selector(__ffs64(counters)))))
			found |= counters & -counters;
	return found;
}

static __always_inline void update(struct bpmu_cpu *cpu, struct bpmu_count *count)
{
	u64 raw = native_read_pmc(count->selector);
	u64 delta = (raw - count->raw) & bpmu_scale.mask;

	count->raw = raw;
	count->value += delta;
	if (!cpu->throttled)
		count->left -= delta;
}

/* A pause is the CPU's, so it is counted for every set that it holds up. */
static noinline void note_pause(struct bpmu_cpu *cpu, struct bpmu_context *ctx)
{
	if (ctx->started && ctx->pause != cpu->pause) {
		ctx->pause = cpu->pause;
		atomic64_inc(&ctx->set->throttles);
	}
}

static __always_inline void preload(struct bpmu_cpu *cpu, struct bpmu_context *ctx,
				    struct bpmu_count *count, u64 held)
{
	s64 distance = clamp_t(s64, count->left, MIN_PRELOAD, BPMU_MAX_PRELOAD);

	/* It may stand at -1 by having counted there, and then the sample need not move. */
	if (unlikely(count->left < MIN_PRELOAD) && held == bpmu_scale.mask)
		distance = 1;
	if (unlikely(cpu->throttled)) {
		distance = BPMU_MAX_PRELOAD;
		note_pause(cpu, ctx);
	}
	count->raw = -distance & bpmu_scale.mask;
	if (count->raw != held)
		static_call(bpmu_write)(count->place.counter, -distance);
}

void bpmu_sampler_update(struct bpmu_cpu *cpu, struct bpmu_count *count)
{
	update(cpu, count);
}

void bpmu_sampler_load(struct bpmu_cpu *cpu, struct bpmu_context *ctx, struct bpmu_count *count)
{
	preload(cpu, ctx, count, native_read_pmc(count->selector));
}

/* Aim the period at the requested rate, a bounded step at a time. */
static noinline void adapt(struct bpmu_context *ctx, const struct bpmu_event *event,
			   struct bpmu_count *count)
{
	u64 now = ctx->time_enabled + bpmu_since(ctx->target->stamp, rdtsc());
	u32 wanted = NSEC_PER_SEC / (u32)event->request.period;
	u64 taken = clamp_t(u64, now - count->sampled_at, wanted / 16, wanted * 4ULL);
	u64 ideal = mul_u64_u64_div_u64(count->period, wanted, taken);

	count->sampled_at = now;
	count->period = clamp((count->period + ideal) / 2, event->min_period, BPMU_MAX_PERIOD);
}

static __always_inline void take_sample(struct bpmu_context *ctx, unsigned int i,
					struct pt_regs *regs, const struct bpmu_hit *hit)
{
	const struct bpmu_event *event = &ctx->set->events[i];
	struct bpmu_count *count = &ctx->counts[i];
	u64 period = count->period;

	/* A skid longer than the period: this sample stands for all the periods that passed. */
	if (unlikely((u64)-count->left >= period))
		period += rounddown((u64)-count->left, period);
	bpmu_record_sample(ctx, i, period, regs, hit);
	count->left += period - count->period;
	if (event->request.flags & BAREPMU_EVENT_FREQUENCY)
		adapt(ctx, event, count);
	count->left += count->period;
	if (count->left <= 0)
		count->left = count->period;
}

/* An NMI may start the same pause meanwhile and count it, so its number has to stand. */
static noinline void throttle(struct bpmu_cpu *cpu)
{
	u32 previous = READ_ONCE(cpu->pause);

	if (READ_ONCE(cpu->throttled))
		return;
	cmpxchg_local(&cpu->pause, previous, atomic_inc_return(&last_pause));
	WRITE_ONCE(cpu->throttled, THROTTLE_TICKS);
}

/* Overflows are metered, not samples, since PEBS can have one without the other. */
static __always_inline void meter(struct bpmu_cpu *cpu)
{
	if (++cpu->samples >= BPMU_SAMPLES_PER_TICK)
		throttle(cpu);
}

/*
 * A sampler of kernel mode counts an interrupt's work for samples towards its next sample, so slow
 * samples can take the whole CPU at well below the rate limit. Returns the time for
 * bpmu_sampling_charge(), or 0 if no such sampler is running.
 */
u64 bpmu_sampling_clock(void)
{
	struct bpmu_target *t = this_cpu_read(bpmu_cpus.sampling);

	return t && t->samples_kernel ? ktime_get_mono_fast_ns() : 0;
}

/* An NMI inside another interrupt is charged twice, or rarely not at all. */
void bpmu_sampling_charge(u64 start)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	u64 now, paid_at;

	if (!start)
		return;
	now = ktime_get_mono_fast_ns();
	paid_at = max(READ_ONCE(cpu->paid_at), start) + TIME_SHARE * (now - start);
	/* A virtual CPU that was paused in here must not pay for all of that. */
	WRITE_ONCE(cpu->paid_at, min_t(u64, paid_at, now + 2 * TIME_CREDIT));
	if (paid_at > now + TIME_CREDIT)
		throttle(cpu);
}

/* The context's first running sampler from @i on, or its number of events. */
static unsigned int next_sampler(const struct bpmu_context *ctx, unsigned int i)
{
	while (i < ctx->nr && !(ctx->started && ctx->counts[i].source == BPMU_SAMPLER))
		i++;
	return i;
}

#define for_each_sampler(i, ctx) for ((i) = 0; ((i) = next_sampler(ctx, i)) < (ctx)->nr; (i)++)

static bool uses_pebs(const struct bpmu_cpu *cpu, const struct bpmu_context *ctx, unsigned int i)
{
	return ctx->set->events[i].hw[cpu->cpu_class].flags & BPMU_NEED_PEBS;
}

/* @regs is NULL outside the interrupt. */
static noinline void take_precise_samples(struct bpmu_cpu *cpu, struct bpmu_target *t,
					  struct pt_regs *regs)
{
	struct bpmu_hit hits[MAX_HITS];
	unsigned int nr = bpmu_ops.drain(hits, MAX_HITS), hit, i;
	struct bpmu_context *ctx;

	for (hit = 0; hit < nr; hit++)
		bpmu_for_each_context(ctx, t)
			for_each_sampler(i, ctx)
				if (hits[hit].counters & BIT_ULL(ctx->counts[i].place.counter) &&
				    ctx->counts[i].left <= 0 && uses_pebs(cpu, ctx, i))
					take_sample(ctx, i, regs, &hits[hit]);
}

static void expect_interrupts(struct bpmu_cpu *cpu, int nr)
{
	if (time_before(jiffies, cpu->owed_until))
		nr += atomic_read(&cpu->owed);
	WRITE_ONCE(cpu->owed_until, jiffies + GRACE);
	atomic_set(&cpu->owed, min(nr, MAX_OWED));
}

/*
 * The counters have been stopped and updated, perhaps just after an overflow. Its sample stays due
 * and is taken when the thread next runs, but its interrupt is on the way.
 */
void bpmu_sampling_stopped(struct bpmu_cpu *cpu, struct bpmu_target *t)
{
	u64 overflows = find_overflows(cpu->samplers);
	struct bpmu_context *ctx;

	/* A charge can start a pause after the last preload. */
	if (unlikely(cpu->throttled))
		bpmu_for_each_context(ctx, t)
			if (ctx->counters & t->samplers)
				note_pause(cpu, ctx);
	if (overflows) {
		if (t->pebs)
			take_precise_samples(cpu, t, NULL);
		expect_interrupts(cpu, hweight64(overflows));
	}
	barrier();
	WRITE_ONCE(cpu->samplers, 0);
	if (overflows)
		static_call(bpmu_acknowledge)(overflows);
}

/* Returns the counters that had overflowed. */
static __always_inline u64 serve(struct bpmu_cpu *cpu, struct bpmu_target *t, struct pt_regs *regs)
{
	struct bpmu_context *ctx;
	u64 overflows = 0;
	unsigned int i;

	bpmu_for_each_context(ctx, t) {
		for_each_sampler(i, ctx) {
			struct bpmu_count *count = &ctx->counts[i];

			update(cpu, count);
			if (has_overflowed(count->raw)) {
				overflows |= BIT_ULL(count->place.counter);
				meter(cpu);
			}
			if (count->left <= 0 && !(t->pebs && uses_pebs(cpu, ctx, i)))
				take_sample(ctx, i, regs, NULL);
			preload(cpu, ctx, count, count->raw);
		}
	}
	if (overflows)
		static_call(bpmu_acknowledge)(overflows);
	return overflows;
}

/* Counters that move in kernel mode would lose what passes between reading and reloading them. */
static noinline u64 serve_stopped(struct bpmu_cpu *cpu, struct bpmu_target *t, struct pt_regs *regs)
{
	struct bpmu_context *ctx;
	u64 overflows, start = bpmu_sampling_clock();
	unsigned int i;

	if (!find_overflows(cpu->samplers))
		return 0;
	static_call(bpmu_disable)(t->enabled);
	if (t->pebs) {
		bpmu_for_each_context(ctx, t)
			for_each_sampler(i, ctx)
				bpmu_sampler_update(cpu, &ctx->counts[i]);
		take_precise_samples(cpu, t, regs);
	}
	overflows = serve(cpu, t, regs);
	bpmu_reload_triggers(cpu, t);
	static_call(bpmu_enable)(t->enabled);
	bpmu_sampling_charge(start);
	return overflows;
}

/* An interrupt whose overflow a save is about to see, or has seen. */
static noinline int absorb(struct bpmu_cpu *cpu)
{
	u64 overflows = cpu->sampling ? 0 : find_overflows(READ_ONCE(cpu->samplers));

	if (!overflows && (time_after_eq(jiffies, READ_ONCE(cpu->owed_until)) ||
			   atomic_dec_if_positive(&cpu->owed) < 0))
		return NMI_DONE;
	if (cpu->acquired)
		static_call(bpmu_acknowledge)(overflows);
	return NMI_HANDLED;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	struct bpmu_target *t = READ_ONCE(cpu->sampling);
	u64 overflows = 0;

	if (t)
		overflows = t->restless ? serve_stopped(cpu, t, regs) : serve(cpu, t, regs);
	if (!overflows)
		return absorb(cpu);
	/* This interrupt accounts for one overflow. Each of the others may bring its own. */
	if (overflows & (overflows - 1))
		expect_interrupts(cpu, hweight64(overflows) - 1);
	return NMI_HANDLED;
}

int bpmu_nmi_start(struct barepmu_refusal *why)
{
	/* First, so that perf's handler never finds our overflows. */
	return register_nmi_handler(NMI_LOCAL, on_nmi, NMI_FLAG_FIRST, "barepmu");
}

void bpmu_nmi_stop(void)
{
	int id;

	for_each_possible_cpu(id) {
		struct bpmu_cpu *cpu = &per_cpu(bpmu_cpus, id);

		while (atomic_read(&cpu->owed) > 0 &&
		       time_before(jiffies, READ_ONCE(cpu->owed_until)))
			schedule_timeout_uninterruptible(1);
	}
	unregister_nmi_handler(NMI_LOCAL, "barepmu");
}

/* IBS samples whatever runs, in both modes. Keep what belongs to the event. */
void bpmu_ibs_sample(void *cookie, const struct bpmu_hit *hit, u64 period)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	const struct bpmu_event *event = cookie;
	struct bpmu_set *set = event->set;
	struct bpmu_target *t = set->cpu < 0 ? READ_ONCE(cpu->thread) : &cpu->self;
	u32 mode = hit->ip < TASK_SIZE_MAX ? BAREPMU_EVENT_USER : BAREPMU_EVENT_KERNEL;
	unsigned int i = event - set->events;
	struct bpmu_context *ctx;

	/* Every NMI runs both handlers, so this one may have served what the next is sent for. */
	if (READ_ONCE(cpu->samplers))
		expect_interrupts(cpu, 1);
	if (hit->throttled)
		atomic64_inc(&set->throttles);
	if (!t || !READ_ONCE(t->running) || !(event->request.flags & mode))
		return;
	bpmu_for_each_context(ctx, t) {
		if (ctx->set == set && ctx->started && ctx->counts[i].source == BPMU_IBS) {
			ctx->counts[i].value += period;
			bpmu_record_sample(ctx, i, period, NULL, hit);
		}
	}
}
