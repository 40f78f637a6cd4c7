// SPDX-License-Identifier: GPL-2.0
/* Sets that count everything on one CPU. */
#include "harness.h"

#define LOOP 100000
#define SPUN (LOOP + WORKER_EXTRA)

static int open_cpu(CHECKS, int cpu)
{
	int fd;

	NEED_PMU();
	NEED_ROOT();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_CPU, cpu, 0);
	ASSERT_GE(fd, 0);
	return fd;
}

TEST(cpu_set_counts_every_task_of_its_cpu_and_no_other)
{
	struct worker workers[3];
	uint64_t least = UINT64_MAX;
	int fd;

	NEED_CPUS(2);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, worker_start(&workers[i], WORKER_PROCESS));
		ASSERT_EQ(0, pin_thread(workers[i].tid, nth_cpu(i != 0)));
	}
	fd = open_cpu(_metadata, nth_cpu(1));
	ASSERT_EQ(0, raw_start(fd));
	/* Other programs may run there too, but not in every try. */
	for (int try = 0; try < 10; try++) {
		ASSERT_EQ(0, raw_reset(fd));
		for (int i = 0; i < 3; i++)
			ASSERT_EQ(0, worker_spin(&workers[i], LOOP));
		least = raw_count(fd) < least ? raw_count(fd) : least;
	}
	EXPECT_COUNT(2 * SPUN, least);
}

TEST(cpu_set_can_be_started_and_stopped_on_its_own_cpu)
{
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		int fd = open_cpu(_metadata, nth_cpu(cpu));
		uint64_t least = UINT64_MAX;

		ASSERT_EQ(0, pin_thread(0, nth_cpu(cpu)));
		for (int try = 0; try < 10; try++) {
			ASSERT_EQ(0, raw_reset(fd));
			ASSERT_EQ(0, counted_spin(fd, LOOP));
			spin(LOOP);
			least = raw_count(fd) < least ? raw_count(fd) : least;
		}
		EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, least);
	}
}

TEST(cpu_sets_time_includes_idling)
{
	int fd = open_cpu(_metadata, nth_cpu(1));
	uint64_t elapsed = -now_ns();
	struct barepmu_value value;

	ASSERT_EQ(0, raw_start(fd));
	sleep_ms(100);
	ASSERT_EQ(0, raw_stop(fd));
	elapsed += now_ns();
	ASSERT_EQ(0, raw_read(fd, &value, 1, NULL));
	EXPECT_GE(value.time_enabled, 80000000);
	EXPECT_LE(value.time_enabled, elapsed + elapsed / 4);
	EXPECT_EQ(value.time_enabled, value.time_running);
}

TEST(cpu_set_counts_context_switches)
{
	struct worker worker;
	int fd;

	NEED_ROOT();
	ASSERT_EQ(0, worker_start(&worker, WORKER_PROCESS));
	ASSERT_EQ(0, pin_thread(worker.tid, nth_cpu(1)));
	fd = raw_open_one(raw_software(BAREPMU_SW_CONTEXT_SWITCHES), BAREPMU_TARGET_CPU, nth_cpu(1),
			  0);
	ASSERT_EQ(0, raw_start(fd));
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(0, worker_spin(&worker, 2));
		sleep_ms(1);
	}
	EXPECT_GE(raw_count(fd), 20);
}

TEST(cpu_set_counts_the_page_faults_taken_on_its_cpu)
{
	uint64_t least = UINT64_MAX;
	int fd;

	NEED_ROOT();
	NEED_CPUS(2);
	fd = raw_open_one(raw_software(BAREPMU_SW_PAGE_FAULTS), BAREPMU_TARGET_CPU, nth_cpu(1), 0);
	ASSERT_EQ(0, raw_start(fd));
	for (int try = 0; try < 10; try++) {
		ASSERT_EQ(0, raw_reset(fd));
		for (int i = 0; i < 4; i++) {
			ASSERT_EQ(0, pin_thread(0, nth_cpu(i % 2)));
			touch_new_pages(10 << i);
		}
		least = raw_count(fd) < least ? raw_count(fd) : least;
	}
	EXPECT_EQ(20 + 80, least);
}

TEST(cpu_set_gives_no_rdpmc)
{
	int fd = open_cpu(_metadata, nth_cpu(0));
	const volatile struct barepmu_page *page = raw_map(fd, 1);

	ASSERT_NE(NULL, page);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_start(fd));
	EXPECT_EQ(0, page->tid);
	EXPECT_EQ(0, page->slots[0].index);
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST(cpu_sets_and_thread_sets_exclude_each_other)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	int fd = open_cpu(_metadata, nth_cpu(0));

	EXPECT_REFUSED(&config, EBUSY, CPU_AND_THREAD);
	EXPECT_EQ(getpid(), config.refusal.pid);
	EXPECT_GE(raw_open_one(raw_software(BAREPMU_SW_TASK_CLOCK), BAREPMU_TARGET_SELF, 0, 0), 0);
	close(fd);

	ASSERT_GE(raw_open(&config), 0);
	config.target = BAREPMU_TARGET_CPU;
	config.id = nth_cpu(1);
	EXPECT_REFUSED(&config, EBUSY, CPU_AND_THREAD);
	EXPECT_EQ(getpid(), config.refusal.pid);
}

TEST(groups_take_turns_on_a_cpu)
{
	struct barepmu_value values[128];
	struct barepmu_event events[128];
	struct barepmu_config config;
	unsigned int size;
	int fd;

	NEED_PMU();
	NEED_ROOT();
	size = raw_capacity();
	config = raw_config(events, raw_fill(events, 2, size));
	config.target = BAREPMU_TARGET_CPU;
	config.id = nth_cpu(0);
	config.flags = BAREPMU_SET_MULTIPLEX;
	fd = raw_open(&config);
	ASSERT_EQ(0, pin_thread(0, config.id));
	ASSERT_EQ(0, counted_spin(fd, 2000 * LOOP));
	ASSERT_EQ(0, raw_read(fd, values, 128, NULL));
	EXPECT_GT(values[0].count, 0);
	EXPECT_GT(values[size].count, 0);
	EXPECT_GE(values[0].count + values[size].count, 2000 * LOOP);
	EXPECT_LE(values[0].time_running + values[size].time_running, values[0].time_enabled);
}

TEST(cpu_that_does_not_exist_is_refused)
{
	struct barepmu_event event = raw_software(BAREPMU_SW_TASK_CLOCK);
	struct barepmu_config config = raw_config(&event, 1);
	const int numbers[] = { -1, INT32_MIN, 100000, INT32_MAX };

	NEED_ROOT();
	config.target = BAREPMU_TARGET_CPU;
	for (int i = 0; i < 4; i++) {
		config.id = numbers[i];
		EXPECT_REFUSED(&config, ENODEV, CPU_OFFLINE);
	}
}

TEST_HARNESS_MAIN
