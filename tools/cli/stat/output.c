// SPDX-License-Identifier: MIT
/* Where the report goes, and the caveats that go with it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../path.h"
#include "stat.h"

static int cannot_write(const struct session *session)
{
	const char *path = session->options.path;

	cli_error("cannot write %s: %s", path && strcmp(path, "-") ? path : "the report",
		  strerror(errno));
	return EXIT_FAILURE;
}

/*
 * With -o /dev/stdout, the file holds the command's output too. The report then has to move the same
 * file offset, or each would overwrite the other. Returns the descriptor that has the file, or -1.
 */
static int find_standard_stream(const struct stat *file)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (S_ISREG(file->st_mode) && file_is_open_as(file, fd))
			return fd;
	return -1;
}

/* The file is opened before anything runs, and emptied only when there is a report for it. */
static int open_file(struct session *session, const char *path)
{
	struct output *output = &session->output;
	struct stat file;
	int stream;

	output->created = stat(path, &file) && errno == ENOENT;
	output->file = fopen(path, "ae");
	if (!output->file || fstat(fileno(output->file), &file))
		return cannot_write(session);
	stream = find_standard_stream(&file);
	if (stream >= 0 && dup3(stream, fileno(output->file), O_CLOEXEC) < 0)
		return cannot_write(session);
	output->continued = session->options.append && file.st_size;
	output->stale = S_ISREG(file.st_mode) && !session->options.append && stream < 0;
	return 0;
}

int output_open(struct session *session)
{
	const char *path = session->options.path;

	setvbuf(stderr, NULL, _IOLBF, 0);
	if (path && strcmp(path, "-"))
		return open_file(session, path);
	session->output.file = path ? stdout : stderr;
	return 0;
}

void output_note(struct session *session, char *note)
{
	session->notes = cli_realloc(session->notes, session->nr_notes + 1, sizeof(note));
	session->notes[session->nr_notes++] = note;
}

static void drop_notes(struct session *session)
{
	while (session->nr_notes)
		free(session->notes[--session->nr_notes]);
	free(session->notes);
	session->notes = NULL;
}

bool output_owns_stderr(const struct session *session)
{
	return session->output.file == stderr && session->options.format != FORMAT_TABLE;
}

double output_share(const struct barepmu_value *value)
{
	if (!value->time_running)
		return 0;
	if (value->time_running >= value->time_enabled)
		return 100;
	return fmin(fmax(100.0 * value->time_running / value->time_enabled, 0.01), 99.99);
}

char *output_row_name(const struct session *session, const struct identity *who)
{
	if (session->options.rows == ROWS_CPU)
		return cli_format("CPU%d", who->id);
	return who->id ? cli_format("%s-%d", who->comm, who->id) : cli_format("(other threads)");
}

static void note_losses(struct session *session)
{
	const struct results *results = &session->results;
	struct id_list *late = &session->target.late_cpus;

	if (results->missed_threads)
		output_note(session, cli_format("the counts leave out %" PRIu64
						" of the threads, which could not be followed",
						results->missed_threads));
	if (results->setuid_threads)
		output_note(session, cli_format("counting ended at a set-uid exec in %" PRIu64
						" of the threads",
						results->setuid_threads));
	for (size_t i = 0; i < late->nr; i++) {
		bool added = id_list_has(&session->target.chosen, late->ids[i]);

		output_note(session,
			    cli_format("CPU %d came online during the run, and was %s",
				       late->ids[i],
				       added ? "counted from a little later" : "not counted"));
	}
	id_list_free(late);
}

int output_report(struct session *session)
{
	static void (*const printers[])(const struct session *session) = {
		[FORMAT_TABLE] = print_table,
		[FORMAT_JSON] = print_json,
		[FORMAT_CSV] = print_csv,
		[FORMAT_FIELDS] = print_fields,
	};
	struct output *output = &session->output;

	if (output->stale && ftruncate(fileno(output->file), 0))
		return cannot_write(session);
	output->stale = false;

	note_losses(session);
	printers[session->options.format](session);
	output->started = true;
	for (size_t i = 0; i < session->nr_notes && output->file != stderr; i++)
		cli_error("%s", session->notes[i]);
	drop_notes(session);

	if (!fflush(output->file) && !ferror(output->file))
		return 0;
	clearerr(output->file);
	return cannot_write(session);
}

int output_close(struct session *session)
{
	struct output *output = &session->output;

	drop_notes(session);
	if (output->file == stdout || output->file == stderr)
		return 0;
	if (output->created && !output->started) {
		char *created = path_follow(session->options.path);

		unlink(created);
		free(created);
	}
	return fclose(output->file) ? cannot_write(session) : 0;
}
