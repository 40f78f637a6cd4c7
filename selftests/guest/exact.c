// SPDX-License-Identifier: GPL-2.0
/* Known loops count exactly, by every way of reading. This program runs on every model. */
#include <barepmu.h>
#include <sys/resource.h>

#include "harness.h"

#define LOOP 200000
#define ROUNDS 60

static long preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

TEST(loop_counts_its_length_plus_a_constant)
{
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_GE(fd, 0);
	for (unsigned long length = 2; length <= 20000000; length *= 10) {
		ASSERT_EQ(0, raw_reset(fd));
		ASSERT_EQ(0, counted_spin(fd, length));
		EXPECT_COUNT(length + COUNTED_SPIN_EXTRA, raw_count(fd));
	}
}

TEST(loop_counts_one_branch_for_each_turn)
{
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_branches(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_GE(fd, 0);
	for (unsigned long length = 2; length <= 2000000; length *= 100) {
		uint64_t count;

		ASSERT_EQ(0, raw_reset(fd));
		ASSERT_EQ(0, counted_spin(fd, length));
		count = raw_count(fd);
		/* Whether a system call is a branch differs between CPUs. */
		EXPECT_GE(count, length / 2);
		EXPECT_LE(count, length / 2 + 1 + count_tolerance(length / 2));
	}
}

static void count_while_disturbed(CHECKS, unsigned int flags)
{
	struct wait wait = WAIT("for switches and migrations");
	struct disturber *disturber = disturber_start(gettid(), flags);
	uint64_t expected = 0, migrations = flags & DISTURB_MIGRATE ? ROUNDS : 0;
	long before = preemptions();
	struct raw_set set;

	ASSERT_NE(NULL, disturber);
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	while ((set.page->switches < ROUNDS || set.page->migrations < migrations) &&
	       keep_waiting(&wait, set.page->switches < ROUNDS ? set.page->switches :
								 set.page->migrations)) {
		ASSERT_EQ(0, counted_spin(set.fd, LOOP));
		expected += LOOP + COUNTED_SPIN_EXTRA;
	}
	EXPECT_GE(preemptions() - before, ROUNDS / 2);
	EXPECT_EQ(0, disturber_stop(disturber));
	EXPECT_COUNT(expected, raw_count(set.fd));
	EXPECT_EQ(raw_count(set.fd), raw_page_count(set.fd, set.page, 0));
}

TEST(preemption_adds_and_loses_nothing)
{
	NEED_PMU();
	count_while_disturbed(_metadata, 0);
}

TEST(preemption_by_another_set_adds_and_loses_nothing)
{
	NEED_PMU();
	count_while_disturbed(_metadata, DISTURB_RIVAL);
}

/* With no rival, the first CPU still holds this set's old values when the thread comes back. */
TEST(migration_away_and_back_adds_and_loses_nothing)
{
	NEED_PMU();
	NEED_CPUS(2);
	count_while_disturbed(_metadata, DISTURB_MIGRATE);
}

TEST(migration_behind_another_set_adds_and_loses_nothing)
{
	NEED_PMU();
	NEED_CPUS(2);
	count_while_disturbed(_metadata, DISTURB_MIGRATE | DISTURB_RIVAL);
}

TEST(set_that_stays_started_follows_its_thread_over_every_cpu)
{
	struct worker worker;
	int fd, laps = 3 * nr_cpus();

	NEED_PMU();
	ASSERT_EQ(0, worker_start(&worker, WORKER_THREAD));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, worker.tid, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, raw_start(fd));
	for (int lap = 1; lap <= laps; lap++) {
		ASSERT_EQ(0, pin_thread(worker.tid, nth_cpu(lap)));
		ASSERT_EQ(0, worker_spin(&worker, LOOP));
		EXPECT_COUNT(lap * (LOOP + WORKER_EXTRA), raw_count(fd));
	}
}

