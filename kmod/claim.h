/* SPDX-License-Identifier: GPL-2.0 */
/* The claim: having the PMU of every CPU, from the first hardware set to the last. */
#ifndef BAREPMU_CLAIM_H
#define BAREPMU_CLAIM_H

#include <linux/barepmu.h>

struct bpmu_cpu;

int bpmu_claim(struct barepmu_refusal *why);
void bpmu_hand_back(void);
void bpmu_survey(bool recheck);
void bpmu_claim_new_cpu(struct bpmu_cpu *cpu);

#endif /* BAREPMU_CLAIM_H */
