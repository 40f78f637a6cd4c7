// SPDX-License-Identifier: GPL-2.0
/* Lockdown lasts until the next boot, so this runs only in the lab, and last. */
#include "harness.h"

#define LOOP 100000

TEST(lockdown_refuses_kernel_samples_and_pebs_even_to_root)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	int fd;

	NEED_LAB();
	NEED_PMU();
	SKIP_UNLESS(!write_file("/sys/kernel/security/lockdown", "confidentiality"),
		    "the kernel has no lockdown");
	fd = raw_open(&config);
	ASSERT_EQ(0, counted_spin(fd, LOOP));
	EXPECT_COUNT(LOOP + COUNTED_SPIN_EXTRA, raw_count(fd));
	event.flags |= BAREPMU_EVENT_KERNEL;
	EXPECT_EQ(0, close(raw_open(&config)));
	event.period = 10 * LOOP;
	config.ring_pages = 1;
	EXPECT_REFUSED(&config, EACCES, LOCKDOWN);
	event.flags = BAREPMU_EVENT_USER;
	EXPECT_EQ(0, close(raw_open(&config)));
	if (lab_cpu_is("sandybridge")) {
		event.code[0].config = 0x01c2; /* UOPS_RETIRED.ALL */
		event.flags |= BAREPMU_EVENT_PRECISE;
		EXPECT_REFUSED(&config, EACCES, LOCKDOWN);
	}
}

TEST_HARNESS_MAIN
