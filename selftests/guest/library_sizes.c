// SPDX-License-Identifier: GPL-2.0
/* A program whose structures are longer than today's gets its own strides, with zeros at the end. */
#include "library.h"

#define FILLER 0xa5a5a5a5a5a5a5a5

#define DEFINE_LONGER(name)                  \
	struct longer_##name {               \
		struct barepmu_##name known; \
		uint64_t tail;               \
	}

DEFINE_LONGER(event);
DEFINE_LONGER(info);
DEFINE_LONGER(placement);
DEFINE_LONGER(read);
DEFINE_LONGER(thread);

TEST(information_and_details_end_in_zeros)
{
	struct longer_info info = { .tail = FILLER };
	struct longer_read detail = { .tail = FILLER };
	struct barepmu *set = must_open(_metadata, "task-clock", NULL);
	struct barepmu_value value;

	ASSERT_EQ(0, barepmu_get_info_sized(&info.known, sizeof(info), NULL));
	EXPECT_EQ(raw_info().sample_fields, info.known.sample_fields);
	EXPECT_EQ(0, info.tail);
	ASSERT_EQ(0, barepmu_start(set));
	ASSERT_EQ(0, barepmu_read_values_sized(set, &value, &detail.known, sizeof(detail)));
	EXPECT_EQ(BAREPMU_STATUS_STARTED, detail.known.status);
	EXPECT_EQ(0, detail.tail);
}

TEST(arrays_have_the_callers_stride)
{
	struct barepmu_events *events;
	struct barepmu_placement expected[2];
	struct longer_placement placements[2] = { { .tail = FILLER }, { .tail = FILLER } };
	const struct longer_event *array;

	NEED_PMU();
	events = barepmu_events_parse("instructions,branches", NULL, 0, NULL);
	array = (const void *)barepmu_events_array_sized(events, sizeof(*array));
	ASSERT_EQ(0, barepmu_plan(events, NULL, expected, NULL));
	ASSERT_EQ(0,
		  barepmu_plan_sized(events, NULL, &placements->known, sizeof(*placements), NULL));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, memcmp(&expected[i], &placements[i], sizeof(*expected)));
		EXPECT_EQ(0, memcmp(&barepmu_events_array(events)[i], &array[i],
				    sizeof(array->known)));
		EXPECT_EQ(0, placements[i].tail | array[i].tail);
	}
	EXPECT_EQ((const void *)array, barepmu_events_array_sized(events, sizeof(*array)));
}

static void *note_tid(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

TEST(threads_have_the_callers_stride)
{
	struct barepmu_options options = {
		.flags = BAREPMU_SET_INHERIT | BAREPMU_SET_KEEP_THREADS,
	};
	struct barepmu *set = must_open(_metadata, "task-clock", &options);
	struct longer_thread *threads;
	struct barepmu_thread *result;
	struct barepmu_value *values;
	pid_t tid;

	in_thread(note_tid, &tid);
	ASSERT_EQ(2, barepmu_read_threads_sized(set, &result, sizeof(*threads), &values));
	threads = (void *)result;
	EXPECT_EQ(gettid(), threads[0].known.tid);
	EXPECT_EQ(tid, threads[1].known.tid);
	EXPECT_EQ(0, threads[0].tail | threads[1].tail);
}

TEST(sizes_that_no_release_had_are_refused)
{
	struct barepmu_events *events = barepmu_events_parse("task-clock", NULL, 0, NULL);
	struct barepmu *set = must_open(_metadata, "task-clock", NULL);
	const size_t sizes[] = { 0, 16, 1001, 1 << 20 };
	struct barepmu_value value, *values;
	struct barepmu_thread *threads;
	uint64_t room[128];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		EXPECT_EQ(-EINVAL, barepmu_get_info_sized((void *)room, sizes[i], NULL));
		EXPECT_EQ(-EINVAL, barepmu_plan_sized(events, NULL, (void *)room, sizes[i], NULL));
		EXPECT_EQ(-EINVAL, barepmu_read_values_sized(set, &value, (void *)room, sizes[i]));
		EXPECT_EQ(-EINVAL, barepmu_read_threads_sized(set, &threads, sizes[i], &values));
		EXPECT_EQ(-EINVAL,
			  barepmu_events_encode_sized(events, 0, (void *)room, sizes[i], NULL));
		EXPECT_EQ(NULL, barepmu_events_array_sized(events, sizes[i]));
	}
}

TEST_HARNESS_MAIN
