/* SPDX-License-Identifier: MIT */
/* The syntax of one event. */
#ifndef BPMU_EVENTS_SYNTAX_H
#define BPMU_EVENTS_SYNTAX_H

#include "query.h"

/* Cuts the query's text into words. @modifiers are those of the event's group, or are empty. */
int bpmu_query_read(struct bpmu_query *query, const char *modifiers);

#endif /* BPMU_EVENTS_SYNTAX_H */
