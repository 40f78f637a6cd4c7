// SPDX-License-Identifier: GPL-2.0
/* A set ends with its last descriptor and mapping, whoever holds them and whoever dies first. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "harness.h"

#define LOOP 100000
#define COUNTED (LOOP + COUNTED_SPIN_EXTRA)

static void expect_unconfigured(CHECKS, int fd)
{
	struct barepmu_threads threads = { .size = sizeof(threads) };
	struct barepmu_info info = { .size = sizeof(info) };
	struct barepmu_value value;

	EXPECT_EQ(0, raw_ioctl(fd, BAREPMU_IOC_INFO, &info));
	EXPECT_EQ(-ENODEV, raw_start(fd));
	EXPECT_EQ(-ENODEV, raw_stop(fd));
	EXPECT_EQ(-ENODEV, raw_reset(fd));
	EXPECT_EQ(-ENODEV, raw_destroy(fd));
	EXPECT_EQ(-ENODEV, raw_read(fd, &value, 1, NULL));
	EXPECT_EQ(-ENODEV, raw_ioctl(fd, BAREPMU_IOC_THREADS, &threads));
	EXPECT_EQ(-1, read(fd, &value, sizeof(value)));
	EXPECT_EQ(ENODEV, errno);
	EXPECT_EQ(NULL, raw_map(fd, 1));
	EXPECT_EQ(ENODEV, errno);
}

TEST(file_without_a_set_answers_only_info)
{
	int fd = raw_device();

	ASSERT_GE(fd, 0);
	expect_unconfigured(_metadata, fd);
}

TEST(destroy_ends_the_set_for_every_descriptor_and_mapping)
{
	struct raw_set set;
	int copy;

	NEED_PMU();
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	copy = dup(set.fd);
	ASSERT_EQ(0, raw_destroy(set.fd));
	EXPECT_EQ(0, raw_info().hardware_sets);
	expect_unconfigured(_metadata, copy);
	EXPECT_EQ(1, set.page->nr_slots);
}

TEST(mapping_alone_keeps_the_set_counting)
{
	struct raw_set set;
	uint64_t before;

	NEED_PMU();
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	close(set.fd);
	EXPECT_EQ(1, raw_info().hardware_sets);
	before = raw_page_count(-1, set.page, 0);
	spin(LOOP);
	sleep_ms(1);
	EXPECT_GT(raw_page_count(-1, set.page, 0), before + LOOP);
	EXPECT_LT(raw_page_count(-1, set.page, 0), before + 2 * LOOP);
	ASSERT_EQ(0, raw_unmap(set.page));
	EXPECT_EQ(0, raw_info().hardware_sets);
}

/* The new set may have the old one's address, and finds the old one's values on the CPU. */
static void reopen(CHECKS)
{
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	for (int i = 0; i < 10; i++) {
		struct raw_set set;

		ASSERT_EQ(0, raw_own_one(&set, i % 2 ? raw_branches() : raw_instructions()));
		EXPECT_EQ(0, raw_page_count(set.fd, set.page, 0));
		ASSERT_EQ(0, counted_spin(set.fd, LOOP));
		if (i % 2 == 0)
			EXPECT_COUNT(COUNTED, raw_count(set.fd));
		else
			EXPECT_EQ(LOOP / 2000, raw_count(set.fd) / 1000);
		ASSERT_EQ(0, raw_start(set.fd));
		raw_close(&set);
	}
}

TEST(reopened_set_starts_from_zero)
{
	NEED_PMU();
	reopen(_metadata);
}

TEST(reopened_set_starts_from_zero_while_the_pmu_stays_claimed)
{
	NEED_PMU();
	ASSERT_GE(raw_open_one(raw_cycles(), BAREPMU_TARGET_SELF, 0, 0), 0);
	reopen(_metadata);
}

static void *count_and_exit(void *argument)
{
	struct raw_set *set = argument;

	if (raw_own_one(set, raw_instructions()) || raw_start(set->fd))
		return NULL;
	spin(LOOP);
	return set;
}

