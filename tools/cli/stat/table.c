// SPDX-License-Identifier: MIT
/* The report for people. */
#include <string.h>
#include <sys/param.h>

#include "stat.h"

#define COUNT_WIDTH 18
#define MAX_LABEL_WIDTH 40
#define METRIC_UNIT_WIDTH 24
#define THREAD_WIDTH 24

struct figure {
	char text[48];
};

struct table {
	const struct session *session;
	FILE *file;
	int label_width;
	bool estimated, partial, not_counted;
};

static struct figure figure(const struct table *table, long double value, int decimals)
{
	struct figure figure = {};
	char digits[32], *end = figure.text;
	size_t whole;

	snprintf(digits, sizeof(digits), "%.*Lf", decimals, value);
	whole = strcspn(digits, ".");
	for (size_t i = 0; digits[i]; i++) {
		if (i && i < whole && (whole - i) % 3 == 0 &&
		    !table->session->options.plain_numbers)
			*end++ = ',';
		*end++ = digits[i];
	}
	return figure;
}

static void print_ids(FILE *file, const char *what, const struct id_list *list)
{
	fprintf(file, "%s ", what);
	for (size_t i = 0; i < list->nr; i++)
		fprintf(file, "%s%d", i ? "," : "", list->ids[i]);
}

static void print_title(const struct table *table)
{
	const struct session *session = table->session;
	const struct target *target = &session->target;
	FILE *file = table->file;

	fputs("\n Counts for ", file);
	if (target->kind == TARGET_COMMAND) {
		for (char **word = session->options.command; *word; word++) {
			fputc(word == session->options.command ? '\'' : ' ', file);
			text_print(file, *word, 0);
		}
		fputc('\'', file);
	} else if (target->every_cpu) {
		fputs("all CPUs", file);
	} else {
		print_ids(file,
			  target->kind == TARGET_CPUS	 ? "CPU" :
			  target->kind == TARGET_THREADS ? "thread" :
							   "process",
			  &target->chosen);
	}
	if (session->schedule.nr_passes > 1)
		fprintf(file, ", in %zu passes", session->schedule.nr_passes);
	if (session->options.repeat > 1)
		fprintf(file, ", mean of %zu runs",
			howmany(session->results.elapsed.nr, session->schedule.nr_passes));
	fputs(":\n\n", file);
}

static void print_place(const struct table *table, const struct identity *who)
{
	const struct session *session = table->session;
	char *name;

	if (session->options.interval_ms)
		fprintf(table->file, "%12.6f ", (double)session->results.time / NSEC_PER_SEC);
	if (session->options.rows == ROWS_TOTAL)
		return;
	name = output_row_name(session, who);
	fputc(' ', table->file);
	text_print(table->file, name, session->options.rows == ROWS_CPU ? 7 : THREAD_WIDTH);
	free(name);
}

static void print_spread(const struct table *table, const struct summary *summary, long double unit,
			 int decimals)
{
	fprintf(table->file, "%*s      min %s  median %s  max %s  deviation %s (%.2Lf%%)\n",
		COUNT_WIDTH, "", figure(table, summary->min / unit, decimals).text,
		figure(table, summary->median / unit, decimals).text,
		figure(table, summary->max / unit, decimals).text,
		figure(table, summary->deviation / unit, MAX(decimals, 1)).text, summary->percent);
}

static void print_line(struct table *table, const struct line *line)
{
	long double unit = line->event->clock ? NSEC_PER_MSEC : 1;
	int decimals = line->event->clock ? 3 : 0;
	FILE *file = table->file;

	print_place(table, line->who);
	if (!line->counts->nr) {
		fprintf(file, "%*s      ", COUNT_WIDTH, "<not counted>");
		text_print(file, line->event->label, 0);
		fputc('\n', file);
		table->not_counted |= line->value.time_enabled && table->session->multiplexed;
		return;
	}

	fprintf(file, "%*s %-4s ", COUNT_WIDTH,
		figure(table, line->summary.rounded_mean / unit, decimals).text,
		line->event->clock ? "msec" : "");
	text_print(file, line->event->label, table->label_width);
	fprintf(file, " # %8.3f %-*s (%.2f%%%s)\n", line->metric, METRIC_UNIT_WIDTH,
		line->metric_unit, output_share(&line->value),
		line->estimated ? ", estimated" :
		line->partial	? ", partial" :
				  "");
	if (table->session->options.repeat > 1)
		print_spread(table, &line->summary, unit, decimals);
	table->estimated |= line->estimated;
	table->partial |= line->partial;
}

static void print_time(const struct table *table, const struct series *series, const char *what)
{
	struct summary summary = series_summary(series);

	if (!series->nr)
		return;
	fprintf(table->file, "%*.6Lf seconds %s%s\n", COUNT_WIDTH, summary.mean / NSEC_PER_SEC,
		what, table->session->schedule.nr_passes > 1 ? " in each pass" : "");
	if (table->session->options.repeat > 1)
		print_spread(table, &summary, NSEC_PER_SEC, 6);
}

static void print_ending(const struct table *table)
{
	const struct session *session = table->session;
	FILE *file = table->file;

	fputc('\n', file);
	print_time(table, &session->results.elapsed, "elapsed");
	print_time(table, &session->results.user, "user");
	print_time(table, &session->results.system, "system");
	fputc('\n', file);

	if (table->estimated)
		fputs(" estimated: the events took turns, and were scaled up from the share of time counted\n",
		      file);
	if (table->partial)
		fputs(" partial: the count covers only that share of the time, and is not scaled\n",
		      file);
	if (table->not_counted)
		fputs(" not counted: the run was over before the event's turn came\n", file);
	if ((table->estimated || table->not_counted) && session->options.command)
		fputs(" --passes reruns the command and counts every event exactly\n", file);
}

void print_table(const struct session *session)
{
	struct table table = { .session = session, .file = session->output.file };

	for (size_t event = 0; event < session->schedule.nr_events; event++) {
		int width = MIN(text_width(session->schedule.events[event].label), MAX_LABEL_WIDTH);

		table.label_width = MAX(table.label_width, width);
	}

	if (!session->output.started)
		print_title(&table);
	for (size_t i = 0; i < results_nr_lines(session); i++) {
		struct line line = results_line(session, i);

		print_line(&table, &line);
	}
	if (!session->options.interval_ms)
		print_ending(&table);
	for (size_t i = 0; i < session->nr_notes; i++)
		fprintf(table.file, " note: %s\n", session->notes[i]);
}
