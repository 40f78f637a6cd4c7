/* SPDX-License-Identifier: GPL-2.0 */
/* Freeing a set's contexts, as its threads exit and when it is destroyed. */
#ifndef BAREPMU_REAPER_H
#define BAREPMU_REAPER_H

struct bpmu_set;
struct work_struct;

int bpmu_spares_refill(struct bpmu_set *set);
void bpmu_reaper(struct work_struct *work);
void bpmu_contexts_end(struct bpmu_set *set);

#endif /* BAREPMU_REAPER_H */
