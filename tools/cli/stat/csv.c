// SPDX-License-Identifier: MIT
/* The report as separated fields: CSV with a header, or the columns of perf stat -x. */
#include <inttypes.h>

#include "formats.h"

/* One line of the output, while its fields are being printed. */
struct record {
	FILE *file;
	const struct stat_options *options;
	bool started;
};

static void put(struct record *record, const char *text)
{
	const char *separator = record->options->separator;

	if (record->started)
		fputs(separator, record->file);
	if (record->options->format == FORMAT_CSV)
		text_print_csv(record->file, text ?: "", separator);
	else
		text_print_field(record->file, text ?: "", separator);
	record->started = true;
}

static void put_and_free(struct record *record, char *text)
{
	put(record, text);
	free(text);
}

static const char *field_text(struct json_object *value)
{
	if (!value || json_object_is_type(value, json_type_string))
		return json_object_get_string(value);
	return text_of_json(value, JSON_C_TO_STRING_PLAIN);
}

static void put_csv_line(FILE *file, const struct content *content, const struct line *line,
			 bool header)
{
	struct json_object *fields = line_to_json(content, line);
	struct record record = { .file = file, .options = content->options };
	char *notes = NULL;

	for (size_t i = 0; i < content->notes.nr; i++)
		cli_join(&notes, "; ", content->notes.texts[i]);
	if (content->options->interval_ms)
		json_object_object_add(fields, "time_ns",
				       json_object_new_uint64(content->results->time));
	json_object_object_add(fields, "notes", text_json(notes));
	/* New columns go last, so that the earlier ones keep their numbers. */
	if (!content->short_rows)
		line_add_caveat(fields, line);
	json_object_object_foreach(fields, key, value)
		put(&record, header ? key : field_text(value));
	fputc('\n', file);
	json_object_put(fields);
	free(notes);
}

void print_csv(FILE *file, const struct content *content)
{
	struct line blank = { .who = &(struct identity){}, .event = &(struct stat_event){} };

	if (content->first && !content->continued)
		put_csv_line(file, content, &blank, true);
	for (size_t i = 0; i < content->nr_lines; i++)
		put_csv_line(file, content, &content->lines[i], false);
}

static void put_fields_line(FILE *file, const struct content *content, const struct line *line)
{
	const struct barepmu_summary *summary = &line->summary;
	struct record record = { .file = file, .options = content->options };

	if (content->options->interval_ms)
		put_and_free(&record,
			     cli_format("%.9f", (double)content->results->time / NSEC_PER_SEC));
	if (content->options->rows != ROWS_TOTAL)
		put_and_free(&record, line_row_name(content, line));

	if (!line->counted)
		put(&record, "<not counted>");
	else if (line->event->clock)
		put_and_free(&record, cli_format("%.3Lf", exact_mean(summary) / NSEC_PER_MSEC));
	else
		put_and_free(&record, cli_format("%" PRIu64, summary->mean));
	put(&record, line->event->clock ? "msec" : "");
	put(&record, line->event->label);
	if (content->options->repeat > 1)
		put_and_free(&record, line->counts ?
					      cli_format("%.2Lf%%", relative_deviation(summary)) :
					      NULL);
	put_and_free(&record, cli_format("%" PRIu64, (uint64_t)line->value.time_running));
	put_and_free(&record, cli_format("%.2f", line_share(line)));
	put_and_free(&record, line->metric_unit ? cli_format("%.3f", line->metric) : NULL);
	put(&record, line->metric_unit);
	fputc('\n', file);
}

void print_fields(FILE *file, const struct content *content)
{
	for (size_t i = 0; i < content->nr_lines; i++)
		put_fields_line(file, content, &content->lines[i]);
	for (size_t i = 0; i < content->legend.nr; i++)
		fprintf(file, "# %s\n", content->legend.texts[i]);
	for (size_t i = 0; i < content->notes.nr; i++)
		fprintf(file, "# %s\n", content->notes.texts[i]);
}
