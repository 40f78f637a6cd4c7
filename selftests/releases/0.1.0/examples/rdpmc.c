// SPDX-License-Identifier: MIT
/* Read a counter with one instruction. The difference is right even across preemption. */
#include <barepmu.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <x86intrin.h>

int main(void)
{
	const struct barepmu_slot *slot;
	unsigned long turns = 500000;
	struct barepmu_error error;
	uint64_t before, after;
	struct barepmu *set;
	uint32_t counter;

	set = barepmu_open("instructions", NULL, &error);
	if (!set)
		errx(1, "%s\n%s", error.message, error.remedy);
	if (barepmu_start(set))
		errx(1, "cannot start the set");

	slot = &barepmu_mapped_page(set)->slots[0];
	if (!slot->index || !slot->bare_width)
		errx(1, "no one counter serves this event on every CPU: use barepmu_read()");
	counter = slot->index - 1;

	before = __rdpmc(counter);
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(turns));
	after = __rdpmc(counter);

	printf("%" PRIu64 " instructions in a loop of 1000000, with the reads around it\n",
	       (after - before) & (UINT64_MAX >> (64 - slot->bare_width)));
	barepmu_close(set);
	return 0;
}
