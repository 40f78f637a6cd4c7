// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "os.h"
#include "wait.h"
#include "measure.h"

__thread struct barepmu_error open_error;

struct barepmu *open_set(const char *list, uint32_t flags)
{
	struct barepmu_options options = { .size = sizeof(options), .flags = flags };

	return barepmu_open(list, &options, &open_error);
}

static int last_refusal(void)
{
	return open_error.refusal.reason ? (int)open_error.refusal.reason : -1;
}

int refusal_of(const char *list, uint32_t flags)
{
	struct barepmu *set = open_set(list, flags);

	barepmu_close(set);
	return set ? BAREPMU_REASON_NONE : last_refusal();
}

struct measurement read_set(const struct barepmu *set)
{
	struct barepmu_read detail = { .size = sizeof(detail) };
	struct measurement result = {};

	if (!set || barepmu_read_values(set, result.values, &detail)) {
		printf("# %s\n", set ? "the read failed" : open_error.message);
		fflush(stdout);
		abort();
	}
	for (size_t i = 0; i < barepmu_event_count(set); i++)
		result.counts[i] = result.values[i].count;
	result.status = detail.status;
	return result;
}

struct measurement measure(const char *list)
{
	struct barepmu *set = open_set(list, 0);
	struct measurement result;

	if (set)
		counted_spin(barepmu_fd(set), LOOP);
	result = read_set(set);
	barepmu_close(set);
	return result;
}

uint64_t measure_one(const char *format, ...)
{
	char list[256];
	va_list args;

	va_start(args, format);
	vsnprintf(list, sizeof(list), format, args);
	va_end(args);
	return measure(list).counts[0];
}

static long core_of(int cpu)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
		 cpu);
	return read_number(path);
}

static int find_cpu(int cpu, bool same_core)
{
	for (int n = 0; n < nr_cpus(); n++)
		if (nth_cpu(n) != cpu && (core_of(nth_cpu(n)) == core_of(cpu)) == same_core)
			return nth_cpu(n);
	return -1;
}

int sibling_of(int cpu)
{
	return find_cpu(cpu, true);
}

int stranger_to(int cpu)
{
	return find_cpu(cpu, false);
}

static void *run_neighbour(void *argument)
{
	struct neighbour *neighbour = argument;
	struct barepmu *set;

	pin_thread(0, neighbour->cpu);
	set = open_set(neighbour->list, 0);
	neighbour->refusal = set ? BAREPMU_REASON_NONE : last_refusal();
	if (!set) {
		neighbour->stop = true;
		return NULL;
	}
	while (!neighbour->stop) {
		counted_spin(barepmu_fd(set), LOOP);
		neighbour->loops++;
		sched_yield();
	}
	neighbour->result = read_set(set);
	barepmu_close(set);
	return NULL;
}

int neighbour_start(struct neighbour *neighbour, int cpu, const char *list)
{
	*neighbour = (struct neighbour){ .cpu = cpu, .list = list };
	if (pthread_create(&neighbour->thread, NULL, run_neighbour, neighbour))
		return -1;
	WAIT_WHILE(!neighbour->loops && !neighbour->stop)
		sleep_ms(1);
	if (neighbour->refusal)
		pthread_join(neighbour->thread, NULL);
	return neighbour->refusal;
}

unsigned long neighbour_accompany(struct neighbour *neighbour, struct barepmu *set,
				  unsigned long loops)
{
	unsigned long target = neighbour->loops + loops, done;
	struct wait wait = WAIT("for the neighbour to run");

	for (done = 0; done < loops || neighbour->loops < target; done++) {
		counted_spin(barepmu_fd(set), LOOP);
		sched_yield();
		keep_waiting(&wait, neighbour->loops);
	}
	return done;
}

void neighbour_stop(struct neighbour *neighbour)
{
	neighbour->stop = true;
	pthread_join(neighbour->thread, NULL);
}
