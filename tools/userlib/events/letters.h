/* SPDX-License-Identifier: MIT */
/* perf's modifier letters. */
#ifndef BPMU_EVENTS_LETTERS_H
#define BPMU_EVENTS_LETTERS_H

#include "query.h"

/* Turns those of the query's flags that no unit mask has claimed into terms of @meaning. */
int bpmu_flags_apply(const struct bpmu_query *query, struct bpmu_meaning *meaning);

#endif /* BPMU_EVENTS_LETTERS_H */
