// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Counter assignment. Most events only need a counter each, which is a bipartite matching. The
 * place of a coupled event (a merged pair, anything on a Pentium 4) also limits others' places.
 * A block has at most six counters for those, so they are searched exhaustively.
 */
#include "family.h"

#define NOBODY 0xff

/* Sets of seats are bitmaps. */
struct plan {
	const struct bpmu_seat *seats;
	u64 live;
	u64 allowed[BPMU_MAX_LIVE];
	struct bpmu_place places[BPMU_MAX_LIVE];
	struct bpmu_fault *fault;
};

static const struct bpmu_need *need_of(const struct plan *plan, unsigned int seat)
{
	return plan->seats[seat].need;
}

static bool is_placed(const struct bpmu_seat *seat)
{
	return seat->place.counter != BAREPMU_NO_COUNTER;
}

static bool fail(struct plan *plan, enum barepmu_reason reason, u64 seats, u64 value)
{
	bpmu_reject(plan->fault, reason, value);
	plan->fault->seats = (u32)seats;
	return false;
}

/* Fixed counters come first, being the highest. Restricted events tend to want the lowest. */
static unsigned int favourite(const struct bpmu_need *need, u64 counters)
{
	u64 plentiful = counters & ~(u64)need->scarce;

	return 63 - (unsigned int)__builtin_clzll(plentiful ? plentiful : counters);
}

struct matching {
	u64 usable, taken;
	u8 holder[64]; /* of each taken counter */
	u8 evictor[BPMU_MAX_LIVE]; /* the seat that wants this one's counter */
};

/* Move @seat to @counter, its evictor to where it was, and so on back to the newcomer. */
static void shift(struct plan *plan, struct matching *matching, unsigned int seat,
		  unsigned int counter)
{
	matching->taken |= BIT_ULL(counter);
	for (; seat != NOBODY; seat = matching->evictor[seat]) {
		unsigned int vacated = plan->places[seat].counter;

		plan->places[seat].counter = (u8)counter;
		matching->holder[counter] = (u8)seat;
		counter = vacated;
	}
}

/* If no chain of moves frees a counter, the seats reached are one too many for those seen. */
static bool augment(struct plan *plan, struct matching *matching, unsigned int newcomer)
{
	u64 waiting = BIT_ULL(newcomer), reached = waiting, seen = 0;

	matching->evictor[newcomer] = NOBODY;
	while (waiting) {
		unsigned int seat = bpmu_pop(&waiting);
		u64 wanted = plan->allowed[seat] & matching->usable & ~seen;
		u64 vacant = wanted & ~matching->taken;

		if (vacant) {
			shift(plan, matching, seat, favourite(need_of(plan, seat), vacant));
			return true;
		}
		seen |= wanted;
		while (wanted) {
			unsigned int holder = matching->holder[bpmu_pop(&wanted)];

			matching->evictor[holder] = (u8)seat;
			waiting |= BIT_ULL(holder);
		}
		reached |= waiting;
	}
	return fail(plan, BAREPMU_REASON_NO_COUNTER, reached, seen);
}

static bool match(struct plan *plan, u64 seats, u64 usable)
{
	struct matching matching = { .usable = usable };

	while (seats)
		if (!augment(plan, &matching, bpmu_pop(&seats)))
			return false;
	return true;
}

static u64 footprint(const struct plan *plan, unsigned int seat)
{
	return bpmu_footprint(need_of(plan, seat), plan->places[seat].counter);
}

/* Whether the place of @seat goes with those of the @earlier coupled seats. */
static bool agrees(const struct plan *plan, unsigned int seat, u64 earlier)
{
	const struct bpmu_need *need = need_of(plan, seat);
	unsigned int counter = plan->places[seat].counter;

	if ((need->flags & BPMU_NEED_CASCADE) &&
	    !(seat && (earlier & BIT_ULL(seat - 1)) &&
	      (bpmu_p4_followers(plan->places[seat - 1].counter) & BIT_ULL(counter))))
		return false;

	while (earlier) {
		unsigned int other = bpmu_pop(&earlier);
		const struct bpmu_need *rival = need_of(plan, other);

		if (footprint(plan, seat) & footprint(plan, other))
			return false;
		if (need->unit && need->unit == rival->unit && need->select != rival->select &&
		    bpmu_p4_side(counter) == bpmu_p4_side(plan->places[other].counter))
			return false;
	}
	return true;
}

