// SPDX-License-Identifier: GPL-2.0
/* The library's end of sampling: periods, the ring and the overflow signal. */
#include <signal.h>

#include "library.h"

#define PERIOD 1000000

static bool is_our_sample(const struct barepmu_record *record, uint64_t period)
{
	const struct barepmu_record_sample *sample = (const void *)record;

	return record->type == BAREPMU_RECORD_SAMPLE && record->tid == gettid() &&
	       sample->period == period && sample->ip;
}

static unsigned int take_samples(struct barepmu *set, uint64_t period)
{
	const struct barepmu_record *record;
	unsigned int samples = 0;

	while ((record = barepmu_next_record(set)))
		samples += is_our_sample(record, period);
	return samples;
}

TEST(records_that_wrap_around_a_small_ring_arrive_whole)
{
	struct barepmu_options options = { .size = sizeof(options),
					   .period = PERIOD,
					   .ring_pages = 1 };
	struct barepmu_read detail;
	struct barepmu_value value;
	unsigned int samples = 0;
	struct barepmu *set;

	NEED_PMU();
	set = must_open(_metadata, "instructions", &options);
	ASSERT_EQ(0, barepmu_start(set));
	for (int i = 0; i < 40; i++) {
		spin(5 * PERIOD);
		samples += take_samples(set, PERIOD);
		ASSERT_EQ(EAGAIN, errno);
	}
	ASSERT_EQ(0, barepmu_stop(set));
	samples += take_samples(set, PERIOD);
	ASSERT_EQ(0, barepmu_read_values(set, &value, &detail));
	EXPECT_EQ(0, detail.lost_records);
	EXPECT_EQ(value.count, count_of(set));
	EXPECT_BETWEEN(199, 201, samples);
	barepmu_close(set);
}

TEST(an_events_own_period_wins)
{
	struct barepmu_options options = { .size = sizeof(options), .period = PERIOD };
	struct barepmu *set;

	NEED_PMU();
	set = must_open(_metadata, "instructions:period=2000000,task-clock", &options);
	ASSERT_EQ(0, barepmu_start(set));
	spin(21 * PERIOD);
	ASSERT_EQ(0, barepmu_stop(set));
	EXPECT_EQ(10, take_samples(set, 2 * PERIOD));
	barepmu_close(set);
}

static struct barepmu *signalling;
static volatile sig_atomic_t samples_in_handler;

static void on_overflow(int signal __attribute__((unused)), siginfo_t *info,
			void *context __attribute__((unused)))
{
	if (info->si_fd == barepmu_fd(signalling))
		samples_in_handler += take_samples(signalling, PERIOD);
}

/* A signal sent to the process would go to the main thread, where no sample is "ours". */
static void *sample_with_signal(void *unused)
{
	struct barepmu_options options = {
		.size = sizeof(options),
		.period = PERIOD,
		.signal = SIGRTMIN,
	};

	signalling = barepmu_open("instructions", &options, NULL);
	barepmu_start(signalling);
	spin(20 * PERIOD + PERIOD / 2);
	barepmu_stop(signalling);
	for (int i = 0; i < 100 && samples_in_handler < 20; i++)
		sleep_ms(50);
	barepmu_close(signalling);
	return unused;
}

TEST(the_opening_thread_is_signalled_at_each_sample)
{
	struct sigaction action = { .sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO };

	NEED_PMU();
	ASSERT_EQ(0, sigaction(SIGRTMIN, &action, NULL));
	in_thread(sample_with_signal, NULL);
	EXPECT_EQ(20, samples_in_handler);
}

TEST(only_the_opener_of_a_sampling_set_has_records)
{
	struct barepmu_options options = { .size = sizeof(options), .frequency = 100 };
	struct barepmu *set;
	pid_t child;

	NEED_PMU();
	set = must_open(_metadata, "instructions", NULL);
	EXPECT_EQ(NULL, barepmu_next_record(set));
	EXPECT_EQ(EINVAL, errno);
	barepmu_close(set);

	set = must_open(_metadata, "instructions", &options);
	child = fork();
	if (!child)
		_exit(barepmu_next_record(set) ? 0 : errno);
	EXPECT_EQ(ENXIO, reap(child));
	barepmu_close(set);
}

TEST_HARNESS_MAIN
