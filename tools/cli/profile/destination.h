/* SPDX-License-Identifier: MIT */
/* The output file. It has a temporary name until the recording runs, so a failure loses nothing. */
#ifndef PROFILE_DESTINATION_H
#define PROFILE_DESTINATION_H

#include <stdbool.h>

/**
 * struct destination - a file being written
 * @path: its final name
 * @temporary: its name until then, or NULL
 * @fd: open for writing
 */
struct destination {
	const char *path;
	char *temporary;
	int fd;
};

/* Each returns false after a message. */
bool destination_create(struct destination *output, const char *path);
/* Gives the file its name; a file that had the name gets ".old" added. Else it keeps its own. */
bool destination_publish(struct destination *output);
bool destination_close(struct destination *output);
/* Closes and removes a file that was not published. */
void destination_discard(struct destination *output);

#endif /* PROFILE_DESTINATION_H */
