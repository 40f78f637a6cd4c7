/* SPDX-License-Identifier: MIT */
/*
 * Sums, estimates and statistics over sets and runs. Include <barepmu.h>, not this.
 *
 * A series or a total has no lock: while one thread changes it, no other may use it.
 */
#ifndef BAREPMU_STATISTICS_H
#define BAREPMU_STATISTICS_H

#include <stddef.h>
#include <stdint.h>

#include <linux/barepmu.h>

#ifdef __cplusplus
extern "C" {
#endif

struct barepmu;

/* A list of figures, such as one count from each run. The calls that read one take NULL as empty. */
struct barepmu_series;

/**
 * struct barepmu_summary - the statistics of a series; all zero for an empty one
 * @length: the number of figures
 * @min: the least
 * @max: the greatest
 * @median: the median, rounded to the nearest whole number
 * @mean: the mean, rounded in the same way
 * @median_rest: the exact median less @median; a double could not hold the whole of a large count
 * @mean_rest: the exact mean less @mean
 * @deviation: the sample standard deviation, or 0 for a single figure
 */
struct barepmu_summary {
	uint64_t length;
	uint64_t min;
	uint64_t max;
	uint64_t median;
	uint64_t mean;
	double median_rest;
	double mean_rest;
	double deviation;
};

#define BAREPMU_SUMMARY_SIZE_VER0 64

/* Returns an empty series to give to barepmu_series_free(), which accepts NULL. */
struct barepmu_series *barepmu_series_new(void);
void barepmu_series_free(struct barepmu_series *series);
int barepmu_series_add(struct barepmu_series *series, uint64_t figure);
size_t barepmu_series_length(const struct barepmu_series *series);
/* The figures stay in the order in which they were added. An index out of range gives 0. */
uint64_t barepmu_series_figure(const struct barepmu_series *series, size_t index);
/* @size is sizeof(*@summary). */
int barepmu_series_summarize(const struct barepmu_series *series, struct barepmu_summary *summary,
			     size_t size);

/* A gap is a reason why an event can be off the counters while its target runs. */
#define BAREPMU_GAP_TURNS (1U << 0) /* Its group takes turns with others. */
#define BAREPMU_GAP_CORE_TYPE (1U << 1) /* Some cores of a hybrid CPU cannot count it. */
#define BAREPMU_GAP_CONFINED (1U << 2) /* See BAREPMU_STATUS_CONFINED. */
#define BAREPMU_GAP_GUEST (1U << 3) /* See BAREPMU_STATUS_GUEST. */

/**
 * barepmu_read_gaps() - the reasons why each event of a set may have missed time
 * @set: the set
 * @status: the status that barepmu_read_values() gave with the counts
 * @gaps: room for one word of BAREPMU_GAP_* for each event
 *
 * Return: 0 or a negative errno.
 */
int barepmu_read_gaps(const struct barepmu *set, uint32_t status, uint32_t *gaps);

/*
 * What one event counted. A run is the sum of the values that are added before it is ended, such as
 * those of several CPUs or threads. Each run that counted the event adds a figure to a series.
 */
struct barepmu_total;

/* This flag of barepmu_total_new() leaves the counts of events that took turns unscaled. */
#define BAREPMU_TOTAL_UNSCALED (1U << 0)

/* The event was on no counter in any run, so there is no count. */
#define BAREPMU_RESULT_NOT_COUNTED (1U << 0)
/* The event took turns, and its count is scaled up to the whole time. */
#define BAREPMU_RESULT_ESTIMATED (1U << 1)
/* The event missed time, and its count is not scaled. */
#define BAREPMU_RESULT_PARTIAL (1U << 2)
/* The estimate rests on too little to be relied on; barepmu_total_new(3) has the rule. */
#define BAREPMU_RESULT_ROUGH (1U << 3)

/**
 * struct barepmu_result - what a total comes to
 * @count: the mean of the runs that counted the event, rounded
 * @runs: the number of runs, whether they counted it or not
 * @sum: the unscaled counts and the times, summed over all the runs
 * @flags: BAREPMU_RESULT_*; 0 for an exact count
 * @gaps: the BAREPMU_GAP_* of those values that missed time
 */
struct barepmu_result {
	uint64_t count;
	uint64_t runs;
	struct barepmu_value sum;
	uint32_t flags;
	uint32_t gaps;
};

#define BAREPMU_RESULT_SIZE_VER0 48

/* Returns an empty total to give to barepmu_total_free(), which accepts NULL. */
struct barepmu_total *barepmu_total_new(unsigned int flags);
void barepmu_total_free(struct barepmu_total *total);
/* Adds to the current run. @gaps is the event's word from barepmu_read_gaps(). */
int barepmu_total_add(struct barepmu_total *total, const struct barepmu_value *value,
		      uint32_t gaps);
/* Ends the current run and begins the next. After -ENOMEM the run is still open. */
int barepmu_total_end_run(struct barepmu_total *total);
/* This covers the runs that have been ended. @size is sizeof(*@result). */
int barepmu_total_result(const struct barepmu_total *total, struct barepmu_result *result,
			 size_t size);
/* Returns the count of each run that counted the event. The series lives as long as @total. */
const struct barepmu_series *barepmu_total_series(const struct barepmu_total *total);

#ifdef __cplusplus
}
#endif

#endif /* BAREPMU_STATISTICS_H */
