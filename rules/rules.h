/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a PMU can count, and where. These are pure functions: the module enforces them, and the
 * library compiles the same source to describe a CPU that it is not running on.
 */
#ifndef BAREPMU_RULES_H
#define BAREPMU_RULES_H

#include <linux/barepmu.h>

#include "portable.h"

/*
 * A CPU class is a group of CPUs on which events are encoded and placed alike: a core type of a hybrid
 * part, or one of the two threads of a core whose siblings share or corrupt counters.
 */
#define BPMU_MAX_CLASSES 4
/* No class has more counters than this. */
#define BPMU_MAX_LIVE 24
/* No event's min_period is above this. */
#define BPMU_LONGEST_MIN_PERIOD 128
#define BPMU_GENERAL_COUNTERS 0xffffffffULL

/* Hygon counts as AMD, whose family numbers it continues. */
enum bpmu_vendor {
	BPMU_VENDOR_OTHER,
	BPMU_VENDOR_INTEL,
	BPMU_VENDOR_AMD,
};

/* What one core type says of itself. */
struct bpmu_core_id {
	u64 counters; /* from CPUID leaf 0xa or 0x23; 0 if there is no such core */
	u64 capabilities; /* IA32_PERF_CAPABILITIES */
	u64 select_bits; /* those that leaf 0x23 adds to an event select */
	u64 reloadable; /* the counters that the CPU can reload by itself */
	/* With architectural PEBS: the counters that have it, and those that spread samples evenly. */
	u64 pebs_counters, even_counters;
	u64 pebs_groups; /* what its records can hold, as bits of a counter's CFG_C register */
};

/* All that a model is derived from. */
struct bpmu_cpu_id {
	enum bpmu_vendor vendor;
	u32 family, model, stepping; /* as /proc/cpuinfo shows them */
	u32 microcode;
	u8 version; /* Intel: of architectural performance monitoring. AMD: 2 with PerfMonV2 */
	u8 width;
	bool smt; /* some core has two threads online */
	bool pebs; /* the 64-bit debug store and PEBS are both available */
	bool ibs;
	bool no_any_thread; /* the any-thread bit is deprecated */
	bool tsx; /* an event select has the two transaction filters */
	bool tsx_counter; /* the microcode uses counter 3 for TSX */
	struct bpmu_core_id cores[BAREPMU_MAX_CORE_TYPES]; /* by enum barepmu_core_type */
};

struct bpmu_core;
struct bpmu_part;

/* Fields below the first blank line of a structure are for the rules and the back ends alone. */
struct bpmu_cpu_class {
	u64 counters;
	u8 core_type; /* enum barepmu_core_type */

	u8 thread; /* which sibling it is, where that matters */
	u8 extra_regs; /* bitmap of the enum bpmu_extra_reg that exist */
	u64 select_bits; /* those that a user may set */
	u64 scarce; /* counters to hand out last */
	u64 reloadable, pebs_counters, even_counters; /* as in struct bpmu_core_id */
	const struct bpmu_core *core;
};

struct bpmu_model {
	u32 family; /* enum barepmu_family */
	u32 version;
	u64 features; /* BAREPMU_FEATURE_*, those that depend on the hardware */
	u8 width;
	u8 write_width; /* a counter can be set to any value below 2^write_width: 31, or width */
	u8 pebs_format;
	u8 nr_classes;
	struct bpmu_cpu_class classes[BPMU_MAX_CLASSES];

	const struct bpmu_part *part;
	u8 pebs_refusal; /* enum barepmu_reason: why PEBS cannot be armed, or NONE */
	u32 pebs_microcode; /* the least revision with working PEBS */
	u64 pebs_groups; /* those of architectural PEBS that every core type has */
	bool pebs_adaptive; /* every counter has PEBS, and records are made of groups */
	bool pebs_architectural; /* CPUID describes PEBS, which needs no debug store */
	bool pebs_trap; /* a record's plain ip is that of the next instruction */
	bool siblings_interfere; /* some rule is stricter with SMT on */
	bool shared_extra_regs; /* siblings share the extra registers */
	bool flush_selects; /* the counters need clearing out before they are reprogrammed */
	bool slow_interrupts; /* another NMI can overtake the one that an overflow has raised */
};

/* bpmu_hw_event.flags: what the rest of the module has to know about an event. */
#define BPMU_NEED_PRIVILEGE (1U << 0) /* it counts the work of a sibling or of the node */
#define BPMU_NEED_PEBS (1U << 1) /* PEBS is armed for it */
#define BPMU_NEED_CORE (1U << 2) /* SMT is on, and the sibling must use no general counter */
#define BPMU_NEED_SPLIT (1U << 3) /* SMT is on, and it corrupts the sibling's same counter */
#define BPMU_NEED_NODE (1U << 4) /* only one core of the node may count it at a time */
#define BPMU_NEED_CASCADE (1U << 5) /* it starts when the event before it overflows */

