// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Counter assignment. Most events only need a counter each, which is a bipartite matching. The
 * place of a coupled event (a merged pair, anything on a Pentium 4) also limits others' places.
 * A block has at most six counters for those, so they are searched exhaustively.
 */
#include "family.h"

#define NOBODY 0xff

/* Sets of events are bitmaps. */
struct plan {
	const struct bpmu_assignment *events;
	u64 live;
	u64 allowed[BPMU_MAX_LIVE];
	struct bpmu_place places[BPMU_MAX_LIVE];
	struct bpmu_fault *fault;
};

static const struct bpmu_hw_event *hw_event_of(const struct plan *plan, unsigned int event)
{
	return plan->events[event].hw;
}

static bool is_placed(const struct bpmu_assignment *event)
{
	return event->place.counter != BAREPMU_NO_COUNTER;
}

static bool fail(struct plan *plan, enum barepmu_reason reason, u64 events, u64 value)
{
	bpmu_reject(plan->fault, reason, value);
	plan->fault->events = (u32)events;
	return false;
}

/* Fixed counters come first, being the highest. Restricted events tend to want the lowest. */
static unsigned int favourite(const struct bpmu_hw_event *hw, u64 counters)
{
	u64 plentiful = counters & ~(u64)hw->scarce;

	return 63 - (unsigned int)__builtin_clzll(plentiful ? plentiful : counters);
}

struct matching {
	u64 usable, taken;
	u8 holder[64]; /* of each taken counter */
	u8 evictor[BPMU_MAX_LIVE]; /* the event that wants this one's counter */
};

/* Move @event to @counter, its evictor to where it was, and so on back to the newcomer. */
static void shift(struct plan *plan, struct matching *matching, unsigned int event,
		  unsigned int counter)
{
	matching->taken |= BIT_ULL(counter);
	for (; event != NOBODY; event = matching->evictor[event]) {
		unsigned int vacated = plan->places[event].counter;

		plan->places[event].counter = (u8)counter;
		matching->holder[counter] = (u8)event;
		counter = vacated;
	}
}

/* If no chain of moves frees a counter, the events reached are one too many for those seen. */
static bool augment(struct plan *plan, struct matching *matching, unsigned int newcomer)
{
	u64 waiting = BIT_ULL(newcomer), reached = waiting, seen = 0;

	matching->evictor[newcomer] = NOBODY;
	while (waiting) {
		unsigned int event = bpmu_pop(&waiting);
		u64 wanted = plan->allowed[event] & matching->usable & ~seen;
		u64 vacant = wanted & ~matching->taken;

		if (vacant) {
			shift(plan, matching, event, favourite(hw_event_of(plan, event), vacant));
			return true;
		}
		seen |= wanted;
		while (wanted) {
			unsigned int holder = matching->holder[bpmu_pop(&wanted)];

			matching->evictor[holder] = (u8)event;
			waiting |= BIT_ULL(holder);
		}
		reached |= waiting;
	}
	return fail(plan, BAREPMU_REASON_NO_COUNTER, reached, seen);
}

static bool match(struct plan *plan, u64 events, u64 usable)
{
	struct matching matching = { .usable = usable };

	while (events)
		if (!augment(plan, &matching, bpmu_pop(&events)))
			return false;
	return true;
}

static u64 footprint(const struct plan *plan, unsigned int event)
{
	return bpmu_footprint(hw_event_of(plan, event), plan->places[event].counter);
}

/* Whether the place of @event goes with those of the @earlier coupled events. */
static bool agrees(const struct plan *plan, unsigned int event, u64 earlier)
{
	const struct bpmu_hw_event *hw = hw_event_of(plan, event);
	unsigned int counter = plan->places[event].counter;

	if ((hw->flags & BPMU_NEED_CASCADE) &&
	    !(event && (earlier & BIT_ULL(event - 1)) &&
	      (bpmu_p4_followers(plan->places[event - 1].counter) & BIT_ULL(counter))))
		return false;

	while (earlier) {
		unsigned int other = bpmu_pop(&earlier);
		const struct bpmu_hw_event *rival = hw_event_of(plan, other);

		if (footprint(plan, event) & footprint(plan, other))
			return false;
		if (hw->unit && hw->unit == rival->unit && hw->select != rival->select &&
		    bpmu_p4_side(counter) == bpmu_p4_side(plan->places[other].counter))
			return false;
	}
	return true;
}

