// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* barepmu stat on running processes, threads and CPUs. */
#include <fcntl.h>
#include <grp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "cli/tool.h"
#include "harness.h"
#include "neighbours.h"

#define WORKERS 3
#define WORK (MILLION + 3)

struct crew {
	pid_t pid;
	pid_t tids[WORKERS];
	int gate[2];
	int nr_ready;
};

/* From its return from read() to its exit, a worker retires WORK instructions. */
static void *work(void *argument)
{
	struct crew *crew = argument;
	unsigned long turns = MILLION / 2, call = SYS_read;
	long fd = crew->gate[0];
	char byte;

	crew->tids[__atomic_fetch_add(&crew->nr_ready, 1, __ATOMIC_SEQ_CST)] = gettid();
	asm volatile("syscall\n"
		     "1: dec %[turns]\n\t"
		     "jnz 1b\n\t"
		     "mov %[exit], %%eax\n\t"
		     "xor %%edi, %%edi\n\t"
		     "syscall"
		     : "+a"(call), "+D"(fd), [turns] "+r"(turns)
		     : "S"(&byte), "d"(1L), [exit] "i"(SYS_exit)
		     : "rcx", "r11", "cc", "memory");
	return NULL;
}

/* Returns when each thread of a new process is blocked at the gate. */
static struct crew *hire(void)
{
	struct crew *crew = shared_memory(sizeof(*crew));
	pthread_t thread;
	pid_t pid;

	if (pipe2(crew->gate, O_CLOEXEC))
		abort();
	pid = fork();
	if (!pid) {
		close(crew->gate[1]);
		for (int i = 1; i < WORKERS; i++)
			pthread_create(&thread, NULL, work, crew);
		work(crew);
	}
	crew->pid = pid;
	for (int i = 0; i < WORKERS; i++) {
		WAIT_WHILE(!__atomic_load_n(&crew->tids[i], __ATOMIC_SEQ_CST))
			sleep_ms(1);
		await_state(crew->tids[i], 'S');
	}
	return crew;
}

static struct json_object *count_crew(struct crew *crew, struct tool run)
{
	tool_await_counting(&run);
	close(crew->gate[1]);
	return report_of(tool_finish(run));
}

#define STAT "stat --json -e instructions:u "

TEST(a_process_is_counted_with_all_its_threads_until_it_ends)
{
	struct json_object *report;
	struct crew *crew;

	NEED_PMU();
	crew = hire();
	report = count_crew(crew, tool_start(STAT "-p %d,%d", crew->pid, crew->pid));
	EXPECT_COUNT(WORKERS * WORK, count(report, 0));
	EXPECT_STREQ("null", text(report, "user_ns"));
}

TEST(a_process_counts_once_whichever_of_its_threads_name_it)
{
	struct json_object *report;
	struct crew *crew;
	pid_t others[WORKERS];
	int nr = 0;

	NEED_PMU();
	crew = hire();
	report = count_crew(crew, tool_start(STAT "-p %d,%d -p %d -p %d", crew->tids[0],
					     crew->tids[1], crew->tids[2], crew->pid));
	EXPECT_COUNT(WORKERS * WORK, count(report, 0));

	crew = hire();
	for (int i = 0; i < WORKERS; i++)
		if (crew->tids[i] != crew->pid)
			others[nr++] = crew->tids[i];
	report = count_crew(crew, tool_start(STAT "--per-thread -p %d,%d", others[0], others[1]));
	ASSERT_EQ(WORKERS, length(report, "events"));
	for (int i = 0; i < WORKERS; i++)
		EXPECT_COUNT(WORK, count(report, i));
}

TEST(record_samples_a_process_once_whichever_of_its_threads_name_it)
{
	struct crew *crew;
	struct tool run;

	NEED_PMU();
	enter_scratch();
	crew = hire();
	run = tool_start("record -e instructions:u -c 300007 -p %d,%d,%d", crew->tids[0],
			 crew->tids[1], crew->tids[2]);
	ASSERT_TRUE(tool_await_counting(&run));
	close(crew->gate[1]);
	EXPECT_HAS(tool_finish(run).err, "wrote 9 samples");
}

