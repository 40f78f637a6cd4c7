/* SPDX-License-Identifier: GPL-2.0 */
/* Running the barepmu tool from PATH, and reading its output as strict parsers do. */
#ifndef SELFTESTS_TOOL_H
#define SELFTESTS_TOOL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include <json-c/json.h>

#define MILLION 1000000ULL
/* What number() gives for null, or for a field that is not there. */
#define NO_NUMBER UINT64_MAX

/* Nothing here is freed: each test is a process of its own. */
struct tool {
	pid_t pid;
	int out_fd, err_fd;
	int status; /* the exit status, or minus the signal that ended it */
	char *out, *err;
};

/* @terminal, unless -1, becomes the controlling terminal and stderr. */
struct tool tool_spawn(const char *const argv[], int terminal);
/* "barepmu ARGUMENTS" in the shell, where $W is the directory of the workloads. */
struct tool tool_start(const char *arguments, ...) __attribute__((format(printf, 1, 2)));
/* Waits until it sleeps with its sets started. Returns false if it ended first. */
bool tool_await_counting(const struct tool *tool);
struct tool tool_finish(struct tool tool);
#define tool_run(...) tool_finish(tool_start(__VA_ARGS__))
/* The report of "stat --json ARGUMENTS". If it fails, its messages are shown and this is NULL. */
#define stat_json(...) report_of(tool_run("stat --json " __VA_ARGS__))
struct json_object *report_of(struct tool tool);

/* Makes a directory that anyone may write, which goes when the test does, and enters it. */
void enter_scratch(void);
/* The content of a file; NULL if there is none. */
char *file_text(const char *path);
/* @nr times @word, with commas between. */
char *repeated(const char *word, int nr);
/* How many copies of @event this CPU counts at once. */
int capacity(const char *event);
int occurrences(const char *text, const char *part);

/* NULL unless @text is one JSON value in UTF-8, and nothing else. */
struct json_object *parse_json(const char *text);
/* These take NULL for an empty object. */
struct json_object *member(struct json_object *object, const char *key);
size_t length(struct json_object *object, const char *key);
struct json_object *element(struct json_object *object, const char *key, size_t index);
uint64_t number(struct json_object *object, const char *key);
double real(struct json_object *object, const char *key);
/* The value as text, such as "true"; "null" if there is none. */
const char *text(struct json_object *object, const char *key);
#define event(report, index) element(report, "events", index)
#define count(report, index) number(event(report, index), "count")

/*
 * RFC 4180. Returns a report whose "events" has an object for each record, keyed by the header;
 * NULL if a quote is out of place or a record has another length than the header.
 */
struct json_object *parse_csv(const char *text, char separator);

#define EXPECT_HAS(whole, part)                                      \
	do {                                                         \
		const char *whole_ = (whole) ?: "", *part_ = (part); \
		EXPECT_TRUE(strstr(whole_, part_) != NULL)           \
		TH_LOG("no \"%s\" in: %s", part_, whole_);           \
	} while (0)

#define EXPECT_LACKS(whole, part)                              \
	do {                                                   \
		const char *whole_ = (whole), *part_ = (part); \
		EXPECT_TRUE(!strstr(whole_, part_))            \
		TH_LOG("\"%s\" in: %s", part_, whole_);        \
	} while (0)

/* A failure: this status, a message with @cause, and neither a report nor the command's output. */
#define EXPECT_REFUSAL(run, exit_status, cause)                             \
	do {                                                                \
		struct tool run_ = (run);                                   \
		EXPECT_EQ(exit_status, run_.status) TH_LOG("%s", run_.err); \
		EXPECT_HAS(run_.err, cause);                                \
		EXPECT_LACKS(run_.err, "Counts for");                       \
		EXPECT_STREQ("", run_.out);                                 \
	} while (0)

#endif /* SELFTESTS_TOOL_H */
