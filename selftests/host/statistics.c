// SPDX-License-Identifier: GPL-2.0
/* The library's totals, estimates and statistics, at values that no short run reaches. */
#include <barepmu.h>
#include <errno.h>
#include <math.h>

#include <kselftest_harness.h>

#define MS 1000000ULL
#define DAY (86400000 * MS)
#define VALUE(count, enabled, running) ((struct barepmu_value){ count, enabled, running })

static struct barepmu_result finish(struct barepmu_total *total)
{
	struct barepmu_result result;

	if (barepmu_total_end_run(total) || barepmu_total_result(total, &result, sizeof(result)))
		abort();
	barepmu_total_free(total);
	return result;
}

static struct barepmu_result sum_with(unsigned int flags, uint32_t gaps, struct barepmu_value first,
				      struct barepmu_value second)
{
	struct barepmu_total *total = barepmu_total_new(flags);

	barepmu_total_add(total, &first, gaps);
	barepmu_total_add(total, &second, gaps);
	return finish(total);
}

/* Returns the result of one multiplexed event, summed over two CPUs. */
static struct barepmu_result sum_of(struct barepmu_value first, struct barepmu_value second)
{
	return sum_with(0, BAREPMU_GAP_TURNS, first, second);
}

TEST(an_exact_count_keeps_every_bit)
{
	struct barepmu_result result = sum_of(VALUE(UINT64_MAX - 3, DAY, DAY), VALUE(2, DAY, DAY));

	EXPECT_EQ(UINT64_MAX - 1, result.count);
	EXPECT_EQ(0, result.flags);
	EXPECT_EQ(0, result.gaps);
}

TEST(each_cpu_is_scaled_by_its_own_times)
{
	struct barepmu_result result = sum_of(VALUE(1000, 100, 10), VALUE(9, 100, 90));

	EXPECT_EQ(10010, result.count);
	EXPECT_EQ(1009, result.sum.count);
	EXPECT_TRUE(result.flags & BAREPMU_RESULT_ESTIMATED);
}

TEST(a_cpu_that_had_no_turn_is_taken_to_be_like_the_rest)
{
	EXPECT_EQ(4000, sum_of(VALUE(1000, 100, 50), VALUE(0, 100, 0)).count);
}

TEST(an_estimate_neither_overflows_nor_goes_negative)
{
	EXPECT_EQ(1ULL << 52, sum_of(VALUE(1ULL << 50, 4 * DAY, DAY), VALUE(0, 0, 0)).count);
	EXPECT_EQ(UINT64_MAX, sum_of(VALUE(1ULL << 50, DAY, 1), VALUE(0, 0, 0)).count);
	EXPECT_EQ(UINT64_MAX, sum_of(VALUE(1ULL << 50, DAY, 1), VALUE(1ULL << 50, DAY, 1)).count);
}

TEST(no_time_on_a_counter_is_not_a_count_of_zero)
{
	struct barepmu_result result = sum_of(VALUE(0, 100, 0), VALUE(0, 0, 0));

	EXPECT_EQ(BAREPMU_RESULT_NOT_COUNTED, result.flags);
	EXPECT_EQ(BAREPMU_GAP_TURNS, result.gaps);
	EXPECT_EQ(1, result.runs);
}

