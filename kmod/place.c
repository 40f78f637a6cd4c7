// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing one target's counters among its sets. An unmultiplexed set gets its counters when it is
 * attached, and keeps them. The groups of multiplexed sets take turns on the rest.
 */
#include "core.h"

static const struct bpmu_place nowhere = { .counter = BAREPMU_NO_COUNTER };

static atomic64_t last_layout;

/* Events on their way to the counters of one class. */
struct table {
	unsigned int nr;
	struct bpmu_assignment assignments[BPMU_MAX_LIVE];
	struct {
		struct bpmu_context *ctx;
		unsigned int event;
	} guests[BPMU_MAX_LIVE];
};

/* Too large for the stack of an interrupt. Used with interrupts off. */
static DEFINE_PER_CPU(struct table, tables);

static const struct bpmu_hw_event *hw_event_of(const struct bpmu_context *ctx, unsigned int event,
					       int cpu_class)
{
	return &ctx->set->events[event].hw[cpu_class];
}

/* Adds events [from, to) that count on this class, with no place yet. Fails if they are too many. */
static bool invite(struct table *table, struct bpmu_context *ctx, unsigned int from,
		   unsigned int to, int cpu_class)
{
	for (; from < to; from++) {
		const struct bpmu_hw_event *hw = hw_event_of(ctx, from, cpu_class);

		if (!hw->counters)
			continue;
		if (table->nr == BPMU_MAX_LIVE)
			return false;
		table->guests[table->nr].ctx = ctx;
		table->guests[table->nr].event = from;
		table->assignments[table->nr++] = (struct bpmu_assignment){ hw, hw->counters,
									    nowhere };
	}
	return true;
}

static struct bpmu_count *count_at(struct table *table, unsigned int assignment)
{
	return &table->guests[assignment].ctx->counts[table->guests[assignment].event];
}

static void seat_at_home(struct table *table, struct bpmu_context *ctx, int cpu_class)
{
	unsigned int i = table->nr;

	invite(table, ctx, 0, ctx->nr, cpu_class);
	for (; i < table->nr; i++)
		table->assignments[i].place = count_at(table, i)->home[cpu_class];
}

static struct table *seat_residents(struct bpmu_target *t, int cpu_class)
{
	struct table *table = this_cpu_ptr(&tables);
	struct bpmu_context *ctx;

	table->nr = 0;
	if (t)
		bpmu_for_each_context(ctx, t)
			if (!bpmu_multiplexed(ctx->set))
				seat_at_home(table, ctx, cpu_class);
	return table;
}

static int explain(struct table *table, const struct bpmu_fault *fault,
		   const struct bpmu_context *ctx, struct barepmu_refusal *why)
{
	u64 value = fault->value;
	unsigned int i;

	for (i = 0; i < table->nr; i++)
		if (fault->events & BIT(i) && table->guests[i].ctx == ctx)
			bpmu_blame(why, table->guests[i].event);
	if (fault->reason == BAREPMU_REASON_NEEDS_PMU_ALONE ||
	    fault->reason == BAREPMU_REASON_TAKEN_ALONE)
		value = table->guests[value].event;
	return bpmu_refuse(why, fault->reason, value);
}

/* The counters that can serve an event on every class that counts it. */
static u64 counters_everywhere(const struct bpmu_context *ctx, unsigned int event)
{
	u64 counters = ~0ULL;
	int cpu_class;

	for (cpu_class = 0; cpu_class < bpmu_model.nr_classes; cpu_class++)
		counters &= hw_event_of(ctx, event, cpu_class)->counters ?: ~0ULL;
	return counters;
}

static void keep_earlier_home(struct table *table, unsigned int assignment, int cpu_class)
{
	struct bpmu_count *count = count_at(table, assignment);

	table->assignments[assignment].counters &=
		counters_everywhere(table->guests[assignment].ctx, table->guests[assignment].event);
	while (cpu_class--)
		if (count->home[cpu_class].counter != BAREPMU_NO_COUNTER)
			table->assignments[assignment].counters &=
				BIT_ULL(count->home[cpu_class].counter);
}

