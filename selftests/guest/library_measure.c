// SPDX-License-Identifier: GPL-2.0
/* Snapshots, regions, peeking and per-thread clones. */
#include <dirent.h>
#include <sched.h>

#include "library.h"

#define TRIES 50
#define CLONERS 8

static struct barepmu_snapshot delta_around(CHECKS, const struct barepmu *set, unsigned long loop,
					    unsigned int sleep)
{
	struct barepmu_snapshot before, after;

	ASSERT_EQ(0, barepmu_snapshot(set, &before));
	spin(loop);
	if (sleep)
		sleep_ms(sleep);
	ASSERT_EQ(0, barepmu_snapshot(set, &after));
	ASSERT_EQ(0, barepmu_delta(&before, &after, &after));
	return after;
}

TEST(a_delta_has_the_counts_and_times_and_tells_of_disturbance)
{
	/* The first is read inline, the second from the page, the third by ioctl. */
	static const char *const lists[] = {
		"instructions,branches",
		"instructions,branches,context-switches",
		"instructions,branches,page-faults",
	};

	NEED_PMU();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct barepmu *set = must_start(_metadata, lists[i]);
		struct barepmu_snapshot delta = delta_around(_metadata, set, LOOP, 20);

		EXPECT_EQ(gettid(), delta.thread);
		EXPECT_EQ(barepmu_event_count(set), delta.nr_events);
		EXPECT_BETWEEN(LOOP, LOOP + GLUE, delta.values[0].count);
		EXPECT_BETWEEN(LOOP / 2, LOOP / 2 + GLUE, delta.values[1].count);
		EXPECT_LT(0, delta.values[0].time_enabled);
		EXPECT_EQ(delta.values[0].time_enabled, delta.values[0].time_running);
		EXPECT_EQ(BAREPMU_SNAPSHOT_DISTURBED, delta.flags);
		EXPECT_LE(1, delta.switches);

		for (int try = 0; try < TRIES && delta.flags; try++)
			delta = delta_around(_metadata, set, 100, 0);
		EXPECT_EQ(i == 2 ? BAREPMU_SNAPSHOT_DISTURBED : 0, delta.flags);
		barepmu_close(set);
	}
}

TEST(a_stopped_set_is_not_counted)
{
	struct barepmu_snapshot snapshot;
	struct barepmu *set;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	ASSERT_EQ(0, barepmu_snapshot(set, &snapshot));
	EXPECT_EQ(BAREPMU_SNAPSHOT_NOT_COUNTED, snapshot.flags);
	barepmu_close(set);
}

TEST(groups_that_take_turns_are_estimated)
{
	struct wait wait = WAIT("for every group to run");
	struct barepmu_options options = { .size = sizeof(options) };
	struct barepmu_snapshot snapshot;
	struct barepmu_error error;
	char list[512] = "{branches}";
	struct barepmu *set;
	uint64_t estimate;

	NEED_PMU();
	for (int i = 1; i < 20; i++)
		strcat(list, ",{branches}");
	EXPECT_EQ(NULL, barepmu_open(list, &options, &error));
	EXPECT_EQ(BAREPMU_REASON_NEEDS_MULTIPLEX, error.refusal.reason);

	options.flags = BAREPMU_SET_MULTIPLEX;
	set = must_open(_metadata, list, &options);
	ASSERT_EQ(0, barepmu_start(set));
	do {
		spin(LOOP);
		ASSERT_EQ(0, barepmu_snapshot(set, &snapshot));
	} while (snapshot.flags & BAREPMU_SNAPSHOT_NOT_COUNTED && keep_waiting(&wait, 0));
	EXPECT_TRUE(snapshot.flags & BAREPMU_SNAPSHOT_ESTIMATED);
	EXPECT_EQ(1, barepmu_estimate(&snapshot.values[19], &estimate));
	EXPECT_LT(snapshot.values[19].count, estimate);
	barepmu_close(set);
}

struct visit {
	struct barepmu *set;
	struct barepmu_snapshot of_set, of_clone;
};

static void *take_snapshots(void *argument)
{
	struct visit *visit = argument;

	return (void *)(long)(barepmu_snapshot(visit->set, &visit->of_set) ||
			      barepmu_snapshot(barepmu_thread_clone(visit->set, NULL),
					       &visit->of_clone));
}

