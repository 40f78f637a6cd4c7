/* SPDX-License-Identifier: GPL-2.0 */
/* The PMU's other users. Functions that return int give a negative errno on failure. */
#ifndef SELFTESTS_NEIGHBOURS_H
#define SELFTESTS_NEIGHBOURS_H

#include <stdint.h>

#define WATCHDOG_SYSCTL "/proc/sys/kernel/nmi_watchdog"

/* A stopped perf event for the caller's user-mode instructions. Pins the caller to the first CPU. */
int perf_open_instructions(void);
/* What perf counts of counted_spin()'s code, or all ones. */
uint64_t perf_counted_spin(int fd, unsigned long instructions);
/* The file that holds perf's policy on rdpmc, or NULL. */
const char *perf_rdpmc_file(void);

/* NMIs taken so far, on all CPUs. */
long nmi_count(void);

/* Through the kernel's msr driver. Both refuse with EPERM outside the lab. */
int lab_read_msr(int cpu, uint32_t msr, uint64_t *value);
int lab_write_msr(int cpu, uint32_t msr, uint64_t value);

#endif /* SELFTESTS_NEIGHBOURS_H */
