/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up records, given to the code of barepmu record as the module would give them. */
#ifndef SELFTESTS_SCENE_H
#define SELFTESTS_SCENE_H

#include "../../tools/cli/profile/recorder.h"

#define SCENE_PERIOD 1000

enum scene_event {
	SCENE_CYCLES,
	SCENE_LOADS, /* load latency */
	SCENE_EVENTS
};

/* Each record takes @pid, @tid, @time and @event from here, and advances the time. */
struct scene {
	struct recorder recorder;
	int32_t pid;
	int32_t tid;
	uint64_t time;
	enum scene_event event;
	uint64_t period;
	uint32_t latency;
};

/* The events are "cycles:u" and "loads:pp". Each returns 0 or an errno. */
int scene_start(struct scene *scene, int fd, bool chains);
int scene_finish(struct scene *scene);

void scene_name(struct scene *scene, const char *name, bool exec);
void scene_map(struct scene *scene, uint64_t start, uint64_t length, uint64_t offset,
	       const char *path);
/* The caller's own mapping that holds @address; under the name @path, if that is not NULL. */
void scene_map_own(struct scene *scene, uint64_t address, const char *path);
/* Goes on as the child. */
void scene_fork(struct scene *scene, int32_t pid, int32_t tid);
/* @frames start at the sampled address. Those in the upper half are the kernel's. */
void scene_stack(struct scene *scene, const uint64_t *frames, size_t nr);
void scene_samples(struct scene *scene, uint64_t ip, size_t nr);

#endif /* SELFTESTS_SCENE_H */
