/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe is a file that tells which form of an interface the kernel has. Kbuild compiles it with
 * NEW defined, and defines HAVE_NAME for the module if that works. Otherwise it compiles the other
 * half, which must work only on a kernel that has the old form. If neither compiles, the cause is
 * something that the probe does not know, and the build stops.
 */
#ifndef BAREPMU_PROBE_H
#define BAREPMU_PROBE_H

struct absent;

/* This compiles only if the headers above declare no function or variable called @name. */
#define ABSENT(name) void name(struct absent *)

#endif /* BAREPMU_PROBE_H */
