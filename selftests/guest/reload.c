// SPDX-License-Identifier: GPL-2.0
/* The module unloads as soon as no file is open, and leaves nothing behind. */
#include "harness.h"
#include "module.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3000

#define LOOP 100000

static unsigned long cycles = 3;

static void need_module_file(CHECKS)
{
	NEED_DISRUPT();
	NEED_PMU();
	SKIP_UNLESS(module_path(), "needs the module's path in BAREPMU_LAB_MODULE");
}

static long meminfo_kb(const char *field)
{
	FILE *file = fopen("/proc/meminfo", "re");
	char line[128];
	long kb = -1;

	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, field, strlen(field)))
			kb = atol(line + strlen(field));
	fclose(file);
	return kb;
}

TEST(descriptor_or_mapping_keeps_the_module)
{
	struct raw_set set;

	need_module_file(_metadata);
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(set.fd);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	ASSERT_EQ(0, raw_unmap(set.page));
	ASSERT_EQ(0, module_unload());
	EXPECT_EQ(-ENOENT, raw_device());
	EXPECT_TRUE(rdpmc_faults(0));
	ASSERT_EQ(0, module_load());
}

/* Threads that were counted, one asleep and one running, outlive the module's code. */
static void cycle(CHECKS, struct worker *sleeper, struct worker *runner)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_PROCESS, getpid(), 0);

	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_spin(sleeper, LOOP));
	ASSERT_EQ(0, raw_stop(fd));
	EXPECT_COUNT(LOOP + WORKER_EXTRA, raw_inherited_count(fd));
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_order(runner, 100 * LOOP));
	close(fd);
	ASSERT_EQ(0, module_unload());
	EXPECT_EQ(0, worker_spin(sleeper, 2));
	EXPECT_EQ(0, worker_wait(runner));
	ASSERT_EQ(0, module_load());
}

TEST(cycles_count_exactly_and_leak_nothing)
{
	struct worker sleeper, runner;
	long vmalloc = 0, percpu = 0;

	need_module_file(_metadata);
	ASSERT_EQ(0, worker_start(&sleeper, WORKER_THREAD));
	ASSERT_EQ(0, worker_start(&runner, WORKER_THREAD));
	for (unsigned long i = 0; i < cycles; i++) {
		cycle(_metadata, &sleeper, &runner);
		if (!i) {
			vmalloc = meminfo_kb("VmallocUsed:");
			percpu = meminfo_kb("Percpu:");
		}
	}
	/* A page in each of 200 cycles would show. Smaller leaks are for kmemleak to find. */
	EXPECT_LT(meminfo_kb("VmallocUsed:") - vmalloc, 600);
	EXPECT_LT(meminfo_kb("Percpu:") - percpu, 200 * nr_cpus());
}

int main(int argc, char **argv)
{
	return run_sized_tests(argc, argv, &cycles);
}
