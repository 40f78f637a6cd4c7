// SPDX-License-Identifier: MIT
/* Runs and counts the known loop. */
#include <errno.h>

#include "loop.h"

#define LOADS 3
/* The loop fits in one cache line, so that an instruction fetch is either for it or not. */
#define LINE_SIZE 64

static const uint64_t words[LOADS];
static uint64_t start;
/* These are the addresses of the loads, and then that of the branch which follows them. */
static uint64_t places[LOADS + 1];

/*
 * Some of the Pentium 4's counters see only x87 work. The loads keep the decrement apart from the
 * branch, so that no CPU fuses the two.
 */
__attribute__((noinline)) void loop_run(unsigned long turns)
{
	asm volatile("lea 1f(%%rip), %[start]\n\t"
		     "lea 2f(%%rip), %[first]\n\t"
		     "lea 3f(%%rip), %[second]\n\t"
		     "lea 4f(%%rip), %[third]\n\t"
		     "lea 5f(%%rip), %[branch]\n\t"
		     ".balign %c[line]\n"
		     "1:	fld1\n\t"
		     "fadd %%st(0), %%st(0)\n\t"
		     "fstp %%st(0)\n\t"
		     "dec %[turns]\n"
		     "2:	mov (%[words]), %%rax\n"
		     "3:	mov 8(%[words]), %%rax\n"
		     "4:	mov 16(%[words]), %%rax\n"
		     "5:	jnz 1b"
		     : [turns] "+&r"(turns), [start] "=&r"(start), [first] "=&r"(places[0]),
		       [second] "=&r"(places[1]), [third] "=&r"(places[2]),
		       [branch] "=&r"(places[3])
		     : [words] "r"(words), [line] "i"(LINE_SIZE)
		     : "rax", "cc", "memory", "st");
}

__attribute__((noinline)) int loop_count(struct barepmu *set, unsigned long turns,
					 struct barepmu_value *values)
{
	int err = barepmu_reset(set) ?: barepmu_start(set);

	if (err)
		return err;
	loop_run(turns);
	err = barepmu_stop(set) ?: barepmu_read_values(set, values, NULL);
	for (size_t i = 0; i < barepmu_event_count(set) && !err; i++)
		if (!values[i].time_running)
			err = -ENODATA;
	return err;
}

int loop_count_short_and_long(struct barepmu *set, struct loop_counts *counts)
{
	struct barepmu_value shorter[MAX_COUNTERS], longer[MAX_COUNTERS];

	for (int trial = 0; trial < TRIALS; trial++) {
		int err = loop_count(set, SHORT_TURNS, shorter) ?:
								  loop_count(set, LONG_TURNS, longer);

		if (err)
			return err;
		for (size_t i = 0; i < barepmu_event_count(set); i++) {
			if (!trial || shorter[i].count < counts[i].short_loop)
				counts[i].short_loop = shorter[i].count;
			if (!trial || longer[i].count < counts[i].long_loop)
				counts[i].long_loop = longer[i].count;
		}
	}
	return 0;
}

bool loop_contains(uint64_t ip)
{
	return ip - start < LINE_SIZE;
}

uint64_t loop_data_address(uint64_t ip, bool exact)
{
	for (int i = 0; i < LOADS; i++)
		if (ip == places[i + !exact])
			return (uintptr_t)&words[i];
	return 0;
}
