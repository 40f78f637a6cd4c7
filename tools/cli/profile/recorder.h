/* SPDX-License-Identifier: MIT */
/* Turns the module's records into those of a perf.data file. */
#ifndef PROFILE_RECORDER_H
#define PROFILE_RECORDER_H

#include <sys/stat.h>

#include "sample.h"
#include "segments.h"

#define RECORDER_KNOWN_FILES 512

/* A build id is remembered together with the state of the file that it came from. */
struct known_file {
	dev_t device;
	ino_t inode;
	struct timespec changed;
	struct build_id id;
	struct segments segments; /* These are read only if the samples have stacks. */
};

struct recorder {
	struct writer writer;
	struct recording recording;
	struct build_id vdso;
	struct known_file known[RECORDER_KNOWN_FILES];
};

/* Returns 0 or an errno, like writer_start(). End with writer_flush() and writer_free(). */
int recorder_start(struct recorder *recorder, int fd, const struct recording *recording);
/* Describes the running kernel and its modules. Returns whether their addresses were readable. */
bool recorder_add_kernel(struct recorder *recorder);
void recorder_add(struct recorder *recorder, const struct barepmu_record *record);
/* Notes that so many more records were lost, and so many more pauses made, before @time. */
void recorder_add_losses(struct recorder *recorder, uint64_t time, uint64_t lost,
			 uint64_t throttles);

#endif /* PROFILE_RECORDER_H */
