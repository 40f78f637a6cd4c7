/* SPDX-License-Identifier: GPL-2.0 */
/* Recording what a sampled process has mapped. */
#ifndef BAREPMU_SAMPLING_MAPS_H
#define BAREPMU_SAMPLING_MAPS_H

#include <linux/barepmu.h>

struct bpmu_maps;
struct bpmu_set;

int bpmu_maps_init(void);
void bpmu_maps_exit(void);
int bpmu_maps_alloc(struct bpmu_set *set);
void bpmu_maps_request(struct bpmu_maps *maps, const struct barepmu_record *sample);
void bpmu_maps_flush(struct bpmu_maps *maps);
void bpmu_maps_free(struct bpmu_maps *maps);

#endif /* BAREPMU_SAMPLING_MAPS_H */
