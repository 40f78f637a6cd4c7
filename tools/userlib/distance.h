/* SPDX-License-Identifier: MIT */
/* How far a mistyped word is from a name. The tool, which is linked statically, uses this too. */
#ifndef BPMU_DISTANCE_H
#define BPMU_DISTANCE_H

/*
 * Returns the number of insertions, deletions, changes and swaps of neighbours that turn @typed
 * into @name. Case does not count, and the separators "-_.:" are all alike. If either word is too
 * long to be a name, the result is UINT_MAX.
 */
unsigned int bpmu_edit_distance(const char *typed, const char *name);

#endif /* BPMU_DISTANCE_H */
