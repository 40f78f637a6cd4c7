// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/netlink.h>

#include "target.h"

static int set_kind(struct target *target, enum target_kind kind, const char *what,
		    const char *list)
{
	if (target->kind != TARGET_COMMAND && target->kind != kind) {
		cli_error(
			"choose one kind of target: processes (-p), threads (-t) or CPUs (-a, -C)");
		return EXIT_USAGE;
	}
	target->kind = kind;
	if (list && !id_list_parse(&target->chosen, what, list, kind == TARGET_CPUS))
		return EXIT_USAGE;
	return 0;
}

int target_option(struct target *target, int key, const char *value)
{
	switch (key) {
	case 'a':
		return set_kind(target, TARGET_CPUS, NULL, NULL);
	case 'C':
		return set_kind(target, TARGET_CPUS, "a CPU number", value);
	case 'p':
		return set_kind(target, TARGET_PROCESSES, "a process id", value);
	case 't':
		return set_kind(target, TARGET_THREADS, "a thread id", value);
	case 'i':
		target->no_inherit = true;
		return 0;
	default:
		return EXIT_USAGE;
	}
}

static void name_absent_cpu(int cpu)
{
	char *path = cli_format("/sys/devices/system/cpu/cpu%d", cpu);

	if (access(path, F_OK)) {
		cli_error("there is no CPU %d", cpu);
		cli_hint("/sys/devices/system/cpu/online lists the CPUs that can be counted");
	} else {
		cli_error("CPU %d is offline", cpu);
		cli_hint("leave it out, or run: echo 1 | sudo tee %s/online", path);
	}
	free(path);
}

static int check_cpus(struct target *target)
{
	struct id_list online = {};
	int status = id_list_cpus(&online, "online") ? 0 : EXIT_FAILURE;

	for (size_t i = 0; i < target->chosen.nr && !status; i++) {
		if (!id_list_has(&online, target->chosen.ids[i])) {
			name_absent_cpu(target->chosen.ids[i]);
			status = EXIT_FAILURE;
		}
	}
	target->every_cpu = !target->chosen.nr;
	id_list_free(&online);
	return status;
}

int target_check(struct target *target, const char *subcommand, bool has_command)
{
	if (target->kind == TARGET_COMMAND && !has_command)
		return cli_usage(subcommand,
				 "nothing to measure: give a command, -p, -t, -a or -C");
	if (target->kind == TARGET_CPUS)
		return check_cpus(target);

	for (size_t i = 0; i < target->chosen.nr; i++) {
		if (kill(target->chosen.ids[i], 0) && errno == ESRCH) {
			cli_error("there is no %s %d",
				  target->kind == TARGET_THREADS ? "thread" : "process",
				  target->chosen.ids[i]);
			return EXIT_FAILURE;
		}
	}
	return 0;
}

/* Asks the module, which weighs lockdown and user namespaces as well as capabilities. */
bool target_kernel_mode_refused(void)
{
	struct barepmu_events *probe = barepmu_events_parse("instructions:k", NULL, 0, NULL);
	struct barepmu_error error;
	bool refused = probe && barepmu_plan(probe, NULL, NULL, &error) &&
		       (error.refusal.reason == BAREPMU_REASON_KERNEL_MODE ||
			error.refusal.reason == BAREPMU_REASON_LOCKDOWN);

	barepmu_events_free(probe);
	return refused;
}

struct barepmu_events *target_events(struct target *target, const char *list, unsigned int flags,
				     struct barepmu_error *error)
{
	target->user_only = target_kernel_mode_refused();
	if (!target->user_only)
		flags |= BAREPMU_PARSE_BOTH_MODES;
	if (target->kind == TARGET_CPUS)
		flags |= BAREPMU_PARSE_CPU_TARGET;
	return barepmu_events_parse(list, NULL, flags, error);
}

