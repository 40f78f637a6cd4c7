/* SPDX-License-Identifier: MIT */
/* What was programmed, and on which counter, for --verbose. */
#ifndef STAT_CODES_H
#define STAT_CODES_H

#include "schedule.h"

/* Fills in the codes of a pass from an open set of it, once. With @show, they go to stderr too. */
void codes_describe(struct schedule *schedule, size_t pass, const struct barepmu *set, bool show);

#endif /* STAT_CODES_H */
