// SPDX-License-Identifier: GPL-2.0
/* sources: selftests/cli/tool.c */
/* Counting around the counters that firmware runs. The emulator logs any write to one of those. */
#include "cli/tool.h"
#include "harness.h"
#include "measure.h"
#include "neighbours.h"

#define LOOP_BRANCHES (LOOP / 2 + 1)

#define MSR_INTEL_SELECT 0x186
#define MSR_INTEL_GLOBAL_CONTROL 0x38f
#define MSR_AMD_GLOBAL_CONTROL 0xc0000301
#define USER_CYCLES_ENABLED 0x41003c

/* The fault may be given several times. This is the counter of the first. */
static unsigned int held_counter(void)
{
	return lab_fault_value("firmware-counter");
}

static void need_room_beside_firmware(CHECKS)
{
	NEED_FAULT("firmware-counter");
	SKIP_UNLESS(raw_info().family != BAREPMU_FAMILY_P4, "a Pentium 4 is refused as a whole");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
}

static void need_msr_module(CHECKS)
{
	SKIP_UNLESS(!write_file("/sys/module/msr/parameters/allow_writes", "on"),
		    "needs the msr module");
}

TEST(every_other_counter_is_exact_on_every_cpu)
{
	char *list;
	int nr;

	need_room_beside_firmware(_metadata);
	EXPECT_EQ(0, raw_info().counters[0] & 1ULL << held_counter());
	EXPECT_NE(0, raw_info().firmware_counters & 1ULL << held_counter());
	nr = __builtin_popcountll(raw_general_counters()) - 2;
	ASSERT_LT(0, asprintf(&list, "instructions:u,cycles:u,%s", repeated("branches:u", nr)));
	for (int n = 0; n < nr_cpus(); n++) {
		struct measurement result;

		ASSERT_EQ(0, pin_thread(0, nth_cpu(n)));
		result = measure(list);
		EXPECT_EQ(LOOP_INSTRUCTIONS, result.counts[0]);
		EXPECT_EQ(2 * LOOP_INSTRUCTIONS + LOOP_BRANCHES, result.counts[1]);
		for (int i = 0; i < nr; i++)
			EXPECT_EQ(LOOP_BRANCHES, result.counts[2 + i]);
	}
}

TEST(stat_counts_exactly)
{
	struct json_object *report;

	need_room_beside_firmware(_metadata);
	report = stat_json("-e instructions:u,cycles:u,branches:u $W/static_loop");
	ASSERT_NE(NULL, report);
	EXPECT_EQ(STATIC_LOOP_INSTRUCTIONS, count(report, 0));
	EXPECT_EQ(2 * STATIC_LOOP_INSTRUCTIONS + count(report, 2), count(report, 1));
}

/* The module checks the control registers at each tick, which comes ten times a second. */
TEST(the_firmwares_bits_are_not_taken_for_interference)
{
	struct barepmu *set;

	need_room_beside_firmware(_metadata);
	set = open_set("instructions:u,cycles:u", 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, barepmu_start(set));
	burn_ms(300);
	EXPECT_EQ(0, raw_status(barepmu_fd(set)) & BAREPMU_STATUS_INTERFERENCE);
}

TEST(the_firmwares_global_enable_stays_set_throughout)
{
	bool amd = raw_info().family == BAREPMU_FAMILY_AMD;
	uint32_t msr = amd ? MSR_AMD_GLOBAL_CONTROL : MSR_INTEL_GLOBAL_CONTROL;
	uint64_t held = 1ULL << held_counter(), before, seen;
	int cpu = nth_cpu(0);
	struct barepmu *set;

	need_room_beside_firmware(_metadata);
	need_msr_module(_metadata);
	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_GLOBAL_CONTROL, "needs a global control");
	/* Linux clears AMD's register when a CPU starts, so the test sets the bit for the firmware. */
	ASSERT_EQ(0, lab_read_msr(cpu, msr, &before));
	ASSERT_EQ(0, lab_write_msr(cpu, msr, before | held));

	set = open_set("instructions:u,cycles:u", 0);
	ASSERT_NE(NULL, set);
	for (int started = 0; started < 3; started++) {
		EXPECT_EQ(0, lab_read_msr(cpu, msr, &seen));
		EXPECT_EQ(held, seen & held);
		ASSERT_EQ(0, started ? barepmu_stop(set) : barepmu_start(set));
	}
	barepmu_close(set);
	EXPECT_EQ(0, lab_read_msr(cpu, msr, &seen));
	EXPECT_EQ(before | held, seen);
}

TEST(an_event_that_needs_the_firmwares_counter_names_it)
{
	struct barepmu_event event = held_counter() == BAREPMU_FIXED_BASE + 1 ? raw_cycles() :
										raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);

	NEED_FAULT("firmware-counter");
	SKIP_UNLESS(held_counter() <= BAREPMU_FIXED_BASE + 1, "needs a counter with a known event");
	if (raw_info().family != BAREPMU_FAMILY_P4)
		event.counters = 1ULL << held_counter();
	for (int i = 0; i < 2; i++) {
		EXPECT_REFUSED(&config, EBUSY, FIRMWARE_HOLDS_PMU);
		EXPECT_EQ(1ULL << held_counter(), config.refusal.value);
	}
	EXPECT_EQ(0, raw_info().hardware_sets);
}

