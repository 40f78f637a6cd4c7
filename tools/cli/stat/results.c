// SPDX-License-Identifier: MIT
/* Sums, estimates and statistics. On x86-64 a long double holds any 64-bit count exactly. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "stat.h"

void value_add(struct barepmu_value *sum, const struct barepmu_value *value)
{
	sum->count += value->count;
	sum->time_enabled += value->time_enabled;
	sum->time_running += value->time_running;
}

static uint64_t to_count(long double value)
{
	return value < (long double)UINT64_MAX ? (uint64_t)roundl(value) : UINT64_MAX;
}

void series_add(struct series *series, uint64_t value)
{
	/* The room doubles whenever the length is a power of two. */
	if (!(series->nr & (series->nr - 1)))
		series->values = cli_realloc(series->values, 2 * series->nr, sizeof(value));
	series->values[series->nr++] = value;
}

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

struct summary series_summary(const struct series *series)
{
	long double above = 0, squares = 0;
	uint64_t *sorted, lower, upper;
	struct summary summary = {};
	size_t nr = series->nr;

	if (!nr)
		return summary;
	sorted = memcpy(cli_calloc(nr, sizeof(*sorted)), series->values, nr * sizeof(*sorted));
	qsort(sorted, nr, sizeof(*sorted), by_value);
	summary.min = sorted[0];
	summary.max = sorted[nr - 1];
	lower = sorted[(nr - 1) / 2];
	upper = sorted[nr / 2];
	summary.median = lower + (upper - lower) / 2.0L;

	for (size_t i = 0; i < nr; i++)
		above += sorted[i] - summary.min;
	summary.mean = summary.min + above / nr;
	summary.rounded_mean = to_count(summary.mean);
	for (size_t i = 0; i < nr; i++)
		squares += (sorted[i] - summary.mean) * (sorted[i] - summary.mean);
	if (nr > 1)
		summary.deviation = sqrtl(squares / (nr - 1));
	if (summary.max)
		summary.percent = 100 * summary.deviation / summary.mean;
	free(sorted);
	return summary;
}

static struct row *find_row(struct session *session, const struct identity *who)
{
	struct results *results = &session->results;
	size_t place = results->nr_rows;

	while (place && results->rows[place - 1].who.id >= who->id)
		place--;
	if (place < results->nr_rows && results->rows[place].who.id == who->id)
		return &results->rows[place];

	results->rows = cli_realloc(results->rows, results->nr_rows + 1, sizeof(struct row));
	memmove(&results->rows[place + 1], &results->rows[place],
		(results->nr_rows++ - place) * sizeof(struct row));
	results->rows[place].who = *who;
	results->rows[place].cells = cli_calloc(session->schedule.nr_events, sizeof(struct cell));
	return &results->rows[place];
}

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now > before ? now - before : 0;
}

static struct barepmu_value since(const struct reading *before, const struct source *now, size_t i)
{
	const struct source *old = reading_find(before, now->who.id);
	struct barepmu_value value = now->values[i];

	if (old) {
		value.count = growth(old->values[i].count, value.count);
		value.time_enabled = growth(old->values[i].time_enabled, value.time_enabled);
		value.time_running = growth(old->values[i].time_running, value.time_running);
	}
	return value;
}

/* Only a wait for its turn is made up for, not time on a CPU that cannot count the event. */
static bool is_scaled(const struct session *session, size_t event)
{
	return session->multiplexed && !session->options.unscaled &&
	       !session->schedule.events[event].core_types;
}

/*
 * Each source is scaled by its own times, since one CPU's rate says little about another's. Only a
 * source that never got its turn is taken to be like the rest.
 */
static void add_row(struct session *session, const struct pass *pass, const struct identity *who,
		    const struct reading *before, const struct source *sources, size_t nr_sources)
{
	struct row *row = find_row(session, who);

	for (size_t i = 0; i < pass->nr_events; i++) {
		long double estimate = 0;
		struct cell *cell = &row->cells[pass->events[i]];
		struct barepmu_value sum = {};
		uint64_t covered = 0;

		for (size_t source = 0; source < nr_sources; source++) {
			struct barepmu_value value = since(before, &sources[source], i);

			value_add(&sum, &value);
			if (!value.time_running)
				continue;
			estimate += (long double)value.count * value.time_enabled /
				    value.time_running;
			covered += value.time_enabled;
		}

		cell->runs++;
		value_add(&cell->value, &sum);
		if (!sum.time_running)
			continue;
		if (sum.time_running < sum.time_enabled && is_scaled(session, pass->events[i]))
			sum.count = to_count(estimate * sum.time_enabled / covered);
		series_add(&cell->counts, sum.count);
	}
}

void results_add(struct session *session, const struct pass *pass, const struct reading *before,
		 const struct reading *now)
{
	session->results.missed_threads += growth(before->missed_threads, now->missed_threads);
	session->results.setuid_threads += growth(before->setuid_threads, now->setuid_threads);
	if (session->options.rows == ROWS_TOTAL) {
		add_row(session, pass, &(struct identity){}, before, now->sources, now->nr_sources);
		return;
	}
	for (size_t i = 0; i < now->nr_sources; i++) {
		const struct source *source = &now->sources[i];

		/* Or each interval would list every thread that has ever lived. */
		if (session->options.rows == ROWS_THREAD && session->options.interval_ms &&
		    !since(before, source, 0).time_enabled)
			continue;
		add_row(session, pass, &source->who, before, source, 1);
	}
}

size_t results_nr_lines(const struct session *session)
{
	return session->results.nr_rows * session->schedule.nr_events;
}

struct line results_line(const struct session *session, size_t index)
{
	const struct row *row = &session->results.rows[index / session->schedule.nr_events];
	size_t event = index % session->schedule.nr_events;
	const struct cell *cell = &row->cells[event];
	struct line line = {
		.who = &row->who,
		.event = &session->schedule.events[event],
		.counts = &cell->counts,
		.summary = series_summary(&cell->counts),
	};
	uint64_t missed = growth(cell->value.time_running, cell->value.time_enabled);

	if (cell->runs) {
		line.value.count = to_count((long double)cell->value.count / cell->runs);
		line.value.time_running = howmany(cell->value.time_running, cell->runs);
		line.value.time_enabled = line.value.time_running + howmany(missed, cell->runs);
	}
	if (cell->counts.nr) {
		line.estimated = missed && is_scaled(session, event);
		line.partial = missed && !line.estimated;
		metrics_derive(session, row, event, &line);
	}
	return line;
}

void results_clear(struct session *session)
{
	struct results *results = &session->results;

	for (size_t i = 0; i < results->nr_rows; i++) {
		for (size_t event = 0; event < session->schedule.nr_events; event++)
			free(results->rows[i].cells[event].counts.values);
		free(results->rows[i].cells);
	}
	free(results->rows);
	free(results->elapsed.values);
	free(results->user.values);
	free(results->system.values);
	*results = (struct results){};
}
