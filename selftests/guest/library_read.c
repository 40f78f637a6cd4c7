// SPDX-License-Identifier: GPL-2.0
/* barepmu_read() gives the target's count, whoever calls it. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "library.h"

#define FOUR_EVENTS "instructions,cycles,branches,cache-misses"
#define TRIES 20

/* The least of several tries, since a read that is preempted repeats itself. */
static __attribute__((noipa)) uint64_t least_around_loop(const struct barepmu *set,
							 unsigned long instructions)
{
	uint64_t before[4], after[4], least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		if (barepmu_read(set, before))
			return UINT64_MAX;
		spin(instructions);
		if (barepmu_read(set, after))
			return UINT64_MAX;
		if (after[0] - before[0] < least)
			least = after[0] - before[0];
	}
	return least - instructions;
}

TEST(a_loop_counts_as_its_length_and_one_constant_under_migration)
{
	struct disturber *disturber;
	struct barepmu *set;
	uint64_t constant;

	NEED_PMU();
	disturber = disturber_start(gettid(), DISTURB_MIGRATE | DISTURB_RIVAL);
	ASSERT_NE(NULL, disturber);
	set = must_start(_metadata, FOUR_EVENTS);
	constant = least_around_loop(set, 2);
	EXPECT_BETWEEN(4, 60, constant);
	WAIT_FOR_COUNT(barepmu_mapped_page(set)->migrations, 10)
		EXPECT_COUNT(LOOP + constant, LOOP + least_around_loop(set, LOOP));
	EXPECT_EQ(0, disturber_stop(disturber));
	barepmu_close(set);
}

TEST(the_inline_read_agrees_with_the_system_call_on_every_event)
{
	struct barepmu_value middle[4];
	uint64_t before[4], after[4];
	struct barepmu *set;

	NEED_PMU();
	set = must_start(_metadata, FOUR_EVENTS);
	spin(LOOP);
	ASSERT_EQ(0, barepmu_read(set, before));
	ASSERT_EQ(0, barepmu_read_values(set, middle, NULL));
	ASSERT_EQ(0, barepmu_read_fenced(set, after));
	for (int i = 0; i < 4; i++)
		EXPECT_BETWEEN(before[i], after[i], middle[i].count);
	EXPECT_BETWEEN(LOOP, LOOP + GLUE, before[0]);
	EXPECT_BETWEEN(LOOP / 2, LOOP / 2 + GLUE, before[2]);
	barepmu_close(set);
}

static bool reads_without_the_kernel(const struct barepmu *set)
{
	const volatile struct barepmu_page *page = barepmu_mapped_page(set);
	uint64_t values[4];

	for (int i = 0; i < TRIES; i++) {
		uint64_t exits = page->kernel_exits;

		if (!barepmu_read(set, values) && page->kernel_exits == exits)
			return true;
	}
	return false;
}

TEST(the_owner_makes_no_system_call)
{
	static const char *const lists[] = {
		"instructions",
		FOUR_EVENTS,
		"instructions,context-switches,cpu-migrations,task-clock",
	};
	struct barepmu *set;

	NEED_PMU();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		set = must_start(_metadata, lists[i]);
		EXPECT_TRUE(reads_without_the_kernel(set));
		ASSERT_EQ(0, barepmu_stop(set));
		EXPECT_TRUE(reads_without_the_kernel(set));
		barepmu_close(set);
	}
	set = must_start(_metadata, "instructions,page-faults");
	EXPECT_FALSE(reads_without_the_kernel(set));
	barepmu_close(set);
}

TEST(software_events_are_read_from_the_page)
{
	struct barepmu *set = must_start(_metadata, "context-switches,task-clock");
	struct barepmu_value middle[2];
	uint64_t before[2], after[2];

	for (int i = 0; i < 3; i++)
		sleep_ms(20);
	ASSERT_EQ(0, barepmu_read(set, before));
	ASSERT_EQ(0, barepmu_read_values(set, middle, NULL));
	ASSERT_EQ(0, barepmu_read(set, after));
	EXPECT_LE(3, before[0]);
	EXPECT_BETWEEN(before[0], after[0], middle[0].count);
	EXPECT_BETWEEN(before[1] + 1, after[1] - 1, middle[1].count);
	barepmu_close(set);
}

