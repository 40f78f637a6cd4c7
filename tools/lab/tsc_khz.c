// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the host's TSC frequency, which is also the emulated CPU's. The guest is told it, because
 * its own calibration fails when the host is busy.
 */
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

struct instant {
	double ms;
	unsigned long long ticks;
};

/* The best of several tries, since any one may be preempted between its two clocks. */
static struct instant now(void)
{
	unsigned long long best = -1ULL;
	struct instant instant = { 0 };

	for (int i = 0; i < 10; i++) {
		unsigned long long before = __rdtsc(), spread;
		struct timespec time;

		clock_gettime(CLOCK_MONOTONIC_RAW, &time);
		spread = __rdtsc() - before;
		if (spread < best) {
			best = spread;
			instant.ticks = before + spread / 2;
			instant.ms = time.tv_sec * 1e3 + time.tv_nsec / 1e6;
		}
	}
	return instant;
}

int main(void)
{
	struct instant start = now(), end;

	nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
	end = now();
	printf("%.0f\n", (end.ticks - start.ticks) / (end.ms - start.ms));
	return 0;
}
