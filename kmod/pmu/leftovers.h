/* SPDX-License-Identifier: GPL-2.0 */
/* These keep what perf has left in version 6's further control registers from harming a sampler. */
#ifndef BAREPMU_PMU_LEFTOVERS_H
#define BAREPMU_PMU_LEFTOVERS_H

#include "backend.h"

bool bpmu_leftovers_on(const struct bpmu_cpu_class *cpu_class, u64 counters);
void bpmu_leftovers_find(const struct bpmu_cpu_class *cpu_class,
			 const struct bpmu_assignment *assignments, unsigned int nr);
void bpmu_leftovers_clear(void);
void bpmu_leftovers_put_back(void);

#endif /* BAREPMU_PMU_LEFTOVERS_H */
