// SPDX-License-Identifier: GPL-2.0
/* Which fields of an IBS sample are valid, and IBS as a second source of NMIs. */
/* sources: selftests/profile/code.S */
#include <linux/perf_event.h>

#include "profile/code.h"
#include "profile/harvest.h"

#define TURNS 2000000
#define SOURCE_CACHE 2
#define SOURCE_DRAM 3

/* In the emulator, where a load finds its data depends on the number of its cache line. */
static struct {
	uint64_t words[8];
} lines[4] __attribute__((aligned(256)));

static void need_emulated_ibs(CHECKS)
{
	NEED_LAB();
	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_IBS, "needs IBS");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	/* The kernel would lower its limit on samples, since emulated interrupts seem slow. */
	ASSERT_EQ(0, write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "0"));
}

static void expect_loads(CHECKS, int line, uint64_t source, uint32_t latency)
{
	const struct barepmu_record *record;
	struct barepmu *set;
	int loads = 0;

	need_emulated_ibs(_metadata);
	set = OPEN("ibs_op:u", .period = 50000);
	/* Each round starts the loop at another point of the period. */
	for (int round = 0; round < 100 && !loads; round++) {
		counted_loop(TURNS / 10, lines[line].words, barepmu_fd(set), BAREPMU_IOC_START);
		ASSERT_EQ(0, barepmu_stop(set));
		while ((record = barepmu_next_record(set))) {
			const struct barepmu_record_sample *sample = (const void *)record;

			if (record->type != BAREPMU_RECORD_SAMPLE ||
			    sample->address != (uintptr_t)&lines[line])
				continue;
			ASSERT_EQ(source, sample->source);
			ASSERT_EQ(latency, sample->latency);
			loads++;
		}
	}
	EXPECT_LT(0, loads);
}

TEST(a_load_that_hits_has_no_miss_latency_and_no_source)
{
	expect_loads(_metadata, 0, 0, 0);
}

TEST(a_load_from_the_l2_cache_has_no_source)
{
	SKIP_UNLESS(lab_cpu_is_zen(), "needs the emulator's Zen");
	expect_loads(_metadata, 1, 0, 14);
}

TEST(a_load_from_memory_has_both)
{
	expect_loads(_metadata, 2, SOURCE_DRAM, 300);
}

TEST(a_miss_that_joins_another_has_no_source_under_erratum_1293)
{
	expect_loads(_metadata, 3, lab_cpu_is("zen3") ? 0 : SOURCE_CACHE, 200);
}

/*
 * perf's NMI can come between an overflow and the NMI of that overflow. barepmu's handler then
 * takes the sample early, and must still claim the later NMI, or the kernel logs it as unknown.
 */
TEST(an_overflow_that_perfs_nmi_overtakes_is_claimed)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_period = 40000 };
	struct barepmu *set;
	int perf;

	need_emulated_ibs(_metadata);
	NEED_FAULT("late-nmi");
	attr.type = read_number("/sys/bus/event_source/devices/ibs_op/type");
	perf = syscall(SYS_perf_event_open, &attr, -1, nth_cpu(0), -1, 0);
	ASSERT_LE(0, perf);
	set = OPEN("instructions:u", .period = 100003);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), 10 * TURNS));
	close(perf);
	harvest(_metadata, set);
	EXPECT_EQ(10 * TURNS + COUNTED_SPIN_EXTRA, kept.values[0].count);
	EXPECT_LT(10, kept.nr);
	EXPECT_NE(0, shell("dmesg | grep 'NMI received for unknown reason'"));
}

TEST_HARNESS_MAIN