/* The child starts a child of its own, which two sets could inherit. */
TEST(a_parent_and_its_child_count_once_each)
{
	static const char *const options[] = { "-p", "-t" };

	NEED_PMU();
	for (int i = 0; i < 2; i++) {
		pid_t *child = shared_memory(sizeof(*child)), parent;
		struct json_object *report;
		struct tool run;
		int gate[2];

		ASSERT_EQ(0, pipe2(gate, O_CLOEXEC));
		parent = fork_tied();
		if (!parent) {
			pid_t pid;

			close(gate[1]);
			pid = fork_tied();
			if (!pid)
				_exit(read(gate[0], &pid, 1) ||
				      shell("%s 9; true", workload("static_millions")));
			__atomic_store_n(child, pid, __ATOMIC_SEQ_CST);
			_exit(reap(pid));
		}
		ASSERT_EQ(0, await_state(parent, 'S'));
		ASSERT_NE(0, __atomic_load_n(child, __ATOMIC_SEQ_CST));
		run = tool_start(STAT "%s %d,%d", options[i], parent, *child);
		ASSERT_TRUE(tool_await_counting(&run));
		close(gate[1]);
		report = report_of(tool_finish(run));
		EXPECT_GE(count(report, 0), 9 * MILLION);
		EXPECT_LT(count(report, 0), 12 * MILLION);
		EXPECT_EQ(0, reap(parent));
	}
}

TEST(a_cpu_that_is_named_twice_counts_once)
{
	struct json_object *report;
	int cpu = nth_cpu(0);

	NEED_PMU();
	NEED_ROOT();
	NEED_LAB();
	report = stat_json(
		"-e instructions:u -a -a -C %d,%d-%d -C %d taskset -c %d $W/static_millions 9", cpu,
		cpu, cpu, cpu, cpu);
	EXPECT_EQ(1, length(report, "cpus"));
	EXPECT_GE(count(report, 0), 9 * MILLION);
	EXPECT_LT(count(report, 0), 12 * MILLION);
}

TEST(chosen_threads_are_counted_apart)
{
	struct json_object *report;
	struct crew *crew;

	NEED_PMU();
	crew = hire();
	report = count_crew(crew, tool_start(STAT "--per-thread -t '%d %d'", crew->tids[0],
					     crew->tids[2]));
	ASSERT_EQ(2, length(report, "events"));
	EXPECT_COUNT(WORK, count(report, 0));
	EXPECT_COUNT(WORK, count(report, 1));
	EXPECT_EQ((uint64_t)crew->tids[0] + crew->tids[2],
		  number(event(report, 0), "tid") + number(event(report, 1), "tid"));
}

TEST(ctrl_c_detaches_and_a_target_that_never_ran_is_not_counted)
{
	struct json_object *report;
	struct crew *crew;
	struct tool run;

	NEED_PMU();
	crew = hire();
	run = tool_start(STAT "-p %d", crew->pid);
	ASSERT_TRUE(tool_await_counting(&run));
	kill(run.pid, SIGINT);
	report = report_of(tool_finish(run));
	EXPECT_EQ(1, length(report, "events"));
	EXPECT_STREQ("null", text(event(report, 0), "count"));
	EXPECT_STREQ("never_ran", text(event(report, 0), "not_counted"));
	close(crew->gate[1]);
	EXPECT_EQ(0, reap(crew->pid));
}

/* Any stop of the target would make epoll_wait() fail with EINTR. */
TEST(a_user_attaches_to_an_own_process_without_disturbing_it)
{
	struct epoll_event readable = { .events = EPOLLIN };
	int gate[2], epoll = epoll_create1(EPOLL_CLOEXEC);
	pid_t pid;

	NEED_ROOT();
	SKIP_UNLESS(read_number("/proc/sys/kernel/yama/ptrace_scope") < 2, "Yama forbids ptrace");
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	ASSERT_EQ(0, pipe2(gate, O_CLOEXEC));
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, gate[0], &readable));
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		_exit(epoll_wait(epoll, &readable, 1, -1) != 1);
	}
	ASSERT_EQ(0, await_state(pid, 'S'));
	EXPECT_HAS(tool_run("stat -e task-clock -p %d grep TracerPid /proc/%d/status", pid, pid)
			   .out,
		   "TracerPid:\t0\n");
	ASSERT_EQ(1, write(gate[1], "", 1));
	EXPECT_EQ(0, reap(pid));
}

TEST(a_user_is_refused_other_processes_and_cpus)
{
	NEED_ROOT();
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	EXPECT_REFUSAL(tool_run("stat -p 1 echo ran"), 1, "no permission to count process 1");
	EXPECT_REFUSAL(tool_run("stat -a echo ran"), 1, "CAP_PERFMON");
}

TEST(a_user_outside_the_group_is_told_how_to_join)
{
	NEED_ROOT();
	ASSERT_EQ(0, setgroups(0, NULL));
	ASSERT_EQ(0, setgid(OTHER_UID));
	ASSERT_EQ(0, setuid(OTHER_UID));
	EXPECT_REFUSAL(tool_run("stat echo ran"), 1, "barepmu setup --user");
}

