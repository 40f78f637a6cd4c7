// SPDX-License-Identifier: MIT
/* Why an event can be off the counters while its target runs. */
#include <errno.h>

#include "events/list.h"
#include "set.h"

static bool lacks_a_core_type(const struct barepmu_info *info,
			      const struct barepmu_placement *placement)
{
	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
		if (info->counters[type] && !placement->allowed[type])
			return true;
	return false;
}

int barepmu_read_gaps(const struct barepmu *set, uint32_t status, uint32_t *gaps)
{
	struct barepmu_info info = { .size = BAREPMU_INFO_SIZE_VER0 };
	bool turns;
	int err;

	if (!set || !gaps)
		return -EINVAL;
	err = bpmu_ioctl(set->fd, BAREPMU_IOC_INFO, &info);
	if (err)
		return err;

	turns = set->options.flags & BAREPMU_SET_MULTIPLEX && !bpmu_events_have_pinned(set->events);
	for (size_t i = 0; i < set->nr_events; i++) {
		/* A software event waits for the turns of its group, and for nothing else. */
		gaps[i] = turns ? BAREPMU_GAP_TURNS : 0;
		if (barepmu_events_array(set->events)[i].type != BAREPMU_TYPE_HARDWARE)
			continue;
		if (lacks_a_core_type(&info, barepmu_event_placement(set, i)))
			gaps[i] |= BAREPMU_GAP_CORE_TYPE;
		if (status & BAREPMU_STATUS_CONFINED)
			gaps[i] |= BAREPMU_GAP_CONFINED;
		if (status & BAREPMU_STATUS_GUEST)
			gaps[i] |= BAREPMU_GAP_GUEST;
	}
	return 0;
}
