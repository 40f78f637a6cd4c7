// SPDX-License-Identifier: GPL-2.0
/* The limit on the rate of samples. The lab is fast enough to reach it only under --icount. */
#include "profile/harvest.h"

#define SHORT_PERIOD 128
#define BURST (2000 * SHORT_PERIOD)
#define PERIOD 100003
#define SPIN 10000000

static struct barepmu *throttle_this_cpu(CHECKS)
{
	struct barepmu *set = OPEN("cycles:u:k", .period = SHORT_PERIOD);

	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), BURST));
	return set;
}

static void sample_a_spin(CHECKS, struct barepmu *set)
{
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), SPIN));
	harvest(_metadata, set);
	EXPECT_COUNT(SPIN + COUNTED_SPIN_EXTRA, kept.values[0].count);
}

TEST(sampling_pauses_above_the_rate_and_counting_goes_on)
{
	uint64_t elapsed = now_ns();
	struct barepmu *set;

	NEED_LAB();
	set = OPEN("instructions:u", .period = SHORT_PERIOD);
	sample_a_spin(_metadata, set);
	elapsed = now_ns() - elapsed;
	EXPECT_GT(kept.detail.throttles, 1);
	EXPECT_LE(kept.nr, raw_info().max_sample_rate * (elapsed / 1e9 + 0.01));
}

TEST(a_set_is_told_of_a_pause_that_another_caused)
{
	struct barepmu *set;

	NEED_LAB();
	set = OPEN("instructions:u", .period = PERIOD);
	throttle_this_cpu(_metadata);
	sample_a_spin(_metadata, set);
	EXPECT_LT(kept.nr, SPIN / PERIOD);
	EXPECT_GT(kept.detail.throttles, 0);
}

TEST(a_pause_does_not_outlast_the_sampling)
{
	struct barepmu *set;

	NEED_LAB();
	set = OPEN("instructions:u", .period = PERIOD);
	barepmu_close(throttle_this_cpu(_metadata));
	sleep_ms(50);
	sample_a_spin(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
}

TEST_HARNESS_MAIN
