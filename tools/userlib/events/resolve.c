// SPDX-License-Identifier: MIT
/* What one event's words mean, on each core type that has such an event. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define NO_PMU_REMEDY \
	"in a virtual machine, turn on the virtual PMU (see `barepmu doctor`); software events such as task-clock need none"

static int refuse_no_pmu(const struct bpmu_request *request)
{
	return bpmu_refuse(request, ENODEV, NO_PMU_REMEDY,
			   "this machine has no PMU, so it cannot count hardware events");
}

static void offer_generic(struct bpmu_nearest *nearest)
{
	struct barepmu_entry entry;
	char alias[MAX_WORD];

	for (unsigned int i = 0; bpmu_generic_entry(i, &entry); i++) {
		bpmu_nearest_offer(nearest, NULL, entry.name);
		while ((entry.aliases = bpmu_next_word(entry.aliases, alias, sizeof(alias))))
			bpmu_nearest_offer(nearest, NULL, alias);
	}
}

/* Masks too, since people type "recovery_cycles" for INT_MISC:RECOVERY_CYCLES. */
static void offer_table(struct bpmu_nearest *nearest, const struct bpmu_table *table)
{
	struct bpmu_row row = { 0 };
	size_t length = strlen(nearest->typed);
	bool could_be_mask = length > 3 && strspn(nearest->typed, NAME_CHARACTERS) == length;
	char joined[2 * MAX_WORD];

	while (bpmu_table_next(table, &row)) {
		bpmu_nearest_offer(nearest, NULL, row.name);
		/* Reading an event's masks takes libpfm4 time in the square of their number. */
		if (!could_be_mask || bpmu_is_offcore_name(row.name))
			continue;
		if (bpmu_row_load(&row))
			return;
		for (unsigned int i = 0; i < row.nr_masks; i++) {
			snprintf(joined, sizeof(joined), "%s:%s", row.name, row.masks[i].name);
			if (bpmu_same(row.masks[i].name, nearest->typed))
				bpmu_nearest_offer(nearest, row.name, row.masks[i].name);
			else if (bpmu_after(nearest->typed, row.name))
				bpmu_nearest_offer(nearest, NULL, joined);
		}
		bpmu_row_unload(&row);
	}
}

static int refuse_unknown(const struct bpmu_request *request, uint32_t types)
{
	const struct bpmu_cpu *cpu = request->cpu;
	struct bpmu_nearest nearest = { .typed = request->head };
	const char *rest = bpmu_after(request->head, "PERF_COUNT_");
	char remedy[sizeof(request->error->remedy)] = "";
	struct bpmu_table table;
	bool has_table = false;
	unsigned int type;

	if (cpu->pmu == BAREPMU_FAMILY_P4 && bpmu_same(request->head, "instr_completed"))
		return bpmu_refuse(request, EOPNOTSUPP,
				   "use instr_retired, which counts fldcw twice",
				   "instr_completed exists only on Pentium 4 models 3, 4 and 6");
	/* The search below reads the whole table, which is wasted on a caller who only probes. */
	if (!request->error && cpu->pmu != BAREPMU_FAMILY_NONE)
		return -ENOENT;
	if (strchr(request->head, ' '))
		bpmu_append(remedy, sizeof(remedy), "put commas between events; ");
	if (rest)
		nearest.typed = bpmu_after(rest, "HW_") ?: bpmu_after(rest, "SW_") ?: rest;
	offer_generic(&nearest);
	for_each_core_type(type, types) {
		if (bpmu_table_open(cpu, type, &table)) {
			offer_table(&nearest, &table);
			has_table = true;
		}
	}
	bpmu_nearest_append(&nearest, remedy, sizeof(remedy));
	bpmu_append(remedy, sizeof(remedy), "'barepmu list' shows the events");

	if (has_table || nearest.nr)
		return bpmu_fail(request->error, ENOENT, remedy, "unknown event '%.300s'",
				 request->text);
	if (cpu->pmu == BAREPMU_FAMILY_NONE)
		return bpmu_fail(
			request->error, ENODEV, remedy,
			"unknown event '%.300s': it is no software event, and this machine has no PMU",
			request->text);
	return bpmu_fail(request->error, ENOENT,
			 "use a generic name from 'barepmu list', a raw code, or a newer libpfm4",
			 "unknown event '%.300s': libpfm4 has no table for %s", request->text,
			 cpu->name);
}

