/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's extra registers hold the part of an event's code for which its select has no room. */
#ifndef BAREPMU_PMU_EXTRA_H
#define BAREPMU_PMU_EXTRA_H

#include "backend.h"

void bpmu_extra_check_presence(const struct bpmu_cpu_class *cpu_class);
u64 bpmu_extra_set(const struct bpmu_assignment *assignment, bool force);
bool bpmu_extra_verify(u64 registers);
void bpmu_extra_release(void);

#endif /* BAREPMU_PMU_EXTRA_H */
