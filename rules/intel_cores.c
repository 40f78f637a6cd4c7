// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Which counters each Intel core allows an event, keyed by encoding. From Nehalem and Bonnell on,
 * the facts are those of Intel's published event lists (github.com/intel/perfmon, BSD-3-Clause).
 * Where Linux is stricter, or a list restricts only some forms of an event, the stricter rule holds.
 */
#include "intel.h"

#define ANY 0xffff

#define ALONE BPMU_TRAIT_TAKEN_ALONE
#define PEBS RULE_PEBS_ONLY
#define ADDRESS BPMU_TRAIT_ADDRESS
#define ACCESS (BPMU_TRAIT_ADDRESS | BPMU_TRAIT_SOURCE)
#define LOAD (ACCESS | BPMU_TRAIT_LATENCY)
#define OLD_LOAD (LOAD | BPMU_TRAIT_LATENCY_ENABLE)

/* clang-format off */
#define EVENTS(first, last, counters, flags) { first, last, counters, 0, 0, flags, NULL }
#define EVENT(event, counters, flags) EVENTS(event, event, counters, flags)
#define MATCH(code, mask, counters, flags) \
	{ (code) & 0xff, (code) & 0xff, counters, (code) & ~0xffU, (mask) & ~0xffU, flags, NULL }
/* An event with one unit mask, however it is filtered; and with one filter. */
#define CODE(code, counters, flags) MATCH(code, SELECT_CODE, counters, flags)
#define EXACTLY(code, counters, flags) MATCH(code, SELECT_CODE | SELECT_FILTERS, counters, flags)
#define THEN(rules) { 0, 0, 0, 0, 0, 0, rules }
#define END THEN(NULL)

#define OFFCORE(code0, valid0, code1, valid1) \
	{ BPMU_EXTRA_OFFCORE, { code0, code1 }, { valid0, valid1 } }
#define OFFCORE_B7_BB(valid) OFFCORE(0x01b7, valid, 0x01bb, valid)
#define OFFCORE_2A_2B(valid) OFFCORE(0x012a, valid, 0x012b, valid)
#define OFFCORE_ATOM(valid0, valid1) OFFCORE(0x01b7, valid0, 0x02b7, valid1)
#define LATENCY(code) { BPMU_EXTRA_LATENCY, { code, 0 }, { 0xffff, 0 } }
#define FRONTEND(code, valid) { BPMU_EXTRA_FRONTEND, { code, 0 }, { valid, 0 } }
#define NO_MORE { BPMU_EXTRA_NONE, { 0, 0 }, { 0, 0 } }

static const struct bpmu_intel_rule no_rules[] = { END };
static const struct bpmu_intel_extra no_extras[] = { NO_MORE };

/* Core 2 */

static const struct bpmu_intel_rule core2_rules[] = {
	EVENT(0x10, 0x1, 0), EVENTS(0x11, 0x13, 0x2, 0), EVENT(0x14, 0x1, 0),
	EVENT(0x18, 0x1, 0), EVENT(0x19, 0x2, 0), EVENT(0xa1, 0x1, 0),
	EVENT(0xc9, 0x1, 0), EVENT(0xcb, 0x1, 0),
	END
};

static const struct bpmu_intel_rule core2_precise[] = {
	CODE(0x00c0, 0x1, 0), CODE(0xfec1, 0x1, 0), CODE(0x00c5, 0x1, 0),
	CODE(0x1fc7, 0x1, 0), EVENT(0xcb, 0x1, 0),
	END
};

/* Nehalem and Westmere */

static const struct bpmu_intel_rule nehalem_rules[] = {
	CODE(0x100b, 0x8, PEBS), EVENTS(0x40, 0x43, 0x3, 0), EVENT(0x48, 0x3, 0),
	EVENTS(0x4c, 0x4e, 0x3, 0), EVENTS(0x51, 0x53, 0x3, 0), EVENT(0x63, 0x3, 0),
	CODE(0x01b7, 0x4, 0), EXACTLY(0x108001c0, ANY, PEBS),
	END
};

static const struct bpmu_intel_rule westmere_rules[] = {
	CODE(0x100b, 0x8, PEBS), EVENTS(0x4c, 0x4e, 0x3, 0), EVENTS(0x51, 0x52, 0x3, 0),
	EVENT(0x60, 0x1, 0), EVENT(0x63, 0x3, 0), EVENT(0xb3, 0x1, 0),
	EXACTLY(0x108001c0, ANY, PEBS),
	END
};

