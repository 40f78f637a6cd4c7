// SPDX-License-Identifier: GPL-2.0
/* The Pentium 4: its wiring, filters, tags, cascades and siblings. Most of it suits a real one. */
#include "harness.h"
#include "measure.h"

#define COMPLETED "instr_completed:nbogus"
#define RETIRED "instr_retired:nbogusntag:nbogustag"

#define NEED_P4()                                                                         \
	do {                                                                              \
		SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_P4, "needs a Pentium 4"); \
		pin_thread(0, nth_cpu(0));                                                \
	} while (0)
#define NEED_WHOLE_P4()                                                               \
	do {                                                                          \
		NEED_P4();                                                            \
		SKIP_UNLESS(sibling_of(nth_cpu(0)) < 0, "needs Hyper-Threading off"); \
	} while (0)
#define NEED_SIBLINGS()                                                            \
	do {                                                                       \
		NEED_P4();                                                         \
		SKIP_UNLESS(sibling_of(nth_cpu(0)) >= 0, "needs Hyper-Threading"); \
	} while (0)

/* An event of each block of counters. The last block has six. */
static const char *const block_events[] = {
	"ITLB_reference:hit",
	"uop_queue_writes:from_tc_deliver",
	"memory_complete:lsc",
	COMPLETED,
};

static const char *event_for(unsigned int counter)
{
	return block_events[counter < 16 ? counter / 4 : 3];
}

TEST(instructions_means_instr_completed_and_counts)
{
	struct barepmu *set;

	NEED_P4();
	set = open_set("instructions", 0);
	ASSERT_NE(NULL, set);
	counted_spin(barepmu_fd(set), LOOP);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, read_set(set).counts[0]);
	barepmu_close(set);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, measure_one("instr_completed"));
}

/* On a real chip, the log shows which of the two routes is right. */
TEST(both_routes_of_instr_completed_count_the_loop_or_nothing)
{
	uint64_t usual, manual;

	NEED_P4();
	usual = measure_one(COMPLETED);
	manual = measure_one(COMPLETED ":manual");
	TH_LOG("of %lu instructions, CRU_ESCR2/3 counted %" PRIu64 " and CRU_ESCR0/1 %" PRIu64,
	       LOOP_INSTRUCTIONS, usual, manual);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, usual);
	EXPECT_TRUE(!manual || count_matches(LOOP_INSTRUCTIONS, manual));
}

TEST(instr_retired_counts_fldcw_twice_and_instr_completed_once)
{
	const unsigned int times = 10000;
	struct measurement all;
	uint16_t control;
	struct barepmu *set;

	NEED_P4();
	set = open_set(COMPLETED "," RETIRED, 0);
	ASSERT_NE(NULL, set);
	asm volatile("fnstcw %0" : "=m"(control));
	ASSERT_EQ(0, barepmu_start(set));
	for (unsigned int i = 0; i < times; i++)
		asm volatile("fldcw %0" : : "m"(control));
	ASSERT_EQ(0, barepmu_stop(set));
	all = read_set(set);
	EXPECT_COUNT(all.counts[0] + times, all.counts[1]);
}

TEST(all_18_counters_count_together)
{
	struct measurement all;
	char list[1024], *end = list;

	NEED_LAB();
	NEED_WHOLE_P4();
	for (unsigned int counter = 0; counter < 18; counter++)
		end += sprintf(end, ",%s:counter=%u", event_for(counter), counter);
	all = measure(list + 1);
	for (unsigned int counter = 0; counter < 18; counter++) {
		EXPECT_COUNT(measure_one("%s", event_for(counter)), all.counts[counter]);
		EXPECT_NE(0, all.counts[counter]);
	}
	EXPECT_COUNT(LOOP_INSTRUCTIONS, all.counts[17]);
}

TEST(every_unit_is_reached_from_both_sides)
{
	static const struct {
		const char *name;
		unsigned int even;
	} events[] = {
		{ "BPU_fetch_request:tcmiss", 0 },
		{ "MOB_load_replay:no_sta", 0 },
		{ "ITLB_reference:hit", 0 },
		{ "page_walk_type:dtmiss", 0 },
		{ "global_power_events:running", 0 },
		{ "BSQ_cache_reference:rd_2ndl_hits", 0 },
		{ "tc_ms_xfer:cisc", 4 },
		{ "TC_misc:flush", 4 },
		{ "retired_branch_type:conditional", 4 },
		{ "x87_FP_uop:all", 8 },
		{ "memory_complete:lsc", 8 },
		{ "memory_cancel:st_rb_full", 8 },
		{ "resource_stall:sbfull", 12 },
		{ "uops_retired:nbogus", 12 },
		{ "branch_retired:mmtp", 12 },
	};

	NEED_LAB();
	NEED_WHOLE_P4();
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		uint64_t even = measure_one("%s:counter=%u", events[i].name, events[i].even);
		uint64_t odd = measure_one("%s:counter=%u", events[i].name, events[i].even + 2);

		EXPECT_TRUE(even == odd && even)
		TH_LOG("%s: %" PRIu64 " and %" PRIu64, events[i].name, even, odd);
	}
}

