/* SPDX-License-Identifier: MIT */
/* What lies behind a series, so that a total can hold one. */
#ifndef BPMU_SERIES_H
#define BPMU_SERIES_H

#include <barepmu/statistics.h>

/* All zero is an empty series. */
struct barepmu_series {
	uint64_t *figures;
	size_t length;
	__uint128_t sum;
};

/* Returns the rounded mean, or 0 for an empty series. */
uint64_t bpmu_series_mean(const struct barepmu_series *series);

#endif /* BPMU_SERIES_H */
