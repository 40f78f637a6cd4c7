/* SPDX-License-Identifier: MIT */
/* Putting items into the fewest bins, when only an oracle knows what may share a bin. */
#ifndef PACKING_H
#define PACKING_H

#include <stdbool.h>
#include <stddef.h>

/**
 * struct packing - the problem and its answer
 * @nr_items: each fits a bin alone; the search is shortest with the most demanding first
 * @at_least: no answer has fewer bins; the search ends when it gets there
 * @budget: the most questions to ask in bettering the first answer
 * @fits: whether the items whose entry in @bins is @bin may share it
 * @context: for @fits
 * @bins: out, for each item; bins are numbered from 0
 * @nr_bins: out
 */
struct packing {
	size_t nr_items;
	size_t at_least;
	size_t budget;
	bool (*fits)(void *context, const size_t *bins, size_t bin);
	void *context;
	size_t *bins;
	size_t nr_bins;
};

/* Returns false if the budget ran out, so that fewer bins might do. */
bool packing_solve(struct packing *packing);

#endif /* PACKING_H */
