/* SPDX-License-Identifier: MIT */
/* Where the terms go in an event's code. */
#ifndef BPMU_EVENTS_APPLY_H
#define BPMU_EVENTS_APPLY_H

#include "query.h"

/* Checks the terms of @meaning, and puts them into its code. */
int bpmu_terms_apply(const struct bpmu_query *query, struct bpmu_meaning *meaning);

#endif /* BPMU_EVENTS_APPLY_H */