char *target_label(const struct target *target, const struct barepmu_events *events, size_t index)
{
	bool narrowed = target->user_only && !barepmu_events_has_modes(events, index) &&
			barepmu_events_array(events)[index].type != BAREPMU_TYPE_SOFTWARE;

	return cli_format("%s%s", barepmu_events_label(events, index), narrowed ? ":u" : "");
}

struct barepmu_options target_options(const struct target *target,
				      const struct barepmu_options *options)
{
	struct barepmu_options full = *options;

	full.size = sizeof(full);
	full.id = target->chosen.nr ? target->chosen.ids[0] : 0;
	switch (target->kind) {
	case TARGET_COMMAND:
		/* Until there is a child, the tool stands for it: they have the same affinity. */
		full.target = BAREPMU_TARGET_THREAD;
		full.id = getpid();
		full.flags |= BAREPMU_SET_START_AT_EXEC;
		break;
	case TARGET_PROCESSES:
		full.target = BAREPMU_TARGET_PROCESS;
		break;
	case TARGET_THREADS:
		full.target = BAREPMU_TARGET_THREAD;
		break;
	case TARGET_CPUS:
		full.target = BAREPMU_TARGET_CPU;
		if (target->every_cpu)
			full.id = sched_getcpu();
		return full;
	}
	if (!target->no_inherit)
		full.flags |= BAREPMU_SET_INHERIT;
	return full;
}

struct opening {
	const struct target *target;
	struct barepmu_error *error;
};

/*
 * PTRACE_DETACH needs the tracee stopped, and a stop interrupts its system call. So a thread of its
 * own seizes it and exits, which lets it go without one.
 */
static void *open_as_tracer(void *argument)
{
	const struct opening *opening = argument;
	const struct target *target = opening->target;

	if (ptrace(PTRACE_SEIZE, target->options.id, NULL, NULL))
		return NULL;
	return barepmu_open_events(target->events, &target->options, opening->error);
}

static int add_set(struct target *target, int id, struct barepmu_error *error)
{
	struct opening opening = { target, error };
	pthread_t tracer;
	void *set;

	target->options.id = id;
	set = barepmu_open_events(target->events, &target->options, error);
	if (!set && error->refusal.reason == BAREPMU_REASON_FOREIGN_TASK &&
	    !pthread_create(&tracer, NULL, open_as_tracer, &opening))
		pthread_join(tracer, &set);
	if (!set)
		return -error->code;

	target->sets = cli_realloc(target->sets, target->nr_sets + 1, sizeof(*target->sets));
	target->sets[target->nr_sets++] = (struct target_set){ .set = set, .id = id };
	return 0;
}

/* Without the socket, a new CPU is still noticed and reported at the stop. */
static int watch_hotplug(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (struct sockaddr *)&kernel, sizeof(kernel))) {
		close(fd);
		return -1;
	}
	return fd;
}

static void add_new_cpus(struct target *target)
{
	struct barepmu_error error;
	struct id_list online = {};

	id_list_cpus(&online, "online");
	for (size_t i = 0; i < online.nr; i++) {
		int cpu = online.ids[i];

		if (id_list_has(&target->chosen, cpu))
			continue;
		id_list_add(&target->late_cpus, cpu);
		if (add_set(target, cpu, &error))
			continue;
		id_list_add(&target->chosen, cpu);
		barepmu_start(target->sets[target->nr_sets - 1].set);
	}
	id_list_free(&online);
}

int target_open(struct target *target, const struct child *child,
		const struct barepmu_events *events, const struct barepmu_options *options,
		struct barepmu_error *error)
{
	int err = 0;

	target->events = events;
	target->options = target_options(target, options);
	target->hotplug_fd = -1;
	if (target->every_cpu) {
		target->hotplug_fd = watch_hotplug();
		id_list_free(&target->chosen);
		id_list_cpus(&target->chosen, "online");
	}

	if (target->kind == TARGET_COMMAND)
		err = add_set(target, child->pid, error);
	for (size_t i = 0; i < target->chosen.nr && !err; i++)
		err = add_set(target, target->chosen.ids[i], error);
	if (err)
		target_close(target);
	return err;
}

