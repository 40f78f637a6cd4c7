// SPDX-License-Identifier: GPL-2.0
/* How many sets and how much of the kernel's memory a user may have. */
#include <limits.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "harness.h"

#define LOOP 100000

/* What one thread of a set of BAREPMU_MAX_EVENTS takes, a little less. */
#define THREAD_BYTES (32 << 10)
#define KEPT_BYTES (128 << 20)

TEST(sets_per_thread_are_limited)
{
	struct barepmu_event event = raw_software(BAREPMU_SW_TASK_CLOCK);
	struct barepmu_config config = raw_config(&event, 1);
	unsigned int limit = raw_info().max_sets_per_thread;
	int fd = -1;

	for (unsigned int i = 0; i < limit; i++) {
		fd = raw_open(&config);
		ASSERT_GE(fd, 0);
	}
	EXPECT_REFUSED(&config, EDQUOT, SETS_PER_THREAD);
	EXPECT_EQ(limit, config.refusal.value);
	close(fd);
	EXPECT_GE(raw_open(&config), 0);
}

/* Opens @config on ever more threads, @per_thread on each, until it is refused. */
static unsigned int open_until_refused(CHECKS, struct barepmu_config *config,
				       unsigned int per_thread, int *last)
{
	const struct rlimit files = { 1 << 16, 1 << 16 };

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	config->target = BAREPMU_TARGET_THREAD;
	for (unsigned int opened = 0;; opened++) {
		static struct worker worker;
		int fd;

		if (opened % per_thread == 0)
			ASSERT_EQ(0, worker_start(&worker, WORKER_THREAD));
		config->id = worker.tid;
		fd = raw_open(config);
		if (fd < 0) {
			EXPECT_EQ(-EDQUOT, fd);
			return opened;
		}
		*last = fd;
	}
}

TEST(sets_per_user_are_limited)
{
	struct barepmu_event event = raw_software(BAREPMU_SW_TASK_CLOCK);
	struct barepmu_config config = raw_config(&event, 1);
	struct barepmu_info info = raw_info();
	int last = -1;

	EXPECT_EQ(info.max_sets_per_user,
		  open_until_refused(_metadata, &config, info.max_sets_per_thread, &last));
	EXPECT_EQ(BAREPMU_REASON_SETS_PER_USER, config.refusal.reason);
	EXPECT_EQ(info.max_sets_per_user, config.refusal.value);
	close(last);
	EXPECT_GE(raw_open(&config), 0);
}

TEST(locked_pages_per_user_are_limited)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	struct barepmu_info info = raw_info();
	unsigned int opened;
	int last = -1;

	SKIP_UNLESS(info.features & BAREPMU_FEATURE_SAMPLING, "needs sampling");
	event.period = LOOP;
	config.ring_pages = 1U << (31 - __builtin_clz(info.max_pages_per_user / 4));
	if (config.ring_pages > info.max_ring_pages)
		config.ring_pages = info.max_ring_pages;
	opened = open_until_refused(_metadata, &config, 1, &last);
	/* Each set also has its own page and the ring's first. */
	EXPECT_EQ(info.max_pages_per_user / (config.ring_pages + 2), opened);
	EXPECT_EQ(BAREPMU_REASON_PAGES_PER_USER, config.refusal.reason);
	EXPECT_EQ(info.max_pages_per_user, config.refusal.value);
	close(last);
	EXPECT_GE(raw_open(&config), 0);
}

static int open_largest_keeper(CHECKS)
{
	struct barepmu_event events[BAREPMU_MAX_EVENTS] = {};
	struct barepmu_config config = raw_config(events, BAREPMU_MAX_EVENTS);
	int fd;

	for (int i = 0; i < BAREPMU_MAX_EVENTS; i++)
		events[i] = raw_software(BAREPMU_SW_MIGRATIONS);
	config.flags = BAREPMU_SET_INHERIT | BAREPMU_SET_KEEP_THREADS;
	fd = raw_open(&config);
	ASSERT_GE(fd, 0);
	return fd;
}

static void *do_nothing(void *argument)
{
	return argument;
}

static void start_and_end_threads(CHECKS, unsigned int nr)
{
	pthread_t thread;

	while (nr--) {
		ASSERT_EQ(0, pthread_create(&thread, NULL, do_nothing, NULL));
		ASSERT_EQ(0, pthread_join(thread, NULL));
	}
}

static unsigned int listed_threads(int fd)
{
	struct barepmu_threads request = { .size = sizeof(request) };

	return raw_ioctl(fd, BAREPMU_IOC_THREADS, &request) ? UINT_MAX / 4 : request.nr_threads;
}

TEST(kept_threads_per_user_are_limited)
{
	/* Each set also lists its first thread, and the sum of those that it did not keep. */
	const unsigned int most = KEPT_BYTES / THREAD_BYTES + 3 * 2;
	unsigned int listed = UINT_MAX;
	int fds[3];

	NEED_ROOT();
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	ASSERT_GE(raw_open_one(raw_software(BAREPMU_SW_MIGRATIONS), BAREPMU_TARGET_SELF, 0, 0), 0);
	for (int i = 0; i < 3; i++)
		fds[i] = open_largest_keeper(_metadata);
	start_and_end_threads(_metadata, most / 3 + 100);
	for (int wait = 0; wait < 3000 && listed > most; wait++) {
		sleep_ms(10);
		listed = listed_threads(fds[0]) + listed_threads(fds[1]) + listed_threads(fds[2]);
	}
	EXPECT_LE(listed, most);
	EXPECT_GE(listed, most * 9 / 10);

	/* Ending a set gives the budget back, though its file stays open. */
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, raw_destroy(fds[i]));
	fds[0] = open_largest_keeper(_metadata);
	start_and_end_threads(_metadata, 5);
	sleep_ms(500);
	EXPECT_EQ(1 + 5, listed_threads(fds[0]));
}

/* More threads than PREEMPT_RT keeps contexts ready for, so that a worker allocates the rest. */
TEST(inherited_threads_are_charged_to_the_control_group)
{
	int fd;

	NEED_LAB();
	ASSERT_EQ(0, mkdir("/tmp/groups", 0700));
	SKIP_UNLESS(!mount("none", "/tmp/groups", "cgroup2", 0, NULL), "needs control groups");
	ASSERT_EQ(0, write_file("/tmp/groups/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir("/tmp/groups/test", 0700));
	ASSERT_EQ(0, write_file("/tmp/groups/test/cgroup.procs", "0"));
	fd = open_largest_keeper(_metadata);
	start_and_end_threads(_metadata, 600);
	EXPECT_GT(listed_threads(fd), 500);
	EXPECT_GT(read_number("/tmp/groups/test/memory.current"), 500 * THREAD_BYTES);
}

TEST_HARNESS_MAIN
