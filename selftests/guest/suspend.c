// SPDX-License-Identifier: GPL-2.0
/* Counts go on across suspend to RAM, which the emulator's suspend-wipe fault makes lossy. */
#include "harness.h"
#include "neighbours.h"

#define LOOP 100000
#define SPUN (LOOP + WORKER_EXTRA)
#define WAKE_ALARM "/sys/class/rtc/rtc0/wakealarm"

static void need_suspend(CHECKS)
{
	NEED_DISRUPT();
	NEED_PMU();
	if (in_lab())
		NEED_FAULT("suspend-wipe");
	SKIP_UNLESS(!write_file("/sys/power/mem_sleep", "deep") && !write_file(WAKE_ALARM, "0"),
		    "needs suspend to RAM and an alarm clock");
}

static void suspend(CHECKS)
{
	ASSERT_EQ(0, write_file(WAKE_ALARM, "0"));
	ASSERT_EQ(0, write_file(WAKE_ALARM, "+5"));
	ASSERT_EQ(0, write_file("/sys/power/state", "mem"));
}

TEST(thread_sets_go_on_exactly)
{
	struct worker workers[2];
	uint64_t before, after;
	struct raw_set set;
	int fds[2];

	need_suspend(_metadata);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	/* The first CPU, which suspend does not unplug, and another. */
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, worker_start(&workers[i], WORKER_THREAD));
		ASSERT_EQ(0, pin_thread(workers[i].tid, nth_cpu(i)));
		fds[i] = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, workers[i].tid, 0);
		ASSERT_EQ(0, raw_start(fds[i]));
		ASSERT_EQ(0, worker_spin(&workers[i], LOOP));
	}
	before = raw_page_count(-1, set.page, 0);
	suspend(_metadata);
	spin(LOOP);
	after = raw_page_count(-1, set.page, 0);
	EXPECT_EQ(1, (after - before) / LOOP);
	EXPECT_EQ(BAREPMU_STATUS_STARTED, raw_status(set.fd));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, await_state(workers[i].tid, 'S'));
		ASSERT_EQ(0, worker_spin(&workers[i], LOOP));
		/* Freezing makes a sleeper repeat its system call instruction. */
		EXPECT_COUNT(2 * SPUN + 1, raw_count(fds[i]));
	}
}

TEST(cpu_sets_go_on_and_the_pmu_is_handed_back)
{
	int cpus = nr_cpus() > 1 ? 2 : 1, fds[2], perf;
	uint64_t before[2];

	need_suspend(_metadata);
	for (int i = 0; i < cpus; i++) {
		fds[i] = raw_open_one(raw_instructions(), BAREPMU_TARGET_CPU, nth_cpu(i), 0);
		ASSERT_EQ(0, pin_thread(0, nth_cpu(i)));
		ASSERT_EQ(0, raw_start(fds[i]));
		spin(100 * LOOP);
		before[i] = raw_count(fds[i]);
	}
	suspend(_metadata);
	for (int i = 0; i < cpus; i++) {
		uint64_t least = UINT64_MAX;

		ASSERT_EQ(0, pin_thread(0, nth_cpu(i)));
		spin(100 * LOOP);
		EXPECT_GE(raw_count(fds[i]), before[i] + 100 * LOOP);
		if (in_lab())
			EXPECT_LT(raw_count(fds[i]), before[i] + 110 * LOOP);
		EXPECT_EQ(BAREPMU_STATUS_STARTED, raw_status(fds[i]));
		for (int try = 0; try < 10; try++) {
			ASSERT_EQ(0,
				  spin_between(fds[i], BAREPMU_IOC_RESET, BAREPMU_IOC_STOP, LOOP));
			least = raw_count(fds[i]) < least ? raw_count(fds[i]) : least;
			ASSERT_EQ(0, raw_start(fds[i]));
		}
		EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, least);
		close(fds[i]);
	}
	perf = perf_open_instructions();
	if (perf != -ENOENT && raw_info().family != BAREPMU_FAMILY_P4)
		EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, perf_counted_spin(perf, LOOP));
}

TEST_HARNESS_MAIN
