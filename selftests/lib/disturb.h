/* SPDX-License-Identifier: GPL-2.0 */
/* A child process that keeps taking a thread's CPU away. Start it before a set is inheritable. */
#ifndef SELFTESTS_DISTURB_H
#define SELFTESTS_DISTURB_H

#include <sys/types.h>

/* Also move the thread from CPU to CPU, away and back. */
#define DISTURB_MIGRATE (1U << 0)
/* Count in a set of its own, so that the thread finds other values on the counters. */
#define DISTURB_RIVAL (1U << 1)

struct disturber;

/* Returns once the first round is done, or NULL. */
struct disturber *disturber_start(pid_t tid, unsigned int flags);
/* How often it has taken the CPU that the thread is pinned to. */
unsigned long disturber_rounds(const struct disturber *disturber);
/* Unpins the thread. Returns 0, or -1 if the disturber failed or its own count was wrong. */
int disturber_stop(struct disturber *disturber);

#endif /* SELFTESTS_DISTURB_H */
