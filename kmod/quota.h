/* SPDX-License-Identifier: GPL-2.0 */
/* How much one user may have open. docs/security.md gives the reasons for the limits. */
#ifndef BAREPMU_QUOTA_H
#define BAREPMU_QUOTA_H

#include <linux/barepmu.h>
#include <linux/sizes.h>

#define BPMU_MAX_SETS_PER_USER 1024
#define BPMU_MAX_PAGES_PER_USER 8192
#define BPMU_MAX_KEPT_THREADS 65536
#define BPMU_MAX_KEPT_BYTES_PER_USER SZ_128M

struct bpmu_set;

/* What one set has been charged. bpmu_mutex guards it, except that the set's mutex has nr_kept. */
struct bpmu_quota {
	struct bpmu_user *user; /* This is NULL until the set has been charged. */
	unsigned int pages;
	unsigned int nr_kept; /* The exited threads whose counts are kept apart. */
	bool keeps_freely; /* It may keep them beyond its user's budget. */
};

int bpmu_quota_charge(struct bpmu_set *set, unsigned int pages, struct barepmu_refusal *why);
bool bpmu_quota_keep(struct bpmu_set *set);
void bpmu_quota_refund_contexts(struct bpmu_set *set);
void bpmu_quota_refund(struct bpmu_set *set);

#endif /* BAREPMU_QUOTA_H */
