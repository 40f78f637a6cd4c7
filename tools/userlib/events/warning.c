// SPDX-License-Identifier: MIT
/* Why the counts of an accepted list may be wrong. */
#include "list.h"
#include "typical.h"
#include "words.h"

static bool is_guessed(const struct bpmu_model *model, const struct barepmu_event *event)
{
	struct bpmu_hw_event hw;
	struct bpmu_fault fault;

	return event->type == BAREPMU_TYPE_HARDWARE && !event->counters &&
	       bpmu_typical_encode(model, event, BAREPMU_CORE_MAIN, &hw, &fault) &&
	       (hw.traits & BPMU_TRAIT_GUESSED);
}

int barepmu_events_warning(const struct barepmu_events *events, struct barepmu_error *warning)
{
	size_t nr = 0, first = 0;
	struct bpmu_model model;

	if (!events || !events->cpu.unknown)
		return 0;
	bpmu_typical_model(&events->cpu, &model);
	for (size_t i = 0; i < events->nr; i++) {
		struct barepmu_event event = events->array[i];

		/* The description has one core type, so it is asked about the event's first code. */
		event.code[0] = event.code[event.core_types ? __builtin_ctz(event.core_types) : 0];
		event.core_types = 0;
		if (is_guessed(&model, &event) && !nr++)
			first = i;
	}
	if (!nr || !warning)
		return !!nr;
	*warning = (struct barepmu_error){
		.remedy =
			"look the event up in the vendor's list and name a counter with counter=N, or use a newer barepmu",
	};
	bpmu_append(
		warning->message, sizeof(warning->message),
		"%s is not in barepmu's table of CPUs, so %.300s%s may get a counter that cannot count it",
		events->cpu.name, events->spellings[first].label,
		nr > 1 ? ", like any event that is not architectural," : "");
	return 1;
}
