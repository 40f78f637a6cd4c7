/* SPDX-License-Identifier: GPL-2.0 */
/* Letting groups take turns on counters that cannot hold them all. */
#ifndef BAREPMU_MULTIPLEX_H
#define BAREPMU_MULTIPLEX_H

#include "context.h"

struct bpmu_batch;

void bpmu_multiplex_fill(struct bpmu_target *t, struct bpmu_batch *batch);
void bpmu_multiplex_rotate(struct bpmu_target *t);

#endif /* BAREPMU_MULTIPLEX_H */
