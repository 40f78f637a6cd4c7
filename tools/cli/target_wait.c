// SPDX-License-Identifier: MIT
/* Sleeping while a target is measured, and serving signals and hotplug meanwhile. */
#include <poll.h>

#include "target.h"

static bool is_done(const struct target *target, const struct child *child)
{
	if (child->pid)
		return child->ended;
	for (size_t i = 0; i < target->nr_sets; i++)
		if (!target->sets[i].ended)
			return child_interrupted();
	return true;
}

static bool is_sampling(const struct target *target)
{
	for (size_t i = 0; i < barepmu_events_count(target->events); i++)
		if (barepmu_events_array(target->events)[i].period)
			return true;
	return target->options.period || target->options.frequency;
}

/* Sleeps until something happens, and deals with it. Returns whether a set has records. */
static bool sleep_once(struct target *target, struct child *child, const struct timespec *timeout)
{
	bool sampling = is_sampling(target);
	size_t nr = target->nr_sets;
	struct pollfd *fds = cli_calloc(nr + 2, sizeof(*fds));
	bool readable = false;

	for (size_t i = 0; i < nr; i++) {
		fds[i].fd = target->sets[i].ended ? -1 : barepmu_fd(target->sets[i].set);
		fds[i].events = sampling ? POLLIN : 0;
	}
	fds[nr] = (struct pollfd){ .fd = child_watch_signals(), .events = POLLIN };
	fds[nr + 1] = (struct pollfd){ .fd = hotplug_fd(&target->hotplug), .events = POLLIN };
	ppoll(fds, nr + 2, timeout, NULL);

	for (size_t i = 0; i < nr; i++) {
		readable |= fds[i].revents & POLLIN;
		target->sets[i].ended |= fds[i].revents & (POLLHUP | POLLERR);
	}
	if (fds[nr].revents)
		child_take_signals(child);
	if (fds[nr + 1].revents) {
		hotplug_acknowledge(&target->hotplug);
		target_add_new_cpus(target);
	}
	free(fds);
	return readable;
}

enum target_wake target_wait(struct target *target, struct child *child, uint64_t deadline)
{
	for (;;) {
		uint64_t now = cli_now();
		uint64_t left = deadline > now ? deadline - now : 0;
		struct timespec timeout = { left / NSEC_PER_SEC, left % NSEC_PER_SEC };
		bool readable = !is_done(target, child) &&
				sleep_once(target, child, deadline ? &timeout : NULL);

		if (is_done(target, child))
			return TARGET_DONE;
		if (deadline && cli_now() >= deadline)
			return TARGET_DEADLINE;
		if (readable)
			return TARGET_READABLE;
	}
}