TEST(count_outlives_its_thread)
{
	struct pollfd ended;
	struct raw_set set;
	pthread_t thread;
	uint64_t count;
	void *result;

	NEED_PMU();
	ASSERT_EQ(0, pthread_create(&thread, NULL, count_and_exit, &set));
	ASSERT_EQ(0, pthread_join(thread, &result));
	ASSERT_NE(NULL, result);
	ended = (struct pollfd){ .fd = set.fd };
	ASSERT_EQ(1, poll(&ended, 1, 60000));
	EXPECT_EQ(POLLHUP, ended.revents);
	EXPECT_TRUE(raw_status(set.fd) & BAREPMU_STATUS_ENDED);
	count = raw_count(set.fd);
	EXPECT_GT(count, LOOP);
	EXPECT_LT(count, 2 * LOOP);
	EXPECT_EQ(count, set.page->slots[0].count);
	EXPECT_EQ(0, set.page->slots[0].index);
	EXPECT_FALSE(set.page->status & BAREPMU_STATUS_OWNED);

	EXPECT_EQ(0, raw_stop(set.fd));
	EXPECT_EQ(0, counted_spin(set.fd, LOOP));
	EXPECT_EQ(count, raw_count(set.fd));
	EXPECT_EQ(0, raw_reset(set.fd));
	EXPECT_EQ(0, raw_count(set.fd));
	raw_close(&set);
	EXPECT_EQ(0, raw_info().hardware_sets);
}

TEST(thread_is_counted_to_its_last_instruction)
{
	struct pollfd ended = {};
	struct worker worker;

	NEED_PMU();
	ASSERT_EQ(0, worker_start(&worker, WORKER_PROCESS));
	ended.fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, worker.tid, 0);
	ASSERT_EQ(0, raw_start(ended.fd));
	ASSERT_EQ(0, worker_spin(&worker, LOOP));
	EXPECT_EQ(0, poll(&ended, 1, 0));
	ASSERT_EQ(0, worker_end(&worker));
	EXPECT_EQ(1, poll(&ended, 1, 0));
	EXPECT_COUNT(LOOP + WORKER_EXTRA + WORKER_DEATH, raw_count(ended.fd));
}

TEST(killed_owner_gives_the_pmu_back)
{
	volatile bool *counting = shared_memory(sizeof(*counting));
	pid_t child;

	NEED_PMU();
	child = fork_tied();
	if (!child) {
		struct raw_set set;

		raw_own_one(&set, raw_instructions());
		raw_start(set.fd);
		for (*counting = true;;)
			raw_page_count(set.fd, set.page, 0);
	}
	WAIT_WHILE(!*counting)
		sleep_ms(1);
	EXPECT_EQ(1, raw_info().hardware_sets);
	kill(child, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(child));
	EXPECT_EQ(0, raw_info().hardware_sets);
}

struct victim {
	atomic_int fd;
	atomic_bool closed;
	bool sleeps;
	uint64_t count_afterwards;
};

static void *count_until_closed(void *argument)
{
	struct victim *victim = argument;
	int fd;

	pin_thread(0, nth_cpu(1));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	raw_start(fd);
	for (victim->fd = fd; !victim->closed;)
		if (victim->sleeps)
			sleep_ms(5);
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	counted_spin(fd, LOOP);
	victim->count_afterwards = raw_count(fd);
	close(fd);
	return NULL;
}

TEST(another_task_may_close_the_set_of_a_running_or_sleeping_thread)
{
	NEED_PMU();
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	for (int i = 0; i < 6; i++) {
		struct victim victim = { .sleeps = i % 2 };
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, NULL, count_until_closed, &victim));
		WAIT_WHILE(!victim.fd)
			sleep_ms(1);
		EXPECT_EQ(0, close(victim.fd));
		EXPECT_EQ(0, raw_info().hardware_sets);
		victim.closed = true;
		ASSERT_EQ(0, pthread_join(thread, NULL));
		EXPECT_COUNT(COUNTED, victim.count_afterwards);
	}
}

TEST(childs_copy_of_the_descriptor_keeps_the_set)
{
	struct worker holder;
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_start(&holder, WORKER_PROCESS));
	close(fd);
	EXPECT_EQ(1, raw_info().hardware_sets);
	ASSERT_EQ(0, worker_end(&holder));
	EXPECT_EQ(0, raw_info().hardware_sets);
}

TEST(another_task_may_stop_and_start_under_a_reading_owner)
{
	volatile bool *done = shared_memory(sizeof(*done));
	uint64_t last = 0;
	struct raw_set set;
	pid_t child;

	NEED_PMU();
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	child = fork_tied();
	if (!child) {
		pin_thread(0, nth_cpu(1));
		for (int i = 0; i < 100; i++) {
			EXPECT_EQ(0, i % 2 ? raw_stop(set.fd) : raw_start(set.fd));
			usleep(200);
		}
		*done = true;
		END_CHILD();
	}
	while (!*done) {
		uint64_t count = raw_page_count(set.fd, set.page, 0);

		ASSERT_LE(count - last, 1000 + count_tolerance(0));
		ASSERT_EQ(0, set.page->lock % 2);
		last = count;
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_GT(last, 0);
}

TEST_HARNESS_MAIN
