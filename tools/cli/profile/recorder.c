// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <time.h>

#include "build_id.h"
#include "kallsyms.h"
#include "recorder.h"

#define SAMPLE_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define DATA_FIELDS (PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

/* The kernel's image lies somewhere above this, and its modules above the image. */
#define KERNEL_IMAGE_AREA 0xffffffff80000000ULL

/* Event and unit mask of Intel's load latency: since Sandy Bridge, on Nehalem, since Gracemont. */
#define LOAD_LATENCY 0x01cd
#define LOAD_LATENCY_NEHALEM 0x100b
#define LOAD_LATENCY_ATOM 0x05d0

struct mapping {
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	struct build_id id;
	const char *path;
};

/* The file has room for one code, so it gets that of the first core type that counts the event. */
static const struct barepmu_code *first_code(const struct barepmu_event *event)
{
	return &event->code[event->core_types ? __builtin_ctz(event->core_types) : 0];
}

static bool is_load_latency(const struct recording *recording, const struct barepmu_event *event)
{
	const struct barepmu_code *code = first_code(event);
	uint16_t select = code->config;

	return recording->family == BAREPMU_FAMILY_INTEL && code->extra[0] &&
	       (select == LOAD_LATENCY || select == LOAD_LATENCY_NEHALEM ||
		select == LOAD_LATENCY_ATOM);
}

static struct perf_event_attr describe(const struct recording *recording,
				       const struct barepmu_event *event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = ATTR_SIZE,
		.config = first_code(event)->config,
		.config1 = first_code(event)->extra[0],
		.sample_period = event->period,
		.freq = !!(event->flags & BAREPMU_EVENT_FREQUENCY),
		.sample_type = SAMPLE_FIELDS,
		.read_format = PERF_FORMAT_ID,
		.exclude_user = !(event->flags & BAREPMU_EVENT_USER),
		.exclude_kernel = !(event->flags & BAREPMU_EVENT_KERNEL),
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.sample_max_stack = recording->max_frames,
	};

	if (event->flags & BAREPMU_EVENT_PRECISE)
		attr.precise_ip = event->flags & BAREPMU_EVENT_PRECISE_DIST ? 3 : 1;
	if (recording->max_frames)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (recording->data)
		attr.sample_type |= DATA_FIELDS;
	return attr;
}

int recorder_start(struct recorder *recorder, int fd, const struct recording *recording)
{
	struct writer_event *events = cli_calloc(recording->nr_events, sizeof(*events));
	int err;

	*recorder = (struct recorder){ .recording = *recording, .vdso = build_id_of_vdso() };
	/* perf script shows a field only if every event has it. */
	for (size_t i = 0; i < recording->nr_events; i++)
		recorder->recording.data |= is_load_latency(recording, &recording->events[i]);
	for (size_t i = 0; i < recording->nr_events; i++) {
		events[i].attr = describe(&recorder->recording, &recording->events[i]);
		events[i].name = recording->names[i];
	}
	err = writer_start(&recorder->writer, fd, events, recording->nr_events, recording->argv);
	free(events);
	return err;
}

static void put_thread(struct bytes *out, const struct barepmu_record *record)
{
	bytes_put32(out, record->pid);
	bytes_put32(out, record->tid);
}

/* Every record but a sample ends by saying who, when and where. */
static void end_with_origin(struct writer *writer, const struct barepmu_record *record)
{
	put_thread(&writer->pending, record);
	bytes_put64(&writer->pending, record->time);
	bytes_put64(&writer->pending, record->cpu);
	bytes_put64(&writer->pending, EVENT_ID(0));
	writer_end_record(writer);
}

static void put_frames(struct bytes *out, const struct barepmu_record_sample *sample)
{
	size_t kernel = sample->nr_kernel_frames, user = sample->nr_frames - kernel;

	bytes_put64(out, sample->nr_frames + !!kernel + !!user);
	if (kernel) {
		bytes_put64(out, PERF_CONTEXT_KERNEL);
		bytes_put(out, sample->frames, kernel * sizeof(uint64_t));
	}
	if (user) {
		bytes_put64(out, PERF_CONTEXT_USER);
		bytes_put(out, sample->frames + kernel, user * sizeof(uint64_t));
	}
}

