// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdarg.h>
#include <sys/param.h>

#include "bytes.h"
#include "reader.h"

#define WORD sizeof(uint64_t)
#define MAX_EVENTS 4096

/* A record that is not a sample ends with these fields, in this order. */
#define ORIGIN_FIELDS                                                                  \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct event_id {
	uint64_t id;
	size_t event;
};

struct place {
	uint64_t time;
	uint64_t offset;
};

/* Reading past the end gives zeros and sets bad, so one check serves for many reads. */
struct cursor {
	const char *at;
	size_t left;
	bool bad;
};

static const char *skip(struct cursor *cursor, uint64_t nr, size_t size)
{
	const char *start = cursor->at;
	size_t total;

	if (cursor->bad || __builtin_mul_overflow(nr, size, &total) || total > cursor->left) {
		*cursor = (struct cursor){ .bad = true };
		return NULL;
	}
	cursor->at += total;
	cursor->left -= total;
	return start;
}

static void take(struct cursor *cursor, void *value, size_t size)
{
	const char *start = skip(cursor, 1, size);

	if (start)
		memcpy(value, start, size);
	else
		memset(value, 0, size);
}

static uint32_t take32(struct cursor *cursor)
{
	uint32_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

static uint64_t take64(struct cursor *cursor)
{
	uint64_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

static struct cursor take_part(struct cursor *cursor, uint64_t size)
{
	const char *start = skip(cursor, size, 1);

	return (struct cursor){ start, start ? size : 0, !start };
}

/* Returns the text at the start of the next @size bytes. */
static const char *take_text(struct cursor *cursor, uint64_t size)
{
	const char *start = skip(cursor, size, 1);

	if (start && memchr(start, '\0', size))
		return start;
	*cursor = (struct cursor){ .bad = true };
	return "";
}

static struct cursor from_offset(const struct reader *reader, uint64_t offset)
{
	struct cursor rest = { reader->file, reader->size, false };

	skip(&rest, offset, 1);
	return rest;
}

static struct cursor in_section(const struct reader *reader, struct file_section section)
{
	struct cursor rest = from_offset(reader, section.offset);

	return take_part(&rest, section.size);
}

static struct cursor take_section(const struct reader *reader, struct cursor *cursor)
{
	struct file_section section;

	take(cursor, &section, sizeof(section));
	return cursor->bad ? *cursor : in_section(reader, section);
}

static __printf(3, 4) bool refuse(struct reader *reader, const char *remedy, const char *format,
				  ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reader->error, sizeof(reader->error), format, arguments);
	va_end(arguments);
	reader->remedy = remedy;
	return false;
}

static bool cut_short(struct reader *reader, const char *part)
{
	return refuse(reader, "copy it again, or record again",
		      "is truncated: it ends at byte %zu, before the end of its %s", reader->size,
		      part);
}

static bool damaged(struct reader *reader, const char *part)
{
	return refuse(reader, "copy it again, or record again", "is damaged in its %s", part);
}

static bool has_feature(const struct file_header *header, unsigned int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

static struct cursor take_record(struct cursor *cursor, struct perf_event_header *header)
{
	take(cursor, header, sizeof(*header));
	return take_part(cursor, header->size - (uint64_t)sizeof(*header));
}

static bool refuse_counts(struct reader *reader)
{
	return refuse(reader, "read it with perf stat report; barepmu record takes samples",
		      "holds counts, not samples: it comes from perf stat record");
}

/* A stream has no table of features, so only its records tell which of perf's commands wrote it. */
static bool refuse_stream(struct reader *reader, struct cursor records)
{
	struct perf_event_header header = {};

	while (records.left && header.type != PERF_RECORD_SAMPLE) {
		take_record(&records, &header);
		if (header.type == RECORD_STAT_CONFIG)
			return refuse_counts(reader);
	}
	return refuse(reader, "record to a file, or use perf report",
		      "is in perf's format for pipes");
}

/* perf stat record sets nearly every feature, so its own has to be looked at first. */
static bool holds_plain_samples(struct reader *reader, const struct file_header *header)
{
	if (has_feature(header, FEATURE_COUNTS))
		return refuse_counts(reader);
	if (has_feature(header, FEATURE_AUX_TRACE))
		return refuse(reader, "use perf report", "holds a hardware trace");
	if (has_feature(header, FEATURE_DIRECTORY))
		return refuse(reader, "record without --threads, or use perf report",
			      "is one of several files that perf record --threads wrote");
	if (has_feature(header, FEATURE_COMPRESSED))
		return refuse(reader, "record without -z, or use perf report", "is compressed");
	return true;
}

static bool read_header(struct reader *reader, struct file_header *header)
{
	struct cursor cursor = from_offset(reader, 0);
	size_t known = MIN(reader->size, sizeof(header->magic));

	if (!reader->size)
		return refuse(reader, "barepmu record writes a profile", "is empty");
	if (known == sizeof(header->magic) && !memcmp(reader->file, PERF_MAGIC_SWAPPED, known))
		return refuse(reader, "use perf report", "comes from a big-endian machine");
	if (known == sizeof(header->magic) && !memcmp(reader->file, PERF_MAGIC_OLD, known))
		return refuse(reader, "use perf report",
			      "is in the first version of perf's format");
	if (memcmp(reader->file, PERF_MAGIC, known))
		return refuse(reader, "barepmu record writes one", "is not a perf.data file");

	skip(&cursor, 1, sizeof(header->magic));
	if (take64(&cursor) == PERF_PIPE_HEADER_SIZE)
		return refuse_stream(reader, cursor);
	cursor = from_offset(reader, 0);
	take(&cursor, header, sizeof(*header));
	if (cursor.bad)
		return cut_short(reader, "header");
	if (header->size < sizeof(*header))
		return damaged(reader, "header");
	return holds_plain_samples(reader, header);
}

static int compare_ids(const void *a, const void *b)
{
	const struct event_id *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

static bool read_event(struct reader *reader, struct cursor *attrs, size_t attr_size)
{
	struct reader_event *event = &reader->events[reader->nr_events];
	struct cursor attr = take_part(attrs, attr_size);
	struct cursor ids = take_section(reader, attrs);
	size_t nr_ids = reader->nr_ids + ids.left / WORD;

	/* Lists that overlap could add up to far more than the file holds. */
	if (ids.bad || nr_ids > reader->size / WORD)
		return damaged(reader, "list of events");
	take(&attr, &event->attr, MIN(attr_size, sizeof(event->attr)));
	event->name = cli_format("type %u, config %#llx", event->attr.type, event->attr.config);

	reader->ids = cli_realloc(reader->ids, nr_ids + 1, sizeof(*reader->ids));
	while (reader->nr_ids < nr_ids)
		reader->ids[reader->nr_ids++] = (struct event_id){ take64(&ids),
								   reader->nr_events };
	reader->nr_events++;
	return true;
}

static bool read_events(struct reader *reader, const struct file_header *header)
{
	struct cursor attrs = in_section(reader, header->attrs);

	if (attrs.bad)
		return cut_short(reader, "list of events");
	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) || !attrs.left ||
	    attrs.left % header->attr_size)
		return damaged(reader, "list of events");
	if (attrs.left / header->attr_size > MAX_EVENTS)
		return refuse(reader, "use perf report", "has more than %d events", MAX_EVENTS);

	reader->events = cli_calloc(attrs.left / header->attr_size, sizeof(*reader->events));
	while (attrs.left)
		if (!read_event(reader, &attrs, header->attr_size - sizeof(struct file_section)))
			return false;
	qsort(reader->ids, reader->nr_ids, sizeof(*reader->ids), compare_ids);
	return true;
}

static bool read_event_names(struct reader *reader, struct cursor *names)
{
	uint32_t nr = take32(names);
	uint32_t attr_size = take32(names);

	for (size_t i = 0; i < MIN(nr, reader->nr_events); i++) {
		uint32_t nr_ids;

		skip(names, 1, attr_size);
		nr_ids = take32(names);
		free(reader->events[i].name);
		reader->events[i].name = cli_format("%s", take_text(names, take32(names)));
		skip(names, nr_ids, WORD);
	}
	return !names->bad || damaged(reader, "names of events");
}

/* In the file, the bytes past an id's size may be anything. */
static void trim_build_id(struct build_id *id)
{
	id->size = MIN(id->size, sizeof(id->bytes));
	memset(id->bytes + id->size, 0, sizeof(id->bytes) - id->size);
}

static int compare_paths(const void *a, const void *b)
{
	const struct listed_id *left = a, *right = b;

	return strcmp(left->path, right->path);
}

static bool read_build_ids(struct reader *reader, struct cursor *table)
{
	struct bytes list = {};
	bool bad = false;

	while (table->left && !bad) {
		struct perf_event_header header;
		struct cursor body = take_record(table, &header);
		struct listed_id listed = {};
		uint8_t size;

		skip(&body, 1, sizeof(int32_t));
		take(&body, listed.id.bytes, sizeof(listed.id.bytes));
		size = take32(&body);
		listed.id.size = header.misc & MISC_BUILD_ID_SIZE ? size : sizeof(listed.id.bytes);
		trim_build_id(&listed.id);
		listed.path = take_text(&body, body.left);
		bytes_put(&list, &listed, sizeof(listed));
		bad = body.bad;
	}
	reader->listed = (struct listed_id *)list.data;
	reader->nr_listed = list.size / sizeof(*reader->listed);
	if (reader->listed)
		qsort(reader->listed, reader->nr_listed, sizeof(*reader->listed), compare_paths);
	return !bad || damaged(reader, "table of build ids");
}

static bool read_features(struct reader *reader, const struct file_header *header)
{
	struct cursor table = from_offset(reader, header->data.offset + header->data.size);

	for (unsigned int feature = 0; feature < 8 * sizeof(header->features); feature++) {
		struct cursor section;

		if (!has_feature(header, feature))
			continue;
		section = take_section(reader, &table);
		if (section.bad)
			return cut_short(reader, "description");
		if (feature == FEATURE_BUILD_IDS && !read_build_ids(reader, &section))
			return false;
		if (feature == FEATURE_EVENT_NAMES && !read_event_names(reader, &section))
			return false;
	}
	return true;
}

static size_t count_fields(uint64_t fields, uint64_t among)
{
	return __builtin_popcountll(fields & among);
}

/* The id has the same place in the records of every event, so the first event's fields find it. */
static const struct reader_event *find_event(const struct reader *reader, struct cursor body,
					     bool is_sample)
{
	uint64_t fields = reader->events[0].attr.sample_type;
	uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	uint64_t onwards = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	const struct event_id *found;
	struct event_id key;

	if (reader->nr_events == 1 || !(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return reader->events;
	if (fields & PERF_SAMPLE_IDENTIFIER) {
		before = 0;
		onwards = PERF_SAMPLE_IDENTIFIER;
	}
	if (is_sample)
		skip(&body, count_fields(fields, before), WORD);
	else
		skip(&body, body.left - count_fields(fields, onwards) * WORD, 1);
	key.id = take64(&body);
	found = bsearch(&key, reader->ids, reader->nr_ids, sizeof(key), compare_ids);
	if (found)
		return &reader->events[found->event];
	/* What perf makes up from /proc names no event. */
	return is_sample && key.id ? NULL : reader->events;
}

static void skip_counts(struct cursor *body, uint64_t format)
{
	uint64_t nr = format & PERF_FORMAT_GROUP ? take64(body) : 1;

	skip(body,
	     count_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
	     WORD);
	skip(body, nr, WORD * (1 + count_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

/* Passes over the values that lie between a sample's call chain and its weight. */
static void skip_to_weight(const struct perf_event_attr *attr, struct cursor *body)
{
	if (attr->sample_type & PERF_SAMPLE_RAW)
		skip(body, take32(body), 1);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER && take64(body) != PERF_SAMPLE_REGS_ABI_NONE)
		skip(body, __builtin_popcountll(attr->sample_regs_user), WORD);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = take64(body);

		skip(body, size, 1);
		skip(body, !!size, WORD);
	}
}

static void decode_sample(const struct perf_event_attr *attr, struct cursor *body,
			  struct decoded *entry)
{
	uint64_t fields = attr->sample_type;

	skip(body, count_fields(fields, PERF_SAMPLE_IDENTIFIER), WORD);
	if (fields & PERF_SAMPLE_IP)
		entry->sample.ip = take64(body);
	if (fields & PERF_SAMPLE_TID) {
		entry->pid = take32(body);
		entry->tid = take32(body);
	}
	if (fields & PERF_SAMPLE_TIME)
		entry->time = take64(body);
	skip(body,
	     count_fields(fields, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
					  PERF_SAMPLE_CPU),
	     WORD);
	if (fields & PERF_SAMPLE_PERIOD)
		entry->sample.period = take64(body);
	else
		entry->sample.period = attr->freq ? 1 : attr->sample_period;
	if (fields & PERF_SAMPLE_READ)
		skip_counts(body, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		entry->sample.nr_frames = take64(body);
		entry->sample.frames = skip(body, entry->sample.nr_frames, WORD);
	}
	/* The layout of a branch stack depends on perf's version, so what follows one is not read. */
	if (fields & PERF_SAMPLE_WEIGHT_TYPE && !(fields & PERF_SAMPLE_BRANCH_STACK)) {
		skip_to_weight(attr, body);
		entry->sample.latency = take32(body);
	}
}

static void decode_map(struct cursor *body, struct decoded *entry)
{
	entry->map.start = take64(body);
	entry->map.length = take64(body);
	entry->map.offset = take64(body);
	if (entry->type == PERF_RECORD_MMAP2) {
		take(body, &entry->map.id, sizeof(entry->map.id));
		skip(body, 2, sizeof(uint32_t));
	}
	if (!(entry->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		entry->map.id.size = 0;
	trim_build_id(&entry->map.id);
	entry->name = take_text(body, body->left);
	entry->type = PERF_RECORD_MMAP;
}

static void decode_other(const struct perf_event_attr *attr, struct cursor *body,
			 struct decoded *entry)
{
	if (attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME) {
		size_t words = count_fields(attr->sample_type, ORIGIN_FIELDS & ~PERF_SAMPLE_TID);
		struct cursor origin = *body;

		skip(&origin, body->left - words * WORD, 1);
		entry->time = take64(&origin);
	}

	switch (entry->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
		entry->pid = take32(body);
		entry->tid = take32(body);
		if (entry->type == PERF_RECORD_COMM)
			entry->name = take_text(body, body->left);
		else
			decode_map(body, entry);
		break;
	case PERF_RECORD_FORK:
		entry->pid = take32(body);
		entry->parent.pid = take32(body);
		entry->tid = take32(body);
		entry->parent.tid = take32(body);
		break;
	case PERF_RECORD_LOST:
		skip(body, 1, WORD);
		entry->lost = take64(body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		entry->lost = take64(body);
		break;
	}
}

static bool decode(const struct reader *reader, struct cursor *data, struct decoded *entry)
{
	struct perf_event_header header;
	struct cursor body = take_record(data, &header);
	const struct reader_event *event;

	event = find_event(reader, body, header.type == PERF_RECORD_SAMPLE);
	memset(entry, 0, sizeof(*entry));
	entry->type = header.type;
	entry->misc = header.misc;
	if (!event)
		return false;
	if (header.type == PERF_RECORD_SAMPLE) {
		entry->sample.event = event - reader->events;
		decode_sample(&event->attr, &body, entry);
	} else if (header.type < PERF_RECORD_MAX) {
		decode_other(&event->attr, &body, entry);
	}
	return !body.bad;
}

/* A radix sort takes linear time, and keeps records of one time in the order of the file. */
static void sort_by_time(struct reader *reader)
{
	size_t nr = reader->nr_records;
	struct place *spare = cli_calloc(nr + 1, sizeof(*spare));

	for (unsigned int shift = 0; shift < 64; shift += 8) {
		struct place *from = reader->order;
		size_t next[256 + 1] = {};

		for (size_t i = 0; i < nr; i++)
			next[(uint8_t)(from[i].time >> shift) + 1]++;
		if (!nr || next[(uint8_t)(from[0].time >> shift) + 1] == nr)
			continue;
		for (size_t digit = 1; digit < 256; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < nr; i++)
			spare[next[(uint8_t)(from[i].time >> shift)]++] = from[i];
		reader->order = spare;
		spare = from;
	}
	free(spare);
}

static bool read_records(struct reader *reader, struct cursor data)
{
	struct bytes order = {};

	while (data.left) {
		struct place place = { .offset = data.at - reader->file };
		struct decoded entry;

		if (!decode(reader, &data, &entry)) {
			free(order.data);
			return refuse(reader, "copy it again, or record again",
				      "is damaged in the record at byte %" PRIu64, place.offset);
		}
		place.time = entry.time;
		bytes_put(&order, &place, sizeof(place));
	}
	reader->order = (struct place *)order.data;
	reader->nr_records = order.size / sizeof(*reader->order);
	sort_by_time(reader);
	return true;
}

bool reader_open(struct reader *reader, const void *file, size_t size)
{
	struct file_header header = {};
	struct cursor data;

	*reader = (struct reader){ .file = file, .size = size };
	if (!read_header(reader, &header) || !read_events(reader, &header))
		return false;
	data = in_section(reader, header.data);
	if (data.bad)
		return cut_short(reader, "samples");
	/* perf sets the size last, and until then has records where the features' table belongs. */
	if (!data.left && header.data.offset < size && !read_features(reader, &header))
		return refuse(reader, "record again",
			      "is truncated: the program that wrote it did not finish");
	return (!data.left || read_features(reader, &header)) && read_records(reader, data);
}

void reader_get(const struct reader *reader, size_t index, struct decoded *entry)
{
	struct cursor data = from_offset(reader, reader->order[index].offset);

	if (!decode(reader, &data, entry))
		*entry = (struct decoded){};
}

struct build_id reader_build_id(const struct reader *reader, const char *path)
{
	struct listed_id key = { .path = path }, *found = NULL;

	if (reader->listed)
		found = bsearch(&key, reader->listed, reader->nr_listed, sizeof(key),
				compare_paths);
	return found ? found->id : key.id;
}

void reader_free(struct reader *reader)
{
	for (size_t i = 0; i < reader->nr_events; i++)
		free(reader->events[i].name);
	free(reader->events);
	free(reader->ids);
	free(reader->listed);
	free(reader->order);
}
