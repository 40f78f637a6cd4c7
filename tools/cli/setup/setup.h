/* SPDX-License-Identifier: MIT */
/* barepmu setup. Functions that return bool give false after a message. */
#ifndef SETUP_H
#define SETUP_H

#include "../cli.h"

#define MODULE "barepmu"
#define GROUP "barepmu"
#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

#define JOURNAL_DIRECTORY "/var/lib/barepmu"
#define JOURNAL JOURNAL_DIRECTORY "/setup"

/* The journal has a line for each change, "KIND" or "KIND DETAIL", in the order made. */
struct journal {
	char **lines;
	size_t nr_lines;
};

/* journal.c */
bool journal_load(struct journal *journal);
/* Writes the journal to its file, or removes the file if the journal is empty. */
bool journal_save(const struct journal *journal);
/* Adds a line, unless it is there, and saves. */
__printf(2, 3) bool journal_add(struct journal *journal, const char *format, ...);
void journal_remove(struct journal *journal, size_t index);
void journal_free(struct journal *journal);

/* system.c */
struct boot_file {
	const char *path;
	const char *line;
	const char *effect;
	bool needs_group;
};

/* The last entry has a NULL path. */
extern const struct boot_file boot_files[];

bool module_is_loaded(void);
bool watchdog_is_on(void);
/* Returns the entry of GROUP, or NULL if there is no such group. */
const struct group *find_group(void);
bool is_member(const char *user);
/* Runs a program from PATH, without a shell. If @quiet, its output and failure go unseen. */
bool run_program(char *const argv[], bool quiet);
/* Makes the directories above @path. A failure shows when the file itself is written. */
void make_parents(const char *path);
bool write_line(const char *path, const char *line);

/* undo.c */
bool setup_undo(struct journal *journal);

#endif /* SETUP_H */
