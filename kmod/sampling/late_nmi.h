/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping track of interrupts that may still come for overflows that have been dealt with. */
#ifndef BAREPMU_SAMPLING_LATE_NMI_H
#define BAREPMU_SAMPLING_LATE_NMI_H

#include <linux/atomic.h>

/* One CPU's state. Only that CPU changes it, with interrupts off or in an NMI. */
struct bpmu_late_nmis {
	atomic_t expected;
	unsigned long until; /* They are no longer expected after this time, in jiffies. */
};

void bpmu_late_nmis_expect(struct bpmu_late_nmis *late, int nr);
bool bpmu_late_nmis_take(struct bpmu_late_nmis *late);
void bpmu_late_nmis_wait(struct bpmu_late_nmis *late);

#endif /* BAREPMU_SAMPLING_LATE_NMI_H */
