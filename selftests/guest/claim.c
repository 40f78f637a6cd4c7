// SPDX-License-Identifier: GPL-2.0
/* The PMU is taken from the kernel only when it is free, and handed back as it was found. */
#include <barepmu.h>

#include "harness.h"
#include "neighbours.h"

#define LOOP 100000
#define COUNTED (LOOP + COUNTED_SPIN_EXTRA)

#define MSR_INTEL_SELECT 0x186
#define MSR_INTEL_FIXED_CONTROL 0x38d
#define MSR_INTEL_GLOBAL_CONTROL 0x38f
#define MSR_INTEL_COUNTER 0xc1
#define USER_CYCLES_ENABLED 0x41003c

static unsigned long turns = 3;

static int open_perf(CHECKS)
{
	int perf;

	NEED_PMU();
	SKIP_UNLESS(raw_info().family != BAREPMU_FAMILY_P4, "Linux's Pentium 4 driver miscounts");
	perf = perf_open_instructions();
	SKIP_UNLESS(perf != -ENOENT && perf != -EACCES, "cannot use perf: %s", strerror(-perf));
	ASSERT_GE(perf, 0);
	return perf;
}

static void need_exclusion(CHECKS)
{
	SKIP_UNLESS(!(raw_info().features & BAREPMU_FEATURE_UNGUARDED),
		    "the kernel cannot keep perf off this PMU");
}

static void expect_perf_counts(CHECKS)
{
	int perf = open_perf(_metadata);

	EXPECT_COUNT(COUNTED, perf_counted_spin(perf, LOOP));
	close(perf);
}

static void expect_barepmu_counts(CHECKS)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);

	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_COUNT(COUNTED, raw_count(fd));
	close(fd);
}

static void expect_perf_is_in_the_way(CHECKS)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);

	EXPECT_REFUSED(&config, EBUSY, PERF_HOLDS_PMU);
	EXPECT_EQ(0, raw_info().hardware_sets);
}

TEST(open_file_and_software_set_block_nobody)
{
	int fd = raw_open_one(raw_software(BAREPMU_SW_TASK_CLOCK), BAREPMU_TARGET_SELF, 0, 0);

	ASSERT_GE(raw_device(), 0);
	ASSERT_EQ(0, raw_start(fd));
	EXPECT_EQ(0, raw_info().hardware_sets);
	expect_perf_counts(_metadata);
}

TEST(perfs_event_is_named_as_the_holder_and_left_undisturbed)
{
	int perf = open_perf(_metadata);

	need_exclusion(_metadata);
	expect_perf_is_in_the_way(_metadata);
	EXPECT_COUNT(COUNTED, perf_counted_spin(perf, LOOP));
	close(perf);
	expect_barepmu_counts(_metadata);
}

TEST(perf_is_kept_out_until_the_last_close_returns)
{
	int first, second;

	close(open_perf(_metadata));
	need_exclusion(_metadata);
	first = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	second = raw_open_one(raw_branches(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, raw_start(second));
	EXPECT_EQ(2, raw_info().hardware_sets);
	EXPECT_EQ(getpid(), raw_info().holder_pid);
	EXPECT_EQ(-EBUSY, perf_open_instructions());
	close(first);
	EXPECT_EQ(-EBUSY, perf_open_instructions());
	close(second);
	expect_perf_counts(_metadata);
}

FIXTURE(watchdog)
{
	long was_on;
};

FIXTURE_SETUP(watchdog)
{
	NEED_DISRUPT();
	close(open_perf(_metadata));
	need_exclusion(_metadata);
	self->was_on = read_number(WATCHDOG_SYSCTL);
	SKIP_UNLESS(!write_file(WATCHDOG_SYSCTL, "1"), "the kernel has no NMI watchdog");
}

FIXTURE_TEARDOWN(watchdog)
{
	EXPECT_EQ(0, write_file(WATCHDOG_SYSCTL, "%ld", self->was_on));
}

TEST_F(watchdog, is_named_with_the_remedy)
{
	struct barepmu_error error;

	expect_perf_is_in_the_way(_metadata);
	ASSERT_EQ(NULL, barepmu_open("instructions:u", NULL, &error));
	EXPECT_EQ(EBUSY, errno);
	EXPECT_NE(NULL, strstr(error.message, "watchdog"));
	EXPECT_TRUE(strstr(error.remedy, "nmi_watchdog") || strstr(error.remedy, "barepmu setup"));
	EXPECT_EQ(1, read_number(WATCHDOG_SYSCTL));
}

TEST_F(watchdog, perf_and_barepmu_take_turns)
{
	for (unsigned long turn = turns; turn; turn--) {
		ASSERT_EQ(0, write_file(WATCHDOG_SYSCTL, "0"));
		expect_barepmu_counts(_metadata);
		expect_perf_counts(_metadata);
		expect_barepmu_counts(_metadata);
		ASSERT_EQ(0, write_file(WATCHDOG_SYSCTL, "1"));
		expect_perf_is_in_the_way(_metadata);
		expect_perf_counts(_metadata);
	}
}

/* Its period is watchdog_thresh seconds of cycles, so this takes a while. */
TEST_F_TIMEOUT(watchdog, ticks_after_a_hand_back, 3000)
{
	long before;

	ASSERT_EQ(0, write_file(WATCHDOG_SYSCTL, "0"));
	expect_barepmu_counts(_metadata);
	ASSERT_EQ(0, write_file(WATCHDOG_SYSCTL, "1"));
	expect_perf_is_in_the_way(_metadata);
	before = nmi_count();
	for (int i = 0; i < 1000 && nmi_count() == before; i++)
		spin(200000000);
	EXPECT_GT(nmi_count(), before);
}

static void need_intel_registers(CHECKS)
{
	uint64_t value;

	NEED_LAB();
	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_INTEL, "needs an Intel model");
	SKIP_UNLESS(!lab_read_msr(0, MSR_INTEL_SELECT, &value), "needs the msr module");
	ASSERT_EQ(0, write_file("/sys/module/msr/parameters/allow_writes", "on"));
}

