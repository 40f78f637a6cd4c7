// SPDX-License-Identifier: MIT
/*
 * Release 0.1.0 exported these functions, which fill the caller's structures without being told
 * their size. They therefore keep to the sizes of that release for good. In the headers the same
 * names are inline functions, which pass the sizes that the program was compiled with.
 */
#include <barepmu.h>

/* The inline functions have the names in C, so these get them only in the object file. */
typeof(barepmu_get_info) released_get_info __asm__("barepmu_get_info");
typeof(barepmu_plan) released_plan __asm__("barepmu_plan");
typeof(barepmu_read_values) released_read_values __asm__("barepmu_read_values");
typeof(barepmu_read_threads) released_read_threads __asm__("barepmu_read_threads");
typeof(barepmu_events_array) released_events_array __asm__("barepmu_events_array");
typeof(barepmu_events_encode) released_events_encode __asm__("barepmu_events_encode");

int released_get_info(struct barepmu_info *info, struct barepmu_error *error)
{
	return barepmu_get_info_sized(info, BAREPMU_INFO_SIZE_VER0, error);
}

int released_plan(const struct barepmu_events *events, const struct barepmu_options *options,
		  struct barepmu_placement *placements, struct barepmu_error *error)
{
	return barepmu_plan_sized(events, options, placements, BAREPMU_PLACEMENT_SIZE_VER0, error);
}

int released_read_values(const struct barepmu *set, struct barepmu_value *values,
			 struct barepmu_read *detail)
{
	return barepmu_read_values_sized(set, values, detail, BAREPMU_READ_SIZE_VER0);
}

int released_read_threads(const struct barepmu *set, struct barepmu_thread **threads,
			  struct barepmu_value **values)
{
	return barepmu_read_threads_sized(set, threads, BAREPMU_THREAD_SIZE_VER0, values);
}

const struct barepmu_event *released_events_array(const struct barepmu_events *events)
{
	return barepmu_events_array_sized(events, BAREPMU_EVENT_SIZE_VER0);
}

int released_events_encode(const struct barepmu_events *events, size_t index,
			   struct barepmu_encoding *encodings, struct barepmu_error *error)
{
	return barepmu_events_encode_sized(events, index, encodings, BAREPMU_ENCODING_SIZE_VER0,
					   error);
}
