// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* The formats of barepmu stat, and its answers to bad input. */
#include <math.h>

#include "cli/tool.h"
#include "harness.h"

#define LOOP " -e instructions:u $W/static_loop"

TEST(the_table_has_the_count_the_share_and_the_times)
{
	struct tool run;

	NEED_LAB();
	NEED_PMU();
	run = tool_run("stat" LOOP);
	EXPECT_HAS(run.err, " 1,000,000      instructions:u");
	EXPECT_HAS(run.err, "(100.00%)");
	EXPECT_HAS(run.err, "seconds elapsed");
	EXPECT_HAS(run.err, "seconds user");
	EXPECT_HAS(run.err, "seconds system");
	EXPECT_STREQ("", run.out);
	EXPECT_HAS(tool_run("stat --no-big-num" LOOP).err, " 1000000 ");
}

TEST(csv_has_the_names_of_json_in_any_locale)
{
	struct tool run;

	NEED_PMU();
	setenv("LC_ALL", "de_DE.UTF-8", 1);
	run = tool_run("stat --csv" LOOP);
	EXPECT_EQ(run.err,
		  strstr(run.err, "event,count,estimated,time_enabled_ns,time_running_ns,"));
	EXPECT_COUNT(MILLION, count(parse_csv(run.err, ','), 0));
	EXPECT_HAS(text(event(parse_csv(run.err, ','), 0), "metric"), ".");
	EXPECT_COUNT(MILLION, count(parse_csv(tool_run("stat --csv -x ';'" LOOP).err, ';'), 0));
	EXPECT_COUNT(MILLION, count(parse_csv(tool_run("stat --csv -x ." LOOP).err, '.'), 0));
}

TEST(a_separator_alone_gives_the_columns_of_perf)
{
	struct tool run;

	NEED_LAB();
	NEED_PMU();
	run = tool_run("stat -x," LOOP);
	EXPECT_EQ(run.err, strstr(run.err, "1000000,,instructions:u,"));
	EXPECT_HAS(run.err, ",100.00,");
	EXPECT_EQ(6, occurrences(run.err, ","));
	EXPECT_HAS(tool_run("stat -r 2 -x '\\t'" LOOP).err, "1000000\t\tinstructions:u\t0.00%\t");
}

TEST(commas_inside_an_event_split_neither_the_list_nor_the_csv)
{
	const char *raw = "cpu/event=0xc0,umask=0/u";
	struct json_object *report;

	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_INTEL ||
			    raw_info().family == BAREPMU_FAMILY_AMD,
		    "needs event 0xc0");
	report = parse_csv(tool_run("stat --csv -e %s,task-clock $W/static_loop", raw).err, ',');
	EXPECT_EQ(2, length(report, "events"));
	EXPECT_STREQ(raw, text(event(report, 0), "event"));
	EXPECT_COUNT(MILLION, count(report, 0));
	EXPECT_HAS(tool_run("stat -x ';' -e %s true", raw).err, ";;cpu/event=0xc0,umask=0/u;");
}

TEST(verbose_shows_the_programmed_codes)
{
	struct tool run;

	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_INTEL, "needs Intel's codes");
	run = tool_run("stat -v -e cpu/event=0xc4,cmask=1,edge,counter=1/u true");
	EXPECT_HAS(run.err, "0x10400c4 on counter 1");
	EXPECT_HAS(text(event(stat_json("-v -e branches true"), 0), "code"), "0xc4 on counter");
}

TEST(detailed_adds_cache_events)
{
	struct json_object *report;

	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_INTEL, "needs Intel's cache events");
	report = stat_json("-d --passes -e instructions:u $W/static_loop");
	EXPECT_COUNT(MILLION, count(report, 0));
	EXPECT_HAS(text(event(report, 2), "event"), "cache-misses");
	EXPECT_STREQ("% of cache references", text(event(report, 2), "metric_unit"));
}

