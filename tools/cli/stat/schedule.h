/* SPDX-License-Identifier: MIT */
/* The events that stat counts, and the runs of the command that each is counted in. */
#ifndef STAT_SCHEDULE_H
#define STAT_SCHEDULE_H

#include "metrics.h"
#include "options.h"

struct stat_event {
	char *label;
	char *code; /* Under --verbose, this says what was programmed once the event is open. */
	bool clock; /* The event counts nanoseconds. */
};

/**
 * struct schedule - what to count; it starts as all zero
 * @list: all the events
 * @nr_events: the length of @list, @events and @metrics
 * @events: how each event is shown
 * @metrics: how the figure beside each event is derived
 * @passes: the events of each run; without --passes there is one pass, with all of them
 * @no_pmu: default events were left out because the machine has no PMU
 */
struct schedule {
	struct barepmu_events *list;
	size_t nr_events;
	struct stat_event *events;
	struct metric *metrics;
	struct barepmu_passes *passes;
	bool no_pmu;
};

/* Returns 0, or an exit status after a message. */
int schedule_make(struct schedule *schedule, const struct stat_options *options,
		  struct target *target);
void schedule_free(struct schedule *schedule);

#endif /* STAT_SCHEDULE_H */
