// SPDX-License-Identifier: GPL-2.0
/* The scheduler's tracepoints are not exported one by one; modules get them by name. */
#include <linux/mutex.h>
#include <linux/tracepoint.h>

#include "tracepoint.h"

/* This guards the found and users fields of every struct bpmu_tracepoint. */
static DEFINE_MUTEX(points_mutex);

static void match(struct tracepoint *tracepoint, void *arg)
{
	struct bpmu_tracepoint *point = arg;

	if (!strcmp(tracepoint->name, point->name))
		point->found = tracepoint;
}

struct tracepoint *bpmu_tracepoint_find(const char *name)
{
	struct bpmu_tracepoint point = { .name = name };

	for_each_kernel_tracepoint(match, &point);
	return point.found;
}

static int get(struct bpmu_tracepoint *point)
{
	int err = 0;

	if (!point->found)
		point->found = bpmu_tracepoint_find(point->name);
	if (!point->found)
		return -EOPNOTSUPP;
	if (!point->users)
		err = tracepoint_probe_register(point->found, point->handler, NULL);
	if (!err)
		point->users++;
	return err;
}

static void put(struct bpmu_tracepoint *points, unsigned int nr)
{
	while (nr--)
		if (!--points[nr].users)
			tracepoint_probe_unregister(points[nr].found, points[nr].handler, NULL);
}

int bpmu_tracepoints_get(struct bpmu_tracepoint *points, unsigned int nr)
{
	unsigned int i;
	int err = 0;

	mutex_lock(&points_mutex);
	for (i = 0; !err && i < nr; i++)
		err = get(&points[i]);
	if (err)
		put(points, i - 1);
	mutex_unlock(&points_mutex);
	return err;
}

void bpmu_tracepoints_put(struct bpmu_tracepoint *points, unsigned int nr)
{
	mutex_lock(&points_mutex);
	put(points, nr);
	mutex_unlock(&points_mutex);
}
