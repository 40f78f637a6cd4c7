// SPDX-License-Identifier: MIT
/* A region's count is what lies between two marks, less the cost of an empty one. */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "set.h"

/* So many runs are enough for the caches to warm, and for some runs to pass with no interrupt. */
#define COST_RUNS 32

static_assert(offsetof(struct barepmu_mark, values) == 16, "BAREPMU_MARK writes before it");

static int why_not_marked(const struct barepmu *set)
{
	if (!barepmu_inline_owns(set) || !(barepmu_inline_page(set)->status & BAREPMU_STATUS_OWNED))
		return -EPERM;
	return barepmu_inline_page(set)->status & BAREPMU_STATUS_INTERFERENCE ? -EIO : -ENODATA;
}

int barepmu_region_counts(struct barepmu_region *region, uint64_t *values)
{
	bool marked;

	if (!region || !region->set || !values)
		return -EINVAL;
	marked = region->begin.taken && region->end.taken;
	region->begin.taken = 0;
	region->end.taken = 0;
	if (!marked)
		return why_not_marked(region->set);

	for (uint32_t i = 0; i < region->set->nr_events; i++) {
		if (region->end.values[i] < region->begin.values[i])
			return -ESTALE;
		values[i] = bpmu_excess(region->end.values[i] - region->begin.values[i],
					region->cost[i]);
	}
	return region->begin.kernel_exits != region->end.kernel_exits;
}

/* A local region, like most callers' own, needs no instruction to find it between the marks. */
static int measure_cost(const struct barepmu *set, uint64_t *cost)
{
	struct barepmu_region empty = { .set = set };
	uint64_t counts[BAREPMU_SNAPSHOT_EVENTS] = { 0 };

	for (int run = 0; run < COST_RUNS; run++) {
		int err;

		barepmu_region_begin(&empty);
		barepmu_region_end(&empty);
		err = barepmu_region_counts(&empty, counts);
		if (err < 0)
			return err;
		for (uint32_t i = 0; i < set->nr_events; i++) {
			if (!run || counts[i] < cost[i])
				cost[i] = counts[i];
		}
	}
	return 0;
}

int barepmu_region_init(struct barepmu_region *region, const struct barepmu *set)
{
	int err;

	if (!region)
		return -EINVAL;
	/* Without a set the marks write no values, so they are safe after any failure here. */
	memset(region, 0, sizeof(*region));
	if (!set)
		return -EINVAL;
	if (set->nr_events > BAREPMU_SNAPSHOT_EVENTS)
		return -E2BIG;
	err = measure_cost(set, region->cost);
	if (!err)
		region->set = set;
	return err;
}
