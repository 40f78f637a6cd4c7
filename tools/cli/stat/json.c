// SPDX-License-Identifier: MIT
/* The report as JSON. */
#include "stat.h"

static void add_count(struct json_object *object, const char *key, uint64_t value, bool known)
{
	json_object_object_add(object, key, known ? json_object_new_uint64(value) : NULL);
}

static void add_real(struct json_object *object, const char *key, long double value, bool known)
{
	char *text = cli_format("%.4Lf", value);

	json_object_object_add(object, key, known ? json_object_new_double_s(value, text) : NULL);
	free(text);
}

static void add_spread(struct json_object *object, const struct series *series)
{
	struct summary summary = series_summary(series);

	add_count(object, "runs", series->nr, true);
	add_count(object, "min", summary.min, series->nr);
	add_real(object, "median", summary.median, series->nr);
	add_real(object, "mean", summary.mean, series->nr);
	add_count(object, "max", summary.max, series->nr);
	add_real(object, "stddev", summary.deviation, series->nr);
}

struct json_object *line_to_json(const struct session *session, const struct line *line)
{
	const struct stat_options *options = &session->options;
	struct json_object *object = json_object_new_object();
	bool counted = line->counts->nr;

	json_object_object_add(object, "event", text_json(line->event->label));
	add_count(object, "count", line->summary.rounded_mean, counted);
	json_object_object_add(object, "estimated", json_object_new_boolean(line->estimated));
	add_count(object, "time_enabled_ns", line->value.time_enabled, true);
	add_count(object, "time_running_ns", line->value.time_running, true);
	json_object_object_add(object, "partial", json_object_new_boolean(line->partial));
	add_count(object, "raw_count", line->value.count, counted);
	add_real(object, "metric", line->metric, counted);
	json_object_object_add(object, "metric_unit", text_json(line->metric_unit));

	if (options->rows == ROWS_CPU)
		add_count(object, "cpu", line->who->id, true);
	if (options->rows == ROWS_THREAD) {
		add_count(object, "pid", line->who->pid, line->who->id);
		add_count(object, "tid", line->who->id, line->who->id);
		json_object_object_add(object, "comm", text_json(line->who->comm));
	}
	if (options->repeat)
		add_spread(object, line->counts);
	if (options->verbose)
		json_object_object_add(object, "code", text_json(line->event->code));
	return object;
}

static struct json_object *series_to_json(const struct series *series)
{
	struct json_object *list = json_object_new_array();

	for (size_t i = 0; i < series->nr; i++)
		json_object_array_add(list, json_object_new_uint64(series->values[i]));
	return list;
}

static struct json_object *events_to_json(const struct session *session)
{
	struct json_object *events = json_object_new_array();

	for (size_t i = 0; i < results_nr_lines(session); i++) {
		struct line line = results_line(session, i);
		struct json_object *object = line_to_json(session, &line);

		json_object_array_add(events, object);
		if (session->options.repeat)
			json_object_object_add(object, "counts", series_to_json(line.counts));
	}
	return events;
}

static void add_target(struct json_object *report, const struct session *session)
{
	static const char *const keys[] = {
		[TARGET_PROCESSES] = "pids",
		[TARGET_THREADS] = "tids",
		[TARGET_CPUS] = "cpus",
	};
	const struct target *target = &session->target;
	struct json_object *list;

	if (session->options.command) {
		list = json_object_new_array();
		for (char **word = session->options.command; *word; word++)
			json_object_array_add(list, text_json(*word));
		json_object_object_add(report, "command", list);
	}
	if (target->kind != TARGET_COMMAND) {
		list = json_object_new_array();
		for (size_t i = 0; i < target->chosen.nr; i++)
			json_object_array_add(list, json_object_new_int(target->chosen.ids[i]));
		json_object_object_add(report, keys[target->kind], list);
	}
}

static void add_mean(struct json_object *report, const char *key, const struct series *series)
{
	add_count(report, key, series_summary(series).rounded_mean, series->nr);
}

void print_json(const struct session *session)
{
	const struct results *results = &session->results;
	struct json_object *report = json_object_new_object();
	struct json_object *notes = json_object_new_array();

	add_target(report, session);
	if (session->options.interval_ms)
		add_count(report, "time_ns", results->time, true);
	json_object_object_add(report, "events", events_to_json(session));
	add_mean(report, "elapsed_ns", &results->elapsed);
	add_mean(report, "user_ns", &results->user);
	add_mean(report, "system_ns", &results->system);
	if (session->options.repeat) {
		struct json_object *spread = json_object_new_object();

		add_spread(spread, &results->elapsed);
		json_object_object_add(report, "elapsed_spread_ns", spread);
	}
	add_count(report, "passes", session->schedule.nr_passes, true);
	add_count(report, "missed_threads", results->missed_threads, true);
	add_count(report, "setuid_threads", results->setuid_threads, true);
	for (size_t i = 0; i < session->nr_notes; i++)
		json_object_array_add(notes, text_json(session->notes[i]));
	json_object_object_add(report, "notes", notes);
	text_print_json(session->output.file, report,
			!session->options.interval_ms && !session->options.append);
}
