/* SPDX-License-Identifier: MIT */
/* Running a schedule: once, repeatedly, in passes, or in intervals. */
#ifndef STAT_RUN_H
#define STAT_RUN_H

#include "output.h"

/*
 * Makes every run and prints the reports. @outcome receives the run whose status the tool passes
 * on. Returns 0, or an exit status after a message.
 */
int run_all(const struct stat_options *options, struct target *target, struct schedule *schedule,
	    struct output *output, struct child *outcome);

#endif /* STAT_RUN_H */
