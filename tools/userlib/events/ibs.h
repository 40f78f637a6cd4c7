/* SPDX-License-Identifier: MIT */
/* AMD's instruction-based sampling, which the kernel offers as two PMUs of its own. */
#ifndef BPMU_EVENTS_IBS_H
#define BPMU_EVENTS_IBS_H

#include "processor.h"

#define IBS_OP_ENABLE BIT(17)
#define IBS_OP_COUNT_OPS BIT(19)
#define IBS_FETCH_ENABLE BIT(48)
#define IBS_FETCH_RANDOMISE BIT(57)

/*
 * If @event is one of IBS, this sets its unit to the number of the kernel's PMU, or refuses it in a
 * message that starts with @label. It leaves any other event alone.
 */
int bpmu_ibs_set_unit(const struct bpmu_processor *cpu, struct barepmu_event *event,
		      const char *label, struct barepmu_error *error);

#endif /* BPMU_EVENTS_IBS_H */
