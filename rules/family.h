/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the families' rules share with each other and with the back ends. */
#ifndef BAREPMU_FAMILY_H
#define BAREPMU_FAMILY_H

#include "registers.h"
#include "rules.h"

#define BPMU_FIXED(n) BIT_ULL(BAREPMU_FIXED_BASE + (n))

#define P4_NR_COUNTERS 18
#define P4_NR_UNITS (BAREPMU_P4_CRU45 + 1)
#define P4_NR_BLOCKS 4
/* A unit's even ESCR can feed the first of these sets of counters, and its odd one the second. */
#define P4_EVEN_COUNTERS 0x13333ULL
#define P4_ODD_COUNTERS 0x2ccccULL

/* A counter needs two events to be sure of one interrupt. */
#define BPMU_MIN_COUNTER_PERIOD 2

static inline unsigned int bpmu_lowest(u64 bits)
{
	return (unsigned int)__builtin_ctzll(bits);
}

/* Removes the lowest bit of *@bits, and returns its number. */
static inline unsigned int bpmu_pop(u64 *bits)
{
	unsigned int bit = bpmu_lowest(*bits);

	*bits &= *bits - 1;
	return bit;
}

static inline bool bpmu_reject(struct bpmu_fault *fault, enum barepmu_reason reason, u64 value)
{
	*fault = (struct bpmu_fault){ .reason = reason, .value = value };
	return false;
}

/* Returns the bits of a select that say in which modes it counts, and whether it interrupts. */
static inline u64 bpmu_select_modes(const struct barepmu_event *event)
{
	return (event->flags & BAREPMU_EVENT_USER ? SELECT_USER : 0) |
	       (event->flags & BAREPMU_EVENT_KERNEL ? SELECT_KERNEL : 0) |
	       (event->period ? SELECT_INTERRUPT : 0);
}

static inline bool bpmu_samples_precisely(const struct barepmu_event *event)
{
	return event->period && (event->flags & BAREPMU_EVENT_PRECISE);
}

/* An encoder is given one event, on one class. */
struct bpmu_encode_args {
	const struct bpmu_model *model;
	const struct bpmu_cpu_class *cpu_class;
	const struct barepmu_event *event;
	const struct barepmu_code *code;
};

/*
 * An encoder finds its result zeroed, but for the class's counters and the usual least period. It
 * narrows the counters, to none if need be.
 */
void bpmu_intel_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model);
bool bpmu_intel_encode(const struct bpmu_encode_args *args, struct bpmu_hw_event *hw,
		       struct bpmu_fault *fault);

void bpmu_amd_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model);
bool bpmu_amd_encode(const struct bpmu_encode_args *args, struct bpmu_hw_event *hw,
		     struct bpmu_fault *fault);

void bpmu_p4_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model);
bool bpmu_p4_encode(const struct bpmu_encode_args *args, struct bpmu_hw_event *hw,
		    struct bpmu_fault *fault);
bool bpmu_p4_has_unit(const struct bpmu_model *model, unsigned int unit);
/* Returns the counters that an overflow of @counter can start. */
u64 bpmu_p4_followers(unsigned int counter);

/* Returns 0 if the even ESCR of a unit feeds @counter, and 1 if the odd one does. */
static inline unsigned int bpmu_p4_side(unsigned int counter)
{
	return (P4_ODD_COUNTERS >> counter) & 1;
}

#endif /* BAREPMU_FAMILY_H */
