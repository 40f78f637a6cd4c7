// SPDX-License-Identifier: MIT
/* Lists of figures and their statistics. */
#include <emmintrin.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "series.h"
#include "sized.h"

struct barepmu_series *barepmu_series_new(void)
{
	return calloc(1, sizeof(struct barepmu_series));
}

void barepmu_series_free(struct barepmu_series *series)
{
	if (series)
		free(series->figures);
	free(series);
}

int barepmu_series_add(struct barepmu_series *series, uint64_t figure)
{
	if (!series)
		return -EINVAL;
	/* The room doubles whenever the length is a power of two. */
	if (!(series->length & (series->length - 1))) {
		uint64_t *more = reallocarray(series->figures, 2 * series->length ?: 1,
					      sizeof(figure));

		if (!more)
			return -ENOMEM;
		series->figures = more;
	}
	series->figures[series->length++] = figure;
	series->sum += figure;
	return 0;
}

size_t barepmu_series_length(const struct barepmu_series *series)
{
	return series ? series->length : 0;
}

uint64_t barepmu_series_figure(const struct barepmu_series *series, size_t index)
{
	return index < barepmu_series_length(series) ? series->figures[index] : 0;
}

uint64_t bpmu_series_mean(const struct barepmu_series *series)
{
	return series->length ? (series->sum + series->length / 2) / series->length : 0;
}

static int by_size(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static int find_ranks(const struct barepmu_series *series, struct barepmu_summary *summary)
{
	size_t length = series->length;
	uint64_t *sorted = calloc(length, sizeof(*sorted));
	uint64_t spread;

	if (!sorted)
		return -ENOMEM;
	memcpy(sorted, series->figures, length * sizeof(*sorted));
	qsort(sorted, length, sizeof(*sorted), by_size);
	summary->min = sorted[0];
	summary->max = sorted[length - 1];
	spread = sorted[length / 2] - sorted[(length - 1) / 2];
	summary->median = sorted[length / 2] - spread / 2;
	summary->median_rest = spread % 2 ? -0.5 : 0;
	free(sorted);
	return 0;
}

/* This is the CPU's own instruction, because sqrt() would make every program link with libm. */
static double square_root(double value)
{
	return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(value)));
}

/* Differences are taken in whole numbers, so that large counts that differ little keep their bits. */
static void find_moments(const struct barepmu_series *series, struct barepmu_summary *summary)
{
	size_t length = series->length;
	double squares = 0;
	__int128 mean;

	summary->mean = bpmu_series_mean(series);
	mean = summary->mean;
	summary->mean_rest = (double)((__int128)series->sum - mean * length) / (double)length;
	for (size_t i = 0; i < length; i++) {
		double difference = (double)(series->figures[i] - mean) - summary->mean_rest;

		squares += difference * difference;
	}
	if (length > 1)
		summary->deviation = square_root(squares / (double)(length - 1));
}

int barepmu_series_summarize(const struct barepmu_series *series, struct barepmu_summary *summary,
			     size_t size)
{
	struct barepmu_summary own = { .length = barepmu_series_length(series) };

	if (!summary || !bpmu_size_is_valid(size, BAREPMU_SUMMARY_SIZE_VER0))
		return -EINVAL;
	if (own.length) {
		int err = find_ranks(series, &own);

		if (err)
			return err;
		find_moments(series, &own);
	}
	bpmu_copy_out(summary, size, &own, sizeof(own));
	return 0;
}
