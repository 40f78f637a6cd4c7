// SPDX-License-Identifier: MIT
/* Moves the calling thread between CPUs. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "doctor.h"

/* This is the most CPUs that Linux can be built for on x86-64. */
#define MOST_CPUS 8192

static bool allow_cpus(const int *cpus, size_t nr)
{
	cpu_set_t mask[MOST_CPUS / CPU_SETSIZE] = {};

	for (size_t i = 0; i < nr; i++)
		CPU_SET_S(cpus[i], sizeof(mask), mask);
	return !sched_setaffinity(0, sizeof(mask), mask);
}

bool move_to_cpu(int cpu)
{
	return allow_cpus(&cpu, 1);
}

void allow_every_cpu(const struct doctor *doctor)
{
	allow_cpus(doctor->cpus.ids, doctor->cpus.nr);
}

/* Asked for every CPU, the kernel grants those that are online and in this process's cpuset. */
void find_usable_cpus(struct doctor *doctor)
{
	cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];

	memset(mask, 0xff, sizeof(mask));
	sched_setaffinity(0, sizeof(mask), mask);
	if (sched_getaffinity(0, sizeof(mask), mask)) {
		cli_error("cannot find out which CPUs this process may use: %s", strerror(errno));
		exit(EXIT_FAILURE);
	}
	for (int cpu = 0; cpu < MOST_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(mask), mask))
			id_list_add(&doctor->cpus, cpu);
}
