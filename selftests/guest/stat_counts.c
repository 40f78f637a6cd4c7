// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* What barepmu stat counts for a command, on any PMU. */
#include <math.h>

#include "cli/tool.h"
#include "harness.h"

/* Of static_loop without arguments; its system call is one. */
#define LOOP_BRANCHES (MILLION / 2 - 2)

TEST(a_command_is_counted_from_its_first_instruction)
{
	struct json_object *report;

	NEED_PMU();
	report = stat_json("-e instructions:u -e branches:u -- $W/static_loop");
	EXPECT_COUNT(MILLION, count(report, 0));
	EXPECT_COUNT(LOOP_BRANCHES, count(report, 1));
	EXPECT_STREQ("instructions:u", text(event(report, 0), "event"));
	EXPECT_STREQ("false", text(event(report, 0), "estimated"));
	EXPECT_GT(number(event(report, 0), "time_running_ns"), 0);
	EXPECT_EQ(number(event(report, 0), "time_enabled_ns"),
		  number(event(report, 0), "time_running_ns"));
}

TEST(four_threads_count_four_times_unless_inheritance_is_off)
{
	NEED_PMU();
	EXPECT_COUNT(4 * MILLION, count(stat_json("-e instructions:u $W/static_threads"), 0));
	EXPECT_COUNT(MILLION, count(stat_json("-ie instructions:u $W/static_threads"), 0));
}

TEST(each_thread_gets_a_row)
{
	struct json_object *report;

	NEED_PMU();
	report = stat_json("--per-thread -e instructions:u $W/static_threads");
	ASSERT_EQ(4, length(report, "events"));
	for (int i = 0; i < 4; i++) {
		EXPECT_COUNT(MILLION, count(report, i));
		EXPECT_STREQ("static_threads", text(event(report, i), "comm"));
		EXPECT_EQ(number(event(report, 0), "pid"), number(event(report, i), "pid"));
		EXPECT_NE(number(event(report, (i + 1) % 4), "tid"),
			  number(event(report, i), "tid"));
	}
}

#define PIPELINE "-e instructions:u sh -c '$W/static_millions %d | $W/static_millions %d'"

/* A stage's count includes the shell's work between the fork and the exec, which is constant. */
static uint64_t count_stages(struct json_object *report)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < length(report, "events"); i++)
		if (!strcmp(text(event(report, i), "comm"), "static_millions"))
			sum += count(report, i);
	return sum;
}

TEST(a_shell_pipeline_is_counted_exactly)
{
	uint64_t shorter, longer;

	NEED_PMU();
	shorter = count_stages(stat_json("--per-thread " PIPELINE, 1, 2));
	longer = count_stages(stat_json("--per-thread " PIPELINE, 4, 6));
	EXPECT_GT(shorter, 3 * MILLION);
	EXPECT_LE(llabs((int64_t)(longer - shorter - 7 * MILLION)), count_tolerance(7 * MILLION))
	TH_LOG("%" PRIu64 " and %" PRIu64, shorter, longer);
	EXPECT_GT(count(stat_json(PIPELINE, 4, 6), 0), longer);
}

TEST(the_default_events_are_all_exact)
{
	struct json_object *report;

	NEED_PMU();
	report = stat_json("$W/static_loop");
	ASSERT_GE(length(report, "events"), 7);
	EXPECT_STREQ("task-clock", text(event(report, 0), "event"));
	EXPECT_HAS(text(event(report, 4), "event"), "cycles");
	EXPECT_HAS(text(event(report, 5), "event"), "instructions");
	EXPECT_GE(count(report, 5), MILLION);
	for (size_t i = 0; i < length(report, "events"); i++) {
		EXPECT_NE(NO_NUMBER, count(report, i));
		EXPECT_STREQ("false", text(event(report, i), "estimated"));
		EXPECT_STREQ("false", text(event(report, i), "partial"));
	}
}

