/* SPDX-License-Identifier: GPL-2.0 */
/* What the back ends share. All per-CPU state is touched only by its CPU, with interrupts off. */
#ifndef BAREPMU_BACKEND_H
#define BAREPMU_BACKEND_H

#include <asm/msr.h>

#include "../../rules/family.h"
#include "pmu.h"

#define BPMU_MAX_GENERAL 16

/* Untraced, because it is on the path of every context switch and runs in NMI context. */
static __always_inline void bpmu_wrmsr(u32 msr, u64 value)
{
	native_wrmsrq(msr, value);
}

static inline u64 bpmu_rdmsr(u32 msr)
{
	u64 value;

	rdmsrq(msr, value);
	return value;
}

/* Clear a register, and return what it held. A write costs far more than the comparison. */
static inline u64 bpmu_take_msr(u32 msr)
{
	u64 found = bpmu_rdmsr(msr);

	if (found)
		bpmu_wrmsr(msr, 0);
	return found;
}

static inline u64 bpmu_counter_bits(u64 value)
{
	return value & (BIT_ULL(bpmu_model.width) - 1);
}

static inline bool bpmu_assignment_counts(const struct bpmu_assignment *assignment)
{
	return assignment->hw->counters && assignment->place.counter != BAREPMU_NO_COUNTER;
}

/* detect.c */
/* The calling CPU must be of a class. */
const struct bpmu_cpu_class *bpmu_class_here(void);

/* probe.c. These are the parts of the model that the hypervisor does not provide. */
struct bpmu_absent {
	u64 select_bits;
	u32 extra_regs; /* A bitmap of enum bpmu_extra_reg. */
};

extern struct bpmu_absent bpmu_absent;

typedef void bpmu_probe_fn(struct bpmu_cpu_class *cpu_class);

bool bpmu_msr_exists(u32 msr);
bool bpmu_msr_keeps(u32 msr, u64 bits);
bool bpmu_probe_classes(bpmu_probe_fn *probe_family);

/* reserve.c. The kernel's reservation goes by these addresses, whichever ones are written. */
int bpmu_reserve_range(u32 counter_msr, u32 select_msr, unsigned int stride);
void bpmu_unreserve_range(void);
void bpmu_lvt_acquire(void);
void bpmu_lvt_release(void);
void bpmu_lvt_unmask(void);

/* select.c: general counters that are each driven by one event select, as Intel's and AMD's are. */
struct bpmu_select_layout {
	u32 select, counter, stride;
	bool global; /* there is a global control, so selects stay enabled */
	u64 sampling_bits; /* A select that has one of these interrupts or writes records. */
};

extern struct bpmu_select_layout bpmu_selects;

u64 bpmu_selects_probe(struct bpmu_cpu_class *cpu_class);
u64 bpmu_selects_busy(u64 counters, bool *like_perf);
void bpmu_selects_acquire(u64 counters);
void bpmu_selects_release(void);
void bpmu_select_set(unsigned int counter, u64 select, bool distrust);
/* Clear every select but those of @counters. */
void bpmu_selects_keep(u64 counters, bool distrust);
bool bpmu_selects_verify(u64 counters);
/* For a PMU without a global control. */
void bpmu_selects_enable(u64 counters);
void bpmu_selects_disable(u64 counters);

static inline u32 bpmu_counter_msr(unsigned int counter)
{
	return bpmu_selects.counter + counter * bpmu_selects.stride;
}

/* pebs.c. A bitmap of the counters that are programmed for PEBS. */
DECLARE_PER_CPU(u64, bpmu_pebs_counters);

/* The bit of the global status which says that the buffer has a record. */
static inline u64 bpmu_pebs_status(void)
{
	return BIT_ULL(bpmu_model.pebs_architectural ? 54 : 62);
}

void bpmu_pebs_program(const struct bpmu_assignment *assignments, unsigned int nr);
void bpmu_pebs_arm(u64 counters);
void bpmu_pebs_disarm(void);
void bpmu_pebs_release(void);
unsigned int bpmu_pebs_drain(struct bpmu_hit *hits, unsigned int room);

/* Version 6 has four registers for each counter, in the order of the global control's bits. */
static inline u32 bpmu_config_b_msr(unsigned int counter)
{
	return 0x1902 + 4 * counter;
}

static inline u32 bpmu_config_c_msr(unsigned int counter)
{
	return 0x1903 + 4 * counter;
}

/* leftovers.c */
void bpmu_leftovers_find(const struct bpmu_cpu_class *cpu_class,
			 const struct bpmu_assignment *assignments, unsigned int nr);
void bpmu_leftovers_clear(void);
void bpmu_leftovers_put_back(void);

/*
 * identify adds what the calling CPU reports to an id. setup fills bpmu_ops for bpmu_model, and
 * returns false if the PMU turns out not to be there.
 */
void bpmu_intel_identify(struct bpmu_cpu_id *id);
unsigned int bpmu_intel_core_type(void);
bool bpmu_intel_setup(void);
void bpmu_amd_identify(struct bpmu_cpu_id *id);
bool bpmu_amd_setup(void);
void bpmu_p4_identify(struct bpmu_cpu_id *id);
bool bpmu_p4_setup(void);

#endif /* BAREPMU_BACKEND_H */
