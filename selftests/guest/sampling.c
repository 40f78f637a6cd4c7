// SPDX-License-Identifier: GPL-2.0
/* Overflow sampling, on any family. */
/* sources: selftests/profile/code.S */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "profile/code.h"
#include "profile/harvest.h"

#define PERIOD 100003
#define SPIN 10000000
#define WORKERS 4

static bool in_leaf(uint64_t ip)
{
	return ip >= (uint64_t)leaf_loop && ip < (uint64_t)leaf_end;
}

TEST(n_events_give_n_over_p_samples_and_an_exact_total)
{
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), SPIN));
	harvest(_metadata, set);
	EXPECT_COUNT(SPIN + COUNTED_SPIN_EXTRA, kept.values[0].count);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
}

TEST(a_sample_says_who_where_and_when)
{
	int cpu = nth_cpu(nr_cpus() - 1);
	uint64_t earliest = now_ns();
	struct barepmu *set;
	size_t inside = 0;

	NEED_PMU();
	ASSERT_EQ(0, pin_thread(0, cpu));
	set = OPEN("instructions:u", .period = PERIOD);
	barepmu_start(set);
	top(SPIN / 2);
	barepmu_stop(set);
	harvest(_metadata, set);
	for_each_kept(sample) {
		inside += in_leaf(sample->ip);
		ASSERT_EQ(getpid(), sample->header.pid);
		ASSERT_EQ(gettid(), sample->header.tid);
		ASSERT_EQ(cpu, sample->header.cpu);
		ASSERT_EQ(0, sample->header.flags);
		ASSERT_EQ(0, sample->nr_frames);
		ASSERT_GE(sample->header.time, earliest);
		earliest = sample->header.time;
	}
	EXPECT_LE(earliest, now_ns());
	EXPECT_GE(inside, SPIN / PERIOD - 1);
	EXPECT_EQ(1, kept.records[BAREPMU_RECORD_NAME]);
	EXPECT_GT(kept.records[BAREPMU_RECORD_MAP], 0);
}

TEST(the_period_is_carried_across_switches_and_migration)
{
	struct wait wait = WAIT("for migrations");
	struct disturber *disturber;
	uint64_t total = 0, cpus = 0;
	struct barepmu *set;

	NEED_PMU();
	NEED_CPUS(2);
	disturber = disturber_start(gettid(), DISTURB_MIGRATE | DISTURB_RIVAL);
	ASSERT_NE(NULL, disturber);
	set = OPEN("instructions:u", .period = PERIOD);
	do {
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), SPIN));
		total += SPIN + COUNTED_SPIN_EXTRA;
		harvest(_metadata, set);
	} while (kept.detail.migrations < 20 && keep_waiting(&wait, kept.detail.migrations));
	EXPECT_EQ(0, disturber_stop(disturber));

	EXPECT_COUNT(total, kept.values[0].count);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	for_each_kept(sample)
		cpus |= 1ULL << sample->header.cpu % 64;
	EXPECT_GE(__builtin_popcountll(cpus), 2);
}

TEST(runs_shorter_than_the_period_add_up)
{
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD);
	for (int i = 0; i < 200; i++)
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), 30000));
	harvest(_metadata, set);
	EXPECT_COUNT(200 * (30000 + COUNTED_SPIN_EXTRA), kept.values[0].count);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
}

/* Each run overflows in its last instructions, so the interrupt races with the stop. */
TEST(an_overflow_at_the_stop_loses_nothing)
{
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .period = 100000 + COUNTED_SPIN_EXTRA);
	for (int i = 0; i < 50; i++)
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), 100000));
	harvest(_metadata, set);
	barepmu_close(set);
	EXPECT_COUNT(50 * (100000 + COUNTED_SPIN_EXTRA), kept.values[0].count);
	expect_whole_periods(_metadata, 0, 100000 + COUNTED_SPIN_EXTRA, 1);
}

/* An interrupt that nobody claims makes the kernel log a warning. */
TEST(an_interrupt_after_the_close_is_absorbed)
{
	NEED_PMU();
	for (int i = 0; i < 5; i++) {
		struct barepmu *set = OPEN("instructions:u", .period = 100000, .ring_pages = 1);

		ASSERT_EQ(0, counted_spin(barepmu_fd(set), 100000));
		EXPECT_COUNT(100000 + COUNTED_SPIN_EXTRA, raw_count(barepmu_fd(set)));
		barepmu_close(set);
	}
	spin(SPIN);
	EXPECT_NE(0, shell("dmesg | grep 'NMI received for unknown reason'"));
}

