// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* What the tool prints in the lab looks like a real machine, and is the same on every run. */
#include "cli/tool.h"
#include "harness.h"
#include "measure.h"

TEST(every_percentage_of_the_detailed_report_is_believable)
{
	struct json_object *report;
	int percentages = 0;

	NEED_LAB();
	NEED_PMU();
	report = stat_json("-d -d -d --passes -- /bin/sh -c 'ls -lR /sys/bus/cpu >/dev/null'");
	for (size_t i = 0; i < length(report, "events"); i++) {
		double percent = real(event(report, i), "metric");

		if (text(event(report, i), "metric_unit")[0] != '%')
			continue;
		percentages++;
		EXPECT_TRUE(percent > 0 && percent < 50)
		TH_LOG("%s: %f%%", text(event(report, i), "event"), percent);
	}
	EXPECT_LE(2, percentages);
}

/* The loop's branches are a multiple of 40, so the loss of any fraction would lower the count. */
TEST(misses_are_exact_under_preemption_and_migration)
{
	const unsigned long branches = 40 * 50000;
	struct disturber *disturber;
	struct barepmu *set;
	uint64_t misses = 0;

	NEED_LAB();
	NEED_PMU();
	set = open_set("branch-misses:u", 0);
	ASSERT_NE(NULL, set);
	disturber = disturber_start(gettid(), DISTURB_MIGRATE | DISTURB_RIVAL);
	ASSERT_NE(NULL, disturber);
	WAIT_FOR_COUNT(disturber_rounds(disturber), 20) {
		/* The system call that stops the set is the last branch. */
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), 2 * (branches - 1)));
		misses += branches / 40;
		EXPECT_EQ(misses, read_set(set).counts[0]);
	}
	EXPECT_EQ(0, disturber_stop(disturber));
}

TEST_HARNESS_MAIN