/* Adds events [from, to) to the table and records their homes on this class. */
static int settle(struct table *table, struct bpmu_context *ctx, unsigned int from, unsigned int to,
		  int cpu_class, bool uniform, struct barepmu_refusal *why)
{
	unsigned int first = table->nr, i;
	struct bpmu_fault fault = {};

	if (!invite(table, ctx, from, to, cpu_class)) {
		for (i = from; i < to; i++)
			if (hw_event_of(ctx, i, cpu_class)->counters)
				bpmu_blame(why, i);
		return bpmu_refuse(why, BAREPMU_REASON_NO_COUNTER,
				   bpmu_model.classes[cpu_class].counters);
	}
	for (i = first; uniform && i < table->nr; i++)
		keep_earlier_home(table, i, cpu_class);
	if (table->nr > first && !bpmu_assign(table->assignments, table->nr, &fault))
		return explain(table, &fault, ctx, why);

	for (i = from; i < to; i++)
		ctx->counts[i].home[cpu_class] = nowhere;
	for (i = first; i < table->nr; i++)
		count_at(table, i)->home[cpu_class] = table->assignments[i].place;
	return 0;
}

/* Each group must be able to run beside the residents, who are in the table. */
static int settle_groups(struct table *table, struct bpmu_context *ctx, int cpu_class,
			 struct barepmu_refusal *why)
{
	const struct bpmu_set *set = ctx->set;
	unsigned int residents = table->nr, group;
	int err = 0;

	for (group = 0; !err && group < set->nr_groups; group++) {
		err = settle(table, ctx, set->groups[group], set->groups[group + 1], cpu_class,
			     false, why);
		table->nr = residents;
	}
	return err;
}

static int place_turns(struct bpmu_target *t, struct bpmu_context *ctx, struct barepmu_refusal *why)
{
	int cpu_class, err = 0;

	for (cpu_class = 0; !err && cpu_class < bpmu_model.nr_classes; cpu_class++)
		err = settle_groups(seat_residents(t, cpu_class), ctx, cpu_class, why);
	return err;
}

static int place_for_life(struct bpmu_target *t, struct bpmu_context *ctx, bool uniform,
			  struct barepmu_refusal *why)
{
	struct bpmu_context *other;
	int cpu_class, err = 0;

	for (cpu_class = 0; !err && cpu_class < bpmu_model.nr_classes; cpu_class++) {
		struct table *table = seat_residents(t, cpu_class);

		err = settle(table, ctx, 0, ctx->nr, cpu_class, uniform, why);
		if (t)
			bpmu_for_each_context(other, t)
				if (!err && bpmu_multiplexed(other->set))
					err = settle_groups(table, other, cpu_class, why);
	}
	return err;
}

static int place(struct bpmu_target *t, struct bpmu_context *ctx, struct barepmu_refusal *why)
{
	struct barepmu_refusal ignored = {};

	if (bpmu_multiplexed(ctx->set))
		return place_turns(t, ctx, why);
	/* One counter on all classes, if possible, keeps bare rdpmc usable. */
	if (bpmu_model.nr_classes > 1 && !place_for_life(t, ctx, true, &ignored))
		return 0;
	return place_for_life(t, ctx, false, why);
}

/**
 * bpmu_place() - find counters for a context that is about to be attached
 * @t: its target, held; or NULL for one that has no other set
 * @ctx: gets its homes
 * @why: the refusal; beside other sets, the caller has a better one
 *
 * Return: 0 or a negative errno.
 */
int bpmu_place(struct bpmu_target *t, struct bpmu_context *ctx, struct barepmu_refusal *why)
{
	struct barepmu_refusal apart = {};
	unsigned long flags;
	int err;

	local_irq_save(flags);
	err = place(t, ctx, why);
	if (err && !t && !bpmu_multiplexed(ctx->set) && ctx->set->nr_groups > 1) {
		err = place_turns(NULL, ctx, &apart);
		if (err)
			*why = apart;
		else
			err = bpmu_refuse(why, BAREPMU_REASON_NEEDS_MULTIPLEX, 0);
	}
	local_irq_restore(flags);
	return err;
}

void bpmu_describe_placement(const struct bpmu_set *set, unsigned int event,
			     struct barepmu_placement *out)
{
	int cpu_class = set->hardware ? bpmu_model.nr_classes : 0;
	const struct bpmu_context *ctx = set->model;

