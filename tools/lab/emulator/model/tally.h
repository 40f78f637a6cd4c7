/* SPDX-License-Identifier: GPL-2.0 */
/* What translated code records about the instructions that it retires. */
#ifndef LAB_TALLY_H
#define LAB_TALLY_H

#include "hooks.h"

/* A context is ring 0 or the other rings, in the host or in an SVM guest. */
#define CONTEXT_USER 1
#define CONTEXT_GUEST 2
#define CONTEXTS 4

/* Sets of contexts. */
#define IN_KERNEL 0x5
#define IN_USER 0xa
#define IN_HOST 0x3
#define IN_GUEST 0xc

enum tally_field {
	TALLY_INSNS,
	TALLY_BRANCHES,
	TALLY_LOADS,
	TALLY_FLDCW,
	TALLY_FIELDS,
};

/*
 * A packed tally has 16 bits per field, so that a block updates all of them with one addition.
 * It runs freely: the difference of two readings is exact while they are less than 2^16
 * instructions apart, which a limit at most TALLY_HORIZON ahead ensures.
 */
#define TALLY_ONE(field) (1ULL << 16 * (field))
#define TALLY_HORIZON 30000

struct tally {
	uint64_t retired[CONTEXTS]; /* packed; written by this CPU alone */
	uint64_t partial[CONTEXTS]; /* what the running block has retired, should it be left now */
	uint16_t limit[CONTEXTS]; /* a block that would pass this calls helper_lab_limit() first */
	uint64_t address; /* the data access of the last block's first instruction */
	uint32_t access; /* enum lab_access */
	struct pmu *pmu;
};

static inline struct tally *tally_of(CPUX86State *env)
{
	QEMU_BUILD_BUG_ON(sizeof(struct tally) > sizeof(env->lab_tally));
	return (struct tally *)env->lab_tally;
}

static inline unsigned int context_of(uint32_t hflags)
{
	return (hflags & HF_CPL_MASK ? CONTEXT_USER : 0) |
	       (hflags & HF_GUEST_MASK ? CONTEXT_GUEST : 0);
}

#endif
