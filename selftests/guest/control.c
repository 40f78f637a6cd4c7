// SPDX-License-Identifier: GPL-2.0
/* Start, stop, reset, start at exec, and the reads by system call. */
#include "harness.h"

#define LOOP 100000
#define COUNTED (LOOP + COUNTED_SPIN_EXTRA)

static int open_instructions(CHECKS)
{
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_GE(fd, 0);
	return fd;
}

TEST(new_set_is_stopped_and_zero)
{
	int fd = open_instructions(_metadata);
	struct barepmu_read detail = {};
	struct barepmu_value value;

	spin(LOOP);
	sleep_ms(2);
	ASSERT_EQ(0, raw_read(fd, &value, 1, &detail));
	EXPECT_EQ(0, value.count);
	EXPECT_EQ(0, value.time_enabled);
	EXPECT_EQ(0, value.time_running);
	EXPECT_EQ(0, detail.status);
}

TEST(count_holds_while_stopped_and_goes_on_from_there)
{
	int fd = open_instructions(_metadata);

	for (int run = 1; run <= 5; run++) {
		ASSERT_EQ(0, counted_spin(fd, LOOP));
		spin(LOOP);
		sleep_ms(1);
		EXPECT_COUNT(run * COUNTED, raw_count(fd));
	}
}

TEST(starting_or_stopping_twice_changes_nothing)
{
	int fd = open_instructions(_metadata);
	uint64_t count;

	ASSERT_EQ(0, raw_stop(fd));
	ASSERT_EQ(0, raw_start(fd));
	EXPECT_EQ(BAREPMU_STATUS_STARTED, raw_status(fd));
	spin(LOOP);
	ASSERT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_EQ(0, raw_status(fd));
	count = raw_count(fd);
	EXPECT_GT(count, 2 * LOOP);
	ASSERT_EQ(0, raw_stop(fd));
	EXPECT_EQ(count, raw_count(fd));
}

TEST(reset_clears_counts_and_times)
{
	int fd = open_instructions(_metadata);
	struct barepmu_value value;

	ASSERT_EQ(0, counted_spin(fd, LOOP));
	ASSERT_EQ(0, raw_reset(fd));
	ASSERT_EQ(0, raw_read(fd, &value, 1, NULL));
	EXPECT_EQ(0, value.count);
	EXPECT_EQ(0, value.time_enabled);
	EXPECT_EQ(0, value.time_running);
	ASSERT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_COUNT(COUNTED, raw_count(fd));
}

TEST(reset_leaves_a_started_set_counting)
{
	int fd = open_instructions(_metadata);

	ASSERT_EQ(0, raw_start(fd));
	spin(LOOP);
	ASSERT_EQ(0, spin_between(fd, BAREPMU_IOC_RESET, BAREPMU_IOC_STOP, LOOP));
	EXPECT_COUNT(COUNTED, raw_count(fd));
}

TEST(reset_of_a_sleeping_thread_is_not_undone_by_what_its_cpu_kept)
{
	struct worker worker;
	int fd;

	NEED_PMU();
	ASSERT_EQ(0, worker_start(&worker, WORKER_THREAD));
	ASSERT_EQ(0, pin_thread(worker.tid, nth_cpu(1)));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, worker.tid, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, raw_start(fd));
	for (int run = 0; run < 3; run++) {
		ASSERT_EQ(0, worker_spin(&worker, LOOP));
		EXPECT_COUNT(LOOP + WORKER_EXTRA, raw_count(fd));
		ASSERT_EQ(0, raw_reset(fd));
	}
	ASSERT_EQ(0, raw_stop(fd));
	ASSERT_EQ(0, worker_spin(&worker, LOOP));
	EXPECT_EQ(0, raw_count(fd));
}

