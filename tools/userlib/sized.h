/* SPDX-License-Identifier: MIT */
/*
 * A public structure may have grown since a program was compiled, or the program may be newer than
 * the library. These functions move structures between the caller's size and the library's own.
 */
#ifndef BPMU_SIZED_H
#define BPMU_SIZED_H

#include <stdbool.h>
#include <stddef.h>

#include <barepmu/error.h>

/* No structure grows past this, so a larger size is a mistake. */
#define BPMU_MAX_STRUCTURE_SIZE 4096

/* A list of copies of one array, each with another stride. It starts as NULL. */
struct bpmu_strided;

static inline bool bpmu_size_is_valid(size_t size, size_t first_size)
{
	return size >= first_size && size <= BPMU_MAX_STRUCTURE_SIZE && size % 8 == 0;
}

/* A module of the first release knows no strides, and accepts only 0 in their place. */
static inline size_t bpmu_stride_for_module(size_t size, size_t first_size)
{
	return size == first_size ? 0 : size;
}

int bpmu_check_size(size_t size, size_t first_size, const char *type, struct barepmu_error *error);
bool bpmu_copy_in(void *own, size_t own_size, const void *from, size_t size);
void bpmu_copy_out(void *to, size_t size, const void *own, size_t own_size);
const void *bpmu_strided_get(struct bpmu_strided **copies, size_t size, const void *own,
			     size_t own_size, size_t nr);
void bpmu_strided_free(struct bpmu_strided *copies);

#endif /* BPMU_SIZED_H */
