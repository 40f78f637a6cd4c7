/* SPDX-License-Identifier: GPL-2.0 */
/* These take and return the kernel's reservation of the counters. */
#ifndef BAREPMU_PMU_RESERVE_H
#define BAREPMU_PMU_RESERVE_H

#include <linux/types.h>

int bpmu_reserve_range(u32 counter_msr, u32 select_msr, unsigned int stride);
void bpmu_unreserve_range(void);

#endif /* BAREPMU_PMU_RESERVE_H */
