/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the records of a set that samples. All of it is safe in NMI context. */
#ifndef BAREPMU_SAMPLING_RECORD_H
#define BAREPMU_SAMPLING_RECORD_H

#include "context.h"

struct pt_regs;

void bpmu_record_sample(struct bpmu_context *ctx, unsigned int event, u64 period,
			struct pt_regs *regs, const struct bpmu_hit *hit);

/* The callers of these three hold the targets of the contexts. */
void bpmu_record_exec(struct bpmu_context *ctx);
void bpmu_record_fork(struct bpmu_context *child, const struct bpmu_context *parent);
void bpmu_record_exit(struct bpmu_context *ctx);

#endif /* BAREPMU_SAMPLING_RECORD_H */
