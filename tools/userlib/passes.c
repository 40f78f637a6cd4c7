// SPDX-License-Identifier: MIT
/*
 * Dividing a list into passes. Only the module knows every rule about which events fit together, so
 * the search asks it, by dry runs. The counters that each event may use give a lower bound, which
 * ends the search early and answers most questions without a system call.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "packing.h"
#include "set.h"

/* The search tries at most so many times whether some groups fit together. */
#define SEARCH_BUDGET 10000

struct pass {
	struct barepmu_events *events;
	size_t *indices; /* This has each event's place in the whole list. */
};

struct barepmu_passes {
	size_t nr;
	struct pass passes[];
};

/* Some events of the whole list. */
struct selection {
	size_t nr;
	size_t indices[BAREPMU_MAX_EVENTS];
};

struct group {
	size_t first, nr_events;
	double demand; /* An event with one counter to choose from adds 1, and one with eight 1/8. */
	uint8_t select; /* This is the event select of its first event. */
};

/**
 * struct planner - the state of a search
 * @events: the whole list
 * @options: those of the dry runs
 * @err: the first failure of a dry run that was not a refusal, or 0
 * @nr_groups: the length of @groups
 * @groups: the list's groups, which are the items to be packed
 * @bins: the pass of each of @groups
 * @placements: the counters that each event may use when its group is alone
 */
struct planner {
	const struct barepmu_events *events;
	struct barepmu_options options;
	int err;
	size_t nr_groups;
	struct group groups[BAREPMU_MAX_EVENTS];
	size_t bins[BAREPMU_MAX_EVENTS];
	struct barepmu_placement placements[BAREPMU_MAX_EVENTS];
};

static int cannot_plan(int code, struct barepmu_error *error)
{
	return bpmu_fail(error, code, NULL, "cannot plan the passes: %s", strerror(code));
}

static void select_group(struct selection *selection, const struct group *group)
{
	for (size_t i = 0; i < group->nr_events; i++)
		selection->indices[selection->nr++] = group->first + i;
}

static void select_bin(struct selection *selection, const struct planner *planner,
		       const size_t *bins, size_t bin)
{
	selection->nr = 0;
	for (size_t i = 0; i < planner->nr_groups; i++)
		if (bins[i] == bin)
			select_group(selection, &planner->groups[i]);
}

static int by_index(const void *a, const void *b)
{
	return (int)*(const size_t *)a - (int)*(const size_t *)b;
}

/* Puts the selection in the order of the whole list, and returns a list of its events. */
static struct barepmu_events *make_list(const struct planner *planner, struct selection *selection)
{
	qsort(selection->indices, selection->nr, sizeof(size_t), by_index);
	return barepmu_events_select(planner->events, selection->indices, selection->nr);
}

static int dry_run(const struct planner *planner, struct selection *selection,
		   struct barepmu_placement *placements, struct barepmu_error *error)
{
	struct barepmu_events *list = make_list(planner, selection);
	int err = list ? barepmu_plan(list, &planner->options, placements, error) :
			 cannot_plan(errno, error);

	barepmu_events_free(list);
	return err;
}

/* Returns the passes needed for those selected events that can use no counters but @counters. */
static size_t passes_for(const struct planner *planner, const struct selection *selection, int type,
			 uint64_t counters)
{
	size_t confined = 0;

	for (size_t i = 0; i < selection->nr; i++) {
		uint64_t allowed = planner->placements[selection->indices[i]].allowed[type];

		confined += allowed && !(allowed & ~counters);
	}
	return counters ? howmany(confined, __builtin_popcountll(counters)) : 0;
}

/* No fewer passes than this can count the selected events, whatever other rules there are. */
static size_t least_passes(const struct planner *planner, const struct selection *selection)
{
	size_t least = 0, passes;

	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
		uint64_t all = 0;

		for (size_t i = 0; i < selection->nr; i++) {
			uint64_t allowed = planner->placements[selection->indices[i]].allowed[type];

			all |= allowed;
			passes = passes_for(planner, selection, type, allowed);
			least = MAX(least, passes);
		}
		passes = passes_for(planner, selection, type, all);
		least = MAX(least, passes);
	}
	return least;
}

/* A failure such as a lack of memory is no answer. It is kept, and fails the whole search. */
static bool fit_together(struct planner *planner, struct selection *selection)
{
	int err;

	if (planner->err || least_passes(planner, selection) > 1)
		return false;
	err = dry_run(planner, selection, NULL, NULL);
	if (err != -ENOSPC && err != -EBUSY)
		planner->err = err;
	return !err;
}

static bool bin_fits(void *planner, const size_t *bins, size_t bin)
{
	struct selection selection;

	select_bin(&selection, planner, bins, bin);
	return fit_together(planner, &selection);
}

/* Checks that a group fits alone, and finds its placements and its demand. */
static int weigh_group(struct planner *planner, struct group *group, struct barepmu_error *error)
{
	struct barepmu_placement *placements = &planner->placements[group->first];
	struct selection selection = {};
	int err;

	select_group(&selection, group);
	err = dry_run(planner, &selection, placements, error);
	for (size_t i = 0; i < group->nr_events; i++)
		for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
			if (placements[i].allowed[type])
				group->demand += 1.0 /
						 __builtin_popcountll(placements[i].allowed[type]);
	return err;
}