/*
 * Place the coupled seats of @todo after those of @done, then the @plain ones around them. This
 * recurses once for each coupled seat, and the caller has seen that each can have a counter.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool search(struct plan *plan, u64 todo, u64 done, u64 plain, u64 usable)
{
	unsigned int seat;
	u64 untried;

	if (!todo)
		return !plain || match(plan, plain, usable);

	seat = bpmu_pop(&todo);
	for (untried = plan->allowed[seat] & usable; untried;) {
		unsigned int counter = favourite(need_of(plan, seat), untried);

		untried &= ~BIT_ULL(counter);
		plan->places[seat].counter = (u8)counter;
		if (agrees(plan, seat, done) && search(plan, todo, done | BIT_ULL(seat), plain,
						       usable & ~footprint(plan, seat)))
			return true;
	}
	return false;
}

static bool place_block(struct plan *plan, unsigned int block)
{
	u64 rest = plan->live, coupled = 0, plain = 0, cascades = 0, counters = 0;
	bool wired = false;

	while (rest) {
		unsigned int seat = bpmu_pop(&rest);
		const struct bpmu_need *need = need_of(plan, seat);

		if (need->block != block)
			continue;
		if (need->unit || (need->traits & BPMU_TRAIT_PAIR))
			coupled |= BIT_ULL(seat);
		else
			plain |= BIT_ULL(seat);
		if (need->flags & BPMU_NEED_CASCADE)
			cascades |= BIT_ULL(seat);
		wired |= need->unit != 0;
		counters |= plan->allowed[seat];
	}

	if (!coupled || search(plan, coupled, 0, plain, ~0ULL))
		return true;
	if (cascades)
		return fail(plan, BAREPMU_REASON_BAD_CASCADE, cascades | cascades >> 1, 0);
	if (wired)
		return fail(plan, BAREPMU_REASON_SHARED_REGISTER, coupled, 0);
	return fail(plan, BAREPMU_REASON_NO_COUNTER, coupled | plain, counters);
}

static unsigned int ways_of(const struct bpmu_seat *seat)
{
	if (!is_placed(seat))
		return seat->need->ways;
	return seat->place.variant < 2 ? seat->need->ways & (1U << seat->place.variant) : 0;
}

/* With the first of @users on @way, all that can share it do, and the rest share the other way. */
static bool fill_bank(struct plan *plan, u64 users, unsigned int way)
{
	const struct bpmu_need *owners[2] = { NULL, NULL };

	owners[way] = need_of(plan, bpmu_lowest(users));
	while (users) {
		unsigned int seat = bpmu_pop(&users);
		const struct bpmu_need *need = need_of(plan, seat);
		unsigned int ways = ways_of(&plan->seats[seat]), own = way;

		if (!(ways & BIT(way)) || need->extra != owners[way]->extra)
			own = !way;
		if (!(ways & BIT(own)) || (owners[own] && owners[own]->extra != need->extra))
			return false;
		owners[own] = need;
		plan->places[seat].variant = (u8)own;
	}
	return true;
}

static bool share_banks(struct plan *plan, u64 seats)
{
	while (seats) {
		const struct bpmu_need *first = need_of(plan, bpmu_lowest(seats));
		u64 rest = seats, users = 0;

		while (rest) {
			unsigned int seat = bpmu_pop(&rest);

			if (need_of(plan, seat)->bank == first->bank)
				users |= BIT_ULL(seat);
		}
		if (!fill_bank(plan, users, first->way) && !fill_bank(plan, users, !first->way))
			return fail(plan, BAREPMU_REASON_SHARED_REGISTER, users, 0);
		seats &= ~users;
	}
	return true;
}

static bool match_around(struct plan *plan, unsigned int loner)
{
	u64 others = plan->live & ~BIT_ULL(loner);

	if (others && (need_of(plan, loner)->traits & BPMU_TRAIT_PMU_ALONE))
		return fail(plan, BAREPMU_REASON_NEEDS_PMU_ALONE, plan->live, loner);
	if (!match(plan, others, ~BPMU_GENERAL_COUNTERS))
		return fail(plan, BAREPMU_REASON_TAKEN_ALONE, plan->fault->seats | BIT_ULL(loner),
			    loner);
	return match(plan, BIT_ULL(loner), BPMU_GENERAL_COUNTERS);
}

bool bpmu_assign(struct bpmu_seat *seats, unsigned int nr, struct bpmu_fault *fault)
{
	struct plan plan = { .seats = seats, .fault = fault };
	u64 banked = 0, blocks = 0;
	unsigned int i, loner = NOBODY;

	if (nr > BPMU_MAX_LIVE)
		return bpmu_reject(fault, BAREPMU_REASON_TOO_MANY_EVENTS, BPMU_MAX_LIVE);

	for (i = 0; i < nr; i++) {
		const struct bpmu_need *need = seats[i].need;

		if (!need->counters)
			continue;
		plan.live |= BIT_ULL(i);
		if (!is_placed(&seats[i]))
			plan.allowed[i] = need->counters & seats[i].counters;
		else if (seats[i].place.counter < 64)
			plan.allowed[i] = need->counters & BIT_ULL(seats[i].place.counter);

		if (need->bank)
			banked |= BIT_ULL(i);
		if (need->unit || (need->traits & BPMU_TRAIT_PAIR))
			blocks |= BIT_ULL(need->block);
		if ((need->traits & BPMU_TRAIT_PMU_ALONE) ||
		    ((need->traits & BPMU_TRAIT_TAKEN_ALONE) && loner == NOBODY))
			loner = i;
	}

	if (loner == NOBODY ? !match(&plan, plan.live, ~0ULL) : !match_around(&plan, loner))
		return false;
	while (blocks)
		if (!place_block(&plan, bpmu_pop(&blocks)))
			return false;
	if (!share_banks(&plan, banked))
		return false;

	while (plan.live) {
		i = bpmu_pop(&plan.live);
		seats[i].place = plan.places[i];
	}
	return true;
}