/* Kept apart, so that every measurement runs the same instructions. */
static __attribute__((noipa)) uint64_t measure(struct barepmu *set, unsigned long length)
{
	uint64_t before = 0, after = 0;

	barepmu_read(set, &before);
	spin(length);
	barepmu_read(set, &after);
	return after - before;
}

TEST(library_read_adds_the_same_small_constant)
{
	uint64_t constant = UINT64_MAX;
	struct barepmu *set;

	NEED_PMU();
	set = barepmu_open("instructions:u", NULL, NULL);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, barepmu_start(set));
	for (unsigned long length = 2; length <= 20000; length *= 10) {
		uint64_t least = UINT64_MAX;

		/* A read that is interrupted runs again, which only the least of a few avoids. */
		for (int i = 0; i < 20; i++) {
			uint64_t extra = measure(set, length) - length;

			least = extra < least ? extra : least;
		}
		if (length == 2)
			constant = least;
		EXPECT_EQ(constant, least);
	}
	EXPECT_LE(constant, 40);
	barepmu_close(set);
}

TEST(two_bare_rdpmc_differ_by_the_threads_own_count)
{
	struct wait wait = WAIT("for switches");
	struct disturber *disturber;
	unsigned int selector, width;
	struct raw_set set;

	NEED_PMU();
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	selector = set.page->slots[0].index - 1;
	width = set.page->slots[0].bare_width;
	if (lab_cpu_is("core2"))
		EXPECT_EQ(31, width);
	if (raw_info().family == BAREPMU_FAMILY_P4 && raw_info().features & BAREPMU_FEATURE_SMT) {
		EXPECT_EQ(0, width);
		return;
	}
	ASSERT_GE(width, 31);
	disturber = disturber_start(gettid(), DISTURB_MIGRATE | DISTURB_RIVAL);
	ASSERT_NE(NULL, disturber);
	while (set.page->switches < 2 * ROUNDS && !_metadata->exit_code &&
	       keep_waiting(&wait, set.page->switches))
		EXPECT_COUNT(LOOP + BARE_SPIN_EXTRA, bare_spin(selector, width, LOOP));
	EXPECT_EQ(0, disturber_stop(disturber));
	EXPECT_EQ(width, set.page->bare_width);
	EXPECT_EQ(selector + 1, set.page->slots[0].index);
}

/* No mask and no sign extension, and read(2) when there is no index. */
static uint64_t naive_read(const struct raw_set *set)
{
	const volatile struct barepmu_slot *slot = &set->page->slots[0];
	struct barepmu_value value;
	uint32_t lock, index;

	do {
		lock = set->page->lock;
		index = slot->index;
		value.time_enabled = slot->time_enabled;
		value.time_running = slot->time_running;
		if (index)
			value.count = rdpmc(index - 1) + slot->offset;
		else if (read(set->fd, &value, sizeof(value)) != sizeof(value))
			return UINT64_MAX;
	} while (set->page->lock != lock);
	if (value.time_running == value.time_enabled)
		return value.count;
	return (double)value.count * value.time_enabled / value.time_running;
}

/* @per_loop is what the event counts in spin(LOOP). */
static void run_naive_loop(CHECKS, struct barepmu_event event, uint64_t per_loop)
{
	struct disturber *disturber = disturber_start(gettid(), DISTURB_MIGRATE | DISTURB_RIVAL);
	uint64_t last, count;
	struct raw_set set;

	ASSERT_NE(NULL, disturber);
	ASSERT_EQ(0, raw_own_one(&set, event));
	ASSERT_EQ(0, naive_read(&set));
	ASSERT_EQ(0, raw_start(set.fd));
	ASSERT_NE(0, set.page->slots[0].index);
	if (event.counters == 1ULL << BAREPMU_FIXED_BASE)
		EXPECT_EQ(0x40000000, set.page->slots[0].index - 1);
	for (last = naive_read(&set); set.page->switches < ROUNDS; last = count) {
		spin(LOOP);
		count = naive_read(&set);
		ASSERT_GE(count, last + per_loop);
		ASSERT_LE(count, last + per_loop + 1000 + count_tolerance(per_loop));
	}
	ASSERT_EQ(0, raw_stop(set.fd));
	EXPECT_EQ(0, disturber_stop(disturber));
	EXPECT_EQ(raw_count(set.fd), naive_read(&set));
	EXPECT_LE(naive_read(&set) - last, 1000 + count_tolerance(0));
}

