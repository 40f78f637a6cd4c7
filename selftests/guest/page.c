// SPDX-License-Identifier: GPL-2.0
/* The mapped page: what it says, and when a reader may believe it. */
#include <barepmu.h>
#include <ucontext.h>
#include <x86intrin.h>

#include "harness.h"

#define LOOP 100000
#define TRAP_FLAG 0x100

static struct raw_set own_instructions(CHECKS)
{
	struct raw_set set;

	NEED_PMU();
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	return set;
}

TEST(page_describes_itself)
{
	struct barepmu_event events[] = { raw_instructions(), raw_software(BAREPMU_SW_MIGRATIONS) };
	struct barepmu_config config = raw_config(events, 2);
	const volatile struct barepmu_page *page;

	NEED_PMU();
	page = raw_map(raw_open(&config), 2);
	ASSERT_NE(NULL, page);
	EXPECT_EQ(BAREPMU_ABI_VERSION, page->abi_version);
	EXPECT_EQ(4096, config.page_length);
	EXPECT_EQ(config.page_length, page->length);
	EXPECT_EQ(2, page->nr_slots);
	EXPECT_EQ(gettid(), page->tid);
	EXPECT_EQ(0, page->lock % 2);
	EXPECT_EQ(BAREPMU_STATUS_OWNED, page->status & ~BAREPMU_STATUS_ON_CPU);
	EXPECT_EQ(BAREPMU_TYPE_HARDWARE, page->slots[0].type);
	EXPECT_EQ(BAREPMU_TYPE_SOFTWARE, page->slots[1].type);
	EXPECT_EQ(raw_info().width, page->slots[0].width);
}

TEST(index_is_published_exactly_while_started)
{
	struct raw_set set = own_instructions(_metadata);
	const volatile struct barepmu_slot *slot = &set.page->slots[0];
	uint32_t lock = set.page->lock;

	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	EXPECT_EQ(0, slot->index);
	EXPECT_EQ(0, set.page->direct);
	ASSERT_EQ(0, raw_start(set.fd));
	EXPECT_GT(set.page->lock, lock);
	EXPECT_EQ(BAREPMU_SLOT_RDPMC, slot->state);
	EXPECT_EQ(slot->selector + 1, slot->index);
	EXPECT_EQ(1, set.page->direct);
	EXPECT_EQ(BAREPMU_STATUS_STARTED | BAREPMU_STATUS_ON_CPU | BAREPMU_STATUS_OWNED,
		  set.page->status);
	lock = set.page->lock;
	ASSERT_EQ(0, raw_stop(set.fd));
	EXPECT_GT(set.page->lock, lock);
	EXPECT_EQ(0, slot->index);
	EXPECT_EQ(0, set.page->direct);
	EXPECT_EQ(BAREPMU_SLOT_STILL, slot->state);
	EXPECT_EQ(raw_count(set.fd), slot->offset);
	EXPECT_EQ(raw_count(set.fd), slot->count);
}

TEST(page_cannot_be_written)
{
	struct raw_set set = own_instructions(_metadata);

	EXPECT_EQ(MAP_FAILED, mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, set.fd, 0));
	EXPECT_EQ(EACCES, errno);
	EXPECT_EQ(-1, mprotect((void *)set.page, 4096, PROT_READ | PROT_WRITE));
	EXPECT_EQ(EACCES, errno);
}

TEST(nothing_but_the_page_can_be_mapped)
{
	struct raw_set set = own_instructions(_metadata);

	EXPECT_EQ(MAP_FAILED, mmap(NULL, 8192, PROT_READ, MAP_SHARED, set.fd, 0));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED, set.fd, 4096));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 8192, PROT_READ, MAP_SHARED, set.fd, BAREPMU_MMAP_RING));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(MAP_FAILED, mremap((void *)set.page, 4096, 8192, MREMAP_MAYMOVE));
	EXPECT_EQ(EFAULT, errno);
}

TEST(child_does_not_inherit_the_mapping)
{
	struct raw_set set = own_instructions(_metadata);
	pid_t child = fork_tied();

	if (!child)
		_exit(set.page->nr_slots);
	EXPECT_EQ(128 + SIGSEGV, reap(child));
}

TEST(page_counts_switches_migrations_and_kernel_exits)
{
	struct raw_set set = own_instructions(_metadata);
	uint64_t switches, migrations, exits;

	NEED_CPUS(2);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_start(set.fd));
	switches = set.page->switches;
	migrations = set.page->migrations;
	for (int i = 1; i <= 10; i++)
		ASSERT_EQ(0, pin_thread(0, nth_cpu(i)));
	EXPECT_EQ(migrations + 10, set.page->migrations);
	EXPECT_GE(set.page->switches, switches + 10);

	/* Interrupts add to it, but not in every one of many tries. */
	for (int tries = 0; tries < 1000; tries++) {
		exits = set.page->kernel_exits;
		getppid();
		getppid();
		getppid();
		exits = set.page->kernel_exits - exits;
		if (exits <= 3)
			break;
	}
	EXPECT_EQ(3, exits);
}

static uint64_t time_from_page(const volatile struct barepmu_page *page)
{
	uint64_t time;
	uint32_t lock;

	do {
		lock = page->lock;
		_mm_lfence();
		time = (__uint128_t)(__rdtsc() - page->stamp) * page->time_mult >> page->time_shift;
		time += page->slots[0].time_enabled;
	} while (page->lock != lock);
	return time;
}

