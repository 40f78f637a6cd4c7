// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The descriptions of AMD's cores, oldest first. Generic events have the codes that Linux 7.3 gives
 * them, but for the differences that docs/events.md lists.
 */
#include "shorthand.h"

/* Each unit of a family 15h core is wired to some of the counters, and some events to fewer. */
static u64 bulldozer_wiring(u64 config)
{
	static const u8 by_unit[16] = {
		0x38, 0x38, 0x3f, 0x3f, 0x3f, 0x3f, 0x07, 0x07, 0x07, 0x07, 0, 0, 0x3f, 0x07, 0, 0,
	};
	unsigned int event = AMD_EVENT(config), umask = (config & SELECT_UMASK) >> 8;
	bool several = umask & (umask - 1);

	switch (event) {
	case 0x000:
		return (umask & 0xf0) && (umask & 0x0f) ? 0x08 : 0x38;
	case 0x004:
		return several ? 0x08 : 0x38;
	case 0x031:
		return several ? 0 : 0x07;
	case 0x003:
	case 0x00b:
	case 0x00d:
	case 0x02d:
		return 0x08;
	case 0x02e:
		return 0x09;
	case 0x023:
	case 0x043:
	case 0x045:
	case 0x046:
	case 0x054:
	case 0x055:
		return 0x07;
	case 0x08f:
	case 0x187:
	case 0x188:
		return 0x01;
	case 0x1c0:
		return 0x38;
	case 0x0db ... 0x0df:
	case 0x1d6:
	case 0x1d8:
		return 0x3f;
	default:
		return by_unit[(event >> 4) & 0xf];
	}
}

/* The northbridge has counters of its own here, and its events count nothing on a core's. */
static u64 jaguar_wiring(u64 config)
{
	return (config & SELECT_EVENT) >= AMD_FIRST_NODE_EVENT ? 0 : BPMU_GENERAL_COUNTERS;
}

/* clang-format off */

/* Every AMD core has these generic events. */
static const struct bpmu_generic_code amd_generic[] = {
	GENERIC(CYCLES, 0x0076), GENERIC(INSTRUCTIONS, 0x00c0),
	GENERIC(BRANCHES, 0x00c2), GENERIC(BRANCH_MISSES, 0x00c3),
	CACHE(L1D, LOAD, 0x0040), CACHE(L1I, LOAD, 0x0080), CACHE(L1I, LOAD_MISS, 0x0081),
	CACHE(BPU, LOAD, 0x00c2), CACHE(BPU, LOAD_MISS, 0x00c3),
	{}
};

/* K8 to family 16h */

static const struct bpmu_generic_code k8_generic[] = {
	GENERIC(CACHE_REFERENCES, 0x077d), GENERIC(CACHE_MISSES, 0x077e),
	GENERIC(STALLED_FRONTEND, 0x00d0), GENERIC(STALLED_BACKEND, 0x00d1),
	CACHE(L1D, LOAD_MISS, 0x0141), CACHE(L1D, PREFETCH, 0x0267),
	CACHE(L1D, PREFETCH_MISS, 0x0167), CACHE(L1I, PREFETCH, 0x014b),
	CACHE(LLC, LOAD, 0x037d), CACHE(LLC, LOAD_MISS, 0x037e), CACHE(LLC, STORE, 0x017f),
	CACHE(DTLB, LOAD, 0x0040), CACHE(DTLB, LOAD_MISS, 0x0746),
	CACHE(ITLB, LOAD, 0x0080), CACHE(ITLB, LOAD_MISS, 0x0385),
	{}
};

const struct bpmu_core bpmu_k8 = {
	.pmu = BAREPMU_FAMILY_AMD,
	.quirks = QUIRK_NARROW_SELECT | QUIRK_NODE_EVENTS,
	.generic = { k8_generic, amd_generic },
	.typical = { .width = 48, .general = 4 },
};

/* Families 12h and 14h do not differ from family 10h. */
const struct bpmu_core bpmu_k10 = {
	.pmu = BAREPMU_FAMILY_AMD,
	.quirks = QUIRK_NODE_EVENTS,
	.generic = { k8_generic, amd_generic },
	.typical = { .width = 48, .general = 4, .ibs = true },
};

const struct bpmu_core bpmu_griffin = {
	.pmu = BAREPMU_FAMILY_AMD,
	.quirks = QUIRK_NODE_EVENTS,
	.generic = { k8_generic, amd_generic },
	.typical = { .width = 48, .general = 4 },
};

const struct bpmu_core bpmu_bulldozer = {
	.pmu = BAREPMU_FAMILY_AMD,
	.generic = { k8_generic, amd_generic },
	.typical = { .width = 48, .general = 6, .ibs = true },
	.wiring = bulldozer_wiring,
	.scarce = BIT(0) | BIT(3),
};

const struct bpmu_core bpmu_jaguar = {
	.pmu = BAREPMU_FAMILY_AMD,
	.generic = { k8_generic, amd_generic },
	.typical = { .width = 48, .general = 4, .ibs = true },
	.wiring = jaguar_wiring,
};

/* Zen */

/* Every Zen core has these, unless an earlier list says otherwise. */
static const struct bpmu_generic_code zen_generic[] = {
	GENERIC(CACHE_REFERENCES, 0xff60), GENERIC(CACHE_MISSES, 0x0964),
	GENERIC(STALLED_FRONTEND, 0x00a9),
	CACHE(L1D, LOAD_MISS, 0xc860), CACHE(L1D, PREFETCH, 0xff5a),
	CACHE(DTLB, LOAD, 0xff45), CACHE(DTLB, LOAD_MISS, 0xf045),
	CACHE(ITLB, LOAD, 0x0084), CACHE(ITLB, LOAD_MISS, 0xff85),
	{}
};

static const struct bpmu_generic_code zen1_generic[] = {
	GENERIC(STALLED_FRONTEND, 0x0287), GENERIC(STALLED_BACKEND, 0x0187),
	{}
};

static const struct bpmu_generic_code zen4_generic[] = {
	GENERIC(REF_CYCLES, 0x100000120),
	{}
};

const struct bpmu_core bpmu_zen1 = {
	.pmu = BAREPMU_FAMILY_AMD,
	.quirks = QUIRK_MERGE,
	.generic = { zen1_generic, zen_generic, amd_generic },
	.typical = { .width = 48, .general = 6, .ibs = true },
};

/* Zen 3 does not differ from Zen 2. */
const struct bpmu_core bpmu_zen2 = {
	.pmu = BAREPMU_FAMILY_AMD,
	.quirks = QUIRK_MERGE,
	.generic = { zen_generic, amd_generic },
	.typical = { .width = 48, .general = 6, .ibs = true },
};

/* Zen 5 and Zen 6 do not differ from Zen 4. */
const struct bpmu_core bpmu_zen4 = {
	.pmu = BAREPMU_FAMILY_AMD,
	.quirks = QUIRK_MERGE,
	.generic = { zen4_generic, zen_generic, amd_generic },
	.typical = { .version = 2, .width = 48, .general = 6, .ibs = true },
};

/* clang-format on */
