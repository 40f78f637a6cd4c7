/* SPDX-License-Identifier: MIT */
/* The command line of barepmu stat. */
#ifndef STAT_OPTIONS_H
#define STAT_OPTIONS_H

#include "../target.h"

enum stat_format {
	FORMAT_TABLE,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FIELDS
};

enum stat_rows {
	ROWS_TOTAL,
	ROWS_CPU,
	ROWS_THREAD
};

/* A number is 0, and a pointer NULL, if its option was not given. */
struct stat_options {
	char *list; /* This has the values of every -e, joined by commas. */
	char **command;
	const char *path;
	const char *separator; /* This is never NULL, since it defaults to a comma. */
	enum stat_format format;
	enum stat_rows rows;
	uint64_t repeat;
	uint64_t interval_ms;
	uint64_t interval_count;
	uint64_t timeout_ms;
	bool append;
	bool detailed;
	bool help;
	bool passes;
	bool plain_numbers;
	bool unscaled;
	bool verbose;
};

/* Returns 0, or an exit status after a message. */
int options_parse(struct stat_options *options, struct target *target, int argc, char **argv);
/* Returns whether --passes could be added to these options. */
bool options_allow_passes(const struct stat_options *options);

#endif /* STAT_OPTIONS_H */