TEST(stop_holds_the_count_and_reset_clears_it)
{
	struct barepmu *set;
	uint64_t count;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	spin(LOOP);
	EXPECT_EQ(0, count_of(set));
	ASSERT_EQ(0, barepmu_start(set));
	spin(LOOP);
	ASSERT_EQ(0, barepmu_stop(set));
	count = count_of(set);
	EXPECT_BETWEEN(LOOP, LOOP + GLUE, count);
	spin(LOOP);
	EXPECT_EQ(count, count_of(set));
	ASSERT_EQ(0, barepmu_reset(set));
	EXPECT_EQ(0, count_of(set));
	barepmu_close(set);
}

/* The reader counts too, so that its CPU's counter holds a plausible but wrong value. */
static void *read_beside_own_set(void *set)
{
	struct barepmu *own = barepmu_open("instructions", NULL, NULL);
	uint64_t count = UINT64_MAX;

	if (!barepmu_start(own)) {
		spin(10 * LOOP);
		count = count_of(set);
	}
	barepmu_close(own);
	return (void *)count;
}

static void *read_plainly(void *set)
{
	return (void *)count_of(set);
}

TEST(another_thread_gets_the_targets_count)
{
	struct barepmu *set;

	NEED_PMU();
	set = must_start(_metadata, "instructions");
	spin(LOOP);
	EXPECT_BETWEEN(LOOP, 2 * LOOP, (uint64_t)in_thread(read_plainly, set));
	EXPECT_BETWEEN(LOOP, 2 * LOOP, (uint64_t)in_thread(read_beside_own_set, set));
	barepmu_close(set);
}

static pid_t raw_fork(void)
{
	return syscall(SYS_fork);
}

static void check_child_of(CHECKS, pid_t (*split)(void))
{
	uint64_t *seen = shared_memory(2 * sizeof(*seen));
	struct barepmu *set;
	pid_t child;

	NEED_PMU();
	set = must_start(_metadata, "instructions");
	spin(LOOP);
	child = split();
	if (!child) {
		seen[0] = count_of(set);
		seen[1] = (uint64_t)read_beside_own_set(set);
		_exit(0);
	}
	ASSERT_EQ(0, reap(child));
	EXPECT_BETWEEN(LOOP, 2 * LOOP, seen[0]);
	EXPECT_BETWEEN(LOOP, 2 * LOOP, seen[1]);
	barepmu_close(set);
}

TEST(a_forked_child_gets_the_targets_count)
{
	check_child_of(_metadata, fork);
}

TEST(the_child_of_a_raw_fork_gets_the_targets_count)
{
	check_child_of(_metadata, raw_fork);
}

struct heir {
	struct barepmu *set;
	void *first_tls, *second_tls;
	uint64_t plain, beside_own;
};

static void *count_and_die(void *argument)
{
	struct heir *heir = argument;

	heir->first_tls = &barepmu_thread_token;
	heir->set = barepmu_open("instructions", NULL, NULL);
	barepmu_start(heir->set);
	spin(LOOP);
	return NULL;
}

static void *read_the_dead(void *argument)
{
	struct heir *heir = argument;

	heir->second_tls = &barepmu_thread_token;
	heir->plain = count_of(heir->set);
	heir->beside_own = (uint64_t)read_beside_own_set(heir->set);
	return (void *)(long)barepmu_inline_owns(heir->set);
}

TEST(a_new_thread_on_a_dead_owners_tls_gets_the_targets_count)
{
	struct heir heir;

	NEED_PMU();
	in_thread(count_and_die, &heir);
	ASSERT_NE(NULL, heir.set);
	EXPECT_EQ(NULL, in_thread(read_the_dead, &heir));
	ASSERT_EQ(heir.first_tls, heir.second_tls);
	EXPECT_BETWEEN(LOOP, 2 * LOOP, heir.plain);
	EXPECT_EQ(heir.plain, heir.beside_own);
	barepmu_close(heir.set);
}

