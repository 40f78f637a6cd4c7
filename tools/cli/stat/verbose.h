/* SPDX-License-Identifier: MIT */
/* What was programmed, and on which counter, for --verbose. */
#ifndef STAT_VERBOSE_H
#define STAT_VERBOSE_H

#include "schedule.h"

/* Fills in the codes of a pass from an open set of it, once. With @show, they go to stderr too. */
void verbose_describe(struct schedule *schedule, size_t pass, const struct barepmu *set, bool show);

#endif /* STAT_VERBOSE_H */