TEST(repeats_give_minimum_median_mean_and_deviation)
{
	struct json_object *line;
	double least;

	NEED_PMU();
	enter_scratch();
	ASSERT_EQ(0, shell("echo 1 >next"));
	/* Runs of 1, 2 and 6 million, beside the shell's own. */
	line = event(
		stat_json(
			"-r 3 -e instructions:u sh -c 'read n <next; echo $((n * n + n)) >next; exec $W/static_millions $n'"),
		0);
	ASSERT_EQ(3, length(line, "counts"));
	least = real(line, "min");
	EXPECT_TRUE(fabs(real(line, "median") - least - 1e6) < 1e4);
	EXPECT_TRUE(fabs(real(line, "mean") - least - 2e6) < 1e4);
	EXPECT_TRUE(fabs(real(line, "max") - least - 5e6) < 1e4);
	EXPECT_TRUE(fabs(real(line, "stddev") - sqrt(7) * 1e6) < 1e4);
	EXPECT_EQ(llround(real(line, "mean")), number(line, "count"));
	EXPECT_HAS(tool_run("stat -r 2" LOOP).err, "  median 1,00");
}

TEST(intervals_add_up_to_the_exact_count)
{
	uint64_t sum = 0, time = 0;
	struct json_object *table;
	struct tool run;
	int nr = 0;

	NEED_PMU();
	run = tool_run("stat --json -I 2" LOOP " $(seq 2 100)");
	for (char *line = strtok(run.err, "\n"); line; line = strtok(NULL, "\n"), nr++) {
		struct json_object *report = parse_json(line);

		ASSERT_NE(NULL, report) TH_LOG("%s", line);
		EXPECT_GT(number(report, "time_ns"), time);
		time = number(report, "time_ns");
		sum += count(report, 0) == NO_NUMBER ? 0 : count(report, 0);
	}
	EXPECT_GT(nr, 1);
	EXPECT_COUNT(100 * MILLION, sum);

	run = tool_run("stat --csv -I 20 --interval-count 3 -e task-clock sleep 1000");
	table = parse_csv(run.err, ',');
	EXPECT_EQ(0, run.status);
	EXPECT_EQ(3, length(table, "events"));
	EXPECT_GE(number(event(table, 2), "time_ns"), 60 * MILLION);
}

#define HOSTILE "=1,\"\033[2J\n\xff\xc2\x9b"
#define HOSTILE_AS_TEXT "=1,\"\\x1b[2J\\x0a\\xff\\xc2\\x9b"

TEST(a_process_name_stays_text)
{
	struct tool run;

	enter_scratch();
	ASSERT_EQ(0, symlink(workload("static_loop"), HOSTILE));
	setenv("NAME", "./" HOSTILE, 1);

	run = tool_run("stat --per-thread -e task-clock \"$NAME\"");
	EXPECT_EQ(2, occurrences(run.err, HOSTILE_AS_TEXT));
	EXPECT_EQ(NULL, strpbrk(run.err, "\033\xff\x9b"));

	run = tool_run("stat --json --per-thread -e task-clock \"$NAME\"");
	EXPECT_STREQ("=1,\"\033[2J\n\xef\xbf\xbd\xc2\x9b", text(event(report_of(run), 0), "comm"));
	EXPECT_EQ(NULL, strpbrk(run.err, "\033\xff\x9b"));

	run = tool_run("stat --csv --per-thread -e task-clock \"$NAME\"");
	EXPECT_STREQ("'=1,\"\\x1b[2J\\x0a\xef\xbf\xbd\\xc2\\x9b",
		     text(event(parse_csv(run.err, ','), 0), "comm"));

	EXPECT_REFUSAL(tool_run("stat \"$NAME.missing\""), 127, HOSTILE_AS_TEXT);
}

TEST(a_label_stays_text)
{
	NEED_PMU();
	setenv("EVENT", "cpu/instructions,name='@SUM(1,2) \"é\"'/u", 1);
	EXPECT_STREQ("@SUM(1,2) \"é\"", text(event(stat_json("-e \"$EVENT\" true"), 0), "event"));
	EXPECT_STREQ("'@SUM(1,2) \"é\"",
		     text(event(parse_csv(tool_run("stat --csv -e \"$EVENT\" true").err, ','), 0),
			  "event"));
	setenv("EVENT", "cpu/instructions,name='\033[2J'/u", 1);
	EXPECT_LACKS(tool_run("stat -v -e \"$EVENT\" true").err, "\033");
}

