// SPDX-License-Identifier: MIT
/* Going through the events that a CPU has. */
#include <stdio.h>

#include "internal.h"

/* Intel's terms that libpfm4 offers event by event. */
#define OCCASIONAL_TERMS \
	(BIT(T_ANY_THREAD) | BIT(T_IN_TX) | BIT(T_IN_TX_CP) | BIT(T_LDLAT) | BIT(T_FE_THRES))

struct walk {
	struct bpmu_cpu cpu;
	int (*visit)(const struct barepmu_entry *entry, void *context);
	void *context;
	struct barepmu_error *error;
};

static int show(const struct walk *walk, const struct barepmu_entry *entry,
		enum barepmu_event_type type, uint64_t occasional)
{
	unsigned int scope = bpmu_term_scope(&walk->cpu, type);
	struct barepmu_word modifiers[NR_TERMS];
	struct barepmu_entry whole = *entry;

	whole.modifiers = modifiers;
	whole.nr_modifiers = 0;
	for (enum bpmu_term term = 0; term < NR_TERMS; term++)
		if (!(BIT(term) & (OCCASIONAL_TERMS | BIT(T_MANUAL)) & ~occasional))
			whole.nr_modifiers += bpmu_term_describe(term, scope,
								 &modifiers[whole.nr_modifiers]);
	return walk->visit(&whole, walk->context);
}

/* Shows @entry if its name parses on this CPU. */
static int show_if_known(const struct walk *walk, const struct barepmu_entry *entry)
{
	struct barepmu_events *events;
	enum barepmu_event_type type;
	bool latency;

	events = bpmu_events_parse(entry->name, &walk->cpu, BAREPMU_PARSE_DESCRIBE, NULL);
	if (!events)
		return errno == ENOMEM ? bpmu_fail(walk->error, ENOMEM, NULL, "out of memory") : 0;
	type = events->array[0].type;
	latency = bpmu_is_load_latency(walk->cpu.cores[BAREPMU_CORE_MAIN],
				       events->array[0].code[0].config);
	barepmu_events_free(events);
	return show(walk, entry, type, latency ? BIT(T_LDLAT) : 0);
}

static int show_row(const struct walk *walk, unsigned int type, const struct bpmu_table *table,
		    struct bpmu_row *row)
{
	struct barepmu_entry entry = {
		.name = row->name,
		.aliases = "",
		.source = table->name,
		.description = row->description,
	};
	char name[2 * MAX_WORD];
	uint64_t words[2];
	int ret;

	if (table->borrowed && bpmu_is_offcore_name(row->name))
		return 0;
	if (bpmu_row_load(row))
		return bpmu_fail(walk->error, ENOMEM, NULL, "out of memory");
	/* A table may keep an event whose masks are all for other models. */
	if (!row->nr_masks && bpmu_table_encode(table, row->name, words) == -EINVAL) {
		bpmu_row_unload(row);
		return 0;
	}
	bpmu_row_mark_defaults(row);
	entry.masks = row->masks;
	entry.nr_masks = row->nr_masks;
	if (walk->cpu.hybrid) {
		snprintf(name, sizeof(name), "%s::%s", barepmu_core_type_name(type), row->name);
		entry.name = name;
	}
	ret = show(walk, &entry, BAREPMU_TYPE_HARDWARE,
		   row->terms | (bpmu_same(row->name, "instr_completed") ? BIT(T_MANUAL) : 0));
	bpmu_row_unload(row);
	return ret;
}

int barepmu_events_list(const char *cpu,
			int (*visit)(const struct barepmu_entry *entry, void *context),
			void *context, struct barepmu_error *error)
{
	static const struct barepmu_entry ibs[] = {
		{ .name = "ibs_op",
		  .aliases = "",
		  .source = "ibs",
		  .description = "Samples of executed micro-ops, with exact addresses" },
		{ .name = "ibs_fetch",
		  .aliases = "",
		  .source = "ibs",
		  .description = "Samples of instruction fetches" },
	};
	struct walk walk = { .visit = visit, .context = context, .error = error };
	struct barepmu_entry entry = { 0 };
	unsigned int type;
	int ret;

	if (!visit)
		return bpmu_fail(error, EINVAL, NULL, "no function was given to visit the events");
	ret = bpmu_cpu_find(cpu, &walk.cpu, error);
	for (unsigned int i = 0; !ret && bpmu_generic_entry(i, &entry); i++)
		ret = show_if_known(&walk, &entry);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(ibs); i++)
		ret = show_if_known(&walk, &ibs[i]);
	if (ret)
		return ret;

	for_each_core_type(type, walk.cpu.core_types) {
		struct bpmu_row row = { 0 };
		struct bpmu_table table;

		if (!bpmu_table_open(&walk.cpu, type, &table))
			continue;
		while (!ret && bpmu_table_next(&table, &row))
			ret = show_row(&walk, type, &table, &row);
	}
	return ret;
}