TEST(several_events_keep_their_own_periods)
{
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u,cycles:u", .period = 3 * PERIOD);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), SPIN));
	harvest(_metadata, set);
	EXPECT_COUNT(SPIN + COUNTED_SPIN_EXTRA, kept.values[0].count);
	expect_whole_periods(_metadata, 0, 3 * PERIOD, 1);
	expect_whole_periods(_metadata, 1, 3 * PERIOD, 1);
}

TEST(the_owner_reads_its_count_while_sampling)
{
	uint64_t last = 0, count;
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD);
	barepmu_start(set);
	for (int i = 0; i < 100; i++) {
		spin(PERIOD - 3);
		ASSERT_EQ(0, barepmu_read(set, &count));
		ASSERT_GE(count - last, PERIOD - 3);
		ASSERT_LT(count - last, PERIOD + 10000);
		last = count;
	}
}

static void *work(void *result)
{
	top(SPIN / 2);
	return result;
}

TEST(new_threads_and_processes_are_sampled)
{
	pthread_t threads[WORKERS - 1];
	size_t in_child = 0, in_threads = 0;
	struct barepmu *set;
	pid_t child;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD, .flags = BAREPMU_SET_INHERIT);
	barepmu_start(set);
	child = fork();
	if (!child)
		_exit(work(NULL) != NULL);
	for (int i = 0; i < WORKERS - 1; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, work, NULL));
	for (int i = 0; i < WORKERS - 1; i++)
		pthread_join(threads[i], NULL);
	ASSERT_EQ(0, reap(child));
	barepmu_stop(set);
	harvest(_metadata, set);

	expect_whole_periods(_metadata, 0, PERIOD, WORKERS + 1);
	for_each_kept(sample) {
		in_child += sample->header.pid == child && sample->header.tid == child;
		in_threads += sample->header.pid == getpid() && sample->header.tid != getpid();
	}
	EXPECT_GE(in_child, SPIN / PERIOD);
	EXPECT_GE(in_threads, (WORKERS - 1) * (SPIN / PERIOD));
	EXPECT_EQ(WORKERS, kept.records[BAREPMU_RECORD_FORK]);
	EXPECT_GE(kept.records[BAREPMU_RECORD_EXIT], 1);
}

TEST(a_cpu_set_samples_whoever_runs_there)
{
	int cpu = nth_cpu(nr_cpus() - 1);
	struct barepmu *set;
	size_t inside = 0;
	pid_t child;

	NEED_PMU();
	NEED_ROOT();
	set = OPEN("instructions:u", .period = PERIOD, .target = BAREPMU_TARGET_CPU, .id = cpu);
	barepmu_start(set);
	child = fork();
	if (!child)
		_exit(pin_thread(0, cpu) || work(NULL));
	ASSERT_EQ(0, reap(child));
	barepmu_stop(set);
	harvest(_metadata, set);

	expect_whole_periods(_metadata, 0, PERIOD, 1);
	for_each_kept(sample) {
		ASSERT_EQ(cpu, sample->header.cpu);
		inside += sample->header.pid == child && in_leaf(sample->ip);
	}
	EXPECT_GE(inside, SPIN / PERIOD - (in_lab() ? 1 : 10));
}

TEST(poll_wakes_for_records_and_for_the_end)
{
	struct pollfd ready = { .events = POLLIN };
	struct barepmu *set;
	int gate[2];
	pid_t child;
	char go;

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, pipe(gate));
	child = fork();
	if (!child) {
		close(gate[1]);
		while (read(gate[0], &go, 1) == 1)
			spin(SPIN);
		_exit(0);
	}
	set = OPEN("instructions:u", .period = PERIOD, .target = BAREPMU_TARGET_THREAD, .id = child,
		   .wakeup_bytes = 4096);
	ready.fd = barepmu_fd(set);
	barepmu_start(set);
	EXPECT_EQ(0, poll(&ready, 1, 0));

	ASSERT_EQ(1, write(gate[1], "", 1));
	ASSERT_EQ(1, poll(&ready, 1, 300000));
	EXPECT_EQ(POLLIN, ready.revents);
	close(gate[1]);
	ready.events = 0;
	ASSERT_EQ(1, poll(&ready, 1, 300000));
	EXPECT_EQ(POLLHUP, ready.revents);

	ASSERT_EQ(0, reap(child));
	harvest(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
}

