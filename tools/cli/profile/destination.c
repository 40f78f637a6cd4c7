// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../cli.h"
#include "destination.h"

static bool refuse(const char *path, const char *cause)
{
	cli_error("cannot write %s: %s", path, cause);
	cli_hint("choose another file with -o");
	return false;
}

bool destination_create(struct destination *output, const char *path)
{
	struct stat status;
	bool exists = !stat(path, &status);

	*output = (struct destination){ .path = path };
	if (!exists && (errno != ENOENT || !*path))
		return refuse(path, strerror(errno));
	if (!strcmp(path, "-") ||
	    (exists && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))))
		return refuse(path, "a perf.data file cannot go through a pipe");

	if (exists && !S_ISREG(status.st_mode)) {
		output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		/* Mode 0600 is wanted: a profile shows where code and data lie. */
		output->temporary = cli_format("%s.XXXXXX", path);
		output->fd = mkostemp(output->temporary, O_CLOEXEC);
	}
	if (output->fd >= 0)
		return true;
	refuse(path, strerror(errno));
	free(output->temporary);
	return false;
}

static bool set_aside(const char *path)
{
	struct stat status;
	char *old;
	bool done;

	if (stat(path, &status) || !status.st_size)
		return true;
	old = cli_format("%s.old", path);
	done = !rename(path, old);
	if (done)
		cli_error("the earlier %s is now %s", path, old);
	else
		cli_error("cannot rename %s to %s: %s", path, old, strerror(errno));
	free(old);
	return done;
}

bool destination_publish(struct destination *output)
{
	if (!output->temporary)
		return true;
	if (set_aside(output->path)) {
		if (!rename(output->temporary, output->path))
			return true;
		cli_error("cannot create %s: %s", output->path, strerror(errno));
	}
	cli_hint("the samples go to %s instead", output->temporary);
	output->path = output->temporary;
	return false;
}

bool destination_close(struct destination *output)
{
	bool closed = !close(output->fd);

	if (!closed)
		cli_error("cannot write %s: %s", output->path, strerror(errno));
	free(output->temporary);
	return closed;
}

void destination_discard(struct destination *output)
{
	if (output->temporary)
		unlink(output->temporary);
	close(output->fd);
	free(output->temporary);
}