/* bpmu_hw_event.traits */
#define BPMU_TRAIT_PMU_ALONE (1U << 0) /* no other counter may run */
#define BPMU_TRAIT_TAKEN_ALONE (1U << 1) /* no other general counter may run */
#define BPMU_TRAIT_PAIR (1U << 2) /* it also takes the next counter */
#define BPMU_TRAIT_ADDRESS (1U << 3) /* its PEBS records have a data address, */
#define BPMU_TRAIT_SOURCE (1U << 4) /* a data source, */
#define BPMU_TRAIT_LATENCY (1U << 5) /* a latency */
#define BPMU_TRAIT_LATENCY_ENABLE (1U << 6) /* PEBS_ENABLE needs its load-latency bit */
#define BPMU_TRAIT_STORE_ENABLE (1U << 7) /* PEBS_ENABLE needs its precise-store bit */
#define BPMU_TRAIT_TWO_LATENCIES (1U << 8) /* its records have the instruction's latency as well */
/* How its records number the caches, for bpmu_intel_level(). It is 0 if the event is no load. */
#define BPMU_TRAIT_LEVELS (7U << 9)
#define BPMU_LEVELS_NEHALEM (1U << 9)
#define BPMU_LEVELS_LION_COVE (2U << 9)
#define BPMU_LEVELS_PANTHER_COVE (3U << 9)
#define BPMU_LEVELS_ARCTIC_WOLF (4U << 9)
#define BPMU_TRAIT_GUESSED (1U << 15) /* the CPU is unknown, so its counters are a guess */

/* An extra register holds a further part of an event's code. Some have two variants. */
enum bpmu_extra_reg {
	BPMU_EXTRA_NONE,
	BPMU_EXTRA_OFFCORE,
	BPMU_EXTRA_SNOOP,
	BPMU_EXTRA_LATENCY,
	BPMU_EXTRA_FRONTEND,
	BPMU_EXTRA_OFF_MODULE_01, /* the first two of the four off-module response registers */
	BPMU_EXTRA_OFF_MODULE_23, /* the last two of the four */
	BPMU_EXTRA_REPLAY, /* Pentium 4: both tagging registers, the matrix in the upper half */
	BPMU_NR_EXTRA_REGS,
};

/* One hardware event, checked and encoded for one class. */
struct bpmu_hw_event {
	u64 counters; /* that can count it; 0 if it is not counted on this class */
	u64 min_period; /* also how near to its overflow its counter may be set */
	u32 flags;

	u16 traits;
	u16 flip; /* the bits of select that differ for the other variant */
	u64 select; /* the event select, or the ESCR; with modes and interrupt, but not enabled */
	u64 extra; /* what its extra register must hold */
	u32 scarce; /* as in its class */
	u32 cccr; /* Pentium 4 */
	u8 unit; /* Pentium 4: enum barepmu_p4_unit */
	u8 block; /* events of different blocks never compete for a counter or an ESCR */
	u8 extra_reg; /* enum bpmu_extra_reg */
	u8 variants; /* bitmap of those that can hold extra */
	u8 variant; /* the one that select is for */
};

struct bpmu_place {
	u8 counter; /* or BAREPMU_NO_COUNTER */
	u8 variant; /* which of several equivalent extra registers */
};

struct bpmu_assignment {
	const struct bpmu_hw_event *hw;
	u64 counters; /* hw->counters, or fewer */
	struct bpmu_place place;
};

struct bpmu_fault {
	u32 reason; /* enum barepmu_reason */
	u32 events; /* bpmu_assign(): bitmap of the events at fault */
	u64 value; /* as in struct barepmu_refusal, but a event's number in place of an event's */
};

/**
 * bpmu_typical_id() - what a retail part would report, to describe a CPU that is not at hand
 * @id: vendor, family, model, stepping and smt are read, and the rest is filled in
 *
 * An unknown model gets the counters that every recent part of its vendor has.
 */
void bpmu_typical_id(struct bpmu_cpu_id *id);

/**
 * bpmu_describe() - derive the rules of a PMU
 * @id: the CPU
 * @model: the result; its family is NONE if the CPU has no PMU that can be driven
 */
void bpmu_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model);

/**
 * bpmu_encode() - check an untrusted hardware event and encode it for one class
 * @model: the PMU
 * @cpu_class: index into @model->classes
 * @event: the request
 * @split: keep to this sibling's half of the general counters, where the model has halves
 * @hw: the result
 * @fault: why not
 *
 * Return: whether the event is acceptable. It is so, with no counters, on a class whose core type
 * the event leaves out, and on one that lacks the counters for it if another class has them.
 */
bool bpmu_encode(const struct bpmu_model *model, unsigned int cpu_class,
		 const struct barepmu_event *event, bool split, struct bpmu_hw_event *hw,
		 struct bpmu_fault *fault);

/**
 * bpmu_assign() - put events on the counters together
 * @events: the events; those that have a place keep it
 * @nr: how many, at most BPMU_MAX_LIVE
 * @fault: why not
 *
 * Finds a placement whenever there is one, in bounded time and little stack, and prefers counters
 * that later events are least likely to need. Events that have no counters are passed over.
 * Safe in any context.
 *
 * Return: whether all fit. If not, @events is unchanged.
 */
bool bpmu_assign(struct bpmu_assignment *events, unsigned int nr, struct bpmu_fault *fault);

/* The cache that a PEBS record's data @source names, for an event with these @traits. */
enum barepmu_level bpmu_intel_level(unsigned int traits, u64 source);

/* The counters that a placed event occupies: its own, and the other half of a merged pair. */
static inline u64 bpmu_footprint(const struct bpmu_hw_event *hw, unsigned int counter)
{
	return (hw->traits & BPMU_TRAIT_PAIR ? 3ULL : 1ULL) << counter;
}

/* The operand of rdpmc for a counter. */
static inline u32 bpmu_selector(unsigned int counter)
{
	return counter < BAREPMU_FIXED_BASE ? counter : 0x40000000 + counter - BAREPMU_FIXED_BASE;
}

#endif /* BAREPMU_RULES_H */
