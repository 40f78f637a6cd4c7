// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Which cache a load's data came from, by the numbers that each Intel core has for that in PEBS. */
#include "family.h"

#define L1 BAREPMU_LEVEL_L1
#define FILL BAREPMU_LEVEL_FILL_BUFFER
#define L2 BAREPMU_LEVEL_L2
#define L3 BAREPMU_LEVEL_L3

/* From Panther Cove and Arctic Wolf on, the numbers have other meanings after an L2 miss. */
#define L2_MISS BIT(8)

/* clang-format off */
static const u8 nehalem[16] = { [1] = L1, FILL, L2, L3, L3, L3, L3 };
static const u8 lion_cove[16] = { [1] = L1, L1, FILL, [5] = L2, [8] = L3, [12] = L3, L3 };
static const u8 panther_cove[16] = { [1] = L1, L1, FILL, L2, [7] = L2, L2, L2, L2 };
static const u8 arctic_wolf[16] = { [1] = L1, FILL, L2, L2, L2 };
static const u8 beyond_l2[16] = { [2] = L3, L3, L3, L3, L3 };
/* clang-format on */

enum barepmu_level bpmu_intel_level(unsigned int traits, u64 source)
{
	unsigned int number = source & 0xf;

	switch (traits & BPMU_TRAIT_LEVELS) {
	case BPMU_LEVELS_NEHALEM:
		return nehalem[number];
	case BPMU_LEVELS_LION_COVE:
		return source & 0xf0 ? BAREPMU_LEVEL_UNKNOWN : lion_cove[number];
	case BPMU_LEVELS_PANTHER_COVE:
		return source & L2_MISS ? beyond_l2[number] : panther_cove[number];
	case BPMU_LEVELS_ARCTIC_WOLF:
		return source & L2_MISS ? beyond_l2[number] : arctic_wolf[number];
	default:
		return BAREPMU_LEVEL_UNKNOWN;
	}
}
