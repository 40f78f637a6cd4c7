/* SPDX-License-Identifier: MIT */
/*
 * barepmu stat. Options become a schedule; each run of it gives readings; readings add up to
 * results; results are printed as lines. Functions that return int give 0, or an exit status after
 * a message.
 */
#ifndef STAT_H
#define STAT_H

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

struct stat_options {
	char *list; /* every -e, joined; or NULL */
	char **command; /* or NULL */
	const char *path;
	const char *separator;
	enum stat_format format;
	enum stat_rows rows;
	uint64_t repeat; /* 0 without -r */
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

struct event {
	char *label;
	char *code; /* what was programmed, once the event has been opened */
	bool clock; /* it counts nanoseconds */
	uint32_t core_types; /* 0 if all count it; else scaling would invent events */
	const struct ratio *ratio; /* or NULL; see metrics.c */
	size_t divisor; /* the event that the ratio divides by */
};

/* The events that are counted in one run of the command. */
struct pass {
	struct barepmu_events *list;
	size_t *events; /* each one's place in the whole list */
	size_t nr_events;
};

struct schedule {
	struct barepmu_events *list;
	struct event *events;
	size_t nr_events;
	struct pass *passes;
	size_t nr_passes;
};

/* One figure from each run. */
struct series {
	uint64_t *values;
	size_t nr;
};

struct summary {
	long double median, mean, deviation;
	long double percent; /* the deviation, of the mean */
	uint64_t min, max, rounded_mean;
};

/* One event in one row. The value is the sum over the runs. */
struct cell {
	struct series counts; /* of the runs in which it was counted */
	struct barepmu_value value;
	size_t runs;
};

/* A CPU or a thread, or the set of one. */
struct identity {
	int id;
	int pid;
	char comm[17];
};

struct row {
	struct identity who;
	struct cell *cells;
};

struct results {
	struct row *rows; /* by rising id */
	size_t nr_rows;
	struct series elapsed, user, system;
	uint64_t missed_threads, setuid_threads;
	uint64_t time; /* the end of an interval, from the start */
};

/* The values of a pass's events in one set or thread. */
struct source {
	struct identity who;
	struct barepmu_value *values;
};

/* Those of every source at one moment. */
struct reading {
	struct source *sources; /* by rising id */
	size_t nr_sources;
	uint64_t missed_threads, setuid_threads;
};

/* What is printed for one cell. */
struct line {
	const struct identity *who;
	const struct event *event;
	const struct series *counts; /* empty if it was not counted */
	struct summary summary;
	struct barepmu_value value; /* unscaled; the mean of the runs */
	bool estimated; /* scaled up to the time enabled */
	bool partial; /* it missed time, and is not scaled */
	double metric;
	const char *metric_unit; /* or NULL */
};

struct output {
	FILE *file;
	bool created; /* by us, so remove it if nothing is written */
	bool stale; /* it holds what was there before */
	bool continued; /* --append found earlier reports in it */
	bool started;
};

struct session {
	struct stat_options options;
	struct target target;
	struct schedule schedule;
	struct results results;
	struct output output;
	bool multiplexed;
	char **notes;
	size_t nr_notes;
};

/* options.c */
int options_parse(struct stat_options *options, struct target *target, int argc, char **argv);

/* schedule.c */
int schedule_make(struct session *session);
void schedule_free(struct schedule *schedule);

/* passes.c */
void passes_make_one(struct schedule *schedule);
int passes_make_fewest(struct schedule *schedule, const struct target *target);
void pass_free(struct pass *pass);

/* results.c */
void value_add(struct barepmu_value *sum, const struct barepmu_value *value);
void series_add(struct series *series, uint64_t value);
struct summary series_summary(const struct series *series);
/* Adds what was counted between @before, which may be empty, and @now. */
void results_add(struct session *session, const struct pass *pass, const struct reading *before,
		 const struct reading *now);
size_t results_nr_lines(const struct session *session);
struct line results_line(const struct session *session, size_t index);
void results_clear(struct session *session);

/* reading.c */
int reading_take(struct reading *reading, const struct session *session, const struct pass *pass);
const struct source *reading_find(const struct reading *reading, int id);
void reading_free(struct reading *reading);

/* metrics.c */
void metrics_prepare(struct schedule *schedule);
void metrics_derive(const struct session *session, const struct row *row, size_t event,
		    struct line *line);

/* codes.c */
/* Fills in the codes of a pass whose sets are open, and shows them under --verbose. */
void codes_describe(struct session *session, const struct pass *pass);

/* run.c */
/* Makes every run and prints the report. @outcome is the run whose status the tool passes on. */
int run_all(struct session *session, struct child *outcome);

/* output.c */
int output_open(struct session *session);
/* Takes over @note, a caveat that goes with the next report. */
void output_note(struct session *session, char *note);
/* Whether a line of prose on stderr would land in the middle of machine-readable output. */
bool output_owns_stderr(const struct session *session);
int output_report(struct session *session);
int output_close(struct session *session);
/* The percentage of the time counted, rounded so that only all is 100.00 and only none is 0.00. */
double output_share(const struct barepmu_value *value);
/* "CPU3" or "gzip-1234", to free(). */
char *output_row_name(const struct session *session, const struct identity *who);

/* table.c, json.c, csv.c */
void print_table(const struct session *session);
void print_json(const struct session *session);
/* CSV has the same fields as JSON, so it is written from this. */
struct json_object *line_to_json(const struct session *session, const struct line *line);
void print_csv(const struct session *session);
void print_fields(const struct session *session);

#endif /* STAT_H */