TEST(a_dead_process_or_a_missing_cpu_is_named_before_anything_runs)
{
	pid_t pid = fork();
	char cause[64];

	if (!pid)
		_exit(0);
	ASSERT_EQ(0, await_state(pid, 'Z'));
	snprintf(cause, sizeof(cause), "process %d", pid);
	EXPECT_REFUSAL(tool_run("stat -p %d echo ran", pid), 1, cause);
	reap(pid);
	EXPECT_REFUSAL(tool_run("stat -p %d echo ran", pid), 1, cause);
	EXPECT_REFUSAL(tool_run("stat -t %d echo ran", pid), 1, "there is no thread");
	EXPECT_REFUSAL(tool_run("stat -C 0,8191 echo ran"), 1, "there is no CPU 8191");
}

TEST(cpus_are_counted_together_or_apart)
{
	struct json_object *report;
	int first = nth_cpu(0), last = nth_cpu(nr_cpus() - 1);

	NEED_PMU();
	NEED_ROOT();
	NEED_CPUS(2);
	ASSERT_EQ(0, pin_thread(0, first));
	report = stat_json("-e instructions:u -A -C %d,%d taskset -c %d $W/static_millions 9", last,
			   first, last);
	ASSERT_EQ(2, length(report, "events"));
	EXPECT_EQ(last, number(event(report, 1), "cpu"));
	EXPECT_GE(count(report, 1), 9 * MILLION);
	if (in_lab()) {
		EXPECT_LT(count(report, 0), MILLION);
		EXPECT_LT(count(report, 1), 10 * MILLION);
	}

	report = stat_json(
		"-e instructions:u -a sh -c '$W/static_millions 9; taskset -c %d $W/static_millions 9'",
		last);
	ASSERT_EQ(1, length(report, "events"));
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), length(report, "cpus"));
	EXPECT_GE(count(report, 0), 18 * MILLION);
	EXPECT_HAS(tool_run("stat -A -a -I 10 --interval-count 1 -e cycles").err, " CPU0 ");
}

TEST(an_offline_cpu_is_named_and_one_that_comes_online_is_picked_up)
{
	int cpu = nth_cpu(nr_cpus() - 1);
	struct json_object *report;
	struct tool refused;

	NEED_PMU();
	NEED_DISRUPT();
	NEED_CPUS(2);
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	refused = tool_run("stat -C %d echo ran", cpu);
	/* The command goes on when the tool holds one more set than it began with. */
	report = stat_json(
		"-e instructions:u -a -A sh -c 'sets() { ls -l /proc/$PPID/fd 2>/dev/null | grep -c /dev/barepmu; }; n=$(sets); echo 1 >/sys/devices/system/cpu/cpu%d/online; while [ $(sets) = $n ]; do sleep 1; done; sleep 1; taskset -c %d $W/static_millions 9'",
		cpu, cpu);
	ASSERT_EQ(0, set_cpu_online(cpu, true));

	EXPECT_REFUSAL(refused, 1, "is offline");
	EXPECT_HAS(text(report, "notes"), "came online");
	EXPECT_EQ(cpu, number(event(report, nr_cpus() - 1), "cpu"));
	EXPECT_GE(count(report, nr_cpus() - 1), 9 * MILLION);
}

TEST(a_cpu_that_is_offline_for_an_interval_says_so)
{
	int cpu = nth_cpu(nr_cpus() - 1);
	struct tool run;

	NEED_PMU();
	NEED_DISRUPT();
	NEED_CPUS(2);
	enter_scratch();
	run = tool_run(
		"stat -e instructions -C %d -I 100 -o out sh -c 'echo 0 >/sys/devices/system/cpu/cpu%d/online; until grep -q \"not counted\" out; do sleep 1; done'",
		cpu, cpu);
	ASSERT_EQ(0, set_cpu_online(cpu, true));
	EXPECT_EQ(0, run.status);
	EXPECT_HAS(file_text("out"), "# the CPU was offline");
}

/* Returns the list of CPUs that follows @option in a remedy. */
static char *advised_cpus(const char *remedy, const char *option)
{
	const char *list = strstr(remedy, option);

	list = list ? list + strlen(option) : "";
	return strndup(list, strspn(list, "0123456789,-"));
}

