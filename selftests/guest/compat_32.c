// SPDX-License-Identifier: GPL-2.0
/* A 32-bit program on the 64-bit kernel. */
/* sources: selftests/lib/lab.c selftests/lib/os.c selftests/lib/raw.c */
/* sources: selftests/lib/wait.c */
/* sources: selftests/profile/code_32.S */
#include "harness.h"
#include "profile/code.h"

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

static void expect_call_chains(CHECKS, struct barepmu_event event)
{
	struct barepmu_config config = raw_config(&event, 1);
	const struct barepmu_record_sample *sample;
	const struct barepmu_ring *ring;
	unsigned int inside = 0;
	int fd;

	event.period = 1 << 20;
	config.ring_pages = 16;
	config.max_frames = 3;
	fd = raw_open(&config);
	ring = mmap(NULL, (1 + 16) * 4096, PROT_READ, MAP_SHARED, fd, BAREPMU_MMAP_RING);
	ASSERT_NE(MAP_FAILED, ring);
	ASSERT_EQ(0, raw_start(fd));
	top(10 * event.period);
	ASSERT_EQ(0, raw_stop(fd));
	for (size_t at = 0; at < ring->head; at += sample->header.size) {
		sample = (const void *)ring + ring->data_offset + at;
		if (sample->header.type != BAREPMU_RECORD_SAMPLE ||
		    sample->ip < (uintptr_t)leaf_loop || sample->ip >= (uintptr_t)leaf_end)
			continue;
		/*
		 * An IBS interrupt that lands on the way into the kernel finds the frame pointer
		 * of the entry before. Only for the first sample is that outside the loop.
		 */
		if (!inside++)
			continue;
		ASSERT_EQ(3, sample->nr_frames);
		ASSERT_EQ((uintptr_t)in_middle, sample->frames[1]);
		ASSERT_EQ((uintptr_t)in_top, sample->frames[2]);
	}
	EXPECT_GE(inside, 10);
}

TEST(samples_have_call_chains)
{
	NEED_PMU();
	expect_call_chains(_metadata, raw_instructions());
}

TEST(ibs_samples_have_call_chains)
{
	struct barepmu_event event = { .type = BAREPMU_TYPE_IBS_OP, .flags = BAREPMU_EVENT_USER };

	NEED_ROOT();
	SKIP_UNLESS(raw_info().features & BAREPMU_FEATURE_IBS, "needs IBS");
	event.unit = read_number("/sys/bus/event_source/devices/ibs_op/type");
	expect_call_chains(_metadata, event);
}

TEST_HARNESS_MAIN
