// SPDX-License-Identifier: MIT
#include "profile.h"
#include "replay.h"
#include "tree.h"

/* A record has at most 65,535 bytes, and so fewer frames than this. */
#define MAX_CELLS (65536 / sizeof(uint64_t) + 1)

/* A guest's or a hypervisor's addresses are given to this process, which has no mappings. */
#define NO_PID (-2)

static int compare_cells(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->nr_cells != right->nr_cells)
		return left->nr_cells < right->nr_cells ? -1 : 1;
	return memcmp(left->cells, right->cells, left->nr_cells * sizeof(union cell));
}

static int32_t owner_of_ip(const struct decoded *entry)
{
	switch (entry->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return KERNEL_PID;
	case PERF_RECORD_MISC_USER:
		return entry->pid;
	default:
		return NO_PID;
	}
}

static void fill_columns(struct row *key, const struct profile *profile, struct replay *replay,
			 const struct decoded *entry)
{
	struct location location = replay_locate(replay, owner_of_ip(entry), entry->sample.ip);
	const union cell cells[NR_COLUMNS] = {
		[COLUMN_COMMAND].name = replay_thread_name(replay, entry->pid, entry->tid),
		[COLUMN_PID].number = entry->pid,
		[COLUMN_TID].number = entry->tid,
		[COLUMN_OBJECT].name = location.object,
		[COLUMN_SYMBOL].name = location.symbol,
		[COLUMN_ADDRESS].number = location.address,
	};

	key->nr_cells = profile->nr_columns;
	for (size_t i = 0; i < profile->nr_columns; i++)
		key->cells[i] = cells[profile->columns[i]];
}

/* A frame without a symbol goes by its file's name, in brackets. */
static void push_frame(struct row *key, struct replay *replay, int32_t pid, uint64_t address)
{
	struct location location = replay_locate(replay, pid, address);
	const char *name = location.symbol ?: location.object;

	if (!location.symbol && name && name[0] != '[') {
		char bracketed[256];

		snprintf(bracketed, sizeof(bracketed), "[%s]", basename(name));
		name = symbols_name(replay->symbols, bracketed);
	}
	key->cells[key->nr_cells++].name = name;
}

static void fill_stack(struct row *key, struct replay *replay, const struct decoded *entry)
{
	int32_t pid = owner_of_ip(entry);
	bool is_return = false;

	key->nr_cells = 0;
	for (size_t i = 0; i < entry->sample.nr_frames; i++) {
		uint64_t frame;

		memcpy(&frame, entry->sample.frames + i * sizeof(frame), sizeof(frame));
		if (frame >= PERF_CONTEXT_MAX) {
			pid = frame == PERF_CONTEXT_USER ? entry->pid : NO_PID;
			pid = frame == PERF_CONTEXT_KERNEL ? KERNEL_PID : pid;
			is_return = false;
			continue;
		}
		/* A call that ends its function returns to the start of the next. */
		push_frame(key, replay, pid, frame - is_return);
		is_return = true;
	}
	if (!key->nr_cells)
		push_frame(key, replay, owner_of_ip(entry), entry->sample.ip);
	key->cells[key->nr_cells++].name = replay_thread_name(replay, entry->pid, entry->tid);

	for (size_t low = 0, high = key->nr_cells - 1; low < high; low++, high--) {
		union cell swapped = key->cells[low];

		key->cells[low] = key->cells[high];
		key->cells[high] = swapped;
	}
}

static void add_sample(struct table *table, const struct row *key, const struct decoded *entry)
{
	size_t size = sizeof(*key) + key->nr_cells * sizeof(union cell);
	struct row *row = tree_get(&table->tree, key, size, compare_cells);

	table->nr_rows += !row->samples;
	table->samples++;
	table->period += entry->sample.period;
	table->has_latency |= entry->sample.latency != 0;
	row->samples++;
	row->period += entry->sample.period;
	row->latency += entry->sample.latency;
}

static void list_row(const void *node, VISIT visit, void *closure)
{
	struct table *table = closure;

	if (visit == postorder || visit == leaf)
		table->rows[table->nr_rows++] = *(struct row *const *)node;
}

/* Ties go by the cells, so that one file always gives one report. */
static int compare_rows(const void *a, const void *b, void *closure)
{
	const struct row *left = *(struct row *const *)a, *right = *(struct row *const *)b;
	const struct profile *profile = closure;

	if (left->period != right->period)
		return left->period > right->period ? -1 : 1;
	for (size_t i = 0; i < left->nr_cells && i < right->nr_cells; i++) {
		union cell one = left->cells[i], other = right->cells[i];

		if (one.number == other.number)
			continue;
		if (!profile->nr_columns || column_is_name(profile->columns[i]))
			return strcmp(one.name ?: "", other.name ?: "");
		return one.number < other.number ? -1 : 1;
	}
	return (int)left->nr_cells - (int)right->nr_cells;
}

static void sort_table(struct profile *profile, struct table *table)
{
	table->rows = cli_calloc(table->nr_rows + 1, sizeof(struct row *));
	table->nr_rows = 0;
	twalk_r(table->tree, list_row, table);
	qsort_r(table->rows, table->nr_rows, sizeof(struct row *), compare_rows, profile);
}

void profile_build(struct profile *profile, const struct reader *reader, struct symbols *symbols)
{
	struct row *key = cli_calloc(1, sizeof(*key) + MAX_CELLS * sizeof(union cell));
	struct replay replay = { .reader = reader, .symbols = symbols };
	uint64_t lost_samples = 0;

	profile->nr_tables = reader->nr_events;
	profile->tables = cli_calloc(profile->nr_tables, sizeof(*profile->tables));
	for (size_t i = 0; i < reader->nr_records; i++) {
		struct decoded entry;

		reader_get(reader, i, &entry);
		switch (entry.type) {
		case PERF_RECORD_SAMPLE:
			if (profile->nr_columns)
				fill_columns(key, profile, &replay, &entry);
			else
				fill_stack(key, &replay, &entry);
			add_sample(&profile->tables[entry.sample.event], key, &entry);
			break;
		case PERF_RECORD_LOST:
			profile->lost += entry.lost;
			break;
		case PERF_RECORD_LOST_SAMPLES:
			lost_samples += entry.lost;
			break;
		case PERF_RECORD_THROTTLE:
			profile->throttles++;
			break;
		default:
			replay_apply(&replay, &entry);
		}
	}
	/* perf ends a file by repeating the ring's losses as lost samples. */
	if (lost_samples > profile->lost)
		profile->lost = lost_samples;

	for (size_t i = 0; i < profile->nr_tables; i++) {
		profile->tables[i].name = reader->events[i].name;
		sort_table(profile, &profile->tables[i]);
	}
	replay_free(&replay);
	free(key);
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->nr_tables; i++) {
		tdestroy(profile->tables[i].tree, free);
		free(profile->tables[i].rows);
	}
	free(profile->tables);
}
