/* SPDX-License-Identifier: MIT */
/* Putting items into the fewest bins, when only an oracle knows what may share a bin. */
#ifndef BPMU_PACKING_H
#define BPMU_PACKING_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/barepmu.h>

/**
 * struct bpmu_packing - the problem and its answer
 * @nr_items: at most BAREPMU_MAX_EVENTS. Each fits in a bin alone, and the search is shortest if
 *	the most demanding come first.
 * @at_least: no answer has fewer bins, so the search ends when it gets there
 * @budget: the most questions to ask in bettering the first answer
 * @fits: says whether the items whose entry in @bins is @bin may share it
 * @context: is passed to @fits
 * @bins: receives the bin of each item; bins are numbered from 0
 * @nr_bins: receives the number of bins
 */
struct bpmu_packing {
	size_t nr_items;
	size_t at_least;
	size_t budget;
	bool (*fits)(void *context, const size_t *bins, size_t bin);
	void *context;
	size_t *bins;
	size_t nr_bins;
};

/* Returns false if the budget ran out, so that fewer bins might do. */
bool bpmu_packing_solve(struct bpmu_packing *packing);

#endif /* BPMU_PACKING_H */
