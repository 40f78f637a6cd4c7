/* SPDX-License-Identifier: MIT */
/* Which CPUs are online, and when that changes. */
#ifndef HOTPLUG_H
#define HOTPLUG_H

#include <stdio.h>

#include "ids.h"

/**
 * struct hotplug - a view of the online CPUs; all zero stands for a closed one
 * @online: the kernel's list. It stays open, because the sets may use up every other descriptor.
 * @socket: where the kernel announces changes to its devices, or -1
 */
struct hotplug {
	FILE *online;
	int socket;
};

/* With @watch, hotplug_fd() will tell of changes. Returns false after a message. */
bool hotplug_open(struct hotplug *hotplug, bool watch);
/* Adds the CPUs that are online now to @cpus. Returns false after a message. */
bool hotplug_online_cpus(const struct hotplug *hotplug, struct id_list *cpus);
/* Returns a descriptor that polls readable when a CPU may have come online, or -1. */
int hotplug_fd(const struct hotplug *hotplug);
/* Discards the announcement that made hotplug_fd() readable. */
void hotplug_acknowledge(const struct hotplug *hotplug);
void hotplug_close(struct hotplug *hotplug);

#endif /* HOTPLUG_H */
