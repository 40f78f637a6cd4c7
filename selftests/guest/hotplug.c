// SPDX-License-Identifier: GPL-2.0
/* Every kind of set is exact while CPUs leave and come back. */
#include "harness.h"
#include "neighbours.h"

#define LOOP 100000
#define SPUN (LOOP + WORKER_EXTRA)

/* The test stays on the first CPU. The worker is on the second, which comes and goes. */
FIXTURE(hotplug)
{
	struct worker worker;
	int cpu;
};

FIXTURE_SETUP(hotplug)
{
	NEED_DISRUPT();
	NEED_PMU();
	NEED_CPUS(2);
	self->cpu = nth_cpu(1);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, worker_start(&self->worker, WORKER_THREAD));
	ASSERT_EQ(0, pin_thread(self->worker.tid, self->cpu));
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	EXPECT_EQ(0, set_cpu_online(self->cpu, true));
}

static void replug(CHECKS, int cpu)
{
	ASSERT_EQ(0, set_cpu_online(cpu, false));
	ASSERT_EQ(0, set_cpu_online(cpu, true));
}

static void spin_on(CHECKS, struct worker *worker, int cpu)
{
	ASSERT_EQ(0, pin_thread(worker->tid, cpu));
	ASSERT_EQ(0, worker_spin(worker, LOOP));
}

/* What a CPU set adds for one spin, in a try where no other program ran there. */
static uint64_t least_for_a_spin(CHECKS, int fd, struct worker *worker, int cpu)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < 10; try++) {
		uint64_t added = -raw_count(fd);

		spin_on(_metadata, worker, cpu);
		added += raw_count(fd);
		least = added < least ? added : least;
	}
	return least;
}

TEST_F(hotplug, sleeping_thread_does_not_trust_what_its_cpu_held)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->worker.tid, 0);

	ASSERT_EQ(0, raw_start(fd));
	spin_on(_metadata, &self->worker, self->cpu);
	replug(_metadata, self->cpu);
	spin_on(_metadata, &self->worker, self->cpu);
	EXPECT_COUNT(2 * SPUN, raw_count(fd));
}

TEST_F(hotplug, running_thread_loses_nothing_when_its_cpu_leaves)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->worker.tid, 0);

	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, worker_order(&self->worker, 2000 * LOOP));
	replug(_metadata, self->cpu);
	ASSERT_EQ(0, pin_thread(self->worker.tid, self->cpu));
	ASSERT_EQ(0, worker_wait(&self->worker));
	EXPECT_COUNT(2000 * LOOP + WORKER_EXTRA, raw_count(fd));
}

TEST_F(hotplug, owner_keeps_rdpmc)
{
	struct raw_set set;

	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	for (int i = 0; i < 2; i++) {
		uint64_t before = raw_page_count(-1, set.page, 0);

		if (i)
			replug(_metadata, self->cpu);
		ASSERT_EQ(0, pin_thread(0, self->cpu));
		spin(LOOP);
		EXPECT_EQ(1, (raw_page_count(-1, set.page, 0) - before) / LOOP);
	}
}

TEST_F(hotplug, inherited_multiplexed_set_adds_up)
{
	struct barepmu_read target_only = { .flags = BAREPMU_READ_TARGET_ONLY };
	struct barepmu_value all[128], own[128];
	unsigned int size = raw_capacity();
	struct barepmu_event events[128];
	struct raw_set set;
	struct worker heir;

	ASSERT_EQ(0, raw_own(&set, events, raw_fill(events, 2, size),
			     BAREPMU_SET_INHERIT | BAREPMU_SET_MULTIPLEX));
	ASSERT_EQ(0, raw_start(set.fd));
	ASSERT_EQ(0, worker_start(&heir, WORKER_THREAD));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, pin_thread(heir.tid, self->cpu));
		ASSERT_EQ(0, worker_order(&heir, 1000 * LOOP));
		if (!i)
			replug(_metadata, self->cpu);
		ASSERT_EQ(0, worker_wait(&heir));
	}
	ASSERT_EQ(0, raw_stop(set.fd));
	ASSERT_EQ(0, raw_read(set.fd, all, 128, NULL));
	ASSERT_EQ(0, raw_read(set.fd, own, 128, &target_only));
	EXPECT_COUNT(WORKER_BIRTH + 2 * (1000 * LOOP + WORKER_EXTRA),
		     all[0].count - own[0].count + all[size].count - own[size].count);
}