TEST(times_on_the_page_can_be_brought_up_to_date_without_a_system_call)
{
	struct raw_set set = own_instructions(_metadata);
	const uint64_t rounding = 100;

	ASSERT_EQ(0, raw_start(set.fd));
	for (int i = 0; i < 40; i++) {
		struct barepmu_value before, after;
		uint64_t time;

		ASSERT_EQ(0, pin_thread(0, nth_cpu(i / 4)));
		ASSERT_EQ(0, raw_read(set.fd, &before, 1, NULL));
		spin(LOOP);
		time = time_from_page(set.page);
		ASSERT_EQ(0, raw_read(set.fd, &after, 1, NULL));
		EXPECT_GT(time, before.time_enabled);
		EXPECT_LE(time, after.time_enabled + rounding);
		EXPECT_EQ(after.time_enabled, after.time_running);
		EXPECT_EQ(1, set.page->slots[0].running);
	}
}

TEST(times_are_nanoseconds_that_the_thread_ran)
{
	struct raw_set set = own_instructions(_metadata);
	uint64_t elapsed = -now_ns(), ran = -thread_time_ns();
	struct barepmu_value value;

	ASSERT_EQ(0, raw_start(set.fd));
	burn_ms(100);
	sleep_ms(200);
	ASSERT_EQ(0, raw_stop(set.fd));
	elapsed += now_ns();
	ran += thread_time_ns();
	ASSERT_EQ(0, raw_read(set.fd, &value, 1, NULL));
	EXPECT_GE(value.time_enabled, 80000000);
	EXPECT_LE(value.time_enabled, (ran + elapsed) / 2);
}

TEST(reader_without_the_retry_goes_wrong)
{
	uint64_t deadline = now_ns() + 120000000000, wrong = 0;
	struct barepmu_event events[128];
	struct raw_set set;

	NEED_PMU();
	ASSERT_EQ(0, raw_own(&set, events, raw_fill(events, 2, raw_capacity()),
			     BAREPMU_SET_MULTIPLEX));
	ASSERT_EQ(0, raw_start(set.fd));
	while (!wrong && now_ns() < deadline) {
		for (int i = 0; i < 10000; i++) {
			uint64_t before = raw_page_count(set.fd, set.page, 0), after;
			uint32_t index = set.page->slots[0].index;
			uint64_t careless = set.page->slots[0].offset;

			if (!index)
				continue;
			careless += rdpmc(index - 1);
			after = raw_page_count(set.fd, set.page, 0);
			ASSERT_LE(before, after);
			ASSERT_LE(after - before, 10000);
			wrong += careless < before || careless > after;
		}
	}
	EXPECT_GT(wrong, 0);
}

/* The library's read runs one instruction at a time, and the handler acts after a chosen one. */
static struct barepmu *stepped_set;
static void (*interruption)(void);
static volatile int steps_left;

static void step(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	if (--steps_left)
		return;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	interruption();
}

static __attribute__((noipa)) void set_trap_flag(bool on)
{
	__writeeflags(on ? __readeflags() | TRAP_FLAG : __readeflags() & ~TRAP_FLAG);
}

static void interrupt_each_instruction_of_a_read(CHECKS, void (*action)(void))
{
	struct sigaction handler = { .sa_sigaction = step, .sa_flags = SA_SIGINFO };
	int steps = 0;

	NEED_PMU();
	stepped_set = barepmu_open("instructions:u,cycles:u", NULL, NULL);
	ASSERT_NE(NULL, stepped_set);
	interruption = action;
	ASSERT_EQ(0, sigaction(SIGTRAP, &handler, NULL));
	do {
		uint64_t before[2], during[2], after[2];
		int error;

		ASSERT_EQ(0, barepmu_start(stepped_set));
		ASSERT_EQ(0, barepmu_read(stepped_set, before));
		steps_left = ++steps;
		set_trap_flag(true);
		error = barepmu_read(stepped_set, during);
		set_trap_flag(false);
		ASSERT_EQ(0, error);
		ASSERT_EQ(0, barepmu_read(stepped_set, after));
		for (int i = 0; i < 2; i++) {
			ASSERT_GT(during[i], before[i]);
			ASSERT_LE(during[i], after[i]);
		}
	} while (!steps_left);
	EXPECT_GT(steps, 20);
}

static void stop_set(void)
{
	barepmu_stop(stepped_set);
}

static void restart_set(void)
{
	barepmu_stop(stepped_set);
	barepmu_start(stepped_set);
}

static void change_cpu(void)
{
	pin_thread(0, nth_cpu(sched_getcpu() == nth_cpu(0)));
}

TEST(signal_handler_may_stop_the_set_at_any_point_of_a_read)
{
	interrupt_each_instruction_of_a_read(_metadata, stop_set);
}

TEST(signal_handler_may_restart_the_set_at_any_point_of_a_read)
{
	interrupt_each_instruction_of_a_read(_metadata, restart_set);
}

TEST(thread_may_migrate_at_any_point_of_a_read)
{
	NEED_CPUS(2);
	interrupt_each_instruction_of_a_read(_metadata, change_cpu);
}

TEST(page_of_another_thread_has_its_count_but_no_index)
{
	const volatile struct barepmu_page *page;
	struct worker worker;
	int fd;

	NEED_PMU();
	ASSERT_EQ(0, worker_start(&worker, WORKER_THREAD));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, worker.tid, 0);
	page = raw_map(fd, 1);
	ASSERT_NE(NULL, page);
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_spin(&worker, LOOP));
	WAIT_WHILE((page->status & BAREPMU_STATUS_ON_CPU) || page->lock % 2)
		sleep_ms(1);
	EXPECT_EQ(worker.tid, page->tid);
	EXPECT_EQ(BAREPMU_STATUS_STARTED, page->status);
	EXPECT_EQ(0, page->slots[0].index);
	EXPECT_COUNT(LOOP + WORKER_EXTRA, page->slots[0].count);
}

TEST_HARNESS_MAIN
