// SPDX-License-Identifier: GPL-2.0
/*
 * An exec gives a thread a new name, and its leader's id if it was not the leader. Everything that
 * names the thread follows: the list of threads, the page, and each kind of record.
 */
#include <pthread.h>
#include <sys/prctl.h>

#include "profile/harvest.h"

#define PERIOD 100003
#define OLD_NAME "before"
#define NEW_NAME "static_threads"

/* A process whose second thread waits at the gate, and then executes a program with four threads. */
FIXTURE(process)
{
	pid_t pid;
	pid_t tid; /* of the second thread, before the exec */
	int gate[2];
};

static volatile pid_t *second_tid;

static void *exec_at_the_gate(void *gate)
{
	char go;

	prctl(PR_SET_NAME, OLD_NAME);
	*second_tid = gettid();
	if (read(*(int *)gate, &go, 1) == 1) {
		spin(5 * PERIOD);
		execl(workload(NEW_NAME), NEW_NAME, NULL);
	}
	_exit(127);
}

FIXTURE_SETUP(process)
{
	NEED_PMU();
	second_tid = shared_memory(sizeof(*second_tid));
	ASSERT_EQ(0, pipe(self->gate));
	self->pid = fork_tied();
	if (!self->pid) {
		pthread_t thread;

		close(self->gate[1]);
		pthread_create(&thread, NULL, exec_at_the_gate, &self->gate[0]);
		pause();
	}
	WAIT_WHILE(!*second_tid)
		sleep_ms(1);
	self->tid = *second_tid;
	ASSERT_EQ(0, await_state(self->tid, 'S'));
	ASSERT_EQ(0, await_state(self->pid, 'S'));
}

FIXTURE_TEARDOWN(process)
{
	close(self->gate[1]);
}

static void run_to_the_end(CHECKS, FIXTURE_DATA(process) * self, int fd)
{
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(1, write(self->gate[1], "", 1));
	ASSERT_EQ(0, reap(self->pid));
}

/* Returns how many threads the set lists. */
static unsigned int list_threads(CHECKS, int fd, struct barepmu_thread threads[static 16])
{
	struct barepmu_value values[16];
	struct barepmu_threads request = {
		.size = sizeof(request),
		.threads = (uintptr_t)threads,
		.values = (uintptr_t)values,
		.capacity = 16,
	};

	ASSERT_EQ(0, raw_ioctl(fd, BAREPMU_IOC_THREADS, &request));
	ASSERT_LE(request.nr_threads, 16);
	return request.nr_threads;
}

TEST_F(process, the_list_of_threads_has_the_new_id_and_name)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->tid,
			      BAREPMU_SET_KEEP_THREADS);
	struct barepmu_thread threads[16];

	ASSERT_EQ(1, list_threads(_metadata, fd, threads));
	EXPECT_EQ(self->tid, threads[0].tid);
	EXPECT_STREQ(OLD_NAME, threads[0].comm);
	run_to_the_end(_metadata, self, fd);
	ASSERT_EQ(1, list_threads(_metadata, fd, threads));
	EXPECT_EQ(self->pid, threads[0].pid);
	EXPECT_EQ(self->pid, threads[0].tid);
	EXPECT_STREQ(NEW_NAME, threads[0].comm);
}

/* Two entries then have the leader's id, and their names tell them apart. */
TEST_F(process, the_old_leader_is_listed_beside_its_successor)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_PROCESS, self->pid,
			      BAREPMU_SET_KEEP_THREADS);
	unsigned int nr, old_leaders = 0, new_leaders = 0;
	struct barepmu_thread threads[16];

	run_to_the_end(_metadata, self, fd);
	nr = list_threads(_metadata, fd, threads);
	for (unsigned int i = 0; i < nr; i++) {
		EXPECT_EQ(self->pid, threads[i].pid);
		EXPECT_NE(self->tid, threads[i].tid);
		EXPECT_EQ(BAREPMU_THREAD_EXITED, threads[i].flags);
		old_leaders += threads[i].tid == self->pid && !strcmp(threads[i].comm, "exec");
		new_leaders += threads[i].tid == self->pid && !strcmp(threads[i].comm, NEW_NAME);
	}
	EXPECT_EQ(1 + STATIC_THREADS, nr);
	EXPECT_EQ(1, old_leaders);
	EXPECT_EQ(1, new_leaders);
}

TEST_F(process, a_page_that_stays_mapped_has_the_new_id)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->tid, 0);
	const volatile struct barepmu_page *page = raw_map(fd, 1);

	ASSERT_NE(NULL, page);
	EXPECT_EQ(self->tid, page->tid);
	run_to_the_end(_metadata, self, fd);
	EXPECT_EQ(self->pid, page->tid);
}

TEST_F(process, records_change_their_id_at_the_exec)
{
	struct barepmu *set = OPEN("instructions:u", .period = PERIOD, .id = self->tid,
				   .target = BAREPMU_TARGET_THREAD, .flags = BAREPMU_SET_INHERIT);
	unsigned int before = 0, after = 0, execs = 0, forks = 0, exits = 0;
	const struct barepmu_record *record;

	run_to_the_end(_metadata, self, barepmu_fd(set));
	ASSERT_EQ(0, barepmu_stop(set));
	while ((record = barepmu_next_record(set))) {
		const struct barepmu_record_name *name = (const void *)record;
		const struct barepmu_record_fork *fork = (const void *)record;

		ASSERT_EQ(self->pid, record->pid);
		/* Mappings are listed late, under the id that the thread had at its sample. */
		if (record->type == BAREPMU_RECORD_MAP)
			continue;
		if (record->flags & BAREPMU_RECORD_EXEC) {
			EXPECT_EQ(self->pid, record->tid);
			execs++;
		}
		ASSERT_EQ(!execs, record->tid == self->tid) TH_LOG("type %u", record->type);
		switch (record->type) {
		case BAREPMU_RECORD_NAME:
			EXPECT_STREQ(execs ? NEW_NAME : OLD_NAME, name->comm);
			break;
		case BAREPMU_RECORD_SAMPLE:
			before += record->tid == self->tid;
			after += record->tid == self->pid;
			break;
		case BAREPMU_RECORD_FORK:
			EXPECT_EQ(self->pid, fork->parent_pid);
			EXPECT_EQ(self->pid, fork->parent_tid);
			forks++;
			break;
		case BAREPMU_RECORD_EXIT:
			exits += record->tid == self->pid;
			break;
		}
	}
	EXPECT_GE(before, 4);
	EXPECT_GE(after, STATIC_THREAD_INSTRUCTIONS / PERIOD);
	EXPECT_EQ(1, execs);
	EXPECT_EQ(STATIC_THREADS - 1, forks);
	EXPECT_EQ(1, exits);
}

/* The set follows the thread that had the id, not whichever has it now. */
TEST_F(process, a_set_on_the_old_leader_ends_with_it)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->pid, 0);

	run_to_the_end(_metadata, self, fd);
	EXPECT_TRUE(raw_status(fd) & BAREPMU_STATUS_ENDED);
	EXPECT_COUNT(0, raw_count(fd));
}

TEST_HARNESS_MAIN
