// SPDX-License-Identifier: GPL-2.0
/* sources: tools/cli/stat/results.c tools/cli/stat/reading.c tools/cli/stat/metrics.c */
/* sources: tools/cli/cli.c tools/cli/text.c */
/* The arithmetic of barepmu stat, at values that no short run reaches. */
#include <kselftest_harness.h>

#include "tools/cli/stat/stat.h"

#define DAY (86400 * NSEC_PER_SEC)

/* The line for one multiplexed event, summed over two CPUs. */
static struct line sum_of(struct barepmu_value first, struct barepmu_value second)
{
	static struct event event;
	static struct session session = { .schedule = { .events = &event, .nr_events = 1 },
					  .multiplexed = true };
	struct source sources[] = { { .who.id = 0, .values = &first },
				    { .who.id = 1, .values = &second } };
	struct reading now = { .sources = sources, .nr_sources = 2 };
	struct pass pass = { .events = (size_t[]){ 0 }, .nr_events = 1 };

	results_clear(&session);
	results_add(&session, &pass, &(struct reading){}, &now);
	return results_line(&session, 0);
}

#define VALUE(count, enabled, running) ((struct barepmu_value){ count, enabled, running })

TEST(an_exact_count_keeps_every_bit)
{
	struct line line = sum_of(VALUE(UINT64_MAX - 3, DAY, DAY), VALUE(2, DAY, DAY));

	EXPECT_EQ(UINT64_MAX - 1, line.summary.rounded_mean);
	EXPECT_FALSE(line.estimated);
}

TEST(each_cpu_is_scaled_by_its_own_times)
{
	struct line line = sum_of(VALUE(1000, 100, 10), VALUE(9, 100, 90));

	EXPECT_EQ(10010, line.summary.rounded_mean);
	EXPECT_EQ(1009, line.value.count);
	EXPECT_TRUE(line.estimated);
}

TEST(a_cpu_that_had_no_turn_is_taken_to_be_like_the_rest)
{
	EXPECT_EQ(4000, sum_of(VALUE(1000, 100, 50), VALUE(0, 100, 0)).summary.rounded_mean);
}

TEST(an_estimate_neither_overflows_nor_goes_negative)
{
	EXPECT_EQ(1ULL << 52,
		  sum_of(VALUE(1ULL << 50, 4 * DAY, DAY), VALUE(0, 0, 0)).summary.rounded_mean);
	EXPECT_EQ(UINT64_MAX,
		  sum_of(VALUE(1ULL << 50, DAY, 1), VALUE(0, 0, 0)).summary.rounded_mean);
}

TEST(no_time_on_a_counter_is_not_a_count_of_zero)
{
	struct line line = sum_of(VALUE(0, 100, 0), VALUE(0, 0, 0));

	EXPECT_EQ(0, line.counts->nr);
	EXPECT_FALSE(line.estimated);
	EXPECT_EQ(NULL, line.metric_unit);
}

TEST(statistics_hold_for_large_counts_that_differ_little)
{
	static const uint64_t base = 1ULL << 60, above[] = { 9, 1, 1, 1 };
	struct series series = {};
	struct summary summary;

	for (size_t i = 0; i < ARRAY_SIZE(above); i++)
		series_add(&series, base + above[i]);
	summary = series_summary(&series);
	EXPECT_EQ(base + 1, summary.min);
	EXPECT_EQ(base + 9, summary.max);
	EXPECT_TRUE(summary.median == base + 1);
	EXPECT_EQ(base + 3, summary.rounded_mean);
	EXPECT_TRUE(summary.deviation == 4);
	free(series.values);
}

TEST_HARNESS_MAIN
