// SPDX-License-Identifier: GPL-2.0
/* What a user who can open the device may do, and what takes CAP_PERFMON. */
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#include "harness.h"

#define LOOP 100000
#define SPUN (LOOP + WORKER_EXTRA)

static void become_user(CHECKS)
{
	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, drop_privileges(TEST_UID));
}

static struct barepmu_event kernel_instructions(void)
{
	struct barepmu_event event = raw_instructions();

	event.flags |= BAREPMU_EVENT_KERNEL;
	return event;
}

/* A sleeping process of TEST_UID that is not the caller's child. It ends with the caller. */
static pid_t start_grandchild(CHECKS)
{
	volatile pid_t *grandchild = shared_memory(sizeof(*grandchild));
	int tie[2];

	NEED_ROOT();
	ASSERT_EQ(0, pipe(tie));
	if (!fork()) {
		close(tie[1]);
		drop_privileges(TEST_UID);
		if (!fork()) {
			prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
			*grandchild = getpid();
		}
		_exit(read(tie[0], tie, 1));
	}
	WAIT_WHILE(!*grandchild)
		sleep_ms(1);
	return *grandchild;
}

static void expect_foreign(CHECKS, pid_t pid)
{
	struct barepmu_event events[] = { raw_instructions(), raw_software(BAREPMU_SW_TASK_CLOCK) };

	for (int i = 0; i < 4; i++) {
		struct barepmu_config config = raw_config(&events[i / 2], 1);

		config.target = i % 2 ? BAREPMU_TARGET_PROCESS : BAREPMU_TARGET_THREAD;
		config.id = pid;
		EXPECT_REFUSED(&config, EACCES, FOREIGN_TASK);
	}
}

TEST(device_is_closed_to_users_outside_its_group)
{
	struct stat device;

	NEED_ROOT();
	ASSERT_EQ(0, stat(BAREPMU_DEVICE, &device));
	EXPECT_EQ(0, device.st_mode & 0007);
	ASSERT_EQ(0, syscall(SYS_setgroups, 0, NULL));
	ASSERT_EQ(0, setgid(TEST_UID));
	ASSERT_EQ(0, setuid(TEST_UID));
	EXPECT_EQ(-EACCES, raw_device());
}

TEST(user_counts_own_user_mode_with_rdpmc)
{
	struct raw_set set;

	become_user(_metadata);
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, counted_spin(set.fd, LOOP));
	EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, raw_page_count(-1, set.page, 0));
	EXPECT_FALSE(rdpmc_faults(0));
}

TEST(user_counts_own_threads_and_children)
{
	become_user(_metadata);
	for (int i = 0; i < 2; i++) {
		struct worker worker;
		int fd;

		ASSERT_EQ(0, worker_start(&worker, i ? WORKER_PROCESS : WORKER_THREAD));
		fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, worker.tid, 0);
		ASSERT_EQ(0, raw_start(fd));
		ASSERT_EQ(0, worker_spin(&worker, LOOP));
		EXPECT_COUNT(SPUN, raw_count(fd));
	}
}

TEST(kernel_mode_needs_privilege)
{
	struct barepmu_event events[] = { raw_branches(), kernel_instructions() };
	struct barepmu_config config = raw_config(events, 2);

	become_user(_metadata);
	for (int dry = 0; dry < 2; dry++) {
		config.flags = dry * BAREPMU_SET_DRY_RUN;
		EXPECT_REFUSED(&config, EACCES, KERNEL_MODE);
		EXPECT_EQ(1 << 1, config.refusal.events[0]);
	}
}

TEST(cpu_target_needs_privilege)
{
	struct barepmu_event events[] = { raw_instructions(), raw_software(BAREPMU_SW_TASK_CLOCK) };

	become_user(_metadata);
	for (int i = 0; i < 2; i++) {
		struct barepmu_config config = raw_config(&events[i], 1);

		config.target = BAREPMU_TARGET_CPU;
		EXPECT_REFUSED(&config, EACCES, CPU_TARGET);
	}
}

TEST(event_that_counts_the_sibling_needs_privilege)
{
	struct barepmu_event event = raw_branches();
	struct barepmu_config config = raw_config(&event, 1);
	struct barepmu_info info = raw_info();

	SKIP_UNLESS(info.family == BAREPMU_FAMILY_INTEL && (info.version == 3 || info.version == 4),
		    "needs Intel's any-thread bit");
	event.code[0].config |= 1 << 21;
	become_user(_metadata);
	EXPECT_REFUSED(&config, EACCES, REVEALS_OTHERS);
}