/*
 * Place the coupled events of @todo after those of @done, then the @plain ones around them. This
 * recurses once for each coupled event, and the caller has seen that each can have a counter.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool search(struct plan *plan, u64 todo, u64 done, u64 plain, u64 usable)
{
	unsigned int event;
	u64 untried;

	if (!todo)
		return !plain || match(plan, plain, usable);

	event = bpmu_pop(&todo);
	for (untried = plan->allowed[event] & usable; untried;) {
		unsigned int counter = favourite(hw_event_of(plan, event), untried);

		untried &= ~BIT_ULL(counter);
		plan->places[event].counter = (u8)counter;
		if (agrees(plan, event, done) && search(plan, todo, done | BIT_ULL(event), plain,
							usable & ~footprint(plan, event)))
			return true;
	}
	return false;
}

static bool place_block(struct plan *plan, unsigned int block)
{
	u64 rest = plan->live, coupled = 0, plain = 0, cascades = 0, counters = 0;
	bool wired = false;

	while (rest) {
		unsigned int event = bpmu_pop(&rest);
		const struct bpmu_hw_event *hw = hw_event_of(plan, event);

		if (hw->block != block)
			continue;
		if (hw->unit || (hw->traits & BPMU_TRAIT_PAIR))
			coupled |= BIT_ULL(event);
		else
			plain |= BIT_ULL(event);
		if (hw->flags & BPMU_NEED_CASCADE)
			cascades |= BIT_ULL(event);
		wired |= hw->unit != 0;
		counters |= plan->allowed[event];
	}

	if (!coupled || search(plan, coupled, 0, plain, ~0ULL))
		return true;
	if (cascades)
		return fail(plan, BAREPMU_REASON_BAD_CASCADE, cascades | cascades >> 1, 0);
	if (wired)
		return fail(plan, BAREPMU_REASON_SHARED_REGISTER, coupled, 0);
	return fail(plan, BAREPMU_REASON_NO_COUNTER, coupled | plain, counters);
}

static unsigned int variants_of(const struct bpmu_assignment *event)
{
	if (!is_placed(event))
		return event->hw->variants;
	return event->place.variant < 2 ? event->hw->variants & (1U << event->place.variant) : 0;
}

/* With the first of @users on @variant, all that can share it do, and the rest share the other variant. */
static bool fill_extra_reg(struct plan *plan, u64 users, unsigned int variant)
{
	const struct bpmu_hw_event *owners[2] = { NULL, NULL };

	owners[variant] = hw_event_of(plan, bpmu_lowest(users));
	while (users) {
		unsigned int event = bpmu_pop(&users);
		const struct bpmu_hw_event *hw = hw_event_of(plan, event);
		unsigned int variants = variants_of(&plan->events[event]), own = variant;

		if (!(variants & BIT(variant)) || hw->extra != owners[variant]->extra)
			own = !variant;
		if (!(variants & BIT(own)) || (owners[own] && owners[own]->extra != hw->extra))
			return false;
		owners[own] = hw;
		plan->places[event].variant = (u8)own;
	}
	return true;
}

static bool share_extra_regs(struct plan *plan, u64 events)
{
	while (events) {
		const struct bpmu_hw_event *first = hw_event_of(plan, bpmu_lowest(events));
		u64 rest = events, users = 0;

		while (rest) {
			unsigned int event = bpmu_pop(&rest);

			if (hw_event_of(plan, event)->extra_reg == first->extra_reg)
				users |= BIT_ULL(event);
		}
		if (!fill_extra_reg(plan, users, first->variant) &&
		    !fill_extra_reg(plan, users, !first->variant))
			return fail(plan, BAREPMU_REASON_SHARED_REGISTER, users, 0);
		events &= ~users;
	}
	return true;
}

static bool match_around(struct plan *plan, unsigned int loner)
{
	u64 others = plan->live & ~BIT_ULL(loner);

	if (others && (hw_event_of(plan, loner)->traits & BPMU_TRAIT_PMU_ALONE))
		return fail(plan, BAREPMU_REASON_NEEDS_PMU_ALONE, plan->live, loner);
	if (!match(plan, others, ~BPMU_GENERAL_COUNTERS))
		return fail(plan, BAREPMU_REASON_TAKEN_ALONE, plan->fault->events | BIT_ULL(loner),
			    loner);
	return match(plan, BIT_ULL(loner), BPMU_GENERAL_COUNTERS);
}

bool bpmu_assign(struct bpmu_assignment *events, unsigned int nr, struct bpmu_fault *fault)
{
	struct plan plan = { .events = events, .fault = fault };
	u64 with_extra = 0, blocks = 0;
	unsigned int i, loner = NOBODY;

	if (nr > BPMU_MAX_LIVE)
		return bpmu_reject(fault, BAREPMU_REASON_TOO_MANY_EVENTS, BPMU_MAX_LIVE);

	for (i = 0; i < nr; i++) {
		const struct bpmu_hw_event *hw = events[i].hw;

		if (!hw->counters)
			continue;
		plan.live |= BIT_ULL(i);
		if (!is_placed(&events[i]))
			plan.allowed[i] = hw->counters & events[i].counters;
		else if (events[i].place.counter < 64)
			plan.allowed[i] = hw->counters & BIT_ULL(events[i].place.counter);

		if (hw->extra_reg)
			with_extra |= BIT_ULL(i);
		if (hw->unit || (hw->traits & BPMU_TRAIT_PAIR))
			blocks |= BIT_ULL(hw->block);
		if ((hw->traits & BPMU_TRAIT_PMU_ALONE) ||
		    ((hw->traits & BPMU_TRAIT_TAKEN_ALONE) && loner == NOBODY))
			loner = i;
	}

	if (loner == NOBODY ? !match(&plan, plan.live, ~0ULL) : !match_around(&plan, loner))
		return false;
	while (blocks)
		if (!place_block(&plan, bpmu_pop(&blocks)))
			return false;
	if (!share_extra_regs(&plan, with_extra))
		return false;

	while (plan.live) {
		i = bpmu_pop(&plan.live);
		events[i].place = plan.places[i];
	}
	return true;
}
