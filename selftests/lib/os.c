// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "loops.h"
#include "os.h"
#include "wait.h"

static cpu_set_t allowed_cpus;

static void __attribute__((constructor)) remember_cpus(void)
{
	sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus);
}

int nr_cpus(void)
{
	return CPU_COUNT(&allowed_cpus);
}

int nth_cpu(unsigned int n)
{
	int cpu = 0;

	n %= nr_cpus();
	while (!CPU_ISSET(cpu, &allowed_cpus) || n--)
		cpu++;
	return cpu;
}

int pin_thread(pid_t tid, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	return sched_setaffinity(tid, sizeof(cpus), &cpus) ? -errno : 0;
}

int unpin_thread(pid_t tid)
{
	return sched_setaffinity(tid, sizeof(allowed_cpus), &allowed_cpus) ? -errno : 0;
}

int set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return write_file(path, "%d", online);
}

int drop_privileges(uid_t uid)
{
	struct stat device;

	if (stat(BAREPMU_DEVICE, &device) || setgroups(1, &device.st_gid) ||
	    setresgid(uid, uid, uid) || setresuid(uid, uid, uid))
		return -errno;
	/* As after an exec: a change of user leaves the process undumpable. */
	return prctl(PR_SET_DUMPABLE, 1) ? -errno : 0;
}

static sigjmp_buf fault_return;

static void leave_fault(int signal)
{
	siglongjmp(fault_return, signal);
}

bool rdpmc_faults(uint32_t selector)
{
	struct sigaction action = { .sa_handler = leave_fault }, old;
	volatile bool faulted = true;

	sigaction(SIGSEGV, &action, &old);
	if (!sigsetjmp(fault_return, 1)) {
		rdpmc(selector);
		faulted = false;
	}
	sigaction(SIGSEGV, &old, NULL);
	return faulted;
}

int write_file(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), result;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	result = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return result;
}

int read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), length;

	if (fd < 0)
		return -errno;
	length = read(fd, text, size - 1);
	if (length < 0)
		length = -errno;
	else
		text[length] = '\0';
	close(fd);
	return length;
}

long read_number(const char *path)
{
	char text[32];
	int length = read_text(path, text, sizeof(text));

	return length < 0 ? length : strtol(text, NULL, 0);
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t thread_time_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sleep_ms(unsigned int ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * 1000000L };

	while (nanosleep(&time, &time) && errno == EINTR)
		;
}

void burn_ms(unsigned int ms)
{
	uint64_t end = thread_time_ns() + ms * 1000000ULL;

	while (thread_time_ns() < end)
		spin(100000);
}

void touch_new_pages(unsigned int pages)
{
	size_t size = pages * 4096UL;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		*(volatile char *)(memory + at) = 1;
	munmap(memory, size);
}

const char *workload(const char *name)
{
	static char path[2 * PATH_MAX];
	char self[PATH_MAX] = "";

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return name;
	snprintf(path, sizeof(path), "%s/../workloads/%s", dirname(self), name);
	return path;
}

pid_t fork_tied(void)
{
	pid_t pid = fork();

	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

int reap(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, __WALL) < 0)
		if (errno != EINTR)
			return -errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int shell(const char *format, ...)
{
	char line[1024];
	va_list args;
	pid_t child;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	child = fork();
	if (!child) {
		execl("/bin/sh", "sh", "-c", line, NULL);
		_exit(127);
	}
	return child < 0 ? -errno : reap(child);
}

int await_state(pid_t tid, char state)
{
	char path[64], text[256], what[64];
	struct wait wait = WAIT(what);

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	snprintf(what, sizeof(what), "for thread %d to be in state %c", tid, state);
	for (;; sleep_ms(1)) {
		int length = read_text(path, text, sizeof(text));

		if (length <= 0)
			return length ?: -ESRCH;
		if (strrchr(text, ')')[2] == state)
			return 0;
		keep_waiting(&wait, 0);
	}
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	return memory;
}