static const struct bpmu_intel_rule westmere_ex_rules[] = {
	CODE(0x01b7, 0x4, 0), CODE(0x01bb, 0, 0),
	THEN(westmere_rules)
};

static const struct bpmu_intel_rule nehalem_precise[] = {
	CODE(0x100b, 0xf, OLD_LOAD), CODE(0x010c, 0xf, 0), EVENT(0x0f, 0xf, 0),
	EVENT(0xc0, 0xf, 0), EVENT(0xc2, 0xf, 0), EVENTS(0xc4, 0xc5, 0xf, 0),
	EVENT(0xc7, 0xf, 0), CODE(0x20c8, 0xf, 0), EVENT(0xcb, 0xf, 0), EVENT(0xf7, 0xf, 0),
	END
};

static const struct bpmu_intel_extra nehalem_extras[] = {
	OFFCORE(0x01b7, 0xffff, 0, 0), LATENCY(0x100b), NO_MORE
};

static const struct bpmu_intel_extra westmere_extras[] = {
	OFFCORE_B7_BB(0xffff), LATENCY(0x100b), NO_MORE
};

/* Sandy Bridge to Skylake. Counters 4 to 7 appear when SMT is off, and cannot count everything. */

static const struct bpmu_intel_rule bridge_rules[] = {
	CODE(0x010e, 0xf, 0), CODE(0x023c, 0xf, 0), CODE(0x0279, 0xf, 0), CODE(0x019c, 0xf, 0),
	EVENT(0xa3, 0xf, 0), EVENT(0xb7, 0xf, 0), EVENT(0xbb, 0xf, 0), CODE(0x01c2, 0xf, 0),
	CODE(0x04c4, 0xf, PEBS), CODE(0x04c5, 0xf, PEBS), CODE(0x1eca, 0xf, 0),
	EVENT(0xcd, 0x8, ALONE | PEBS), EVENTS(0xd0, 0xd3, 0xf, RULE_CORRUPTS),
	END
};

static const struct bpmu_intel_rule sandy_bridge_rules[] = {
	EVENT(0x48, 0x4, 0), MATCH(0x02a3, 0x0200, 0x4, 0),
	CODE(0x01c0, 0x2, BPMU_TRAIT_PMU_ALONE | PEBS), EVENT(0xd4, 0xf, 0),
	THEN(bridge_rules)
};

static const struct bpmu_intel_rule ivy_bridge_rules[] = {
	CODE(0x0148, 0x4, 0), MATCH(0x08a3, 0x0800, 0x4, 0), CODE(0x01b1, 0xf, 0),
	CODE(0x01c0, 0x2, PEBS),
	THEN(bridge_rules)
};

static const struct bpmu_intel_rule haswell_rules[] = {
	EVENT(0xbc, 0xf, 0), CODE(0x01c0, 0x2, PEBS | RULE_PERIOD_128), EVENT(0xc9, 0xf, 0),
	THEN(ivy_bridge_rules)
};

static const struct bpmu_intel_rule broadwell_rules[] = {
	CODE(0x03a0, 0xf, 0), EVENT(0xc7, 0xf, 0), EVENTS(0xd0, 0xd3, 0xf, 0),
	THEN(haswell_rules)
};

static const struct bpmu_intel_rule skylake_rules[] = {
	CODE(0x14a3, 0xf, 0), EVENT(0xb7, 0xf, 0), EVENT(0xbb, 0xf, 0),
	EXACTLY(0x0a8001c0, 0xd, PEBS), CODE(0x01c0, 0x2, PEBS),
	CODE(0x04c4, 0xf, PEBS), CODE(0x04c5, 0xf, PEBS), EVENT(0xc6, 0xf, ALONE),
	CODE(0x04c9, ANY, PEBS), EVENT(0xcd, 0xf, ALONE | PEBS), EVENTS(0xd0, 0xd4, 0xf, 0),
	END
};

static const struct bpmu_intel_rule bridge_precise[] = {
	EVENTS(0xc0, 0xc2, 0xf, 0), EVENTS(0xc4, 0xc5, 0xf, 0), CODE(0x01cd, 0x8, OLD_LOAD),
	CODE(0x02cd, 0x8, ACCESS | BPMU_TRAIT_STORE_ENABLE), EVENTS(0xd0, 0xd4, 0xf, 0),
	END
};

