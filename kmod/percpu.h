/* SPDX-License-Identifier: GPL-2.0 */
/* What the module keeps for each CPU, and taking over that CPU's PMU registers. */
#ifndef BAREPMU_PERCPU_H
#define BAREPMU_PERCPU_H

#include <linux/hrtimer.h>
#include <linux/percpu.h>

#include "rdpmc.h"
#include "sampling/late_nmi.h"
#include "sampling/throttle.h"
#include "target.h"

/* Only its own CPU uses this, with interrupts off, unless a comment says otherwise. */
struct bpmu_cpu {
	int id;
	int cpu_class; /* An index into the model's classes, or -1 if no counter can be used here. */
	struct bpmu_target *thread; /* The thread that is loaded, or NULL. */
	u64 layout; /* The layout that the control registers hold, or 0 if that is not known. */
	struct bpmu_target *armed; /* The target whose samplers they hold, or NULL. */
	u64 held; /* The counters that the firmware runs here, which must not be touched. */
	u64 dirty; /* The counters that may hold somebody's count. */
	bool acquired; /* The registers have been saved and taken over. */
	bool tampered; /* Somebody else has written the control registers. */
	bool leaving; /* The CPU is going offline, and is acquired only while a thread is loaded. */
	u32 tick; /* The timer's period. */
	struct hrtimer timer;
	struct bpmu_rdpmc rdpmc;

	/* These are shared with the NMI handler. */
	struct bpmu_target *sampling; /* The target whose samplers are running, or NULL. */
	u64 samplers; /* Its samplers. They stay set until a save has looked at their overflows. */
	struct bpmu_throttle throttle;
	struct bpmu_late_nmis late;

	struct bpmu_target self; /* The target of CPU sets, loaded while the CPU is online. */
};

DECLARE_PER_CPU(struct bpmu_cpu, bpmu_cpus);

/* perf can use the PMU although we have claimed it. This changes only while there is no claim. */
extern bool bpmu_unguarded;

/* These act on the calling CPU, with interrupts off. */
void bpmu_cpu_find_class(struct bpmu_cpu *cpu);
void bpmu_cpu_acquire(struct bpmu_cpu *cpu);
void bpmu_cpu_release(struct bpmu_cpu *cpu);

#endif /* BAREPMU_PERCPU_H */
