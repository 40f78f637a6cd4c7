// SPDX-License-Identifier: GPL-2.0
/* What perf never does to the registers, and so cannot confirm. */
#include "msr.h"
#include "netburst.h"

TEST_F(msr, a_register_of_another_pmu_raises_gp)
{
	bool architectural = !is_amd() && !lab_cpu_is("prescott") && !lab_cpu_is("none");
	bool narrow_writes = lab_cpu_is("core2") || lab_cpu_is("nehalem") || lab_cpu_is("perfmon1");

	EXPECT_EQ(architectural, msr_exists(SELECT(0)));
	EXPECT_EQ(architectural && !lab_cpu_is("perfmon1"), msr_exists(GLOBAL_CONTROL));
	EXPECT_EQ(architectural && !narrow_writes, msr_exists(0x4c1));
	EXPECT_EQ(lab_cpu_is("lunarlake") || lab_cpu_is("pantherlake"), msr_exists(0x1901));
	EXPECT_EQ(lab_cpu_is("pantherlake"), msr_exists(0x1903));
	EXPECT_EQ(lab_cpu_is("pantherlake"), msr_exists(0x3f4));
	EXPECT_EQ(lab_cpu_is("prescott"), msr_exists(CCCR(17)));
	EXPECT_EQ(is_amd(), msr_exists(AMD_SELECT(3)));
	EXPECT_EQ(is_amd() && !lab_cpu_is("barcelona"), msr_exists(0xc001020a));
	EXPECT_EQ(lab_cpu_has_perfmon_v2(), msr_exists(0xc0000301));
	EXPECT_FALSE(msr_exists(SELECT(10)));
}

TEST_F(msr, a_reserved_bit_raises_gp)
{
	SKIP_UNLESS(!lab_cpu_is("none"), "needs a PMU");
	if (is_amd()) {
		EXPECT_GP(AMD_SELECT(0), 1ULL << 21);
		EXPECT_GP(AMD_SELECT(0), 1ULL << 42);
	} else if (lab_cpu_is("prescott")) {
		EXPECT_GP(CCCR(0), 1);
		EXPECT_GP(CRU_ESCR(0), 1ULL << 31);
	} else {
		EXPECT_GP(SELECT(0), 1ULL << 32);
		EXPECT_GP(GLOBAL_CONTROL, 1ULL << 12);
		EXPECT_GP(FIXED_CONTROL, 1ULL << 28);
		EXPECT_GP(0x309, 1ULL << 48);
		EXPECT_GP(GLOBAL_STATUS, 0);
	}
}

TEST_F(msr, smt_halves_the_general_counters)
{
	NEED_MODEL("sandybridge");
	EXPECT_TRUE(msr_exists(SELECT(3)));
	EXPECT_EQ(!has_smt(), msr_exists(SELECT(4)));
}

TEST_F(msr, siblings_share_the_offcore_register_only_on_nehalem)
{
	SKIP_UNLESS(msr_exists(0x1a6) && has_smt(),
		    "needs the register, and two threads in a core");
	WRITE(0x1a6, 0x701);
	ASSERT_EQ(0, pin_thread(0, 1));
	EXPECT_EQ(lab_cpu_is("nehalem"), msr_read(0x1a6) == 0x701);
}

TEST_F(msr, a_legacy_write_sign_extends_and_the_wrap_sets_the_status)
{
	unsigned int width = lab_cpu_is("core2") ? 40 : 48;

	SKIP_UNLESS(msr_exists(GLOBAL_CONTROL), "needs architectural perfmon");
	WRITE(PMC(0), 0x12ffff0000);
	EXPECT_EQ((1ULL << width) - 0x10000, msr_read(PMC(0)));
	WRITE(GLOBAL_STATUS_RESET, 1);
	WRITE(GLOBAL_CONTROL, 0);
	WRITE(SELECT(0), IN_USER_MODE | 0xc0);
	EXPECT_EQ(0, per_thousand(PMC(0)));
	WRITE(GLOBAL_CONTROL, 1);
	EXPECT_EQ(0, msr_read(GLOBAL_STATUS) & 1);
	spin(0x10000);
	EXPECT_GT(1ULL << 31, msr_read(PMC(0)));
	EXPECT_EQ(1, msr_read(GLOBAL_STATUS) & 1);
	WRITE(GLOBAL_STATUS_RESET, 1);
	EXPECT_EQ(0, msr_read(GLOBAL_STATUS) & 1);
}

TEST_F(msr, a_merged_pair_carries_into_the_odd_counter)
{
	SKIP_UNLESS(lab_cpu_is_zen(), "needs a Zen model");
	if (lab_cpu_has_perfmon_v2())
		WRITE(0xc0000301, 0x3);
	WRITE(AMD_COUNTER(1), 5);
	WRITE(AMD_COUNTER(0), (1ULL << 48) - 10);
	WRITE(AMD_SELECT(1), 0xf004000ff);
	WRITE(AMD_SELECT(0), IN_USER_MODE | 0xff03);
	EXPECT_EQ(unlisted_count(0xff03, 0, 1000), per_thousand(AMD_COUNTER(0)));
	EXPECT_EQ(6, msr_read(AMD_COUNTER(0)) >> 48);
}

