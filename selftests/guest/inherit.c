// SPDX-License-Identifier: GPL-2.0
/* Threads and child processes are counted exactly, whether they have exited or still run. */
#include <poll.h>
#include <pthread.h>
#include <sys/statvfs.h>

#include "harness.h"

#define LOOP 100000
#define LIFE (WORKER_BIRTH + LOOP + WORKER_EXTRA + WORKER_DEATH)

static int start_inherited(CHECKS, uint32_t flags)
{
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, BAREPMU_SET_INHERIT | flags);
	ASSERT_EQ(0, raw_start(fd));
	return fd;
}

static uint64_t heirs_count(int fd)
{
	return raw_stop(fd) ? UINT64_MAX : raw_inherited_count(fd);
}

static void live(CHECKS, unsigned long flags)
{
	struct worker worker;

	ASSERT_EQ(0, worker_start(&worker, flags));
	ASSERT_EQ(0, worker_spin(&worker, LOOP));
	ASSERT_EQ(0, worker_end(&worker));
}

TEST(children_are_not_counted_unless_asked_for)
{
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, reap(launch(SYS_fork, workload("static_threads"))));
	EXPECT_EQ(0, heirs_count(fd));
	EXPECT_LT(raw_count(fd), STATIC_THREAD_INSTRUCTIONS);
}

TEST(child_of_any_kind_is_counted_alive_and_dead)
{
	const unsigned long kinds[] = { WORKER_PROCESS, WORKER_THREAD, CLONE_VM | SIGCHLD,
					CLONE_UNTRACED };

	for (int i = 0; i < 4; i++) {
		int fd = start_inherited(_metadata, 0);
		struct worker worker;

		ASSERT_EQ(0, worker_start(&worker, kinds[i]));
		ASSERT_EQ(0, worker_spin(&worker, LOOP));
		EXPECT_COUNT(LIFE - WORKER_DEATH, heirs_count(fd));
		ASSERT_EQ(0, raw_start(fd));
		ASSERT_EQ(0, worker_end(&worker));
		EXPECT_COUNT(LIFE, heirs_count(fd));
		close(fd);
	}
}

TEST(counting_goes_through_fork_vfork_and_exec)
{
	for (int i = 0; i < 2; i++) {
		int fd = start_inherited(_metadata, 0);

		ASSERT_EQ(0, reap(launch(i ? SYS_vfork : SYS_fork, workload("static_loop"))));
		EXPECT_COUNT(LAUNCH_EXTRA + STATIC_LOOP_INSTRUCTIONS, heirs_count(fd));
		close(fd);
	}
}

TEST(four_threads_of_n_give_4n)
{
	int fd = start_inherited(_metadata, 0);

	ASSERT_EQ(0, reap(launch(SYS_fork, workload("static_threads"))));
	EXPECT_COUNT(LAUNCH_EXTRA + STATIC_THREADS * STATIC_THREAD_INSTRUCTIONS, heirs_count(fd));
}

TEST(many_children_at_once_lose_nothing_and_the_total_never_falls)
{
	struct wait wait = WAIT("for the children to end");
	const uint64_t each = LAUNCH_EXTRA + STATIC_THREADS * STATIC_THREAD_INSTRUCTIONS;
	int fd = start_inherited(_metadata, 0), left = 8;
	uint64_t last = 0;

	for (int i = 0; i < 8; i++)
		ASSERT_GT(launch(SYS_fork, workload("static_threads")), 0);
	while (left && keep_waiting(&wait, left)) {
		uint64_t count = raw_count(fd);

		ASSERT_GE(count, last);
		last = count;
		left -= waitpid(-1, NULL, WNOHANG) > 0;
	}
	EXPECT_COUNT(8 * each, heirs_count(fd));
}

TEST(start_stop_and_reset_reach_every_child)
{
	int fd = start_inherited(_metadata, 0);
	struct worker early, late;

	live(_metadata, WORKER_PROCESS);
	ASSERT_EQ(0, worker_start(&early, WORKER_PROCESS));
	ASSERT_EQ(0, raw_stop(fd));
	ASSERT_EQ(0, raw_reset(fd));
	ASSERT_EQ(0, worker_start(&late, WORKER_THREAD));
	ASSERT_EQ(0, worker_spin(&early, LOOP));
	ASSERT_EQ(0, worker_spin(&late, LOOP));
	EXPECT_EQ(0, raw_count(fd));
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_spin(&early, LOOP));
	ASSERT_EQ(0, worker_spin(&late, LOOP));
	EXPECT_COUNT(2 * (LOOP + WORKER_EXTRA), heirs_count(fd));
	EXPECT_EQ(0, worker_end(&early));
}

TEST(owners_page_shows_the_owner_alone)
{
	int fd = start_inherited(_metadata, 0);
	const volatile struct barepmu_page *page = raw_map(fd, 1);

	ASSERT_NE(NULL, page);
	live(_metadata, WORKER_THREAD);
	ASSERT_EQ(0, raw_stop(fd));
	EXPECT_COUNT(LIFE, raw_count(fd) - raw_page_count(-1, page, 0));
}

