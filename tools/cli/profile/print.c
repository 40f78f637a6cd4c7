// SPDX-License-Identifier: MIT
/* A profile as a table, as JSON, or as folded stacks. */
#include <inttypes.h>
#include <sys/param.h>

#include "profile.h"

#define UNKNOWN "[unknown]"
/* One long name should not push the rest of every row off the screen. */
#define WIDEST_COLUMN 40

const char *column_name(enum column column)
{
	static const char *const names[NR_COLUMNS] = {
		[COLUMN_COMMAND] = "command", [COLUMN_PID] = "pid",
		[COLUMN_TID] = "tid",	      [COLUMN_OBJECT] = "object",
		[COLUMN_SYMBOL] = "symbol",   [COLUMN_ADDRESS] = "address",
	};

	return names[column];
}

static double percent(const struct table *table, const struct row *row)
{
	return table->period ? 100.0 * (double)row->period / (double)table->period : 0;
}

static double mean_latency(const struct row *row)
{
	return (double)row->latency / (double)row->samples;
}

/* The caller frees the result. */
static char *cell_text(enum column column, union cell cell)
{
	if (column == COLUMN_ADDRESS)
		return cli_format("0x%" PRIx64, cell.number);
	if (!column_is_name(column))
		return cli_format("%" PRId64, (int64_t)cell.number);
	if (!cell.name)
		return cli_format(UNKNOWN);
	return cli_format("%s", column == COLUMN_OBJECT ? basename(cell.name) : cell.name);
}

static int column_width(const struct profile *profile, const struct table *table, size_t index,
			size_t nr_rows)
{
	size_t width = strlen(column_name(profile->columns[index]));

	if (index + 1 == profile->nr_columns)
		return 0;
	for (size_t i = 0; i < nr_rows; i++) {
		char *text = cell_text(profile->columns[index], table->rows[i]->cells[index]);
		size_t columns = text_width(text);

		width = MAX(width, columns);
		free(text);
	}
	return MIN(width, WIDEST_COLUMN);
}

static void print_table(FILE *file, const struct profile *profile, const struct table *table,
			size_t limit)
{
	size_t nr_rows = MIN(table->nr_rows, limit);
	int widths[NR_COLUMNS] = {};

	text_print(file, table->name, 0);
	fprintf(file, ": %" PRIu64 " samples, which stand for %" PRIu64 " events\n\n",
		table->samples, table->period);
	fprintf(file, "%8s %10s%s", "share", "samples", table->has_latency ? "  latency" : "");
	for (size_t i = 0; i < profile->nr_columns; i++) {
		widths[i] = column_width(profile, table, i, nr_rows);
		fprintf(file, "  %-*s", widths[i], column_name(profile->columns[i]));
	}
	fputc('\n', file);

	for (size_t r = 0; r < nr_rows; r++) {
		const struct row *row = table->rows[r];

		fprintf(file, "%7.2f%% %10" PRIu64, percent(table, row), row->samples);
		if (table->has_latency)
			fprintf(file, " %8.1f", mean_latency(row));
		for (size_t i = 0; i < profile->nr_columns; i++) {
			char *text = cell_text(profile->columns[i], row->cells[i]);

			fputs("  ", file);
			text_print(file, text, widths[i]);
			free(text);
		}
		fputc('\n', file);
	}
	if (nr_rows < table->nr_rows)
		fprintf(file, "and %zu more\n", table->nr_rows - nr_rows);
}

void profile_print_text(FILE *file, const struct profile *profile, size_t limit)
{
	const char *gap = "";

	for (size_t i = 0; i < profile->nr_tables; i++) {
		if (!profile->tables[i].samples)
			continue;
		fputs(gap, file);
		print_table(file, profile, &profile->tables[i], limit);
		gap = "\n";
	}
}

static struct json_object *json_decimal(double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.4f", value);
	return json_object_new_double_s(value, text);
}

/* An address is a string, since many readers of JSON keep only 53 bits of a number. */
static struct json_object *cell_json(enum column column, union cell cell)
{
	struct json_object *value;
	char *text;

	if (column_is_name(column))
		return text_json(cell.name);
	if (column != COLUMN_ADDRESS)
		return json_object_new_int64(cell.number);
	text = cell_text(column, cell);
	value = text_json(text);
	free(text);
	return value;
}

static struct json_object *row_json(const struct profile *profile, const struct table *table,
				    const struct row *row)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "percent", json_decimal(percent(table, row)));
	json_object_object_add(object, "samples", json_object_new_uint64(row->samples));
	json_object_object_add(object, "period", json_object_new_uint64(row->period));
	if (table->has_latency)
		json_object_object_add(object, "mean_latency", json_decimal(mean_latency(row)));
	for (size_t i = 0; i < profile->nr_columns; i++)
		json_object_object_add(object, column_name(profile->columns[i]),
				       cell_json(profile->columns[i], row->cells[i]));
	return object;
}

static struct json_object *table_json(const struct profile *profile, const struct table *table,
				      size_t limit)
{
	struct json_object *object = json_object_new_object(), *rows = json_object_new_array();

	for (size_t i = 0; i < MIN(table->nr_rows, limit); i++)
		json_object_array_add(rows, row_json(profile, table, table->rows[i]));
	json_object_object_add(object, "event", text_json(table->name));
	json_object_object_add(object, "samples", json_object_new_uint64(table->samples));
	json_object_object_add(object, "period", json_object_new_uint64(table->period));
	json_object_object_add(object, "rows", rows);
	return object;
}

void profile_print_json(FILE *file, const struct profile *profile, size_t limit)
{
	struct json_object *object = json_object_new_object(), *events = json_object_new_array();

	for (size_t i = 0; i < profile->nr_tables; i++)
		json_object_array_add(events, table_json(profile, &profile->tables[i], limit));
	json_object_object_add(object, "lost_records", json_object_new_uint64(profile->lost));
	json_object_object_add(object, "throttles", json_object_new_uint64(profile->throttles));
	json_object_object_add(object, "events", events);
	text_print_json(file, object, true);
}

/* The format has no escape for a semicolon, so one in a name is escaped like a control character. */
static void print_frame(FILE *file, const char *name)
{
	char *safe = text_safe(name && *name ? name : UNKNOWN);

	for (char *rest = safe; rest;) {
		fputs(strsep(&rest, ";"), file);
		if (rest)
			fputs("\\x3b", file);
	}
	free(safe);
}

void profile_print_folded(FILE *file, const struct table *table, size_t limit)
{
	for (size_t r = 0; r < MIN(table->nr_rows, limit); r++) {
		const struct row *row = table->rows[r];

		for (size_t i = 0; i < row->nr_cells; i++) {
			print_frame(file, row->cells[i].name);
			fputc(i + 1 < row->nr_cells ? ';' : ' ', file);
		}
		fprintf(file, "%" PRIu64 "\n", row->period);
	}
}
