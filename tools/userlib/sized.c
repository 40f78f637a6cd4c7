// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "sized.h"

struct bpmu_strided {
	struct bpmu_strided *next;
	size_t stride;
	uint64_t array[];
};

/* Returns 0 if some release could have given struct @type this @size, and else fails. */
int bpmu_check_size(size_t size, size_t first_size, const char *type, struct barepmu_error *error)
{
	if (bpmu_size_is_valid(size, first_size))
		return 0;
	return bpmu_fail(error, EINVAL, "pass its sizeof", "the size of struct %s cannot be %zu",
			 type, size);
}

/* Writes exactly @size bytes to the caller. The fields that the library does not know become 0. */
void bpmu_copy_out(void *to, size_t size, const void *own, size_t own_size)
{
	size_t common = size < own_size ? size : own_size;

	memcpy(to, own, common);
	memset((char *)to + common, 0, size - common);
}

/*
 * Reads the caller's @size bytes. The fields that the caller does not know become 0. Returns false
 * if the caller has set a field that the library does not know.
 */
bool bpmu_copy_in(void *own, size_t own_size, const void *from, size_t size)
{
	for (size_t i = own_size; i < size; i++)
		if (((const char *)from)[i])
			return false;
	bpmu_copy_out(own, own_size, from, size);
	return true;
}

/**
 * bpmu_strided_get() - a constant array as a caller with another size of element expects it
 * @copies: the copies that were made of this array, which threads may share without a lock
 * @size: the size of the caller's element
 * @own: the array
 * @own_size: the size of the library's element
 * @nr: the number of elements
 *
 * Return: an array that lasts until bpmu_strided_free(), or NULL and errno.
 */
const void *bpmu_strided_get(struct bpmu_strided **copies, size_t size, const void *own,
			     size_t own_size, size_t nr)
{
	struct bpmu_strided *first = __atomic_load_n(copies, __ATOMIC_ACQUIRE), *copy;

	if (size == own_size)
		return own;
	for (copy = first; copy; copy = copy->next)
		if (copy->stride == size)
			return copy->array;

	copy = malloc(sizeof(*copy) + nr * size);
	if (!copy)
		return NULL;
	copy->next = first;
	copy->stride = size;
	for (size_t i = 0; i < nr; i++)
		bpmu_copy_out((char *)copy->array + i * size, size,
			      (const char *)own + i * own_size, own_size);
	/* Two threads that get here at once add two equal copies, which does no harm. */
	while (!__atomic_compare_exchange_n(copies, &copy->next, copy, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		;
	return copy->array;
}

void bpmu_strided_free(struct bpmu_strided *copies)
{
	while (copies) {
		struct bpmu_strided *next = copies->next;

		free(copies);
		copies = next;
	}
}
