/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzer's driver and its operations share. */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <linux/barepmu.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define FUZZ_TASKS 16

/* Shared by every process. */
struct fuzz_board {
	atomic_ulong operations;
	atomic_ulong sets; /* that were accepted */
	atomic_ulong refusals;
	atomic_ulong exact_counts;
	atomic_ulong findings;
	atomic_int tasks[FUZZ_TASKS]; /* recent threads of the fuzzer, to attach to */
};

/* One thread. */
struct fuzzer {
	struct fuzz_board *board;
	uint64_t state;
	int socket; /* to the process of the other user */
	pid_t child;
	bool offspring; /* starts no tasks of its own */
};

/* splitmix64 */
static inline uint64_t fuzz_random(struct fuzzer *fuzzer)
{
	uint64_t z = fuzzer->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static inline unsigned int fuzz_below(struct fuzzer *fuzzer, unsigned int limit)
{
	return fuzz_random(fuzzer) % limit;
}

static inline bool fuzz_one_in(struct fuzzer *fuzzer, unsigned int n)
{
	return !fuzz_below(fuzzer, n);
}

/* A request that is valid more often than not. @events has room for BAREPMU_MAX_EVENTS. */
struct barepmu_config fuzz_request(struct fuzzer *fuzzer, struct barepmu_event *events);
/* Make @operations random calls, and end the child that they may have left. */
void fuzz_run(struct fuzzer *fuzzer, unsigned long operations);

#endif /* SELFTESTS_FUZZ_H */
