// SPDX-License-Identifier: MIT
/* Counts more events than there are counters, exactly, by repeating the work for each pass. */
#include <barepmu.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#define RUNS 5
#define DEFAULT_EVENTS "instructions,cycles,branches,branch-misses,cache-references,cache-misses"

/* This retires a million instructions, half of which are branches. */
static void work(void)
{
	unsigned long turns = 500000;

	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(turns) : : "cc");
}

static void count_pass(const struct barepmu_passes *passes, size_t pass,
		       struct barepmu_total **totals)
{
	struct barepmu_read detail = { .size = sizeof(detail) };
	struct barepmu_value values[BAREPMU_MAX_EVENTS];
	uint32_t gaps[BAREPMU_MAX_EVENTS];
	struct barepmu_error error;
	struct barepmu *set = barepmu_open_events(barepmu_passes_events(passes, pass), NULL,
						  &error);

	if (!set)
		errx(1, "%s\n%s", error.message, error.remedy);
	barepmu_start(set);
	work();
	barepmu_stop(set);
	if (barepmu_read_values(set, values, &detail) ||
	    detail.status & BAREPMU_STATUS_INTERFERENCE ||
	    barepmu_read_gaps(set, detail.status, gaps))
		errx(1, "cannot read the counts");

	for (size_t i = 0; i < barepmu_nr_events(set); i++) {
		struct barepmu_total *total = totals[barepmu_passes_index(passes, pass, i)];

		if (barepmu_total_add(total, &values[i], gaps[i]) || barepmu_total_end_run(total))
			errx(1, "out of memory");
	}
	barepmu_close(set);
}

static void print_total(const char *label, const struct barepmu_total *total)
{
	struct barepmu_summary summary;
	struct barepmu_result result;

	if (barepmu_total_result(total, &result, sizeof(result)) ||
	    barepmu_series_summarize(barepmu_total_series(total), &summary, sizeof(summary)))
		errx(1, "out of memory");
	if (result.flags & BAREPMU_RESULT_NOT_COUNTED)
		printf("%s: not counted\n", label);
	else
		printf("%s: min %" PRIu64 ", median %" PRIu64 ", deviation %.1f%s\n", label,
		       summary.min, summary.median, summary.deviation,
		       result.flags & BAREPMU_RESULT_PARTIAL ? " (partial)" : "");
}

int main(int argc, char **argv)
{
	struct barepmu_total *totals[BAREPMU_MAX_EVENTS] = { NULL };
	struct barepmu_passes *passes = NULL;
	struct barepmu_events *events;
	struct barepmu_error error;

	events = barepmu_events_parse(argc > 1 ? argv[1] : DEFAULT_EVENTS, NULL,
				      BAREPMU_PARSE_SPLIT, &error);
	if (events)
		passes = barepmu_passes_plan(events, NULL, &error);
	if (!passes)
		errx(1, "%s\n%s", error.message, error.remedy);
	for (size_t i = 0; i < barepmu_events_count(events); i++)
		totals[i] = barepmu_total_new(0);

	for (int run = 0; run < RUNS; run++)
		for (size_t pass = 0; pass < barepmu_passes_count(passes); pass++)
			count_pass(passes, pass, totals);

	printf("passes: %zu\n", barepmu_passes_count(passes));
	for (size_t i = 0; i < barepmu_events_count(events); i++) {
		print_total(barepmu_events_label(events, i), totals[i]);
		barepmu_total_free(totals[i]);
	}
	barepmu_passes_free(passes);
	barepmu_events_free(events);
	return 0;
}
