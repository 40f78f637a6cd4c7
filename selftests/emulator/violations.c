// SPDX-License-Identifier: GPL-2.0
/* Breaks each rule on purpose, and sees the emulator log it. The run must expect violations. */
#include "msr.h"
#include "netburst.h"

/* Takes a step, runs on in user mode, and checks how many violations this CPU logged. */
#define EXPECT_VIOLATIONS(count, ...)                                  \
	do {                                                           \
		uint32_t before_ = meter_events().violations;          \
		__VA_ARGS__;                                           \
		spin(10000);                                           \
		EXPECT_EQ(count, meter_events().violations - before_); \
	} while (0)

TEST_F(msr, an_event_on_the_wrong_counter_counts_nothing)
{
	uint64_t event = lab_cpu_is("core2") ? 0x0011 : 0x0148;

	SKIP_UNLESS(lab_cpu_is("core2") || lab_cpu_is("sandybridge") || lab_cpu_is("ivybridge"),
		    "needs an event that counter 0 lacks");
	WRITE(GLOBAL_CONTROL, 0x1);
	EXPECT_VIOLATIONS(1, WRITE(SELECT(0), IN_USER_MODE | event));
	EXPECT_EQ(0, per_thousand(PMC(0)));
	EXPECT_VIOLATIONS(1, WRITE(SELECT(0), IN_USER_MODE | 0x0300));
}

TEST_F(msr, prec_dist_must_be_alone_on_sandy_bridge_only)
{
	SKIP_UNLESS(lab_cpu_is("sandybridge") || lab_cpu_is("ivybridge"), "needs PREC_DIST");
	WRITE(FIXED_CONTROL, 0);
	WRITE(GLOBAL_CONTROL, 1ULL << 32 | 0x3);
	EXPECT_VIOLATIONS(0, WRITE(SELECT(1), IN_USER_MODE | 0x01c0));
	EXPECT_EQ(1000, per_thousand(PMC(1)));
	EXPECT_VIOLATIONS(lab_cpu_is("sandybridge"), WRITE(FIXED_CONTROL, 0x2));
}

TEST_F(msr, a_siblings_counter_disturbs_prec_dist_and_is_corrupted_by_memory_events)
{
	NEED_MODEL("sandybridge");
	SKIP_UNLESS(has_smt(), "needs two threads in a core");
	WRITE(GLOBAL_CONTROL, 0x1);
	WRITE(SELECT(0), IN_USER_MODE | 0xc4);
	ASSERT_EQ(0, pin_thread(0, 1));
	WRITE(GLOBAL_CONTROL, 0x3);
	EXPECT_VIOLATIONS(0, WRITE(SELECT(1), IN_USER_MODE | 0x81d0));
	EXPECT_VIOLATIONS(1, WRITE(SELECT(1), IN_USER_MODE | 0x01c0));
	WRITE(SELECT(1), 0);
	EXPECT_VIOLATIONS(1, WRITE(SELECT(0), IN_USER_MODE | 0x81d0));
}

TEST_F(msr, a_front_end_event_must_be_alone)
{
	SKIP_UNLESS(lab_cpu_is("skylake") || lab_cpu_is("sapphirerapids"), "needs the event");
	WRITE(GLOBAL_CONTROL, 0x3);
	EXPECT_VIOLATIONS(0, WRITE(SELECT(0), IN_USER_MODE | 0x01c6));
	EXPECT_VIOLATIONS(1, WRITE(SELECT(1), IN_USER_MODE | 0xc4));
}

TEST_F(msr, counter_3_needs_tsx_force_abort)
{
	NEED_FAULT("tsx-force-abort");
	WRITE(GLOBAL_CONTROL, 0x8);
	EXPECT_VIOLATIONS(1, WRITE(SELECT(3), IN_USER_MODE | 0xc0));
	EXPECT_EQ(0, per_thousand(PMC(3)));
	WRITE(0x10f, 1);
	EXPECT_EQ(1000 * (lab_fault_value("rate") ?: 1), per_thousand(PMC(3)));
}

TEST_F(msr, pebs_needs_new_microcode_and_a_mapped_debug_store)
{
	NEED_MODEL("sandybridge");
	WRITE(0x600, 0x1000);
	WRITE(0x3f1, 0x1);
	WRITE(GLOBAL_CONTROL, 0x1);
	WRITE(PMC(0), lab_has_fault("old-microcode") ? 0 : -5000);
	EXPECT_VIOLATIONS(1, WRITE(SELECT(0), IN_USER_MODE | 0x01c2));
	WRITE(GLOBAL_STATUS_RESET, 0x1);
}

