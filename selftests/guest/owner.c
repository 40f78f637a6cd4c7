// SPDX-License-Identifier: GPL-2.0
/* rdpmc never faults for the owner of a set, and is open to no other thread. */
#include <barepmu.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "harness.h"
#include "neighbours.h"

#define LOOP 100000
#define COUNTED (LOOP + COUNTED_SPIN_EXTRA)
#define SCHEDSTATS "/proc/sys/kernel/sched_schedstats"

/* Started, with its thread pinned so that whatever else runs there follows it directly. */
static struct raw_set own_started(CHECKS)
{
	struct raw_set set;

	NEED_PMU();
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	ASSERT_FALSE(rdpmc_faults(0));
	return set;
}

TEST(ownership_lasts_from_mmap_to_munmap)
{
	const volatile struct barepmu_page *page;
	int fd;

	NEED_PMU();
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, raw_start(fd));
	for (int i = 0; i < 2; i++) {
		EXPECT_TRUE(rdpmc_faults(0));
		page = raw_map(fd, 1);
		ASSERT_NE(NULL, page);
		EXPECT_FALSE(rdpmc_faults(0));
		EXPECT_NE(0, page->slots[0].index);
		ASSERT_EQ(0, raw_unmap(page));
	}
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST(stop_does_not_take_rdpmc_away)
{
	struct raw_set set = own_started(_metadata);

	ASSERT_EQ(0, raw_stop(set.fd));
	EXPECT_FALSE(rdpmc_faults(set.page->slots[0].selector));
	ASSERT_EQ(0, pin_thread(0, nth_cpu(1)));
	sleep_ms(2);
	EXPECT_FALSE(rdpmc_faults(set.page->slots[0].selector));
}

TEST(destroy_ends_ownership)
{
	struct raw_set set = own_started(_metadata);

	ASSERT_EQ(0, raw_destroy(set.fd));
	EXPECT_TRUE(rdpmc_faults(0));
	EXPECT_EQ(0, set.page->slots[0].index);
	EXPECT_EQ(0, set.page->direct);
	EXPECT_FALSE(set.page->status & BAREPMU_STATUS_OWNED);
}

TEST(rdpmc_stays_until_the_threads_last_owned_set_ends)
{
	struct raw_set first = own_started(_metadata), second = own_started(_metadata);

	raw_close(&first);
	EXPECT_FALSE(rdpmc_faults(0));
	raw_close(&second);
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST(moving_the_mapping_keeps_ownership)
{
	void *place = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct raw_set set = own_started(_metadata);

	set.page = mremap((void *)set.page, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, place);
	ASSERT_EQ(place, set.page);
	EXPECT_FALSE(rdpmc_faults(0));
	EXPECT_NE(0, set.page->slots[0].index);
	ASSERT_EQ(0, raw_unmap(set.page));
	EXPECT_TRUE(rdpmc_faults(0));
}

static void *map_and_try_rdpmc(void *argument)
{
	const struct raw_set *set = argument;

	return raw_map(set->fd, 1) && rdpmc_faults(0) ? argument : NULL;
}

/* Between threads of one process the kernel leaves CR4 as it is. */
TEST(other_threads_and_children_get_no_rdpmc)
{
	struct raw_set set = own_started(_metadata);
	pthread_t thread;
	void *faulted;
	pid_t child;

	ASSERT_EQ(0, pthread_create(&thread, NULL, map_and_try_rdpmc, &set));
	ASSERT_EQ(0, pthread_join(thread, &faulted));
	EXPECT_NE(NULL, faulted);
	child = fork_tied();
	if (!child)
		_exit(!map_and_try_rdpmc(&set));
	EXPECT_EQ(0, reap(child));
	EXPECT_FALSE(rdpmc_faults(0));
	EXPECT_NE(0, set.page->slots[0].index);
}

TEST(heirs_of_an_owner_get_no_rdpmc)
{
	struct barepmu_event event = raw_instructions();
	struct raw_set set;
	pthread_t thread;
	void *faulted;

	NEED_PMU();
	ASSERT_EQ(0, raw_own(&set, &event, 1, BAREPMU_SET_INHERIT));
	ASSERT_EQ(0, raw_start(set.fd));
	ASSERT_EQ(0, pthread_create(&thread, NULL, map_and_try_rdpmc, &set));
	ASSERT_EQ(0, pthread_join(thread, &faulted));
	EXPECT_NE(NULL, faulted);
}

/* The kernel patches its text under another address space, and recomputes CR4 on the way back. */
TEST(rdpmc_survives_a_static_key_flip_in_the_owners_own_call)
{
	long old = read_number(SCHEDSTATS);

	NEED_DISRUPT();
	SKIP_UNLESS(old >= 0, "needs kernel.sched_schedstats");
	own_started(_metadata);
	for (int i = 1; i <= 4; i++) {
		ASSERT_EQ(0, write_file(SCHEDSTATS, "%ld", (old + i) % 2));
		EXPECT_FALSE(rdpmc_faults(0));
	}
}

/* The write reaches the owner as an interrupt, with no switch after it. */
TEST(rdpmc_survives_writes_to_perfs_rdpmc_file)
{
	const char *file = perf_rdpmc_file();
	volatile bool *done = shared_memory(sizeof(*done));
	pid_t writer;
	long old;

	NEED_DISRUPT();
	own_started(_metadata);
	SKIP_UNLESS(file, "perf has no driver for this PMU");
	old = read_number(file);
	writer = fork_tied();
	if (!writer) {
		pin_thread(0, nth_cpu(1));
		for (int i = 0; i < 6; i++)
			EXPECT_EQ(0, write_file(file, "%d", i % 3));
		*done = true;
		END_CHILD();
	}
	while (!*done)
		rdpmc(0);
	EXPECT_EQ(0, reap(writer));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(0, write_file(file, "%d", i));
		EXPECT_FALSE(rdpmc_faults(0));
	}
	EXPECT_EQ(0, write_file(file, "%ld", old));
	EXPECT_FALSE(rdpmc_faults(0));
}

