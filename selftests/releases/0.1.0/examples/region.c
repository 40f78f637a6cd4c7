// SPDX-License-Identifier: MIT
/* Count a region of ten instructions, less the cost of counting it. */
#include <barepmu.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
	struct barepmu_region region;
	struct barepmu_error error;
	struct barepmu *set;
	uint64_t counts[2];
	int result;

	set = barepmu_open("instructions,cycles", NULL, &error);
	if (!set)
		errx(1, "%s\n%s", error.message, error.remedy);
	result = barepmu_start(set);
	if (!result)
		result = barepmu_region_init(&region, set);
	if (result)
		errx(1, "cannot prepare the region: %s", strerror(-result));

	/* 1 means that an interrupt or a page fault fell into the region. */
	do {
		barepmu_region_begin(&region);
		__asm__ volatile(".rept 10\n\tnop\n\t.endr");
		barepmu_region_end(&region);
		result = barepmu_region_counts(&region, counts);
	} while (result == 1);
	if (result)
		errx(1, "cannot read the region: %s", strerror(-result));

	for (size_t i = 0; i < barepmu_event_count(set); i++)
		printf("%" PRIu64 " %s (and %" PRIu64 " to measure them)\n", counts[i],
		       barepmu_event_label(set, i), region.cost[i]);
	barepmu_close(set);
	return 0;
}
