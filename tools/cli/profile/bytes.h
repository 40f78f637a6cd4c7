/* SPDX-License-Identifier: MIT */
/* A growing array of bytes, which starts as all zero. */
#ifndef PROFILE_BYTES_H
#define PROFILE_BYTES_H

#include <string.h>

#include "../cli.h"

struct bytes {
	char *data;
	size_t size;
	size_t capacity;
};

/* Appends @size bytes of @data, or zeros for NULL. */
static inline void bytes_put(struct bytes *bytes, const void *data, size_t size)
{
	if (!bytes->data || size > bytes->capacity - bytes->size) {
		bytes->capacity = 2 * (bytes->size + size) + 64;
		bytes->data = cli_realloc(bytes->data, bytes->capacity, 1);
	}
	if (data)
		memcpy(bytes->data + bytes->size, data, size);
	else
		memset(bytes->data + bytes->size, 0, size);
	bytes->size += size;
}

static inline void bytes_put32(struct bytes *bytes, uint32_t value)
{
	bytes_put(bytes, &value, sizeof(value));
}

static inline void bytes_put64(struct bytes *bytes, uint64_t value)
{
	bytes_put(bytes, &value, sizeof(value));
}

/* Appends @length bytes of @text, and at least one zero, up to a multiple of 8. */
static inline void bytes_put_text(struct bytes *bytes, const char *text, size_t length)
{
	bytes_put(bytes, text, length);
	bytes_put(bytes, NULL, 8 - length % 8);
}

#endif /* PROFILE_BYTES_H */