static volatile sig_atomic_t signals, signalled_thread;

static void count_signal(int number)
{
	signals += number == SIGRTMIN;
	signalled_thread = gettid();
}

static void *overflow_with_signals(void *set)
{
	*(struct barepmu **)set =
		try_sampling("instructions:u",
			     (struct barepmu_options){ .period = 1000003, .signal = SIGRTMIN },
			     NULL);
	barepmu_start(*(struct barepmu **)set);
	spin(2 * SPIN + 500000);
	barepmu_stop(*(struct barepmu **)set);
	return (void *)(long)gettid();
}

TEST(an_overflow_signals_the_thread)
{
	struct barepmu *set = NULL;
	pthread_t thread;
	void *tid;

	NEED_PMU();
	signal(SIGRTMIN, count_signal);
	ASSERT_EQ(0, pthread_create(&thread, NULL, overflow_with_signals, &set));
	pthread_join(thread, &tid);
	ASSERT_NE(NULL, set);
	harvest(_metadata, set);
	EXPECT_EQ(20, kept.nr);
	EXPECT_EQ(20, signals);
	EXPECT_EQ((long)tid, signalled_thread);
}

static int compare_words(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The median gap, since a loaded host stretches some. */
TEST(a_frequency_finds_its_period)
{
	uint64_t gaps[200];
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .frequency = 1000);
	barepmu_start(set);
	WAIT_FOR_COUNT(kept.nr, 2 * ARRAY_SIZE(gaps)) {
		spin(SPIN);
		harvest(_metadata, set);
	}
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++)
		gaps[i] = kept.samples[kept.nr - i - 1].header.time -
			  kept.samples[kept.nr - i - 2].header.time;
	qsort(gaps, ARRAY_SIZE(gaps), sizeof(*gaps), compare_words);
	EXPECT_GT(gaps[ARRAY_SIZE(gaps) / 2], 1000000 / 2);
	EXPECT_LT(gaps[ARRAY_SIZE(gaps) / 2], 1000000 * 2);
	EXPECT_LE(kept.periods_of[0], kept.values[0].count);
	EXPECT_GT(kept.periods_of[0], kept.values[0].count / 10 * 9);
}

TEST(call_chains_follow_frame_pointers_to_the_depth_asked)
{
	struct barepmu *set;
	size_t inside = 0;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD, .max_frames = 3);
	barepmu_start(set);
	top(SPIN / 2);
	barepmu_stop(set);
	harvest(_metadata, set);
	for_each_kept(sample) {
		if (!in_leaf(sample->ip))
			continue;
		inside++;
		ASSERT_EQ(3, sample->nr_frames);
		ASSERT_EQ(sample->ip, sample->frames[0]);
		ASSERT_EQ((uint64_t)in_middle, sample->frames[1]);
		ASSERT_EQ((uint64_t)in_top, sample->frames[2]);
	}
	EXPECT_GE(inside, SPIN / PERIOD - 1);
}

TEST(a_bad_frame_pointer_ends_the_chain)
{
	uint64_t circle[2] = { (uint64_t)circle, (uint64_t)in_top };
	uint64_t into_kernel[2] = { 0, 0xffffffff81000000 };
	const void *frames[] = { NULL, (void *)0x8000000000000000, (void *)0xffffffff81000000,
				 circle, into_kernel };
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD, .max_frames = BAREPMU_MAX_FRAMES);
	barepmu_start(set);
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		spin_on_frame(2 * PERIOD, frames[i]);
	barepmu_stop(set);
	harvest(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	for_each_kept(sample) {
		if (in_leaf(sample->ip))
			ASSERT_TRUE(sample->nr_frames == 1 ||
				    (sample->nr_frames == 2 && sample->frames[1] == circle[1]));
	}
}

