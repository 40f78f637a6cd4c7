// SPDX-License-Identifier: GPL-2.0
/* Each allocation of a call fails in turn. The call then fails cleanly, or works in full. */
#include <fcntl.h>

#include "harness.h"

#define LOOP 100000
#define MANY 32
#define INJECTION "/sys/kernel/debug/"

static int fail_nth;

static void need_injection(CHECKS)
{
	NEED_LAB();
	NEED_PMU();
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	SKIP_UNLESS(fail_nth >= 0, "needs a kernel with fault injection");
	ASSERT_EQ(0, write_file(INJECTION "failslab/ignore-gfp-wait", "N"));
	ASSERT_EQ(0, write_file(INJECTION "failslab/verbose", "0"));
	write_file(INJECTION "fail_page_alloc/ignore-gfp-wait", "N");
	write_file(INJECTION "fail_page_alloc/ignore-gfp-highmem", "N");
	write_file(INJECTION "fail_page_alloc/min-order", "0");
	write_file(INJECTION "fail_page_alloc/verbose", "0");
	/* The failure is not meant for a page fault of the test's own. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
}

static void arm(int nth)
{
	char text[16];

	if (pwrite(fail_nth, text, snprintf(text, sizeof(text), "%d", nth), 0) < 0)
		abort();
}

/* Whether the failure happened. */
static bool disarm(void)
{
	char text[16] = "";

	if (pread(fail_nth, text, sizeof(text) - 1, 0) < 0)
		abort();
	arm(0);
	return !atoi(text);
}

static void configure_with_failures(CHECKS, struct barepmu_config config, unsigned int pause_ms)
{
	unsigned int refusals = 0;
	bool failed = true;

	for (int nth = 1; failed; nth++) {
		int fd = raw_device(), error;

		sleep_ms(pause_ms);
		arm(nth);
		error = raw_ioctl(fd, BAREPMU_IOC_CONFIGURE, &config);
		failed = disarm();
		if (error) {
			EXPECT_TRUE(failed);
			EXPECT_EQ(-ENOMEM, error);
			EXPECT_EQ(0, raw_info().hardware_sets);
			ASSERT_EQ(0, raw_ioctl(fd, BAREPMU_IOC_CONFIGURE, &config));
			refusals++;
		}
		ASSERT_EQ(0, counted_spin(fd, LOOP));
		if (config.target == BAREPMU_TARGET_CPU)
			EXPECT_GE(raw_count(fd), LOOP + COUNTED_SPIN_EXTRA);
		if (config.target != BAREPMU_TARGET_CPU)
			EXPECT_EQ(LOOP + COUNTED_SPIN_EXTRA, raw_count(fd));
		close(fd);
	}
	ksft_print_msg("%u allocations\n", refusals);
	fflush(stdout);
	EXPECT_GE(refusals, 3);
}

/* After the pause the module has switched its probes off, and must allocate them again. */
TEST(first_set)
{
	struct barepmu_event event = raw_instructions();

	need_injection(_metadata);
	configure_with_failures(_metadata, raw_config(&event, 1), 1500);
}

TEST(sampling_set_on_a_process)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	struct worker workers[3];

	need_injection(_metadata);
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, worker_start(&workers[i], WORKER_THREAD));
	event.period = LOOP / 2;
	config.ring_pages = 2;
	config.target = BAREPMU_TARGET_PROCESS;
	config.id = getpid();
	config.flags = BAREPMU_SET_INHERIT;
	configure_with_failures(_metadata, config, 0);
}

TEST(cpu_set)
{
	struct barepmu_event events[] = { raw_instructions(),
					  raw_software(BAREPMU_SW_CONTEXT_SWITCHES) };
	struct barepmu_config config = raw_config(events, 2);

	need_injection(_metadata);
	config.target = BAREPMU_TARGET_CPU;
	config.id = nth_cpu(0);
	ASSERT_EQ(0, pin_thread(0, config.id));
	configure_with_failures(_metadata, config, 0);
}

TEST(mapping)
{
	unsigned int refusals = 0;
	bool failed = true;
	int fd;

	need_injection(_metadata);
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	for (int nth = 1; failed; nth++) {
		const volatile struct barepmu_page *page;
		int error;

		arm(nth);
		page = raw_map(fd, 1);
		error = errno;
		failed = disarm();
		EXPECT_EQ(!page, rdpmc_faults(0));
		EXPECT_EQ(page ? 0 : ENOMEM, page ? raw_unmap(page) : error);
		refusals += !page;
	}
	EXPECT_GE(refusals, 1);
}

TEST(reading)
{
	struct barepmu_value values[MANY];
	struct barepmu_event events[MANY] = {};
	struct barepmu_config config = raw_config(events, MANY);
	struct barepmu_thread thread;
	struct barepmu_threads threads = {
		.size = sizeof(threads),
		.threads = (uintptr_t)&thread,
		.values = (uintptr_t)values,
		.capacity = 1,
	};
	int fd;

	need_injection(_metadata);
	for (int i = 0; i < MANY; i++)
		events[i] = i ? raw_software(BAREPMU_SW_MIGRATIONS) : raw_instructions();
	fd = raw_open(&config);
	ASSERT_EQ(0, counted_spin(fd, LOOP));
	for (int listing = 0; listing < 2; listing++) {
		bool failed = true;

		for (int nth = 1; failed; nth++) {
			int error;

			values[0].count = 0;
			arm(nth);
			error = listing ? raw_ioctl(fd, BAREPMU_IOC_THREADS, &threads) :
					  raw_read(fd, values, MANY, NULL);
			failed = disarm();
			EXPECT_TRUE(!error || (failed && error == -ENOMEM));
			EXPECT_EQ(error ? 0 : LOOP + COUNTED_SPIN_EXTRA, values[0].count);
		}
	}
}

/* Fail each allocation of a vfork in turn. Returns how many children the set has missed. */
static unsigned int fork_with_failures(CHECKS)
{
	const char *program = workload("static_loop");
	unsigned int missed = 0;
	bool failed = true;

	for (int nth = 1; failed; nth++) {
		int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0,
				      BAREPMU_SET_INHERIT);
		struct barepmu_read detail = {};
		struct barepmu_value value;
		pid_t child;

		ASSERT_EQ(0, raw_start(fd));
		/* Unlike fork, this leaves the parent no pages to copy while the failure is armed. */
		arm(nth);
		child = launch(SYS_vfork, program);
		failed = disarm();
		if (child > 0)
			EXPECT_EQ(0, reap(child));
		ASSERT_EQ(0, raw_stop(fd));
		ASSERT_EQ(0, raw_read(fd, &value, 1, &detail));
		EXPECT_EQ(child < 0 || detail.missed_threads ?
				  0 :
				  LAUNCH_EXTRA + STATIC_LOOP_INSTRUCTIONS,
			  raw_inherited_count(fd));
		missed += detail.missed_threads;
		close(fd);
	}
	return missed;
}

TEST(child_is_counted_or_reported)
{
	unsigned int missed = 0;

	need_injection(_metadata);
	ASSERT_GE(raw_open_one(raw_branches(), BAREPMU_TARGET_SELF, 0, 0), 0);
	/* The kernel's caches change how much a fork allocates, so a sweep can step over ours. */
	for (int sweep = 0; sweep < 5 && !missed; sweep++)
		missed = fork_with_failures(_metadata);
	EXPECT_GE(missed, 1);
}

TEST_HARNESS_MAIN
