/* SPDX-License-Identifier: MIT */
/* What is behind the handle. */
#ifndef BPMU_SET_H
#define BPMU_SET_H

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/syscall.h>

#include <barepmu.h>

#include "error.h"

struct bpmu_ring_reader {
	struct barepmu_ring *shared; /* The mapping of the ring, or NULL unless the set samples. */
	size_t length; /* The length of that mapping. */
	uint64_t next; /* The end of the record that the caller holds. */
	void *whole; /* A record that wraps around the ring is put together here. */
	size_t largest; /* No record is longer than this, which is the size of that buffer. */
};

/* The first of three adjacent mappings; then come the gate and the module's page. */
struct barepmu {
	uint64_t series; /* atomic; changes at each reset */
	uint64_t id; /* never reused */
	int fd;
	int32_t tid; /* of the target thread */
	uint32_t nr_events;
	uint32_t page_length;
	struct barepmu_options options;
	struct barepmu_events *events;
	struct barepmu_placement *placements;
	struct bpmu_ring_reader ring;

	bool own_clone; /* its owner has asked for a clone; only the owner touches this */
	struct barepmu *parent; /* of a clone; it outlives the clone */

	LIST_ENTRY(barepmu) link; /* of a clone; under clone.c's lock */
};

/* All zero in a forked child. */
struct bpmu_gate {
	uint64_t owner; /* the token of the thread that may read the page in place of an ioctl */
	bool opened_here; /* so the page and the ring are mapped */
};

static inline struct bpmu_gate *bpmu_gate(const struct barepmu *set)
{
	return (struct bpmu_gate *)((uintptr_t)set + BAREPMU_AT_OWNER);
}

/* Returns a negative errno, and leaves errno alone for the sake of signal handlers. */
static inline int bpmu_ioctl(int fd, unsigned int request, void *argument)
{
	long result = SYS_ioctl;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(fd), "S"(request), "d"(argument)
			 : "rcx", "r11", "memory");
	return result;
}

/* The difference, or 0 if it would be negative. */
static inline uint64_t bpmu_excess(uint64_t value, uint64_t base)
{
	return value > base ? value - base : 0;
}

static inline bool bpmu_at_fault(const struct barepmu_refusal *refusal, size_t event)
{
	return refusal->events[event / 64] >> event % 64 & 1;
}

/* events/list.c */
int bpmu_events_pinned(const struct barepmu_events *events);

/* set.c */
void bpmu_release(struct barepmu *set);

/* configure.c */
int bpmu_copy_options(struct barepmu_options *to, const struct barepmu_options *from,
		      struct barepmu_error *error);
int bpmu_configure(const struct barepmu_events *events, const struct barepmu_options *options,
		   struct barepmu_placement *placements, size_t placement_size,
		   struct barepmu_config *config, struct barepmu_error *error);

/* alternatives.c */
/* These say what the module answered when it was asked about variants of a refused event. */
#define BPMU_PP_WOULD_DO (1U << 0) /* It lacks only the even spread that :ppp asks for. */
#define BPMU_THREAD_WOULD_DO (1U << 1) /* It can be precise on a thread, but not on a CPU. */
#define BPMU_ONLY_PRECISE (1U << 2) /* It is refused without :p too. */

unsigned int bpmu_try_alternatives(int fd, const struct barepmu_config *refused,
				   const struct barepmu_event *events);

/* refusal.c */
int bpmu_explain_device(int code, struct barepmu_error *error);
int bpmu_explain_refusal(int code, const struct barepmu_config *config,
			 const struct barepmu_events *events, unsigned int findings,
			 struct barepmu_error *error);

/* ring.c */
int bpmu_ring_open(struct barepmu *set, uint32_t pages, struct barepmu_error *error);
void bpmu_ring_close(struct barepmu *set);

/* clone.c */
void bpmu_close_clones(const struct barepmu *parent);

#endif /* BPMU_SET_H */