	/* Homes never change in an unmultiplexed context. */
	if (set->first && !bpmu_multiplexed(set))
		ctx = set->first;
	memset(out, 0, sizeof(*out));
	memset(out->counter, BAREPMU_NO_COUNTER, sizeof(out->counter));
	/* Of two siblings, the first speaks for the core. */
	while (cpu_class--) {
		unsigned int type = bpmu_model.classes[cpu_class].core_type;

		out->allowed[type] |= hw_event_of(ctx, event, cpu_class)->counters;
		if (ctx->counts[event].home[cpu_class].counter != BAREPMU_NO_COUNTER)
			out->counter[type] = ctx->counts[event].home[cpu_class].counter;
	}
}

unsigned int bpmu_bare_width(const struct bpmu_context *ctx, unsigned int event)
{
	const struct bpmu_place *home = ctx->counts[event].home;
	int cpu_class;

	if (bpmu_multiplexed(ctx->set) || ctx->set->events[event].source != BPMU_COUNTER)
		return 0;
	for (cpu_class = 0; cpu_class < bpmu_model.nr_classes; cpu_class++)
		if (home[cpu_class].counter == BAREPMU_NO_COUNTER ||
		    home[cpu_class].counter != home->counter)
			return 0;
	return hweight64(bpmu_scale.bare_mask);
}

static const u8 slot_states[] = {
	[BPMU_COUNTER] = BAREPMU_SLOT_RDPMC,	[BPMU_SAMPLER] = BAREPMU_SLOT_ASK,
	[BPMU_TRIGGER] = BAREPMU_SLOT_ASK,	[BPMU_WAITING] = BAREPMU_SLOT_STILL,
	[BPMU_IBS] = BAREPMU_SLOT_ASK,		[BPMU_CLOCK] = BAREPMU_SLOT_CLOCK,
	[BPMU_FAULTS] = BAREPMU_SLOT_ASK,	[BPMU_SWITCHES] = BAREPMU_SLOT_STILL,
	[BPMU_MIGRATIONS] = BAREPMU_SLOT_STILL,
};

static void set_source(struct bpmu_count *count, enum bpmu_source source)
{
	count->source = source;
	count->state = slot_states[source];
}

/* Events [from, to) that need no counter run or wait. Those that do wait until they are evented. */
static void set_sources(struct bpmu_context *ctx, unsigned int from, unsigned int to, bool run)
{
	for (; from < to; from++) {
		enum bpmu_source source = ctx->set->events[from].source;

		set_source(&ctx->counts[from],
			   run && !bpmu_on_counter(source) ? source : BPMU_WAITING);
	}
}

static bool may_count(const struct bpmu_context *ctx, const struct bpmu_cpu *cpu)
{
	const struct bpmu_set *set = ctx->set;

	if (cpu->cpu_class < 0 || ctx->status & BAREPMU_STATUS_GUEST)
		return false;
	/* Pairs with the release in confine(). */
	return !smp_load_acquire(&set->confined) || cpumask_test_cpu(cpu->id, set->cpus);
}

static bool takes_turns(const struct bpmu_context *ctx, const struct bpmu_cpu *cpu)
{
	return bpmu_multiplexed(ctx->set) && ctx->set->hardware && ctx->started &&
	       may_count(ctx, cpu);
}

static bool join(struct table *table, unsigned int residents, struct bpmu_context *ctx,
		 unsigned int from, unsigned int to, int cpu_class)
{
	struct bpmu_place before[BPMU_MAX_LIVE];
	unsigned int nr = table->nr, i;
	struct bpmu_fault fault;

	if (!invite(table, ctx, from, to, cpu_class)) {
		table->nr = nr;
		return false;
	}
	if (table->nr == nr)
		return true;
	for (i = residents; i < nr; i++) {
		before[i] = table->assignments[i].place;
		table->assignments[i].place = nowhere;
	}
	if (bpmu_assign(table->assignments, table->nr, &fault))
		return true;
	for (i = residents; i < nr; i++)
		table->assignments[i].place = before[i];
	table->nr = nr;
	return false;
}

static bool needs_counters(const struct bpmu_context *ctx, unsigned int from, unsigned int to,
			   int cpu_class)
{
	for (; from < to; from++)
		if (hw_event_of(ctx, from, cpu_class)->counters)
			return true;
	return false;
}

