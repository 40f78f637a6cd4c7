// SPDX-License-Identifier: MIT
/* The report as separated fields: CSV with a header, or the columns of perf stat -x. */
#include <inttypes.h>

#include "stat.h"

struct record {
	const struct session *session;
	bool started;
};

static void put(struct record *record, const char *text)
{
	const struct session *session = record->session;

	if (record->started)
		fputs(session->options.separator, session->output.file);
	if (session->options.format == FORMAT_CSV)
		text_print_csv(session->output.file, text ?: "", session->options.separator);
	else
		text_print_field(session->output.file, text ?: "", session->options.separator);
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

static void put_csv_line(const struct session *session, const struct line *line, bool header)
{
	struct json_object *fields = line_to_json(session, line);
	struct record record = { .session = session };
	char *notes = NULL;

	for (size_t i = 0; i < session->nr_notes; i++)
		cli_join(&notes, "; ", session->notes[i]);
	if (session->options.interval_ms)
		json_object_object_add(fields, "time_ns",
				       json_object_new_uint64(session->results.time));
	json_object_object_add(fields, "notes", text_json(notes));
	json_object_object_foreach(fields, key, value)
		put(&record, header ? key : field_text(value));
	fputc('\n', session->output.file);
	json_object_put(fields);
	free(notes);
}

void print_csv(const struct session *session)
{
	if (!session->output.started && !session->output.continued) {
		struct line blank = {
			.who = &(struct identity){},
			.event = &(struct event){},
			.counts = &(struct series){},
		};

		put_csv_line(session, &blank, true);
	}
	for (size_t i = 0; i < results_nr_lines(session); i++) {
		struct line line = results_line(session, i);

		put_csv_line(session, &line, false);
	}
}

static void put_fields_line(const struct session *session, const struct line *line)
{
	const struct summary *summary = &line->summary;
	struct record record = { .session = session };

	if (session->options.interval_ms)
		put_and_free(&record,
			     cli_format("%.9f", (double)session->results.time / NSEC_PER_SEC));
	if (session->options.rows != ROWS_TOTAL)
		put_and_free(&record, output_row_name(session, line->who));

	if (!line->counts->nr)
		put(&record, "<not counted>");
	else if (line->event->clock)
		put_and_free(&record, cli_format("%.3Lf", summary->mean / NSEC_PER_MSEC));
	else
		put_and_free(&record, cli_format("%" PRIu64, summary->rounded_mean));
	put(&record, line->event->clock ? "msec" : "");
	put(&record, line->event->label);
	if (session->options.repeat > 1)
		put_and_free(&record, cli_format("%.2Lf%%", summary->percent));
	put_and_free(&record, cli_format("%" PRIu64, (uint64_t)line->value.time_running));
	put_and_free(&record, cli_format("%.2f", output_share(&line->value)));
	put_and_free(&record, line->metric_unit ? cli_format("%.3f", line->metric) : NULL);
	put(&record, line->metric_unit);
	fputc('\n', session->output.file);
}

void print_fields(const struct session *session)
{
	for (size_t i = 0; i < results_nr_lines(session); i++) {
		struct line line = results_line(session, i);

		put_fields_line(session, &line);
	}
	for (size_t i = 0; i < session->nr_notes; i++)
		fprintf(session->output.file, "# %s\n", session->notes[i]);
}
