// SPDX-License-Identifier: MIT
/* Arithmetic on what was read: deltas, estimates and regions. */
#include <assert.h>
#include <errno.h>
#include <string.h>

#include "set.h"

/* Enough for the caches to warm, and for some runs to pass with no interrupt. */
#define COST_RUNS 32

static_assert(offsetof(struct barepmu_mark, values) == 16, "BAREPMU_MARK writes before it");

static uint64_t excess(uint64_t value, uint64_t base)
{
	return value > base ? value - base : 0;
}

int barepmu_delta(const struct barepmu_snapshot *before, const struct barepmu_snapshot *after,
		  struct barepmu_snapshot *delta)
{
	uint32_t flags, nr;

	if (!before || !after || !delta || after->nr_events > BAREPMU_SNAPSHOT_EVENTS)
		return -EINVAL;
	if (before->thread != after->thread)
		return -EXDEV;
	nr = after->nr_events;
	if (before->series != after->series || before->nr_events != nr)
		return -ESTALE;
	for (uint32_t i = 0; i < nr; i++) {
		if (after->values[i].count < before->values[i].count)
			return -ESTALE;
	}

	flags = (before->flags | after->flags) & BAREPMU_SNAPSHOT_DISTURBED;
	for (uint32_t i = 0; i < nr; i++) {
		const struct barepmu_value *from = &before->values[i], *to = &after->values[i];

		delta->values[i] = (struct barepmu_value){
			.count = to->count - from->count,
			.time_enabled = excess(to->time_enabled, from->time_enabled),
			.time_running = excess(to->time_running, from->time_running),
		};
		flags |= barepmu_inline_flags(&delta->values[i]);
	}
	delta->switches = excess(after->switches, before->switches);
	delta->migrations = excess(after->migrations, before->migrations);
	delta->kernel_exits = excess(after->kernel_exits, before->kernel_exits);
	if (delta->switches || delta->kernel_exits)
		flags |= BAREPMU_SNAPSHOT_DISTURBED;
	delta->series = after->series;
	delta->thread = after->thread;
	delta->flags = flags;
	delta->nr_events = nr;
	delta->reserved = 0;
	return 0;
}

int barepmu_estimate(const struct barepmu_value *value, uint64_t *count)
{
	unsigned __int128 scaled;

	if (!value || !count)
		return -EINVAL;
	if (!barepmu_inline_flags(value)) {
		*count = value->count;
		return 0;
	}
	if (!value->time_running)
		return -ENODATA;
	scaled = (unsigned __int128)value->count * value->time_enabled + value->time_running / 2;
	scaled /= value->time_running;
	*count = scaled > UINT64_MAX ? UINT64_MAX : scaled;
	return 1;
}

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
		values[i] = excess(region->end.values[i] - region->begin.values[i],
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
