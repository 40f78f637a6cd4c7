/* SPDX-License-Identifier: GPL-2.0 */
/* The table in which a task finds its target. */
#ifndef BAREPMU_THREAD_H
#define BAREPMU_THREAD_H

#include "target.h"

struct bpmu_target *bpmu_thread_alloc(gfp_t gfp);
void bpmu_thread_put(struct bpmu_target *t);
struct bpmu_target *bpmu_thread_find(struct task_struct *task);
struct bpmu_target *bpmu_thread_find_exiting(void);
struct bpmu_target *bpmu_thread_pin(struct task_struct *task, struct bpmu_target *spare);
void bpmu_thread_unpin(struct bpmu_target *t);
bool bpmu_thread_retire(struct bpmu_target *t);
bool bpmu_threads_all(bool (*fn)(struct bpmu_target *t));

#endif /* BAREPMU_THREAD_H */
