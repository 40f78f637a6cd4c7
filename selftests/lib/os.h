/* SPDX-License-Identifier: GPL-2.0 */
/* CPUs, users, files and processes. Functions that return int give a negative errno on failure. */
#ifndef SELFTESTS_OS_H
#define SELFTESTS_OS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define TEST_UID 64001
#define OTHER_UID 64002

/* The CPUs that the program was allowed when it started. nth_cpu() wraps around. */
int nr_cpus(void);
int nth_cpu(unsigned int n);
/* @tid 0 is the caller. */
int pin_thread(pid_t tid, int cpu);
int unpin_thread(pid_t tid);
int set_cpu_online(int cpu, bool online);

/* Become @uid, with no capability, in the group of the device. Needs root. */
int drop_privileges(uid_t uid);

/* Whether rdpmc raises SIGSEGV in the calling thread. One thread at a time may ask. */
bool rdpmc_faults(uint32_t selector);

int write_file(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* As much of the file as fits, as a string. Returns its length. */
int read_text(const char *path, char *text, size_t size);
/* The number that the file starts with. */
long read_number(const char *path);

uint64_t now_ns(void);
uint64_t thread_time_ns(void);
void sleep_ms(unsigned int ms);
/* Stay in user mode until the calling thread has run for so long. */
void burn_ms(unsigned int ms);

/* Take one page fault for each of @pages. */
void touch_new_pages(unsigned int pages);

/* The path of a program of selftests/workloads, valid until the next call. */
const char *workload(const char *name);
/* fork(), for a child that must not outlive the caller. */
pid_t fork_tied(void);
/* Wait for a child. Returns its exit status, or 128 and the signal that killed it. */
int reap(pid_t pid);
/* Run a command line in the shell, and return as reap() does. */
int shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Wait until the thread's state in /proc is @state, such as 'S'. */
int await_state(pid_t tid, char state);
/* Zeroed memory that children share. */
void *shared_memory(size_t size);

#endif /* SELFTESTS_OS_H */
