// SPDX-License-Identifier: GPL-2.0
/* Groups are on the counters whole or not at all, and take turns only when asked to. */
#include "harness.h"

#define LOOP 2000000
#define COUNTED (LOOP + COUNTED_SPIN_EXTRA)
#define GROUPS 3

static struct barepmu_event events[BAREPMU_MAX_EVENTS];
static struct barepmu_value values[BAREPMU_MAX_EVENTS];

static unsigned int capacity(CHECKS)
{
	NEED_PMU();
	return raw_capacity();
}

static struct barepmu_config groups_of(unsigned int groups, unsigned int size, uint32_t flags)
{
	struct barepmu_config config = raw_config(events, raw_fill(events, groups, size));

	config.flags = flags;
	return config;
}

static int open_groups(unsigned int groups, unsigned int size, uint32_t flags)
{
	struct barepmu_config config = groups_of(groups, size, flags);

	return raw_open(&config);
}

/* The least time that one of the first @nr events has run, after reading them into values. */
static uint64_t least_time(CHECKS, int fd, unsigned int nr)
{
	uint64_t least = UINT64_MAX;

	ASSERT_EQ(0, raw_read(fd, values, BAREPMU_MAX_EVENTS, NULL));
	for (unsigned int i = 0; i < nr; i++)
		least = values[i].time_running < least ? values[i].time_running : least;
	return least;
}

TEST(group_that_is_too_large_is_refused_even_with_multiplexing)
{
	unsigned int size = capacity(_metadata) + 1;

	for (int multiplex = 0; multiplex < 2; multiplex++) {
		struct barepmu_config config = groups_of(1, size,
							 multiplex * BAREPMU_SET_MULTIPLEX);

		EXPECT_REFUSED(&config, ENOSPC, NO_COUNTER);
		EXPECT_EQ((1ULL << size) - 1, config.refusal.events[0]);
		EXPECT_EQ(size - 1, __builtin_popcountll(config.refusal.value));
	}
}

TEST(groups_take_turns_only_on_request)
{
	struct barepmu_config config = groups_of(2, capacity(_metadata), 0);

	EXPECT_REFUSED(&config, ENOSPC, NEEDS_MULTIPLEX);
}

TEST(groups_that_fit_together_run_all_the_time)
{
	unsigned int nr = capacity(_metadata);
	int fd = open_groups(nr, 1, BAREPMU_SET_MULTIPLEX);

	ASSERT_EQ(0, counted_spin(fd, 10 * LOOP));
	ASSERT_EQ(0, raw_read(fd, values, nr, NULL));
	for (unsigned int i = 0; i < nr; i++) {
		EXPECT_COUNT(10 * LOOP + COUNTED_SPIN_EXTRA, values[i].count);
		EXPECT_EQ(values[i].time_enabled, values[i].time_running);
	}
}

/* Each group fills the PMU, so each instruction is counted by exactly one. */
static void expect_turns_add_up(CHECKS, unsigned int size)
{
	struct wait wait = WAIT("for every group to run");
	int fd = open_groups(GROUPS, size, BAREPMU_SET_MULTIPLEX);
	uint64_t expected = 0, count = 0, time = 0;

	do {
		ASSERT_EQ(0, counted_spin(fd, LOOP));
		expected += COUNTED;
	} while (least_time(_metadata, fd, GROUPS * size) < 30000000 &&
		 keep_waiting(&wait, least_time(_metadata, fd, GROUPS * size)));
	for (unsigned int i = 0; i < GROUPS * size; i++) {
		const struct barepmu_value *leader = &values[i - i % size];

		EXPECT_EQ(leader->count, values[i].count);
		EXPECT_EQ(leader->time_running, values[i].time_running);
		EXPECT_EQ(values[0].time_enabled, values[i].time_enabled);
		count += i % size ? 0 : values[i].count;
		time += i % size ? 0 : values[i].time_running;
	}
	EXPECT_COUNT(expected, count);
	EXPECT_LE(time, values[0].time_enabled);
	EXPECT_GE(time, values[0].time_enabled / 100 * 99);
}