TEST(pebs_needs_privilege)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);

	SKIP_UNLESS(lab_cpu_is("sandybridge"), "needs the lab's sandybridge");
	event.code[0].config = 0x01c2; /* UOPS_RETIRED.ALL */
	event.flags |= BAREPMU_EVENT_PRECISE;
	event.period = LOOP;
	config.ring_pages = 1;
	EXPECT_EQ(0, close(raw_open(&config)));
	become_user(_metadata);
	EXPECT_REFUSED(&config, EACCES, PRECISE_PRIVILEGE);
	event.flags &= ~BAREPMU_EVENT_PRECISE;
	EXPECT_GE(raw_open(&config), 0);
}

TEST(another_process_is_refused_even_of_the_same_user)
{
	pid_t grandchild = start_grandchild(_metadata);

	become_user(_metadata);
	expect_foreign(_metadata, grandchild);
	expect_foreign(_metadata, getppid());
}

TEST(ptracer_may_count_its_tracee)
{
	pid_t grandchild = start_grandchild(_metadata);

	become_user(_metadata);
	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, grandchild, NULL, NULL));
	EXPECT_GE(raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, grandchild, 0), 0);
	EXPECT_GE(raw_open_one(raw_branches(), BAREPMU_TARGET_PROCESS, grandchild, 0), 0);
}

TEST(child_that_runs_as_another_user_is_refused)
{
	struct worker root;

	ASSERT_EQ(0, worker_start(&root, WORKER_PROCESS));
	become_user(_metadata);
	expect_foreign(_metadata, root.tid);
	EXPECT_EQ(0, worker_end(&root));
}

TEST(child_that_is_not_dumpable_is_refused)
{
	struct worker secretive;

	become_user(_metadata);
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 0));
	ASSERT_EQ(0, worker_start(&secretive, WORKER_PROCESS));
	expect_foreign(_metadata, secretive.tid);
}

static int set_capabilities(uint64_t mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[] = { { mask, mask, 0 }, { mask >> 32, mask >> 32, 0 } };

	return syscall(SYS_capset, &header, data);
}

TEST(child_with_more_capabilities_is_refused)
{
	struct worker capable;

	ASSERT_EQ(0, prctl(PR_SET_KEEPCAPS, 1));
	become_user(_metadata);
	ASSERT_EQ(0, set_capabilities(1ULL << CAP_SYS_TIME));
	ASSERT_EQ(0, worker_start(&capable, WORKER_PROCESS));
	EXPECT_EQ(0,
		  close(raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, capable.tid, 0)));
	ASSERT_EQ(0, set_capabilities(0));
	expect_foreign(_metadata, capable.tid);
}

TEST(cap_perfmon_alone_is_enough)
{
	ASSERT_EQ(0, prctl(PR_SET_KEEPCAPS, 1));
	become_user(_metadata);
	ASSERT_EQ(0, set_capabilities(1ULL << CAP_PERFMON));
	EXPECT_EQ(0, close(raw_open_one(kernel_instructions(), BAREPMU_TARGET_SELF, 0, 0)));
	EXPECT_EQ(0, close(raw_open_one(raw_instructions(), BAREPMU_TARGET_CPU, nth_cpu(0), 0)));
	EXPECT_EQ(0, close(raw_open_one(raw_instructions(), BAREPMU_TARGET_THREAD, getppid(), 0)));
}

TEST(root_of_a_user_namespace_has_no_privilege)
{
	struct barepmu_event event = kernel_instructions();
	struct barepmu_config config = raw_config(&event, 1);

	become_user(_metadata);
	SKIP_UNLESS(!unshare(CLONE_NEWUSER), "needs user namespaces");
	EXPECT_REFUSED(&config, EACCES, KERNEL_MODE);
}

TEST(permissions_are_those_of_whoever_configures)
{
	struct barepmu_event event = kernel_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	int opened_by_root = raw_device();

	become_user(_metadata);
	EXPECT_EQ(-EACCES, raw_ioctl(opened_by_root, BAREPMU_IOC_CONFIGURE, &config));
	EXPECT_EQ(BAREPMU_REASON_KERNEL_MODE, config.refusal.reason);
}

TEST(privileged_descriptor_passed_on_can_be_driven_but_gives_no_rdpmc)
{
	pid_t child;
	int fd;

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	fd = raw_open_one(kernel_instructions(), BAREPMU_TARGET_CPU, nth_cpu(0), 0);
	child = fork_tied();
	if (!child) {
		const volatile struct barepmu_page *page;

		become_user(_metadata);
		page = raw_map(fd, 1);
		ASSERT_NE(NULL, page);
		ASSERT_EQ(0, raw_start(fd));
		spin(LOOP);
		EXPECT_EQ(0, page->slots[0].index);
		EXPECT_TRUE(rdpmc_faults(0));
		ASSERT_EQ(0, raw_stop(fd));
		EXPECT_GT(raw_count(fd), LOOP);
		END_CHILD();
	}
	EXPECT_EQ(0, reap(child));
}