static const struct bpmu_intel_rule haswell_precise[] = {
	EVENTS(0xc0, 0xc2, 0xf, 0), EVENTS(0xc4, 0xc6, 0xf, 0), CODE(0x04c8, 0xf, 0),
	CODE(0x04c9, 0xf, 0), CODE(0x01cd, 0xf, OLD_LOAD), EVENTS(0xd0, 0xd4, 0xf, ADDRESS),
	END
};

static const struct bpmu_intel_extra bridge_extras[] = {
	OFFCORE_B7_BB(0x3f807f8fff), LATENCY(0x01cd), NO_MORE
};

static const struct bpmu_intel_extra haswell_extras[] = {
	OFFCORE_B7_BB(0x3fffff8fff), LATENCY(0x01cd), NO_MORE
};

static const struct bpmu_intel_extra skylake_extras[] = {
	OFFCORE_B7_BB(0x3fffff8fff), LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff17), NO_MORE
};

/* Ice Lake and later big cores */

static const struct bpmu_intel_rule sunny_cove_rules[] = {
	EXACTLY(0x01c0, 0, RULE_FIXED_0), CODE(0x01c6, ANY, ALONE), CODE(0x01cd, ANY, ALONE | PEBS),
	EVENTS(0x0b, 0x1e, ANY, 0), EVENT(0x2e, ANY, 0), EVENT(0x3c, ANY, 0),
	EVENTS(0x57, 0x5f, ANY, 0), EVENTS(0x8c, 0xa2, ANY, 0), MATCH(0x00a3, 0xeb00, ANY, 0),
	EVENTS(0xa4, 0xa7, ANY, 0), EVENTS(0xb1, 0xb6, ANY, 0), EVENTS(0xbe, 0xcf, ANY, 0),
	EVENTS(0xe7, 0xee, ANY, 0), EVENTS(0x01, 0xff, 0xf, 0),
	END
};

static const struct bpmu_intel_rule cove_rules[] = {
	CODE(0x04a4, 0x1, 0), CODE(0x08a4, 0x1, 0), CODE(0x40ad, ANY, ALONE),
	CODE(0x04c2, ANY, ALONE), EVENT(0xc6, ANY, ALONE), EVENTS(0xd0, 0xdf, 0xf, 0),
	END
};

static const struct bpmu_intel_rule golden_cove_rules[] = {
	EVENT(0x2e, ANY, 0), EVENT(0x3c, ANY, 0), EVENTS(0x01, 0x8f, 0xf, 0),
	MATCH(0x00a3, 0xeb00, ANY, 0), EVENT(0xa3, 0xf, 0), CODE(0x01cd, 0xfe, ALONE | PEBS),
	CODE(0x02cd, 0x1, 0), EVENT(0xce, 0x1, 0),
	THEN(cove_rules)
};

static const struct bpmu_intel_rule lion_cove_rules[] = {
	EVENT(0x20, 0xf, 0), EVENTS(0x2a, 0x2b, 0xf, 0), CODE(0x0148, 0x4, 0), CODE(0x0175, 0x4, 0),
	MATCH(0x08a3, 0x0800, 0x4, 0), CODE(0x10a4, 0x8, 0), CODE(0x01b1, 0x8, 0),
	CODE(0x01cd, 0x3fc, ALONE | PEBS), CODE(0x02cd, 0x3, 0), CODE(0x87d0, ANY, 0),
	THEN(cove_rules)
};

static const struct bpmu_intel_rule coyote_cove_rules[] = {
	EVENTS(0x2a, 0x2b, 0, 0), EVENT(0x46, 0xf, 0), CODE(0x0148, 0xf, 0), CODE(0x0275, 0xf, 0),
	EVENT(0xd6, 0, 0),
	THEN(lion_cove_rules)
};

static const struct bpmu_intel_rule sunny_cove_precise[] = {
	CODE(0x01cd, ANY, LOAD), EVENTS(0xd0, 0xd4, ANY, ADDRESS),
	END
};