TEST_F(msr, family_15h_counts_event_3_on_counter_3)
{
	NEED_MODEL("piledriver");
	WRITE(0xc0010206, IN_USER_MODE | 0xff03);
	EXPECT_EQ(unlisted_count(0xff03, 0, 1000), per_thousand(0xc0010207));
	EXPECT_EQ(unlisted_count(0xff03, 0, 1000), per_thousand(AMD_COUNTER(3)));
}

TEST_F(msr, instr_completed_counts_only_through_cru_escr2)
{
	NEED_MODEL("prescott");
	WRITE(CRU_ESCR(0), ESCR(7, 1));
	WRITE(CCCR(12), RUN(4));
	WRITE(CRU_ESCR(2), ESCR(7, 1));
	WRITE(CCCR(13), RUN(5));
	EXPECT_EQ(0, per_thousand(COUNTER(12)));
	EXPECT_EQ(1000, per_thousand(COUNTER(13)));
}

TEST_F(msr, a_filter_needs_compare)
{
	const uint64_t threshold = 1 << 20, compare = 1 << 18, complement = 1 << 19, edge = 1 << 24;

	NEED_MODEL("prescott");
	WRITE(CRU_ESCR(0), INSTR_RETIRED);
	WRITE(CCCR(12), RUN(4) | threshold);
	WRITE(CCCR(13), RUN(4) | threshold | compare);
	EXPECT_EQ(1000, per_thousand(COUNTER(12)));
	/* More than one instruction retires in three cycles for every ten, in two runs of cycles. */
	EXPECT_EQ(300, per_thousand(COUNTER(13)));
	WRITE(CCCR(13), RUN(4) | threshold | compare | complement);
	EXPECT_EQ(2500 - 300, per_thousand(COUNTER(13)));
	WRITE(CCCR(13), RUN(4) | threshold | compare | edge);
	EXPECT_EQ(200, per_thousand(COUNTER(13)));
}

TEST_F(msr, a_tag_is_counted_only_while_a_running_unit_sets_it)
{
	const uint32_t firm_escr0 = 0x3a4, tag0 = 0x30;

	NEED_MODEL("prescott");
	WRITE(CRU_ESCR(2), ESCR(0x0c, 1));
	WRITE(CCCR(12), RUN(5));
	WRITE(firm_escr0, ESCR(0x04, 0x8000) | tag0);
	EXPECT_EQ(0, per_thousand(COUNTER(12)));
	WRITE(CCCR(8), RUN(1));
	EXPECT_LT(0, per_thousand(COUNTER(12)));
	WRITE(CRU_ESCR(2), ESCR(0x0c, 2));
	EXPECT_EQ(0, per_thousand(COUNTER(12)));

	WRITE(CRU_ESCR(2), ESCR(0x09, 1));
	EXPECT_EQ(0, per_thousand(COUNTER(12)));
	WRITE(0x3f1, 1 << 24 | 1);
	WRITE(0x3f2, 1);
	EXPECT_LT(0, per_thousand(COUNTER(12)));
}

TEST_F(msr, a_cascaded_counter_starts_at_its_partners_overflow)
{
	const uint64_t enable = 1 << 12, cascade = 1 << 30;

	NEED_MODEL("prescott");
	WRITE(COUNTER(12), (1ULL << 40) - 1000000);
	WRITE(COUNTER(14), 0);
	WRITE(CRU_ESCR(0), INSTR_RETIRED);
	WRITE(CRU_ESCR(1), INSTR_RETIRED);
	WRITE(CCCR(14), (RUN(4) & ~enable) | cascade);
	WRITE(CCCR(12), RUN(4));
	EXPECT_EQ(0, per_thousand(COUNTER(14)));
	spin(1000000);
	EXPECT_EQ(1000, per_thousand(COUNTER(14)));
	EXPECT_EQ(1, msr_read(CCCR(12)) >> 31);
}

TEST_F(msr, siblings_share_the_pentium_4s_counters)
{
	NEED_MODEL("prescott");
	SKIP_UNLESS(has_smt(), "needs two threads in a core");
	WRITE(CRU_ESCR(0), (INSTR_RETIRED & ~0xf) | THREAD1_USER);
	WRITE(CCCR(12), RUN(4));
	EXPECT_EQ(0, per_thousand(COUNTER(12)));
	ASSERT_EQ(0, pin_thread(0, 1));
	EXPECT_EQ(1000, per_thousand(COUNTER(12)));
}

TEST_HARNESS_MAIN