TEST(only_a_wait_for_a_turn_is_made_up_for)
{
	static const uint32_t cases[][2] = {
		{ 0, 0 },
		{ 0, BAREPMU_GAP_CONFINED },
		{ 0, BAREPMU_GAP_TURNS | BAREPMU_GAP_CORE_TYPE },
		{ 0, BAREPMU_GAP_TURNS | BAREPMU_GAP_GUEST },
		{ BAREPMU_TOTAL_UNSCALED, BAREPMU_GAP_TURNS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct barepmu_result result = sum_with(cases[i][0], cases[i][1],
							VALUE(1000, 100, 10), VALUE(0, 100, 0));

		EXPECT_EQ(1000, result.count);
		EXPECT_EQ(BAREPMU_RESULT_PARTIAL, result.flags);
	}
}

TEST(an_estimate_is_rough_at_each_documented_limit)
{
	static const struct {
		struct barepmu_value first, second;
		uint32_t rough;
	} cases[] = {
		{ { 100, 80 * MS, 40 * MS }, {}, 0 },
		{ { 100, 80 * MS, 40 * MS - 1 }, {}, BAREPMU_RESULT_ROUGH },
		{ { 99, 80 * MS, 40 * MS }, {}, BAREPMU_RESULT_ROUGH },
		{ { 5, 51, 50 }, {}, 0 },
		{ { 5, 52, 50 }, {}, BAREPMU_RESULT_ROUGH },
		{ { 100, 90 * MS, 40 * MS }, { 0, 10 * MS, 0 }, 0 },
		{ { 100, 90 * MS, 40 * MS }, { 0, 11 * MS, 0 }, BAREPMU_RESULT_ROUGH },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t flags = sum_of(cases[i].first, cases[i].second).flags;

		EXPECT_EQ(BAREPMU_RESULT_ESTIMATED | cases[i].rough, flags)
		TH_LOG("case %zu", i);
	}
}

TEST(a_run_without_a_turn_is_no_zero_in_the_mean_and_makes_it_rough)
{
	struct barepmu_total *total = barepmu_total_new(0);
	struct barepmu_result result;

	barepmu_total_add(total, &VALUE(0, DAY, 0), BAREPMU_GAP_TURNS);
	ASSERT_EQ(0, barepmu_total_end_run(total));
	EXPECT_EQ(0, barepmu_series_length(barepmu_total_series(total)));
	barepmu_total_add(total, &VALUE(1000, 2 * DAY, DAY), BAREPMU_GAP_TURNS);
	result = finish(total);
	EXPECT_EQ(2000, result.count);
	EXPECT_EQ(2, result.runs);
	EXPECT_EQ(BAREPMU_RESULT_ESTIMATED | BAREPMU_RESULT_ROUGH, result.flags);
}

static struct barepmu_summary summarize(uint64_t base, const uint64_t *above, size_t nr)
{
	struct barepmu_series *series = barepmu_series_new();
	struct barepmu_summary summary;

	for (size_t i = 0; i < nr; i++)
		if (barepmu_series_add(series, base + above[i]) ||
		    barepmu_series_figure(series, i) != base + above[i])
			abort();
	if (barepmu_series_summarize(series, &summary, sizeof(summary)))
		abort();
	barepmu_series_free(series);
	return summary;
}

TEST(statistics_hold_for_large_counts_that_differ_little)
{
	static const uint64_t base = 1ULL << 60, above[] = { 9, 1, 1, 1 };
	struct barepmu_summary summary = summarize(base, above, ARRAY_SIZE(above));

	EXPECT_EQ(base + 1, summary.min);
	EXPECT_EQ(base + 9, summary.max);
	EXPECT_EQ(base + 1, summary.median);
	EXPECT_EQ(base + 3, summary.mean);
	EXPECT_TRUE(summary.deviation == 4);

	summary = summarize(UINT64_MAX - 1, (uint64_t[]){ 1, 0 }, 2);
	EXPECT_EQ(UINT64_MAX, summary.median);
	EXPECT_EQ(UINT64_MAX, summary.mean);
	EXPECT_TRUE(summary.median_rest == -0.5 && summary.mean_rest == -0.5);
}

TEST(statistics_agree_with_their_definitions)
{
	unsigned int seed = 1;

	for (int round = 0; round < 1000; round++) {
		size_t nr = 2 + rand_r(&seed) % 38, below = 0, above = 0;
		double sum = 0, squares = 0, median;
		struct barepmu_summary summary;
		uint64_t figures[40];

		for (size_t i = 0; i < nr; i++) {
			figures[i] = rand_r(&seed) % 1000;
			sum += figures[i];
			squares += figures[i] * figures[i];
		}
		summary = summarize(0, figures, nr);
		median = summary.median + summary.median_rest;
		for (size_t i = 0; i < nr; i++) {
			below += figures[i] < median;
			above += figures[i] > median;
		}
		ASSERT_TRUE(below <= nr / 2 && above <= nr / 2);
		ASSERT_TRUE(fabs(summary.mean + summary.mean_rest - sum / nr) < 1e-9);
		ASSERT_TRUE(fabs(summary.mean_rest) <= 0.5);
		ASSERT_TRUE(fabs(summary.deviation - sqrt((squares - sum * sum / nr) / (nr - 1))) <
			    1e-6);
	}
}

TEST(a_newer_caller_gets_zeros_in_the_fields_that_the_library_lacks)
{
	struct barepmu_total *total = barepmu_total_new(0);
	uint64_t room[16];

	memset(room, 0xff, sizeof(room));
	EXPECT_EQ(0, barepmu_total_result(total, (void *)room, BAREPMU_RESULT_SIZE_VER0));
	EXPECT_EQ(UINT64_MAX, room[BAREPMU_RESULT_SIZE_VER0 / 8]);
	EXPECT_EQ(0, barepmu_series_summarize(NULL, (void *)room, sizeof(room)));
	EXPECT_EQ(0, room[0]);
	EXPECT_EQ(0, room[15]);
	EXPECT_EQ(-EINVAL, barepmu_total_result(total, (void *)room, 40));
	EXPECT_EQ(-EINVAL, barepmu_series_summarize(NULL, (void *)room, 56));
	barepmu_total_free(total);
}

TEST(null_and_unknown_flags_are_refused)
{
	struct barepmu_error error;

	EXPECT_EQ(NULL, barepmu_total_new(1U << 31));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(-EINVAL, barepmu_total_add(NULL, &VALUE(0, 0, 0), 0));
	EXPECT_EQ(-EINVAL, barepmu_total_end_run(NULL));
	EXPECT_EQ(-EINVAL, barepmu_series_add(NULL, 1));
	EXPECT_EQ(-EINVAL, barepmu_read_gaps(NULL, 0, NULL));
	EXPECT_EQ(NULL, barepmu_passes_plan(NULL, NULL, &error));
	EXPECT_EQ(EINVAL, error.code);
	EXPECT_EQ(NULL, barepmu_passes_events(NULL, 0));
	EXPECT_EQ(SIZE_MAX, barepmu_passes_index(NULL, 0, 0));
	barepmu_passes_free(NULL);
	barepmu_series_free(NULL);
	barepmu_total_free(NULL);
}

TEST_HARNESS_MAIN
