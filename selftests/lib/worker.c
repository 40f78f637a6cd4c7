// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os.h"
#include "wait.h"
#include "worker.h"

/* The child never leaves this statement, and uses no stack. */
static long clone_worker(struct worker *worker)
{
	long result = SYS_clone;

	asm volatile("syscall\n\t"
		     "test %%eax, %%eax\n\t"
		     "jnz 4f\n\t"
		     "mov %[prctl], %%eax\n\t"
		     "mov %[tie], %%edi\n\t"
		     "mov %[kill], %%esi\n\t"
		     "syscall\n"
		     "1: mov %[read], %%eax\n\t"
		     "mov %[orders], %%edi\n\t"
		     "mov %[turns], %%rsi\n\t"
		     "mov $8, %%edx\n\t"
		     "syscall\n\t"
		     "cmp $8, %%eax\n\t"
		     "jne 3f\n\t"
		     "mov (%%rsi), %%rcx\n\t"
		     "test %%rcx, %%rcx\n\t"
		     "jz 3f\n"
		     "2: dec %%rcx\n\t"
		     "jnz 2b\n\t"
		     "mov %[write], %%eax\n\t"
		     "mov %[replies], %%edi\n\t"
		     "mov $1, %%edx\n\t"
		     "syscall\n\t"
		     "nop\n\t"
		     "jmp 1b\n"
		     "3: mov %[exit], %%eax\n\t"
		     "xor %%edi, %%edi\n\t"
		     "syscall\n"
		     "4:"
		     : "+&a"(result)
		     : "D"(worker->flags), "S"(0L), "d"(0L), [orders] "r"(worker->orders[0]),
		       [replies] "r"(worker->replies[1]), [turns] "r"(&worker->turns),
		       [prctl] "i"(SYS_prctl), [tie] "i"(PR_SET_PDEATHSIG), [kill] "i"(SIGKILL),
		       [read] "i"(SYS_read), [write] "i"(SYS_write), [exit] "i"(SYS_exit)
		     : "rcx", "r11", "cc", "memory");
	return result;
}

int worker_start(struct worker *worker, unsigned long flags)
{
	sigset_t all, old;

	worker->flags = flags;
	if (pipe2(worker->orders, O_CLOEXEC) || pipe2(worker->replies, O_CLOEXEC))
		return -errno;
	/* A signal handler would run on the parent's stack. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	worker->tid = clone_worker(worker);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return worker->tid < 0 ? worker->tid : await_state(worker->tid, 'S');
}

int worker_order(struct worker *worker, unsigned long instructions)
{
	unsigned long turns = instructions / 2;

	return write(worker->orders[1], &turns, sizeof(turns)) < 0 ? -errno : 0;
}

int worker_wait(struct worker *worker)
{
	char reply;

	return read(worker->replies[0], &reply, 1) < 0 ? -errno : await_state(worker->tid, 'S');
}

int worker_spin(struct worker *worker, unsigned long instructions)
{
	return worker_order(worker, instructions) ?: worker_wait(worker);
}

int worker_end(struct worker *worker)
{
	int error = worker_order(worker, 0);

	if (error)
		return error;
	if (!(worker->flags & CLONE_THREAD))
		error = reap(worker->tid) ? -ECHILD : 0;
	else
		WAIT_WHILE(!tgkill(getpid(), worker->tid, 0))
			sleep_ms(1);
	for (int end = 0; end < 2; end++) {
		close(worker->orders[end]);
		close(worker->replies[end]);
	}
	return error;
}