TEST_F(msr, nehalem_needs_a_flush_between_events)
{
	NEED_MODEL("nehalem");
	WRITE(GLOBAL_CONTROL, 0x1);
	EXPECT_VIOLATIONS(0, WRITE(SELECT(0), IN_USER_MODE | 0xc4));
	EXPECT_VIOLATIONS(1, WRITE(SELECT(0), IN_USER_MODE | 0xc0));
	EXPECT_EQ(0, per_thousand(PMC(0)));
	flush_counters();
	EXPECT_VIOLATIONS(0, WRITE(SELECT(0), IN_USER_MODE | 0xc0));
	EXPECT_EQ(1000, per_thousand(PMC(0)));
}

/* Load latency counts nothing below its threshold, so this counter never does overflow. */
TEST_F(msr, a_sampling_counter_must_not_be_set_too_near_its_overflow)
{
	SKIP_UNLESS(lab_cpu_is("nehalem") || lab_cpu_is("haswell"), "needs the erratum");
	WRITE(0x3f6, 1000);
	WRITE(0x3f1, 0x8 | 0x8ULL << 32);
	WRITE(GLOBAL_CONTROL, 0x8);
	WRITE(PMC(3), -32);
	EXPECT_VIOLATIONS(0, WRITE(SELECT(3),
				   IN_USER_MODE | (lab_cpu_is("nehalem") ? 0x100b : 0x01cd)));
	EXPECT_VIOLATIONS(1, WRITE(PMC(3), -31));
}

TEST_F(msr, amd_event_3_needs_its_counter_or_a_merge)
{
	SKIP_UNLESS(is_amd(), "needs an AMD model");
	if (lab_cpu_has_perfmon_v2())
		WRITE(0xc0000301, 0x1);
	EXPECT_VIOLATIONS(!lab_cpu_is("barcelona"), WRITE(AMD_SELECT(0), IN_USER_MODE | 0xff03));
}

TEST_F(msr, two_cores_cannot_share_a_node_counter)
{
	NEED_MODEL("barcelona");
	NEED_CPUS(2);
	WRITE(AMD_SELECT(0), IN_USER_MODE | 0x07e0);
	ASSERT_EQ(0, pin_thread(0, 1));
	EXPECT_VIOLATIONS(0, WRITE(AMD_SELECT(1), IN_USER_MODE | 0x07e0));
	EXPECT_VIOLATIONS(1, WRITE(AMD_SELECT(0), IN_USER_MODE | 0x07e0));
}

TEST_F(msr, an_escr_must_be_wired_to_its_counter)
{
	NEED_MODEL("prescott");
	WRITE(CRU_ESCR(0), INSTR_RETIRED);
	WRITE(CRU_ESCR(1), 0);
	EXPECT_VIOLATIONS(1, WRITE(CCCR(14), RUN(4)));
	EXPECT_EQ(0, per_thousand(COUNTER(14)));
	EXPECT_VIOLATIONS(1, WRITE(CCCR(14), RUN(7)));
	WRITE(CCCR(14), 0);
	WRITE(CCCR(12), RUN(4));
	EXPECT_VIOLATIONS(1, WRITE(CRU_ESCR(0), ESCR(0x0c, 1)));
}

TEST_F(msr, an_escr_must_not_be_taken_from_the_sibling)
{
	NEED_MODEL("prescott");
	SKIP_UNLESS(has_smt(), "needs two threads in a core");
	WRITE(CRU_ESCR(0), INSTR_RETIRED);
	WRITE(CCCR(12), RUN(4));
	ASSERT_EQ(0, pin_thread(0, 1));
	EXPECT_VIOLATIONS(0, WRITE(CRU_ESCR(1), INSTR_RETIRED));
	EXPECT_VIOLATIONS(1, WRITE(CRU_ESCR(0), INSTR_RETIRED | THREAD1_USER));
}

TEST_F(msr, the_firmwares_counter_runs_and_must_be_left_alone)
{
	uint32_t counter = PMC(lab_fault_value("firmware-counter"));

	NEED_FAULT("firmware-counter");
	SKIP_UNLESS(msr_exists(counter), "needs a general Intel counter");
	EXPECT_LT(0, advance(counter, 1000));
	EXPECT_VIOLATIONS(1, WRITE(counter, 0));
}

TEST_HARNESS_MAIN
