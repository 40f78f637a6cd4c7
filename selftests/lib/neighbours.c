// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lab.h"
#include "loops.h"
#include "os.h"
#include "neighbours.h"

int perf_open_instructions(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	int fd;

	/* On a hybrid part, this event counts on the main cores only. */
	pin_thread(0, nth_cpu(0));
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

uint64_t perf_counted_spin(int fd, unsigned long instructions)
{
	uint64_t count;

	if (ioctl(fd, PERF_EVENT_IOC_RESET, 0) ||
	    spin_between(fd, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, instructions) ||
	    read(fd, &count, sizeof(count)) != sizeof(count))
		return UINT64_MAX;
	return count;
}

const char *perf_rdpmc_file(void)
{
	const char *plain = "/sys/bus/event_source/devices/cpu/rdpmc";
	const char *hybrid = "/sys/bus/event_source/devices/cpu_core/rdpmc";

	if (!access(plain, F_OK))
		return plain;
	return access(hybrid, F_OK) ? NULL : hybrid;
}

long nmi_count(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char *line = NULL;
	size_t size = 0;
	long total = 0;

	if (!file)
		return -errno;
	while (getline(&line, &size, file) > 0) {
		char *next = line + strspn(line, " "), *at = NULL;

		if (strncmp(next, "NMI:", 4))
			continue;
		for (next += 4; next != at; total += strtol(at, &next, 10))
			at = next;
	}
	free(line);
	fclose(file);
	return total;
}

static int access_msr(int cpu, uint32_t msr, uint64_t *value, bool writing)
{
	char path[32];
	int fd, error;

	if (!in_lab())
		return -EPERM;
	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	error = (writing ? pwrite(fd, value, 8, msr) : pread(fd, value, 8, msr)) < 0 ? -errno : 0;
	close(fd);
	return error;
}

int lab_read_msr(int cpu, uint32_t msr, uint64_t *value)
{
	return access_msr(cpu, msr, value, false);
}

int lab_write_msr(int cpu, uint32_t msr, uint64_t value)
{
	return access_msr(cpu, msr, &value, true);
}
