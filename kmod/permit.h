/* SPDX-License-Identifier: GPL-2.0 */
/* Who may count what. */
#ifndef BAREPMU_PERMIT_H
#define BAREPMU_PERMIT_H

#include <linux/barepmu.h>

struct bpmu_set;
struct task_struct;

int bpmu_permit_events(struct bpmu_set *set, struct barepmu_refusal *why);
bool bpmu_permit_task(struct task_struct *task);

#endif /* BAREPMU_PERMIT_H */
