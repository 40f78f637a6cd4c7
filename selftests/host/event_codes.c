// SPDX-License-Identifier: GPL-2.0
/* Event lists that are made from codes, with no text. */
#include <barepmu.h>

#include "harness.h"

#define SIZE sizeof(struct barepmu_event)

TEST(codes_give_the_list_that_their_text_gives)
{
	static const char *const rows[][2] = {
		{ "skylake", "{r1c2:k,cs},r1b7:config1=0x10001:counter=2,rc4:pp:period=5000" },
		{ "alderlake", "cpu_atom/r81d0/,r3c:freq=100" },
		{ "zen4", "r100000120,ibs_op:cnt_ctl,ibs_fetch:rand_en" },
		{ "prescott", "r4000600:unit=CRU01:thr=2:cmpl:e=1" },
	};

	for (size_t row = 0; row < ARRAY_SIZE(rows); row++) {
		struct barepmu_events *parsed = barepmu_events_parse(rows[row][1], rows[row][0], 0,
								     NULL);
		const struct barepmu_event *array = barepmu_events_array(parsed);
		size_t nr = barepmu_events_count(parsed);
		struct barepmu_events *made = barepmu_events_from_codes(array, nr, SIZE, NULL,
									rows[row][0], NULL);

		ASSERT_NE(NULL, made) TH_LOG("%s", rows[row][1]);
		ASSERT_EQ(nr, barepmu_events_count(made));
		EXPECT_EQ(0, memcmp(array, barepmu_events_array(made), nr * SIZE));
		for (size_t i = 0; i < nr; i++) {
			struct barepmu_events *again =
				barepmu_events_parse(barepmu_events_name(made, i), rows[row][0], 0,
						     NULL);
			struct barepmu_event expected = array[i];

			/* A name says :p for :pp, which is the same, and says nothing of a group. */
			expected.group = 0;
			EXPECT_TRUE(again && !memcmp(&expected, barepmu_events_array(again), SIZE))
			TH_LOG("%s", barepmu_events_name(made, i));
			barepmu_events_free(again);
		}
		barepmu_events_free(made);
		barepmu_events_free(parsed);
	}
}

TEST(an_event_gets_user_mode_and_a_label)
{
	const struct barepmu_event array[] = {
		{ .code = { { 0xc0 } } },
		{ .flags = BAREPMU_EVENT_KERNEL, .code = { { 0x3c } } },
	};
	const char *const labels[] = { NULL, "a, b" };
	struct barepmu_events *events = barepmu_events_from_codes(array, 2, SIZE, labels, "skylake",
								  NULL);

	ASSERT_NE(NULL, events);
	EXPECT_EQ(BAREPMU_EVENT_USER, barepmu_events_array(events)[0].flags);
	EXPECT_STREQ("rc0:u", barepmu_events_label(events, 0));
	EXPECT_STREQ("a, b", barepmu_events_label(events, 1));
	EXPECT_STREQ("r3c:k", barepmu_events_name(events, 1));
	EXPECT_FALSE(barepmu_events_has_modes(events, 0));
	EXPECT_TRUE(barepmu_events_has_modes(events, 1));
	barepmu_events_free(events);
}

TEST(a_newer_programs_events_work_until_they_use_a_newer_field)
{
	struct {
		struct barepmu_event event;
		uint64_t newer;
	} array[2] = { { .event.code = { { 0xc0 } } }, { .event.code = { { 0xc4 } } } };
	struct barepmu_events *events = barepmu_events_from_codes(&array->event, 2, sizeof(*array),
								  NULL, "skylake", NULL);

	EXPECT_STREQ("rc4:u", barepmu_events_name(events, 1) ?: "refused");
	barepmu_events_free(events);
	array[1].newer = 1;
	EXPECT_EQ(NULL, barepmu_events_from_codes(&array->event, 2, sizeof(*array), NULL, "skylake",
						  NULL));
	EXPECT_EQ(E2BIG, errno);
}

TEST(bad_codes_are_refused_with_the_cause)
{
	static const struct {
		const char *cpu;
		struct barepmu_event event;
		size_t nr, size;
		int code;
		const char *cause;
	} rows[] = {
		{ "skylake", { .type = 9 }, 1, SIZE, EINVAL, "type" },
		{ "skylake", { .type = BAREPMU_TYPE_SOFTWARE }, 1, SIZE, EINVAL, "software event" },
		{ "skylake", { .group = 1 }, 1, SIZE, EINVAL, "group" },
		{ "skylake", { .core_types = 2 }, 1, SIZE, EINVAL, "core type" },
		{ "skylake", { .type = BAREPMU_TYPE_IBS_OP }, 1, SIZE, EOPNOTSUPP, "IBS" },
		{ "prescott", { .unit = 99 }, 1, SIZE, EINVAL, "ESCR" },
		{ "none", { .type = BAREPMU_TYPE_HARDWARE }, 1, SIZE, ENODEV, "no PMU" },
		{ "pentium", { 0 }, 1, SIZE, EINVAL, "unknown CPU" },
		{ "skylake", { 0 }, 0, SIZE, EINVAL, "no events" },
		{ "skylake", { 0 }, BAREPMU_MAX_EVENTS + 1, SIZE, E2BIG, "limit" },
		{ "skylake", { 0 }, 1, 8, EINVAL, "barepmu_event" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct barepmu_error error = { 0 };

		EXPECT_EQ(NULL, barepmu_events_from_codes(&rows[i].event, rows[i].nr, rows[i].size,
							  NULL, rows[i].cpu, &error));
		EXPECT_TRUE(errno == rows[i].code && strstr(error.message, rows[i].cause))
		TH_LOG("row %zu: %s", i, error.message);
	}
}

TEST_HARNESS_MAIN
