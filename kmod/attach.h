/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a new set on its targets. */
#ifndef BAREPMU_ATTACH_H
#define BAREPMU_ATTACH_H

#include <linux/barepmu.h>

struct bpmu_set;
struct task_struct;

int bpmu_attach(struct bpmu_set *set, struct task_struct *task, struct barepmu_refusal *why);
int bpmu_attach_wait(struct bpmu_set *set);

#endif /* BAREPMU_ATTACH_H */
