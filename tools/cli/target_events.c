// SPDX-License-Identifier: MIT
/* The privilege modes in which a target's events are counted, and the labels that say so. */
#include "target.h"

/* The module is asked, because it weighs lockdown and user namespaces as well as capabilities. */
bool target_kernel_mode_refused(void)
{
	struct barepmu_error error = {};
	struct barepmu_events *trial = barepmu_events_parse("instructions:k", NULL, 0, &error);

	if (trial)
		barepmu_plan(trial, NULL, NULL, &error);
	barepmu_events_free(trial);
	cli_check_shortage(error.code);
	return error.refusal.reason == BAREPMU_REASON_KERNEL_MODE ||
	       error.refusal.reason == BAREPMU_REASON_LOCKDOWN;
}

struct barepmu_events *target_events(struct target *target, const char *list, unsigned int flags,
				     struct barepmu_error *error)
{
	target->user_only = target_kernel_mode_refused();
	if (!target->user_only)
		flags |= BAREPMU_PARSE_BOTH_MODES;
	if (target->kind == TARGET_CPUS)
		flags |= BAREPMU_PARSE_CPU_TARGET;
	return barepmu_events_parse(list, NULL, flags, error);
}

char *target_label(const struct target *target, const struct barepmu_events *events, size_t index)
{
	bool narrowed = target->user_only && !barepmu_events_has_modes(events, index) &&
			barepmu_events_array(events)[index].type != BAREPMU_TYPE_SOFTWARE;

	return cli_format("%s%s", barepmu_events_label(events, index), narrowed ? ":u" : "");
}