/* ORs the raw term @term, whose low and high parts start at these bits, into the code. */
static int put_raw(const struct bpmu_request *request, struct bpmu_found *found,
		   enum bpmu_term term, uint64_t max, int low_shift, int high_shift)
{
	uint64_t value = found->terms.value[term];

	if (value > max)
		return bpmu_refuse(request, ERANGE, NULL,
				   "%s=%#" PRIx64 " is out of range (0 to %#" PRIx64 ") on %s",
				   term == T_EVENT ? "event" : "umask", value, max,
				   request->cpu->name);
	found->code.config |= (value & 0xff) << low_shift | (value >> 8) << high_shift;
	return 0;
}

static int build_raw(const struct bpmu_request *request, struct bpmu_found *found)
{
	bool amd = request->cpu->pmu == BAREPMU_FAMILY_AMD;
	bool wide = !amd &&
		    (found->core == &bpmu_intel_unknown || found->core->typical.version >= 6);

	if (request->cpu->pmu != BAREPMU_FAMILY_P4)
		return put_raw(request, found, T_EVENT, amd ? 0xfff : 0xff, 0, 32) ?:
			       put_raw(request, found, T_UMASK, wide ? 0xffff : 0xff, 8, 40);
	found->unit = found->terms.value[T_UNIT];
	if (!found->unit)
		return bpmu_refuse(
			request, EINVAL, "add its unit, as in r4000600:unit=CRU01",
			"on a Pentium 4, an ESCR value alone does not identify an event");
	return put_raw(request, found, T_EVENT, 0x3f, 25, 0) ?:
		       put_raw(request, found, T_UMASK, 0xffff, 9, 17);
}

/* A value copied from a register has its control bits. Just one privilege level is a choice. */
static void strip_control(const struct bpmu_request *request, struct bpmu_found *found)
{
	bool p4 = request->cpu->pmu == BAREPMU_FAMILY_P4;
	bool user = found->code.config & (p4 ? ESCR_USER : SELECT_USER);
	bool kernel = found->code.config & (p4 ? ESCR_KERNEL : SELECT_KERNEL);
	struct bpmu_terms *terms = &found->terms;

	found->code.config &= ~(p4 ? ESCR_USER | ESCR_KERNEL : SELECT_CONTROL);
	if (user != kernel && !(terms->given & MODE_TERMS)) {
		terms->given |= MODE_TERMS;
		terms->value[T_USER] = user;
		terms->value[T_KERNEL] = kernel;
	}
}

static int find_raw(const struct bpmu_request *request, struct bpmu_found *found)
{
	uint64_t config = found->terms.value[T_CONFIG];
	int ret;

	if (request->head) {
		const char *digits = bpmu_after(request->head, "r");

		ret = digits ? bpmu_number(digits, 16, &config) : -EINVAL;
		if (ret == -ERANGE)
			return bpmu_refuse(request, ERANGE, NULL,
					   "the code is out of range: it exceeds 64 bits");
		if (ret)
			return NOT_MINE;
	}
	if (request->cpu->pmu == BAREPMU_FAMILY_NONE)
		return refuse_no_pmu(request);
	if (request->nr_masks)
		return bpmu_term_refuse(request, BAREPMU_TYPE_HARDWARE, request->masks[0]);
	if (!!request->head + bpmu_given(&found->terms, T_CONFIG) +
		    !!(found->terms.given & (BIT(T_EVENT) | BIT(T_UMASK))) >
	    1)
		return bpmu_refuse(request, EINVAL,
				   "use one of rNNNN, config=, and event= with umask=",
				   "the code is given twice");

	found->raw = true;
	found->code.config = config;
	ret = build_raw(request, found);
	strip_control(request, found);
	bpmu_append(found->name, sizeof(found->name), "r%llx", found->code.config);
	return ret;
}

static int find_ibs(const struct bpmu_request *request, struct bpmu_found *found)
{
	bool op = bpmu_among(request->head, "ibs_op ibs-op ibsop ibs_op_event ibsop_event");

	if (!op && !bpmu_among(request->head,
			       "ibs_fetch ibs-fetch ibsfetch ibs_fetch_event ibsfetch_event"))
		return NOT_MINE;
	found->type = op ? BAREPMU_TYPE_IBS_OP : BAREPMU_TYPE_IBS_FETCH;
	for (unsigned int i = 0; i < request->nr_masks; i++) {
		if (!op || !bpmu_among(request->masks[i], "ops uops"))
			return bpmu_term_refuse(request, found->type, request->masks[i]);
		found->terms.value[T_COUNT_OPS] = 1;
	}
	bpmu_append(found->name, sizeof(found->name), op ? "ibs_op" : "ibs_fetch");
	return 0;
}

