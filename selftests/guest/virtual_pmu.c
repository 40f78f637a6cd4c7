// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* Under the emulator's KVM faults, each event is counted exactly or is refused with its cause. */
#include "cli/tool.h"
#include "harness.h"
#include "measure.h"

#define LOOP_BRANCHES (LOOP / 2 + 1)
#define FIXED_COUNTER(n) (1ULL << (BAREPMU_FIXED_BASE + (n)))

static void need_virtual_pmu(CHECKS)
{
	SKIP_UNLESS(strstr(getenv("BAREPMU_LAB_FAULTS") ?: "", "kvm"), "needs a KVM fault");
	SKIP_UNLESS(!lab_has_fault("kvm-no-pmu"), "needs a PMU");
	ASSERT_NE(BAREPMU_FAMILY_NONE, raw_info().family);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
}

static bool is_intel(void)
{
	return raw_info().family == BAREPMU_FAMILY_INTEL;
}

TEST(a_pmu_that_only_cpuid_shows_is_refused)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	struct json_object *report;

	NEED_FAULT("kvm-no-pmu");
	EXPECT_REFUSED(&config, ENODEV, NO_PMU);
	EXPECT_REFUSAL(tool_run("stat -e instructions echo ran"), 1, "virtual");
	EXPECT_EQ(1, tool_run("doctor").status);
	report = stat_json("-e page-faults true");
	ASSERT_NE(NULL, report);
	EXPECT_LT(0, count(report, 0));
}

/* Instructions and cycles take Intel's fixed counters, so this list uses all that the guest has. */
TEST(the_longest_list_that_is_accepted_is_exact_on_every_cpu)
{
	char list[512] = "instructions:u,cycles:u", longer[sizeof(list) + 16];
	unsigned int nr = 2;

	need_virtual_pmu(_metadata);
	for (; nr < MAX_MEASURED; nr++) {
		snprintf(longer, sizeof(longer), "%s,branches:u", list);
		if (refusal_of(longer, 0))
			break;
		strcat(list, ",branches:u");
	}
	EXPECT_LE(4, nr);
	for (int n = 0; n < nr_cpus(); n++) {
		struct measurement result;

		ASSERT_EQ(0, pin_thread(0, nth_cpu(n)));
		result = measure(list);
		EXPECT_EQ(0, result.status & BAREPMU_STATUS_INTERFERENCE);
		EXPECT_EQ(LOOP_INSTRUCTIONS, result.counts[0]);
		EXPECT_EQ(2 * LOOP_INSTRUCTIONS + LOOP_BRANCHES, result.counts[1]);
		for (unsigned int i = 2; i < nr; i++)
			EXPECT_EQ(LOOP_BRANCHES, result.counts[i]);
	}
}

/* The host's watchdog leaves an Intel guest no counter for cycles but the general ones. */
TEST(a_group_that_needs_the_hosts_counter_names_the_host)
{
	char *list;

	NEED_FAULT("kvm-busy-host");
	need_virtual_pmu(_metadata);
	SKIP_UNLESS(!lab_has_fault("kvm-four-counters"), "the host has counters to spare");
	ASSERT_LT(0,
		  asprintf(&list, "{%s,cycles:u}",
			   repeated("branches:u", __builtin_popcountll(raw_general_counters()))));
	EXPECT_EQ(BAREPMU_REASON_HOST_HOLDS_COUNTERS, refusal_of(list, 0));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_HAS(open_error.message, "host");
	EXPECT_EQ(lab_fault_value("kvm-busy-host") ?: 1,
		  __builtin_popcountll(open_error.refusal.value));
	EXPECT_EQ(open_error.refusal.value, raw_info().host_counters);
}

TEST(passes_count_more_events_than_fit_exactly)
{
	struct json_object *report;
	int nr;

	need_virtual_pmu(_metadata);
	nr = 2 * __builtin_popcountll(raw_general_counters()) + 1;
	report = stat_json("--passes -e cycles:u,%s $W/static_loop", repeated("branches:u", nr));
	ASSERT_NE(NULL, report);
	EXPECT_LT(STATIC_LOOP_INSTRUCTIONS / 3, count(report, 1));
	EXPECT_EQ(2 * STATIC_LOOP_INSTRUCTIONS + count(report, 1), count(report, 0));
	for (int i = 2; i <= nr; i++)
		EXPECT_EQ(count(report, 1), count(report, i));
}

TEST(only_counters_that_the_hypervisor_backs_are_offered)
{
	struct barepmu_info info = raw_info();

	need_virtual_pmu(_metadata);
	SKIP_UNLESS(is_intel(), "needs an Intel model");
	EXPECT_EQ(0, info.counters[0] & FIXED_COUNTER(3));
	if (lab_cpu_is("alderlake"))
		EXPECT_EQ(0, info.counters[0] & 0xc0);
}

TEST(a_zen_guest_without_the_extension_has_four_counters)
{
	struct json_object *report;

	NEED_FAULT("kvm-four-counters");
	EXPECT_EQ(0xf, raw_info().counters[0]);
	report = stat_json("-e instructions:u $W/static_loop");
	EXPECT_EQ(STATIC_LOOP_INSTRUCTIONS, count(report, 0));
}

static void expect_hypervisor_is_named(CHECKS, const char *list)
{
	EXPECT_EQ(BAREPMU_REASON_HYPERVISOR, refusal_of(list, 0)) TH_LOG("%s", list);
	EXPECT_EQ(EOPNOTSUPP, errno);
	EXPECT_HAS(open_error.message, "hypervisor");
}

TEST(an_event_whose_extra_register_is_absent_is_refused)
{
	need_virtual_pmu(_metadata);
	SKIP_UNLESS(is_intel() && !lab_cpu_is("core2"), "needs a model with extra registers");
	expect_hypervisor_is_named(_metadata, "LLC-loads:u");
	if (lab_cpu_is("alderlake"))
		expect_hypervisor_is_named(_metadata, "cpu_atom/LLC-loads/u");
	EXPECT_LACKS(tool_run("stat -d true").err, "LLC-loads");
}

TEST(a_select_bit_that_the_hypervisor_drops_is_refused)
{
	need_virtual_pmu(_metadata);
	SKIP_UNLESS(!is_intel() || (lab_cpu_is("skylake") && lab_has_fault("kvm-host-cpuid")),
		    "needs a bit that CPUID promises and KVM lacks");
	if (is_intel()) {
		expect_hypervisor_is_named(_metadata, "cpu/event=0xc4,any=1/u");
	} else {
		expect_hypervisor_is_named(_metadata, "instructions:uG");
		expect_hypervisor_is_named(_metadata, "instructions:uH");
	}
}

TEST_HARNESS_MAIN
