/* SPDX-License-Identifier: GPL-2.0 */
/* Finding counters for a set on one target, beside the sets that the target already has. */
#ifndef BAREPMU_ADMIT_H
#define BAREPMU_ADMIT_H

#include "context.h"

int bpmu_admit(struct bpmu_target *t, struct bpmu_context *ctx, struct barepmu_refusal *why);
void bpmu_describe_placement(const struct bpmu_set *set, unsigned int event,
			     struct barepmu_placement *out);

#endif /* BAREPMU_ADMIT_H */
