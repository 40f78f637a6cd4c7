/* SPDX-License-Identifier: MIT */
/* Counting more events than fit, exactly, in several runs. Include <barepmu.h>, not this. */
#ifndef BAREPMU_PASSES_H
#define BAREPMU_PASSES_H

#include <barepmu/events.h>

#ifdef __cplusplus
extern "C" {
#endif

struct barepmu_options;

/*
 * A division of an event list into passes. A pass is a part of the list that fits on the counters
 * at once. The division never changes, so threads may share it.
 */
struct barepmu_passes;

/**
 * barepmu_passes_plan() - divide a list into the fewest passes, keeping each group whole
 * @events: the list; parse it with BAREPMU_PARSE_SPLIT, or its events are one group
 * @options: (or NULL) as the passes will be opened; with BAREPMU_SET_MULTIPLEX there is one pass
 * @error: filled on failure
 *
 * Return: passes to give to barepmu_passes_free(), or NULL and errno. A group that cannot be
 * counted even alone gives the error of barepmu_plan().
 */
struct barepmu_passes *barepmu_passes_plan(const struct barepmu_events *events,
					   const struct barepmu_options *options,
					   struct barepmu_error *error);
/* This accepts NULL. */
void barepmu_passes_free(struct barepmu_passes *passes);

size_t barepmu_passes_count(const struct barepmu_passes *passes);
/* Returns the events of a pass, which live as long as @passes, or NULL if there is no such pass. */
const struct barepmu_events *barepmu_passes_events(const struct barepmu_passes *passes,
						   size_t pass);
/* Returns the place in the whole list of event @index of a pass, or SIZE_MAX if there is none. */
size_t barepmu_passes_index(const struct barepmu_passes *passes, size_t pass, size_t index);

#ifdef __cplusplus
}
#endif

#endif /* BAREPMU_PASSES_H */