TEST(events_compete_for_escrs_and_keep_to_their_wiring)
{
	NEED_WHOLE_P4();
	EXPECT_EQ(BAREPMU_REASON_NONE, refusal_of(COMPLETED ",branch_retired:mmtp," COMPLETED, 0));
	EXPECT_EQ(BAREPMU_REASON_SHARED_REGISTER,
		  refusal_of(COMPLETED ",branch_retired:mmtp,machine_clear:clear", 0));
	EXPECT_EQ(BAREPMU_REASON_UNSUPPORTED_EVENT, refusal_of(COMPLETED ":counter=4", 0));
	/* The second has only the odd ESCR, so the first has to make way. */
	EXPECT_EQ(BAREPMU_REASON_NONE,
		  refusal_of("global_power_events:running,IOQ_active_entries:all_read", 0));
}

TEST(threshold_complement_and_edge_each_change_the_count)
{
	static const char *const filters[] = { "", ":thr=1", ":thr=1:cmpl", ":thr=1:e", ":thr=2" };
	uint64_t counts[ARRAY_SIZE(filters)];

	NEED_LAB();
	NEED_P4();
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		counts[i] = measure_one("uops_retired:nbogus%s", filters[i]);
		for (size_t j = 0; j < i; j++) {
			EXPECT_NE(counts[j], counts[i])
			TH_LOG("'%s' and '%s'", filters[j], filters[i]);
		}
	}
}

/* A tag outlives neither its set nor its thread's time on the CPU. */
static void check_tagging(CHECKS, const char *tagged, const char *untagged)
{
	struct neighbour neighbour;
	uint64_t per_loop = measure(tagged).counts[0];
	struct barepmu *set = open_set(tagged, 0);
	unsigned long loops;

	ASSERT_NE(NULL, set);
	EXPECT_NE(0, per_loop);
	ASSERT_EQ(0, neighbour_start(&neighbour, nth_cpu(0), untagged));
	loops = neighbour_accompany(&neighbour, set, 10);
	neighbour_stop(&neighbour);
	EXPECT_COUNT(loops * per_loop, read_set(set).counts[0]);
	EXPECT_EQ(0, neighbour.result.counts[0]);
	barepmu_close(set);
	EXPECT_EQ(0, measure(untagged).counts[0]);
}

TEST(front_end_tagging_counts)
{
	NEED_LAB();
	NEED_P4();
	check_tagging(_metadata, "front_end_event:nbogus,uops_type:tagloads",
		      "front_end_event:nbogus");
}

TEST(execution_tagging_counts_its_own_tag)
{
	NEED_LAB();
	NEED_P4();
	check_tagging(_metadata, "execution_event:nbogus0,x87_FP_uop:all:tag0",
		      "execution_event:nbogus0");
	EXPECT_EQ(0, measure_one("execution_event:nbogus1,x87_FP_uop:all:tag0"));
}

TEST(replay_tagging_counts_one_metric_at_a_time)
{
	NEED_LAB();
	NEED_P4();
	check_tagging(_metadata, "replay_event:nbogus:l1_ld_miss", "replay_event:nbogus");
	EXPECT_NE(measure_one("replay_event:nbogus:dtlb_ld_miss"),
		  measure_one("replay_event:nbogus:dtlb_st_miss"));
	EXPECT_EQ(BAREPMU_REASON_SHARED_REGISTER,
		  refusal_of("replay_event:nbogus:l1_ld_miss,replay_event:nbogus:l2_ld_miss", 0));
}

TEST(a_cascaded_counter_starts_when_its_trigger_has_counted_enough)
{
	struct measurement all;

	NEED_WHOLE_P4();
	all = measure(COMPLETED "," COMPLETED ":cascade=30000");
	EXPECT_COUNT(LOOP_INSTRUCTIONS, all.counts[0]);
	EXPECT_COUNT(LOOP_INSTRUCTIONS - 30000, all.counts[1]);
	EXPECT_EQ(0, measure(COMPLETED "," COMPLETED ":cascade=100000000").counts[1]);
	EXPECT_EQ(BAREPMU_REASON_BAD_CASCADE,
		  refusal_of("global_power_events:running," COMPLETED ":cascade=10", 0));
}

