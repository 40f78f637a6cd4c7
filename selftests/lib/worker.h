/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread or process that sleeps until it is told to spin. It runs no library code, so each of
 * its instructions is known, from its first to its last.
 */
#ifndef SELFTESTS_WORKER_H
#define SELFTESTS_WORKER_H

#include <sched.h>
#include <signal.h>
#include <sys/types.h>

/* Flags for clone(). */
#define WORKER_PROCESS SIGCHLD
#define WORKER_THREAD (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)

/* Instructions: until it first sleeps; added to each spin; and from its last sleep to its end. */
#define WORKER_BIRTH 11
#define WORKER_EXTRA 16
#define WORKER_DEATH 8

struct worker {
	pid_t tid;
	unsigned long flags;
	int orders[2];
	int replies[2];
	unsigned long turns;
};

/* All return 0 or a negative errno, and all but worker_order() with the worker asleep or gone. */
int worker_start(struct worker *worker, unsigned long flags);
int worker_spin(struct worker *worker, unsigned long instructions);
/* The two halves of worker_spin(). */
int worker_order(struct worker *worker, unsigned long instructions);
int worker_wait(struct worker *worker);
int worker_end(struct worker *worker);

#endif /* SELFTESTS_WORKER_H */
