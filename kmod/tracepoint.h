/* SPDX-License-Identifier: GPL-2.0 */
/* Handlers for the kernel's tracepoints, which stay registered while they have users. */
#ifndef BAREPMU_TRACEPOINT_H
#define BAREPMU_TRACEPOINT_H

#include <linux/build_bug.h>

struct bpmu_tracepoint {
	const char *name;
	void *handler;
	struct tracepoint *found;
	unsigned int users;
};

/*
 * A kernel with control-flow integrity oopses when it calls a handler whose type is not exactly the
 * tracepoint's. So this checks @fn against the tracepoint's declaration, which the caller includes.
 */
#define BPMU_TRACEPOINT(point, fn)                                                         \
	{                                                                                  \
		.name = #point, .handler = fn,                                             \
		.users = BUILD_BUG_ON_ZERO(!__same_type(check_trace_callback_type_##point, \
							void(typeof(&(fn)))))              \
	}

struct tracepoint *bpmu_tracepoint_find(const char *name);
int bpmu_tracepoints_get(struct bpmu_tracepoint *points, unsigned int nr);
void bpmu_tracepoints_put(struct bpmu_tracepoint *points, unsigned int nr);

#endif /* BAREPMU_TRACEPOINT_H */
