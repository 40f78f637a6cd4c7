/* SPDX-License-Identifier: GPL-2.0 */
/* Which quantity each of Intel's and AMD's event codes reports. */
#ifndef LAB_MEANINGS_H
#define LAB_MEANINGS_H

#include "rate.h"

/* A row matches the codes that equal @code in the bits of @mask. A zero mask ends a list. */
struct meaning_row {
	uint64_t code, mask;
	struct meaning meaning;
};

/* These say how to read the response bits of an offcore register. */
struct offcore_bits {
	uint64_t cache_hits; /* Any of these takes in requests that the last level answers. */
	uint64_t local; /* Any of these takes in this node's memory. With 0, all memory is. */
};

/* This describes the events of one design of core. */
struct core_events {
	unsigned int
		slots; /* Issue slots in each cycle, as the vendor's top-down metrics have it. */
	struct offcore_bits offcore;
	const struct meaning_row *lists[4]; /* The first row that matches counts. */
};

extern const struct core_events architectural_events, core2_events, nehalem_events,
	sandybridge_events, skylake_events, goldencove_events, lioncove_events, gracemont_events,
	crestmont_events, skymont_events, k10_events, zen_events, zen4_events, zen5_events;

/* Each takes a raw code as perf writes it, and the value of the event's extra register or 0. */
struct rate rate_of_code(const struct core_events *core, uint64_t code, uint64_t extra);
struct rate rate_of_offcore(const struct core_events *core, uint64_t code, uint64_t response);

#endif