TEST(rdpmc_plus_offset_is_the_count_in_plain_arithmetic)
{
	NEED_PMU();
	run_naive_loop(_metadata, raw_branches(), LOOP / 2);
}

TEST(index_can_name_a_fixed_counter)
{
	struct barepmu_event event = raw_instructions();

	NEED_PMU();
	event.counters = 1ULL << BAREPMU_FIXED_BASE;
	SKIP_UNLESS(raw_info().counters[0] & event.counters, "needs a fixed counter");
	run_naive_loop(_metadata, event, LOOP);
}

TEST(same_event_agrees_on_every_counter)
{
	struct barepmu_value values[64];
	struct barepmu_event events[64];
	uint64_t selectors = 0;
	struct raw_set set;
	unsigned int nr;

	NEED_PMU();
	nr = raw_fill(events, 1, raw_capacity());
	if (raw_info().family != BAREPMU_FAMILY_P4)
		ASSERT_GE(nr, __builtin_popcountll(raw_general_counters()));
	ASSERT_EQ(0, raw_own(&set, events, nr, 0));
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		ASSERT_EQ(0, pin_thread(0, nth_cpu(cpu)));
		ASSERT_EQ(0, counted_spin(set.fd, LOOP));
	}
	ASSERT_EQ(0, raw_read(set.fd, values, nr, NULL));
	for (unsigned int i = 0; i < nr; i++)
		EXPECT_COUNT(nr_cpus() * (LOOP + COUNTED_SPIN_EXTRA), values[i].count);

	ASSERT_EQ(0, raw_start(set.fd));
	for (unsigned int i = 0; i < nr; i++) {
		uint32_t selector = set.page->slots[i].selector;

		selectors |= 1ULL << (selector >> 30 ? BAREPMU_FIXED_BASE + selector % 32 :
						       selector);
	}
	EXPECT_EQ(nr, __builtin_popcountll(selectors));
}

TEST(kernel_mode_counts_what_the_meter_does)
{
	struct barepmu_event event = raw_instructions();
	uint64_t least = UINT64_MAX;
	struct raw_set set;

	NEED_PMU();
	NEED_LAB();
	event.flags = BAREPMU_EVENT_KERNEL;
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_own_one(&set, event));
	ASSERT_EQ(0, raw_start(set.fd));
	/* The two agree whenever no interrupt or switch falls between the paired readings. */
	for (int i = 0; i < 50; i++) {
		uint32_t metered = -lab_meter().kernel_instructions;
		uint64_t counted = -raw_page_count(set.fd, set.page, 0);

		spin(1000);
		getppid();
		counted += raw_page_count(set.fd, set.page, 0);
		metered += lab_meter().kernel_instructions;
		ASSERT_GT(counted, 0);
		least = metered - counted < least ? metered - counted : least;
	}
	EXPECT_EQ(0, least);
}

TEST(architectural_names_and_raw_codes_count)
{
	const char *list = "instructions:u,r00c0:u";
	struct barepmu *set;
	uint64_t values[2];

	NEED_PMU();
	SKIP_UNLESS(raw_info().family != BAREPMU_FAMILY_P4, "has no architectural events");
	set = barepmu_open(list, NULL, NULL);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), LOOP));
	ASSERT_EQ(0, barepmu_read(set, values));
	EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, values[0]);
	EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, values[1]);
	barepmu_close(set);
}

TEST_HARNESS_MAIN
