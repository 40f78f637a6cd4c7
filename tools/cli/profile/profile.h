/* SPDX-License-Identifier: MIT */
/* A file's samples, summed by what they have in common. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "reader.h"
#include "symbols.h"

enum column {
	COLUMN_COMMAND,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_OBJECT,
	COLUMN_SYMBOL,
	COLUMN_ADDRESS,
	NR_COLUMNS
};

/* The column says whether a cell is a number, or a name from symbols_name() that may be NULL. */
union cell {
	const char *name;
	uint64_t number;
};

/**
 * struct row - samples of one event that agree in every cell
 * @samples: the number of samples
 * @period: the sum of their periods
 * @latency: the sum of their latencies
 * @nr_cells: as many as there are columns; for a stack, the command and then each frame
 * @cells: a stack starts at its root
 */
struct row {
	uint64_t samples;
	uint64_t period;
	uint64_t latency;
	size_t nr_cells;
	union cell cells[];
};

/**
 * struct table - the samples of one event
 * @name: the event's name
 * @samples: the number of samples
 * @period: the sum of their periods
 * @has_latency: whether some sample has a latency
 * @rows: the rows, with the greatest period first
 * @nr_rows: the number of rows
 * @tree: the same rows, to be found by their cells
 */
struct table {
	const char *name;
	uint64_t samples;
	uint64_t period;
	bool has_latency;
	struct row **rows;
	size_t nr_rows;
	void *tree;
};

/**
 * struct profile - the samples of a file; set the first two fields and zero the rest
 * @columns: what tells rows apart
 * @nr_columns: the number of columns, or 0 to sum by call stack
 * @tables: a table for each event
 * @nr_tables: the number of tables
 * @lost: records that did not reach the file
 * @throttles: pauses of the sampling
 */
struct profile {
	enum column columns[NR_COLUMNS];
	size_t nr_columns;
	struct table *tables;
	size_t nr_tables;
	uint64_t lost;
	uint64_t throttles;
};

static inline bool column_is_name(enum column column)
{
	return column == COLUMN_COMMAND || column == COLUMN_OBJECT || column == COLUMN_SYMBOL;
}

/* The profile's names belong to @reader and @symbols. */
void profile_build(struct profile *profile, const struct reader *reader, struct symbols *symbols);
void profile_free(struct profile *profile);

/* These are in print.c. They print at most @limit rows of each table. */

/* Returns what --sort and JSON call a column. */
const char *column_name(enum column column);
void profile_print_text(FILE *file, const struct profile *profile, size_t limit);
void profile_print_json(FILE *file, const struct profile *profile, size_t limit);
void profile_print_folded(FILE *file, const struct table *table, size_t limit);

#endif /* PROFILE_PROFILE_H */
