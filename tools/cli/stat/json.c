// SPDX-License-Identifier: MIT
/* The report as JSON. */
#include "formats.h"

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

static void add_spread(struct json_object *object, const struct barepmu_series *series)
{
	struct barepmu_summary summary = summary_of(series);

	add_count(object, "runs", summary.length, true);
	add_count(object, "min", summary.min, summary.length);
	add_real(object, "median", exact_median(&summary), summary.length);
	add_real(object, "mean", exact_mean(&summary), summary.length);
	add_count(object, "max", summary.max, summary.length);
	add_real(object, "stddev", summary.deviation, summary.length);
}

struct json_object *line_to_json(const struct content *content, const struct line *line)
{
	const struct stat_options *options = content->options;
	struct json_object *object = json_object_new_object();
	bool counted = line->counted;
	bool partial = line->partial || (counted && content->results->cut_short);

	json_object_object_add(object, "event", text_json(line->event->label));
	add_count(object, "count", line->summary.mean, counted);
	json_object_object_add(object, "estimated", json_object_new_boolean(line->estimated));
	add_count(object, "time_enabled_ns", line->value.time_enabled, true);
	add_count(object, "time_running_ns", line->value.time_running, true);
	json_object_object_add(object, "partial", json_object_new_boolean(partial));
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

void line_add_caveat(struct json_object *object, const struct line *line)
{
	char *sentence = caveat_sentence(&line->caveat);

	json_object_object_add(object, "rough", json_object_new_boolean(line->rough));
	json_object_object_add(object, "not_counted", text_json(line->caveat.keyword));
	json_object_object_add(object, "caveat", text_json(sentence));
	free(sentence);
}

static struct json_object *series_to_json(const struct barepmu_series *series)
{
	struct json_object *list = json_object_new_array();

	for (size_t i = 0; i < barepmu_series_length(series); i++)
		json_object_array_add(list,
				      json_object_new_uint64(barepmu_series_figure(series, i)));
	return list;
}

static struct json_object *events_to_json(const struct content *content)
{
	struct json_object *events = json_object_new_array();

	for (size_t i = 0; i < content->nr_lines; i++) {
		const struct line *line = &content->lines[i];
		struct json_object *object = line_to_json(content, line);

		json_object_array_add(events, object);
		if (content->options->repeat)
			json_object_object_add(object, "counts", series_to_json(line->counts));
		line_add_caveat(object, line);
	}
	return events;
}

static void add_target(struct json_object *report, const struct content *content)
{
	static const char *const keys[] = {
		[TARGET_PROCESSES] = "pids",
		[TARGET_THREADS] = "tids",
		[TARGET_CPUS] = "cpus",
	};
	const struct target *target = content->target;
	struct json_object *list;

	if (content->options->command) {
		list = json_object_new_array();
		for (char **word = content->options->command; *word; word++)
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

static void add_mean(struct json_object *report, const char *key,
		     const struct barepmu_series *series)
{
	add_count(report, key, summary_of(series).mean, barepmu_series_length(series));
}

void print_json(FILE *file, const struct content *content)
{
	const struct results *results = content->results;
	struct json_object *report = json_object_new_object();
	struct json_object *notes = json_object_new_array();

	add_target(report, content);
	if (content->options->interval_ms)
		add_count(report, "time_ns", results->time, true);
	json_object_object_add(report, "events", events_to_json(content));
	add_mean(report, "elapsed_ns", results->elapsed);
	add_mean(report, "user_ns", results->user);
	add_mean(report, "system_ns", results->system);
	if (content->options->repeat) {
		struct json_object *spread = json_object_new_object();

		add_spread(spread, results->cut_short ? NULL : results->elapsed);
		json_object_object_add(report, "elapsed_spread_ns", spread);
	}
	add_count(report, "passes", barepmu_passes_count(content->results->schedule->passes), true);
	json_object_object_add(report, "cut_short", json_object_new_boolean(results->cut_short));
	add_count(report, "missed_threads", results->missed_threads, true);
	add_count(report, "setuid_threads", results->setuid_threads, true);
	for (size_t i = 0; i < content->notes.nr; i++)
		json_object_array_add(notes, text_json(content->notes.texts[i]));
	json_object_object_add(report, "notes", notes);
	text_print_json(file, report, !content->options->interval_ms && !content->options->append);
}
