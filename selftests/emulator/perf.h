/* SPDX-License-Identifier: GPL-2.0 */
/* Linux's own perf, as the independent driver that the emulator's PMU is checked against. */
#ifndef SELFTESTS_EMULATOR_PERF_H
#define SELFTESTS_EMULATOR_PERF_H

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "meter.h"

#define ATTR(...) ((struct perf_event_attr){ __VA_ARGS__ })
#define USER_ONLY .exclude_kernel = 1
#define HARDWARE(name) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name
#define RAW(code) .type = PERF_TYPE_RAW, .config = (code)

#define NEED_MODELLED_PMU()                                      \
	do {                                                     \
		NEED_EMULATOR();                                 \
		SKIP_UNLESS(!lab_cpu_is("none"), "needs a PMU"); \
	} while (0)

static inline bool is_hybrid(void)
{
	return lab_cpu_is("alderlake") || lab_cpu_is("meteorlake") || lab_cpu_is("lunarlake") ||
	       lab_cpu_is("pantherlake");
}

/* A kernel that is older than a hybrid model drives it as a CPU with one core type and no PEBS. */
static inline bool perf_knows_model(void)
{
	return !is_hybrid() || !access("/sys/bus/event_source/devices/cpu_core", F_OK);
}

/* The type of one of perf's PMUs, or a negative errno. */
static inline long pmu_type(const char *name)
{
	char path[100];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	return read_number(path);
}

/*
 * Since Linux 6.1, perf's Pentium 4 driver loads a counter with the period that it had the time
 * before. So run a twin first, and count on the CPU, where no context switch reloads it. A
 * real-time priority keeps other programs, which would be counted too, off that CPU.
 */
static inline int perf_open_pentium_4(const struct perf_event_attr *attr, int leader)
{
	int twin;

	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }))
		return -1;
	twin = syscall(SYS_perf_event_open, attr, -1, sched_getcpu(), leader, 0);
	if (twin < 0)
		return twin;
	ioctl(twin, PERF_EVENT_IOC_ENABLE, 0);
	close(twin);
	return syscall(SYS_perf_event_open, attr, -1, sched_getcpu(), leader, 0);
}

/* Opens a stopped event on the caller. On a hybrid model, it is for the current CPU's core type. */
static inline int perf_open(struct perf_event_attr attr, int leader)
{
	unsigned int type = 0, unused;

	attr.size = sizeof(attr);
	attr.disabled = leader < 0;
	if (lab_cpu_is("prescott"))
		return perf_open_pentium_4(&attr, leader);
	if (is_hybrid() && perf_knows_model() &&
	    __get_cpuid_count(0x1a, 0, &type, &unused, &unused, &unused)) {
		uint64_t pmu = pmu_type(type >> 24 == 0x20 ? "cpu_atom" : "cpu_core");

		if (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE)
			attr.config |= pmu << PERF_PMU_TYPE_SHIFT;
		else if (attr.type == PERF_TYPE_RAW)
			attr.type = pmu;
	}
	return syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
}

static inline uint64_t perf_read(int fd)
{
	uint64_t count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : UINT64_MAX;
}

/* What PERF_LOOP() retires in user mode besides its turns: two moves and a syscall. */
#define LOOP_EXTRA_INSNS 3
#define LOOP_EXTRA_BRANCHES 1

/*
 * Enables the group @fd, runs @body and two more instructions @turns times, and disables the
 * group. The body finds @data in %r8, and may change %rax, %rcx, %rdx, %rsi and %r8 to %r11.
 */
#define PERF_LOOP(fd, turns, data, body)                                                        \
	do {                                                                                    \
		register const void *data_ asm("r8") = (data);                                  \
		long turns_ = (turns), call_ = SYS_ioctl, request_ = PERF_EVENT_IOC_ENABLE;     \
		long flags_ = 0;                                                                \
		asm volatile("syscall\n9:\n\t" body "\n\tdec %[n]\n\tjnz 9b\n\t"                \
			     "mov %[ioctl], %%eax\n\tmov %[stop], %%esi\n\tsyscall"             \
			     : [n] "+&b"(turns_), "+&a"(call_), "+&S"(request_), "+&d"(flags_), \
			       "+&r"(data_)                                                     \
			     : "D"((long)(fd)), [ioctl] "i"(SYS_ioctl),                         \
			       [stop] "i"(PERF_EVENT_IOC_DISABLE)                               \
			     : "rcx", "r9", "r10", "r11", "cc", "memory");                      \
	} while (0)

#endif /* SELFTESTS_EMULATOR_PERF_H */