/* A load's data source is wrong here unless an auxiliary event runs, so it is left out. */
static const struct bpmu_intel_rule golden_cove_precise[] = {
	EVENT(0xc0, 0xfe, 0), CODE(0x01cd, ANY, ADDRESS | BPMU_TRAIT_LATENCY),
	CODE(0x02cd, ANY, ACCESS), EVENTS(0xd0, 0xd4, ANY, ADDRESS),
	END
};

static const struct bpmu_intel_extra sunny_cove_extras[] = {
	OFFCORE_B7_BB(0x3fffffbfff), LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff17), NO_MORE
};

static const struct bpmu_intel_extra golden_cove_extras[] = {
	OFFCORE_2A_2B(0x3fffffffff), LATENCY(0x01cd), FRONTEND(0x01c6, 0x7fff1f),
	FRONTEND(0x40ad, 0x7), FRONTEND(0x04c2, 0x8), NO_MORE
};

static const struct bpmu_intel_extra redwood_cove_extras[] = {
	OFFCORE_2A_2B(0x3fffffffff), LATENCY(0x01cd), FRONTEND(0x02c6, 0x9),
	FRONTEND(0x03c6, 0x7fff1f), FRONTEND(0x40ad, 0x7), FRONTEND(0x04c2, 0x8), NO_MORE
};

static const struct bpmu_intel_extra lion_cove_extras[] = {
	OFFCORE_2A_2B(0xfffffffffff), LATENCY(0x01cd), FRONTEND(0x02c6, 0x9),
	FRONTEND(0x03c6, 0x7fff1f), FRONTEND(0x40ad, 0xf), FRONTEND(0x04c2, 0x8), NO_MORE
};

/*
 * Small cores. Up to Goldmont Plus the lists mark many events as needing PEBS, yet allow them on
 * counters that have none. They count without it.
 */

static const struct bpmu_intel_rule gracemont_rules[] = {
	CODE(0x05d0, 0x3, ALONE | PEBS), CODE(0x06d0, ANY, ALONE),
	END
};

static const struct bpmu_intel_rule darkmont_rules[] = {
	CODE(0x05d0, ANY, ALONE | PEBS), CODE(0x06d0, ANY, ALONE),
	END
};

static const struct bpmu_intel_rule arctic_wolf_rules[] = {
	EVENT(0xb7, 0, 0), CODE(0x05d0, 0, 0),
	END
};

static const struct bpmu_intel_rule bonnell_precise[] = {
	CODE(0x8110, 0x1, 0), CODE(0x8210, 0x1, 0), CODE(0x0282, 0x1, 0), CODE(0x80b0, 0x1, 0),
	EVENTS(0xc0, 0xcb, 0x1, 0),
	END
};

static const struct bpmu_intel_rule silvermont_precise[] = {
	EVENTS(0x03, 0x04, 0x1, 0), EVENT(0x13, 0x1, 0), EVENTS(0xc0, 0xc5, 0x1, 0),
	EVENTS(0xd0, 0xd1, 0x1, ADDRESS),
	END
};

static const struct bpmu_intel_rule tremont_precise[] = {
	CODE(0x05d0, ANY, LOAD), CODE(0x06d0, ANY, LOAD), EVENTS(0xd0, 0xd1, ANY, ADDRESS),
	END
};

static const struct bpmu_intel_extra silvermont_extras[] = {
	OFFCORE_ATOM(0x768005ffff, 0x368005ffff), NO_MORE
};

static const struct bpmu_intel_extra knights_extras[] = {
	OFFCORE_ATOM(0x799ffbb6e7, 0x399ffbffe7), NO_MORE
};

static const struct bpmu_intel_extra goldmont_extras[] = {
	OFFCORE_ATOM(0x760005ffbf, 0x360005ffbf), NO_MORE
};

static const struct bpmu_intel_extra tremont_extras[] = {
	OFFCORE_ATOM(0x800ff0ffffff9fff, 0xff0ffffff9fff), NO_MORE
};

static const struct bpmu_intel_extra gracemont_extras[] = {
	OFFCORE_ATOM(0x3fffffffff, 0x3fffffffff), LATENCY(0x05d0), NO_MORE
};

static const struct bpmu_intel_extra crestmont_extras[] = {
	OFFCORE_ATOM(0x800ff3ffffffffff, 0xff3ffffffffff), LATENCY(0x05d0),
	{ BPMU_EXTRA_SNOOP, { 0x0127, 0x0227 }, { ~0ULL, ~0ULL } }, NO_MORE
};

