/* SPDX-License-Identifier: MIT */
/* Build ids tell whether a file is the one that was sampled. A failure gives an empty id. */
#ifndef PROFILE_BUILD_ID_H
#define PROFILE_BUILD_ID_H

#include <libelf.h>
#include <stdbool.h>

#include "format.h"

/* Opens @path only if it is a regular file, since a name from a profile could be a device's. */
int open_regular(const char *path);
/* Returns a descriptor of a copy of the running kernel's 64-bit vDSO, or -1. */
int open_vdso(void);

struct build_id build_id_of_elf(Elf *elf);
struct build_id build_id_of_file(const char *path);
struct build_id build_id_of_vdso(void);
struct build_id build_id_of_kernel(void);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#endif /* PROFILE_BUILD_ID_H */
