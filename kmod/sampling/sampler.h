/* SPDX-License-Identifier: GPL-2.0 */
/* A sampler is a counter that interrupts after each period. All of this acts on the calling CPU. */
#ifndef BAREPMU_SAMPLING_SAMPLER_H
#define BAREPMU_SAMPLING_SAMPLER_H

#include "context.h"

struct bpmu_cpu;
struct pt_regs;

u64 bpmu_find_overflows(u64 counters);
void bpmu_sampler_update(struct bpmu_cpu *cpu, struct bpmu_count *count);
void bpmu_sampler_load(struct bpmu_cpu *cpu, struct bpmu_context *ctx, struct bpmu_count *count);
void bpmu_samplers_stopped(struct bpmu_cpu *cpu, struct bpmu_target *t);
u64 bpmu_samplers_serve(struct bpmu_cpu *cpu, struct bpmu_target *t, struct pt_regs *regs);

#endif /* BAREPMU_SAMPLING_SAMPLER_H */
