// SPDX-License-Identifier: GPL-2.0
/*
 * usage: scaling BAREPMU
 * The CPU time and memory that barepmu report and perf report take for a small and a large file.
 * It needs no PMU: the samples are made up, by the code of barepmu record.
 */
/* sources: tools/cli/alloc.c tools/cli/cli.c tools/cli/path.c tools/cli/text.c */
/* sources: tools/cli/profile/[a-z]*.c selftests/profile/scene.c */
#include <err.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../profile/scene.h"

#define PROCESSES 16
#define STACKS 2000
#define DEPTH 8
#define RUNS 3

struct cost {
	double seconds;
	long kib;
};

/* Every process runs the same stacks, whose frames are scattered over the C library. */
static void write_profile(const char *path, size_t samples)
{
	static uint64_t stacks[STACKS][DEPTH];
	static struct scene scene;
	uint64_t code = (uint64_t)qsort;
	int fd = creat(path, 0600);

	srandom(1);
	for (size_t i = 0; i < STACKS; i++)
		for (size_t j = 0; j < DEPTH; j++)
			stacks[i][j] = code + random() % (512 << 10);
	scene_start(&scene, fd, true);
	scene_name(&scene, "load", true);
	scene_map_own(&scene, code, NULL);
	for (int i = 1; i < PROCESSES; i++)
		scene_fork(&scene, scene.pid + 1, scene.pid + 1);
	for (int last = scene.pid; samples--;) {
		scene.pid = last - random() % PROCESSES;
		scene.tid = scene.pid;
		scene_stack(&scene, stacks[random() % STACKS], DEPTH);
	}
	if (scene_finish(&scene) || close(fd))
		errx(EXIT_FAILURE, "cannot write %s", path);
}

/* The least of a few runs. */
static struct cost measure(char *const *argv)
{
	struct cost least = {};

	for (int run = 0; run < RUNS; run++) {
		struct rusage usage;
		double seconds;
		int status;

		if (!fork()) {
			dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
			execvp(argv[0], argv);
			_exit(127);
		}
		if (wait3(&status, 0, &usage) < 0 || status)
			errx(EXIT_FAILURE, "%s failed", argv[0]);
		seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
			  (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
		if (!run || seconds < least.seconds)
			least = (struct cost){ seconds, usage.ru_maxrss };
	}
	return least;
}

int main(int argc, char **argv)
{
	static const size_t sizes[] = { 100000, 1000000 };
	char path[] = "/tmp/barepmu-scaling-XXXXXX";
	const struct {
		const char *name;
		char *argv[10];
	} rows[] = {
		{ "barepmu report", { argv[1], "report", "-i", path } },
		{ "perf report -g none --no-children",
		  { "perf", "report", "-i", path, "--stdio", "-g", "none", "--no-children" } },
		{ "barepmu report --folded", { argv[1], "report", "-i", path, "--folded" } },
		{ "perf report -g folded --no-children",
		  { "perf", "report", "-i", path, "--stdio", "-g", "folded", "--no-children" } },
	};
	struct cost costs[ARRAY_SIZE(rows)][ARRAY_SIZE(sizes)];

	if (argc != 2)
		errx(EXIT_USAGE, "usage: scaling BAREPMU");
	close(mkstemp(path));
	for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
		write_profile(path, sizes[s]);
		for (size_t r = 0; r < ARRAY_SIZE(rows); r++)
			costs[r][s] = measure(rows[r].argv);
	}
	unlink(path);

	printf("%-36s %18s %18s %7s\n", "CPU time and peak memory", "100,000 samples",
	       "1,000,000 samples", "growth");
	for (size_t r = 0; r < ARRAY_SIZE(rows); r++) {
		printf("%-36s", rows[r].name);
		for (size_t s = 0; s < ARRAY_SIZE(sizes); s++)
			printf(" %6.3f s %5ld MiB", costs[r][s].seconds, costs[r][s].kib >> 10);
		printf(" %6.1fx\n", costs[r][1].seconds / costs[r][0].seconds);
	}
	return 0;
}
