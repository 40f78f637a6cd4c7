/* SPDX-License-Identifier: MIT */
/* Sets of things that a file names. Unlike a hash table, a tree has no slow input. */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include <search.h>
#include <string.h>

#include "../cli.h"

/* The member of the tsearch() tree that equals @key, of which a copy is added if there is none. */
static inline void *tree_get(void **root, const void *key, size_t size,
			     int (*compare)(const void *, const void *))
{
	void **node = tfind(key, root, compare);

	if (!node)
		node = cli_must_have(tsearch(memcpy(cli_calloc(1, size), key, size), root,
					     compare));
	return *node;
}

#endif /* PROFILE_TREE_H */
