// SPDX-License-Identifier: GPL-2.0
/* The scheduler's tracepoints are not exported one by one; modules get them by name. */
#include <linux/tracepoint.h>

#include "core.h"

/* Guards the users and tracepoint fields of every probe. */
static DEFINE_MUTEX(probes_mutex);

static void match(struct tracepoint *tracepoint, void *arg)
{
	struct bpmu_probe *probe = arg;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

struct tracepoint *bpmu_tracepoint_find(const char *name)
{
	struct bpmu_probe probe = { .name = name };

	for_each_kernel_tracepoint(match, &probe);
	return probe.tracepoint;
}

static int get(struct bpmu_probe *probe)
{
	int err = 0;

	if (!probe->tracepoint)
		probe->tracepoint = bpmu_tracepoint_find(probe->name);
	if (!probe->tracepoint)
		return -EOPNOTSUPP;
	if (!probe->users)
		err = tracepoint_probe_register(probe->tracepoint, probe->fn, NULL);
	if (!err)
		probe->users++;
	return err;
}

static void put(struct bpmu_probe *probes, unsigned int nr)
{
	while (nr--)
		if (!--probes[nr].users)
			tracepoint_probe_unregister(probes[nr].tracepoint, probes[nr].fn, NULL);
}

int bpmu_probes_get(struct bpmu_probe *probes, unsigned int nr)
{
	unsigned int i;
	int err = 0;

	mutex_lock(&probes_mutex);
	for (i = 0; !err && i < nr; i++)
		err = get(&probes[i]);
	if (err)
		put(probes, i - 1);
	mutex_unlock(&probes_mutex);
	return err;
}

void bpmu_probes_put(struct bpmu_probe *probes, unsigned int nr)
{
	mutex_lock(&probes_mutex);
	put(probes, nr);
	mutex_unlock(&probes_mutex);
}
