/* SPDX-License-Identifier: GPL-2.0 */
/* Handlers for the kernel's tracepoints, which stay registered while they have users. */
#ifndef BAREPMU_TRACEPOINT_H
#define BAREPMU_TRACEPOINT_H

struct bpmu_tracepoint {
	const char *name;
	void *handler;
	struct tracepoint *found;
	unsigned int users;
};

struct tracepoint *bpmu_tracepoint_find(const char *name);
int bpmu_tracepoints_get(struct bpmu_tracepoint *points, unsigned int nr);
void bpmu_tracepoints_put(struct bpmu_tracepoint *points, unsigned int nr);

#endif /* BAREPMU_TRACEPOINT_H */
