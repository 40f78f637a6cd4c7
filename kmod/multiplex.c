// SPDX-License-Identifier: GPL-2.0
/*
 * The groups of all the multiplexed sets of a target are numbered in one circular list. A turn
 * takes groups from that list for as long as they fit beside the pinned events. The first group
 * that does not fit begins the next turn, so each group runs once in every round.
 */
#include "batch.h"
#include "multiplex.h"

/* A turn ends at the first tick or switch after this much running time. */
#define TURN_TIME (BPMU_FAST_TICK * 3 / 4)

/* Add a group to the batch if it fits. The groups that are in already may move to make room. */
static bool try_group(struct bpmu_batch *batch, unsigned int pinned, struct bpmu_context *ctx,
		      unsigned int from, unsigned int to)
{
	struct bpmu_place before[BPMU_MAX_LIVE];
	unsigned int nr = batch->nr, i;
	struct bpmu_fault fault;

	if (!bpmu_batch_add(batch, ctx, from, to)) {
		batch->nr = nr;
		return false;
	}
	if (batch->nr == nr)
		return true;
	for (i = pinned; i < nr; i++) {
		before[i] = batch->assignments[i].place;
		batch->assignments[i].place = BPMU_NO_PLACE;
	}
	if (bpmu_assign(batch->assignments, batch->nr, &fault))
		return true;
	for (i = pinned; i < nr; i++)
		batch->assignments[i].place = before[i];
	batch->nr = nr;
	return false;
}

static bool needs_counters(const struct bpmu_context *ctx, unsigned int from, unsigned int to,
			   int cpu_class)
{
	for (; from < to; from++)
		if (bpmu_hw_event_of(ctx, from, cpu_class)->counters)
			return true;
	return false;
}

/* Give group @group of @ctx, which has @number in the circular list, its turn or make it wait. */
static void offer_turn(struct bpmu_batch *batch, unsigned int pinned, struct bpmu_context *ctx,
		       unsigned int group, unsigned int number)
{
	unsigned int from = ctx->set->groups[group], to = ctx->set->groups[group + 1];
	struct bpmu_target *t = ctx->target;
	bool runs;

	if (t->rotating) {
		runs = !needs_counters(ctx, from, to, batch->cpu_class);
	} else {
		runs = try_group(batch, pinned, ctx, from, to);
		t->rotating = !runs;
		t->next_turn = number;
	}
	/* A group is counted whole or not at all, so its software events wait with it. */
	for (; !runs && from < to; from++)
		bpmu_count_set_source(&ctx->counts[from], BPMU_WAITING);
}

/* Add the groups of the current turn to a batch that has the target's pinned events. */
void bpmu_multiplex_fill(struct bpmu_target *t, struct bpmu_batch *batch)
{
	unsigned int pinned = batch->nr, lap, group, number;
	struct bpmu_context *ctx;

	/* The first lap runs from t->turn to the end of the list, and the second up to t->turn. */
	for (lap = 0; lap < 2; lap++) {
		number = 0;
		bpmu_for_each_context(ctx, t)
			for (group = 0; ctx->takes_turns && group < ctx->set->nr_groups; group++)
				if ((number++ < t->turn) == lap)
					offer_turn(batch, pinned, ctx, group, number - 1);
	}
}

/* End the turn of a saved target, some of whose groups are waiting, if its time is up. */
void bpmu_multiplex_rotate(struct bpmu_target *t)
{
	if (t->turn_time < TURN_TIME)
		return;
	t->turn = t->next_turn;
	t->turn_time = 0;
	t->stale = true;
}
