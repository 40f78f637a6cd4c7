/* SPDX-License-Identifier: GPL-2.0 */
/* What the library's tests share. */
#ifndef SELFTESTS_LIBRARY_H
#define SELFTESTS_LIBRARY_H

#include <barepmu.h>
#include <pthread.h>

#include "harness.h"

#define LOOP 1000000
/* Room for the library's and the harness's own instructions around a loop. */
#define GLUE 5000

#define EXPECT_BETWEEN(least, most, seen)             \
	do {                                          \
		uint64_t value_ = (seen);             \
		EXPECT_LE((uint64_t)(least), value_); \
		EXPECT_GE((uint64_t)(most), value_);  \
	} while (0)

static inline struct barepmu *must_open(CHECKS, const char *list,
					const struct barepmu_options *options)
{
	struct barepmu_error error;
	struct barepmu *set = barepmu_open(list, options, &error);

	ASSERT_NE(NULL, set)
	TH_LOG("%s", error.message);
	return set;
}

static inline struct barepmu *must_start(CHECKS, const char *list)
{
	struct barepmu *set = must_open(_metadata, list, NULL);

	ASSERT_EQ(0, barepmu_start(set));
	return set;
}

/* Of a set of one event. All ones if the read fails. */
static inline uint64_t count_of(const struct barepmu *set)
{
	uint64_t count;

	return barepmu_read(set, &count) ? UINT64_MAX : count;
}

static inline void *in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	void *result;

	if (pthread_create(&thread, NULL, function, argument) || pthread_join(thread, &result))
		abort();
	return result;
}

#endif /* SELFTESTS_LIBRARY_H */
