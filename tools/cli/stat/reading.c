// SPDX-License-Identifier: MIT
/* Reading the open sets, whole or thread by thread. */
#include <errno.h>
#include <string.h>

#include "stat.h"

static struct source *add_source(struct reading *reading, int id, size_t nr_events)
{
	struct source *source = &reading->sources[reading->nr_sources++];

	*source = (struct source){ .who.id = id };
	source->values = cli_calloc(nr_events, sizeof(*source->values));
	return source;
}

static void make_room(struct reading *reading, size_t more)
{
	reading->sources = cli_realloc(reading->sources, reading->nr_sources + more,
				       sizeof(struct source));
}

static int read_threads(struct reading *reading, const struct barepmu *set, size_t nr_events)
{
	struct barepmu_thread *threads;
	struct barepmu_value *values;
	int nr = barepmu_read_threads(set, &threads, &values);

	if (nr < 0)
		return nr;
	make_room(reading, nr);
	for (int i = 0; i < nr; i++) {
		struct source *source = add_source(reading, threads[i].tid, nr_events);

		source->who.pid = threads[i].pid;
		memcpy(source->who.comm, threads[i].comm, sizeof(threads[i].comm));
		memcpy(source->values, &values[i * nr_events], nr_events * sizeof(*values));
	}
	free(threads);
	free(values);
	return 0;
}

static int read_set(struct reading *reading, const struct target_set *open, size_t nr_events,
		    bool by_thread)
{
	struct barepmu_read detail = { .size = sizeof(detail) };
	struct source *whole;
	int err;

	make_room(reading, 1);
	whole = add_source(reading, open->id, nr_events);
	err = barepmu_read_values(open->set, whole->values, &detail);
	if (err)
		return err;
	if (detail.status & BAREPMU_STATUS_INTERFERENCE)
		return -EIO;
	reading->missed_threads += detail.missed_threads;
	reading->setuid_threads += detail.setuid_threads;
	if (!by_thread)
		return 0;

	free(whole->values);
	reading->nr_sources--;
	return read_threads(reading, open->set, nr_events);
}

static int by_id(const void *a, const void *b)
{
	return ((const struct source *)a)->who.id - ((const struct source *)b)->who.id;
}

/* The kernel reuses thread ids, and a row is all that one id did. */
static void merge_namesakes(struct reading *reading, size_t nr_events)
{
	size_t kept = 0;

	for (size_t i = 0; i < reading->nr_sources; i++) {
		struct source *source = &reading->sources[i];

		if (!kept || reading->sources[kept - 1].who.id != source->who.id) {
			reading->sources[kept++] = *source;
			continue;
		}
		for (size_t event = 0; event < nr_events; event++)
			value_add(&reading->sources[kept - 1].values[event],
				  &source->values[event]);
		free(source->values);
	}
	reading->nr_sources = kept;
}

int reading_take(struct reading *reading, const struct session *session, const struct pass *pass)
{
	const struct target *target = &session->target;
	int err = 0;

	*reading = (struct reading){};
	make_room(reading, 0);
	for (size_t i = 0; i < target->nr_sets && !err; i++)
		err = read_set(reading, &target->sets[i], pass->nr_events,
			       session->options.rows == ROWS_THREAD);
	if (err == -EIO) {
		cli_error(
			"something else wrote to the counters during the run, so the counts are wrong");
		cli_hint(
			"stop perf, the NMI watchdog and other users of the PMU; barepmu doctor looks for them");
	} else if (err) {
		cli_error("cannot read the counts: %s", strerror(-err));
	}
	if (err) {
		reading_free(reading);
		return EXIT_FAILURE;
	}
	qsort(reading->sources, reading->nr_sources, sizeof(struct source), by_id);
	merge_namesakes(reading, pass->nr_events);
	return 0;
}

const struct source *reading_find(const struct reading *reading, int id)
{
	struct source key = { .who.id = id };

	if (!reading->nr_sources)
		return NULL;
	return bsearch(&key, reading->sources, reading->nr_sources, sizeof(key), by_id);
}

void reading_free(struct reading *reading)
{
	for (size_t i = 0; i < reading->nr_sources; i++)
		free(reading->sources[i].values);
	free(reading->sources);
	*reading = (struct reading){};
}
