/* SPDX-License-Identifier: MIT */
/* A probe is an event whose count in the known loop shows whether a counter works. */
#ifndef DOCTOR_PROBE_H
#define DOCTOR_PROBE_H

#include "loop.h"

struct probe {
	const char *event;
	bool exact; /* It counts instructions. Any other is only known to grow with the loop. */
};

/* Returns the range for what @probe counts more in the long loop than in the short one. */
static inline struct range probe_range(const struct probe *probe)
{
	return probe->exact ? close_to(EXTRA_INSTRUCTIONS) : at_least(1);
}

#endif /* DOCTOR_PROBE_H */