/* Throttling is no risk here: system calls make the short period long. */
TEST(a_sample_that_skids_into_the_kernel_keeps_its_user_address)
{
	struct barepmu *set;
	size_t inside = 0;

	NEED_PMU();
	if (!geteuid())
		ASSERT_EQ(0, drop_privileges(TEST_UID));
	set = OPEN("instructions:u", .period = 2003, .max_frames = KEPT_FRAMES);
	barepmu_start(set);
	call_kernel(20000);
	barepmu_stop(set);
	harvest(_metadata, set);
	expect_whole_periods(_metadata, 0, 2003, 1);
	for_each_kept(sample) {
		inside += sample->ip >= (uint64_t)call_kernel &&
			  sample->ip <= (uint64_t)call_kernel_end;
		ASSERT_FALSE(is_kernel_address(sample->ip));
		ASSERT_EQ(0, sample->header.flags);
		ASSERT_EQ(0, sample->nr_kernel_frames);
		for (size_t i = 0; i < sample->nr_frames; i++)
			ASSERT_FALSE(is_kernel_address(sample->frames[i]));
	}
	EXPECT_GE(inside + 2, kept.nr);
}

TEST(kernel_samples_are_marked_and_lead_back_to_user_mode)
{
	size_t in_kernel = 0, lead_back = 0;
	struct barepmu *set;

	NEED_PMU();
	NEED_ROOT();
	set = OPEN("instructions:k", .period = PERIOD, .max_frames = BAREPMU_MAX_FRAMES);
	barepmu_start(set);
	call_kernel(20000);
	barepmu_stop(set);
	harvest(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	for_each_kept(sample) {
		unsigned int user = sample->nr_kernel_frames;

		ASSERT_EQ(is_kernel_address(sample->ip),
			  !!(sample->header.flags & BAREPMU_RECORD_KERNEL));
		ASSERT_EQ(is_kernel_address(sample->ip), user > 0);
		in_kernel += user > 0;
		lead_back += user && user < MIN(sample->nr_frames, KEPT_FRAMES) &&
			     sample->frames[user] > (uint64_t)call_kernel &&
			     sample->frames[user] < (uint64_t)call_kernel_end;
	}
	EXPECT_GT(in_kernel, kept.nr / 2);
	EXPECT_GT(lead_back, 0);
}

TEST(a_full_ring_counts_what_it_loses_and_recovers)
{
	size_t due = 3 * SPIN / PERIOD, before;
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD, .ring_pages = 1);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), 3 * SPIN));
	harvest(_metadata, set);
	EXPECT_COUNT(3 * SPIN + COUNTED_SPIN_EXTRA, kept.values[0].count);
	EXPECT_LE(kept.nr, 4096 / sizeof(struct barepmu_record_sample));
	/* A listing of the mappings can be lost too. */
	EXPECT_GE(kept.nr + kept.detail.lost_records, due);
	EXPECT_LE(kept.nr + kept.detail.lost_records, due + 5);

	/* These wrap around the ring's end. */
	before = kept.nr;
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), 10 * (PERIOD - 1)));
		harvest(_metadata, set);
	}
	EXPECT_GE(kept.nr - before, 199);
	for_each_kept(sample)
		ASSERT_EQ(PERIOD, sample->period);
}

TEST(bad_periods_are_refused_with_the_limit)
{
	struct barepmu_info info = raw_info();
	struct barepmu_error error;
	char limit[32];

	NEED_PMU();
	ASSERT_EQ(NULL,
		  try_sampling("instructions:u", (struct barepmu_options){ .period = 1 }, &error));
	ASSERT_GE(error.refusal.value, info.min_period);
	sprintf(limit, "%llu", error.refusal.value);
	EXPECT_NOT_OPENED(PERIOD_TOO_SMALL, limit, "instructions:u",
			  .period = error.refusal.value - 1);
	barepmu_close(OPEN("instructions:u", .period = error.refusal.value));
	sprintf(limit, "%u", info.max_sample_rate);
	EXPECT_NOT_OPENED(PERIOD_TOO_LARGE, limit, "instructions:u",
			  .frequency = info.max_sample_rate + 1);
	EXPECT_NOT_OPENED(PERIOD_TOO_LARGE, "", "instructions:u", .period = UINT64_MAX);
}

/* When the kernel is sampled at the least period, an interrupt's own return causes the next. */
TEST(the_least_period_cannot_lock_up_a_cpu)
{
	struct barepmu_info info = raw_info();
	uint64_t period = MAX(info.min_period, 128), elapsed = now_ns(), taken;
	struct barepmu *set;

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	set = OPEN("instructions:u,cycles:u:k", .period = period);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), 2000 * period));
	elapsed = now_ns() - elapsed;
	harvest(_metadata, set);

	taken = kept.nr_of[0] + kept.nr_of[1] + kept.detail.lost_records;
	EXPECT_GT(taken, 0);
	EXPECT_LE(taken, info.max_sample_rate * (elapsed / 1e9 + 0.02));
	if (in_lab())
		EXPECT_EQ(2000 * period + COUNTED_SPIN_EXTRA, kept.values[0].count);
	if (!kept.detail.throttles && !kept.detail.lost_records)
		EXPECT_GE(kept.periods_of[0] + 2 * period + lab_fault_value("late-nmi"),
			  2000 * period);
}

