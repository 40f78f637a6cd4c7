// SPDX-License-Identifier: GPL-2.0
/*
 * This program is compiled with the headers of release 0.1.0. Each structure that it hands over
 * ends where an inaccessible page begins, so that one byte too many, read or written, fails.
 *
 * It does without selftests/lib, which is compiled with today's structures.
 */
#include <barepmu.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <kselftest_harness.h>

#define PAGE 4096
#define PERIOD 100003
#define AT_EDGE(type, nr) ((struct type *)at_edge((nr) * sizeof(struct type)))

/* The memory is not zeroed, since a caller need not set anything in what the library fills. */
static void *at_edge(size_t size)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	if (pages == MAP_FAILED || mprotect(pages + PAGE, PAGE, PROT_NONE))
		abort();
	return memset(pages + PAGE - size, 0xa5, size);
}

static void spin(unsigned long turns)
{
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(turns));
}

static bool has_pmu(void)
{
	struct barepmu_info info;

	return barepmu_get_info(&info, NULL) || info.family != BAREPMU_FAMILY_NONE;
}

static void *note_tid(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

static pid_t run_a_thread(void)
{
	pthread_t thread;
	pid_t tid = 0;

	if (!pthread_create(&thread, NULL, note_tid, &tid))
		pthread_join(thread, NULL);
	return tid;
}

TEST(this_program_has_the_released_headers)
{
	EXPECT_EQ(168, sizeof(struct barepmu_event));
	EXPECT_EQ(48, sizeof(struct barepmu_options));
}

TEST(every_ioctl_keeps_to_the_released_sizes)
{
	struct barepmu_placement *placements = AT_EDGE(barepmu_placement, 2);
	struct barepmu_threads *request = AT_EDGE(barepmu_threads, 1);
	struct barepmu_thread *threads = AT_EDGE(barepmu_thread, 2);
	struct barepmu_config *config = AT_EDGE(barepmu_config, 1);
	struct barepmu_event *events = AT_EDGE(barepmu_event, 2);
	struct barepmu_value *values = AT_EDGE(barepmu_value, 4);
	struct barepmu_read *detail = AT_EDGE(barepmu_read, 1);
	struct barepmu_info *info = AT_EDGE(barepmu_info, 1);
	int fd = open(BAREPMU_DEVICE, O_RDWR);
	pid_t tid;

	*info = (struct barepmu_info){ .size = sizeof(*info) };
	ASSERT_EQ(0, ioctl(fd, BAREPMU_IOC_INFO, info));
	EXPECT_EQ(BAREPMU_ABI_VERSION, info->abi_version);

	for (int i = 0; i < 2; i++)
		events[i] = (struct barepmu_event){ .type = BAREPMU_TYPE_SOFTWARE };
	events[0].code[0].config = BAREPMU_SW_TASK_CLOCK;
	*config = (struct barepmu_config){
		.size = sizeof(*config),
		.flags = BAREPMU_SET_INHERIT | BAREPMU_SET_KEEP_THREADS,
		.nr_events = 2,
		.event_size = sizeof(*events),
		.events = (uintptr_t)events,
		.placements = (uintptr_t)placements,
	};
	ASSERT_EQ(-1, ioctl(fd, BAREPMU_IOC_CONFIGURE, config));
	EXPECT_EQ(BAREPMU_REASON_UNSUPPORTED_EVENT, config->refusal.reason);
	EXPECT_EQ(1 << 1, config->refusal.events[0]);
	events[1].code[0].config = BAREPMU_SW_PAGE_FAULTS;
	ASSERT_EQ(0, ioctl(fd, BAREPMU_IOC_CONFIGURE, config));
	EXPECT_EQ(BAREPMU_NO_COUNTER, placements[1].counter[0]);
	ASSERT_EQ(0, ioctl(fd, BAREPMU_IOC_START, 0));
	tid = run_a_thread();

	*detail = (struct barepmu_read){ .size = sizeof(*detail),
					 .values = (uintptr_t)&values[2],
					 .nr_values = 2,
					 .throttles = 1 };
	ASSERT_EQ(0, ioctl(fd, BAREPMU_IOC_READ, detail));
	EXPECT_EQ(BAREPMU_STATUS_STARTED, detail->status);
	EXPECT_EQ(0, detail->throttles);
	EXPECT_EQ(values[2].time_enabled, values[2].count);

	*request = (struct barepmu_threads){ .size = sizeof(*request),
					     .threads = (uintptr_t)threads,
					     .values = (uintptr_t)values,
					     .capacity = 2 };
	ASSERT_EQ(0, ioctl(fd, BAREPMU_IOC_THREADS, request));
	EXPECT_EQ(2, request->nr_threads);
	EXPECT_EQ(tid, threads[1].tid);
}

TEST(the_library_fills_no_more_than_the_released_sizes)
{
	struct barepmu_options *options = AT_EDGE(barepmu_options, 1);
	struct barepmu_error *error = AT_EDGE(barepmu_error, 1);
	struct barepmu_value *values = AT_EDGE(barepmu_value, 1);
	struct barepmu_read *detail = AT_EDGE(barepmu_read, 1);
	struct barepmu_info *info = AT_EDGE(barepmu_info, 1);
	struct barepmu_thread *threads;
	struct barepmu *set;
	pid_t tid;

	ASSERT_EQ(0, barepmu_get_info(info, error));
	EXPECT_EQ(sizeof(*info), info->size);
	EXPECT_EQ(NULL, barepmu_open("no-such-event", NULL, error));
	EXPECT_EQ(ENOENT, error->code);

	*options = (struct barepmu_options){
		.flags = BAREPMU_SET_INHERIT | BAREPMU_SET_KEEP_THREADS,
	};
	set = barepmu_open("task-clock", options, error);
	ASSERT_NE(NULL, set);
	EXPECT_EQ(1, barepmu_event_count(set));
	ASSERT_EQ(0, barepmu_start(set));
	tid = run_a_thread();
	ASSERT_EQ(0, barepmu_read_values(set, values, detail));
	EXPECT_EQ(BAREPMU_STATUS_STARTED, detail->status);
	ASSERT_EQ(2, barepmu_read_threads(set, &threads, &values));
	EXPECT_EQ(tid, threads[1].tid);
}

TEST(the_librarys_arrays_have_the_released_strides)
{
	struct barepmu_events *hybrid = barepmu_events_parse("branches", "alderlake", 0, NULL);
	struct barepmu_events *events = barepmu_events_parse("task-clock,page-faults", NULL, 0,
							     NULL);
	struct barepmu_placement *placements = AT_EDGE(barepmu_placement, 2);
	struct barepmu_encoding *encodings = AT_EDGE(barepmu_encoding, BAREPMU_MAX_CORE_TYPES);
	const struct barepmu_event *array = barepmu_events_array(events);
	struct barepmu_config config = { .size = sizeof(config),
					 .nr_events = 2,
					 .event_size = sizeof(*array),
					 .events = (uintptr_t)array };

	ASSERT_NE(NULL, array);
	EXPECT_EQ(BAREPMU_SW_PAGE_FAULTS, array[1].code[0].config);
	EXPECT_EQ(0, ioctl(open(BAREPMU_DEVICE, O_RDWR), BAREPMU_IOC_CONFIGURE, &config));
	ASSERT_EQ(0, barepmu_plan(events, NULL, placements, NULL));
	EXPECT_EQ(BAREPMU_NO_COUNTER, placements[1].counter[0]);
	ASSERT_EQ(2, barepmu_events_encode(hybrid, 0, encodings, NULL));
	EXPECT_STREQ("cpu_atom", encodings[1].core);
	EXPECT_EQ(0xc4, encodings[1].code);
}

TEST(samples_have_the_released_layout)
{
	struct barepmu_options *options = AT_EDGE(barepmu_options, 1);
	const struct barepmu_record *record;
	unsigned int samples = 0;
	struct barepmu *set;

	if (!has_pmu())
		SKIP(return, "needs a PMU");
	*options = (struct barepmu_options){ .size = sizeof(*options),
					     .period = PERIOD,
					     .max_frames = 1 };
	set = barepmu_open("instructions", options, NULL);
	ASSERT_EQ(0, barepmu_start(set));
	spin(PERIOD * 21 / 4);
	ASSERT_EQ(0, barepmu_stop(set));
	while ((record = barepmu_next_record(set))) {
		const struct barepmu_record_sample *sample = (const void *)record;

		if (record->type != BAREPMU_RECORD_SAMPLE)
			continue;
		EXPECT_EQ(sizeof(*sample) + sizeof(*sample->frames), record->size);
		EXPECT_EQ(PERIOD, sample->period);
		EXPECT_EQ(sample->ip, sample->frames[0]);
		samples++;
	}
	EXPECT_EQ(10, samples);
}

TEST_HARNESS_MAIN