TEST(a_cascaded_counter_can_be_sampled)
{
	const struct barepmu_record *record;
	struct measurement all;
	struct barepmu *set;
	size_t samples = 0;

	NEED_WHOLE_P4();
	set = open_set(COMPLETED "," COMPLETED ":cascade=250000:period=100000", 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), 1000000));
	while ((record = barepmu_next_record(set)))
		samples += record->type == BAREPMU_RECORD_SAMPLE;
	all = read_set(set);
	EXPECT_COUNT(1000000 + COUNTED_SPIN_EXTRA, all.counts[0]);
	EXPECT_COUNT(750000 + COUNTED_SPIN_EXTRA, all.counts[1]);
	EXPECT_EQ(7, samples);
}

TEST(a_cascade_survives_switches_and_migration)
{
	struct neighbour neighbour;
	struct measurement all;
	unsigned long loops;
	struct barepmu *set;

	NEED_WHOLE_P4();
	set = open_set(COMPLETED "," COMPLETED ":cascade=750000", 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, neighbour_start(&neighbour, nth_cpu(0), COMPLETED "," RETIRED));
	loops = neighbour_accompany(&neighbour, set, 5);
	pin_thread(0, nth_cpu(1));
	loops += neighbour_accompany(&neighbour, set, 5);
	pin_thread(0, nth_cpu(0));
	loops += neighbour_accompany(&neighbour, set, 5);
	neighbour_stop(&neighbour);

	all = read_set(set);
	EXPECT_COUNT(loops * LOOP_INSTRUCTIONS, all.counts[0]);
	EXPECT_COUNT(loops * LOOP_INSTRUCTIONS - 750000, all.counts[1]);
	EXPECT_COUNT(neighbour.loops * LOOP_INSTRUCTIONS, neighbour.result.counts[0]);
}

TEST(siblings_count_side_by_side_and_swap_places)
{
	const char *list = COMPLETED "," RETIRED ",branches,cycles";
	struct neighbour neighbour;
	unsigned long loops = 0;
	struct barepmu *set;
	int cpus[2];

	NEED_SIBLINGS();
	cpus[0] = nth_cpu(0);
	cpus[1] = sibling_of(cpus[0]);
	set = open_set(list, 0);
	ASSERT_NE(NULL, set);
	EXPECT_EQ(0, barepmu_mapped_page(set)->bare_width);

	for (int here = 0; here < 2; here++) {
		pin_thread(0, cpus[here]);
		ASSERT_EQ(0, neighbour_start(&neighbour, cpus[!here], list));
		loops += neighbour_accompany(&neighbour, set, 30);
		neighbour_stop(&neighbour);
		EXPECT_COUNT(neighbour.loops * LOOP_INSTRUCTIONS, neighbour.result.counts[0]);
	}
	EXPECT_COUNT(loops * LOOP_INSTRUCTIONS, read_set(set).counts[0]);
	EXPECT_COUNT(loops * LOOP_INSTRUCTIONS, read_set(set).counts[1]);
}

TEST(a_sibling_that_goes_offline_and_returns_disturbs_nothing)
{
	struct neighbour neighbour;
	int sibling;

	NEED_DISRUPT();
	NEED_SIBLINGS();
	sibling = sibling_of(nth_cpu(0));
	ASSERT_EQ(0, neighbour_start(&neighbour, nth_cpu(0), COMPLETED));
	EXPECT_EQ(0, set_cpu_online(sibling, false));
	EXPECT_EQ(0, set_cpu_online(sibling, true));
	pin_thread(0, sibling);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, measure_one(COMPLETED));
	neighbour_stop(&neighbour);
	EXPECT_COUNT(neighbour.loops * LOOP_INSTRUCTIONS, neighbour.result.counts[0]);
}

TEST(what_siblings_cannot_share_is_refused)
{
	struct neighbour neighbour;

	NEED_ROOT();
	NEED_SIBLINGS();
	EXPECT_EQ(BAREPMU_REASON_SHARED_REGISTER, refusal_of(COMPLETED ",branch_retired:mmtp", 0));
	EXPECT_EQ(BAREPMU_REASON_BAD_CASCADE, refusal_of(COMPLETED "," COMPLETED ":cascade=10", 0));

	ASSERT_EQ(0, neighbour_start(&neighbour, sibling_of(nth_cpu(0)), "replay_event:nbogus"));
	EXPECT_EQ(BAREPMU_REASON_SIBLING, refusal_of("replay_event:nbogus:l1_ld_miss", 0));
	neighbour_stop(&neighbour);

	ASSERT_EQ(0, drop_privileges(TEST_UID));
	EXPECT_EQ(BAREPMU_REASON_REVEALS_OTHERS, refusal_of("x87_FP_uop:all", 0));
	EXPECT_EQ(BAREPMU_REASON_NONE, refusal_of(COMPLETED, 0));
}

TEST_HARNESS_MAIN
