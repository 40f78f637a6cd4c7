// SPDX-License-Identifier: GPL-2.0
/* A refusal reaches the caller with its errno, its cause and its remedy. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include <linux/capability.h>

#include "library.h"

#define WATCHDOG "/proc/sys/kernel/nmi_watchdog"

static void expect_failure(CHECKS, const char *list, const struct barepmu_options *options,
			   int code, const char *cause, const char *remedy)
{
	struct barepmu_error error = { 0 };

	EXPECT_EQ(NULL, barepmu_open(list, options, NULL));
	EXPECT_EQ(code, errno);
	EXPECT_EQ(NULL, barepmu_open(list, options, &error));
	EXPECT_EQ(code, errno);
	EXPECT_EQ(code, error.code);
	EXPECT_TRUE(strstr(error.message, cause) && strstr(error.remedy, remedy))
	TH_LOG("%s / %s", error.message, error.remedy);
}

TEST(no_module)
{
	NEED_ROOT();
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/dev", NULL, MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("empty", "/dev", "tmpfs", 0, NULL));
	expect_failure(_metadata, "task-clock", NULL, ENOENT, "this /dev lacks", "--device");
	ASSERT_EQ(0, mount(NULL, "/sys", NULL, MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("empty", "/sys/module", "tmpfs", 0, NULL));
	expect_failure(_metadata, "task-clock", NULL, ENOENT, "module is not loaded",
		       "sudo barepmu setup");
}

TEST(no_permission_for_the_device)
{
	NEED_ROOT();
	ASSERT_EQ(0, syscall(SYS_setgroups, 0, NULL));
	ASSERT_EQ(0, setresgid(OTHER_UID, OTHER_UID, OTHER_UID));
	ASSERT_EQ(0, setresuid(OTHER_UID, OTHER_UID, OTHER_UID));
	expect_failure(_metadata, "task-clock", NULL, EACCES, "no permission to open /dev/barepmu",
		       "sudo barepmu setup --user");
}

TEST(no_permission_for_kernel_mode_or_a_cpu)
{
	struct barepmu_options cpu = { .size = sizeof(cpu), .target = BAREPMU_TARGET_CPU };

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	expect_failure(_metadata, "instructions,branches:k", NULL, EACCES,
		       "no permission to count branches:k in kernel mode", "sudo");
	expect_failure(_metadata, "instructions", &cpu, EACCES, "a whole CPU", "sudo");
}

/* The caller keeps the right to take its capabilities up again. */
static int use_only_capabilities(uint32_t capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	if (syscall(SYS_capget, &header, data))
		return -1;
	data[0].effective = capabilities;
	data[1].effective = 0;
	return syscall(SYS_capset, &header, data);
}

TEST(too_many_sets_name_the_capability_that_lifts_the_limit)
{
	const struct rlimit files = { 1 << 16, 1 << 16 };
	struct barepmu_options options = { .target = BAREPMU_TARGET_THREAD };
	struct barepmu_event event = raw_software(BAREPMU_SW_TASK_CLOCK);
	struct barepmu_config config = raw_config(&event, 1);
	struct barepmu_info info = raw_info();
	static struct worker worker;

	NEED_ROOT();
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	config.target = BAREPMU_TARGET_THREAD;
	for (unsigned int i = 0; i < info.max_sets_per_user; i++) {
		if (i % info.max_sets_per_thread == 0)
			ASSERT_EQ(0, worker_start(&worker, WORKER_THREAD));
		config.id = worker.tid;
		ASSERT_GE(raw_open(&config), 0);
	}
	options.id = gettid();
	ASSERT_EQ(0, use_only_capabilities(0));
	expect_failure(_metadata, "task-clock", &options, EDQUOT, "too many sets",
		       "CAP_SYS_RESOURCE");
	ASSERT_EQ(0, use_only_capabilities(1U << CAP_SYS_RESOURCE));
	barepmu_close(must_open(_metadata, "task-clock", &options));
}

TEST(no_pmu)
{
	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_NONE, "needs a machine with no PMU");
	expect_failure(_metadata, "instructions", NULL, ENODEV, "no PMU", "barepmu doctor");
}

TEST(more_events_than_counters)
{
	char list[512] = "branches";

	NEED_PMU();
	for (int i = 1; i < 20; i++)
		strcat(list, ",branches");
	expect_failure(_metadata, list, NULL, ENOSPC, "branches, branches", "--passes");
}

TEST(the_watchdog_holds_the_pmu)
{
	NEED_PMU();
	NEED_DISRUPT();
	SKIP_UNLESS(!(raw_info().features & BAREPMU_FEATURE_UNGUARDED), "perf is not kept out");
	SKIP_UNLESS(!write_file(WATCHDOG, "1"), "needs the NMI watchdog");
	expect_failure(_metadata, "instructions", NULL, EBUSY, "NMI watchdog",
		       "sudo barepmu setup");
	ASSERT_EQ(0, write_file(WATCHDOG, "0"));
}

TEST(a_target_that_does_not_exist)
{
	struct barepmu_options thread = { .target = BAREPMU_TARGET_THREAD, .id = 99999999 };
	struct barepmu_options cpu = { .target = BAREPMU_TARGET_CPU, .id = 99999 };

	NEED_ROOT();
	expect_failure(_metadata, "task-clock", &thread, ESRCH, "thread 99999999", "ps");
	expect_failure(_metadata, "task-clock", &cpu, ENODEV, "CPU 99999", "online");
}

TEST(a_period_that_is_too_small_gets_the_limit)
{
	struct barepmu_options options = { .period = 1 };
	char limit[32];

	NEED_PMU();
	snprintf(limit, sizeof(limit), "%llu", raw_info().min_period);
	expect_failure(_metadata, "instructions", &options, EINVAL, "too small", limit);
}

TEST_HARNESS_MAIN