/*
 * The columns: rules, extra registers, precise events, even distribution, least period, quirks;
 * then a retail part's version, width, general counters with and without SMT, fixed counters and
 * IA32_PERF_CAPABILITIES.
 */
const struct bpmu_intel_core bpmu_intel_architectural = {
	no_rules, no_extras, no_rules, DIST_NONE, 0, 0, { 4, 48, 4, 4, 0x7, 0x2000 }
};

#define CORE(name, ...) static const struct bpmu_intel_core name = { __VA_ARGS__ }

CORE(core2, core2_rules, no_extras, core2_precise,
	DIST_NONE, 0, 0, { 2, 40, 2, 2, 0x7, 0x00c0 });
CORE(nehalem, nehalem_rules, nehalem_extras, nehalem_precise,
	DIST_NONE, 32, QUIRK_NEHALEM, { 3, 48, 4, 4, 0x7, 0x01c0 });
CORE(westmere, westmere_rules, westmere_extras, nehalem_precise,
	DIST_NONE, 0, QUIRK_NEHALEM, { 3, 48, 4, 4, 0x7, 0x01c0 });
CORE(westmere_ex, westmere_ex_rules, nehalem_extras, nehalem_precise,
	DIST_NONE, 0, QUIRK_NEHALEM, { 3, 48, 4, 4, 0x7, 0x01c0 });
CORE(sandy_bridge, sandy_bridge_rules, bridge_extras, bridge_precise,
	DIST_PREC_DIST, 0, QUIRK_CORRUPTS, { 3, 48, 4, 8, 0x7, 0x21c0 });
CORE(sandy_bridge_ep, sandy_bridge_rules, haswell_extras, bridge_precise,
	DIST_PREC_DIST, 0, QUIRK_CORRUPTS, { 3, 48, 4, 8, 0x7, 0x21c0 });
CORE(ivy_bridge, ivy_bridge_rules, bridge_extras, bridge_precise,
	DIST_PREC_DIST, 0, QUIRK_CORRUPTS, { 3, 48, 4, 8, 0x7, 0x21c0 });
CORE(ivy_bridge_ep, ivy_bridge_rules, haswell_extras, bridge_precise,
	DIST_PREC_DIST, 0, QUIRK_CORRUPTS, { 3, 48, 4, 8, 0x7, 0x21c0 });
CORE(haswell, haswell_rules, haswell_extras, haswell_precise,
	DIST_PREC_DIST, 32, QUIRK_CORRUPTS, { 3, 48, 4, 8, 0x7, 0x22c0 });
CORE(broadwell, broadwell_rules, haswell_extras, haswell_precise,
	DIST_PREC_DIST, 0, 0, { 3, 48, 4, 8, 0x7, 0x22c0 });
CORE(skylake, skylake_rules, skylake_extras, haswell_precise,
	DIST_PREC_DIST, 0, 0, { 4, 48, 4, 8, 0x7, 0x23c0 });
CORE(sunny_cove, sunny_cove_rules, sunny_cove_extras, sunny_cove_precise,
	DIST_ANY, 0, 0, { 5, 48, 8, 8, 0xf, 0x64c0 });
CORE(golden_cove, golden_cove_rules, golden_cove_extras, golden_cove_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128 | QUIRK_HIDDEN_COUNTERS, { 5, 48, 8, 8, 0xf, 0x64c0 });
CORE(redwood_cove, golden_cove_rules, redwood_cove_extras, golden_cove_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 5, 48, 8, 8, 0xf, 0x65c0 });
CORE(lion_cove, lion_cove_rules, lion_cove_extras, golden_cove_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 6, 48, 10, 10, 0xf, 0x66c0 });
CORE(coyote_cove, coyote_cove_rules, lion_cove_extras, golden_cove_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 6, 48, 8, 8, 0xf, 0x6fc0 });

CORE(bonnell, no_rules, no_extras, bonnell_precise,
	DIST_NONE, 0, 0, { 3, 40, 2, 2, 0x7, 0x00c0 });
CORE(silvermont, no_rules, silvermont_extras, silvermont_precise,
	DIST_NONE, 0, 0, { 3, 40, 2, 2, 0x7, 0x22c0 });
