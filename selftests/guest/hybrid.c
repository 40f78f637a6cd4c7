// SPDX-License-Identifier: GPL-2.0
/* Parts with two core types, and perfmon version 6, where perf cannot be kept out. */
#include <cpuid.h>
#include <linux/perf_event.h>

#include "harness.h"
#include "measure.h"

#define LEAF_CORE_TYPE 0x1a
#define CORE_TYPE_ATOM 0x20

/* A CPU of each type, by enum barepmu_core_type. */
static int cpus[2];

static void need_hybrid(CHECKS)
{
	SKIP_UNLESS(raw_info().counters[BAREPMU_CORE_EFFICIENT], "needs a hybrid CPU");
	for (int n = nr_cpus(); n--;) {
		unsigned int eax, ebx, ecx, edx;

		pin_thread(0, nth_cpu(n));
		__cpuid_count(LEAF_CORE_TYPE, 0, eax, ebx, ecx, edx);
		cpus[eax >> 24 == CORE_TYPE_ATOM] = nth_cpu(n);
	}
	SKIP_UNLESS(cpus[0] != cpus[1], "needs a CPU of each type");
}

static void loop_on(struct barepmu *set, int type, int loops)
{
	pin_thread(0, cpus[type]);
	while (loops--)
		counted_spin(barepmu_fd(set), LOOP);
}

TEST(generic_events_sum_over_core_types_and_the_others_report_their_coverage)
{
	struct measurement all;
	struct barepmu *set;

	need_hybrid(_metadata);
	set = open_set("instructions,cpu_core/instructions/,cpu_atom/instructions/", 0);
	ASSERT_NE(NULL, set);
	loop_on(set, BAREPMU_CORE_MAIN, 1);
	loop_on(set, BAREPMU_CORE_EFFICIENT, 3);
	loop_on(set, BAREPMU_CORE_MAIN, 1);

	all = read_set(set);
	EXPECT_COUNT(5 * LOOP_INSTRUCTIONS, all.counts[0]);
	EXPECT_COUNT(2 * LOOP_INSTRUCTIONS, all.counts[1]);
	EXPECT_COUNT(3 * LOOP_INSTRUCTIONS, all.counts[2]);
	EXPECT_EQ(all.values[0].time_enabled, all.values[0].time_running);
	EXPECT_NE(0, all.values[1].time_running);
	EXPECT_NE(0, all.values[2].time_running);
	EXPECT_EQ(all.values[0].time_enabled,
		  all.values[1].time_running + all.values[2].time_running);
}

TEST(an_event_that_never_met_its_core_type_has_not_run)
{
	struct barepmu_value slots;
	struct barepmu *set;

	need_hybrid(_metadata);
	set = open_set("r0400", 0);
	ASSERT_NE(NULL, set);
	loop_on(set, BAREPMU_CORE_EFFICIENT, 1);
	slots = read_set(set).values[0];
	EXPECT_NE(0, slots.time_enabled);
	EXPECT_EQ(0, slots.time_running);
	EXPECT_EQ(0, barepmu_mapped_page(set)->bare_width);
}

TEST(each_core_type_uses_all_its_counters)
{
	need_hybrid(_metadata);
	for (int type = 0; type < 2; type++) {
		int nr = __builtin_popcount(raw_info().counters[type]);
		const char *event = type ? ",cpu_atom/r00c0/" : ",cpu_core/r00c0/";
		char list[512] = "";
		struct measurement all;

		/* One more for the fixed counter. */
		for (int i = 0; i <= nr; i++)
			strcat(list, event);
		pin_thread(0, cpus[type]);
		all = measure(list + 1);
		for (int i = 0; i <= nr; i++)
			EXPECT_COUNT(LOOP_INSTRUCTIONS, all.counts[i]);
		EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, refusal_of(strcat(list, event) + 1, 0));
	}
}

TEST(only_an_index_that_every_core_type_has_is_published)
{
	const volatile struct barepmu_page *page;
	uint32_t indices[2];
	struct barepmu *set;

	need_hybrid(_metadata);
	pin_thread(0, cpus[BAREPMU_CORE_MAIN]);
	set = open_set("instructions,r0400", 0);
	ASSERT_NE(NULL, set);
	page = barepmu_mapped_page(set);
	ASSERT_EQ(0, barepmu_start(set));
	for (int i = 0; i < 2; i++)
		indices[i] = page->slots[i].index;
	pin_thread(0, cpus[BAREPMU_CORE_EFFICIENT]);
	EXPECT_FALSE(rdpmc_faults(indices[0] - 1));
	/* Fixed counter 3, which the small core lacks. */
	EXPECT_EQ(0, indices[1]);
}

