// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "disturb.h"
#include "lab.h"
#include "loops.h"
#include "os.h"
#include "raw.h"
#include "wait.h"

#define RIVAL_SPIN 1000
#define PAUSE_US 500

struct disturber {
	pid_t pid;
	pid_t target;
	atomic_ulong rounds;
	atomic_bool done;
};

static int disturb(struct disturber *disturber, unsigned int flags)
{
	const struct sched_param priority = { .sched_priority = 1 };
	unsigned long rounds = 0;
	int fd = -1;

	/* Without the privilege for this, most wake-ups still preempt. */
	sched_setscheduler(0, SCHED_FIFO, &priority);
	if (flags & DISTURB_RIVAL) {
		fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
		if (fd < 0)
			return 1;
	}
	while (!disturber->done) {
		/* Two rounds on each CPU: one arrives with the thread, one interrupts it there. */
		int cpu = nth_cpu(flags & DISTURB_MIGRATE ? rounds / 2 : 0);
		int error = pin_thread(disturber->target, cpu);

		if ((error && error != -ESRCH) || pin_thread(0, cpu))
			return 1;
		if (fd >= 0 && counted_spin(fd, RIVAL_SPIN))
			return 1;
		disturber->rounds = ++rounds;
		usleep(PAUSE_US);
	}
	return fd >= 0 && !count_matches(rounds * (RIVAL_SPIN + COUNTED_SPIN_EXTRA), raw_count(fd));
}

struct disturber *disturber_start(pid_t tid, unsigned int flags)
{
	struct disturber *disturber = shared_memory(sizeof(*disturber));
	pid_t pid;

	disturber->target = tid;
	pid = fork_tied();
	if (!pid) {
		int status;

		/* An inherited descriptor would keep its set alive. */
		close_range(3, ~0U, 0);
		status = disturb(disturber, flags);
		disturber->done = true;
		_exit(status);
	}
	if (pid < 0)
		return NULL;
	disturber->pid = pid;
	WAIT_WHILE(!disturber->rounds && !disturber->done)
		sleep_ms(1);
	return disturber->done ? NULL : disturber;
}

unsigned long disturber_rounds(const struct disturber *disturber)
{
	return disturber->rounds;
}

int disturber_stop(struct disturber *disturber)
{
	int status;

	disturber->done = true;
	status = reap(disturber->pid);
	unpin_thread(disturber->target);
	munmap(disturber, sizeof(*disturber));
	return status ? -1 : 0;
}
