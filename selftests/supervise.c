// SPDX-License-Identifier: GPL-2.0
/*
 * usage: supervise PROGRAM [ARGUMENT]...
 *
 * Runs a test program, and ends any wait in it that nothing is working towards. A program is stuck
 * when neither it nor the processes that it waits for have used any CPU time for a minute. Slow
 * tests use some, so they are left alone however loaded the machine is.
 *
 * The supervisor then says where each thread sleeps, and kills the program's descendants, so that
 * the program can go on to its next test. The exit status is the program's, but never 0 after that.
 */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "os.h"
#include "wait.h"

/* The patience is spent in several looks, so that one stall of the machine cannot use it up. */
#define LOOKS 6

struct process {
	pid_t pid, parent;
	bool runnable;
};

/* Every process of the machine, as of the last look. */
static struct process *processes;
static size_t nr_processes;

static const struct process *next_child(const struct process *from, pid_t parent)
{
	while (from < processes + nr_processes && from->parent != parent)
		from++;
	return from < processes + nr_processes ? from : NULL;
}

#define for_each_child(child, of)                                            \
	for (const struct process *child = next_child(processes, of); child; \
	     child = next_child(child + 1, of))

static void list_processes(void)
{
	glob_t files;

	nr_processes = 0;
	if (glob("/proc/[0-9]*/stat", 0, NULL, &files))
		return;
	processes = reallocarray(processes, files.gl_pathc, sizeof(*processes));
	if (!processes)
		abort();
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char text[128];

		/* The line starts "PID (NAME) S PARENT", and the name may hold anything. */
		if (read_text(files.gl_pathv[i], text, sizeof(text)) > 0 && strchr(text, ')'))
			processes[nr_processes++] = (struct process){
				.pid = atoi(text),
				.runnable = strrchr(text, ')')[2] == 'R',
				.parent = atoi(strrchr(text, ')') + strlen(") S ")),
			};
	}
	globfree(&files);
}

/* The first line of a file in @directory, in @text. It is empty if the file cannot be read. */
static char *line_of(const char *directory, const char *name, char text[static 128])
{
	char path[128];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	if (read_text(path, text, 128) < 0)
		text[0] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return text;
}

/* The child that @pid has named in a call of waitpid(), or 0. */
static pid_t awaited_child(pid_t pid)
{
	char directory[32], call[128], *arguments;

	snprintf(directory, sizeof(directory), "/proc/%d", pid);
	if (strtol(line_of(directory, "syscall", call), &arguments, 10) != SYS_wait4)
		return 0;
	for_each_child(child, pid) {
		if (child->pid == (pid_t)strtoul(arguments, NULL, 16))
			return child->pid;
	}
	return 0;
}

/* A number that changes whenever @pid runs, or a process runs that it may be waiting for. */
static uint64_t activity(pid_t pid)
{
	pid_t awaited = awaited_child(pid);
	struct timespec used = {};
	clockid_t clock;
	uint64_t sum;

	if (!clock_getcpuclockid(pid, &clock))
		clock_gettime(clock, &used);
	sum = pid + used.tv_sec * 1000000000ULL + used.tv_nsec;
	for_each_child(child, pid) {
		if (!awaited || child->pid == awaited)
			sum += activity(child->pid);
	}
	/* A process that only waits for a CPU is not stuck either. */
	for (size_t i = 0; i < nr_processes; i++) {
		if (processes[i].pid == pid && processes[i].runnable)
			sum += now_ns();
	}
	return sum;
}

static void describe(pid_t pid, int depth)
{
	char pattern[32], name[128], place[128], call[128];
	pid_t awaited = awaited_child(pid);
	glob_t threads;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", pid);
	if (glob(pattern, 0, NULL, &threads))
		return;
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		const char *thread = threads.gl_pathv[i];

		printf("# %*s%s (%s) ", 2 * depth, "", line_of(thread, "comm", name),
		       strrchr(thread, '/') + 1);
		if (awaited && !i)
			printf("waits for process %d to end\n", awaited);
		else if (!strcmp(line_of(thread, "syscall", call), "running"))
			printf("runs\n");
		else
			printf("sleeps in %s, in system call %.*s\n",
			       line_of(thread, "wchan", place), (int)strcspn(call, " "), call);
	}
	globfree(&threads);
	for_each_child(child, pid)
		describe(child->pid, depth + 1);
}

/* Returns whether @pid has any descendant. */
static bool kill_descendants(pid_t pid)
{
	bool any = false;

	for_each_child(child, pid) {
		kill(child->pid, SIGKILL);
		kill_descendants(child->pid);
		any = true;
	}
	return any;
}

int main(int argc, char **argv)
{
	uint64_t pause_ms = patience_seconds() * 1000 / LOOKS, last_activity = 0;
	struct timespec pause = { pause_ms / 1000, pause_ms % 1000 * 1000000 };
	int status = 0, idle_looks = 0;
	sigset_t child_signal, old_mask;
	bool was_stuck = false;
	pid_t program;

	if (argc < 2) {
		fprintf(stderr, "usage: supervise PROGRAM [ARGUMENT]...\n");
		return 2;
	}
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_signal, &old_mask);
	program = fork_tied();
	if (program <= 0) {
		sigprocmask(SIG_SETMASK, &old_mask, NULL);
		if (!program)
			execvp(argv[1], argv + 1);
		perror(argv[1]);
		return 127;
	}

	while (!waitpid(program, &status, WNOHANG)) {
		uint64_t now;

		if (sigtimedwait(&child_signal, NULL, &pause) >= 0)
			continue;
		list_processes();
		now = activity(program);
		idle_looks = now == last_activity ? idle_looks + 1 : 0;
		last_activity = now;
		if (idle_looks < LOOKS)
			continue;
		printf("# waited in vain: nothing that the test waits for has run in %lu s\n",
		       patience_seconds());
		describe(program, 1);
		fflush(stdout);
		/* A descendant that SIGKILL cannot end leaves the program as idle as before. */
		if (!kill_descendants(program) || idle_looks > LOOKS)
			kill(program, SIGKILL);
		was_stuck = true;
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status) ?: was_stuck;
}
