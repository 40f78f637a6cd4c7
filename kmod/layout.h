/* SPDX-License-Identifier: GPL-2.0 */
/* A target's layout says which of its events are on which counters, on this CPU and in this turn. */
#ifndef BAREPMU_LAYOUT_H
#define BAREPMU_LAYOUT_H

#include "context.h"

struct bpmu_cpu;

/* No target's layout has this number. Unlike 0, it says that the registers are still ours. */
#define BPMU_NOBODYS_LAYOUT U64_MAX

void bpmu_layout_update(struct bpmu_target *t, const struct bpmu_cpu *cpu);
unsigned int bpmu_layout_assignments(struct bpmu_target *t, int cpu_class, u64 without,
				     struct bpmu_assignment *assignments);

#endif /* BAREPMU_LAYOUT_H */
