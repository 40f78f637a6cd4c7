/* SPDX-License-Identifier: MIT */
/* This is what lies behind a set's handle, for the files of the library that work on sets. */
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

/*
 * A handle is the first of three adjacent mappings. The owner's page and the module's page follow,
 * so that the inline code finds both at fixed distances from the handle.
 */
struct barepmu {
	uint64_t series; /* This changes at each reset, and is accessed atomically. */
	uint64_t id; /* No other set of the process ever has this number. */
	int fd;
	int32_t tid; /* This is the target thread, or 0 for a CPU. */
	uint32_t nr_events;
	uint32_t page_length;
	struct barepmu_options options;
	struct barepmu_events *events;
	struct barepmu_placement *placements;
	struct bpmu_ring_reader ring;

	bool own_clone; /* The owner has asked for a clone. Only the owner touches this. */
	struct barepmu *parent; /* A clone was made from this set, which outlives it. */

	LIST_ENTRY(barepmu) link; /* A clone is in the list of clone.c, under that file's lock. */
};

/* This has a page to itself, which the kernel zeroes in a forked child. */
struct bpmu_ownership {
	uint64_t owner; /* The thread with this token may read the page in place of an ioctl. */
	bool opened_here; /* This process opened the set, so its page and its ring are mapped. */
};

static inline struct bpmu_ownership *bpmu_ownership(const struct barepmu *set)
{
	return (struct bpmu_ownership *)((uintptr_t)set + BAREPMU_AT_OWNER);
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

/* Returns the difference, or 0 if it would be negative. */
static inline uint64_t bpmu_excess(uint64_t value, uint64_t base)
{
	return value > base ? value - base : 0;
}

static inline bool bpmu_at_fault(const struct barepmu_refusal *refusal, size_t event)
{
	return refusal->events[event / 64] >> event % 64 & 1;
}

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

/* This returns the reason to refuse @event, or BAREPMU_REASON_NONE. */
typedef uint32_t bpmu_ask_fn(const struct barepmu_event *event, const void *context);

unsigned int bpmu_precision_findings(const struct barepmu_event *event, uint32_t reason,
				     bpmu_ask_fn *ask, const void *context);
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

#endif /* BPMU_SET_H */
