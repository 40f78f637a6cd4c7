/* SPDX-License-Identifier: GPL-2.0 */
/* These route the calling CPU's overflow interrupt to the NMI, and put back what was there. */
#ifndef BAREPMU_PMU_LVT_H
#define BAREPMU_PMU_LVT_H

void bpmu_lvt_acquire(void);
void bpmu_lvt_release(void);
void bpmu_lvt_unmask(void);

#endif /* BAREPMU_PMU_LVT_H */
