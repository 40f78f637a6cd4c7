/* SPDX-License-Identifier: GPL-2.0 */
/* The handler of overflow interrupts, which is a service of the sets that sample. */
#ifndef BAREPMU_SAMPLING_NMI_H
#define BAREPMU_SAMPLING_NMI_H

#include <linux/barepmu.h>

int bpmu_nmi_start(struct barepmu_refusal *why);
void bpmu_nmi_stop(void);

#endif /* BAREPMU_SAMPLING_NMI_H */
