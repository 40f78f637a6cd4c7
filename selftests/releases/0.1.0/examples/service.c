// SPDX-License-Identifier: MIT
/* A service of 32 threads opens one set, and counts each request in the thread that serves it. */
#include <barepmu.h>
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#define WORKERS 32
#define REQUESTS 20

struct worker {
	pthread_t thread;
	unsigned long number;
	uint64_t least; /* instructions in one request */
	unsigned int disturbed;
};

static struct barepmu *set;

/* A request to worker n takes 10,000 * n instructions. */
static void serve(unsigned long number)
{
	unsigned long turns = 5000 * number;

	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(turns));
}

static void count_request(struct worker *worker)
{
	struct barepmu_snapshot before, after, cost;
	struct barepmu_error error;
	struct barepmu *mine;

	mine = barepmu_thread_clone(set, &error);
	if (!mine)
		errx(1, "%s\n%s", error.message, error.remedy);

	if (barepmu_snapshot(mine, &before))
		errx(1, "cannot read the counters");
	serve(worker->number);
	if (barepmu_snapshot(mine, &after) || barepmu_delta(&before, &after, &cost))
		errx(1, "cannot read the counters");

	if (cost.values[0].count < worker->least)
		worker->least = cost.values[0].count;
	if (cost.flags & BAREPMU_SNAPSHOT_DISTURBED)
		worker->disturbed++;
}

static void *work(void *worker)
{
	for (int i = 0; i < REQUESTS; i++)
		count_request(worker);
	return NULL;
}

int main(void)
{
	struct worker workers[WORKERS];
	struct barepmu_error error;

	set = barepmu_open("instructions,cycles", NULL, &error);
	if (!set)
		errx(1, "%s\n%s", error.message, error.remedy);

	for (int i = 0; i < WORKERS; i++) {
		workers[i] = (struct worker){ .number = i + 1, .least = UINT64_MAX };
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < WORKERS; i++) {
		pthread_join(workers[i].thread, NULL);
		printf("worker %2lu: %6" PRIu64 " instructions a request, %u of %d disturbed\n",
		       workers[i].number, workers[i].least, workers[i].disturbed, REQUESTS);
	}
	barepmu_close(set);
	return 0;
}
