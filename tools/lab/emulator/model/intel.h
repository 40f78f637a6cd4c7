/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the parts of Intel's architectural PMU. */
#ifndef LAB_INTEL_H
#define LAB_INTEL_H

#include "select.h"

#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ADAPTIVE BIT_ULL(34)
#define SELECT_EQUAL BIT_ULL(36)
#define SELECT_UMASK2 BITS(47, 40)

/* Each fixed counter's four bits of IA32_FIXED_CTR_CTRL, and one more in the upper half. */
#define FIXED_OS BIT(0)
#define FIXED_USR BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_INT BIT(3)
#define FIXED_ADAPTIVE BIT_ULL(32)

#define STATUS_PEBS_BUFFER BIT_ULL(62)

#define CAPABILITY_FULL_WIDTH BIT(13)
#define CAPABILITY_ADAPTIVE_PEBS BIT(14)
#define CAPABILITY_METRICS BIT(15)

enum rule_flag {
	RULE_FILTERED = BIT(0), /* matches only with a cmask */
	RULE_ALONE = BIT(1), /* no other general counter of the thread */
	RULE_ALONE_IN_CORE = BIT(2), /* nor a fixed one, nor a general one of the sibling */
	RULE_OFFCORE_0 = BIT(3),
	RULE_OFFCORE_1 = BIT(4),
	RULE_FRONT_END = BIT(5),
	RULE_LATENCY = BIT(6),
	RULE_NEEDS_PEBS = BIT(7),
	RULE_INSNS = BIT(8), /* another way to count instructions */
};

#define ANY_UMASK (-1)

/* What is special about some events. The first match counts; a row without counters ends a list. */
struct event_rule {
	uint8_t first, last; /* event numbers */
	int16_t umask;
	uint16_t counters;
	uint16_t flags;
};

static inline uint32_t general_counters(const struct pmu *pmu)
{
	const struct chip *chip = pmu->chip;

	return sibling_of(pmu) ? chip->general : chip->general | chip->general_without_smt;
}

static inline uint64_t fixed_control(const struct pmu *pmu, unsigned int index)
{
	return pmu->intel.fixed_control >> 4 * (index - FIXED_BASE) & (0xf | FIXED_ADAPTIVE);
}

static inline unsigned int pebs_format(const struct chip *chip)
{
	return extract64(chip->capabilities, 8, 4);
}

/* intel_events.c */
void intel_configure(struct pmu *pmu);
bool intel_counts_latency(const struct pmu *pmu, unsigned int index);

/* pebs.c */
uint64_t pebs_enable_bits(const struct pmu *pmu);
const char *pebs_misuse(const struct pmu *pmu, unsigned int index);
void pebs_capture(struct pmu *pmu, uint64_t counters, const struct retirement *insn);

#endif
