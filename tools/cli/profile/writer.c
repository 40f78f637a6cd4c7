// SPDX-License-Identifier: MIT
/*
 * perf puts the features' contents last, where a full disk or a kill loses them. Here they come
 * before the data, and only their table has to follow it. Each flush moves the table on.
 */
#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "writer.h"

#define FLUSH_BYTES (256 << 10)

static int write_at(int fd, const void *data, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(fd, (const char *)data + done, size - done, offset + done);

		if (written <= 0)
			return written ? errno : ENOSPC;
		done += written;
	}
	return 0;
}

static void put_string(struct bytes *front, const char *text)
{
	size_t length = strlen(text);

	bytes_put32(front, length + 8 - length % 8);
	bytes_put_text(front, text, length);
}

/* Makes a feature of what @front has gained since *@start. The bits must come in rising order. */
static void end_feature(struct writer *writer, enum file_feature feature, const struct bytes *front,
			size_t *start)
{
	bytes_put64(&writer->features, *start);
	bytes_put64(&writer->features, front->size - *start);
	writer->header.features[0] |= 1ULL << feature;
	*start = front->size;
}

static void put_features(struct writer *writer, struct bytes *front,
			 const struct writer_event *events, size_t nr, char *const *argv)
{
	size_t start = front->size, argc = 0;
	struct utsname machine = {};

	uname(&machine);
	put_string(front, machine.nodename);
	end_feature(writer, FEATURE_HOSTNAME, front, &start);
	put_string(front, machine.release);
	end_feature(writer, FEATURE_OS_RELEASE, front, &start);
	put_string(front, "barepmu " BAREPMU_VERSION);
	end_feature(writer, FEATURE_VERSION, front, &start);
	put_string(front, machine.machine);
	end_feature(writer, FEATURE_ARCH, front, &start);

	bytes_put32(front, sysconf(_SC_NPROCESSORS_CONF));
	bytes_put32(front, sysconf(_SC_NPROCESSORS_ONLN));
	end_feature(writer, FEATURE_NR_CPUS, front, &start);

	while (argv[argc])
		argc++;
	bytes_put32(front, argc);
	for (size_t i = 0; i < argc; i++)
		put_string(front, argv[i]);
	end_feature(writer, FEATURE_COMMAND_LINE, front, &start);

	bytes_put32(front, nr);
	bytes_put32(front, ATTR_SIZE);
	for (size_t i = 0; i < nr; i++) {
		bytes_put(front, &events[i].attr, ATTR_SIZE);
		bytes_put32(front, 1);
		put_string(front, events[i].name);
		bytes_put64(front, EVENT_ID(i));
	}
	end_feature(writer, FEATURE_EVENT_NAMES, front, &start);
}

/* Extends the data by the first @size pending bytes. A failure leaves a file without features. */
static int commit(struct writer *writer, size_t size)
{
	struct file_header header = writer->header;
	off_t end = header.data.offset + header.data.size;
	int fd = writer->fd, err;

	/* The old table is about to be overwritten. */
	header.features[0] = 0;
	err = write_at(fd, &header, sizeof(header), 0);
	err = err ?: write_at(fd, writer->pending.data, size, end);
	err = err ?: write_at(fd, writer->features.data, writer->features.size, end + size);

	header = writer->header;
	header.data.size += size;
	err = err ?: write_at(fd, &header, sizeof(header), 0);
	if (!err)
		writer->header = header;
	return err;
}

int writer_start(struct writer *writer, int fd, const struct writer_event *events, size_t nr,
		 char *const *argv)
{
	struct file_header *header = &writer->header;
	struct bytes front = {};

	*writer = (struct writer){ .fd = fd };
	memcpy(header->magic, PERF_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	header->attr_size = ATTR_SIZE + sizeof(struct file_section);

	bytes_put(&front, NULL, sizeof(*header));
	for (size_t i = 0; i < nr; i++)
		bytes_put64(&front, EVENT_ID(i));
	header->attrs = (struct file_section){ front.size, nr * header->attr_size };
	for (size_t i = 0; i < nr; i++) {
		bytes_put(&front, &events[i].attr, ATTR_SIZE);
		bytes_put64(&front, sizeof(*header) + i * sizeof(uint64_t));
		bytes_put64(&front, sizeof(uint64_t));
	}
	put_features(writer, &front, events, nr, argv);
	bytes_put(&front, NULL, -front.size % 8);
	header->data.offset = front.size;

	writer->error = write_at(fd, front.data, front.size, 0) ?: commit(writer, 0);
	free(front.data);
	return writer->error;
}

struct bytes *writer_begin_record(struct writer *writer, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	writer->record = writer->pending.size;
	bytes_put(&writer->pending, &header, sizeof(header));
	return &writer->pending;
}

static struct perf_event_header *pending_at(const struct writer *writer, size_t offset)
{
	return (struct perf_event_header *)(writer->pending.data + offset);
}

void writer_end_record(struct writer *writer)
{
	pending_at(writer, writer->record)->size = writer->pending.size - writer->record;
	if (writer->pending.size >= FLUSH_BYTES)
		writer_flush(writer);
}

/* Returns the length of the pending records that end within @limit bytes, and counts the samples. */
static size_t whole_records(const struct writer *writer, size_t limit, uint64_t *samples)
{
	size_t size = 0;

	*samples = 0;
	while (size < limit && size + pending_at(writer, size)->size <= limit) {
		*samples += pending_at(writer, size)->type == PERF_RECORD_SAMPLE;
		size += pending_at(writer, size)->size;
	}
	return size;
}

static int commit_what_fits(struct writer *writer)
{
	int first_error = 0;

	for (size_t limit = writer->pending.size;; limit = limit * 3 / 4) {
		uint64_t samples;
		int err = commit(writer, whole_records(writer, limit, &samples));

		if (!err)
			writer->samples += samples;
		if (!err || !limit)
			return first_error ?: err;
		first_error = first_error ?: err;
	}
}

int writer_flush(struct writer *writer)
{
	if (!writer->error && writer->pending.size)
		writer->error = commit_what_fits(writer);
	writer->pending.size = 0;
	return writer->error;
}

void writer_free(struct writer *writer)
{
	free(writer->features.data);
	free(writer->pending.data);
}
