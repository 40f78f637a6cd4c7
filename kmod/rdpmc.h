/* SPDX-License-Identifier: GPL-2.0 */
/* Letting an owner use rdpmc, which takes the PCE bit of CR4. */
#ifndef BAREPMU_RDPMC_H
#define BAREPMU_RDPMC_H

#include <linux/types.h>
#include <linux/user-return-notifier.h>

struct bpmu_context;

/* One CPU's state. Only that CPU uses it, with interrupts off. */
struct bpmu_rdpmc {
	struct user_return_notifier notifier; /* This is registered while owned is not NULL. */
	struct bpmu_context *owned; /* The current thread's contexts that have an owner. */
	unsigned long pce; /* X86_CR4_PCE if the current thread is to have that bit, or 0. */
	bool granted; /* The bit is set because we set it. */
};

void bpmu_rdpmc_init(struct bpmu_rdpmc *state);
void bpmu_rdpmc_update(struct bpmu_rdpmc *state, struct bpmu_context *owned, bool allowed);

#endif /* BAREPMU_RDPMC_H */
