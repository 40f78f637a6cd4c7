/* SPDX-License-Identifier: GPL-2.0 */
/* Letting an owner use rdpmc, which takes the PCE bit of CR4. */
#ifndef BAREPMU_RDPMC_H
#define BAREPMU_RDPMC_H

#include <linux/types.h>
#include <linux/user-return-notifier.h>

struct bpmu_context;

/* One CPU's state. Only that CPU uses it, with interrupts off. */
struct bpmu_rdpmc {
	struct user_return_notifier notifier;
	struct bpmu_context *owned; /* The current thread's contexts that have an owner. */
	bool registered; /* The notifier is on the CPU's list. */
	bool granted; /* The bit is set because we set it. */
};

void bpmu_rdpmc_init(void);
void bpmu_rdpmc_update(struct bpmu_rdpmc *state, struct bpmu_context *owned, bool allowed);
void bpmu_rdpmc_leave(struct bpmu_rdpmc *state);

#endif /* BAREPMU_RDPMC_H */
