/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The form of the tables that describe Intel's cores. */
#ifndef BAREPMU_INTEL_H
#define BAREPMU_INTEL_H

#include "family.h"

/* bpmu_intel_rule.flags. The lower half is BPMU_TRAIT_*. */
#define RULE_TRAITS 0xffffU
#define RULE_PEBS_ONLY (1U << 16) /* it does not count unless PEBS is armed */
#define RULE_CORRUPTS (1U << 17) /* it leaks into the sibling's counter of the same number */
#define RULE_FIXED_0 (1U << 18) /* it is another name for fixed counter 0 */
#define RULE_PERIOD_128 (1U << 19)

/*
 * It applies to events first to last whose other select bits, under mask, equal bits. Of a list,
 * the first that applies counts. A list ends with a rule that has no last, and may go on elsewhere.
 */
struct bpmu_intel_rule {
	u8 first, last;
	u16 counters; /* general ones; 0 if the event needs a register that is not supported */
	u32 bits, mask;
	u32 flags;
	const struct bpmu_intel_rule *then;
};

/* The event that uses each variant of an extra register, and the bits that may be set there. Ends with no register. */
struct bpmu_intel_extra {
	u8 extra_reg;
	u16 code[2];
	u64 valid[2];
};

/* Which counters spread their samples evenly over instructions. */
enum bpmu_intel_dist {
	DIST_NONE,
	DIST_PREC_DIST, /* the one that counts INST_RETIRED.PREC_DIST */
	DIST_ANY, /* fixed counter 0 for instructions, and any for other events */
	DIST_COUNTER_0, /* fixed counter 0 for instructions, and counter 0 for other events */
};

/* bpmu_intel_core.quirks */
#define QUIRK_CORRUPTS (1U << 0) /* it has rules with RULE_CORRUPTS */
#define QUIRK_NEHALEM (1U << 1) /* siblings share extra registers; selects need flushing */
#define QUIRK_DIST_128 (1U << 2) /* even distribution needs a period of 128 */
#define QUIRK_HIDDEN_COUNTERS (1U << 3) /* in a hybrid, leaf 0xa shows the small core's */

/* What a retail part reports. */
struct bpmu_intel_typical {
	u8 version, width;
	u8 general, general_without_smt;
	u8 fixed; /* bitmap */
	u16 capabilities;
};

struct bpmu_intel_core {
	const struct bpmu_intel_rule *rules;
	const struct bpmu_intel_extra *extras;
	/* The events that PEBS can sample, and where. Adaptive PEBS can sample the rest, too. */
	const struct bpmu_intel_rule *precise;
	u8 dist; /* enum bpmu_intel_dist */
	u8 min_period;
	u8 quirks;
	struct bpmu_intel_typical typical;
};

/* The table of a core type of this CPU: NULL if it has none, the architectural one if unknown. */
const struct bpmu_intel_core *bpmu_intel_core(const struct bpmu_cpu_id *id, unsigned int type);

extern const struct bpmu_intel_core bpmu_intel_architectural;

#endif /* BAREPMU_INTEL_H */
