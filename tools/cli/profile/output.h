/* SPDX-License-Identifier: MIT */
/* The output file. It has a temporary name until the recording runs, so a failure loses nothing. */
#ifndef PROFILE_OUTPUT_H
#define PROFILE_OUTPUT_H

#include <stdbool.h>

/**
 * struct output - a file being written
 * @path: its final name
 * @temporary: its name until then, or NULL
 * @fd: open for writing
 */
struct output {
	const char *path;
	char *temporary;
	int fd;
};

/* Each returns false after a message. */
bool output_create(struct output *output, const char *path);
/* Gives the file its name; a file that had the name gets ".old" added. Else it keeps its own. */
bool output_publish(struct output *output);
bool output_close(struct output *output);
/* Closes and removes a file that was not published. */
void output_discard(struct output *output);

#endif /* PROFILE_OUTPUT_H */
