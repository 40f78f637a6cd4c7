/* SPDX-License-Identifier: GPL-2.0 */
/* Conflicts between the sets of different targets. The caller has taken bpmu_mutex. */
#ifndef BAREPMU_CONFLICT_H
#define BAREPMU_CONFLICT_H

#include <linux/barepmu.h>

struct bpmu_set;
struct task_struct;

bool bpmu_counters_are_split(void);
int bpmu_conflicts_add(struct bpmu_set *set, struct task_struct *task, struct barepmu_refusal *why);
void bpmu_conflicts_remove(struct bpmu_set *set);
void bpmu_describe_holder(struct barepmu_info *info);

#endif /* BAREPMU_CONFLICT_H */
