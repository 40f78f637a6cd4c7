// SPDX-License-Identifier: MIT
/* The search is by branch and bound, and its first descent is first fit. */
#include <stdint.h>
#include <string.h>

#include "packing.h"

#define UNPLACED SIZE_MAX

struct search {
	struct bpmu_packing *packing;
	size_t bins[BAREPMU_MAX_EVENTS];
	size_t asked;
	bool gave_up;
};

static bool may_share(struct search *search, size_t bin)
{
	struct bpmu_packing *packing = search->packing;

	if (packing->nr_bins != UNPLACED && search->asked++ >= packing->budget) {
		search->gave_up = true;
		return false;
	}
	return packing->fits(packing->context, search->bins, bin);
}

static void place(struct search *search, size_t item, size_t used)
{
	struct bpmu_packing *packing = search->packing;

	if (item == packing->nr_items) {
		memcpy(packing->bins, search->bins, item * sizeof(*search->bins));
		packing->nr_bins = used;
		return;
	}
	/* Empty bins are alike, so only one of them is tried. */
	for (size_t bin = 0; bin <= used; bin++) {
		size_t needed = used + (bin == used);

		if (needed >= packing->nr_bins || packing->nr_bins <= packing->at_least ||
		    search->gave_up)
			break;
		search->bins[item] = bin;
		if (bin == used || may_share(search, bin))
			place(search, item + 1, needed);
	}
	search->bins[item] = UNPLACED;
}

bool bpmu_packing_solve(struct bpmu_packing *packing)
{
	struct search search = { .packing = packing };

	for (size_t item = 0; item < packing->nr_items; item++)
		search.bins[item] = UNPLACED;
	packing->nr_bins = UNPLACED;
	place(&search, 0, 0);
	return !search.gave_up;
}
