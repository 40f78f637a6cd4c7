// SPDX-License-Identifier: GPL-2.0
/* Under the KVM faults, unmodified Linux perf behaves as it does in a real KVM guest. */
#include "msr.h"
#include "perf.h"

#define TURNS 100000UL
#define INSNS (2 * TURNS + LOOP_EXTRA_INSNS)
#define BRANCHES (TURNS + LOOP_EXTRA_BRANCHES)
#define MOST_EVENTS 16

#define OFFCORE_RESPONSE 0x1a6
#define FIXED_COUNTER(n) (0x309 + (n))
#define GUEST_ONLY (1ULL << 40)

static void need_kvm(CHECKS)
{
	NEED_EMULATOR();
	SKIP_UNLESS(strstr(getenv("BAREPMU_LAB_FAULTS") ?: "", "kvm"), "needs a KVM fault");
}

/* Linux gives the PMU up, or warns about its registers, if CPUID lists a counter that is absent. */
static void need_honest_kvm(CHECKS)
{
	need_kvm(_metadata);
	SKIP_UNLESS(!lab_has_fault("kvm-no-pmu") && !lab_has_fault("kvm-host-cpuid") &&
			    !is_hybrid(),
		    "perf cannot use this guest's PMU");
}

/* Adds branch counters to the group of fds[0] until perf has no counter left. */
static int fill_group(int fds[MOST_EVENTS])
{
	int nr = 1;

	while (nr < MOST_EVENTS &&
	       (fds[nr] = perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS), USER_ONLY), fds[0])) >= 0)
		nr++;
	return nr;
}

TEST(linux_knows_that_it_runs_under_kvm)
{
	need_kvm(_metadata);
	EXPECT_EQ(0, shell("dmesg | grep -q 'Hypervisor detected: KVM'"));
}

TEST(perf_counts_exactly_and_has_no_precise_events)
{
	int fd;

	need_honest_kvm(_metadata);
	fd = perf_open(ATTR(HARDWARE(INSTRUCTIONS), USER_ONLY), -1);
	PERF_LOOP(fd, TURNS, NULL, "");
	EXPECT_EQ(INSNS, perf_read(fd));
	EXPECT_GT(0, perf_open(ATTR(HARDWARE(CPU_CYCLES), .sample_period = 100000, .precise_ip = 1),
			       -1));
}

TEST_F(msr, perf_gives_up_a_pmu_that_only_cpuid_shows)
{
	unsigned int eax = 0, unused;

	NEED_FAULT("kvm-no-pmu");
	__get_cpuid_count(0xa, 0, &eax, &unused, &unused, &unused);
	EXPECT_EQ(!is_amd(), eax != 0);
	EXPECT_GT(0, perf_open(ATTR(HARDWARE(INSTRUCTIONS)), -1));
	EXPECT_EQ(0, shell("dmesg | grep -q 'PMU not available due to virtualization'"));
	EXPECT_EQ(0, msr_read(is_amd() ? AMD_SELECT(0) : SELECT(0)));
}

TEST(a_busy_host_leaves_some_of_perfs_counters_at_zero)
{
	int fds[MOST_EVENTS], nr, still = 0;

	NEED_FAULT("kvm-busy-host");
	need_honest_kvm(_metadata);
	SKIP_UNLESS(!lab_has_fault("kvm-four-counters"), "the host has counters to spare");
	fds[0] = perf_open(ATTR(HARDWARE(CPU_CYCLES), USER_ONLY), -1);
	nr = fill_group(fds);
	PERF_LOOP(fds[0], TURNS, NULL, "");
	for (int i = 0; i < nr; i++) {
		uint64_t count = perf_read(fds[i]);

		still += !count;
		if (count)
			EXPECT_EQ(i ? BRANCHES : 2 * INSNS + BRANCHES, count);
	}
	EXPECT_EQ(lab_fault_value("kvm-busy-host") ?: 1, still);
}

TEST(perf_finds_four_counters_without_the_extension)
{
	int fds[MOST_EVENTS];

	NEED_FAULT("kvm-four-counters");
	need_honest_kvm(_metadata);
	fds[0] = perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS), USER_ONLY), -1);
	ASSERT_EQ(4, fill_group(fds));
	PERF_LOOP(fds[0], TURNS, NULL, "");
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(BRANCHES, perf_read(fds[i]));
}

TEST_F(msr, perf_sees_that_the_extra_registers_keep_nothing)
{
	uint64_t offcore_event = lab_cpu_is("sapphirerapids") ? 0x12a : 0x1b7;

	need_honest_kvm(_metadata);
	SKIP_UNLESS(!is_amd() && !lab_cpu_is("core2"), "needs a model with extra registers");
	EXPECT_GT(0, perf_open(ATTR(RAW(offcore_event), .config1 = 0x10001), -1));
	EXPECT_EQ(ENXIO, errno);
	EXPECT_EQ(lab_has_fault("kvm-ignore-msrs"), msr_write(self, OFFCORE_RESPONSE, 0x10001));
	EXPECT_EQ(lab_has_fault("kvm-ignore-msrs") ? 0 : UINT64_MAX, msr_read(OFFCORE_RESPONSE));
}

TEST_F(msr, a_fourth_fixed_counter_is_absent)
{
	need_kvm(_metadata);
	SKIP_UNLESS(!is_amd() && !lab_has_fault("kvm-ignore-msrs"),
		    "needs Intel registers that fault");
	EXPECT_EQ(!lab_has_fault("kvm-no-pmu"), msr_exists(FIXED_COUNTER(2)));
	EXPECT_FALSE(msr_exists(FIXED_COUNTER(3)));
}

TEST_F(msr, an_amd_select_loses_its_guest_only_bit)
{
	need_honest_kvm(_metadata);
	SKIP_UNLESS(is_amd(), "needs an AMD model");
	WRITE(AMD_SELECT(0), GUEST_ONLY | 0xc0);
	EXPECT_EQ(0xc0, msr_read(AMD_SELECT(0)));
}

TEST_HARNESS_MAIN
