/* SPDX-License-Identifier: GPL-2.0 */
/* Turns fractional rates into whole events, in the same way on every run of a program. */
#ifndef LAB_STRETCH_H
#define LAB_STRETCH_H

#include "rate.h"

/* This is what has retired since the stretch began, modulo RATE_ONE. */
struct stretch {
	uint32_t retired[TALLY_FIELDS];
};

bool rate_needs_stretch(const struct rate *rate);
uint64_t stretch_events(const struct stretch *stretch, const struct rate *rate, uint64_t retired);
uint64_t stretch_safe_insns(const struct stretch *stretch, const struct rate *rate,
			    uint64_t events);
void stretch_extend(struct stretch *stretch, uint64_t retired);

void stretch_suspend(const struct stretch *stretch, const CPUX86State *env);
void stretch_resume(struct stretch *stretch, const CPUX86State *env);

#endif
