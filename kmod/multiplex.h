/* SPDX-License-Identifier: GPL-2.0 */
/* Letting the groups of multiplexed sets take turns on the counters. The target is held and saved. */
#ifndef BAREPMU_MULTIPLEX_H
#define BAREPMU_MULTIPLEX_H

#include "../rules/rules.h"

struct bpmu_batch;
struct bpmu_target;

/* A place that moves round the circle of groups. */
struct bpmu_rotation {
	u32 first; /* The number of the group that goes first. */
	u32 phase; /* A fraction of 2^32 that decides which steps are left out. */
};

/* A target's current turn. */
struct bpmu_turn {
	struct bpmu_rotation rotations[BPMU_MAX_CLASSES]; /* Each class has a circle of its own. */
	int cpu_class; /* The class for which the groups were chosen. */
	u32 next; /* The first group that did not fit. */
	u64 time; /* The nanoseconds that the target has run in this turn. */
	u64 age; /* The nanoseconds that it ran in the turns before. */
};

void bpmu_multiplex_fill(struct bpmu_target *t, struct bpmu_batch *batch);
void bpmu_multiplex_rotate(struct bpmu_target *t, int cpu_class);

#endif /* BAREPMU_MULTIPLEX_H */
