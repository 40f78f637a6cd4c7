// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* Every subcommand in bare surroundings: with a standard stream closed, or just after boot. */
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "cli/tool.h"
#include "harness.h"

#define RECORD "record -e instructions:u -c 100003 "

static const char *const closings[] = { "<&-", ">&-", "2>&-", "<&- >&- 2>&-" };

TEST(no_message_lands_in_the_report_of_stat)
{
	enter_scratch();
	for (size_t i = 0; i < ARRAY_SIZE(closings); i++) {
		EXPECT_EQ(1, tool_run("stat -e task-clock --json -o out -r 2 false %s", closings[i])
				     .status);
		EXPECT_EQ(1, length(parse_json(file_text("out")), "events"))
		TH_LOG("with %s: %s", closings[i], file_text("out"));
		unlink("out");
	}
}

TEST(no_message_lands_in_a_recording)
{
	NEED_PMU();
	enter_scratch();
	for (size_t i = 0; i < ARRAY_SIZE(closings); i++) {
		struct tool run = tool_run(RECORD "$W/static_loop %s", closings[i]);

		EXPECT_EQ(0, run.status);
		EXPECT_LACKS(file_text("perf.data") ?: "wrote", "wrote");
		EXPECT_HAS(tool_run("report").out, "9 samples");
		unlink("perf.data");
	}
}

/* The command's exit status has a bit for each of its streams that is open. */
#define WHICH_ARE_OPEN \
	"sh -c 's=0; for n in 0 1 2; do [ -L /proc/$$/fd/$n ] && s=$((s + (1 << n))); done; exit $s' "

TEST(the_command_finds_the_same_streams_closed)
{
	static const int open_ones[] = { 6, 5, 3, 0 };
	bool sampling = raw_info().family != BAREPMU_FAMILY_NONE;

	enter_scratch();
	for (size_t i = 0; i < ARRAY_SIZE(closings); i++) {
		EXPECT_EQ(open_ones[i],
			  tool_run("stat -o out " WHICH_ARE_OPEN "%s", closings[i]).status);
		if (sampling)
			EXPECT_EQ(open_ones[i],
				  tool_run(RECORD WHICH_ARE_OPEN "%s", closings[i]).status);
	}
}

TEST(output_to_a_closed_stream_is_a_failure)
{
	static const char *const lines[] = {
		"--version",
		"list --cpu core2 cycles",
		"encode --cpu core2 cycles",
		"plan task-clock",
		"setup --help",
		"stat -o - true",
		"stat -o /dev/stdout true",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		EXPECT_REFUSAL(tool_run("%s >&-", lines[i]), 1, "cannot write");
	EXPECT_EQ(1, tool_run("stat true 2>&-").status);
}

/* From here on, a process dies at any getrandom() that could wait for the kernel's entropy. */
static int forbid_waiting_for_entropy(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrandom, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, GRND_NONBLOCK | GRND_INSECURE, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

TEST(no_subcommand_waits_for_entropy)
{
	static const char *const lines[] = {
		"stat --json -o - true",	  "stat --csv -o - true",
		"list --cpu core2 --json cycles", "encode --cpu core2 --json cycles",
		"plan --json task-clock",	  "doctor --json",
	};

	enter_scratch();
	SKIP_UNLESS(!forbid_waiting_for_entropy(), "needs seccomp filters");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		struct tool run = tool_run("%s", lines[i]);

		EXPECT_NE(-SIGSYS, run.status) TH_LOG("%s", lines[i]);
		EXPECT_STRNE("", run.out);
	}
	if (raw_info().family != BAREPMU_FAMILY_NONE) {
		EXPECT_EQ(0, tool_run(RECORD "$W/static_loop").status);
		EXPECT_EQ(0, tool_run("report --json").status);
	}
}

TEST_HARNESS_MAIN
