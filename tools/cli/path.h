/* SPDX-License-Identifier: MIT */
/* Finds the file that the name of an output stands for, so that links are never replaced. */
#ifndef CLI_PATH_H
#define CLI_PATH_H

#include <stdbool.h>
#include <sys/stat.h>

/**
 * path_follow() - follow a name's symbolic links to their end
 * @path: the name
 *
 * The file at the end need not exist. A link in /proc, such as the one that /dev/stdout leads to,
 * is not followed: it stands for a file that a process has open, which may have no name at all.
 * Nor is another user's link in a directory like /tmp.
 *
 * Return: the last name, for the caller to free().
 */
char *path_follow(const char *path);

/* Tells whether this process has @file open as the descriptor @fd. */
bool file_is_open_as(const struct stat *file, int fd);

#endif /* CLI_PATH_H */