TEST(turns_add_up_to_the_whole)
{
	expect_turns_add_up(_metadata, capacity(_metadata));
}

TEST(turns_add_up_under_preemption_and_migration)
{
	unsigned int size = capacity(_metadata);
	struct disturber *disturber = disturber_start(gettid(), DISTURB_MIGRATE | DISTURB_RIVAL);

	ASSERT_NE(NULL, disturber);
	expect_turns_add_up(_metadata, size);
	EXPECT_EQ(0, disturber_stop(disturber));
}

/* A stall of the host lengthens one turn, so run until that has been evened out. */
static void expect_fair_shares(CHECKS, const int *fds, unsigned int sets, unsigned int groups,
			       unsigned int size)
{
	bool fair = false;

	for (int round = 0; round < 200 && !fair; round++) {
		burn_ms(100);
		fair = true;
		for (unsigned int set = 0; set < sets; set++) {
			uint64_t least = least_time(_metadata, fds[set], groups * size);

			fair &= least * sets * groups >= values[0].time_enabled / 10 * 9;
		}
	}
	EXPECT_TRUE(fair);
}

TEST(groups_get_equal_shares)
{
	unsigned int size = capacity(_metadata);
	int fd = open_groups(GROUPS, size, BAREPMU_SET_MULTIPLEX);

	ASSERT_EQ(0, raw_start(fd));
	expect_fair_shares(_metadata, &fd, 1, GROUPS, size);
}

TEST(multiplexed_sets_of_one_thread_get_equal_shares)
{
	unsigned int size = capacity(_metadata);
	int fds[2];

	for (int i = 0; i < 2; i++)
		fds[i] = open_groups(2, size, BAREPMU_SET_MULTIPLEX);
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, raw_start(fds[i]));
	expect_fair_shares(_metadata, fds, 2, 2, size);
}

TEST(thread_that_runs_in_short_bursts_still_rotates)
{
	unsigned int size = capacity(_metadata);
	int fd = open_groups(GROUPS, size, BAREPMU_SET_MULTIPLEX);

	ASSERT_EQ(0, raw_start(fd));
	for (int i = 0; i < 5000 && !least_time(_metadata, fd, GROUPS * size); i++) {
		spin(100000);
		sleep_ms(1);
	}
	EXPECT_GT(least_time(_metadata, fd, GROUPS * size), 0);
}

TEST(group_that_never_ran_has_no_running_time)
{
	unsigned int size = capacity(_metadata), groups = BAREPMU_MAX_EVENTS / size;
	int fd = open_groups(groups, size, BAREPMU_SET_MULTIPLEX);
	unsigned int waiting = 0;

	ASSERT_EQ(0, counted_spin(fd, 2));
	ASSERT_EQ(0, raw_read(fd, values, BAREPMU_MAX_EVENTS, NULL));
	for (unsigned int i = 0; i < groups * size; i++) {
		EXPECT_GT(values[i].time_enabled, 0);
		if (!values[i].time_running) {
			EXPECT_EQ(0, values[i].count);
			waiting++;
		}
	}
	EXPECT_GE(waiting, groups * size / 2);
}

TEST(waiting_group_has_no_index_but_keeps_its_count_and_rdpmc)
{
	unsigned int size = capacity(_metadata);
	uint64_t last = 0, turns = 0;
	bool was_running = true;
	struct raw_set set;

	ASSERT_EQ(0, raw_own(&set, events, raw_fill(events, 2, size), BAREPMU_SET_MULTIPLEX));
	ASSERT_EQ(0, raw_start(set.fd));
	EXPECT_EQ(0, set.page->slots[0].bare_width);
	WAIT_FOR_COUNT(turns, 10) {
		uint32_t lock = set.page->lock, first = set.page->slots[0].index;
		uint32_t second = set.page->slots[size].index;
		bool running = set.page->slots[0].running;
		uint64_t count = raw_page_count(-1, set.page, 0);

		rdpmc(set.page->slots[0].selector);
		ASSERT_LE(count - last, 1000 + count_tolerance(0));
		last = count;
		if (lock != set.page->lock)
			continue;
		ASSERT_EQ(running, first != 0);
		ASSERT_EQ(running, second == 0);
		ASSERT_EQ(0, set.page->direct);
		turns += running != was_running;
		was_running = running;
	}
}