static void start(const struct bpmu_request *request, unsigned int type, struct bpmu_found *found)
{
	memset(found, 0, offsetof(struct bpmu_found, name) + 1);
	found->core = request->cpu->cores[type];
	found->terms = request->terms;
}

/* libpfm4 comes last, so that the other kinds of name never wait for it to start. */
static int find(const struct bpmu_request *request, unsigned int type, struct bpmu_found *found)
{
	static int (*const kinds[])(const struct bpmu_request *, struct bpmu_found *) = {
		bpmu_software_find,
		bpmu_generic_find,
		find_raw,
		find_ibs,
	};
	int ret = NOT_MINE, second;

	start(request, type, found);
	if (!request->head)
		return find_raw(request, found);
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && ret == NOT_MINE; i++)
		ret = kinds[i](request, found);
	if (request->cpu->pmu == BAREPMU_FAMILY_NONE && found->type != BAREPMU_TYPE_SOFTWARE &&
	    (!ret || found->name[0]))
		return refuse_no_pmu(request);
	if (ret != NOT_MINE)
		return ret;

	ret = bpmu_named_find(request, type, found);
	if (!ret)
		return 0;
	start(request, type, found);
	second = bpmu_architectural_find(request, found);
	return second == NOT_MINE ? ret : second;
}

/* The core types that the prefix allows. */
static int read_prefix(const struct bpmu_request *request, uint32_t *types)
{
	const struct bpmu_cpu *cpu = request->cpu;
	char remedy[256] = "leave it out, or use cpu";
	struct bpmu_table table;
	unsigned int type;

	*types = cpu->core_types;
	if (!request->prefix || bpmu_among(request->prefix, "cpu perf perf_raw ix86arch"))
		return 0;
	if (cpu->pmu == BAREPMU_FAMILY_NONE)
		return refuse_no_pmu(request);
	for_each_core_type(type, cpu->core_types) {
		*types = BIT(type);
		/* What is written for a hybrid part's big cores suits a part that has no others. */
		if (bpmu_same(request->prefix, barepmu_core_type_name(type)))
			return 0;
		if (cpu->hybrid)
			bpmu_append(remedy, sizeof(remedy), " or %s", barepmu_core_type_name(type));
	}
	for_each_core_type(type, cpu->core_types) {
		*types = BIT(type);
		if (bpmu_among(request->prefix, cpu->tables[type]))
			return 0;
		if (!bpmu_table_open(cpu, type, &table))
			continue;
		if (bpmu_same(request->prefix, table.name))
			return 0;
		bpmu_append(remedy, sizeof(remedy), " or %s", table.name);
	}
	return bpmu_refuse(request, ENOENT, remedy, "%s has no core PMU called '%s'", cpu->name,
			   request->prefix);
}

static int set_ibs_unit(const struct bpmu_request *request, struct barepmu_event *event)
{
	const struct bpmu_cpu *cpu = request->cpu;
	const char *path = event->type == BAREPMU_TYPE_IBS_OP ?
				   "/sys/bus/event_source/devices/ibs_op/type" :
				   "/sys/bus/event_source/devices/ibs_fetch/type";
	uint64_t number;

	if (!cpu->cores[BAREPMU_CORE_MAIN]->typical.ibs)
		return bpmu_refuse(
			request, EOPNOTSUPP, "cycles:p samples precisely where that can be done",
			"IBS is a part of most of AMD's CPUs from family 10h on, and %s lacks it",
			cpu->name);
	if (!cpu->host)
		return 0;
	if (!bpmu_read_number(path, &number))
		return bpmu_refuse(request, EOPNOTSUPP, "sample cycles without :p",
				   "the kernel offers no IBS here: there is no %s", path);
	event->unit = number;
	return 0;
}

/* One mode that is turned off, as in ":k=0", leaves the other. */
static void settle_modes(const struct bpmu_request *request, struct bpmu_terms *terms)
{
	bool user = bpmu_given(terms, T_USER), kernel = bpmu_given(terms, T_KERNEL);

	if (!user && !kernel) {
		terms->value[T_USER] = 1;
		terms->value[T_KERNEL] = !!(request->flags & BAREPMU_PARSE_BOTH_MODES);
	} else if (!user) {
		terms->value[T_USER] = !terms->value[T_KERNEL];
	} else if (!kernel) {
		terms->value[T_KERNEL] = !terms->value[T_USER];
	}
}

