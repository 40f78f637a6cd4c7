// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lab.h"
#include "os.h"
#include "wait.h"

#define NS_PER_SECOND 1000000000ULL
/* A stall of the whole machine lengthens one turn, so no single turn may use up the patience. */
#define LEAST_TURNS 4

static pid_t programs_group;

static void __attribute__((constructor)) remember_group(void)
{
	programs_group = getpgrp();
}

unsigned long patience_seconds(void)
{
	return size_from_env("BAREPMU_TEST_PATIENCE", strcmp(lab_kernel(), "debug") ? 60 : 180);
}

/*
 * The harness gives each test a process group of its own. All of it ends, because the test's other
 * processes may be waiting for this one.
 */
static void __attribute__((noreturn)) give_up(const struct wait *wait)
{
	fprintf(stderr, "# %s:%d: waited in vain %s (no progress in %lu s)\n", wait->file,
		wait->line, wait->what, patience_seconds());
	if (getpgrp() != programs_group)
		kill(0, SIGKILL);
	abort();
}

bool keep_waiting(struct wait *wait, uint64_t progress)
{
	uint64_t now = now_ns();

	if (!wait->last_turn_ns || progress != wait->progress) {
		wait->progress = progress;
		wait->stalled_ns = 0;
		wait->last_turn_ns = now;
	} else if (now - wait->last_turn_ns >= NS_PER_SECOND / 10) {
		/* This is done seldom, since the loop's instructions may be being counted. */
		uint64_t patience = patience_seconds() * NS_PER_SECOND;

		wait->stalled_ns += MIN(now - wait->last_turn_ns, patience / LEAST_TURNS);
		if (wait->stalled_ns >= patience)
			give_up(wait);
		wait->last_turn_ns = now;
	}
	return true;
}
