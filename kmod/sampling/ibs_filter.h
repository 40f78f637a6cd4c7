/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a set the IBS samples that are its own. */
#ifndef BAREPMU_SAMPLING_IBS_FILTER_H
#define BAREPMU_SAMPLING_IBS_FILTER_H

#include <linux/barepmu.h>

struct bpmu_set;

int bpmu_ibs_filters_open(struct bpmu_set *set, struct barepmu_refusal *why);
void bpmu_ibs_filters_close(struct bpmu_set *set);

#endif /* BAREPMU_SAMPLING_IBS_FILTER_H */
