/* SPDX-License-Identifier: MIT */
/* The modifiers that are settled by trying the events. */
#ifndef BPMU_EVENTS_TRIAL_H
#define BPMU_EVENTS_TRIAL_H

#include <barepmu/events.h>

#include "processor.h"

/* Returns whether @event can be sampled with its precision. @flags are BAREPMU_PARSE_*. */
bool bpmu_precision_is_possible(const struct bpmu_processor *cpu, const struct barepmu_event *event,
				unsigned int flags);
/* Gives each event of a weak group that does not fit a group of its own. */
int bpmu_split_weak_groups(struct barepmu_events *events, struct barepmu_error *error);

#endif /* BPMU_EVENTS_TRIAL_H */
