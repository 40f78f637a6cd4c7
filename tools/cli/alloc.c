// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "alloc.h"

bool cli_is_shortage(int code)
{
	return code == ENOMEM || code == EMFILE || code == ENFILE;
}

/* These messages do not go through cli_error(), which needs memory. */
void cli_check_shortage(int code)
{
	if (code == ENOMEM)
		fputs("barepmu: out of memory\n", stderr);
	else if (code == EMFILE)
		fputs("barepmu: too many open files\n"
		      "         raise the limit with `ulimit -n`\n",
		      stderr);
	else if (code == ENFILE)
		fputs("barepmu: too many open files in the system\n"
		      "         close some, or raise the sysctl fs.file-max\n",
		      stderr);
	else
		return;
	exit(EXIT_FAILURE);
}

void *cli_must_have(void *memory)
{
	if (!memory)
		cli_check_shortage(ENOMEM);
	return memory;
}

void *cli_calloc(size_t nr, size_t size)
{
	return cli_must_have(calloc(MAX(nr, 1), size));
}

void *cli_realloc(void *array, size_t nr, size_t size)
{
	return cli_must_have(reallocarray(array, MAX(nr, 1), size));
}

char *cli_format_list(const char *format, va_list args)
{
	char *text;

	return cli_must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *cli_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = cli_format_list(format, args);
	va_end(args);
	return text;
}

void cli_join(char **list, const char *separator, const char *more)
{
	char *longer = cli_format("%s%s%s", *list ?: "", *list ? separator : "", more);

	free(*list);
	*list = longer;
}
