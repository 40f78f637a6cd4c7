// SPDX-License-Identifier: GPL-2.0
/* The search behind barepmu_passes_plan(), against brute force. */
#include <stdint.h>

#include <kselftest_harness.h>

#include "tools/userlib/packing.h"

#define MAX_ITEMS 9

/* Groups of events that need so many counters, some pairs of which exclude each other. */
struct problem {
	size_t nr;
	int counters;
	int sizes[MAX_ITEMS];
	unsigned int enemies[MAX_ITEMS];
};

static bool set_fits(const struct problem *problem, unsigned int set)
{
	int used = 0;

	for (size_t i = 0; i < problem->nr; i++) {
		if (!(set & 1U << i))
			continue;
		if (set & problem->enemies[i])
			return false;
		used += problem->sizes[i];
	}
	return used <= problem->counters;
}

static bool fits(void *context, const size_t *bins, size_t bin)
{
	const struct problem *problem = context;
	unsigned int set = 0;

	for (size_t i = 0; i < problem->nr; i++)
		set |= (bins[i] == bin) << i;
	return set_fits(problem, set);
}

static size_t brute_force(const struct problem *problem)
{
	size_t fewest[1 << MAX_ITEMS] = {};
	unsigned int all = (1U << problem->nr) - 1;

	for (unsigned int set = 1; set <= all; set++) {
		fewest[set] = MAX_ITEMS;
		for (unsigned int part = set; part; part = (part - 1) & set)
			if (fewest[set & ~part] + 1 < fewest[set] && set_fits(problem, part))
				fewest[set] = fewest[set & ~part] + 1;
	}
	return fewest[all];
}

TEST(the_fewest_bins_are_found)
{
	unsigned int seed = 1, bettered = 0;

	for (int round = 0; round < 500; round++) {
		struct problem problem = { .nr = 1 + rand_r(&seed) % MAX_ITEMS, .counters = 6 };
		size_t bins[MAX_ITEMS], first_fit;
		struct bpmu_packing packing = { problem.nr, 1, 0, fits, &problem, bins, 0 };

		for (size_t i = 0; i < problem.nr; i++) {
			problem.sizes[i] = rand_r(&seed) % 5;
			if (i && rand_r(&seed) % 3 == 0)
				problem.enemies[i] = 1U << rand_r(&seed) % i;
		}

		/* With no budget there is still an answer. */
		bpmu_packing_solve(&packing);
		first_fit = packing.nr_bins;
		for (size_t i = 0; i < problem.nr; i++)
			ASSERT_TRUE(bins[i] < first_fit && fits(&problem, bins, bins[i]));

		packing.budget = 10000;
		ASSERT_TRUE(bpmu_packing_solve(&packing));
		ASSERT_EQ(brute_force(&problem), packing.nr_bins);
		for (size_t i = 0; i < problem.nr; i++)
			ASSERT_TRUE(bins[i] < packing.nr_bins && fits(&problem, bins, bins[i]));
		bettered += packing.nr_bins < first_fit;
	}
	EXPECT_GT(bettered, 10);
}

TEST_HARNESS_MAIN