TEST(an_output_file_is_replaced_only_by_a_report)
{
	struct tool run;

	enter_scratch();
	ASSERT_EQ(0, shell("seq 5000 >old"));
	EXPECT_EQ(1, tool_run("stat -o old -e no-such-event true").status);
	EXPECT_EQ(127, tool_run("stat -o old no-such-command").status);
	EXPECT_HAS(file_text("old"), "\n5000\n");
	EXPECT_EQ(127, tool_run("stat -o new no-such-command").status);
	EXPECT_EQ(NULL, file_text("new"));

	run = tool_run("stat --json -o old -e task-clock true");
	EXPECT_STREQ("", run.err);
	EXPECT_EQ(1, length(parse_json(file_text("old")), "events"));
	EXPECT_EQ(1, length(parse_json(tool_run("stat -j -o - -e task-clock true").out), "events"));

	for (int i = 0; i < 2; i++)
		EXPECT_EQ(0, tool_run("stat --csv --append -o log -e task-clock true").status);
	EXPECT_EQ(2, length(parse_csv(file_text("log"), ','), "events"));
}

TEST(csv_keeps_the_columns_of_the_first_release_in_their_places)
{
	static const char header[] =
		"event,count,estimated,time_enabled_ns,time_running_ns,partial,raw_count,metric,metric_unit,notes";

	enter_scratch();
	EXPECT_HAS(tool_run("stat --csv -e task-clock true").err, header);
	ASSERT_EQ(0, shell("echo %s >log", header));
	EXPECT_EQ(0, tool_run("stat --csv --append -o log -e task-clock true").status);
	EXPECT_EQ(1, length(parse_csv(file_text("log"), ','), "events"));
}

TEST(an_unwritable_output_is_named)
{
	EXPECT_REFUSAL(tool_run("stat -o /no/such/file echo ran"), 1, "cannot write /no/such/file");
	EXPECT_REFUSAL(tool_run("stat -o /tmp echo ran"), 1, "Is a directory");
	EXPECT_REFUSAL(tool_run("stat -e task-clock -o /dev/full true"), 1, "No space left");
}

TEST(bad_events_are_refused_before_anything_runs)
{
	NEED_PMU();
	EXPECT_REFUSAL(tool_run("stat -e instrutcions echo ran"), 1, "instructions");
	EXPECT_REFUSAL(tool_run("stat -e cycles:period=100000 echo ran"), 1, "barepmu record");
	EXPECT_REFUSAL(tool_run("stat -e '' echo ran"), 1, "event");
	EXPECT_REFUSAL(tool_run("stat -e %s echo ran", repeated("cycles", 257)), 1, "256");
}

TEST(options_that_make_no_sense_are_named)
{
	static const struct {
		const char *arguments, *cause;
	} cases[] = {
		{ "stats echo", "did you mean barepmu stat" },
		{ "stat", "nothing to measure" },
		{ "stat --jsno echo", "did you mean --json" },
		{ "stat -Z echo", "unknown option -Z" },
		{ "stat --csv=1 echo", "--csv takes no value" },
		{ "stat -e", "-e needs a value" },
		{ "stat -r 0 echo", "from 1 to 1000000" },
		{ "stat -I 1.5 echo", "not '1.5'" },
		{ "stat -C 3-1 echo", "range" },
		{ "stat -p -1", "process id" },
		{ "stat -p 1 -a", "one kind of target" },
		{ "stat -p 1 -t 1", "one kind of target" },
		{ "stat --json --csv echo", "one of --json and --csv" },
		{ "stat --json -x, echo", "one of --json and -x" },
		{ "stat -x '' echo", "separator" },
		{ "stat -a --passes", "needs a command" },
		{ "stat -r 2 -I 10 echo", "cannot go with -r" },
		{ "stat -r 2 --per-thread echo", "cannot go with -r" },
		{ "stat -A echo", "needs -a or -C" },
		{ "stat -a --per-thread echo", "not -a or -C" },
		{ "stat --interval-count 2 echo", "needs -I" },
		{ "stat --append echo", "needs -o" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_REFUSAL(tool_run("%s", cases[i].arguments), 2, cases[i].cause);
}

TEST(every_subcommand_has_help_with_examples)
{
	static const char *const names[] = { "",     "stat",   "record", "report", "list",
					     "plan", "encode", "doctor", "setup" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct tool run = tool_run("%s --help", names[i]);

		EXPECT_EQ(0, run.status);
		EXPECT_HAS(run.out, "Example");
	}
	EXPECT_HAS(tool_run("help stat").out, "--passes");
	EXPECT_STREQ("barepmu " BAREPMU_VERSION "\n", tool_run("--version").out);
}

TEST_HARNESS_MAIN
