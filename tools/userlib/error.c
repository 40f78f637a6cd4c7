// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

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
	}
	errno = code;
	return -code;
}
