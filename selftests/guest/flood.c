// SPDX-License-Identifier: GPL-2.0
/* Slow samples of kernel mode are throttled before they reach the rate limit. */
#include <fcntl.h>
#include <signal.h>

#include "harness.h"

#define TICKS_PER_SECOND 250

static int open_flood(CHECKS, unsigned int max_frames)
{
	struct barepmu_event event = raw_cycles();
	struct barepmu_config config = raw_config(&event, 1);
	int fd;

	NEED_PMU();
	SKIP_UNLESS(!strcmp(lab_kernel(), "debug"), "needs the debug kernel's slow samples");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	event.flags |= BAREPMU_EVENT_KERNEL;
	event.period = 30000;
	config.ring_pages = 1;
	config.max_frames = max_frames;
	fd = raw_open(&config);
	ASSERT_GE(fd, 0);
	return fd;
}

/* Nobody reads the ring, so nearly every sample is a lost record. */
static void expect_early_pauses(CHECKS, int fd)
{
	struct wait wait = WAIT("for pauses or lost records");
	uint64_t per_pause = raw_info().max_sample_rate / TICKS_PER_SECOND;
	struct barepmu_read detail = {};
	struct barepmu_value value;

	ASSERT_EQ(0, raw_start(fd));
	while (detail.throttles < 200 && detail.lost_records < 200 * per_pause &&
	       keep_waiting(&wait, detail.throttles + detail.lost_records))
		ASSERT_EQ(0, raw_read(fd, &value, 1, &detail));
	EXPECT_EQ(0, close(fd));
	/* By the rate limit alone, each pause would follow a tick's worth of samples. */
	EXPECT_GT(detail.throttles, 2 * detail.lost_records / per_pause);
}

TEST(slow_call_chains_pause_the_sampling)
{
	expect_early_pauses(_metadata, open_flood(_metadata, BAREPMU_MAX_FRAMES));
}

TEST(slow_signals_pause_the_sampling)
{
	int fd = open_flood(_metadata, 0);

	signal(SIGIO, SIG_IGN);
	ASSERT_EQ(0, fcntl(fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_ASYNC));
	expect_early_pauses(_metadata, fd);
}

TEST_HARNESS_MAIN