TEST(a_read_never_faults_or_goes_back_while_the_thread_changes_core_type)
{
	struct wait wait = WAIT("for counts from both core types");
	uint64_t before[3] = {}, now[3];
	struct disturber *disturber;
	struct barepmu *set;

	need_hybrid(_metadata);
	/* Only the big core has fixed counter 3. */
	set = open_set("instructions,r0400,cpu_atom/branches/", 0);
	ASSERT_NE(NULL, set);
	disturber = disturber_start(gettid(), DISTURB_MIGRATE);
	ASSERT_NE(NULL, disturber);
	ASSERT_EQ(0, barepmu_start(set));
	while ((disturber_rounds(disturber) < 50 || !before[1] || !before[2]) &&
	       keep_waiting(&wait, MIN(disturber_rounds(disturber), 50))) {
		ASSERT_EQ(0, barepmu_read(set, now));
		for (size_t i = 0; i < ARRAY_SIZE(now); i++)
			ASSERT_GE(now[i], before[i]);
		memcpy(before, now, sizeof(now));
	}
	EXPECT_EQ(0, disturber_stop(disturber));
}

static void need_unguarded(CHECKS)
{
	NEED_ROOT();
	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_UNGUARDED, "needs perfmon version 6");
	pin_thread(0, nth_cpu(0));
}

/* Counts on the big cores. */
static int open_perf(pid_t pid, int cpu, uint64_t config)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW,
					.size = sizeof(attr),
					.config = config };

	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}

TEST(perf_that_came_first_is_left_alone)
{
	uint64_t before, after;
	int fd;

	need_unguarded(_metadata);
	fd = open_perf(-1, nth_cpu(0), 0xc4);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(sizeof(before), read(fd, &before, sizeof(before)));
	EXPECT_EQ(BAREPMU_REASON_PERF_HOLDS_PMU, refusal_of("instructions", 0));
	spin(LOOP);
	ASSERT_EQ(sizeof(after), read(fd, &after, sizeof(after)));
	EXPECT_GE(after - before, LOOP / 2);

	close(fd);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, measure_one("instructions"));
}

/* A kernel that does not know version 6 uses the old registers, and is kept out as usual. */
TEST(perf_that_comes_later_is_kept_out_or_reported)
{
	struct barepmu *set;
	int fd;

	need_unguarded(_metadata);
	set = open_set("instructions,branches", 0);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, barepmu_start(set));
	spin(LOOP);
	EXPECT_FALSE(read_set(set).status & BAREPMU_STATUS_INTERFERENCE);

	fd = open_perf(0, -1, 0xc0);
	spin(LOOP);
	close(fd);
	ASSERT_EQ(0, barepmu_stop(set));
	EXPECT_EQ(fd >= 0, !!(read_set(set).status & BAREPMU_STATUS_INTERFERENCE));

	ASSERT_EQ(0, barepmu_reset(set));
	counted_spin(barepmu_fd(set), LOOP);
	EXPECT_FALSE(read_set(set).status & BAREPMU_STATUS_INTERFERENCE);
	EXPECT_COUNT(LOOP_INSTRUCTIONS, read_set(set).counts[0]);
}

TEST(perf_in_another_thread_gives_an_exact_count_or_a_report)
{
	atomic_bool *done = shared_memory(sizeof(*done));
	struct measurement result;
	struct barepmu *set;
	uint64_t loops = 0;
	pid_t child;

	need_unguarded(_metadata);
	set = open_set("instructions", 0);
	ASSERT_NE(NULL, set);
	child = fork();
	if (!child) {
		open_perf(0, -1, 0xc0);
		for (int i = 0; i < 50; i++)
			sleep_ms(1);
		*done = true;
		_exit(0);
	}
	for (; !*done; loops++)
		counted_spin(barepmu_fd(set), LOOP);
	ASSERT_EQ(0, reap(child));

	result = read_set(set);
	EXPECT_TRUE(result.status & BAREPMU_STATUS_INTERFERENCE ||
		    count_matches(loops * LOOP_INSTRUCTIONS, result.counts[0]));
}

TEST_HARNESS_MAIN
