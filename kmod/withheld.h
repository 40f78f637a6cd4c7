/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the PMU that the firmware or a hypervisor keeps from us. */
#ifndef BAREPMU_WITHHELD_H
#define BAREPMU_WITHHELD_H

#include <linux/barepmu.h>

struct bpmu_set;

/*
 * A counter that is withheld on one CPU is used on none, so that a thread can run on any of them.
 */
struct bpmu_withheld {
	u64 firmware; /* The firmware or another driver runs these. */
	u64 host; /* These stand still, because a virtual machine's host has no room for them. */
	u64 pebs; /* The host stops these while PEBS is armed. Only the first claim looks for that. */
};

/* This is what the last claim found. It changes under bpmu_mutex, and only when a claim begins. */
extern struct bpmu_withheld bpmu_withheld;

static inline u64 bpmu_withheld_counters(void)
{
	return bpmu_withheld.firmware | bpmu_withheld.host;
}

void bpmu_describe_withheld(struct barepmu_info *info);
int bpmu_avoid_withheld(struct bpmu_set *set, struct barepmu_refusal *why);

#endif /* BAREPMU_WITHHELD_H */
