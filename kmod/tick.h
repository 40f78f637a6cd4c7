/* SPDX-License-Identifier: GPL-2.0 */
/* The timer of each CPU. */
#ifndef BAREPMU_TICK_H
#define BAREPMU_TICK_H

struct bpmu_cpu;

void bpmu_tick_init(struct bpmu_cpu *cpu);
void bpmu_tick_stop(struct bpmu_cpu *cpu);

#endif /* BAREPMU_TICK_H */
