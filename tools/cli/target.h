/* SPDX-License-Identifier: MIT */
/*
 * What to measure: a command, processes, threads or CPUs.
 *
 * In order: target_option() for each option, target_check(), target_events(); then for each run
 * child_fork() if there is a command, target_open(), target_start(), target_wait() until it is
 * TARGET_DONE, target_stop(), read the sets, target_close(); at last target_free().
 *
 * A command beside -p, -t, -a or -C is not measured itself: it says for how long to measure.
 * Functions that return int give 0, or an exit status after a message, unless they say otherwise.
 */
#ifndef TARGET_H
#define TARGET_H

#include "child.h"
#include "cli.h"

/* For getopt and --help. TARGET_OPTIONS goes first in its table. */
#define TARGET_LETTERS "aC:ip:t:"
/* clang-format off */
#define TARGET_OPTIONS \
	[0] = { "all-cpus", no_argument, NULL, 'a' }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "no-inherit", no_argument, NULL, 'i' }, \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }
/* clang-format on */

#define TARGET_HELP                                                             \
	"  -p, --pid PID,...       running processes, with all their threads\n" \
	"  -t, --tid TID,...       running threads\n"                           \
	"  -a, --all-cpus          everything on every CPU\n"                   \
	"  -C, --cpu LIST          everything on these CPUs, such as 0,4-7\n"   \
	"  -i, --no-inherit        do not follow new threads and child processes\n"

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_CPUS
};

/* Distinct numbers in rising order. */
struct id_list {
	int *ids;
	size_t nr;
};

/**
 * struct target_set - one open set
 * @set: the set
 * @id: its process, thread or CPU
 * @ended: no thread is left in it
 */
struct target_set {
	struct barepmu *set;
	int id;
	bool ended;
};

/**
 * struct target - starts as all zero
 * @kind: what the options chose
 * @chosen: the processes, threads or CPUs
 * @every_cpu: -a without -C, so CPUs that come online are added
 * @no_inherit: --no-inherit
 * @user_only: the caller may not count kernel mode; set by target_events()
 * @sets: while open; target_wait() may add to them
 * @nr_sets: how many
 * @late_cpus: came online after the start, so that some or all of their work was missed
 * @events: of the open sets
 * @options: of the open sets
 * @hotplug_fd: tells of new CPUs while open, or is -1
 */
struct target {
	enum target_kind kind;
	struct id_list chosen;
	bool every_cpu;
	bool no_inherit;
	bool user_only;
	struct target_set *sets;
	size_t nr_sets;
	struct id_list late_cpus;
	const struct barepmu_events *events;
	struct barepmu_options options;
	int hotplug_fd;
};

/* Takes one of TARGET_LETTERS. Any other @key, '?' included, gives EXIT_USAGE and no message. */
int target_option(struct target *target, int key, const char *value);
/* Names a dead process or an offline CPU, or the lack of anything to measure. */
int target_check(struct target *target, const char *subcommand, bool has_command);

bool target_kernel_mode_refused(void);
/* barepmu_events_parse() for both modes if the caller may count them, else for user mode. */
struct barepmu_events *target_events(struct target *target, const char *list, unsigned int flags,
				     struct barepmu_error *error);
/* An event's label, to free(); with ":u" if it lost kernel mode for want of permission. */
char *target_label(const struct target *target, const struct barepmu_events *events, size_t index);

/* @options with the size, target and inheritance filled in, for barepmu_plan(). */
struct barepmu_options target_options(const struct target *target,
				      const struct barepmu_options *options);
/*
 * Opens every set or none, stopped. @events must outlive the sets. Prints nothing, so that the
 * caller can try something else: returns 0, or a negative errno and fills @error.
 */
int target_open(struct target *target, const struct child *child,
		const struct barepmu_events *events, const struct barepmu_options *options,
		struct barepmu_error *error);
/* cli_fail() for an error of target_open() or barepmu_plan(), with remedies in the tool's terms. */
int target_fail(const struct target *target, const struct barepmu_error *error);

/* Starts the sets and releases the command. After a failure the command is gone. */
int target_start(struct target *target, struct child *child);

enum target_wake {
	/* The command has ended. Without one: every thread has, or a signal asked to end. */
	TARGET_DONE,
	TARGET_DEADLINE,
	/* A sampling set has records. */
	TARGET_READABLE,
};

/* @deadline is a time of cli_now(), or 0 for none. */
enum target_wake target_wait(struct target *target, struct child *child, uint64_t deadline);
int target_stop(struct target *target);
void target_close(struct target *target);
void target_free(struct target *target);

/* ids.c */

/* Adds a list such as "1,5", or for @cpus "0,4-7"; else a message about @what, and false. */
bool id_list_parse(struct id_list *list, const char *what, const char *text, bool cpus);
/* Adds the CPUs named in /sys/devices/system/cpu/@state, such as "online". */
bool id_list_cpus(struct id_list *list, const char *state);
void id_list_add(struct id_list *list, int id);
bool id_list_has(const struct id_list *list, int id);
void id_list_free(struct id_list *list);

#endif /* TARGET_H */