TEST(closing_in_a_child_harms_neither_the_set_nor_the_childs_memory)
{
	struct barepmu *set;
	uint64_t before;
	pid_t child;
	char *place;

	NEED_PMU();
	set = must_start(_metadata, "instructions");
	place = (char *)barepmu_mapped_page(set);
	child = fork();
	if (!child) {
		if (barepmu_mapped_page(set) ||
		    mmap(place, 4096, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != place)
			_exit(1);
		barepmu_close(set);
		_exit(*(volatile char *)place);
	}
	EXPECT_EQ(0, reap(child));
	before = count_of(set);
	spin(LOOP);
	EXPECT_BETWEEN(LOOP, LOOP + GLUE, count_of(set) - before);
	barepmu_close(set);
}

static void *spin_loop(void *unused)
{
	spin(10 * LOOP);
	return unused;
}

TEST(an_inherited_set_reads_as_its_total)
{
	struct barepmu_options options = {
		.size = sizeof(options),
		.flags = BAREPMU_SET_INHERIT | BAREPMU_SET_KEEP_THREADS,
	};
	struct barepmu_thread *threads;
	struct barepmu_value *values;
	struct barepmu *set;
	uint64_t sum = 0;
	int nr;

	NEED_PMU();
	set = must_open(_metadata, "instructions", &options);
	ASSERT_EQ(0, barepmu_start(set));
	/* More threads than barepmu_read_threads() first makes room for. */
	for (int i = 0; i < 20; i++)
		in_thread(spin_loop, NULL);
	ASSERT_EQ(0, barepmu_stop(set));
	EXPECT_BETWEEN(200 * LOOP, 201 * LOOP, count_of(set));

	nr = barepmu_read_threads(set, &threads, &values);
	ASSERT_EQ(21, nr);
	for (int i = 0; i < nr; i++)
		sum += values[i].count;
	EXPECT_EQ(count_of(set), sum);
	free(threads);
	free(values);
	barepmu_close(set);
}

static struct barepmu *toggled;
static volatile sig_atomic_t handled, handler_failed;

static void toggle_and_read(int signal)
{
	if ((handled++ % 2 ? barepmu_start(toggled) : barepmu_stop(toggled)) ||
	    count_of(toggled) == UINT64_MAX)
		handler_failed = signal;
}

TEST(a_signal_handler_may_stop_start_and_read_in_mid_read)
{
	struct itimerval often = { { 0, 2000 }, { 0, 2000 } }, never = { 0 };
	uint64_t last = 0;

	NEED_PMU();
	toggled = must_start(_metadata, "instructions");
	signal(SIGALRM, toggle_and_read);
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	errno = EILSEQ;
	WAIT_FOR_COUNT(handled, 200) {
		uint64_t count = count_of(toggled);

		/* A wrong offset would be wrong by a counter's whole range. */
		if (count - last >= 1ULL << 30)
			break;
		last = count;
	}
	EXPECT_EQ(EILSEQ, errno);
	setitimer(ITIMER_REAL, &never, NULL);
	EXPECT_LE(200, handled);
	EXPECT_EQ(0, handler_failed);
	barepmu_close(toggled);
}

TEST(a_set_names_its_events)
{
	struct barepmu *set;

	NEED_PMU();
	set = must_open(_metadata, "Instructions,task-clock", NULL);
	EXPECT_EQ(2, barepmu_event_count(set));
	EXPECT_STREQ("Instructions", barepmu_event_label(set, 0));
	EXPECT_STREQ("instructions:u", barepmu_event_name(set, 0));
	EXPECT_NE(BAREPMU_NO_COUNTER, barepmu_event_placement(set, 0)->counter[0]);
	EXPECT_EQ(NULL, barepmu_event_name(set, 2));
	EXPECT_EQ(NULL, barepmu_event_placement(set, 2));
	barepmu_close(set);
}

TEST_HARNESS_MAIN
