/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The shorthand in which the descriptions of cores are written. Only *_cores.c include this. */
#ifndef BAREPMU_SHORTHAND_H
#define BAREPMU_SHORTHAND_H

#include "cores.h"
#include "registers.h"
#include "rules.h"

/* clang-format off */

/* These are the rows of a list of generic events. A third argument is for the extra register. */
#define GENERIC(name, ...) { .event = BPMU_GENERIC_##name, .config = __VA_ARGS__ }
#define CACHE(cache, access, ...) { \
	.event = BPMU_GENERIC_CACHE(BPMU_CACHE_##cache, BPMU_ACCESS_##access), .config = __VA_ARGS__ }

/* These are the counters and flags of a constraint. */
#define ANY 0xffff
#define ALONE BPMU_TRAIT_TAKEN_ALONE
#define PEBS CONSTRAINT_PEBS_ONLY
#define ADDRESS BPMU_TRAIT_ADDRESS
#define ACCESS (BPMU_TRAIT_ADDRESS | BPMU_TRAIT_SOURCE)
#define TIMED_LOAD (ACCESS | BPMU_TRAIT_LATENCY | BPMU_LEVELS_NEHALEM)
/* From Golden Cove and Gracemont on, a record has two latencies. */
#define LATENCIES (BPMU_TRAIT_LATENCY | BPMU_TRAIT_TWO_LATENCIES)
#define NEW_LOAD(levels) (ACCESS | LATENCIES | BPMU_LEVELS_##levels)

/* These constrain a range of events, and one event, whatever their unit masks. */
#define EVENTS(first, last, counters, flags) { first, last, counters, 0, 0, flags, NULL }
#define EVENT(event, counters, flags) EVENTS(event, event, counters, flags)
/* This constrains the selects that equal @code under @mask. */
#define MATCH(code, mask, counters, flags) \
	{ (code) & 0xff, (code) & 0xff, counters, (code) & ~0xffU, (mask) & ~0xffU, flags, NULL }
/* These constrain an event with one unit mask: however it is filtered, and with one filter. */
#define CODE(code, counters, flags) MATCH(code, SELECT_CODE, counters, flags)
#define EXACTLY(code, counters, flags) MATCH(code, SELECT_CODE | SELECT_FILTERS, counters, flags)
/* This ends a list of constraints, which then goes on with @list. */
#define THEN(list) { .then = (list) }

/* These are the rows of a list of extra registers. */
#define EXTRA(name, code0, valid0, code1, valid1) \
	{ BPMU_EXTRA_##name, { code0, code1 }, { valid0, valid1 } }
#define LATENCY(code) EXTRA(LATENCY, code, 0xffff, 0, 0)
#define FRONTEND(code, valid) EXTRA(FRONTEND, code, valid, 0, 0)

/* clang-format on */

/* Inverted with a counter mask of 16, an event is true in every cycle: no core retires so many. */
#define EVERY_CYCLE (SELECT_INVERT | 16 << 24)

/* Every Intel core has these generic events. */
extern const struct bpmu_generic_code bpmu_architectural_generic[];

#endif /* BAREPMU_SHORTHAND_H */