TEST(child_inherits_each_set_that_asked)
{
	int first = start_inherited(_metadata, 0), second, private;

	second = raw_open_one(raw_branches(), BAREPMU_TARGET_SELF, 0, BAREPMU_SET_INHERIT);
	private = raw_open_one(raw_cycles(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, raw_start(second));
	ASSERT_EQ(0, raw_start(private));
	live(_metadata, WORKER_PROCESS);
	EXPECT_COUNT(LIFE, heirs_count(first));
	EXPECT_EQ(LOOP / 2000, heirs_count(second) / 1000);
	EXPECT_EQ(0, heirs_count(private));
}

TEST(child_may_count_itself_under_an_inherited_set)
{
	int outer;
	pid_t child;

	NEED_PMU();
	outer = raw_open_one(raw_branches(), BAREPMU_TARGET_SELF, 0, BAREPMU_SET_INHERIT);
	ASSERT_EQ(0, raw_start(outer));
	child = fork_tied();
	if (!child) {
		struct raw_set inner;

		ASSERT_EQ(0, raw_own_one(&inner, raw_instructions()));
		ASSERT_EQ(0, counted_spin(inner.fd, LOOP));
		EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, raw_page_count(-1, inner.page, 0));
		EXPECT_FALSE(rdpmc_faults(0));
		END_CHILD();
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(1, heirs_count(outer) / (LOOP / 2));
}

TEST(childs_turns_add_up_in_a_multiplexed_set)
{
	struct barepmu_value all[128], own[128];
	struct barepmu_read target_only = { .flags = BAREPMU_READ_TARGET_ONLY };
	struct barepmu_event events[128];
	struct worker worker;
	struct raw_set set;
	unsigned int size;

	NEED_PMU();
	size = raw_capacity();
	ASSERT_EQ(0, raw_own(&set, events, raw_fill(events, 2, size),
			     BAREPMU_SET_INHERIT | BAREPMU_SET_MULTIPLEX));
	ASSERT_EQ(0, raw_start(set.fd));
	ASSERT_EQ(0, worker_start(&worker, WORKER_PROCESS));
	ASSERT_EQ(0, worker_spin(&worker, 2000 * LOOP));
	ASSERT_EQ(0, worker_end(&worker));
	ASSERT_EQ(0, raw_stop(set.fd));
	ASSERT_EQ(0, raw_read(set.fd, all, 128, NULL));
	ASSERT_EQ(0, raw_read(set.fd, own, 128, &target_only));
	EXPECT_GT(all[0].count, own[0].count);
	EXPECT_GT(all[size].count, own[size].count);
	EXPECT_COUNT(LIFE + 1999 * LOOP,
		     all[0].count - own[0].count + all[size].count - own[size].count);
}

static int list_threads(int fd, struct barepmu_thread *threads, struct barepmu_value *values,
			unsigned int capacity)
{
	struct barepmu_threads request = {
		.size = sizeof(request),
		.threads = (uintptr_t)threads,
		.values = (uintptr_t)values,
		.capacity = capacity,
	};

	return raw_ioctl(fd, BAREPMU_IOC_THREADS, &request) ?: (int)request.nr_threads;
}

TEST(exited_threads_are_kept_apart_on_request)
{
	int fd = start_inherited(_metadata, BAREPMU_SET_KEEP_THREADS), exited = 0;
	pid_t child = launch(SYS_fork, workload("static_threads"));
	struct barepmu_thread threads[8];
	struct barepmu_value values[8];

	ASSERT_EQ(0, reap(child));
	ASSERT_EQ(STATIC_THREADS + 1, list_threads(fd, NULL, NULL, 0));
	ASSERT_EQ(STATIC_THREADS + 1, list_threads(fd, threads, values, 8));
	for (int i = 0; i <= STATIC_THREADS; i++) {
		if (threads[i].tid == gettid()) {
			EXPECT_EQ(0, threads[i].flags);
			continue;
		}
		EXPECT_EQ(child, threads[i].pid);
		EXPECT_EQ(BAREPMU_THREAD_EXITED, threads[i].flags);
		EXPECT_STREQ("static_threads", threads[i].comm);
		EXPECT_COUNT(STATIC_THREAD_INSTRUCTIONS + LAUNCH_EXTRA * (threads[i].tid == child),
			     values[i].count);
		exited++;
	}
	EXPECT_EQ(STATIC_THREADS, exited);
}

TEST(exited_threads_are_otherwise_summed_in_one_entry)
{
	int fd = start_inherited(_metadata, 0), sum;
	struct barepmu_thread threads[8];
	struct barepmu_value values[8];

	for (int i = 0; i < 3; i++)
		live(_metadata, WORKER_PROCESS);
	/* The module sums them up a little after their exit. */
	for (int wait = 0; wait < 3000 && list_threads(fd, NULL, NULL, 0) > 2; wait++)
		sleep_ms(10);
	ASSERT_EQ(2, list_threads(fd, threads, values, 8));
	sum = threads[0].tid != 0;
	EXPECT_EQ(0, threads[sum].tid);
	EXPECT_EQ(gettid(), threads[!sum].tid);
	EXPECT_COUNT(3 * LIFE, values[sum].count);
}

/* A set on a stopped child, which goes on when it is sent SIGCONT. */
static int open_on_stopped(CHECKS, pid_t child, enum barepmu_target target, uint32_t flags)
{
	int fd;

	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	fd = raw_open_one(raw_instructions(), target, child, BAREPMU_SET_INHERIT | flags);
	ASSERT_GE(fd, 0);
	return fd;
}

TEST(set_ends_with_the_last_orphan)
{
	struct pollfd ended = {};
	int gate[2];
	pid_t child;

	NEED_PMU();
	ASSERT_EQ(0, pipe(gate));
	child = fork_tied();
	if (!child) {
		close(gate[1]);
		raise(SIGSTOP);
		if (!fork() && !read(gate[0], &child, 1))
			spin(100 * LOOP);
		_exit(0);
	}
	ended.fd = open_on_stopped(_metadata, child, BAREPMU_TARGET_THREAD, 0);
	ASSERT_EQ(0, raw_start(ended.fd));
	kill(child, SIGCONT);
	ASSERT_EQ(0, reap(child));
	EXPECT_EQ(BAREPMU_STATUS_STARTED, raw_status(ended.fd));
	close(gate[1]);
	ASSERT_EQ(1, poll(&ended, 1, 60000));
	EXPECT_TRUE(raw_status(ended.fd) & BAREPMU_STATUS_ENDED);
	EXPECT_EQ(100, raw_count(ended.fd) / LOOP);
}

static void *exec_threads(void *argument)
{
	execl(argument, "static_threads", NULL);
	_exit(127);
}

/* The thread takes over the leader's id, and the leader dies. */
TEST(exec_by_a_thread_that_is_not_the_leader_is_followed)
{
	pid_t child;
	int fd;

	NEED_PMU();
	child = fork_tied();
	if (!child) {
		pthread_t thread;

		raise(SIGSTOP);
		pthread_create(&thread, NULL, exec_threads, (void *)workload("static_threads"));
		pause();
	}
	fd = open_on_stopped(_metadata, child, BAREPMU_TARGET_THREAD, BAREPMU_SET_START_AT_EXEC);
	kill(child, SIGCONT);
	ASSERT_EQ(0, reap(child));
	EXPECT_COUNT(STATIC_THREADS * STATIC_THREAD_INSTRUCTIONS, raw_count(fd));
}

TEST(destroy_lets_go_of_living_children)
{
	int fd = start_inherited(_metadata, 0);
	struct worker worker;

	ASSERT_EQ(0, worker_start(&worker, WORKER_PROCESS));
	ASSERT_EQ(0, worker_order(&worker, 200 * LOOP));
	ASSERT_EQ(0, raw_destroy(fd));
	EXPECT_EQ(0, raw_info().hardware_sets);
	EXPECT_EQ(0, worker_wait(&worker));
	EXPECT_EQ(0, worker_end(&worker));
}

/* The program belongs to another user and group, and has this mode. */
static void expect_exec_ends_counting(CHECKS, unsigned int mode)
{
	char directory[] = "/tmp/barepmu-XXXXXX", program[64];
	struct statvfs filesystem;
	pid_t child;

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, statvfs("/tmp", &filesystem));
	SKIP_UNLESS(!(filesystem.f_flag & (ST_NOSUID | ST_NOEXEC)), "/tmp ignores set-uid");
	ASSERT_NE(NULL, mkdtemp(directory));
	snprintf(program, sizeof(program), "%s/setuid", directory);
	EXPECT_EQ(0, shell("cd %s && cp '%s' setuid && chown %d:%d setuid && chmod %o . setuid",
			   directory, workload("static_threads"), OTHER_UID, OTHER_UID, mode));
	child = fork_tied();
	if (!child) {
		struct barepmu_read detail = {};
		struct barepmu_value value;
		int fd;

		ASSERT_EQ(0, drop_privileges(TEST_UID));
		fd = start_inherited(_metadata, 0);
		ASSERT_EQ(0, reap(launch(SYS_fork, program)));
		EXPECT_COUNT(LAUNCH_EXTRA, heirs_count(fd));
		ASSERT_EQ(0, raw_read(fd, &value, 1, &detail));
		EXPECT_EQ(1, detail.setuid_threads);
		EXPECT_EQ(0, detail.missed_threads);
		END_CHILD();
	}
	EXPECT_EQ(0, reap(child));
	unlink(program);
	rmdir(directory);
}

TEST(counting_ends_at_a_setuid_exec_and_says_so)
{
	expect_exec_ends_counting(_metadata, 04755);
}

TEST(counting_ends_at_a_setgid_exec)
{
	expect_exec_ends_counting(_metadata, 02755);
}

TEST(counting_ends_at_the_exec_of_a_program_that_may_not_be_read)
{
	expect_exec_ends_counting(_metadata, 0711);
}

TEST_HARNESS_MAIN
