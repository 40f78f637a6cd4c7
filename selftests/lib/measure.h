/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a known loop through the library, here and in a second thread. */
#ifndef SELFTESTS_MEASURE_H
#define SELFTESTS_MEASURE_H

#include <barepmu.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "loops.h"

#define LOOP 100000UL
/* What one measured loop retires. */
#define LOOP_INSTRUCTIONS (LOOP + COUNTED_SPIN_EXTRA)
#define MAX_MEASURED 24

/* With harness.h. Skips unless run as root on that model, and pins the thread to the first CPU. */
#define NEED_MODEL(condition, what)                                   \
	do {                                                          \
		NEED_ROOT();                                          \
		SKIP_UNLESS(condition, "needs the emulator's " what); \
		pin_thread(0, nth_cpu(0));                            \
	} while (0)

/* Why the calling thread's last open_set() failed. */
extern __thread struct barepmu_error open_error;

/* A set on the calling thread, or NULL. */
struct barepmu *open_set(const char *list, uint32_t flags);
/* The reason for which @list is refused; BAREPMU_REASON_NONE if it is not, or -1 if by its text. */
int refusal_of(const char *list, uint32_t flags);

struct measurement {
	uint64_t counts[MAX_MEASURED];
	struct barepmu_value values[MAX_MEASURED];
	uint32_t status;
};

/* These abort the test if they fail, saying why. */
struct measurement read_set(const struct barepmu *set);
/* Open @list, run one loop under it, and close it. */
struct measurement measure(const char *list);
uint64_t measure_one(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The other thread of @cpu's core, or -1. */
int sibling_of(int cpu);
/* A CPU of another core than @cpu's, or -1. */
int stranger_to(int cpu);

/* A pinned thread that runs loop after loop under a set of its own. */
struct neighbour {
	int cpu;
	const char *list;
	pthread_t thread;
	int refusal;
	atomic_ulong loops;
	atomic_bool stop;
	struct measurement result;
};

/* Returns as refusal_of() does, once a loop has run. A refused neighbour needs no stopping. */
int neighbour_start(struct neighbour *neighbour, int cpu, const char *list);
/* Run loops under @set until both threads have run @loops more. Returns how many this one ran. */
unsigned long neighbour_accompany(struct neighbour *neighbour, struct barepmu *set,
				  unsigned long loops);
void neighbour_stop(struct neighbour *neighbour);

#endif /* SELFTESTS_MEASURE_H */