/*
 * The groups of all sets form one circle. A turn takes them from t->turn on, up to the first that
 * does not fit, where the next turn begins: so each runs once per round.
 */
static void take_turns(struct bpmu_target *t, struct bpmu_cpu *cpu, struct table *table)
{
	unsigned int residents = table->nr, lap, group, number, from, to;
	struct bpmu_context *ctx;
	bool run;

	for (lap = 0; lap < 2; lap++) {
		number = 0;
		bpmu_for_each_context(ctx, t) {
			if (!takes_turns(ctx, cpu))
				continue;
			for (group = 0; group < ctx->set->nr_groups; group++, number++) {
				if ((number < t->turn) != lap)
					continue;
				from = ctx->set->groups[group];
				to = ctx->set->groups[group + 1];
				if (t->rotating) {
					run = !needs_counters(ctx, from, to, cpu->cpu_class);
				} else {
					run = join(table, residents, ctx, from, to, cpu->cpu_class);
					t->rotating = !run;
					t->next_turn = number;
				}
				set_sources(ctx, from, to, run);
			}
		}
	}
}

static void take_seats(struct bpmu_target *t, struct table *table)
{
	unsigned int i;

	for (i = 0; i < table->nr; i++) {
		struct bpmu_context *ctx = table->guests[i].ctx;
		struct bpmu_count *count = count_at(table, i);
		u64 bit = BIT_ULL(table->assignments[i].place.counter);

		set_source(count, ctx->set->events[table->guests[i].event].source);
		count->place = table->assignments[i].place;
		count->selector = bpmu_selector(count->place.counter);
		/* The owner may move to any core type between reading an index and using it. */
		if (!(bit & bpmu_scale.common))
			count->state = BAREPMU_SLOT_ASK;
		ctx->counters |= bit;
		t->counters |= bpmu_footprint(table->assignments[i].hw, count->place.counter);
		if (count->source == BPMU_SAMPLER)
			t->samplers |= bit;
		if (table->assignments[i].hw->flags & BPMU_NEED_PEBS)
			t->pebs = true;
	}
}

/* Decide what a saved target is to count on this CPU, and work out all that follows from it. */
void bpmu_arrange(struct bpmu_target *t, struct bpmu_cpu *cpu)
{
	struct table *table = this_cpu_ptr(&tables);
	struct bpmu_context *ctx;

	table->nr = 0;
	t->stale = false;
	t->hardware = false;
	t->owned = NULL;
	t->restless = false;
	t->samples_kernel = false;
	t->rdpmc = false;
	t->pebs = false;
	t->rotating = false;
	t->counters = 0;
	t->samplers = 0;
	t->layout = atomic64_inc_return(&last_layout);

	bpmu_for_each_context(ctx, t) {
		const struct bpmu_set *set = ctx->set;

		t->hardware |= set->hardware;
		t->restless |= set->sampling && (set->privileged || set->cascades);
		t->samples_kernel |= set->samples_kernel;
		if (ctx->owner) {
			ctx->next_owned = t->owned;
			t->owned = ctx;
			t->rdpmc |= set->hardware;
		}
		ctx->counters = 0;
		ctx->moved = true;
		set_sources(ctx, 0, ctx->nr, true);
		if (set->hardware && !bpmu_multiplexed(set) && may_count(ctx, cpu))
			seat_at_home(table, ctx, cpu->cpu_class);
	}
	take_turns(t, cpu, table);
	take_seats(t, table);

	if (t->rotating || t->samplers)
		t->tick = BPMU_FAST_TICK;
	else
		t->tick = list_empty(&t->contexts) ? BPMU_NO_TICK : BPMU_SLOW_TICK;
}

unsigned int bpmu_current_assignments(struct bpmu_target *t, int cpu_class,
				      struct bpmu_assignment *assignments)
{
	struct bpmu_context *ctx;
	unsigned int nr = 0, i;

	bpmu_for_each_context(ctx, t) {
		for (i = 0; i < ctx->nr; i++) {
			const struct bpmu_hw_event *hw = hw_event_of(ctx, i, cpu_class);

			if (bpmu_on_counter(ctx->counts[i].source))
				assignments[nr++] = (struct bpmu_assignment){
					hw, hw->counters, ctx->counts[i].place
				};
		}
	}
	return nr;
}
