// SPDX-License-Identifier: GPL-2.0
/* What Linux perf does with the CFG_B and CFG_C registers of version 6, and leaves in them. */
#include "msr.h"
#include "perf.h"

#define FIXED_0_COUNTER 0x1980
#define FIXED_0_CFG_B 0x1982
#define FIXED_0_CFG_C 0x1983
#define CFG_C_PEBS (1ULL << 63)

#define PERIOD 10007
#define TURNS (10 * PERIOD + 100)

TEST_F(msr, a_counter_that_reloads_itself_stays_within_its_period)
{
	uint32_t interrupts;
	int fd;

	SKIP_UNLESS(!access("/sys/bus/event_source/devices/cpu_atom/format/acr_mask", F_OK),
		    "needs automatic reload, and a kernel that knows it");
	NEED_CPUS(2);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(nr_cpus() - 1)));
	interrupts = meter_events().interrupts;
	fd = perf_open(ATTR(RAW(0xc0), USER_ONLY, .sample_period = PERIOD, .config2 = 1), -1);
	ASSERT_LE(0, fd);
	PERF_LOOP(fd, TURNS, NULL, "");
	close(fd);

	EXPECT_EQ(interrupts, meter_events().interrupts);
	EXPECT_LE((1ULL << 48) - PERIOD, msr_read(FIXED_0_COUNTER));
	EXPECT_EQ(1ULL << 32, msr_read(FIXED_0_CFG_B));
	EXPECT_EQ((uint32_t)-PERIOD, msr_read(FIXED_0_CFG_C));
}

TEST_F(msr, a_precise_event_leaves_pebs_enabled_on_its_counter)
{
	int fd;

	NEED_MODEL("pantherlake");
	SKIP_UNLESS(perf_knows_model(), "needs a kernel that knows the model");
	fd = perf_open(ATTR(RAW(0xc0), USER_ONLY, .sample_period = PERIOD, .precise_ip = 3), -1);
	ASSERT_LE(0, fd);
	PERF_LOOP(fd, TURNS, NULL, "");
	close(fd);
	EXPECT_EQ(CFG_C_PEBS | (uint32_t)-PERIOD, msr_read(FIXED_0_CFG_C));
	EXPECT_FALSE(msr_exists(0x3f1));
}

TEST_HARNESS_MAIN
