/* SPDX-License-Identifier: MIT */
/* A replay follows a file's records, and so knows each thread's name and mappings at each sample. */
#ifndef PROFILE_REPLAY_H
#define PROFILE_REPLAY_H

#include "reader.h"
#include "symbols.h"

/* Set the first two fields and zero the rest. */
struct replay {
	const struct reader *reader;
	struct symbols *symbols;
	void *tasks;
};

/* Takes the next record into account. Records must come in the order of time. */
void replay_apply(struct replay *replay, const struct decoded *entry);
/* Returns the thread's name as symbols_name() keeps it, or NULL if it is unknown. */
const char *replay_thread_name(struct replay *replay, int32_t pid, int32_t tid);
/* @pid is KERNEL_PID for an address in the kernel. */
struct location replay_locate(struct replay *replay, int32_t pid, uint64_t address);
void replay_free(struct replay *replay);

#endif /* PROFILE_REPLAY_H */
