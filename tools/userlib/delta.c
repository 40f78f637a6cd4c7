// SPDX-License-Identifier: MIT
/* Arithmetic on what was read: deltas and estimates. */
#include <errno.h>

#include "set.h"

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
			.time_enabled = bpmu_excess(to->time_enabled, from->time_enabled),
			.time_running = bpmu_excess(to->time_running, from->time_running),
		};
		flags |= barepmu_inline_flags(&delta->values[i]);
	}
	delta->switches = bpmu_excess(after->switches, before->switches);
	delta->migrations = bpmu_excess(after->migrations, before->migrations);
	delta->kernel_exits = bpmu_excess(after->kernel_exits, before->kernel_exits);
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
