// SPDX-License-Identifier: GPL-2.0
/* Tests that wait in vain, and slow ones that do not, for waiting.sh to run. */
#include "harness.h"

/* More turns of 100 ms than fit in the three seconds of patience that waiting.sh allows. */
#define SLOW_TURNS 50

static volatile bool ready;

TEST(polls_in_vain)
{
	WAIT_WHILE(!ready)
		sleep_ms(1);
}

TEST(spins_until_a_child_that_polls_in_vain_is_done)
{
	if (!fork()) {
		WAIT_FOR_COUNT(ready, 1)
			sleep_ms(1);
	}
	while (!ready)
		spin(1000);
}

TEST(reaps_a_sleeper_while_another_child_works)
{
	pid_t sleeper = fork_tied();

	if (!sleeper)
		pause();
	if (!fork_tied())
		for (;;)
			sleep_ms(10);
	reap(sleeper);
}

TEST(counts_slowly)
{
	unsigned int turns = 0;

	WAIT_FOR_COUNT(turns, SLOW_TURNS) {
		sleep_ms(100);
		turns++;
	}
	EXPECT_EQ(SLOW_TURNS, turns);
}

TEST(reaps_a_slow_child)
{
	pid_t child = fork_tied();

	if (!child) {
		for (int i = 0; i < SLOW_TURNS; i++)
			sleep_ms(100);
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
}

TEST_HARNESS_MAIN
