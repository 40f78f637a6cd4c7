/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loops that wait for something. If it does not come, they end the test and say what it was.
 *
 * The limit is on the time without progress, not on the whole wait, so that a slow machine does not
 * fail a test. A wait inside a system call needs none of this, since selftests/supervise.c ends it.
 */
#ifndef SELFTESTS_WAIT_H
#define SELFTESTS_WAIT_H

#include <stdbool.h>
#include <stdint.h>

struct wait {
	const char *what;
	const char *file;
	int line;
	uint64_t progress; /* as it was at the last turn */
	uint64_t last_turn_ns; /* 0 before the first turn */
	uint64_t stalled_ns; /* for how long the progress has not changed */
};

/* The initial value of a wait. @text completes the words "waited in vain". */
#define WAIT(text) ((struct wait){ .what = text, .file = __FILE__, .line = __LINE__ })

/*
 * Call this at each turn of the loop, with a number that changes whenever the goal comes nearer,
 * or with 0 if there is none. It returns true, or does not return.
 */
bool keep_waiting(struct wait *wait, uint64_t progress);

/* A while loop that waits for its condition to become false. */
#define WAIT_WHILE(condition) \
	for (struct wait wait_ = WAIT("while " #condition); (condition) && keep_waiting(&wait_, 0);)

/* A loop that runs while @count is below @goal. It may take any time, as long as @count moves. */
#define WAIT_FOR_COUNT(count, goal)                                      \
	for (struct wait wait_ = WAIT("for " #count " to reach " #goal); \
	     (count) < (goal) && keep_waiting(&wait_, count);)

/* The limit: BAREPMU_TEST_PATIENCE if set, else 60 seconds, or 180 on the lab's debug kernel. */
unsigned long patience_seconds(void);

#endif /* SELFTESTS_WAIT_H */
