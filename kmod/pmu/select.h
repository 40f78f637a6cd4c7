/* SPDX-License-Identifier: GPL-2.0 */
/* These drive general counters that have one event select each, as Intel's and AMD's do. */
#ifndef BAREPMU_PMU_SELECT_H
#define BAREPMU_PMU_SELECT_H

#include "backend.h"

/* This says where the registers are. The back end fills it in when the module loads. */
struct bpmu_select_layout {
	u32 select, counter; /* These are the addresses for counter 0. */
	u32 stride;
	bool global; /* There is a global control, so a select stays enabled while it is stopped. */
	u64 sampling_bits; /* A select that has one of these interrupts or writes records. */
};

extern struct bpmu_select_layout bpmu_selects;

static inline u32 bpmu_counter_msr(unsigned int counter)
{
	return bpmu_selects.counter + counter * bpmu_selects.stride;
}

u64 bpmu_selects_check_presence(struct bpmu_cpu_class *cpu_class);

/* These do the general counters' part of the hooks in struct bpmu_ops that have the same names. */
u64 bpmu_selects_busy(u64 counters, bool *like_perf);
void bpmu_selects_acquire(u64 counters);
void bpmu_selects_release(void);
bool bpmu_selects_verify(u64 counters);

/* A back end's program hook sets the selects that it needs, and then clears all the others. */
void bpmu_select_set(unsigned int counter, u64 select, bool force);
void bpmu_selects_clear_others(u64 counters, bool force);

/* These start and stop counters on a PMU that has no global control. */
void bpmu_selects_enable(u64 counters);
void bpmu_selects_disable(u64 counters);

#endif /* BAREPMU_PMU_SELECT_H */