TEST(read_gives_count_and_times_for_each_event)
{
	struct barepmu_event events[] = { raw_instructions(), raw_branches() };
	struct barepmu_config config = raw_config(events, 2);
	struct barepmu_value read_values[3], asked[2];
	int fd;

	NEED_PMU();
	fd = raw_open(&config);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, counted_spin(fd, LOOP));
	ASSERT_EQ(0, raw_read(fd, asked, 2, NULL));
	for (size_t size = 48; size <= sizeof(read_values); size += 12) {
		ASSERT_EQ(48, read(fd, read_values, size));
		EXPECT_EQ(0, memcmp(asked, read_values, sizeof(asked)));
	}
	EXPECT_COUNT(COUNTED, read_values[0].count);
	EXPECT_GT(read_values[0].time_enabled, 0);
	EXPECT_EQ(read_values[0].time_enabled, read_values[0].time_running);
	EXPECT_EQ(read_values[0].time_enabled, read_values[1].time_enabled);

	EXPECT_EQ(-1, read(fd, read_values, 47));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_EQ(-ENOSPC, raw_read(fd, asked, 1, NULL));
}

TEST(read_into_a_bad_address_loses_nothing)
{
	void *hole = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open_instructions(_metadata);

	ASSERT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_EQ(-1, read(fd, hole, 24));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(-EFAULT, raw_read(fd, hole, 1, NULL));
	EXPECT_COUNT(COUNTED, raw_count(fd));
}

TEST(sets_of_one_thread_are_independent)
{
	int outer = open_instructions(_metadata), inner = open_instructions(_metadata);
	uint64_t count;

	ASSERT_EQ(0, counted_spin(outer, LOOP));
	ASSERT_EQ(0, counted_spin(inner, 2 * LOOP));
	EXPECT_COUNT(COUNTED, raw_count(outer));
	EXPECT_COUNT(COUNTED + LOOP, raw_count(inner));

	ASSERT_EQ(0, raw_start(outer));
	ASSERT_EQ(0, raw_reset(inner));
	ASSERT_EQ(0, counted_spin(inner, LOOP));
	EXPECT_COUNT(COUNTED, raw_count(inner));
	close(inner);
	count = raw_count(outer);
	EXPECT_GT(count, 2 * COUNTED);
	spin(LOOP);
	EXPECT_GT(raw_count(outer), count + LOOP);
}

TEST(another_sets_coming_and_going_does_not_move_a_bare_counter)
{
	struct raw_set first, second;
	uint64_t offset;
	uint32_t index;

	NEED_PMU();
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_own_one(&first, raw_instructions()));
	ASSERT_EQ(0, raw_start(first.fd));
	index = first.page->slots[0].index;
	offset = first.page->slots[0].offset;
	ASSERT_EQ(0, raw_own_one(&second, raw_instructions()));
	ASSERT_EQ(0, counted_spin(second.fd, LOOP));
	ASSERT_EQ(0, raw_reset(second.fd));
	raw_close(&second);
	EXPECT_EQ(index, first.page->slots[0].index);
	EXPECT_EQ(0, (first.page->slots[0].offset - offset) % (1ULL << 31));
}

/* A child that waits for SIGCONT, spins, fails to exec, and then runs static_loop. */
static pid_t start_launcher(CHECKS)
{
	const char *program = workload("static_loop");
	pid_t child = fork_tied();

	if (!child) {
		raise(SIGSTOP);
		spin(LOOP);
		execl("/nonexistent", "nonexistent", NULL);
		execl(program, "one", "two", NULL);
		_exit(127);
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	return child;
}

TEST(start_at_exec_counts_from_the_programs_first_instruction)
{
	pid_t child;
	int fd;

	NEED_PMU();
	child = start_launcher(_metadata);
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, child,
			  BAREPMU_SET_START_AT_EXEC);
	ASSERT_GE(fd, 0);
	EXPECT_EQ(0, raw_status(fd));
	kill(child, SIGCONT);
	ASSERT_EQ(0, reap(child));
	EXPECT_COUNT(2 * STATIC_LOOP_INSTRUCTIONS, raw_count(fd));
	EXPECT_TRUE(raw_status(fd) & BAREPMU_STATUS_ENDED);
}

TEST(exec_starts_only_the_sets_that_asked)
{
	pid_t child;
	int fd;

	NEED_PMU();
	child = start_launcher(_metadata);
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, child, 0);
	ASSERT_GE(fd, 0);
	kill(child, SIGCONT);
	ASSERT_EQ(0, reap(child));
	EXPECT_EQ(0, raw_count(fd));
}

TEST_HARNESS_MAIN