/* Constraints go by event select, so this order lets events that have the same one share a pass. */
static int by_demand(const void *a, const void *b)
{
	const struct group *left = a, *right = b;

	if (left->demand != right->demand)
		return left->demand > right->demand ? -1 : 1;
	if (left->select != right->select)
		return left->select - right->select;
	return (int)left->first - (int)right->first;
}

/* Returns whether a group fits beside no other that uses a counter, as is true of PREC_DIST. */
static bool needs_own_pass(struct planner *planner, const struct group *group)
{
	for (size_t i = 0; i < planner->nr_groups; i++) {
		struct selection pair;

		if (&planner->groups[i] == group || !planner->groups[i].demand)
			continue;
		pair.nr = 0;
		select_group(&pair, group);
		select_group(&pair, &planner->groups[i]);
		if (fit_together(planner, &pair))
			return false;
	}
	return group->demand > 0;
}

static size_t lower_bound(struct planner *planner)
{
	struct selection rest = {};
	size_t bound = 0;

	for (size_t i = 0; i < planner->nr_groups; i++) {
		if (needs_own_pass(planner, &planner->groups[i]))
			bound++;
		else
			select_group(&rest, &planner->groups[i]);
	}
	bound += least_passes(planner, &rest);
	return MAX(bound, 1);
}

static void find_groups(struct planner *planner)
{
	const struct barepmu_event *events = barepmu_events_array(planner->events);

	for (size_t i = 0; i < barepmu_events_count(planner->events); i++) {
		if (!i || events[i].group != events[i - 1].group)
			planner->groups[planner->nr_groups++] =
				(struct group){ .first = i, .select = events[i].code[0].config };
		planner->groups[planner->nr_groups - 1].nr_events++;
	}
}

/* Gives each group its bin. Returns the number of bins, or a negative errno. */
static int pack_groups(struct planner *planner, struct barepmu_error *error)
{
	struct bpmu_packing packing = {
		.nr_items = planner->nr_groups,
		.budget = SEARCH_BUDGET,
		.fits = bin_fits,
		.context = planner,
		.bins = planner->bins,
	};

	for (size_t i = 0; i < planner->nr_groups; i++) {
		int err = weigh_group(planner, &planner->groups[i], error);

		if (err)
			return err;
	}
	packing.at_least = lower_bound(planner);
	qsort(planner->groups, planner->nr_groups, sizeof(struct group), by_demand);
	bpmu_packing_solve(&packing);
	return planner->err ? cannot_plan(-planner->err, error) : (int)packing.nr_bins;
}

static struct barepmu_passes *make_passes(const struct planner *planner, size_t nr,
					  struct barepmu_error *error)
{
	struct barepmu_passes *passes = calloc(1, sizeof(*passes) + nr * sizeof(struct pass));

	while (passes && passes->nr < nr) {
		struct pass *pass = &passes->passes[passes->nr];
		struct selection selection;

		select_bin(&selection, planner, planner->bins, passes->nr++);
		pass->events = make_list(planner, &selection);
		pass->indices = calloc(MAX(selection.nr, 1), sizeof(size_t));
		if (pass->events && pass->indices) {
			memcpy(pass->indices, selection.indices, selection.nr * sizeof(size_t));
		} else {
			barepmu_passes_free(passes);
			passes = NULL;
		}
	}
	if (!passes)
		cannot_plan(ENOMEM, error);
	return passes;
}

struct barepmu_passes *barepmu_passes_plan(const struct barepmu_events *events,
					   const struct barepmu_options *options,
					   struct barepmu_error *error)
{
	struct barepmu_passes *passes = NULL;
	struct barepmu_options copy;
	struct planner *planner;
	int nr;

	if (!events) {
		bpmu_fail(error, EINVAL, NULL, "no events were given");
		return NULL;
	}
	if (bpmu_copy_options(&copy, options, error))
		return NULL;
	planner = calloc(1, sizeof(*planner));
	if (!planner) {
		cannot_plan(ENOMEM, error);
		return NULL;
	}
	planner->events = events;
	planner->options = copy;
	find_groups(planner);
	/* Groups that may take turns all stay in bin 0. */
	nr = copy.flags & BAREPMU_SET_MULTIPLEX ? 1 : pack_groups(planner, error);
	if (nr > 0)
		passes = make_passes(planner, nr, error);
	free(planner);
	return passes;
}

void barepmu_passes_free(struct barepmu_passes *passes)
{
	for (size_t i = 0; i < barepmu_passes_count(passes); i++) {
		barepmu_events_free(passes->passes[i].events);
		free(passes->passes[i].indices);
	}
	free(passes);
}

size_t barepmu_passes_count(const struct barepmu_passes *passes)
{
	return passes ? passes->nr : 0;
}

const struct barepmu_events *barepmu_passes_events(const struct barepmu_passes *passes, size_t pass)
{
	return pass < barepmu_passes_count(passes) ? passes->passes[pass].events : NULL;
}

size_t barepmu_passes_index(const struct barepmu_passes *passes, size_t pass, size_t index)
{
	if (index >= barepmu_events_count(barepmu_passes_events(passes, pass)))
		return SIZE_MAX;
	return passes->passes[pass].indices[index];
}
