// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The descriptions of the Pentium 4's cores. The wiring that they all share is in p4.c. */
#include "shorthand.h"

/* clang-format off */

/* This counts the micro-ops that were replayed for the cause @metric and are of the kind @matrix. */
#define REPLAYS(metric, matrix) \
	0x12000200, .unit = BAREPMU_P4_CRU23, .replay_metric = REPLAY_TAG_UOPS | (metric), \
	.replay_matrix = (matrix)

/* Linux's instructions is this instr_retired, which counts fldcw twice, with the bogus ones added. */
static const struct bpmu_generic_code p4_generic[] = {
	GENERIC(CYCLES, 0x26000200, .unit = BAREPMU_P4_FSB),
	GENERIC(INSTRUCTIONS, 0x04000600, .unit = BAREPMU_P4_CRU01),
	GENERIC(BUS_CYCLES, 0x2e000600, CCCR_EDGE | CCCR_COMPARE, .unit = BAREPMU_P4_FSB),
	GENERIC(BRANCHES, 0x08003c00, .unit = BAREPMU_P4_TBPU),
	GENERIC(BRANCH_MISSES, 0x06000200, .unit = BAREPMU_P4_CRU01),
	GENERIC(CACHE_REFERENCES, 0x18007e00, .unit = BAREPMU_P4_BSU),
	GENERIC(CACHE_MISSES, 0x180e0000, .unit = BAREPMU_P4_BSU),
	CACHE(L1D, LOAD_MISS, REPLAYS(0x1, 0x1)), CACHE(LLC, LOAD_MISS, REPLAYS(0x2, 0x1)),
	CACHE(DTLB, LOAD_MISS, REPLAYS(0x4, 0x1)), CACHE(DTLB, STORE_MISS, REPLAYS(0x4, 0x2)),
	CACHE(ITLB, LOAD, 0x30000200, .unit = BAREPMU_P4_ITLB),
	CACHE(ITLB, LOAD_MISS, 0x30000400, .unit = BAREPMU_P4_ITLB),
	{}
};

/* This is instr_completed, which counts every instruction once. */
static const struct bpmu_generic_code prescott_generic[] = {
	GENERIC(INSTRUCTIONS, 0x0e000200, .unit = BAREPMU_P4_CRU23),
	{}
};

const struct bpmu_core bpmu_willamette = {
	.pmu = BAREPMU_FAMILY_P4,
	.generic = { p4_generic },
	.typical = { .width = 40, .general = 18 },
};

/* Late Willamettes do not differ from Northwood. */
const struct bpmu_core bpmu_northwood = {
	.pmu = BAREPMU_FAMILY_P4,
	.quirks = QUIRK_IQ_ESCRS,
	.generic = { p4_generic },
	.typical = { .width = 40, .general = 18 },
};

const struct bpmu_core bpmu_prescott = {
	.pmu = BAREPMU_FAMILY_P4,
	.quirks = QUIRK_INSTR_COMPLETED,
	.generic = { prescott_generic, p4_generic },
	.typical = { .width = 40, .general = 18 },
};

/* clang-format on */
