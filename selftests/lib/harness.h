/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's test harness, with the checks and skips that tests of counters share. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <inttypes.h>
#include <kselftest_harness.h>
#include <sys/param.h>

#include "disturb.h"
#include "lab.h"
#include "loops.h"
#include "os.h"
#include "raw.h"
#include "wait.h"
#include "worker.h"

/*
 * Seconds for a test that keeps working, which is very slow in an emulated guest on a loaded host.
 * A test that waits in vain ends much sooner: see wait.h.
 */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600

/* For a helper that makes checks: declare it with this first, and pass it _metadata. */
#define CHECKS struct __test_metadata *_metadata

/* Ends a forked child with the verdict of the checks that it made, for reap() to return. */
#define END_CHILD() _exit(_metadata->exit_code)

/* Equal in the lab; on a real machine, above by no more than count_tolerance(). */
#define EXPECT_COUNT(expected, seen)                                                \
	do {                                                                        \
		uint64_t expected_ = (expected), seen_ = (seen);                    \
		EXPECT_TRUE(count_matches(expected_, seen_))                        \
		TH_LOG("%s is %" PRIu64 ", not %" PRIu64, #seen, seen_, expected_); \
	} while (0)

/* CONFIGURE fails with this errno and BAREPMU_REASON_@why. */
#define EXPECT_REFUSED(config, error, why)                                 \
	do {                                                               \
		EXPECT_EQ(-(error), raw_open(config));                     \
		EXPECT_EQ(BAREPMU_REASON_##why, (config)->refusal.reason); \
	} while (0)

/* Ends the test as skipped, even from a helper. In a fixture's test, its teardown does not run. */
#define SKIP_UNLESS(condition, ...)                          \
	do {                                                 \
		if (!(condition))                            \
			SKIP(_exit(KSFT_SKIP), __VA_ARGS__); \
	} while (0)

#define NEED_LAB() SKIP_UNLESS(in_lab(), "needs the emulator")
#define NEED_FAULT(name) SKIP_UNLESS(lab_has_fault(name), "needs the emulator's fault %s", name)
#define NEED_ROOT() SKIP_UNLESS(!geteuid(), "needs root")
#define NEED_CPUS(n) SKIP_UNLESS(nr_cpus() >= (n), "needs %d CPUs", n)
#define NEED_DISRUPT()                           \
	SKIP_UNLESS(may_disrupt() && !geteuid(), \
		    "disrupts the machine: run as root with BAREPMU_TEST_DISRUPT=1")
/* Without the module, this fails the test. */
#define NEED_PMU()                                                               \
	do {                                                                     \
		struct barepmu_info info_ = raw_info();                          \
		ASSERT_NE(0, info_.size);                                        \
		SKIP_UNLESS(info_.family != BAREPMU_FAMILY_NONE, "needs a PMU"); \
	} while (0)

/* In place of TEST_HARNESS_MAIN: a number as the first argument replaces *@size. */
static inline int run_sized_tests(int argc, char **argv, unsigned long *size)
{
	char *end;

	if (argc < 2 || argv[1][0] == '-')
		return test_harness_run(argc, argv);
	*size = strtoul(argv[1], &end, 10);
	if (*end || !*size)
		ksft_exit_fail_msg("'%s' is not a number above 0\n", argv[1]);
	return test_harness_run(argc - 1, argv + 1);
}

#endif /* SELFTESTS_HARNESS_H */
