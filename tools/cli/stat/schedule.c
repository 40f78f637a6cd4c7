// SPDX-License-Identifier: MIT
#include "schedule.h"

#define SOFTWARE_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"

/* The most useful come first, for the sake of a CPU that cannot count them all at once. */
static const char *const usual_events[] = {
	"cycles",
	"instructions",
	"branches",
	"branch-misses",
};

static const char *const detailed_events[] = {
	"cache-references", "cache-misses",    "L1-dcache-loads", "L1-dcache-load-misses",
	"LLC-loads",	    "LLC-load-misses", "dTLB-loads",	  "dTLB-load-misses",
};

static bool can_count(const struct target *target, const char *text)
{
	struct barepmu_error error = {};
	struct barepmu_events *list = barepmu_events_parse(text, NULL, BAREPMU_PARSE_SPLIT, &error);
	struct barepmu_options options = target_options(target, &(struct barepmu_options){});
	bool can = list && !barepmu_plan(list, &options, NULL, &error);

	barepmu_events_free(list);
	cli_check_shortage(error.code);
	return can;
}

/* Adds those of @names that this CPU has. With @together, it adds none that would take turns. */
static char *extend(char *list, const struct target *target, const char *const *names, size_t nr,
		    bool together)
{
	for (size_t i = 0; i < nr; i++) {
		char *longer = cli_format("%s,%s", list, names[i]);

		if (can_count(target, together ? longer : names[i])) {
			free(list);
			list = longer;
		} else {
			free(longer);
		}
	}
	return list;
}

static char *choose_events(const struct stat_options *options, const struct target *target)
{
	char *list = cli_format("%s", options->list ?: SOFTWARE_EVENTS);

	if (!options->list)
		list = extend(list, target, usual_events, ARRAY_SIZE(usual_events),
			      !options->passes);
	if (options->detailed)
		list = extend(list, target, detailed_events, ARRAY_SIZE(detailed_events), false);
	return list;
}

static void describe_events(struct schedule *schedule, const struct target *target)
{
	const struct barepmu_event *events = barepmu_events_array(schedule->list);

	schedule->nr_events = barepmu_events_count(schedule->list);
	schedule->events = cli_calloc(schedule->nr_events, sizeof(struct stat_event));
	for (size_t i = 0; i < schedule->nr_events; i++) {
		struct stat_event *event = &schedule->events[i];

		event->label = target_label(target, schedule->list, i);
		event->clock = events[i].type == BAREPMU_TYPE_SOFTWARE &&
			       events[i].code[0].config == BAREPMU_SW_TASK_CLOCK;
	}
}

static int refuse_periods(const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->nr_events; i++) {
		if (barepmu_events_array(schedule->list)[i].period) {
			cli_error("%s has a sampling period or frequency, but stat only counts",
				  schedule->events[i].label);
			cli_hint("leave that out, or sample it with barepmu record");
			return EXIT_FAILURE;
		}
	}
	return 0;
}

static int plan_passes(struct schedule *schedule, const struct target *target, bool exact)
{
	struct barepmu_options wanted = { .flags = exact ? 0 : BAREPMU_SET_MULTIPLEX };
	struct barepmu_options options = target_options(target, &wanted);
	struct barepmu_error error;

	schedule->passes = barepmu_passes_plan(schedule->list, &options, &error);
	return schedule->passes ? 0 : target_fail(target, &error);
}

int schedule_make(struct schedule *schedule, const struct stat_options *options,
		  struct target *target)
{
	struct barepmu_info info = { .size = sizeof(info) };
	char *list = choose_events(options, target);
	struct barepmu_error error;

	schedule->list = target_events(target, list, BAREPMU_PARSE_SPLIT, &error);
	free(list);
	if (!schedule->list || barepmu_get_info(&info, &error))
		return cli_fail(&error);

	schedule->no_pmu = info.family == BAREPMU_FAMILY_NONE &&
			   (!options->list || options->detailed);
	describe_events(schedule, target);
	schedule->metrics = metrics_find(schedule->list, &info);
	return refuse_periods(schedule) ?: plan_passes(schedule, target, options->passes);
}

void schedule_free(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->nr_events; i++) {
		free(schedule->events[i].label);
		free(schedule->events[i].code);
	}
	barepmu_passes_free(schedule->passes);
	free(schedule->metrics);
	free(schedule->events);
	barepmu_events_free(schedule->list);
}
