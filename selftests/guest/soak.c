// SPDX-License-Identifier: GPL-2.0
/* Processes hand their CPUs to each other and are moved about, and every count is exact. */
#include <stdatomic.h>

#include "harness.h"

#define PLAYERS 6
#define YIELDS 200
/* What counted_yields() retires in user mode. */
#define BATCH (4 * YIELDS + 3)

static unsigned long goal = 10000;

struct totals {
	atomic_ulong switches;
	atomic_ulong migrations;
};

static long counted_yields(int fd)
{
	unsigned long request = BAREPMU_IOC_START, left = YIELDS;
	long result = SYS_ioctl;

	asm volatile("syscall\n"
		     "1: mov %[yield], %%eax\n\t"
		     "syscall\n\t"
		     "dec %[left]\n\t"
		     "jnz 1b\n\t"
		     "mov %[ioctl], %%eax\n\t"
		     "mov %[stop], %%esi\n\t"
		     "syscall"
		     : "+&a"(result), "+&S"(request), [left] "+&r"(left)
		     : "D"((long)fd), "d"(0L), [yield] "i"(SYS_sched_yield), [ioctl] "i"(SYS_ioctl),
		       [stop] "i"(BAREPMU_IOC_STOP)
		     : "rcx", "r11", "cc", "memory");
	return result;
}

/* Players differ in their number of events and in being owners, so that switches have work to do. */
static void play(CHECKS, unsigned int player, struct totals *totals)
{
	struct barepmu_event events[64];
	unsigned int nr = raw_fill(events, 1, 1 + player % raw_capacity());
	struct barepmu_read now = {}, last = {};
	struct barepmu_value values[64];
	struct raw_set set;

	ASSERT_EQ(0, raw_own(&set, events, nr, 0));
	if (player % 2)
		ASSERT_EQ(0, raw_unmap(set.page));
	for (uint64_t batch = 1; totals->switches < goal && !_metadata->exit_code; batch++) {
		ASSERT_EQ(0, counted_yields(set.fd));
		ASSERT_EQ(0, raw_read(set.fd, values, nr, &now));
		for (unsigned int i = 0; i < nr; i++)
			EXPECT_COUNT(batch * BATCH, values[i].count);
		if (player % 2 == 0)
			EXPECT_EQ(values[0].count, raw_page_count(-1, set.page, 0));
		totals->switches += now.switches - last.switches;
		totals->migrations += now.migrations - last.migrations;
		last = now;
	}
}

FIXTURE(soak)
{
	struct totals totals;
};

FIXTURE_SETUP(soak)
{
	NEED_PMU();
}

/* In the parent, so that the fixture is shared with the players. */
FIXTURE_TEARDOWN_PARENT(soak)
{
	ksft_print_msg("%lu switches, %lu migrations\n", self->totals.switches,
		       self->totals.migrations);
	fflush(stdout);
}

TEST_F_TIMEOUT(soak, every_count_is_exact_over_many_switches, 3000)
{
	struct wait wait = WAIT("for switches");
	struct totals *totals = &self->totals;
	unsigned int seed = 1;
	pid_t players[PLAYERS];

	for (unsigned int i = 0; i < PLAYERS; i++) {
		players[i] = fork_tied();
		if (!players[i]) {
			play(_metadata, i, totals);
			END_CHILD();
		}
	}
	while (totals->switches < goal && !_metadata->exit_code &&
	       keep_waiting(&wait, totals->switches)) {
		pid_t player = players[rand_r(&seed) % PLAYERS];

		pin_thread(player, nth_cpu(rand_r(&seed)));
		sleep_ms(1);
	}
	for (unsigned int i = 0; i < PLAYERS; i++)
		EXPECT_EQ(0, reap(players[i]));
	if (nr_cpus() > 1)
		EXPECT_GT(totals->migrations, 0);
}

int main(int argc, char **argv)
{
	return run_sized_tests(argc, argv, &goal);
}
