/* SPDX-License-Identifier: MIT */
/* libpfm4's tables. Only pfm.c calls libpfm4, and only pfm_source.c gives its answers a meaning. */
#ifndef BPMU_EVENTS_PFM_H
#define BPMU_EVENTS_PFM_H

#include <barepmu/events.h>

#include "processor.h"

struct bpmu_pfm_table {
	const char *name;
	int first; /* This is libpfm4's index of its first row. */
	bool borrowed; /* It is that of a relative whose offcore responses differ. */
};

/* A row is one event of a table. It has its masks and terms only while it is loaded. */
struct bpmu_pfm_row {
	int index;
	const char *name, *description, *same_as;
	unsigned int nr_masks;
	struct barepmu_word *masks;
	const char **masks_same_as;
	uint64_t terms; /* This has a bit for each term that it takes and some others do not. */
};

/* Returns a lasting copy of @name if libpfm4 has a core table of that name, or else NULL. */
const char *bpmu_pfm_known(const char *name);
/* Finds the table for one core type, and returns whether there is one. */
bool bpmu_pfm_open(const struct bpmu_processor *cpu, unsigned int type,
		   struct bpmu_pfm_table *table);
/* Goes from a zeroed @row to the first, or from any other to the next. */
bool bpmu_pfm_next(const struct bpmu_pfm_table *table, struct bpmu_pfm_row *row);
bool bpmu_pfm_find(const struct bpmu_pfm_table *table, const char *name, struct bpmu_pfm_row *row);
/* Returns 0 or -ENOMEM. */
int bpmu_pfm_row_load(struct bpmu_pfm_row *row);
void bpmu_pfm_row_unload(struct bpmu_pfm_row *row);

/*
 * Gives libpfm4's two @words for "EVENT:MASK...". It returns 0, -ENOMEM, -EINVAL if the masks do not
 * go together, or -EPERM if libpfm4 cannot be made to encode for a CPU that it has not detected.
 */
int bpmu_pfm_encode(const struct bpmu_pfm_table *table, const char *text, uint64_t *words);

#endif /* BPMU_EVENTS_PFM_H */