/* Only the codes of the core's own caches mean the same on every Intel model. */
static uint64_t data_source(bool load_latency, uint64_t source)
{
	static const uint8_t levels[16] = {
		[1] = PERF_MEM_LVL_L1,
		[2] = PERF_MEM_LVL_LFB,
		[3] = PERF_MEM_LVL_L2,
		[4] = PERF_MEM_LVL_L3,
	};
	uint8_t level = load_latency ? levels[source % ARRAY_SIZE(levels)] : 0;
	union perf_mem_data_src known = {
		.mem_op = load_latency ? PERF_MEM_OP_LOAD : PERF_MEM_OP_NA,
		.mem_lvl = level ? level | PERF_MEM_LVL_HIT : PERF_MEM_LVL_NA,
		.mem_snoop = PERF_MEM_SNOOP_NA,
		.mem_lock = PERF_MEM_LOCK_NA,
		.mem_dtlb = PERF_MEM_TLB_NA,
	};

	return known.val;
}

static void add_sample(struct recorder *recorder, const struct barepmu_record_sample *sample)
{
	const struct recording *recording = &recorder->recording;
	const struct barepmu_record *record = &sample->header;
	const struct barepmu_event *event = &recording->events[record->event];
	uint16_t misc = record->flags & BAREPMU_RECORD_KERNEL ? PERF_RECORD_MISC_KERNEL :
								PERF_RECORD_MISC_USER;
	struct bytes *out;

	if (record->flags & BAREPMU_RECORD_EXACT)
		misc |= PERF_RECORD_MISC_EXACT_IP;
	out = writer_begin_record(&recorder->writer, PERF_RECORD_SAMPLE, misc);
	bytes_put64(out, EVENT_ID(record->event));
	bytes_put64(out, sample->ip);
	put_thread(out, record);
	bytes_put64(out, record->time);
	if (recording->data)
		bytes_put64(out, sample->address);
	bytes_put64(out, record->cpu);
	bytes_put64(out, sample->period);
	if (recording->max_frames)
		put_frames(out, sample);
	if (recording->data) {
		bytes_put64(out, sample->latency);
		bytes_put64(out, data_source(is_load_latency(recording, event), sample->source));
	}
	writer_end_record(&recorder->writer);
}

