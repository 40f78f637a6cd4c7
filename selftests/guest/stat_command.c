// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* The command under barepmu stat behaves as it would without. No PMU is needed. */
#include <pty.h>
#include <signal.h>

#include "cli/tool.h"
#include "harness.h"

#define STAT "stat -e task-clock "

TEST(arguments_and_streams_pass_through)
{
	struct tool run = tool_run(STAT "printf '[%%s]' '' 'a b' -e '*' '$HOME' --json");

	EXPECT_STREQ("[][a b][-e][*][$HOME][--json]", run.out);
	run = tool_run(STAT "-o /dev/null -- sh -c 'cat; echo complaint >&2' <<END\ninput\nEND");
	EXPECT_STREQ("input\n", run.out);
	EXPECT_STREQ("complaint\n", run.err);
}

TEST(the_command_inherits_no_descriptor_of_the_tool)
{
	struct tool alone =
		tool_finish(tool_spawn((const char *[]){ "ls", "/proc/self/fd", NULL }, -1));

	EXPECT_STREQ(alone.out, tool_run(STAT "-o /dev/null ls /proc/self/fd").out);
}

TEST(signal_masks_and_dispositions_pass_through)
{
	static const char *const argv[] = { "barepmu",		 "stat", "-r2", "grep", "^Sig[BI]",
					    "/proc/self/status", NULL };
	struct tool alone, counted;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGHUP, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	alone = tool_finish(tool_spawn(argv + 3, -1));
	counted = tool_finish(tool_spawn(argv, -1));
	EXPECT_HAS(alone.out, "SigIgn");
	EXPECT_EQ(2, occurrences(counted.out, alone.out)) TH_LOG("%s", counted.out);
}

TEST(the_exit_status_and_a_fatal_signal_pass_through_with_a_report)
{
	struct tool run = tool_run(STAT "sh -c 'exit 42'");

	EXPECT_EQ(42, run.status);
	EXPECT_HAS(run.err, "task-clock");
	run = tool_run(STAT "sh -c 'kill -ALRM $$'");
	EXPECT_EQ(-SIGALRM, run.status);
	EXPECT_HAS(run.err, "task-clock");
}

TEST(a_signal_to_the_tool_reaches_the_command)
{
	struct tool run = tool_start(STAT "sleep 1000");

	ASSERT_TRUE(tool_await_counting(&run));
	kill(run.pid, SIGTERM);
	run = tool_finish(run);
	EXPECT_EQ(-SIGTERM, run.status);
	EXPECT_HAS(run.err, "task-clock");
}

static char *read_terminal(int master)
{
	static char screen[8192];
	size_t used = 0;
	ssize_t got;

	while ((got = read(master, screen + used, sizeof(screen) - 1 - used)) > 0)
		used += got;
	return screen;
}

TEST(ctrl_c_ends_the_runs_and_still_prints_the_counts)
{
	static const char *const argv[] = { "barepmu", "stat", "-r5", "-etask-clock",
					    "sleep",   "1000", NULL };
	int master, terminal;
	struct tool run;
	char *screen;

	ASSERT_EQ(0, openpty(&master, &terminal, NULL, NULL, NULL));
	signal(SIGINT, SIG_DFL);
	run = tool_spawn(argv, terminal);
	close(terminal);
	ASSERT_TRUE(tool_await_counting(&run));
	ASSERT_EQ(1, write(master, "\003", 1));
	screen = read_terminal(master);
	EXPECT_EQ(-SIGINT, tool_finish(run).status);
	EXPECT_HAS(screen, "msec task-clock");
	EXPECT_HAS(screen, "interrupted");
}

/* The command works briefly in each run but number @slow, from 1, in which it does @action. */
static struct tool start_runs(const char *options, int slow, const char *action)
{
	shell("echo 1 >run");
	return tool_start(
		"stat %s sh -c 'read n <run; echo $((n + 1)) >run; [ $n != %d ] || { : >slow; %s; }'",
		options, slow, action);
}

static struct tool interrupt_run(const char *options, int slow, const char *action)
{
	struct tool run;

	unlink("slow");
	run = start_runs(options, slow, action);
	WAIT_WHILE(access("slow", F_OK))
		sleep_ms(10);
	kill(run.pid, SIGTERM);
	return tool_finish(run);
}

TEST(a_first_run_that_is_cut_short_is_marked_and_has_no_statistics)
{
	struct json_object *report, *line;
	struct tool run;

	enter_scratch();
	report = parse_json(interrupt_run("--json -r 5 -e task-clock", 1, "exec sleep 1000").err);
	line = event(report, 0);
	EXPECT_STREQ("true", text(report, "cut_short"));
	EXPECT_EQ(0, number(member(report, "elapsed_spread_ns"), "runs"));
	EXPECT_EQ(0, number(line, "runs"));
	EXPECT_EQ(0, length(line, "counts"));
	EXPECT_STREQ("null", text(line, "min"));
	EXPECT_STREQ("null", text(line, "mean"));
	EXPECT_STREQ("true", text(line, "partial"));
	EXPECT_NE(NO_NUMBER, count(report, 0));

	run = interrupt_run("-r 5 -e task-clock", 1, "exec sleep 1000");
	EXPECT_EQ(-SIGTERM, run.status);
	EXPECT_HAS(run.err, "cut short by a signal");
	EXPECT_HAS(run.err, "before any run had finished");
	EXPECT_LACKS(run.err, "mean of");
	EXPECT_LACKS(run.err, "median");
	run = interrupt_run("-x, -r 5 -e task-clock", 1, "exec sleep 1000");
	EXPECT_HAS(run.err, ",task-clock,,");
	EXPECT_HAS(run.err, "# cut short");
}