TEST(an_event_of_another_core_type_says_so_and_the_remedy_works)
{
	struct json_object *report;
	struct crew *crew;
	struct tool run;
	char *cpus;

	NEED_ROOT();
	SKIP_UNLESS(raw_info().counters[BAREPMU_CORE_EFFICIENT] &&
			    !access("/sys/bus/event_source/devices/cpu_atom", F_OK),
		    "needs a hybrid CPU that the kernel knows");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	run = tool_run("stat -e cpu_atom/instructions/u $W/static_loop");
	EXPECT_HAS(run.err, "<not counted>");
	EXPECT_HAS(run.err, "never ran on a cpu_atom core");
	EXPECT_HAS(tool_run("stat -x, -e cpu_atom/instructions/u true").err, "\n# not counted: ");
	report = parse_csv(tool_run("stat --csv -e cpu_atom/instructions/u true").err, ',');
	EXPECT_STREQ("wrong_core_type", text(event(report, 0), "not_counted"));
	cpus = advised_cpus(run.err, "taskset -c ");
	ASSERT_EQ(
		0,
		shell("taskset -c %s barepmu stat -j -o /dev/stdout -e cpu_atom/instructions/u %s | grep -q '\"count\": 100....,'",
		      cpus, workload("static_loop")));

	report = stat_json("-C %d -e cpu_atom/instructions/ true", nth_cpu(0));
	cpus = advised_cpus(text(event(report, 0), "caveat"), "-C ");
	EXPECT_NE(NO_NUMBER, count(stat_json("-C %s -e cpu_atom/instructions/ true", cpus), 0));

	crew = hire();
	report = count_crew(crew,
			    tool_start("stat -j -e cpu_atom/instructions/u -p %d", crew->pid));
	cpus = advised_cpus(text(event(report, 0), "caveat"), "taskset -apc ");
	crew = hire();
	for (int i = 0; i < WORKERS; i++)
		ASSERT_EQ(0, shell("taskset -pc %s %d >/dev/null", cpus, crew->tids[i]));
	report = count_crew(crew,
			    tool_start("stat -j -e cpu_atom/instructions/u -p %d", crew->pid));
	EXPECT_COUNT(WORKERS * WORK, count(report, 0));
}

TEST(a_target_that_leaves_the_cpus_it_is_confined_to_says_so)
{
	struct json_object *report;
	struct crew *crew;
	struct tool run;

	SKIP_UNLESS(lab_cpu_is("sandybridge") && raw_info().features & BAREPMU_FEATURE_SMT,
		    "needs the emulator's Sandy Bridge with sibling threads");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	for (int moves = 1; moves >= 0; moves--) {
		crew = hire();
		run = tool_start("stat -j -e inst_retired.prec_dist:u -p %d", crew->pid);
		ASSERT_TRUE(tool_await_counting(&run));
		for (int i = 0; i < WORKERS; i++)
			ASSERT_EQ(0, pin_thread(crew->tids[i], nth_cpu(moves)));
		report = count_crew(crew, run);
		EXPECT_STREQ(moves ? "confined" : "null", text(event(report, 0), "not_counted"));
	}
}

TEST(an_event_that_needs_its_core_alone_comes_with_the_remedy)
{
	SKIP_UNLESS(lab_cpu_is("sandybridge") && raw_info().features & BAREPMU_FEATURE_SMT,
		    "needs the emulator's Sandy Bridge with sibling threads");
	EXPECT_REFUSAL(tool_run("stat -e inst_retired.prec_dist echo ran"), 1, "taskset -c 0");
	EXPECT_EQ(0, tool_run("stat --no-inherit -e inst_retired.prec_dist true").status);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	EXPECT_EQ(2, number(stat_json("--passes -e inst_retired.prec_dist,cycles,branches true"),
			    "passes"));
}

/* Beside an event that corrupts its sibling's counters, a thread has two counters of the four. */
TEST(passes_keep_events_that_restrict_their_company_together)
{
	SKIP_UNLESS(lab_cpu_is("sandybridge") && raw_info().features & BAREPMU_FEATURE_SMT,
		    "needs the emulator's Sandy Bridge with sibling threads");
	EXPECT_EQ(6, number(stat_json("--passes -e %s true", repeated("branches,r01d1", 8)),
			    "passes"));
}

TEST(interference_gives_an_error_and_no_numbers)
{
	struct tool run;
	int perf;

	NEED_DISRUPT();
	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_UNGUARDED, "perf is kept off this PMU");
	run = tool_start("stat -e instructions,branches -C %d", nth_cpu(0));
	ASSERT_TRUE(tool_await_counting(&run));
	perf = perf_open_instructions();
	EXPECT_GE(perf, 0);
	perf_counted_spin(perf, MILLION);
	close(perf);
	kill(run.pid, SIGINT);
	EXPECT_REFUSAL(tool_finish(run), 1, "something else wrote to the counters");
}

TEST_HARNESS_MAIN
