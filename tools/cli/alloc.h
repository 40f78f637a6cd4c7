/* SPDX-License-Identifier: MIT */
/* Allocation for the tool, which exits with a message when memory or descriptors run out. */
#ifndef ALLOC_H
#define ALLOC_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif

/* Returns whether the errno @code says that memory or descriptors have run out. */
bool cli_is_shortage(int code);
/*
 * Exits if @code is a shortage. Code that takes a failure for an answer, such as "this CPU lacks
 * the event", must call this first.
 */
void cli_check_shortage(int code);

/* Returns @memory, which some other allocator gave, unless it is NULL. */
void *cli_must_have(void *memory);
void *cli_calloc(size_t nr, size_t size);
void *cli_realloc(void *array, size_t nr, size_t size);
/* These return a string to free(). */
__printf(1, 2) char *cli_format(const char *format, ...);
__printf(1, 0) char *cli_format_list(const char *format, va_list args);
/* Adds @more to a string that starts as NULL, and that the caller is to free(). */
void cli_join(char **list, const char *separator, const char *more);

#endif /* ALLOC_H */