TEST(a_delta_refuses_other_threads_other_sets_and_resets)
{
	struct wait wait = WAIT("for the count to grow");
	struct barepmu_snapshot first, later, delta;
	struct barepmu *other;
	struct visit visit;

	visit.set = must_start(_metadata, "task-clock");
	other = must_start(_metadata, "task-clock");
	ASSERT_EQ(0, barepmu_snapshot(visit.set, &first));
	ASSERT_EQ(NULL, in_thread(take_snapshots, &visit));
	EXPECT_EQ(0, barepmu_delta(&first, &visit.of_set, &delta));
	EXPECT_EQ(-EXDEV, barepmu_delta(&first, &visit.of_clone, &delta));

	ASSERT_EQ(0, barepmu_snapshot(other, &later));
	EXPECT_EQ(-ESTALE, barepmu_delta(&first, &later, &delta));

	ASSERT_EQ(0, barepmu_reset(visit.set));
	do {
		ASSERT_EQ(0, barepmu_snapshot(visit.set, &later));
	} while (later.values[0].count < first.values[0].count &&
		 keep_waiting(&wait, later.values[0].count));
	EXPECT_EQ(-ESTALE, barepmu_delta(&first, &later, &delta));
	barepmu_close(other);
	barepmu_close(visit.set);
}

TEST(a_set_too_large_for_a_snapshot_is_refused)
{
	struct barepmu_snapshot snapshot;
	struct barepmu_region region;
	char list[512] = "task-clock";
	struct barepmu *set;

	for (int i = 0; i < BAREPMU_SNAPSHOT_EVENTS; i++)
		strcat(list, ",task-clock");
	set = must_start(_metadata, list);
	EXPECT_EQ(-E2BIG, barepmu_snapshot(set, &snapshot));
	EXPECT_EQ(-E2BIG, barepmu_region_init(&region, set));
	barepmu_close(set);
}

#define TEN_INSTRUCTIONS ".rept 8\n\tnop\n\t.endr\n\tjmp 1f\n1: jmp 2f\n2:"

static __attribute__((optimize("O0"))) int ten_unoptimised(const struct barepmu *set,
							   uint64_t *counts)
{
	struct barepmu_region region;

	barepmu_region_init(&region, set);
	barepmu_region_begin(&region);
	asm volatile(TEN_INSTRUCTIONS);
	barepmu_region_end(&region);
	return barepmu_region_counts(&region, counts);
}

static int ten_in_static_storage(const struct barepmu *set, uint64_t *counts)
{
	static struct barepmu_region region;

	barepmu_region_init(&region, set);
	barepmu_region_begin(&region);
	asm volatile(TEN_INSTRUCTIONS);
	barepmu_region_end(&region);
	return barepmu_region_counts(&region, counts);
}

TEST(a_region_of_ten_instructions_reports_ten)
{
	int (*const builds[])(const struct barepmu *, uint64_t *) = { ten_unoptimised,
								      ten_in_static_storage };
	struct barepmu *set;
	uint64_t counts[2];

	NEED_PMU();
	set = must_start(_metadata, "instructions,branches");
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		int result = 1;

		for (int try = 0; try < TRIES && result == 1; try++)
			result = builds[i](set, counts);
		ASSERT_EQ(0, result);
		EXPECT_EQ(10, counts[0]);
		EXPECT_EQ(2, counts[1]);
	}
	barepmu_close(set);
}

static void *prepare_region(void *set)
{
	struct barepmu_region region;

	return (void *)(long)barepmu_region_init(&region, set);
}

TEST(a_region_tells_when_it_cannot_be_trusted)
{
	struct barepmu_region region;
	struct barepmu *set;
	uint64_t count;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	EXPECT_EQ(-ENODATA, barepmu_region_init(&region, set));
	ASSERT_EQ(0, barepmu_start(set));
	EXPECT_EQ(-EPERM, (long)in_thread(prepare_region, set));
	ASSERT_EQ(0, barepmu_region_init(&region, set));

	barepmu_region_begin(&region);
	getppid();
	barepmu_region_end(&region);
	EXPECT_EQ(1, barepmu_region_counts(&region, &count));

	barepmu_region_end(&region);
	EXPECT_EQ(-ENODATA, barepmu_region_counts(&region, &count));

	barepmu_region_begin(&region);
	barepmu_stop(set);
	barepmu_region_end(&region);
	EXPECT_EQ(-ENODATA, barepmu_region_counts(&region, &count));
	barepmu_close(set);
}

struct runner {
	struct barepmu *_Atomic set;
	_Atomic pid_t tid;
	_Atomic bool done;
	pthread_barrier_t barrier;
};

static void *run_then_sleep(void *argument)
{
	struct runner *runner = argument;
	struct barepmu *set = barepmu_open("instructions", NULL, NULL);

	pin_thread(0, nth_cpu(1));
	runner->tid = gettid();
	barepmu_start(set);
	runner->set = set;
	pthread_barrier_wait(&runner->barrier);
	while (!runner->done)
		spin(1000);
	pthread_barrier_wait(&runner->barrier);
	return NULL;
}

