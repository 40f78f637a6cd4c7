/* SPDX-License-Identifier: MIT */
/* Finds the names of places in programs, libraries and the kernel. Symbols are read when first needed. */
#ifndef PROFILE_SYMBOLS_H
#define PROFILE_SYMBOLS_H

#include "bytes.h"
#include "format.h"

/**
 * struct symbols - all that is known; set the first two fields and zero the rest
 * @root: the directory under which files are looked for, or ""
 * @kallsyms: a copy of the sampled kernel's symbols, or NULL for the running kernel's
 * @names: every name that was handed out
 * @objects: every object
 * @kernel: the kernel's image, once it has been seen
 * @warnings: an array of strings, which say why an object that was needed has no symbols
 */
struct symbols {
	const char *root;
	const char *kallsyms;
	void *names;
	void *objects;
	struct object *kernel;
	struct bytes warnings;
};

/**
 * struct location - a place in the code. Equal names have equal pointers
 * @object: the file's path, or a name in brackets; NULL if nothing is known to be mapped there
 * @symbol: the function, or NULL
 * @address: as in the file's symbol table, where that could be read
 */
struct location {
	const char *object;
	const char *symbol;
	uint64_t address;
};

/* Returns the one copy of @text, which lasts until symbols_free(). */
const char *symbols_name(struct symbols *symbols, const char *text);

struct object *symbols_user_object(struct symbols *symbols, const char *path, struct build_id id);
/* The symbol @anchor was at @address during the recording. An address of 0 was hidden. */
struct object *symbols_kernel_image(struct symbols *symbols, struct build_id id, const char *anchor,
				    uint64_t address);
struct object *symbols_kernel_module(struct symbols *symbols, const char *path);

/* @address is where the code ran, and @offset where it is in a user object's file. */
struct location symbols_find(struct symbols *symbols, struct object *object, uint64_t address,
			     uint64_t offset);
void symbols_free(struct symbols *symbols);

#endif /* PROFILE_SYMBOLS_H */
