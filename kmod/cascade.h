/* SPDX-License-Identifier: GPL-2.0 */
/* Cascades: one counter's overflow starts another counter. Only the Pentium 4 has them. */
#ifndef BAREPMU_CASCADE_H
#define BAREPMU_CASCADE_H

#include "context.h"

void bpmu_trigger_update(struct bpmu_count *count);
u64 bpmu_trigger_load(struct bpmu_context *ctx, struct bpmu_count *count);
void bpmu_triggers_reload(struct bpmu_target *t);

#endif /* BAREPMU_CASCADE_H */
