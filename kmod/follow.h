/* SPDX-License-Identifier: GPL-2.0 */
/* Following threads through fork, exec and exit, which is a service of all thread sets. */
#ifndef BAREPMU_FOLLOW_H
#define BAREPMU_FOLLOW_H

#include <linux/barepmu.h>

int bpmu_follow_start(struct barepmu_refusal *why);
void bpmu_follow_stop(void);
void bpmu_follow_exit(void);

#endif /* BAREPMU_FOLLOW_H */
