/* SPDX-License-Identifier: GPL-2.0 */
/* Saying why a set cannot be opened. */
#ifndef BAREPMU_REFUSAL_H
#define BAREPMU_REFUSAL_H

#include <linux/barepmu.h>

int bpmu_refuse(struct barepmu_refusal *why, enum barepmu_reason reason, u64 value);
void bpmu_blame(struct barepmu_refusal *why, unsigned int event);

#endif /* BAREPMU_REFUSAL_H */