TEST(control_registers_are_handed_back_as_they_were_found)
{
	/* Values that count nothing, and that neither barepmu nor a reset would write. */
	const struct {
		uint32_t msr;
		uint64_t value;
	} marks[] = {
		{ MSR_INTEL_SELECT, 0x1003c },
		{ MSR_INTEL_SELECT + 1, 0x200c4 },
		{ MSR_INTEL_FIXED_CONTROL, 0x80 },
		{ MSR_INTEL_GLOBAL_CONTROL, 0x100000002 },
	};
	uint64_t old[4], value;
	struct barepmu_event events[64];
	int cpu = nth_cpu(1);
	struct raw_set set;

	need_intel_registers(_metadata);
	ASSERT_EQ(0, pin_thread(0, cpu));
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(0, lab_read_msr(cpu, marks[i].msr, &old[i]));
		ASSERT_EQ(0, lab_write_msr(cpu, marks[i].msr, marks[i].value));
	}
	EXPECT_EQ(0, raw_own(&set, events, raw_fill(events, 1, raw_capacity()), 0));
	EXPECT_EQ(0, raw_start(set.fd));
	raw_close(&set);
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(0, lab_read_msr(cpu, marks[i].msr, &value));
		EXPECT_EQ(marks[i].value, value);
		EXPECT_EQ(0, lab_write_msr(cpu, marks[i].msr, old[i]));
	}
}

/* A CPU's registers outlast its being unplugged, so the test can play the firmware beforehand. */
TEST(cpu_that_comes_online_with_a_counter_running_is_left_alone)
{
	int cpu = nth_cpu(1), fd;
	struct barepmu_value value;
	uint64_t select;

	need_intel_registers(_metadata);
	need_exclusion(_metadata);
	NEED_CPUS(2);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, lab_write_msr(cpu, MSR_INTEL_SELECT, USER_CYCLES_ENABLED));
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	EXPECT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_EQ(0, set_cpu_online(cpu, true));
	EXPECT_EQ(0, pin_thread(0, cpu));
	EXPECT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_EQ(0, raw_read(fd, &value, 1, NULL));
	EXPECT_EQ(COUNTED, value.count);
	EXPECT_LT(value.time_running, value.time_enabled);
	EXPECT_EQ(0, lab_read_msr(cpu, MSR_INTEL_SELECT, &select));
	EXPECT_EQ(USER_CYCLES_ENABLED, select);
	close(fd);
	EXPECT_EQ(0, lab_write_msr(cpu, MSR_INTEL_SELECT, 0));
}

static void expect_report_until_reset(CHECKS, uint32_t msr, uint64_t intrusion)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_value value;
	struct raw_set set;

	need_intel_registers(_metadata);
	event.counters = 1;
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_own_one(&set, event));
	ASSERT_EQ(0, raw_start(set.fd));
	ASSERT_EQ(0, lab_write_msr(nth_cpu(0), msr, intrusion));
	for (int i = 0; i < 500 && !(set.page->status & BAREPMU_STATUS_INTERFERENCE); i++)
		burn_ms(10);
	EXPECT_TRUE(set.page->status & BAREPMU_STATUS_INTERFERENCE);
	EXPECT_TRUE(raw_status(set.fd) & BAREPMU_STATUS_INTERFERENCE);
	EXPECT_EQ(0, set.page->direct);
	EXPECT_EQ(-1, read(set.fd, &value, sizeof(value)));
	EXPECT_EQ(EIO, errno);

	ASSERT_EQ(0, raw_stop(set.fd));
	ASSERT_EQ(0, raw_reset(set.fd));
	ASSERT_EQ(0, counted_spin(set.fd, LOOP));
	ASSERT_EQ(sizeof(value), read(set.fd, &value, sizeof(value)));
	EXPECT_EQ(COUNTED, value.count);
}

TEST(cleared_counter_is_reported_until_reset)
{
	SKIP_UNLESS(!lab_cpu_is("core2"), "a counter without a bias may be cleared unseen");
	expect_report_until_reset(_metadata, MSR_INTEL_COUNTER, 0);
}

TEST(overwritten_event_select_is_reported_until_reset)
{
	expect_report_until_reset(_metadata, MSR_INTEL_SELECT, USER_CYCLES_ENABLED);
}

int main(int argc, char **argv)
{
	return run_sized_tests(argc, argv, &turns);
}
