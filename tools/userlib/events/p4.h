/* SPDX-License-Identifier: MIT */
/* What a Pentium 4 event needs beside its ESCR value. */
#ifndef BPMU_EVENTS_P4_H
#define BPMU_EVENTS_P4_H

#include <stdint.h>

#include <barepmu/events.h>

/* Returns the enum barepmu_p4_unit of the event that libpfm4 calls @event, or 0 if it has none. */
uint32_t bpmu_p4_unit_of(const char *event);
/* Returns NULL if there is no such unit. */
const char *bpmu_p4_unit_name(uint32_t unit);
/* Returns the event that the one at @index needs in its group and lacks, or NULL. */
const char *bpmu_p4_missing_companion(const struct barepmu_events *events, size_t index);
/* On a Pentium 4, this refuses a list with an event that would count nothing. */
int bpmu_p4_check(const struct barepmu_events *events, struct barepmu_error *error);

#endif /* BPMU_EVENTS_P4_H */
