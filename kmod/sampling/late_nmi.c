// SPDX-License-Identifier: GPL-2.0
/*
 * An overflow's NMI arrives a little after the overflow. By then a switch, or the handler of
 * another NMI, may have dealt with the overflow, and nothing shows that the NMI is ours. The kernel
 * logs an NMI that nobody claims, or panics. So whoever deals with an overflow early records that
 * its NMI is expected, and the handler claims that many for a limited time.
 *
 * On Intel an overflow's NMI follows so closely that, if another overtakes it, the two come back to
 * back, and the kernel knows to excuse the second. On AMD any number of other NMIs can come
 * between, and none can be told from the one that is expected. There the handler claims every NMI
 * for that time after each overflow, as perf's does.
 */
#include <linux/sched.h>

#include "pmu/pmu.h"
#include "sampling/late_nmi.h"

/* A CPU latches one NMI while it serves another, so no more than two can be on their way. */
#define MAX_EXPECTED 2

void bpmu_late_nmis_expect(struct bpmu_late_nmis *late, int nr)
{
	if (time_before(jiffies, late->until))
		nr += atomic_read(&late->expected);
	WRITE_ONCE(late->until, jiffies + BPMU_LATE_NMI_GRACE);
	atomic_set(&late->expected, min(nr, MAX_EXPECTED));
}

/* Returns whether an NMI is expected, and counts it as having come if that is certain. */
bool bpmu_late_nmis_take(struct bpmu_late_nmis *late)
{
	if (!time_before(jiffies, READ_ONCE(late->until)))
		return false;
	if (bpmu_model.slow_interrupts)
		return atomic_read(&late->expected) > 0;
	return atomic_dec_if_positive(&late->expected) >= 0;
}

/* Sleep until no NMI is expected on the CPU that @late belongs to. */
void bpmu_late_nmis_wait(struct bpmu_late_nmis *late)
{
	while (atomic_read(&late->expected) > 0 && time_before(jiffies, READ_ONCE(late->until)))
		schedule_timeout_uninterruptible(1);
}
