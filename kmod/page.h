/* SPDX-License-Identifier: GPL-2.0 */
/* The page through which user space reads a context without a system call. */
#ifndef BAREPMU_PAGE_H
#define BAREPMU_PAGE_H

#include <linux/types.h>

struct bpmu_context;
struct bpmu_set;

int bpmu_page_alloc(struct bpmu_set *set);
void bpmu_page_describe(struct bpmu_context *ctx);
void bpmu_publish(struct bpmu_context *ctx, u32 status);
void bpmu_publish_counts(struct bpmu_context *ctx);

#endif /* BAREPMU_PAGE_H */