TEST(rdpmc_that_perf_grants_to_everybody_is_not_taken_away)
{
	const char *file = perf_rdpmc_file();
	struct raw_set set;
	long old;

	NEED_DISRUPT();
	NEED_PMU();
	SKIP_UNLESS(file, "perf has no driver for this PMU");
	old = read_number(file);
	ASSERT_EQ(0, write_file(file, "2"));
	set = own_started(_metadata);
	raw_close(&set);
	EXPECT_FALSE(rdpmc_faults(0));
	EXPECT_EQ(0, write_file(file, "%ld", old));
}

TEST(rdpmc_survives_other_changes_to_cr4)
{
	own_started(_metadata);
	ASSERT_EQ(0, prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
	EXPECT_FALSE(rdpmc_faults(0));
	ASSERT_EQ(0, prctl(PR_SET_TSC, PR_TSC_ENABLE));
	EXPECT_FALSE(rdpmc_faults(0));
}

/* This program again, after an exec that kept the descriptor of a started set. */
static int after_exec(int old_fd)
{
	struct raw_set old = { .fd = old_fd }, new;
	uint64_t count;

	if (!rdpmc_faults(0))
		return 1;
	if (raw_own_one(&new, raw_instructions()) || counted_spin(new.fd, LOOP) ||
	    !count_matches(COUNTED, raw_page_count(new.fd, new.page, 0)) || rdpmc_faults(0))
		return 2;
	raw_close(&new);
	if (old_fd < 0)
		return 0;
	old.page = raw_map(old_fd, 1);
	if (!old.page || !old.page->slots[0].index)
		return 3;
	count = raw_page_count(old.fd, old.page, 0);
	return count > 2 * LOOP && count < raw_count(old_fd) ? 0 : 4;
}

static void exec_with_the_page_mapped(CHECKS, bool keep_descriptor)
{
	pid_t child;

	NEED_PMU();
	child = fork_tied();
	if (!child) {
		struct raw_set set = own_started(_metadata);
		char fd[16];

		spin(LOOP);
		snprintf(fd, sizeof(fd), "%d", keep_descriptor ? dup(set.fd) : -1);
		execl("/proc/self/exe", "owner", "after-exec", fd, NULL);
		_exit(127);
	}
	EXPECT_EQ(0, reap(child));
}

TEST(exec_with_the_page_mapped_does_not_break_the_next_open)
{
	exec_with_the_page_mapped(_metadata, false);
}

TEST(reads_go_on_after_exec_once_the_page_is_mapped_again)
{
	exec_with_the_page_mapped(_metadata, true);
}

struct foreign_read {
	struct barepmu *set;
	uint64_t count;
	int error;
};

/* Its own counter holds another value, which a careless read would return. */
static void *read_foreign_set(void *argument)
{
	struct foreign_read *read = argument;
	struct raw_set own;

	read->error = raw_own_one(&own, raw_instructions()) ?: raw_start(own.fd);
	spin(100 * LOOP);
	read->error = read->error ?: barepmu_read(read->set, &read->count);
	return NULL;
}

TEST(another_thread_or_a_forked_child_reads_the_targets_count)
{
	struct foreign_read *read = shared_memory(sizeof(*read));

	NEED_PMU();
	read->set = barepmu_open("instructions:u", NULL, NULL);
	ASSERT_NE(NULL, read->set);
	ASSERT_EQ(0, barepmu_start(read->set));
	for (int way = 0; way < 3; way++) {
		uint64_t before, after;
		pthread_t thread;

		ASSERT_EQ(0, barepmu_read(read->set, &before));
		if (way) {
			pid_t child = way == 1 ? fork() : syscall(SYS_fork);

			if (!child)
				_exit(!!read_foreign_set(read));
			ASSERT_EQ(0, reap(child));
		} else {
			ASSERT_EQ(0, pthread_create(&thread, NULL, read_foreign_set, read));
			ASSERT_EQ(0, pthread_join(thread, NULL));
		}
		ASSERT_EQ(0, barepmu_read(read->set, &after));
		EXPECT_EQ(0, read->error);
		EXPECT_GT(read->count, before);
		EXPECT_LT(read->count, after);
		EXPECT_LT(after - before, 10 * LOOP);
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "after-exec"))
		return after_exec(atoi(argv[2]));
	return test_harness_run(argc, argv);
}
