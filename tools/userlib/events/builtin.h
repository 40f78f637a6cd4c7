/* SPDX-License-Identifier: MIT */
/* The names that need no table. */
#ifndef BPMU_EVENTS_BUILTIN_H
#define BPMU_EVENTS_BUILTIN_H

#include "processor.h"

/* Returns the name of an enum barepmu_software_event, or NULL if there is no such event. */
const char *bpmu_software_name(uint64_t config);

#endif /* BPMU_EVENTS_BUILTIN_H */