/* A command that catches the signal exits as if nothing had happened. */
TEST(a_later_run_that_is_interrupted_is_left_out)
{
	struct json_object *report;

	enter_scratch();
	report = parse_json(interrupt_run("--json -r 5 -e task-clock", 3,
					  "trap exit TERM; while :; do sleep 1; done")
				    .err);
	EXPECT_EQ(2, number(event(report, 0), "runs"));
	EXPECT_STREQ("false", text(report, "cut_short"));
	EXPECT_HAS(text(report, "notes"), "2 of the 5 runs");
}

TEST(a_run_whose_command_is_killed_is_left_out)
{
	struct json_object *report;
	struct tool run;

	enter_scratch();
	for (int slow = 1; slow <= 3; slow++) {
		run = tool_finish(start_runs("--json -r 3 -e task-clock", slow, "kill -KILL $$"));
		report = parse_json(run.err);
		EXPECT_EQ(-SIGKILL, run.status);
		EXPECT_EQ(2, number(event(report, 0), "runs"));
		EXPECT_EQ(2, number(member(report, "elapsed_spread_ns"), "runs"));
		EXPECT_HAS(text(report, "notes"), "a signal ended the command in 1 of the 3 runs");
	}
	report = stat_json("-r 2 --timeout 50 -e task-clock sleep 1000");
	EXPECT_EQ(2, number(event(report, 0), "runs"));
}

TEST(a_pass_that_is_cut_short_gives_no_counts_beside_whole_ones)
{
	struct json_object *report;
	char options[1024];
	int room;

	NEED_PMU();
	enter_scratch();
	room = capacity("branches:u");
	snprintf(options, sizeof(options), "--json --passes -e %s",
		 repeated("branches:u", 3 * room));
	report = parse_json(interrupt_run(options, 2, "exec sleep 1000").err);
	for (int i = 0; i < 3 * room; i++) {
		EXPECT_EQ(i >= room, count(report, i) == NO_NUMBER);
		EXPECT_STREQ(i < room ? "null" : "cut_short",
			     text(event(report, i), "not_counted"));
	}
	EXPECT_HAS(text(report, "notes"), "1 of the 3 runs");
}

TEST(progress_is_shown_only_on_a_terminal)
{
	static const char *const argv[] = {
		"barepmu", "stat", "-r2", "-etask-clock", "true", NULL
	};
	int master, terminal;
	struct tool run;

	ASSERT_EQ(0, openpty(&master, &terminal, NULL, NULL, NULL));
	run = tool_spawn(argv, terminal);
	close(terminal);
	EXPECT_HAS(read_terminal(master), "run 2 of 2");
	EXPECT_EQ(0, tool_finish(run).status);
	EXPECT_LACKS(tool_finish(tool_spawn(argv, -1)).err, "run 2 of 2");
}

TEST(a_command_that_cannot_run_gives_127_or_126)
{
	EXPECT_REFUSAL(tool_run(STAT "no-such-command"), 127, "no-such-command: command not found");
	EXPECT_REFUSAL(tool_run(STAT "-r 3 ./no-such-command"), 127, "No such file");
	EXPECT_REFUSAL(tool_run(STAT "'true | true'"), 127, "sh -c");
	EXPECT_REFUSAL(tool_run(STAT "/dev/null"), 126, "Permission denied");
}

TEST(each_run_reads_the_same_input_file)
{
	enter_scratch();
	ASSERT_EQ(0, shell("echo line >input"));
	EXPECT_STREQ("line\nline\nline\n", tool_run(STAT "-r 3 cat <input").out);
}

TEST(a_failed_run_among_several_is_not_hidden)
{
	struct tool run;

	enter_scratch();
	run = tool_run(STAT "-r 3 sh -c '[ -e seen ] || { : >seen; exit 9; }'");
	EXPECT_EQ(9, run.status);
	EXPECT_HAS(run.err, "failed in 1 of the 3 runs");
}

TEST(a_timeout_ends_the_command)
{
	struct json_object *report = stat_json("-e task-clock --timeout 100 sleep 1000");

	ASSERT_NE(NULL, report);
	EXPECT_GE(number(report, "elapsed_ns"), 100 * MILLION);
}

TEST(times_are_those_of_the_command)
{
	struct json_object *report =
		stat_json("-e task-clock sh -c '$W/static_loop $(seq 30); sleep 1'");

	ASSERT_NE(NULL, report);
	EXPECT_GE(number(report, "elapsed_ns"), 1000 * MILLION + count(report, 0) / 4);
	EXPECT_GT(number(report, "user_ns") + number(report, "system_ns"), 0);
	EXPECT_LT(number(report, "user_ns"), number(report, "elapsed_ns"));
	EXPECT_STREQ("CPUs utilized", text(event(report, 0), "metric_unit"));
}

TEST(the_end_of_counting_at_a_setuid_exec_is_reported)
{
	struct json_object *report;

	NEED_ROOT();
	enter_scratch();
	ASSERT_EQ(0, shell("cp %s other && chown %d other && chmod 4755 other",
			   workload("static_loop"), OTHER_UID));
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	report = stat_json("-e task-clock sh -c './other; ./other; true'");
	EXPECT_EQ(2, number(report, "setuid_threads"));
	EXPECT_HAS(text(report, "notes"), "set-uid");
	report = stat_json("-e task-clock ./other");
	EXPECT_STREQ("setuid", text(event(report, 0), "not_counted"));
	EXPECT_HAS(text(event(report, 0), "caveat"), "stat -a");
}

TEST_HARNESS_MAIN
