// SPDX-License-Identifier: MIT
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

#include "build_id.h"
#include "kallsyms.h"
#include "recorder.h"

/* The kernel's image lies somewhere above this, and its modules above the image. */
#define KERNEL_IMAGE_AREA 0xffffffff80000000ULL

struct mapping {
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	struct build_id id;
	const char *path;
	bool is_data;
};

int recorder_start(struct recorder *recorder, int fd, const struct recording *recording)
{
	struct writer_event *events = cli_calloc(recording->nr_events, sizeof(*events));
	int err;

	*recorder = (struct recorder){ .recording = *recording, .vdso = build_id_of_vdso() };
	for (size_t i = 0; i < recording->nr_events; i++) {
		events[i].attr = sample_describe(recording, i);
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

/* The build id goes in the record itself, so no table has to wait in memory for the end. */
static void add_mapping(struct writer *writer, const struct barepmu_record *origin,
			const struct mapping *mapping)
{
	uint16_t misc = origin->pid == KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	struct bytes *out;

	if (mapping->id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (mapping->is_data)
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	out = writer_begin_record(writer, PERF_RECORD_MMAP2, misc);
	put_thread(out, origin);
	bytes_put64(out, mapping->start);
	bytes_put64(out, mapping->length);
	bytes_put64(out, mapping->offset);
	bytes_put(out, &mapping->id, sizeof(mapping->id));
	bytes_put32(out, mapping->is_data ? PROT_READ : PROT_READ | PROT_EXEC);
	bytes_put32(out, MAP_PRIVATE);
	bytes_put_text(out, mapping->path, strnlen(mapping->path, PATH_MAX - 1));
	end_with_origin(writer, origin);
}

/* The module repeats all of a process's mappings whenever one changes, hence the cache. */
static const struct known_file *identify_file(struct recorder *recorder, const char *path)
{
	struct known_file *known;
	struct stat file;

	if (stat(path, &file))
		return NULL;
	known = &recorder->known[file.st_ino % RECORDER_KNOWN_FILES];
	if (known->device == file.st_dev && known->inode == file.st_ino &&
	    known->changed.tv_sec == file.st_ctim.tv_sec &&
	    known->changed.tv_nsec == file.st_ctim.tv_nsec)
		return known;
	*known = (struct known_file){ .device = file.st_dev,
				      .inode = file.st_ino,
				      .changed = file.st_ctim,
				      .id = build_id_of_file(path) };
	if (recorder->recording.stack_bytes)
		known->segments = segments_of_file(path);
	return known;
}

/*
 * To unwind a stack, perf looks up a file's unwind tables by their address in the process. They lie
 * outside the code, and the module reports only code, so their place is worked out from the file.
 */
static void add_data_mappings(struct writer *writer, const struct barepmu_record_map *map,
			      const struct known_file *file)
{
	const struct segment *code = segments_find_code(&file->segments, map->file_offset);

	for (size_t i = 0; code && i < file->segments.nr; i++) {
		const struct segment *segment = &file->segments.list[i];
		uint64_t code_start = map->start - (map->file_offset - code->offset);
		struct mapping data = {
			.start = code_start + segment->address - code->address,
			.length = segment->length,
			.offset = segment->offset,
			.id = file->id,
			.path = map->path,
			.is_data = true,
		};

		if (!segment->executable)
			add_mapping(writer, &map->header, &data);
	}
}

static void add_user_mapping(struct recorder *recorder, const struct barepmu_record_map *map)
{
	struct mapping mapping = { .start = map->start,
				   .length = map->length,
				   .offset = map->file_offset,
				   .path = map->path };

	if (map->path[0] == '/') {
		/* In a container the path means another file. */
		char *inside = cli_format("/proc/%d/root%s", map->header.pid, map->path);
		const struct known_file *file = identify_file(recorder, inside) ?:
							identify_file(recorder, map->path);

		free(inside);
		if (file) {
			mapping.id = file->id;
			add_data_mappings(&recorder->writer, map, file);
		}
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
		sample_write(writer, &recorder->recording, (const void *)record);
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

static int add_module(Dwfl_Module *module, void **unused __attribute__((unused)), const char *name,
		      Dwarf_Addr start, void *writer)
{
	const struct barepmu_record origin = { .pid = KERNEL_PID };
	char *path = cli_format("[%s]", name);
	Dwarf_Addr end;

	dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
	/* The address is 0 for a user who may not know it. */
	if (start)
		add_mapping(writer, &origin,
			    &(struct mapping){ .start = start,
					       .length = end - start,
					       .path = path });
	free(path);
	return DWARF_CB_OK;
}

static void add_modules(struct writer *writer)
{
	static const Dwfl_Callbacks no_files;
	Dwfl *session = cli_must_have(dwfl_begin(&no_files));

	errno = 0;
	if (dwfl_linux_kernel_report_modules(session))
		cli_check_shortage(errno);
	dwfl_report_end(session, NULL, NULL);
	dwfl_getmodules(session, add_module, writer, 0);
	dwfl_end(session);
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
	add_modules(&recorder->writer);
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
