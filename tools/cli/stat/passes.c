// SPDX-License-Identifier: MIT
/* Which groups share a run under --passes. The module says what fits. */
#include <sys/param.h>

#include "packing.h"
#include "stat.h"

/* Trials of whether some groups fit together; each is at most one dry run of the module. */
#define SEARCH_BUDGET 10000

struct group {
	size_t first, nr_events;
	double demand;
	uint8_t select; /* the event select of its first event */
};

struct planner {
	const struct schedule *schedule;
	struct barepmu_options options;
	struct group *groups;
	size_t nr_groups;
	struct barepmu_placement *placements; /* of each event, with its group alone */
};

static int by_index(const void *a, const void *b)
{
	return (int)*(const size_t *)a - (int)*(const size_t *)b;
}

static void add_group(struct pass *pass, const struct group *group)
{
	pass->events = cli_realloc(pass->events, pass->nr_events + group->nr_events,
				   sizeof(size_t));
	for (size_t i = 0; i < group->nr_events; i++)
		pass->events[pass->nr_events++] = group->first + i;
}

static void select_events(const struct schedule *schedule, struct pass *pass)
{
	if (pass->nr_events > 1)
		qsort(pass->events, pass->nr_events, sizeof(size_t), by_index);
	pass->list =
		cli_must_have(barepmu_events_select(schedule->list, pass->events, pass->nr_events));
}

static struct pass gather(const struct planner *planner, const size_t *bins, size_t bin)
{
	struct pass pass = {};

	for (size_t i = 0; i < planner->nr_groups; i++)
		if (bins[i] == bin)
			add_group(&pass, &planner->groups[i]);
	return pass;
}

void pass_free(struct pass *pass)
{
	barepmu_events_free(pass->list);
	free(pass->events);
}

/* The runs needed for the events of @pass that can use no counters but @counters. */
static size_t runs_for(const struct planner *planner, const struct pass *pass, int type,
		       uint64_t counters)
{
	size_t confined = 0;

	for (size_t i = 0; i < pass->nr_events; i++) {
		uint64_t allowed = planner->placements[pass->events[i]].allowed[type];

		confined += allowed && !(allowed & ~counters);
	}
	return counters ? howmany(confined, __builtin_popcountll(counters)) : 0;
}

/* No fewer runs can count these events, whatever other rules there are. */
static size_t least_runs(const struct planner *planner, const struct pass *pass)
{
	size_t least = 0, runs;

	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
		uint64_t all = 0;

		for (size_t i = 0; i < pass->nr_events; i++) {
			uint64_t allowed = planner->placements[pass->events[i]].allowed[type];

			all |= allowed;
			runs = runs_for(planner, pass, type, allowed);
			least = MAX(least, runs);
		}
		runs = runs_for(planner, pass, type, all);
		least = MAX(least, runs);
	}
	return least;
}

/* Frees @pass. Most trials are of a run that is plainly full, and need no system call. */
static bool can_share(const struct planner *planner, struct pass *pass)
{
	bool can = least_runs(planner, pass) <= 1;

	if (can) {
		select_events(planner->schedule, pass);
		can = !barepmu_plan(pass->list, &planner->options, NULL, NULL);
	}
	pass_free(pass);
	return can;
}

static bool fits(void *context, const size_t *bins, size_t bin)
{
	struct pass pass = gather(context, bins, bin);

	return can_share(context, &pass);
}

/* An event that has one counter to choose from demands more than one that has eight. */
static int weigh(struct planner *planner, struct group *group, struct barepmu_error *error)
{
	struct barepmu_placement *placements = &planner->placements[group->first];
	struct pass pass = {};
	int err;

	add_group(&pass, group);
	select_events(planner->schedule, &pass);
	err = barepmu_plan(pass.list, &planner->options, placements, error);
	pass_free(&pass);

	for (size_t i = 0; i < group->nr_events; i++)
		for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
			if (placements[i].allowed[type])
				group->demand += 1.0 /
						 __builtin_popcountll(placements[i].allowed[type]);
	return err;
}

/* Rules go by event select, so events that restrict their company come to share their runs. */
static int by_demand(const void *a, const void *b)
{
	const struct group *left = a, *right = b;

	if (left->demand != right->demand)
		return left->demand > right->demand ? -1 : 1;
	if (left->select != right->select)
		return left->select - right->select;
	return (int)left->first - (int)right->first;
}

/* Whether the group shares a run with no other that uses a counter, as PREC_DIST may not. */
static bool is_loner(const struct planner *planner, size_t loner)
{
	for (size_t i = 0; i < planner->nr_groups; i++) {
		struct pass pair = {};

		if (i == loner || !planner->groups[i].demand)
			continue;
		add_group(&pair, &planner->groups[loner]);
		add_group(&pair, &planner->groups[i]);
		if (can_share(planner, &pair))
			return false;
	}
	return planner->groups[loner].demand > 0;
}

static size_t lower_bound(const struct planner *planner)
{
	struct pass rest = {};
	size_t bound = 0;

	for (size_t i = 0; i < planner->nr_groups; i++) {
		if (is_loner(planner, i))
			bound++;
		else
			add_group(&rest, &planner->groups[i]);
	}
	bound += least_runs(planner, &rest);
	pass_free(&rest);
	return MAX(bound, 1);
}

static void find_groups(struct planner *planner)
{
	const struct barepmu_event *events = barepmu_events_array(planner->schedule->list);

	for (size_t i = 0; i < planner->schedule->nr_events; i++) {
		if (!i || events[i].group != events[i - 1].group)
			planner->groups[planner->nr_groups++] =
				(struct group){ .first = i, .select = events[i].code[0].config };
		planner->groups[planner->nr_groups - 1].nr_events++;
	}
}

static void pack(struct planner *planner, struct schedule *schedule)
{
	struct packing packing = {
		.nr_items = planner->nr_groups,
		.at_least = lower_bound(planner),
		.budget = SEARCH_BUDGET,
		.fits = fits,
		.context = planner,
		.bins = cli_calloc(planner->nr_groups, sizeof(size_t)),
	};

	qsort(planner->groups, planner->nr_groups, sizeof(struct group), by_demand);
	packing_solve(&packing);
	schedule->passes = cli_calloc(packing.nr_bins, sizeof(struct pass));
	schedule->nr_passes = packing.nr_bins;
	for (size_t bin = 0; bin < packing.nr_bins; bin++) {
		schedule->passes[bin] = gather(planner, packing.bins, bin);
		select_events(schedule, &schedule->passes[bin]);
	}
	free(packing.bins);
}

int passes_make_fewest(struct schedule *schedule, const struct target *target)
{
	struct planner planner = {
		.schedule = schedule,
		.options = target_options(target, &(struct barepmu_options){}),
		.groups = cli_calloc(schedule->nr_events, sizeof(struct group)),
		.placements = cli_calloc(schedule->nr_events, sizeof(struct barepmu_placement)),
	};
	struct barepmu_error error;
	int status = 0;

	find_groups(&planner);
	for (size_t i = 0; i < planner.nr_groups && !status; i++)
		if (weigh(&planner, &planner.groups[i], &error))
			status = target_fail(target, &error);
	if (!status)
		pack(&planner, schedule);
	free(planner.placements);
	free(planner.groups);
	return status;
}

void passes_make_one(struct schedule *schedule)
{
	schedule->passes = cli_calloc(1, sizeof(struct pass));
	schedule->nr_passes = 1;
	add_group(schedule->passes, &(struct group){ .nr_events = schedule->nr_events });
	select_events(schedule, schedule->passes);
}
