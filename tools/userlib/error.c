// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

/* Messages quote the user's text, which must not act on a terminal or break the line. */
static void make_printable(char *text)
{
	for (; *text; text++) {
		unsigned char next = text[1];

		if ((unsigned char)*text < ' ' || *text == 0x7f)
			*text = '?';
		else if ((unsigned char)*text == 0xc2 && next >= 0x80 && next < 0xa0)
			memset(text, '?', 2);
	}
}

/**
 * bpmu_fail() - record a failure
 * @error: filled unless NULL; no other argument may point into it
 * @code: the errno, which is also stored in errno
 * @remedy: what to do about it, or NULL
 * @fmt: the thing and the cause, as for printf()
 *
 * Return: -@code.
 */
int bpmu_fail(struct barepmu_error *error, int code, const char *remedy, const char *fmt, ...)
{
	va_list args;

	if (error) {
		memset(error, 0, sizeof(*error));
		error->code = code;
		va_start(args, fmt);
		vsnprintf(error->message, sizeof(error->message), fmt, args);
		va_end(args);
		snprintf(error->remedy, sizeof(error->remedy), "%s", remedy ? remedy : "");
		make_printable(error->message);
		make_printable(error->remedy);
	}
	errno = code;
	return -code;
}
