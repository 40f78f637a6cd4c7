// SPDX-License-Identifier: GPL-2.0
/* Passes, totals and statistics, used as a program would use them to measure its own code. */
#include <sys/resource.h>

#include "library.h"

/* No CPU has so many counters. */
#define EVENTS 24
#define RUNS 3

/* Returns instructions and branches in turn, each in a group of its own unless @flags is 0. */
static struct barepmu_events *many_events(unsigned int flags)
{
	char list[EVENTS * 16] = "";

	for (int i = 0; i < EVENTS; i++)
		strcat(list, i % 2 ? ",branches" : ",instructions");
	return barepmu_events_parse(list + 1, NULL, flags, NULL);
}

static void count_pass(CHECKS, const struct barepmu_passes *passes, size_t pass,
		       const struct barepmu_options *options, void (*work)(unsigned long),
		       unsigned long amount, struct barepmu_total **totals)
{
	struct barepmu *set = barepmu_open_events(barepmu_passes_events(passes, pass), options,
						  NULL);
	struct barepmu_read detail = { .size = sizeof(detail) };
	struct barepmu_value values[EVENTS];
	uint32_t gaps[EVENTS];

	ASSERT_EQ(0, barepmu_start(set));
	work(amount);
	ASSERT_EQ(0, barepmu_stop(set));
	ASSERT_EQ(0, barepmu_read_values(set, values, &detail));
	ASSERT_EQ(0, barepmu_read_gaps(set, detail.status, gaps));
	for (size_t i = 0; i < barepmu_nr_events(set); i++) {
		struct barepmu_total *total = totals[barepmu_passes_index(passes, pass, i)];

		ASSERT_EQ(0, barepmu_total_add(total, &values[i], gaps[i]));
		ASSERT_EQ(0, barepmu_total_end_run(total));
	}
	barepmu_close(set);
}

TEST(a_program_counts_more_events_than_fit_exactly_and_gets_statistics)
{
	static const unsigned long lengths[RUNS] = { 6 * LOOP, LOOP, 2 * LOOP };
	struct barepmu_total *totals[EVENTS];
	struct barepmu_passes *passes;
	struct barepmu_events *events;

	NEED_PMU();
	events = many_events(BAREPMU_PARSE_SPLIT);
	passes = barepmu_passes_plan(events, NULL, NULL);
	barepmu_events_free(events);
	ASSERT_GT(barepmu_passes_count(passes), 1);
	EXPECT_EQ(NULL, barepmu_passes_events(passes, barepmu_passes_count(passes)));
	EXPECT_EQ(SIZE_MAX, barepmu_passes_index(passes, 0, EVENTS));
	for (int i = 0; i < EVENTS; i++)
		totals[i] = barepmu_total_new(0);
	for (int run = 0; run < RUNS; run++)
		for (size_t pass = 0; pass < barepmu_passes_count(passes); pass++)
			count_pass(_metadata, passes, pass, NULL, spin, lengths[run], totals);

	for (int i = 0; i < EVENTS; i++) {
		uint64_t unit = i % 2 ? LOOP / 2 : LOOP;
		struct barepmu_summary summary;
		struct barepmu_result result;

		ASSERT_EQ(0, barepmu_total_result(totals[i], &result, sizeof(result)));
		ASSERT_EQ(0, barepmu_series_summarize(barepmu_total_series(totals[i]), &summary,
						      sizeof(summary)));
		EXPECT_EQ(0, result.flags);
		EXPECT_EQ(RUNS, result.runs);
		EXPECT_BETWEEN(3 * unit, 3 * unit + GLUE, result.count);
		EXPECT_BETWEEN(unit, unit + GLUE, summary.min);
		EXPECT_BETWEEN(2 * unit, 2 * unit + GLUE, summary.median);
		barepmu_total_free(totals[i]);
	}
	barepmu_passes_free(passes);
}

static void burn(unsigned long ms)
{
	burn_ms(ms);
}

TEST(the_same_code_gives_estimates_from_one_multiplexed_pass)
{
	struct barepmu_options options = { .size = sizeof(options),
					   .flags = BAREPMU_SET_MULTIPLEX };
	struct barepmu_total *totals[EVENTS];
	struct barepmu_passes *passes;
	int estimated = 0;

	NEED_PMU();
	passes = barepmu_passes_plan(many_events(BAREPMU_PARSE_SPLIT), &options, NULL);
	ASSERT_EQ(1, barepmu_passes_count(passes));
	for (int i = 0; i < EVENTS; i++)
		totals[i] = barepmu_total_new(0);
	count_pass(_metadata, passes, 0, &options, burn, 100, totals);
	for (int i = 0; i < EVENTS; i++) {
		struct barepmu_result result;

		ASSERT_EQ(0, barepmu_total_result(totals[i], &result, sizeof(result)));
		EXPECT_EQ(BAREPMU_GAP_TURNS, result.gaps);
		if (result.flags & BAREPMU_RESULT_ESTIMATED && result.count > result.sum.count)
			estimated++;
	}
	EXPECT_GT(estimated, 0);
}

TEST(a_group_that_cannot_fit_and_a_shortage_are_errors)
{
	struct barepmu_events *events;
	struct barepmu_error error;

	NEED_PMU();
	EXPECT_EQ(NULL, barepmu_passes_plan(many_events(0), NULL, &error));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_NE(NULL, strstr(error.message, "cannot count together"));

	events = many_events(BAREPMU_PARSE_SPLIT);
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }));
	EXPECT_EQ(NULL, barepmu_passes_plan(events, NULL, &error));
	EXPECT_EQ(EMFILE, error.code);
}

TEST(pinned_list_has_no_gap_for_turns)
{
	struct barepmu_options options = { .size = sizeof(options),
					   .flags = BAREPMU_SET_MULTIPLEX };
	uint32_t gap;

	NEED_PMU();
	ASSERT_EQ(0, barepmu_read_gaps(barepmu_open("instructions", &options, NULL), 0, &gap));
	EXPECT_TRUE(gap & BAREPMU_GAP_TURNS);
	ASSERT_EQ(0, barepmu_read_gaps(barepmu_open("instructions:D", &options, NULL), 0, &gap));
	EXPECT_FALSE(gap & BAREPMU_GAP_TURNS);
}

TEST_HARNESS_MAIN
