// SPDX-License-Identifier: GPL-2.0
/*
 * KVM and Intel PT set every bit of the global control when it suits them. A sampler that is not
 * running must not start then, because nobody would claim the NMI of its overflow.
 */
#include "neighbours.h"
#include "profile/harvest.h"

#define INTEL_GLOBAL_CONTROL 0x38f
#define AMD_GLOBAL_CONTROL 0xc0000301
#define PERIOD 100003

FIXTURE(idle)
{
	struct worker worker;
	struct barepmu *sampler;
};

/* A worker has been sampled on the first CPU, and now sleeps. */
FIXTURE_SETUP(idle)
{
	uint64_t value;

	NEED_LAB();
	NEED_PMU();
	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_GLOBAL_CONTROL, "needs a global control");
	SKIP_UNLESS(!lab_read_msr(0, 0x10, &value), "needs the msr module");
	ASSERT_EQ(0, write_file("/sys/module/msr/parameters/allow_writes", "on"));
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, worker_start(&self->worker, WORKER_THREAD));
	self->sampler = OPEN("instructions:u", .period = PERIOD, .target = BAREPMU_TARGET_THREAD,
			     .id = self->worker.tid);
	ASSERT_EQ(0, barepmu_start(self->sampler));
	ASSERT_EQ(0, worker_spin(&self->worker, 20 * PERIOD));
}

FIXTURE_TEARDOWN(idle)
{
}

static void expect_no_nmi_with_every_counter_enabled(CHECKS)
{
	struct barepmu_info info = raw_info();
	uint32_t control = info.family == BAREPMU_FAMILY_AMD ? AMD_GLOBAL_CONTROL :
							       INTEL_GLOBAL_CONTROL;
	long nmis = nmi_count();
	uint64_t before;

	ASSERT_EQ(0, lab_read_msr(nth_cpu(0), control, &before));
	ASSERT_EQ(0, lab_write_msr(nth_cpu(0), control, info.counters[0]));
	spin(10 * PERIOD);
	ASSERT_EQ(0, lab_write_msr(nth_cpu(0), control, before));
	EXPECT_EQ(nmis, nmi_count());
}

TEST_F(idle, sampler_of_a_sleeping_thread_stays_still_and_resumes_exactly)
{
	expect_no_nmi_with_every_counter_enabled(_metadata);
	ASSERT_EQ(0, worker_spin(&self->worker, 20 * PERIOD));
	harvest(_metadata, self->sampler);
	EXPECT_COUNT(2 * (20 * PERIOD + WORKER_EXTRA), kept.values[0].count);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
}

TEST_F(idle, stopped_sampler_of_a_running_thread_stays_still)
{
	struct barepmu *own = OPEN("instructions:u", .period = PERIOD);

	ASSERT_EQ(0, counted_spin(barepmu_fd(own), 20 * PERIOD));
	expect_no_nmi_with_every_counter_enabled(_metadata);
}

/* The worker's set keeps the claim, so that closing the other does not hand the registers back. */
TEST_F(idle, closed_sampler_of_a_running_thread_stays_still)
{
	struct barepmu *own = OPEN("instructions:u", .period = PERIOD);

	ASSERT_GE(raw_open_one(raw_software(BAREPMU_SW_TASK_CLOCK), BAREPMU_TARGET_SELF, 0, 0), 0);
	ASSERT_EQ(0, barepmu_start(own));
	spin(20 * PERIOD);
	barepmu_close(own);
	expect_no_nmi_with_every_counter_enabled(_metadata);
}

TEST_HARNESS_MAIN
