// SPDX-License-Identifier: GPL-2.0
/* Each fault that the run asked for has its effect, on an Intel model. */
#include "msr.h"
#include "perf.h"

#define NEED_INTEL_FAULT(name)                                                          \
	do {                                                                            \
		NEED_FAULT(name);                                                       \
		SKIP_UNLESS(msr_exists(GLOBAL_CONTROL), "needs architectural perfmon"); \
	} while (0)

static uint64_t multiplier(void)
{
	return lab_fault_value("rate") ?: 1;
}

static void count_instructions(CHECKS, FIXTURE_DATA(msr) * self)
{
	WRITE(GLOBAL_CONTROL, 0x2);
	WRITE(PMC(1), 0);
	WRITE(SELECT(1), IN_USER_MODE | 0xc0);
}

TEST_F(msr, a_dead_pmu_keeps_its_registers_and_never_counts)
{
	NEED_INTEL_FAULT("dead-pmu");
	count_instructions(_metadata, self);
	EXPECT_EQ(IN_USER_MODE | 0xc0, msr_read(SELECT(1)));
	EXPECT_EQ(0, per_thousand(PMC(1)));
}

TEST_F(msr, a_zero_pmu_reads_zero)
{
	NEED_INTEL_FAULT("zero-pmu");
	count_instructions(_metadata, self);
	EXPECT_EQ(0, msr_read(SELECT(1)));
	EXPECT_EQ(0, msr_read(PMC(1)));
}

TEST_F(msr, the_rate_multiplies_every_count)
{
	NEED_INTEL_FAULT("rate");
	count_instructions(_metadata, self);
	EXPECT_EQ(1000 * multiplier(), per_thousand(PMC(1)));
}

TEST_F(msr, each_interrupt_adds_an_instruction)
{
	const unsigned long insns = 200000000;
	uint64_t extra;
	int fd;

	NEED_INTEL_FAULT("interrupt-overcount");
	fd = perf_open(ATTR(HARDWARE(INSTRUCTIONS), USER_ONLY), -1);
	PERF_LOOP(fd, insns / 2, NULL, "");
	extra = perf_read(fd) / multiplier() - insns - LOOP_EXTRA_INSNS;
	EXPECT_LT(0, extra);
	EXPECT_GT(insns / 1000, extra);
}

TEST_F(msr, a_late_nmi_comes_after_its_delay)
{
	const unsigned long period = 100000, delay = lab_fault_value("late-nmi");
	uint32_t before;
	int fd;

	NEED_INTEL_FAULT("late-nmi");
	SKIP_UNLESS(delay >= 1000000, "needs a delay that no system call can use up");
	fd = perf_open(ATTR(HARDWARE(INSTRUCTIONS), USER_ONLY,
			    .sample_period = period * multiplier()),
		       -1);
	before = meter_events().interrupts;
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	spin(period + 1000);
	EXPECT_EQ(before, meter_events().interrupts);
	spin(delay);
	EXPECT_EQ(before + 1, meter_events().interrupts);
	/* Stopped now, the event would leave its next interrupt to nobody. */
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ 1ULL << 46 }));
}

TEST_F(msr, a_pebs_counter_stands_still_if_the_host_has_moved_it)
{
	NEED_INTEL_FAULT("moved-pebs");
	WRITE(GLOBAL_CONTROL, 0x3);
	WRITE(PMC(0), 0);
	WRITE(PMC(1), 0);
	WRITE(SELECT(1), IN_USER_MODE | 0xc4);
	EXPECT_EQ(500, per_thousand(PMC(1)));
	WRITE(0x3f1, 0x2);
	EXPECT_EQ(0, per_thousand(PMC(1)));
	WRITE(SELECT(0), IN_USER_MODE | 0xc4);
	EXPECT_EQ(500, per_thousand(PMC(1)));
}

TEST_F(msr, suspend_wipes_the_registers)
{
	NEED_INTEL_FAULT("suspend-wipe");
	count_instructions(_metadata, self);
	ASSERT_EQ(0, write_file("/sys/class/rtc/rtc0/wakealarm", "+5"));
	ASSERT_EQ(0, write_file("/sys/power/mem_sleep", "deep"));
	ASSERT_EQ(0, write_file("/sys/power/state", "mem"));
	EXPECT_EQ(0, msr_read(SELECT(1)));
	EXPECT_EQ(0, msr_read(PMC(1)));
}

TEST_HARNESS_MAIN