TEST(thread_that_carries_a_privileged_set_gets_no_unprivileged_rdpmc)
{
	struct barepmu_event event = raw_branches();
	struct raw_set set;
	int privileged;

	NEED_PMU();
	NEED_ROOT();
	event.flags |= BAREPMU_EVENT_KERNEL;
	privileged = raw_open_one(event, BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, raw_start(privileged));
	become_user(_metadata);
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_NE(NULL, raw_map(privileged, 1));
	ASSERT_EQ(0, raw_start(set.fd));
	EXPECT_EQ(0, set.page->slots[0].index);
	EXPECT_FALSE(set.page->status & BAREPMU_STATUS_OWNED);
	EXPECT_TRUE(rdpmc_faults(0));
	ASSERT_EQ(0, spin_between(set.fd, BAREPMU_IOC_RESET, BAREPMU_IOC_STOP, LOOP));
	EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, raw_page_count(set.fd, set.page, 0));
}

TEST(privileged_attach_to_a_thread_with_unprivileged_rdpmc_is_refused)
{
	struct barepmu_event event = raw_branches();
	struct barepmu_config config = raw_config(&event, 1);
	pid_t child;

	NEED_PMU();
	NEED_ROOT();
	child = fork();
	if (!child) {
		struct raw_set set;

		become_user(_metadata);
		ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
		raise(SIGSTOP);
		END_CHILD();
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	config.target = BAREPMU_TARGET_THREAD;
	config.id = child;
	event.flags |= BAREPMU_EVENT_KERNEL;
	EXPECT_REFUSED(&config, EBUSY, RDPMC_IN_USE);
	EXPECT_EQ(child, config.refusal.pid);
	event.flags = BAREPMU_EVENT_USER;
	EXPECT_GE(raw_open(&config), 0);
	kill(child, SIGCONT);
	EXPECT_EQ(0, reap(child));
}

/* Every counter but the caller's own must be zero. */
static void expect_nothing_left(CHECKS, const struct raw_set *set)
{
	uint64_t counters = raw_info().counters[0];

	for (unsigned int counter = 0; counter < 64; counter++) {
		uint32_t selector = counter % 32 | (counter / BAREPMU_FIXED_BASE) << 30;

		if (counters >> counter & 1 && selector != set->page->slots[0].selector)
			EXPECT_EQ(0, rdpmc(selector));
	}
}

TEST(another_users_values_are_cleared_before_rdpmc_opens)
{
	struct barepmu_event events[64];
	struct barepmu_config config;
	struct worker secret;
	struct raw_set set;
	int fd;

	NEED_PMU();
	NEED_ROOT();
	SKIP_UNLESS(raw_info().family != BAREPMU_FAMILY_P4, "Pentium 4 siblings share counters");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	ASSERT_EQ(0, worker_start(&secret, WORKER_PROCESS));
	config = raw_config(events, raw_fill(events, 1, raw_capacity()));
	config.target = BAREPMU_TARGET_THREAD;
	config.id = secret.tid;
	fd = raw_open(&config);
	ASSERT_EQ(0, raw_start(fd));
	become_user(_metadata);

	/* First when rdpmc is granted, then at each switch, stopped or started. */
	EXPECT_EQ(0, worker_spin(&secret, LOOP));
	EXPECT_EQ(0, raw_own_one(&set, raw_instructions()));
	EXPECT_EQ(0, raw_start(set.fd));
	expect_nothing_left(_metadata, &set);
	EXPECT_EQ(0, worker_spin(&secret, LOOP));
	expect_nothing_left(_metadata, &set);
	EXPECT_EQ(0, raw_stop(set.fd));
	EXPECT_EQ(0, worker_spin(&secret, 100 * LOOP));
	expect_nothing_left(_metadata, &set);
	EXPECT_LT(rdpmc(set.page->slots[0].selector) % (1U << 31), 100 * LOOP);
	EXPECT_COUNT(102 * LOOP + 3 * WORKER_EXTRA, raw_count(fd));
	EXPECT_EQ(0, worker_end(&secret));
}

TEST(closed_privileged_set_leaves_no_value_for_its_own_thread)
{
	struct barepmu_event event = raw_branches();
	struct raw_set set;
	int privileged;

	NEED_PMU();
	NEED_ROOT();
	SKIP_UNLESS(raw_info().family != BAREPMU_FAMILY_P4, "Pentium 4 siblings share counters");
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	event.flags |= BAREPMU_EVENT_KERNEL;
	privileged = raw_open_one(event, BAREPMU_TARGET_SELF, 0, 0);
	become_user(_metadata);
	set.fd = raw_open_one(raw_instructions(), BAREPMU_TARGET_SELF, 0, 0);
	ASSERT_EQ(0, counted_spin(privileged, LOOP));
	close(privileged);
	set.page = raw_map(set.fd, 1);
	ASSERT_EQ(0, raw_start(set.fd));
	expect_nothing_left(_metadata, &set);
}

TEST_HARNESS_MAIN
