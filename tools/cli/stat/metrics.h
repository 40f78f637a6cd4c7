/* SPDX-License-Identifier: MIT */
/* The figure that is derived from each count, such as instructions per cycle. */
#ifndef STAT_METRICS_H
#define STAT_METRICS_H

#include <barepmu.h>

/* How one event's figure is derived. */
struct metric {
	const struct ratio *ratio; /* If this is NULL, the figure is the event's rate. */
	size_t divisor; /* This is the event that the ratio divides by, if it needs one. */
};

/* Returns an array to free(), with the metric of each event of @list on this machine. */
struct metric *metrics_find(const struct barepmu_events *list, const struct barepmu_info *info);
/*
 * Returns the figure of an event that was counted, and sets @unit. @totals has a total for each
 * event of the list, and @elapsed is the mean length of a run in nanoseconds.
 */
double metrics_derive(const struct metric *metrics, struct barepmu_total *const *totals,
		      size_t event, uint64_t elapsed, const char **unit);

#endif /* STAT_METRICS_H */