TEST(a_peek_gives_the_last_published_count_and_its_age)
{
	struct wait wait = WAIT("for the page to show a later count");
	uint64_t first, count, age, oldest = 0;
	struct runner runner = { 0 };
	pthread_t thread;
	pid_t child;

	NEED_PMU();
	NEED_CPUS(2);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	pthread_barrier_init(&runner.barrier, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, run_then_sleep, &runner));
	pthread_barrier_wait(&runner.barrier);

	/* The page is refreshed even though the target never leaves its CPU. */
	ASSERT_EQ(0, barepmu_peek(runner.set, &first, NULL));
	do {
		sleep_ms(5);
		ASSERT_EQ(0, barepmu_peek(runner.set, &count, &age));
		oldest = age > oldest ? age : oldest;
	} while ((count < first + LOOP || !oldest) && keep_waiting(&wait, 0));
	EXPECT_LE(count, count_of(runner.set));

	runner.done = true;
	ASSERT_EQ(0, await_state(runner.tid, 'S'));
	wait = WAIT("for the page to show that the thread sleeps");
	do {
		ASSERT_EQ(0, barepmu_peek(runner.set, &count, &age));
	} while (age && keep_waiting(&wait, 0));
	EXPECT_EQ(count_of(runner.set), count);

	child = fork();
	if (!child)
		_exit(-barepmu_peek(runner.set, &count, &age));
	EXPECT_EQ(ENXIO, reap(child));
	pthread_barrier_wait(&runner.barrier);
	pthread_join(thread, NULL);
	barepmu_close(runner.set);
}

static int open_files(void)
{
	DIR *dir = opendir("/proc/self/fd");
	int nr = 0;

	while (readdir(dir))
		nr++;
	closedir(dir);
	return nr;
}

struct cloner {
	pthread_t thread;
	struct barepmu *set;
	pthread_barrier_t *barrier;
	unsigned long loop;
	uint64_t count;
};

static void *count_in_clone(void *argument)
{
	struct cloner *cloner = argument;
	struct barepmu *clone = barepmu_thread_clone(cloner->set, NULL);

	spin(cloner->loop);
	cloner->count = count_of(clone);
	barepmu_close(clone);
	if (clone == cloner->set || barepmu_thread_clone(cloner->set, NULL) != clone ||
	    barepmu_thread_clone(clone, NULL) != clone || count_of(clone) == UINT64_MAX)
		cloner->count = 0;
	if (cloner->barrier) {
		pthread_barrier_wait(cloner->barrier);
		pthread_barrier_wait(cloner->barrier);
	}
	return NULL;
}

static void start_cloners(CHECKS, struct cloner *cloners, struct barepmu *set,
			  pthread_barrier_t *barrier)
{
	for (int i = 0; i < CLONERS; i++) {
		cloners[i] =
			(struct cloner){ .set = set, .barrier = barrier, .loop = (i + 1) * LOOP };
		ASSERT_EQ(0, pthread_create(&cloners[i].thread, NULL, count_in_clone, &cloners[i]));
	}
}

TEST(each_thread_counts_itself_in_a_clone_that_ends_with_it)
{
	struct cloner cloners[CLONERS];
	struct barepmu *set;
	int files;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	files = open_files();
	start_cloners(_metadata, cloners, set, NULL);
	for (int i = 0; i < CLONERS; i++) {
		pthread_join(cloners[i].thread, NULL);
		EXPECT_BETWEEN(cloners[i].loop, cloners[i].loop + GLUE, cloners[i].count);
	}
	EXPECT_EQ(files, open_files());

	EXPECT_EQ(0, count_of(set));
	EXPECT_EQ(set, barepmu_thread_clone(set, NULL));
	EXPECT_NE(0, count_of(set));
	barepmu_close(set);
}

TEST(closing_a_set_closes_the_clones_of_living_threads)
{
	struct cloner cloners[CLONERS];
	pthread_barrier_t barrier;
	int files = open_files();
	struct barepmu *set;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	pthread_barrier_init(&barrier, NULL, CLONERS + 1);
	start_cloners(_metadata, cloners, set, &barrier);
	pthread_barrier_wait(&barrier);
	EXPECT_EQ(files + 1 + CLONERS, open_files());
	barepmu_close(set);
	EXPECT_EQ(files, open_files());
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < CLONERS; i++)
		pthread_join(cloners[i].thread, NULL);
}

static void *clone_then_fork(void *set)
{
	struct barepmu *clone = barepmu_thread_clone(set, NULL);
	pid_t child;

	spin(10 * LOOP);
	child = fork();
	if (!child) {
		struct barepmu *own = barepmu_thread_clone(set, NULL);
		bool fresh = own != clone && count_of(own) < LOOP;

		barepmu_close(set);
		_exit(!fresh);
	}
	return (void *)(long)(reap(child) || count_of(clone) / LOOP != 10);
}

TEST(a_forked_child_gets_a_clone_of_its_own)
{
	struct barepmu *set;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	EXPECT_EQ(NULL, in_thread(clone_then_fork, set));
	barepmu_close(set);
}

TEST_HARNESS_MAIN
