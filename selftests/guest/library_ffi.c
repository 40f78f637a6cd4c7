// SPDX-License-Identifier: GPL-2.0
/* The library as another language sees it: dlopen(), plain symbols, and no header. */
#include <dlfcn.h>
#include <pthread.h>

#include "harness.h"

#define LOOP 1000000
/* The sizes and offsets are the frozen ABI's. */
#define SNAPSHOT_WORDS 102
#define FIRST_COUNT_WORD 6

static void *library;

static void *symbol(const char *name)
{
	void *address = dlvsym(library, name, "BAREPMU_1.0");

	if (!address)
		ksft_exit_fail_msg("%s\n", dlerror());
	return address;
}

#define CALL(type, name, ...) (((type(*)())symbol("barepmu_" name))(__VA_ARGS__))

static void load(CHECKS)
{
	library = dlopen(workload("../../lib/libbarepmu.so.1"), RTLD_NOW);
	ASSERT_NE(NULL, library)
	TH_LOG("%s", dlerror());
}

TEST(the_inline_functions_have_exported_twins)
{
	uint64_t before[SNAPSHOT_WORDS], after[SNAPSHOT_WORDS], first, second;
	void *set;

	NEED_PMU();
	load(_metadata);
	set = CALL(void *, "open", "instructions", NULL, NULL);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, CALL(int, "start", set));

	ASSERT_EQ(0, CALL(int, "read", set, &first));
	ASSERT_EQ(0, CALL(int, "snapshot", set, before));
	spin(LOOP);
	ASSERT_EQ(0, CALL(int, "snapshot", set, after));
	ASSERT_EQ(0, CALL(int, "read_fenced", set, &second));
	ASSERT_EQ(0, CALL(int, "delta", before, after, after));

	EXPECT_LE(LOOP, after[FIRST_COUNT_WORD]);
	EXPECT_LT(after[FIRST_COUNT_WORD], second - first);
	EXPECT_GT(LOOP + LOOP / 10, second - first);
	CALL(void, "close", set);
}

static pthread_barrier_t barrier;
static void *shared_set;

static void *clone_and_outlive_the_library(void *count)
{
	void *clone;

	pthread_barrier_wait(&barrier);
	clone = CALL(void *, "thread_clone", shared_set, NULL);
	spin(LOOP);
	CALL(int, "read", clone, count);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return NULL;
}

TEST(a_thread_may_be_older_than_dlopen_and_outlive_dlclose)
{
	uint64_t count = 0;
	pthread_t thread;

	NEED_PMU();
	pthread_barrier_init(&barrier, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, clone_and_outlive_the_library, &count));
	load(_metadata);
	shared_set = CALL(void *, "open", "instructions", NULL, NULL);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	dlclose(library);
	pthread_barrier_wait(&barrier);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_EQ(1, count / LOOP);
}

TEST_HARNESS_MAIN
