// SPDX-License-Identifier: MIT
/* The events to count, asked for or by default. */
#include "stat.h"

#define SOFTWARE_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"

/* In order of worth, for a CPU that cannot count all at once. */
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

/* Adds those of @names that this CPU has; if @together, only while no event must take turns. */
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

static char *choose_events(struct session *session)
{
	const struct stat_options *options = &session->options;
	char *list = cli_format("%s", options->list ?: SOFTWARE_EVENTS);

	if (!options->list)
		list = extend(list, &session->target, usual_events, ARRAY_SIZE(usual_events),
			      !options->passes);
	if (options->detailed)
		list = extend(list, &session->target, detailed_events, ARRAY_SIZE(detailed_events),
			      false);
	return list;
}

static void describe_events(struct session *session, const struct barepmu_info *info)
{
	struct schedule *schedule = &session->schedule;
	const struct barepmu_event *events = barepmu_events_array(schedule->list);
	uint32_t core_types = 0;

	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
		if (info->counters[type])
			core_types |= 1U << type;

	schedule->nr_events = barepmu_events_count(schedule->list);
	schedule->events = cli_calloc(schedule->nr_events, sizeof(struct event));
	for (size_t i = 0; i < schedule->nr_events; i++) {
		struct event *event = &schedule->events[i];

		event->label = target_label(&session->target, schedule->list, i);
		event->clock = events[i].type == BAREPMU_TYPE_SOFTWARE &&
			       events[i].code[0].config == BAREPMU_SW_TASK_CLOCK;
		if (core_types & ~events[i].core_types)
			event->core_types = events[i].core_types;
	}
	metrics_prepare(schedule);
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

int schedule_make(struct session *session)
{
	const struct stat_options *options = &session->options;
	struct schedule *schedule = &session->schedule;
	struct barepmu_info info = { .size = sizeof(info) };
	char *list = choose_events(session);
	struct barepmu_error error;

	schedule->list = target_events(&session->target, list, BAREPMU_PARSE_SPLIT, &error);
	free(list);
	if (!schedule->list || barepmu_get_info(&info, &error))
		return cli_fail(&error);

	if (info.family == BAREPMU_FAMILY_NONE && (!options->list || options->detailed))
		output_note(
			session,
			cli_format(
				"this machine has no PMU, so only software events were counted; barepmu doctor says more"));
	describe_events(session, &info);
	if (refuse_periods(schedule))
		return EXIT_FAILURE;
	if (options->passes)
		return passes_make_fewest(schedule, &session->target);
	passes_make_one(schedule);
	return 0;
}

void schedule_free(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->nr_passes; i++)
		pass_free(&schedule->passes[i]);
	for (size_t i = 0; i < schedule->nr_events; i++) {
		free(schedule->events[i].label);
		free(schedule->events[i].code);
	}
	free(schedule->passes);
	free(schedule->events);
	barepmu_events_free(schedule->list);
}
