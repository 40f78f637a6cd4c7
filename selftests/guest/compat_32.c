// SPDX-License-Identifier: GPL-2.0
/* A 32-bit program on the 64-bit kernel. */
/* sources: selftests/lib/lab.c selftests/lib/machine.c selftests/lib/raw.c */
#include "harness.h"

#define LOOP 100000
/* What counted_spin_32() retires in user mode besides the loop. */
#define EXTRA 3

static long counted_spin_32(int fd, unsigned long instructions)
{
	unsigned long turns = instructions / 2, request = BAREPMU_IOC_START;
	long result = SYS_ioctl;

	asm volatile("int $0x80\n"
		     "1: dec %[turns]\n\t"
		     "jnz 1b\n\t"
		     "mov %[ioctl], %%eax\n\t"
		     "mov %[stop], %%ecx\n\t"
		     "int $0x80"
		     : "+&a"(result), "+&c"(request), [turns] "+&S"(turns)
		     : "b"(fd), "d"(0), [ioctl] "i"(SYS_ioctl), [stop] "i"(BAREPMU_IOC_STOP)
		     : "cc", "memory");
	return result;
}

TEST(every_way_of_reading_gives_the_exact_count)
{
	struct barepmu_event events[] = { raw_software(BAREPMU_SW_TASK_CLOCK), raw_instructions() };
	struct barepmu_value values[3][2];
	struct barepmu_thread thread;
	struct barepmu_threads threads = {
		.size = sizeof(threads),
		.threads = (uintptr_t)&thread,
		.values = (uintptr_t)values[2],
		.capacity = 1,
	};
	struct raw_set set;

	ASSERT_EQ(4, sizeof(long));
	NEED_PMU();
	ASSERT_EQ(0, raw_own(&set, events, 2, 0));
	ASSERT_EQ(0, counted_spin_32(set.fd, LOOP));
	ASSERT_EQ(0, raw_read(set.fd, values[0], 2, NULL));
	ASSERT_EQ(48, read(set.fd, values[1], sizeof(values[1])));
	ASSERT_EQ(0, raw_ioctl(set.fd, BAREPMU_IOC_THREADS, &threads));
	for (int i = 0; i < 3; i++)
		EXPECT_COUNT(LOOP + EXTRA, values[i][1].count);
	EXPECT_COUNT(LOOP + EXTRA, raw_page_count(-1, set.page, 1));
	EXPECT_EQ(gettid(), thread.tid);
}

TEST(owner_reads_with_rdpmc)
{
	struct raw_set set;

	NEED_PMU();
	ASSERT_EQ(0, raw_own_one(&set, raw_instructions()));
	ASSERT_EQ(0, raw_start(set.fd));
	for (int i = 1; i <= 4; i++) {
		ASSERT_EQ(0, pin_thread(0, nth_cpu(i)));
		spin(LOOP);
		EXPECT_EQ(i, raw_page_count(-1, set.page, 0) / LOOP);
	}
	ASSERT_EQ(0, raw_destroy(set.fd));
	EXPECT_TRUE(rdpmc_faults(0));
}

TEST(refusal_comes_back_whole)
{
	struct barepmu_event events[] = { raw_instructions(), raw_instructions() };
	struct barepmu_config config = raw_config(events, 2);

	NEED_PMU();
	events[1].code[0].config |= 1ULL << 63;
	EXPECT_REFUSED(&config, EINVAL, RESERVED_BITS);
	EXPECT_EQ(1ULL << 63, config.refusal.value);
	EXPECT_EQ(1 << 1, config.refusal.events[0]);
}

TEST_HARNESS_MAIN
