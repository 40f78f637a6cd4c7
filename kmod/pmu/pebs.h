/* SPDX-License-Identifier: GPL-2.0 */
/* The Intel back end drives PEBS through these. The core uses those that are in pmu.h. */
#ifndef BAREPMU_PMU_PEBS_H
#define BAREPMU_PMU_PEBS_H

#include <linux/percpu.h>

#include "backend.h"

/* This is a bitmap of the counters that are programmed for PEBS. */
DECLARE_PER_CPU(u64, bpmu_pebs_counters);

/* Returns the bit of the global status which says that the buffer has a record. */
static inline u64 bpmu_pebs_status(void)
{
	return BIT_ULL(bpmu_model.pebs_architectural ? 54 : 62);
}

void bpmu_pebs_program(const struct bpmu_assignment *assignments, unsigned int nr);
void bpmu_pebs_arm(u64 counters);
void bpmu_pebs_disarm(void);
void bpmu_pebs_release(void);
unsigned int bpmu_pebs_drain(struct bpmu_hit *hits, unsigned int room);

/* Version 6 has four registers for each counter, in the order of the global control's bits. */
static inline u32 bpmu_config_b_msr(unsigned int counter)
{
	return 0x1902 + 4 * counter;
}

static inline u32 bpmu_config_c_msr(unsigned int counter)
{
	return 0x1903 + 4 * counter;
}

#endif /* BAREPMU_PMU_PEBS_H */
