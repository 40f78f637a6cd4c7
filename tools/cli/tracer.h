/* SPDX-License-Identifier: MIT */
/* Opening a set on another task with the rights of its ptracer. */
#ifndef TRACER_H
#define TRACER_H

#include <barepmu.h>

/*
 * This is barepmu_open_events(), but a caller who is refused the task tries again as its ptracer.
 * The task is never stopped.
 */
struct barepmu *tracer_open(const struct barepmu_events *events,
			    const struct barepmu_options *options, struct barepmu_error *error);

#endif /* TRACER_H */