TEST(derived_figures_follow_from_the_counts)
{
	struct json_object *report, *cycles;

	NEED_PMU();
	report = stat_json(
		"-e CPU-Cycles:u,instructions:u,branches:u,branch-misses:u --passes $W/static_loop");
	cycles = event(report, 0);
	EXPECT_STREQ("GHz", text(cycles, "metric_unit"));
	EXPECT_TRUE(fabs(real(cycles, "metric") -
			 real(cycles, "count") / real(cycles, "time_running_ns")) < 0.001);
	EXPECT_STREQ("instructions per cycle", text(event(report, 1), "metric_unit"));
	EXPECT_TRUE(fabs(real(event(report, 1), "metric") -
			 (double)count(report, 1) / count(report, 0)) < 0.001);
	EXPECT_STREQ("% of branches", text(event(report, 3), "metric_unit"));
	EXPECT_TRUE(fabs(real(event(report, 3), "metric") -
			 100.0 * count(report, 3) / count(report, 2)) < 0.001);
}

TEST(passes_count_every_event_exactly_in_the_fewest_runs)
{
	struct json_object *report;
	int room, nr;

	NEED_PMU();
	room = capacity("branches:u");
	nr = 2 * room + 1;
	report = stat_json("--passes -e %s,page-faults $W/static_loop", repeated("branches:u", nr));
	EXPECT_EQ(3, number(report, "passes"));
	for (int i = 0; i < nr; i++) {
		EXPECT_COUNT(LOOP_BRANCHES, count(report, i));
		EXPECT_STREQ("false", text(event(report, i), "estimated"));
	}
	EXPECT_STREQ("page-faults", text(event(report, nr), "event"));
	EXPECT_STREQ("run\nrun\n",
		     tool_run("stat --passes -e %s echo run", repeated("branches:u", 2 * room))
			     .out);
}

TEST(a_group_that_cannot_fit_is_refused)
{
	char *list;

	NEED_PMU();
	list = repeated("branches", capacity("branches:u") + 1);
	EXPECT_REFUSAL(tool_run("stat -e '{%s}' echo ran", list), 1, "cannot count together");
	EXPECT_REFUSAL(tool_run("stat --passes -e '{%s}' echo ran", list), 1,
		       "cannot count together");
}

TEST(a_caller_without_privilege_counts_user_mode_and_is_told)
{
	struct json_object *report;

	NEED_PMU();
	NEED_ROOT();
	report = stat_json("-e instructions $W/static_loop");
	EXPECT_STREQ("instructions", text(event(report, 0), "event"));
	EXPECT_GT(count(report, 0), MILLION + 1000);

	ASSERT_EQ(0, drop_privileges(TEST_UID));
	report = stat_json("-e instructions,task-clock $W/static_loop");
	EXPECT_STREQ("instructions:u", text(event(report, 0), "event"));
	EXPECT_STREQ("task-clock", text(event(report, 1), "event"));
	EXPECT_COUNT(MILLION, count(report, 0));
	EXPECT_REFUSAL(tool_run("stat -e instructions:k echo ran"), 1, "CAP_PERFMON");
}

TEST(an_event_of_one_core_type_is_never_scaled)
{
	struct json_object *report;

	NEED_PMU();
	SKIP_UNLESS(raw_info().counters[BAREPMU_CORE_EFFICIENT], "needs a hybrid CPU");
	report = stat_json(
		"-e cpu_core/instructions/u,cpu_atom/instructions/u,instructions:u sh -c 'for cpu in %d %d; do taskset -c $cpu $W/static_loop; done'",
		nth_cpu(0), nth_cpu(nr_cpus() - 1));
	EXPECT_EQ(count(report, 2), count(report, 0) + count(report, 1));
	for (int i = 0; i < 2; i++) {
		EXPECT_GT(count(report, i), MILLION);
		EXPECT_STREQ("false", text(event(report, i), "estimated"));
		EXPECT_STREQ("true", text(event(report, i), "partial"));
	}
}

TEST(without_a_pmu_the_default_is_software_events_and_a_note)
{
	struct json_object *report;

	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_NONE, "needs a machine without a PMU");
	report = stat_json("$W/static_loop");
	EXPECT_EQ(4, length(report, "events"));
	EXPECT_NE(NO_NUMBER, count(report, 0));
	EXPECT_HAS(text(report, "notes"), "no PMU");
	EXPECT_HAS(tool_run("stat true").err, "note: this machine has no PMU");
	EXPECT_HAS(text(event(parse_csv(tool_run("stat --csv true").err, ','), 0), "notes"),
		   "no PMU");
	EXPECT_REFUSAL(tool_run("stat -e task-clock,cycles echo ran"), 1, "no PMU");
}

TEST_HARNESS_MAIN
