/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a sampling set, and keeping what its ring held. */
#ifndef SELFTESTS_HARVEST_H
#define SELFTESTS_HARVEST_H

#include <barepmu.h>

#include "harness.h"

#define KEPT_SAMPLES 65536
#define KEPT_FRAMES 8
#define KEPT_EVENTS 8
#define RECORD_TYPES (BAREPMU_RECORD_EXIT + 1)

struct kept_sample {
	struct barepmu_record header;
	uint64_t ip;
	uint64_t period;
	uint64_t address;
	uint32_t latency;
	unsigned int nr_frames;
	unsigned int nr_kernel_frames;
	uint64_t frames[KEPT_FRAMES];
};

/* It starts empty, since each test is a process of its own. */
static struct {
	size_t nr;
	struct kept_sample samples[KEPT_SAMPLES];
	size_t records[RECORD_TYPES];
	uint64_t nr_of[KEPT_EVENTS];
	uint64_t periods_of[KEPT_EVENTS];
	struct barepmu_value values[KEPT_EVENTS];
	struct barepmu_read detail;
} kept;

#define for_each_kept(sample)                                                                  \
	for (const struct kept_sample *sample = kept.samples; sample < kept.samples + kept.nr; \
	     sample++)

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

static inline struct barepmu *try_sampling(const char *list, struct barepmu_options options,
					   struct barepmu_error *error)
{
	options.size = sizeof(options);
	options.ring_pages = options.ring_pages ?: 256;
	return barepmu_open(list, &options, error);
}

static inline struct barepmu *open_sampling(CHECKS, const char *list,
					    struct barepmu_options options)
{
	struct barepmu_error error;
	struct barepmu *set = try_sampling(list, options, &error);

	ASSERT_NE(NULL, set) TH_LOG("%s: %s", list, error.message);
	return set;
}

/* The rest of the arguments are fields of struct barepmu_options. */
#define OPEN(list, ...) open_sampling(_metadata, list, (struct barepmu_options){ __VA_ARGS__ })

/* The open fails for BAREPMU_REASON_@why, with a message that has @words. */
#define EXPECT_NOT_OPENED(why, words, list, ...)                                                 \
	do {                                                                                     \
		struct barepmu_error error_ = {};                                                \
		ASSERT_EQ(NULL,                                                                  \
			  try_sampling(list, (struct barepmu_options){ __VA_ARGS__ }, &error_)); \
		EXPECT_EQ(BAREPMU_REASON_##why, error_.refusal.reason)                           \
		TH_LOG("%s", error_.message);                                                    \
		EXPECT_NE(NULL, strstr(error_.message, words)) TH_LOG("%s", error_.message);     \
	} while (0)

static inline void keep_sample(const struct barepmu_record_sample *sample)
{
	struct kept_sample *copy = &kept.samples[kept.nr];

	kept.nr_of[sample->header.event]++;
	kept.periods_of[sample->header.event] += sample->period;
	if (kept.nr == KEPT_SAMPLES)
		return;
	*copy = (struct kept_sample){
		.header = sample->header,
		.ip = sample->ip,
		.period = sample->period,
		.address = sample->address,
		.latency = sample->latency,
		.nr_frames = sample->nr_frames,
		.nr_kernel_frames = sample->nr_kernel_frames,
	};
	for (size_t i = 0; i < sample->nr_frames && i < KEPT_FRAMES; i++)
		copy->frames[i] = sample->frames[i];
	kept.nr++;
}

/* Empties the ring into kept, and reads the counts. */
static inline void harvest(CHECKS, struct barepmu *set)
{
	const struct barepmu_record *record;

	while ((record = barepmu_next_record(set))) {
		ASSERT_LT(record->type, RECORD_TYPES);
		ASSERT_LT(record->event, barepmu_event_count(set));
		kept.records[record->type]++;
		if (record->type == BAREPMU_RECORD_SAMPLE)
			keep_sample((const struct barepmu_record_sample *)record);
	}
	kept.detail = (struct barepmu_read){ .size = sizeof(kept.detail) };
	ASSERT_EQ(0, barepmu_read_values(set, kept.values, &kept.detail));
}

/* Each of @threads can end a period short, or with a sample still due. */
static inline void expect_whole_periods(CHECKS, size_t event, uint64_t period, uint64_t threads)
{
	uint64_t due = kept.values[event].count / period;

	EXPECT_GT(due, 10);
	EXPECT_LE(kept.nr_of[event], due + 1) TH_LOG("event %zu", event);
	EXPECT_GE(kept.nr_of[event] + 2 * threads - 1, due) TH_LOG("event %zu", event);
	EXPECT_EQ(kept.nr_of[event] * period, kept.periods_of[event]);
	EXPECT_EQ(0, kept.detail.lost_records);
	EXPECT_EQ(0, kept.detail.throttles);
}

#endif /* SELFTESTS_HARVEST_H */
