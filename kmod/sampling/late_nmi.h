/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping track of interrupts that may still come for overflows that have been dealt with. */
#ifndef BAREPMU_SAMPLING_LATE_NMI_H
#define BAREPMU_SAMPLING_LATE_NMI_H

#include <linux/atomic.h>
#include <linux/jiffies.h>

/* An NMI is expected for this many jiffies. */
#define BPMU_LATE_NMI_GRACE (HZ / 10)

/* One CPU's state. Only that CPU changes it, with interrupts off or in an NMI. */
struct bpmu_late_nmis {
	atomic_t expected;
	unsigned long until; /* They are no longer expected after this time, in jiffies. */
};

/* Where interrupts are slow, the number of expected NMIs does not matter, so this is enough. */
static inline void bpmu_late_nmis_expect_any(struct bpmu_late_nmis *late)
{
	WRITE_ONCE(late->until, jiffies + BPMU_LATE_NMI_GRACE);
	atomic_set(&late->expected, 1);
}

void bpmu_late_nmis_expect(struct bpmu_late_nmis *late, int nr);
bool bpmu_late_nmis_take(struct bpmu_late_nmis *late);
void bpmu_late_nmis_wait(struct bpmu_late_nmis *late);

#endif /* BAREPMU_SAMPLING_LATE_NMI_H */