CORE(knights, no_rules, knights_extras, silvermont_precise,
	DIST_NONE, 0, 0, { 3, 40, 2, 2, 0x7, 0x22c0 });
CORE(goldmont, no_rules, goldmont_extras, silvermont_precise,
	DIST_COUNTER_0, 0, 0, { 4, 48, 4, 4, 0x7, 0x23c0 });
CORE(tremont, no_rules, tremont_extras, tremont_precise,
	DIST_COUNTER_0, 0, 0, { 5, 48, 4, 4, 0x7, 0x64c0 });
CORE(gracemont, gracemont_rules, gracemont_extras, tremont_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 5, 48, 6, 6, 0x7, 0x64c0 });
CORE(crestmont, gracemont_rules, crestmont_extras, tremont_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 5, 48, 8, 8, 0x7, 0x65c0 });
CORE(skymont, gracemont_rules, crestmont_extras, tremont_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 6, 48, 8, 8, 0x77, 0x66c0 });
CORE(darkmont, darkmont_rules, crestmont_extras, tremont_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 6, 48, 8, 8, 0x77, 0x6fc0 });
CORE(arctic_wolf, arctic_wolf_rules, no_extras, tremont_precise,
	DIST_COUNTER_0, 0, QUIRK_DIST_128, { 6, 48, 8, 8, 0x77, 0x6fc0 });

static const struct part {
	u8 family;
	u8 models[8];
	const struct bpmu_intel_core *cores[BAREPMU_MAX_CORE_TYPES];
} parts[] = {
	{ 6, { 0x0f, 0x16, 0x17, 0x1d }, { &core2 } },
	{ 6, { 0x1a, 0x1e, 0x1f, 0x2e }, { &nehalem } },
	{ 6, { 0x25, 0x2c }, { &westmere } },
	{ 6, { 0x2f }, { &westmere_ex } },
	{ 6, { 0x2a }, { &sandy_bridge } },
	{ 6, { 0x2d }, { &sandy_bridge_ep } },
	{ 6, { 0x3a }, { &ivy_bridge } },
	{ 6, { 0x3e }, { &ivy_bridge_ep } },
	{ 6, { 0x3c, 0x3f, 0x45, 0x46 }, { &haswell } },
	{ 6, { 0x3d, 0x47, 0x4f, 0x56 }, { &broadwell } },
	{ 6, { 0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, { &skylake } },
	{ 6, { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, { &sunny_cove } },
	{ 6, { 0x8f, 0xcf }, { &golden_cove } },
	{ 6, { 0xad, 0xae }, { &redwood_cove } },
	{ 6, { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, { &golden_cove, &gracemont } },
	{ 6, { 0xaa, 0xac, 0xb5 }, { &redwood_cove, &crestmont } },
	{ 6, { 0xbd, 0xc6 }, { &lion_cove, &skymont } },
	{ 6, { 0xc5 }, { &lion_cove, &skymont, &crestmont } },
	{ 6, { 0xcc, 0xd5, 0xe5 }, { &lion_cove, &darkmont } },
	{ 18, { 0x01, 0x03 }, { &coyote_cove, &arctic_wolf } },
	{ 6, { 0x1c, 0x26, 0x27, 0x35, 0x36 }, { &bonnell } },
	{ 6, { 0x37, 0x4a, 0x4c, 0x4d, 0x5a }, { &silvermont } },
	{ 6, { 0x57, 0x85 }, { &knights } },
	{ 6, { 0x5c, 0x5f, 0x7a }, { &goldmont } },
	{ 6, { 0x86, 0x96, 0x9c }, { &tremont } },
	{ 6, { 0xbe }, { &gracemont } },
	{ 6, { 0xaf, 0xb6 }, { &crestmont } },
	{ 6, { 0xdd }, { &darkmont } },
	{ 0, { 0 }, { &bpmu_intel_architectural } },
};

/* clang-format on */

static bool describes(const struct part *part, const struct bpmu_cpu_id *id)
{
	const u8 *model;

	for (model = part->models; *model; model++)
		if (part->family == id->family && *model == id->model)
			return true;
	return false;
}

const struct bpmu_intel_core *bpmu_intel_core(const struct bpmu_cpu_id *id, unsigned int type)
{
	const struct part *part = parts;

	while (part->family && !describes(part, id))
		part++;
	return part->cores[type];
}