TEST(software_events_do_not_wait_for_other_groups)
{
	unsigned int size = capacity(_metadata), nr = raw_fill(events, 2, size);
	struct raw_set set;

	events[nr] = raw_software(BAREPMU_SW_TASK_CLOCK);
	events[nr].group = 2;
	ASSERT_EQ(0, raw_own(&set, events, nr + 1, BAREPMU_SET_MULTIPLEX));
	ASSERT_EQ(0, raw_start(set.fd));
	WAIT_WHILE(!least_time(_metadata, set.fd, nr))
		spin(LOOP);
	EXPECT_EQ(values[nr].time_enabled, values[nr].time_running);
	EXPECT_EQ(values[nr].time_enabled, values[nr].count);
}

TEST(unmultiplexed_set_keeps_its_counter_while_others_rotate)
{
	unsigned int size = capacity(_metadata) - 1;
	int rotating, fixed;

	SKIP_UNLESS(size, "needs two counters for one event");
	rotating = open_groups(GROUPS, size, BAREPMU_SET_MULTIPLEX);
	ASSERT_EQ(0, raw_start(rotating));
	fixed = open_groups(1, 1, 0);
	ASSERT_EQ(0, raw_reset(rotating));
	for (uint64_t run = 1; least_time(_metadata, rotating, GROUPS * size) < 10000000; run++) {
		ASSERT_EQ(0, counted_spin(fixed, LOOP));
		ASSERT_EQ(0, raw_read(fixed, values, 1, NULL));
		EXPECT_COUNT(run * COUNTED, values[0].count);
		EXPECT_EQ(values[0].time_enabled, values[0].time_running);
	}
}

TEST(latecomer_that_does_not_fit_is_refused_with_the_holders_pid)
{
	int first = open_groups(1, capacity(_metadata), 0);

	for (int multiplex = 0; multiplex < 2; multiplex++) {
		struct barepmu_config config = groups_of(1, 1, multiplex * BAREPMU_SET_MULTIPLEX);

		EXPECT_REFUSED(&config, EBUSY, THREAD_FULL);
		EXPECT_EQ(getpid(), config.refusal.pid);
	}
	ASSERT_EQ(0, counted_spin(first, LOOP));
	EXPECT_COUNT(COUNTED, raw_count(first));
	close(first);
	EXPECT_GE(open_groups(1, 1, 0), 0);
}

TEST(latecomer_may_not_starve_a_multiplexed_group)
{
	int first = open_groups(2, capacity(_metadata), BAREPMU_SET_MULTIPLEX);
	struct barepmu_config config = groups_of(1, 1, 0);

	ASSERT_GE(first, 0);
	EXPECT_REFUSED(&config, EBUSY, THREAD_FULL);
}

TEST(full_thread_does_not_hinder_another)
{
	unsigned int size = capacity(_metadata);
	struct barepmu_config config = groups_of(1, size, 0);
	struct worker worker;
	int fd;

	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_start(raw_open(&config)));
	ASSERT_EQ(0, worker_start(&worker, WORKER_THREAD));
	config.target = BAREPMU_TARGET_THREAD;
	config.id = worker.tid;
	fd = raw_open(&config);
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_spin(&worker, LOOP));
	EXPECT_COUNT(LOOP + WORKER_EXTRA, raw_count(fd));
}

TEST_HARNESS_MAIN