static void fill(const struct bpmu_found *found, struct barepmu_event *event)
{
	const uint64_t *value = found->terms.value;

	event->type = found->type;
	event->unit = found->unit;
	event->period = value[T_PERIOD] | value[T_FREQUENCY];
	event->cascade_after = value[T_CASCADE];
	event->counters = value[T_COUNTER];
	event->flags = (value[T_USER] ? BAREPMU_EVENT_USER : 0) |
		       (value[T_KERNEL] ? BAREPMU_EVENT_KERNEL : 0) |
		       (value[T_PRECISE] ? BAREPMU_EVENT_PRECISE : 0) |
		       (value[T_PRECISE] == 3 ? BAREPMU_EVENT_PRECISE_DIST : 0) |
		       (value[T_FREQUENCY] ? BAREPMU_EVENT_FREQUENCY : 0) |
		       (value[T_CASCADE] ? BAREPMU_EVENT_CASCADE : 0);
}

/* One code for all is said so, which also covers a core type that is not known here. */
static void merge_codes(const struct bpmu_cpu *cpu, struct barepmu_event *event)
{
	unsigned int type;

	if (cpu->hybrid && event->type == BAREPMU_TYPE_HARDWARE) {
		if (event->core_types != cpu->core_types || !(event->core_types & 1))
			return;
		for_each_core_type(type, event->core_types)
			if (memcmp(&event->code[type], &event->code[0], sizeof(event->code[0])) !=
			    0)
				return;
	}
	event->code[0] = event->code[__builtin_ctz(event->core_types)];
	memset(&event->code[1], 0, sizeof(event->code) - sizeof(event->code[0]));
	event->core_types = 0;
}

static void write_name(const struct bpmu_request *request, const struct bpmu_found *found,
		       bool as_typed, struct bpmu_resolved *resolved)
{
	uint32_t types = resolved->event.core_types;
	const size_t size = sizeof(resolved->name);
	char *name = resolved->name;

	name[0] = '\0';
	if (types && !(types & (types - 1)))
		bpmu_append(name, size, "%s::", barepmu_core_type_name(__builtin_ctz(types)));
	bpmu_append(name, size, "%s", as_typed ? request->head : found->name);
	for (unsigned int i = 0; as_typed && i < request->nr_masks; i++)
		bpmu_append(name, size, ".%s", request->masks[i]);
	for (unsigned int i = 0; as_typed && i < request->nr_flags; i++)
		if (found->claimed_flags & BIT(i))
			bpmu_append(name, size, ".%s", request->flag_words[i].word);
	bpmu_terms_append(&found->terms, name, size);
}

int bpmu_resolve(const struct bpmu_request *request, struct bpmu_resolved *resolved)
{
	struct barepmu_event *event = &resolved->event;
	struct bpmu_found found, other;
	bool any = false, names_differ = false;
	int ret, failure = NOT_MINE;
	unsigned int type;
	uint32_t types;

	ret = read_prefix(request, &types);
	if (ret)
		return ret;
	memset(event, 0, sizeof(*event));
	for_each_core_type(type, types) {
		struct bpmu_found *here = any ? &other : &found;

		/* A core type that lacks the event is left out, and its time shows as not counted. */
		ret = find(request, type, here);
		if (ret == -ENOMEM)
			return ret;
		if (ret) {
			failure = ret == NOT_MINE ? failure : ret;
			continue;
		}
		ret = bpmu_terms_apply(request, here);
		if (ret)
			return ret;
		names_differ |= request->head && strcmp(here->name, found.name) != 0;
		event->code[type] = here->code;
		event->core_types |= BIT(type);
		any = true;
	}
	if (!any)
		return failure == NOT_MINE ? refuse_unknown(request, types) : failure;

	resolved->has_modes = found.terms.given & MODE_TERMS;
	resolved->wishes = found.terms.wishes;
	if (!bpmu_will_be_sampled(request, &found.terms))
		resolved->wishes &= ~WISH_MOST_PRECISE;
	settle_modes(request, &found.terms);
	fill(&found, event);
	merge_codes(request->cpu, event);
	write_name(request, &found, names_differ, resolved);
	if (event->type == BAREPMU_TYPE_IBS_OP || event->type == BAREPMU_TYPE_IBS_FETCH)
		return set_ibs_unit(request, event);
	return 0;
}
