/* SPDX-License-Identifier: MIT */
/*
 * Looking a name up means trying many things, and most steps take a failure for the answer "no". If
 * memory or descriptors ran out, that answer is wrong. So a step notes such a failure here, and the
 * public function that it ran under fails as a whole.
 */
#ifndef BPMU_EVENTS_SHORTAGE_H
#define BPMU_EVENTS_SHORTAGE_H

#include <barepmu/error.h>

/* Notes a failure of the calling thread, if the errno @code is ENOMEM, EMFILE or ENFILE. */
void bpmu_shortage_note(int code);
/* Returns a mark to give to bpmu_shortage_since(). */
unsigned int bpmu_shortage_mark(void);
/* Returns 0 if nothing was noted since @mark. Otherwise it fails as bpmu_fail() does. */
int bpmu_shortage_since(unsigned int mark, struct barepmu_error *error);

#endif /* BPMU_EVENTS_SHORTAGE_H */
