/* SPDX-License-Identifier: MIT */
/*
 * What every subcommand shares: messages, arguments, and text that stays text.
 *
 * The tool never calls setlocale(), so numbers are read and written alike everywhere.
 */
#ifndef CLI_H
#define CLI_H

#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <barepmu.h>

#include "checked_json.h"

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

/* The command line made no sense. Any other failure of the tool is EXIT_FAILURE. */
#define EXIT_USAGE 2

/* argv[0] is the subcommand's name. Each returns the exit status; main() checks stdout. */
int cmd_doctor(int argc, char **argv);
int cmd_encode(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_plan(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_setup(int argc, char **argv);
int cmd_stat(int argc, char **argv);

/* cli.c. Messages are one line on stderr, without the newline, and are made terminal-safe. */

/* "barepmu: MESSAGE" */
__printf(1, 2) void cli_error(const char *format, ...);
/* The remedy, indented under the message. */
__printf(1, 2) void cli_hint(const char *format, ...);
/* Prints the message and the remedy, and returns EXIT_FAILURE. */
int cli_fail(const struct barepmu_error *error);
/* Prints the message and a pointer to "barepmu SUBCOMMAND --help", and returns EXIT_USAGE. */
__printf(2, 3) int cli_usage(const char *subcommand, const char *format, ...);

/* getopt_long(), but '?' comes with a message that names the fault and the nearest option. */
int cli_getopt(int argc, char **argv, const char *letters, const struct option *options);
/* A whole number, decimal or 0x hex, from @min to @max; else a message about @what, and false. */
bool cli_number(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *value);
/* Whether @typed is probably a slip for @name. */
bool cli_resembles(const char *typed, const char *name);

/*
 * Exits with a message if the errno @code says that memory or descriptors have run out. Code that
 * takes a failure for an answer, such as "this CPU lacks the event", must call this first.
 */
void cli_check_shortage(int code);

/* These exit with a message when memory runs out. */
void *cli_must_have(void *memory);
void *cli_calloc(size_t nr, size_t size);
void *cli_realloc(void *array, size_t nr, size_t size);
__printf(1, 2) char *cli_format(const char *format, ...);
__printf(1, 0) char *cli_format_list(const char *format, va_list args);
/* Adds @more to a list, to free(), that starts as NULL. */
void cli_join(char **list, const char *separator, const char *more);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t cli_now(void);
/* The first line of a file, without its newline, for the caller to free(); or NULL and errno. */
char *cli_read_line(const char *path);

struct counter_name {
	char text[24];
};

/* "counter 2" or "fixed counter 0". */
struct counter_name cli_counter_name(unsigned int counter);

/* text.c. Each takes any bytes. */

/* A copy to free(), with \xNN for control characters and for bytes that are not UTF-8. */
char *text_safe(const char *text);
/* Returns the number of columns that text_safe(@text) takes on a terminal. */
int text_width(const char *text);
/* Prints text_safe(@text), padded with spaces on the right to @width columns. */
void text_print(FILE *file, const char *text, int width);
/* One CSV field: terminal-safe, quoted where needed, and never a spreadsheet formula. */
void text_print_csv(FILE *file, const char *text, const char *separator);
/* Prints a column of perf stat -x. It is bare, as in perf, unless a reader would misread it. */
void text_print_field(FILE *file, const char *text, const char *separator);
/* A JSON string, with U+FFFD for bytes that are not UTF-8. NULL gives JSON's null. */
struct json_object *text_json(const char *text);
/* Returns @value as JSON in json-c's @style. The text lives as long as @value. */
const char *text_of_json(struct json_object *value, int style);
/* Prints @object and a newline, indented if @pretty, and frees it. */
void text_print_json(FILE *file, struct json_object *object, bool pretty);

#endif /* CLI_H */
