/* SPDX-License-Identifier: GPL-2.0 */
/* Checking and encoding what user space asked for. */
#ifndef BAREPMU_REQUEST_H
#define BAREPMU_REQUEST_H

#include <linux/barepmu.h>

struct bpmu_set;

int bpmu_request_check(struct bpmu_set *set, const struct barepmu_config *config,
		       struct barepmu_refusal *why);
int bpmu_request_encode(struct bpmu_set *set, bool split, struct barepmu_refusal *why);

#endif /* BAREPMU_REQUEST_H */
