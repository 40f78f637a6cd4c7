/* SPDX-License-Identifier: MIT */
/* The loop that every check runs. Its instructions, their addresses and their data are known. */
#ifndef DOCTOR_LOOP_H
#define DOCTOR_LOOP_H

#include "doctor.h"

/* A turn has three x87 instructions, a decrement, three loads and a branch. */
#define INSTRUCTIONS_PER_TURN 8
#define BRANCHES_PER_TURN 1

/*
 * A short and a long loop are counted, so that the fixed cost of starting and stopping cancels out.
 * Each count is the least of several, since a healthy chip counts a little extra at an interrupt.
 */
#define SHORT_TURNS 1000
#define LONG_TURNS 11000
#define TRIALS 7
#define EXTRA_INSTRUCTIONS ((int64_t)INSTRUCTIONS_PER_TURN * (LONG_TURNS - SHORT_TURNS))

struct loop_counts {
	uint64_t short_loop, long_loop;
};

static inline int64_t growth(const struct loop_counts *counts)
{
	return (int64_t)(counts->long_loop - counts->short_loop);
}

void loop_run(unsigned long turns);
/*
 * These fill an element for each event of @set, and return 0 or a negative errno. -ENODATA means
 * that some event does not count on this CPU's type of core.
 */
int loop_count(struct barepmu *set, unsigned long turns, struct barepmu_value *values);
int loop_count_short_and_long(struct barepmu *set, struct loop_counts *counts);

/* These two can be used once the loop has run. */
bool loop_contains(uint64_t ip);
/*
 * Returns the address that the instruction at @ip reads, or 0. Unless @exact, @ip is that of the
 * next instruction.
 */
uint64_t loop_data_address(uint64_t ip, bool exact);

#endif /* DOCTOR_LOOP_H */
