/* SPDX-License-Identifier: MIT */
/* Reads the lines of /proc/kallsyms, or of a copy of it. */
#ifndef PROFILE_KALLSYMS_H
#define PROFILE_KALLSYMS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define KALLSYMS_PATH "/proc/kallsyms"

/* The address is 0 for a reader who may not know it, and the module empty for the kernel proper. */
struct kallsyms_line {
	uint64_t address;
	char type;
	char name[512];
	char module[64];
};

/* Returns false at the end of the file. */
bool kallsyms_next(FILE *file, struct kallsyms_line *line);
/* Returns the address of the symbol @name, or 0 if it is missing or hidden. */
uint64_t kallsyms_address(const char *path, const char *name);

#endif /* PROFILE_KALLSYMS_H */
