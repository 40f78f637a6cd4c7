/* SPDX-License-Identifier: MIT */
/* The sampled machine's threads and mappings, as they were at one time. */
#ifndef PROFILE_MACHINE_H
#define PROFILE_MACHINE_H

#include "reader.h"
#include "symbols.h"

/* Set the first two fields and zero the rest. */
struct machine {
	const struct reader *reader;
	struct symbols *symbols;
	void *tasks;
};

/* Moves on by one record. They must come in the order of time. */
void machine_apply(struct machine *machine, const struct decoded *entry);
/* A name of symbols_name(), or NULL. */
const char *machine_thread_name(struct machine *machine, int32_t pid, int32_t tid);
/* @pid is KERNEL_PID for an address in the kernel. */
struct location machine_locate(struct machine *machine, int32_t pid, uint64_t address);
void machine_free(struct machine *machine);

#endif /* PROFILE_MACHINE_H */
