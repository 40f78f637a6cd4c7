/* SPDX-License-Identifier: MIT */
/* A known event is one whose count in the known loop shows whether a counter works. */
#ifndef DOCTOR_KNOWN_EVENT_H
#define DOCTOR_KNOWN_EVENT_H

#include "loop.h"

struct known_event {
	const char *name;
	bool exact; /* It counts instructions. Any other is only known to grow with the loop. */
};

/* Returns the range for what @known counts more in the long loop than in the short one. */
static inline struct range expected_growth(const struct known_event *known)
{
	return known->exact ? close_to(EXTRA_INSTRUCTIONS) : at_least(1);
}

#endif /* DOCTOR_KNOWN_EVENT_H */
