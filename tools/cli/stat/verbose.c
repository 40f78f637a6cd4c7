// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "verbose.h"

static void describe_code(FILE *text, const struct barepmu_code *code, unsigned int counter)
{
	fprintf(text, "0x%" PRIx64, (uint64_t)code->config);
	for (size_t i = 0; i < ARRAY_SIZE(code->extra); i++)
		if (code->extra[i])
			fprintf(text, " extra%zu=0x%" PRIx64, i, (uint64_t)code->extra[i]);
	if (counter != BAREPMU_NO_COUNTER)
		fprintf(text, " on %s", cli_counter_name(counter).text);
}

static char *describe(const struct barepmu_event *event, const struct barepmu_placement *placement)
{
	unsigned int types = 0;
	const char *between = "";
	char *description;
	size_t length;
	FILE *text;

	if (event->type == BAREPMU_TYPE_SOFTWARE)
		return cli_format("software");
	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
		if (placement->allowed[type])
			types |= 1U << type;

	text = cli_must_have(open_memstream(&description, &length));
	for (int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
		if (!((types ?: 1) & 1U << type))
			continue;
		fputs(between, text);
		describe_code(text, &event->code[event->core_types ? type : 0],
			      placement->counter[type]);
		if (types > 1 || event->core_types)
			fprintf(text, " of %s", barepmu_core_type_name(type));
		between = ", ";
	}
	return cli_must_have(ferror(text) | fclose(text) ? NULL : description);
}

void verbose_describe(struct schedule *schedule, size_t pass, const struct barepmu *set, bool show)
{
	const struct barepmu_passes *passes = schedule->passes;
	const struct barepmu_events *list = barepmu_passes_events(passes, pass);

	if (schedule->events[barepmu_passes_index(passes, pass, 0)].code)
		return;
	if (show && barepmu_passes_count(passes) > 1)
		fprintf(stderr, "pass %zu of %zu:\n", pass + 1, barepmu_passes_count(passes));
	for (size_t i = 0; i < barepmu_events_count(list); i++) {
		struct stat_event *event = &schedule->events[barepmu_passes_index(passes, pass, i)];

		event->code = describe(&barepmu_events_array(list)[i],
				       barepmu_event_placement(set, i));
		if (!show)
			continue;
		text_print(stderr, event->label, 0);
		fprintf(stderr, ": %s (", event->code);
		text_print(stderr, barepmu_events_name(list, i), 0);
		fputs(")\n", stderr);
	}
}
