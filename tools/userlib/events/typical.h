/* SPDX-License-Identifier: MIT */
/* What the module's rules say about an event on a typical part of a model, without the module. */
#ifndef BPMU_EVENTS_TYPICAL_H
#define BPMU_EVENTS_TYPICAL_H

#include "processor.h"

void bpmu_typical_model(const struct bpmu_processor *cpu, struct bpmu_model *model);

/*
 * Returns whether @event is accepted on one core type. If so, @sum has the counters, flags and
 * traits of all that type's classes together, which are the two siblings where those differ.
 */
bool bpmu_typical_encode(const struct bpmu_model *model, const struct barepmu_event *event,
			 unsigned int type, struct bpmu_hw_event *sum, struct bpmu_fault *fault);

#endif /* BPMU_EVENTS_TYPICAL_H */
