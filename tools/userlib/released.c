// SPDX-License-Identifier: MIT
/*
 * Release 0.1.0 exported these functions, which fill the caller's structures without being told
 * their size. They therefore keep to the sizes of that release for good. In the headers the same
 * names are inline functions, which pass the sizes that the program was compiled with.
 */
#include <barepmu.h>

/* Defines the exported symbol @name under another name in C, where the inline function has it. */
#define RELEASED(type, name, ...)                              \
	type bpmu_released_##name(__VA_ARGS__) __asm__(#name); \
	type bpmu_released_##name(__VA_ARGS__)

RELEASED(int, barepmu_get_info, struct barepmu_info *info, struct barepmu_error *error)
{
	return barepmu_get_info_sized(info, BAREPMU_INFO_SIZE_VER0, error);
}

RELEASED(int, barepmu_plan, const struct barepmu_events *events,
	 const struct barepmu_options *options, struct barepmu_placement *placements,
	 struct barepmu_error *error)
{
	return barepmu_plan_sized(events, options, placements, BAREPMU_PLACEMENT_SIZE_VER0, error);
}

RELEASED(int, barepmu_read_values, const struct barepmu *set, struct barepmu_value *values,
	 struct barepmu_read *detail)
{
	return barepmu_read_values_sized(set, values, detail, BAREPMU_READ_SIZE_VER0);
}

RELEASED(int, barepmu_read_threads, const struct barepmu *set, struct barepmu_thread **threads,
	 struct barepmu_value **values)
{
	return barepmu_read_threads_sized(set, threads, BAREPMU_THREAD_SIZE_VER0, values);
}

RELEASED(const struct barepmu_event *, barepmu_events_array, const struct barepmu_events *events)
{
	return barepmu_events_array_sized(events, BAREPMU_EVENT_SIZE_VER0);
}

RELEASED(int, barepmu_events_encode, const struct barepmu_events *events, size_t index,
	 struct barepmu_encoding *encodings, struct barepmu_error *error)
{
	return barepmu_events_encode_sized(events, index, encodings, BAREPMU_ENCODING_SIZE_VER0,
					   error);
}
