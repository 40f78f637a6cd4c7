// SPDX-License-Identifier: MIT
/* The record of what setup changed, so that --undo touches nothing else. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "../path.h"
#include "setup.h"

static void append(struct journal *journal, char *line)
{
	journal->lines = cli_realloc(journal->lines, journal->nr_lines + 1, sizeof(line));
	journal->lines[journal->nr_lines++] = line;
}

bool journal_load(struct journal *journal)
{
	FILE *file = fopen(JOURNAL, "re");
	char *line = NULL;
	size_t size = 0;
	bool whole;

	if (!file && errno == ENOENT)
		return true;
	if (!file) {
		cli_error("cannot read " JOURNAL ": %s", strerror(errno));
		return false;
	}
	while (getline(&line, &size, file) > 0)
		append(journal, cli_format("%.*s", (int)strcspn(line, "\n"), line));
	/* Part of a journal would be saved as the whole. */
	whole = feof(file);
	if (!whole)
		cli_error("cannot read " JOURNAL ": %s", strerror(errno));
	free(line);
	fclose(file);
	return whole;
}

/* A draft that an interrupted run left is removed, since it might be a link to another file. */
static bool write_draft(const struct journal *journal, const char *draft)
{
	FILE *file;
	bool written;

	make_parents(draft);
	unlink(draft);
	file = fopen(draft, "wxe");
	if (!file)
		return false;
	for (size_t i = 0; i < journal->nr_lines; i++)
		fprintf(file, "%s\n", journal->lines[i]);
	written = !fflush(file) && !ferror(file) && !fsync(fileno(file));
	return !fclose(file) && written;
}

bool journal_save(const struct journal *journal)
{
	char *path = path_follow(JOURNAL), *draft = cli_format("%s.new", path);
	bool saved = write_draft(journal, draft) && !rename(draft, path);

	if (!saved) {
		cli_error("cannot write " JOURNAL ", which --undo needs: %s", strerror(errno));
		unlink(draft);
	} else if (!journal->nr_lines) {
		unlink(path);
		rmdir(JOURNAL_DIRECTORY);
	}
	free(draft);
	free(path);
	return saved;
}

bool journal_add(struct journal *journal, const char *format, ...)
{
	va_list args;
	char *line;

	va_start(args, format);
	line = cli_format_list(format, args);
	va_end(args);
	for (size_t i = 0; i < journal->nr_lines; i++) {
		if (!strcmp(journal->lines[i], line)) {
			free(line);
			return true;
		}
	}
	append(journal, line);
	return journal_save(journal);
}

void journal_remove(struct journal *journal, size_t index)
{
	free(journal->lines[index]);
	memmove(&journal->lines[index], &journal->lines[index + 1],
		(--journal->nr_lines - index) * sizeof(*journal->lines));
}

void journal_free(struct journal *journal)
{
	while (journal->nr_lines)
		journal_remove(journal, journal->nr_lines - 1);
	free(journal->lines);
}
