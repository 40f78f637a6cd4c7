// SPDX-License-Identifier: GPL-2.0
/* barepmu as a program uses it, through the library. */
#include <barepmu.h>
#include <err.h>

#include "bench.h"

/* By their number of events. */
static struct barepmu_events *lists[BENCH_EVENTS + 1];

void resolve_events(void)
{
	const char *names = on_pentium4 ? "instructions,cycles,branches,x87_fp_uop:all" :
					  "instructions,cycles,branches,cache-misses";
	struct barepmu_error error;

	lists[BENCH_EVENTS] = barepmu_events_parse(names, NULL, 0, &error);
	if (!lists[BENCH_EVENTS])
		errx(EXIT_BROKEN, "%s\n%s", error.message, error.remedy);
	for (int nr = 1; nr < BENCH_EVENTS; nr++)
		lists[nr] = barepmu_events_select(lists[BENCH_EVENTS], NULL, nr);
}

static void *open_set(const struct request *request)
{
	struct barepmu_options options = {
		.size = sizeof(options),
		.flags = request->inherit ? BAREPMU_SET_INHERIT : 0,
		.period = request->period,
	};
	struct barepmu_error error;
	struct barepmu *set;

	set = barepmu_open_events(lists[request->nr_events], &options, &error);
	if (!set)
		errx(EXIT_BROKEN, "%s\n%s", error.message, error.remedy);
	return set;
}

static void close_set(void *set)
{
	barepmu_close(set);
}

static int start(void *set)
{
	return barepmu_start(set);
}

static int stop(void *set)
{
	return barepmu_stop(set);
}

static int read_inline(void *set, uint64_t *values)
{
	return barepmu_read(set, values);
}

static int read_by_ioctl(void *set, uint64_t *values)
{
	struct barepmu_value answers[BENCH_EVENTS];
	int err = barepmu_read_values(set, answers, NULL);

	values[0] = answers[0].count;
	return err;
}

static unsigned long take_samples(void *set)
{
	const struct barepmu_record *record;
	unsigned long samples = 0;

	while ((record = barepmu_next_record(set)))
		samples += record->type == BAREPMU_RECORD_SAMPLE;
	return samples;
}

const struct tool barepmu_tool = {
	.name = "barepmu",
	.open = open_set,
	.close = close_set,
	.start = start,
	.stop = stop,
	.read_in_user_space = read_inline,
	.read_by_system_call = read_by_ioctl,
	.take_samples = take_samples,
};