int target_fail(const struct target *target, const struct barepmu_error *error)
{
	bool node = error->refusal.reason == BAREPMU_REASON_NODE;

	if ((!node && error->refusal.reason != BAREPMU_REASON_SIBLING) || error->refusal.pid)
		return cli_fail(error);

	cli_error("%s", error->message);
	if (target->kind == TARGET_CPUS)
		cli_hint("choose one CPU of each %s with -C", node ? "node" : "core");
	else if (target->kind == TARGET_COMMAND)
		cli_hint("confine it to one CPU of each %s (taskset -c 0 barepmu ...)%s",
			 node ? "node" : "core", target->no_inherit ? "" : ", or use --no-inherit");
	else
		cli_hint("confine it to one CPU (taskset -apc 0 PID), or use -t TID --no-inherit");
	return EXIT_FAILURE;
}

static int switch_sets(struct target *target, int (*action)(struct barepmu *), const char *verb)
{
	for (size_t i = 0; i < target->nr_sets; i++) {
		int err = action(target->sets[i].set);

		if (err) {
			cli_error("cannot %s counting: %s", verb, strerror(-err));
			return EXIT_FAILURE;
		}
	}
	return 0;
}

int target_start(struct target *target, struct child *child)
{
	if (child_watch_signals() < 0 ||
	    (target->kind != TARGET_COMMAND && switch_sets(target, barepmu_start, "start"))) {
		child_abandon(child);
		return EXIT_FAILURE;
	}
	return child->pid ? child_release(child) : 0;
}

static bool is_done(const struct target *target, const struct child *child)
{
	if (child->pid)
		return child->ended;
	for (size_t i = 0; i < target->nr_sets; i++)
		if (!target->sets[i].ended)
			return child_interrupted();
	return true;
}

static bool samples(const struct target *target)
{
	for (size_t i = 0; i < barepmu_events_count(target->events); i++)
		if (barepmu_events_array(target->events)[i].period)
			return true;
	return target->options.period || target->options.frequency;
}

/* Sleeps until something happens, and deals with it. Returns whether a set has records. */
static bool sleep_once(struct target *target, struct child *child, const struct timespec *timeout)
{
	bool sampling = samples(target);
	size_t nr = target->nr_sets;
	struct pollfd *fds = cli_calloc(nr + 2, sizeof(*fds));
	bool readable = false;
	char message;

	for (size_t i = 0; i < nr; i++) {
		fds[i].fd = target->sets[i].ended ? -1 : barepmu_fd(target->sets[i].set);
		fds[i].events = sampling ? POLLIN : 0;
	}
	fds[nr] = (struct pollfd){ .fd = child_watch_signals(), .events = POLLIN };
	fds[nr + 1] = (struct pollfd){ .fd = target->hotplug_fd, .events = POLLIN };
	ppoll(fds, nr + 2, timeout, NULL);

	for (size_t i = 0; i < nr; i++) {
		readable |= fds[i].revents & POLLIN;
		target->sets[i].ended |= fds[i].revents & (POLLHUP | POLLERR);
	}
	if (fds[nr].revents)
		child_take_signals(child);
	if (fds[nr + 1].revents) {
		recv(target->hotplug_fd, &message, 1, MSG_DONTWAIT);
		add_new_cpus(target);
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

int target_stop(struct target *target)
{
	if (target->every_cpu)
		add_new_cpus(target);
	return switch_sets(target, barepmu_stop, "stop");
}

void target_close(struct target *target)
{
	if (!target->events)
		return;
	while (target->nr_sets)
		barepmu_close(target->sets[--target->nr_sets].set);
	if (target->hotplug_fd >= 0)
		close(target->hotplug_fd);
	target->events = NULL;
}

void target_free(struct target *target)
{
	target_close(target);
	free(target->sets);
	id_list_free(&target->chosen);
	id_list_free(&target->late_cpus);
}
