/* SPDX-License-Identifier: MIT */
/* The "did you mean" of an error message. */
#ifndef BPMU_EVENTS_NEAREST_H
#define BPMU_EVENTS_NEAREST_H

#include "words.h"

/* This collects the few names that are most like @typed. Its other fields start as zero. */
struct bpmu_nearest {
	const char *typed;
	unsigned int nr;
	struct {
		unsigned int distance;
		char name[2 * MAX_WORD];
	} best[3];
};

/* Considers @name, which is shown as "@event:@name" if @event is not NULL. */
void bpmu_nearest_offer(struct bpmu_nearest *nearest, const char *event, const char *name);
/* Appends "did you mean A or B? ", or nothing. */
void bpmu_nearest_append(const struct bpmu_nearest *nearest, char *text, size_t size);

#endif /* BPMU_EVENTS_NEAREST_H */