TEST(a_group_that_would_fit_but_for_the_firmware_names_it)
{
	bool general = held_counter() < BAREPMU_FIXED_BASE;
	int room = __builtin_popcountll(raw_general_counters());
	char *list;

	need_room_beside_firmware(_metadata);
	SKIP_UNLESS(general || held_counter() == BAREPMU_FIXED_BASE + 1,
		    "needs a general counter, or the one for cycles");
	ASSERT_LT(0, asprintf(&list, "{%s,%s}", repeated("branches:u", room),
			      general ? "branches:u" : "cycles:u"));
	EXPECT_EQ(BAREPMU_REASON_FIRMWARE_HOLDS_COUNTERS, refusal_of(list, 0));
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_NE(0, open_error.refusal.value & 1ULL << held_counter());
	EXPECT_HAS(open_error.message, "firmware");
	EXPECT_STRNE("", open_error.remedy);

	/* The firmware is not blamed for a group that no machine of this model could count. */
	ASSERT_LT(0, asprintf(&list, "{%s}", repeated("branches:u", room + 4)));
	EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, refusal_of(list, 0));
}

TEST(an_event_that_must_count_alone_is_refused_beside_the_firmware)
{
	NEED_FAULT("firmware-counter");
	NEED_MODEL(lab_cpu_is("sandybridge"), "sandybridge");
	EXPECT_EQ(BAREPMU_REASON_FIRMWARE_HOLDS_PMU, refusal_of("INST_RETIRED:PREC_DIST:u", 0));
	EXPECT_HAS(open_error.message, "firmware");
	EXPECT_EQ(held_counter() < BAREPMU_FIXED_BASE ? BAREPMU_REASON_FIRMWARE_HOLDS_PMU : 0,
		  refusal_of("mem-loads:u:ldlat=3", 0));
}

TEST(a_merged_pair_keeps_off_the_firmwares_counter)
{
	NEED_FAULT("firmware-counter");
	NEED_MODEL(lab_cpu_is_zen(), "Zen");
	EXPECT_EQ(measure_one("rff03:u"), measure("rff03:u,rff03:u").counts[1]);
	EXPECT_EQ(BAREPMU_REASON_FIRMWARE_HOLDS_COUNTERS,
		  refusal_of("{rff03:u,rff03:u,rff03:u}", 0));
}

/* Here the test plays the firmware, on one CPU, between two claims. */
TEST(a_counter_is_avoided_from_the_next_claim_until_it_is_free_again)
{
	struct barepmu_event event = raw_branches();
	struct barepmu_config config = raw_config(&event, 1);
	uint64_t general = raw_general_counters(), select;
	unsigned int last = 63 - __builtin_clzll(general | 1);
	int cpu = nth_cpu(1), fd;

	NEED_MODEL(in_lab() && raw_info().family == BAREPMU_FAMILY_INTEL, "Intel models");
	need_msr_module(_metadata);
	ASSERT_EQ(0, pin_thread(0, cpu));
	ASSERT_EQ(0, lab_write_msr(cpu, MSR_INTEL_SELECT + last, USER_CYCLES_ENABLED));
	event.counters = 3ULL << (last - 1);
	fd = raw_open(&config);
	EXPECT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_EQ(LOOP_BRANCHES, raw_count(fd));
	EXPECT_EQ(0, lab_read_msr(cpu, MSR_INTEL_SELECT + last, &select));
	EXPECT_EQ(USER_CYCLES_ENABLED, select);
	close(fd);
	event.counters = 1ULL << last;
	EXPECT_REFUSED(&config, EBUSY, FIRMWARE_HOLDS_PMU);

	ASSERT_EQ(0, lab_write_msr(cpu, MSR_INTEL_SELECT + last, 0));
	EXPECT_LE(0, raw_open(&config));
	EXPECT_EQ(general, raw_general_counters());
}

TEST(a_cpu_that_comes_back_with_the_firmwares_counter_counts_again)
{
	struct measurement result;
	struct barepmu *set;

	need_room_beside_firmware(_metadata);
	NEED_CPUS(2);
	set = open_set("instructions:u", 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, set_cpu_online(nth_cpu(1), false));
	ASSERT_EQ(0, set_cpu_online(nth_cpu(1), true));
	ASSERT_EQ(0, pin_thread(0, nth_cpu(1)));
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), LOOP));
	result = read_set(set);
	EXPECT_EQ(LOOP_INSTRUCTIONS, result.counts[0]);
	EXPECT_EQ(result.values[0].time_enabled, result.values[0].time_running);
}

TEST_HARNESS_MAIN