TEST_F(hotplug, sampling_set_keeps_its_count)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	long nmis;
	int fd;

	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_SAMPLING, "needs sampling");
	event.period = LOOP / 2;
	config.target = BAREPMU_TARGET_THREAD;
	config.id = self->worker.tid;
	config.ring_pages = 1;
	fd = raw_open(&config);
	ASSERT_EQ(0, raw_start(fd));
	spin_on(_metadata, &self->worker, self->cpu);
	replug(_metadata, self->cpu);
	nmis = nmi_count();
	spin_on(_metadata, &self->worker, self->cpu);
	EXPECT_GT(nmi_count(), nmis);
	EXPECT_COUNT(2 * SPUN, raw_count(fd));
}

TEST_F(hotplug, cpu_that_was_offline_at_the_claim_counts_once_it_is_back)
{
	int fd;

	ASSERT_EQ(0, set_cpu_online(self->cpu, false));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->worker.tid, 0);
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, set_cpu_online(self->cpu, true));
	spin_on(_metadata, &self->worker, self->cpu);
	EXPECT_COUNT(SPUN, raw_count(fd));
}

TEST_F(hotplug, cpu_set_holds_while_its_cpu_is_away_and_then_goes_on)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_CPU, self->cpu, 0);
	struct barepmu_value gone, later;
	uint64_t before;

	ASSERT_EQ(0, raw_start(fd));
	spin_on(_metadata, &self->worker, self->cpu);
	before = raw_count(fd);
	ASSERT_EQ(0, set_cpu_online(self->cpu, false));
	ASSERT_EQ(0, raw_read(fd, &gone, 1, NULL));
	EXPECT_GE(gone.count, before);
	EXPECT_EQ(0, raw_stop(fd));
	EXPECT_EQ(0, raw_start(fd));
	sleep_ms(10);
	ASSERT_EQ(0, raw_read(fd, &later, 1, NULL));
	EXPECT_EQ(gone.count, later.count);
	EXPECT_EQ(gone.time_running, later.time_running);

	ASSERT_EQ(0, set_cpu_online(self->cpu, true));
	EXPECT_GE(raw_count(fd), gone.count);
	if (in_lab())
		EXPECT_LT(raw_count(fd), before + LOOP);
	EXPECT_COUNT(SPUN, least_for_a_spin(_metadata, fd, &self->worker, self->cpu));
}

TEST_F(hotplug, cpu_set_can_be_closed_while_its_cpu_is_away)
{
	int fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_CPU, self->cpu, 0);

	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, set_cpu_online(self->cpu, false));
	close(fd);
	EXPECT_EQ(0, raw_info().hardware_sets);
	ASSERT_EQ(0, set_cpu_online(self->cpu, true));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, self->worker.tid, 0);
	ASSERT_EQ(0, raw_start(fd));
	spin_on(_metadata, &self->worker, self->cpu);
	EXPECT_COUNT(SPUN, raw_count(fd));
}

TEST_F(hotplug, cpu_set_does_not_gain_the_page_faults_of_a_cpu_that_leaves)
{
	int fd = raw_open_one(raw_software(BAREPMU_SW_PAGE_FAULTS), BAREPMU_TARGET_CPU, nth_cpu(0),
			      0);

	ASSERT_EQ(0, pin_thread(0, self->cpu));
	touch_new_pages(5000);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, raw_start(fd));
	ASSERT_EQ(0, set_cpu_online(self->cpu, false));
	EXPECT_LT(raw_count(fd), 5000);
}

TEST_F(hotplug, offline_cpu_is_refused)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);

	config.target = BAREPMU_TARGET_CPU;
	config.id = self->cpu;
	ASSERT_EQ(0, set_cpu_online(self->cpu, false));
	EXPECT_REFUSED(&config, ENODEV, CPU_OFFLINE);
}

TEST_F(hotplug, cpu_beyond_a_gap_in_the_numbers_counts)
{
	int last = nth_cpu(nr_cpus() - 1), fd;

	NEED_CPUS(3);
	ASSERT_EQ(0, set_cpu_online(self->cpu, false));
	fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_CPU, last, 0);
	ASSERT_EQ(0, raw_start(fd));
	EXPECT_COUNT(SPUN, least_for_a_spin(_metadata, fd, &self->worker, last));
}

TEST_HARNESS_MAIN