/* The build id goes in the record itself, so no table has to wait in memory for the end. */
static void add_mapping(struct writer *writer, const struct barepmu_record *origin,
			const struct mapping *mapping)
{
	uint16_t misc = origin->pid == KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	struct bytes *out;

	if (mapping->id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	out = writer_begin_record(writer, PERF_RECORD_MMAP2, misc);
	put_thread(out, origin);
	bytes_put64(out, mapping->start);
	bytes_put64(out, mapping->length);
	bytes_put64(out, mapping->offset);
	bytes_put(out, &mapping->id, sizeof(mapping->id));
	bytes_put32(out, PROT_READ | PROT_EXEC);
	bytes_put32(out, MAP_PRIVATE);
	bytes_put_text(out, mapping->path, strnlen(mapping->path, PATH_MAX - 1));
	end_with_origin(writer, origin);
}

/* The module repeats all of a process's mappings whenever one changes, hence the cache. */
static bool identify_file(struct recorder *recorder, const char *path, struct build_id *id)
{
	struct known_file *known;
	struct stat file;

	if (stat(path, &file))
		return false;
	known = &recorder->known[file.st_ino % RECORDER_KNOWN_FILES];
	if (known->device != file.st_dev || known->inode != file.st_ino ||
	    known->changed.tv_sec != file.st_ctim.tv_sec ||
	    known->changed.tv_nsec != file.st_ctim.tv_nsec)
		*known = (struct known_file){ file.st_dev, file.st_ino, file.st_ctim,
					      build_id_of_file(path) };
	*id = known->id;
	return true;
}

static void add_user_mapping(struct recorder *recorder, const struct barepmu_record_map *map)
{
	struct mapping mapping = { map->start, map->length, map->file_offset, {}, map->path };

	if (map->path[0] == '/') {
		/* In a container the path means another file. */
		char *inside = cli_format("/proc/%d/root%s", map->header.pid, map->path);

		if (!identify_file(recorder, inside, &mapping.id))
			identify_file(recorder, map->path, &mapping.id);
		free(inside);
	} else if (!map->path[0]) {
		mapping.path = ANONYMOUS_OBJECT;
		mapping.offset = map->start;
	} else if (!strcmp(map->path, VDSO_OBJECT) && map->start > UINT32_MAX) {
		mapping.id = recorder->vdso;
	}
	add_mapping(&recorder->writer, &map->header, &mapping);
}

static void add_name(struct writer *writer, const struct barepmu_record_name *name)
{
	uint16_t misc = name->header.flags & BAREPMU_RECORD_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0;
	struct bytes *out = writer_begin_record(writer, PERF_RECORD_COMM, misc);

	put_thread(out, &name->header);
	bytes_put_text(out, name->comm, strnlen(name->comm, sizeof(name->comm) - 1));
	end_with_origin(writer, &name->header);
}

static void add_task(struct writer *writer, uint32_t type, const struct barepmu_record *record,
		     int32_t parent_pid, int32_t parent_tid)
{
	struct bytes *out = writer_begin_record(writer, type, 0);

	bytes_put32(out, record->pid);
	bytes_put32(out, parent_pid);
	bytes_put32(out, record->tid);
	bytes_put32(out, parent_tid);
	bytes_put64(out, record->time);
	end_with_origin(writer, record);
}

void recorder_add(struct recorder *recorder, const struct barepmu_record *record)
{
	const struct barepmu_record_fork *fork = (const void *)record;
	struct writer *writer = &recorder->writer;

	switch (record->type) {
	case BAREPMU_RECORD_SAMPLE:
		add_sample(recorder, (const void *)record);
		break;
	case BAREPMU_RECORD_MAP:
		add_user_mapping(recorder, (const void *)record);
		break;
	case BAREPMU_RECORD_NAME:
		add_name(writer, (const void *)record);
		break;
	case BAREPMU_RECORD_FORK:
		add_task(writer, PERF_RECORD_FORK, record, fork->parent_pid, fork->parent_tid);
		break;
	case BAREPMU_RECORD_EXIT:
		add_task(writer, PERF_RECORD_EXIT, record, record->pid, record->tid);
		break;
	}
}

static void add_modules(struct writer *writer, const struct barepmu_record *origin)
{
	FILE *modules = fopen("/proc/modules", "re");
	char name[64], bracketed[sizeof(name) + 2];
	struct mapping module = { .path = bracketed };

	if (!modules)
		return;
	while (fscanf(modules, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64 "%*[^\n]", name,
		      &module.length, &module.start) == 3) {
		snprintf(bracketed, sizeof(bracketed), "[%s]", name);
		if (module.start)
			add_mapping(writer, origin, &module);
	}
	fclose(modules);
}

bool recorder_add_kernel(struct recorder *recorder)
{
	const struct barepmu_record origin = { .pid = KERNEL_PID };
	uint64_t anchor = kallsyms_address(KALLSYMS_PATH, KERNEL_ANCHOR);
	uint64_t start = anchor ?: KERNEL_IMAGE_AREA;
	struct mapping image = {
		.start = start,
		.length = KERNEL_IMAGE_AREA + (1ULL << 30) - start,
		.offset = anchor,
		.id = build_id_of_kernel(),
		.path = KERNEL_OBJECT KERNEL_ANCHOR,
	};

	add_mapping(&recorder->writer, &origin, &image);
	add_modules(&recorder->writer, &origin);
	return anchor;
}

void recorder_add_losses(struct recorder *recorder, uint64_t time, uint64_t lost,
			 uint64_t throttles)
{
	const struct barepmu_record origin = { .time = time };
	struct writer *writer = &recorder->writer;
	struct bytes *out;

	if (lost) {
		out = writer_begin_record(writer, PERF_RECORD_LOST, 0);
		bytes_put64(out, EVENT_ID(0));
		bytes_put64(out, lost);
		end_with_origin(writer, &origin);
	}
	for (; throttles; throttles--) {
		out = writer_begin_record(writer, PERF_RECORD_THROTTLE, 0);
		bytes_put64(out, time);
		bytes_put64(out, EVENT_ID(0));
		bytes_put64(out, EVENT_ID(0));
		end_with_origin(writer, &origin);
	}
}