TEST(an_nmi_for_someone_else_is_left_alone)
{
	static const char trace[] = "/tmp/barepmu-trace";
	struct barepmu *set;

	NEED_PMU();
	NEED_CPUS(2);
	NEED_DISRUPT();
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
	ASSERT_EQ(0, shell("mkdir -p %s && mount -t tracefs none %s", trace, trace));
	ASSERT_EQ(0, chdir(trace));

	/* The other CPU is asked for a backtrace, by NMI, while it has a sampler that is not due. */
	set = OPEN("instructions:u", .period = 1ULL << 40, .target = BAREPMU_TARGET_CPU,
		   .id = nth_cpu(1));
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
	barepmu_start(set);
	sleep_ms(200);
	ASSERT_EQ(0, shell("echo >trace && echo 1 >events/nmi/nmi_handler/enable"));
	EXPECT_EQ(0, write_file("/proc/sysrq-trigger", "l"));
	EXPECT_EQ(0, write_file("events/nmi/nmi_handler/enable", "0"));
	harvest(_metadata, set);
	EXPECT_EQ(0, kept.nr);
	EXPECT_EQ(0, shell("grep -q 'nmi_cpu_backtrace_handler.*handled: 1' trace"));
	EXPECT_EQ(0, shell("grep -q 'barepmu.*handled: 0' trace || ! cat trace"));
	EXPECT_NE(0, shell("grep 'barepmu.*handled: 1' trace"));
}

TEST(a_read_by_system_call_leaves_the_lock_alone)
{
	const volatile struct barepmu_page *page;
	struct barepmu_value value;
	unsigned int tries = 0;
	struct barepmu *set;
	uint32_t lock;

	NEED_PMU();
	set = OPEN("instructions:u", .period = PERIOD);
	page = barepmu_mapped_page(set);
	ASSERT_EQ(0, barepmu_start(set));
	/* As a reader does that falls back inside its retry loop. */
	do {
		lock = page->lock;
		ASSERT_EQ(0, page->slots[0].index);
		ASSERT_EQ(sizeof(value), read(barepmu_fd(set), &value, sizeof(value)));
	} while (page->lock != lock && ++tries < 1000);
	EXPECT_LT(tries, 1000);
	barepmu_close(set);
}

/* Maps a new file, executable, whose path has this many bytes. */
static void *map_file_with_path_of(size_t length)
{
	char path[PATH_MAX] = "/tmp/barepmu-XXXXXX";
	size_t base, used;
	void *address;
	int fd;

	if (!mkdtemp(path))
		return MAP_FAILED;
	base = strlen(path);
	for (used = base; used < length; used++)
		path[used] = (used - base) % 200 || used == length - 1 ? 'x' : '/';
	for (char *slash = path + base; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	fd = open(path, O_RDWR | O_CREAT, 0600);
	address = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	close(fd);
	return address;
}

TEST(a_mapping_record_fits_the_smallest_ring)
{
	void *longest = map_file_with_path_of(4023), *too_long = map_file_with_path_of(4024);
	const struct barepmu_record *record;
	ssize_t lengths[] = { -1, -1 };
	struct barepmu *set;

	NEED_PMU();
	ASSERT_NE(MAP_FAILED, longest);
	ASSERT_NE(MAP_FAILED, too_long);
	set = OPEN("instructions:u", .period = PERIOD);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), 10 * PERIOD));
	while ((record = barepmu_next_record(set))) {
		const struct barepmu_record_map *map = (const void *)record;

		EXPECT_LE(record->size, 4096);
		if (record->type != BAREPMU_RECORD_MAP)
			continue;
		if (map->start == (uintptr_t)longest)
			lengths[0] = strlen(map->path);
		if (map->start == (uintptr_t)too_long)
			lengths[1] = strlen(map->path);
	}
	EXPECT_EQ(4023, lengths[0]);
	EXPECT_EQ(0, lengths[1]);
	barepmu_close(set);
}

TEST_HARNESS_MAIN
