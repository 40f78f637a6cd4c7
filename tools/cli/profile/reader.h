/* SPDX-License-Identifier: MIT */
/* Reads a perf.data file, ours or perf's, from memory. Nothing in it is trusted. */
#ifndef PROFILE_READER_H
#define PROFILE_READER_H

#include <stdbool.h>
#include <stddef.h>

#include "format.h"

struct reader_event {
	struct perf_event_attr attr;
	char *name;
};

/* This is an entry of the table in which perf keeps build ids. */
struct listed_id {
	const char *path;
	struct build_id id;
};

/**
 * struct decoded - one record, decoded; what it lacks is zero. Pointers lead into the file
 * @type: PERF_RECORD_*; an MMAP2 counts as an MMAP
 * @misc: PERF_RECORD_MISC_*
 * @time: when it happened
 * @pid: the process
 * @tid: the thread
 * @name: the file of a mapping, or the new name of a thread
 * @sample: the rest of a sample, whose frames may be unaligned and include PERF_CONTEXT_* marks
 * @map: the rest of a mapping
 * @parent: the thread that forked
 * @lost: the number of records or samples that were lost
 */
struct decoded {
	uint32_t type;
	uint16_t misc;
	uint64_t time;
	int32_t pid;
	int32_t tid;
	const char *name;
	union {
		struct {
			size_t event;
			uint64_t ip;
			uint64_t period;
			uint64_t latency;
			const char *frames;
			uint64_t nr_frames;
		} sample;
		struct {
			uint64_t start;
			uint64_t length;
			uint64_t offset;
			struct build_id id;
		} map;
		struct {
			int32_t pid;
			int32_t tid;
		} parent;
		uint64_t lost;
	};
};

/**
 * struct reader - an open file
 * @file: its bytes
 * @size: their number
 * @events: what was sampled
 * @nr_events: the number of events
 * @ids: the numbers by which records name events, sorted
 * @nr_ids: the length of @ids
 * @listed: the table of build ids, sorted by path
 * @nr_listed: its length
 * @order: the records, by time
 * @nr_records: the number of records
 * @error: why the file was refused, in words that follow its name
 * @remedy: what to do about it
 */
struct reader {
	const char *file;
	size_t size;
	struct reader_event *events;
	size_t nr_events;
	struct event_id *ids;
	size_t nr_ids;
	struct listed_id *listed;
	size_t nr_listed;
	struct place *order;
	size_t nr_records;
	char error[160];
	const char *remedy;
};

/* Checks the whole file, which must outlive the reader. Call reader_free() whatever the result. */
bool reader_open(struct reader *reader, const void *file, size_t size);
/* Decodes the record that is number @index in the order of time. */
void reader_get(const struct reader *reader, size_t index, struct decoded *entry);
/* Returns the id that the file's table has for @path, or an empty one. */
struct build_id reader_build_id(const struct reader *reader, const char *path);
void reader_free(struct reader *reader);

#endif /* PROFILE_READER_H */
