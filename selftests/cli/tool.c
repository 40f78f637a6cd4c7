// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <barepmu.h>

#include "os.h"
#include "strict_json.h"
#include "tool.h"
#include "wait.h"

struct tool tool_spawn(const char *const argv[], int terminal)
{
	struct tool tool = {
		.out_fd = memfd_create("stdout", MFD_CLOEXEC),
		.err_fd = memfd_create("stderr", MFD_CLOEXEC),
	};

	tool.pid = fork();
	if (tool.pid < 0)
		abort();
	if (tool.pid)
		return tool;

	setenv("W", workload(""), 1);
	dup2(tool.out_fd, STDOUT_FILENO);
	dup2(terminal < 0 ? tool.err_fd : terminal, STDERR_FILENO);
	if (terminal >= 0) {
		setsid();
		ioctl(terminal, TIOCSCTTY, 0);
	}
	execvp(argv[0], (char *const *)argv);
	perror(argv[0]);
	_exit(125);
}

struct tool tool_start(const char *arguments, ...)
{
	char *words, *line;
	va_list args;

	va_start(args, arguments);
	if (vasprintf(&words, arguments, args) < 0 || asprintf(&line, "exec barepmu %s", words) < 0)
		abort();
	va_end(args);
	return tool_spawn((const char *[]){ "sh", "-c", line, NULL }, -1);
}

bool tool_await_counting(const struct tool *tool)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/syscall", tool->pid);
	WAIT_WHILE(read_number(path) != SYS_ppoll) {
		siginfo_t ended = {};

		if (waitid(P_PID, tool->pid, &ended, WEXITED | WNOHANG | WNOWAIT) || ended.si_pid)
			return false;
		sleep_ms(20);
	}
	return true;
}

static char *read_all(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *content = calloc(size + 1, 1);

	if (pread(fd, content, size, 0) != size)
		abort();
	close(fd);
	return content;
}

struct tool tool_finish(struct tool tool)
{
	int status;

	if (waitpid(tool.pid, &status, 0) < 0)
		abort();
	tool.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
	tool.out = read_all(tool.out_fd);
	tool.err = read_all(tool.err_fd);
	return tool;
}

struct json_object *report_of(struct tool tool)
{
	struct json_object *report = tool.status ? NULL : parse_json(tool.err);

	if (!report)
		fprintf(stderr, "# no report; status %d: %s\n", tool.status, tool.err);
	return report;
}

/* The harness ends a test with _exit(), so a process waits for the end of a pipe to tidy up. */
void enter_scratch(void)
{
	char path[] = "/tmp/barepmu-cli.XXXXXX", byte;
	int ends[2];

	if (!mkdtemp(path) || chmod(path, 0777) || pipe2(ends, O_CLOEXEC))
		abort();
	if (!fork()) {
		setsid();
		close(ends[1]);
		if (!read(ends[0], &byte, 1))
			execlp("rm", "rm", "-rf", path, NULL);
		_exit(1);
	}
	close(ends[0]);
	if (chdir(path))
		abort();
}

char *file_text(const char *path)
{
	int fd = open(path, O_RDONLY);

	return fd < 0 ? NULL : read_all(fd);
}

char *repeated(const char *word, int nr)
{
	char *list = calloc(nr + 1, strlen(word) + 1), *end = list;

	for (int i = 0; i < nr; i++)
		end += sprintf(end, "%s%s", i ? "," : "", word);
	return list;
}

int capacity(const char *event)
{
	struct barepmu_events *list;
	int nr = 0;

	while ((list = barepmu_events_parse(repeated(event, nr + 1), NULL, 0, NULL)) &&
	       !barepmu_plan(list, NULL, NULL, NULL))
		nr++;
	return nr;
}

int occurrences(const char *text, const char *part)
{
	int nr = 0;

	for (; (text = strstr(text, part)); text += strlen(part))
		nr++;
	return nr;
}

struct json_object *parse_json(const char *text)
{
	return parse_strict_json(text ?: "");
}

struct json_object *member(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

size_t length(struct json_object *object, const char *key)
{
	return member(object, key) ? json_object_array_length(member(object, key)) : 0;
}

struct json_object *element(struct json_object *object, const char *key, size_t index)
{
	return member(object, key) ? json_object_array_get_idx(member(object, key), index) : NULL;
}

uint64_t number(struct json_object *object, const char *key)
{
	return member(object, key) ? json_object_get_uint64(member(object, key)) : NO_NUMBER;
}

double real(struct json_object *object, const char *key)
{
	return json_object_get_double(member(object, key));
}

const char *text(struct json_object *object, const char *key)
{
	return json_object_get_string(member(object, key)) ?: "null";
}

/* Leaves *@at on the separator or the newline that ends the field. */
static char *parse_field(const char **at, char separator)
{
	char *field = calloc(strlen(*at) + 1, 1), *end = field;
	const char *in = *at;

	if (*in != '"') {
		while (*in && *in != separator && *in != '\n' && *in != '"')
			*end++ = *in++;
	} else {
		for (in++; *in && (*in != '"' || *++in == '"');)
			*end++ = *in++;
	}
	*at = in;
	return *in == separator || *in == '\n' ? field : NULL;
}

struct json_object *parse_csv(const char *text, char separator)
{
	struct json_object *report = json_object_new_object(), *records = json_object_new_array();
	size_t nr_names = 0;
	char *names[64];

	json_object_object_add(report, "events", records);
	do {
		names[nr_names] = parse_field(&text, separator);
		if (!names[nr_names] || ++nr_names == sizeof(names) / sizeof(*names))
			return NULL;
	} while (*text++ == separator);

	while (*text) {
		struct json_object *record = json_object_new_object();

		for (size_t i = 0; i < nr_names; i++) {
			char *field = parse_field(&text, separator);

			if (!field || (*text++ == '\n') != (i + 1 == nr_names))
				return NULL;
			json_object_object_add(record, names[i],
					       *field ? json_object_new_string(field) : NULL);
		}
		json_object_array_add(records, record);
	}
	return report;
}
