// SPDX-License-Identifier: GPL-2.0
/* AMD's rules: wide event codes, guest and host bits, wiring, merged pairs and node events. */
#include "harness.h"
#include "measure.h"

#define FLOPS "rff03"
#define L3_MISSES "r40000f7e1"

#define NEED_AMD() NEED_MODEL(in_lab() && raw_info().family == BAREPMU_FAMILY_AMD, "AMD")
#define NEED_ZEN() NEED_MODEL(lab_cpu_is_zen(), "Zen")

/* Each event of a list counts in company what it counts alone. */
static void expect_as_alone(CHECKS, const char *list)
{
	struct measurement all = measure(list);
	char *names = strdup(list), *rest = names;

	for (int i = 0; rest; i++) {
		EXPECT_COUNT(measure(strsep(&rest, ",")).counts[0], all.counts[i]);
		EXPECT_NE(0, all.counts[i]);
	}
	free(names);
}

TEST(all_twelve_bits_of_an_event_code_are_programmed)
{
	struct measurement all;

	NEED_AMD();
	all = measure("r0085,r100000085");
	EXPECT_NE(0, all.counts[0]);
	EXPECT_NE(0, all.counts[1]);
	EXPECT_NE(all.counts[0], all.counts[1]);
}

TEST(the_host_counts_as_host_even_while_svm_is_off)
{
	struct measurement all;

	NEED_AMD();
	all = measure("rc0:u:h,rc0:u:g,rc0:u:g:h");
	EXPECT_COUNT(LOOP_INSTRUCTIONS, all.counts[0]);
	EXPECT_EQ(0, all.counts[1]);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, all.counts[2]);
}

TEST(family_15h_needs_a_real_matching)
{
	NEED_MODEL(lab_cpu_is("piledriver"), "Piledriver");
	/* Counters 0-5, 3-5, 0 or 3, 0-2, 3-5 and 3: taken in this order, the last finds none. */
	expect_as_alone(_metadata, "r00c0,r0100,r002e,r0076,r0200,r0103");
	EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, refusal_of("r008f,r00c0,r002e,r0103", 0));
	EXPECT_EQ(0xd, open_error.refusal.events[0]);
	EXPECT_EQ(0x9, open_error.refusal.value);
	EXPECT_EQ(BAREPMU_REASON_UNSUPPORTED_EVENT, refusal_of("r07e0", 0));
}

TEST(a_merged_pair_takes_two_counters)
{
	NEED_ZEN();
	expect_as_alone(_metadata, "r00c0," FLOPS ",r00c2,r0103");
	expect_as_alone(_metadata, FLOPS ",r0103,r0203");
	EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, refusal_of(FLOPS "," FLOPS "," FLOPS ",r00c0", 0));
	EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, refusal_of(FLOPS ":counter=0,r00c0:counter=1", 0));
	EXPECT_EQ(BAREPMU_REASON_UNSUPPORTED_EVENT, refusal_of("rf000000ff", 0));
}

TEST(a_merged_pair_and_a_thread_that_uses_its_odd_counter_stay_exact)
{
	struct neighbour neighbour;
	uint64_t per_loop, count;
	unsigned long loops;
	struct barepmu *set;

	NEED_ZEN();
	per_loop = measure_one(FLOPS);
	set = open_set(FLOPS ":counter=2", 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, neighbour_start(&neighbour, nth_cpu(0), "r00c0:counter=3"));
	loops = neighbour_accompany(&neighbour, set, 30);
	neighbour_stop(&neighbour);
	EXPECT_COUNT(neighbour.loops * LOOP_INSTRUCTIONS, neighbour.result.counts[0]);
	EXPECT_COUNT(loops * per_loop, read_set(set).counts[0]);

	/* rdpmc returns the odd counter as the upper bits. */
	ASSERT_EQ(0, barepmu_start(set));
	ASSERT_EQ(0, barepmu_read(set, &count));
	EXPECT_GE(count, loops * per_loop);
	EXPECT_LT(count, (loops + 1) * per_loop);
}

TEST(a_merged_pair_overflows_once_in_each_period)
{
	struct barepmu_options options = { .size = sizeof(options) };
	const struct barepmu_record *record;
	unsigned int samples = 0;
	struct barepmu *set;
	uint64_t total;

	NEED_ZEN();
	total = measure_one(FLOPS);
	options.period = total * 2 / 21;
	set = barepmu_open(FLOPS, &options, NULL);
	ASSERT_NE(NULL, set);
	counted_spin(barepmu_fd(set), LOOP);
	while ((record = barepmu_next_record(set)))
		samples += record->type == BAREPMU_RECORD_SAMPLE;
	EXPECT_EQ(10, samples);
	EXPECT_COUNT(total, read_set(set).counts[0]);
}

TEST(one_core_of_a_node_counts_a_northbridge_event_at_a_time)
{
	struct neighbour neighbour;
	struct barepmu *set;

	NEED_MODEL(lab_cpu_is("barcelona"), "Barcelona");
	NEED_CPUS(2);
	expect_as_alone(_metadata, L3_MISSES ",r07e0,r00c0");

	set = open_set(L3_MISSES, 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(BAREPMU_REASON_NODE, neighbour_start(&neighbour, nth_cpu(1), "r07e0"));
	ASSERT_EQ(0, neighbour_start(&neighbour, nth_cpu(1), "r00c0"));
	neighbour_accompany(&neighbour, set, 5);
	neighbour_stop(&neighbour);
	EXPECT_COUNT(neighbour.loops * LOOP_INSTRUCTIONS, neighbour.result.counts[0]);

	/* The counter must be free again when the thread arrives on the next core. */
	pin_thread(0, nth_cpu(1));
	counted_spin(barepmu_fd(set), LOOP);
	barepmu_close(set);

	unpin_thread(0);
	EXPECT_EQ(BAREPMU_REASON_NODE, refusal_of(L3_MISSES, BAREPMU_SET_INHERIT));
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	EXPECT_EQ(BAREPMU_REASON_REVEALS_OTHERS, refusal_of(L3_MISSES, 0));
}

TEST_HARNESS_MAIN
