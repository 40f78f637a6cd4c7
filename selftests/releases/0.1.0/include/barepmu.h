/* SPDX-License-Identifier: MIT */
/*
 * libbarepmu: hardware performance counters through /dev/barepmu.
 *
 * The library never prints or exits, and is thread-safe. Functions that return int give 0 or a
 * negative errno unless they say otherwise; those that return a pointer give NULL and set errno.
 */
#ifndef BAREPMU_H
#define BAREPMU_H

#include <stddef.h>
#include <stdint.h>

#include <barepmu/error.h>
#include <barepmu/events.h>
#include <barepmu/read.h>
#include <barepmu/region.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * struct barepmu_options - how to open a set; all zero but @size is the default
 * @size: sizeof(struct barepmu_options)
 * @flags: BAREPMU_SET_*
 * @target: enum barepmu_target
 * @id: the thread, process or CPU
 * @period: sample every hardware event once in so many
 * @frequency: or so many times a second
 * @ring_pages: size of the sample ring, a power of two; 0 for the default
 * @max_frames: depth of a sample's call chain; 0 for none
 * @signal: send this signal to the opening thread after each sample
 * @wakeup_bytes: the descriptor polls readable after so many bytes; 0 for half the ring
 */
struct barepmu_options {
	uint32_t size;
	uint32_t flags;
	uint32_t target;
	int32_t id;
	uint64_t period;
	uint64_t frequency;
	uint32_t ring_pages;
	uint32_t max_frames;
	int32_t signal;
	uint32_t wakeup_bytes;
};

const char *barepmu_version(void);
int barepmu_get_info(struct barepmu_info *info, struct barepmu_error *error);

struct barepmu *barepmu_open(const char *list, const struct barepmu_options *options,
			     struct barepmu_error *error);
/* The set keeps a copy of @events. */
struct barepmu *barepmu_open_events(const struct barepmu_events *events,
				    const struct barepmu_options *options,
				    struct barepmu_error *error);
/* Whether the events could be opened on an idle machine, and where each would go (or NULL). */
int barepmu_plan(const struct barepmu_events *events, const struct barepmu_options *options,
		 struct barepmu_placement *placements, struct barepmu_error *error);
/* Closes the set's clones too. Accepts NULL. A forked child gives up only its own handle. */
void barepmu_close(struct barepmu *set);

int barepmu_start(struct barepmu *set);
int barepmu_stop(struct barepmu *set);
int barepmu_reset(struct barepmu *set);

/* barepmu_read(), snapshots and regions are inline: see <barepmu/read.h> and <barepmu/region.h>. */

/*
 * Counts and times by system call; @detail (or NULL) gets the status and the loss counts.
 * Without @detail to report it in, interference gives -EIO.
 */
int barepmu_read_values(const struct barepmu *set, struct barepmu_value *values,
			struct barepmu_read *detail);
/* Returns the number of threads, and two arrays for the caller to free(). */
int barepmu_read_threads(const struct barepmu *set, struct barepmu_thread **threads,
			 struct barepmu_value **values);

/**
 * barepmu_peek() - the counts that the target last published, without interrupting it
 * @set: a set that this process opened
 * @values: room for one count for each event; of the target thread alone
 * @age: (or NULL) nanoseconds that the target has counted since; 0 if the counts are current
 *
 * Return: 0, -EIO after interference, or -ENXIO in a forked child.
 */
int barepmu_peek(const struct barepmu *set, uint64_t *values, uint64_t *age);

/**
 * barepmu_thread_clone() - the calling thread's own set of the same events
 * @set: a set whose target is the thread that opened it
 * @error: filled on failure
 *
 * A thread's first call opens and starts its clone; later calls make no system call. A clone lasts
 * until its thread exits or @set is closed, and the caller does not close it. The thread that owns
 * @set has @set itself as its clone.
 *
 * Return: the clone, or NULL and errno.
 */
struct barepmu *barepmu_thread_clone(struct barepmu *set, struct barepmu_error *error);

size_t barepmu_event_count(const struct barepmu *set);
/* The results below live as long as the set. An index out of range gives NULL. */
const char *barepmu_event_label(const struct barepmu *set, size_t index);
const char *barepmu_event_name(const struct barepmu *set, size_t index);
const struct barepmu_placement *barepmu_event_placement(const struct barepmu *set, size_t index);
/* For poll(): POLLIN when the ring has filled, POLLHUP when no thread is left. */
int barepmu_fd(const struct barepmu *set);
/* NULL in a forked child, which does not inherit the mapping. */
const struct barepmu_page *barepmu_mapped_page(const struct barepmu *set);

/*
 * The next record of a sampling set, valid until the next call; NULL and EAGAIN if there is none
 * yet. Async-signal-safe, but a set has one reader at a time.
 */
const struct barepmu_record *barepmu_next_record(struct barepmu *set);

#ifdef __cplusplus
}
#endif

#endif /* BAREPMU_H */
