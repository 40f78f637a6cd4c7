// SPDX-License-Identifier: GPL-2.0
/* Each field of a PEBS record, on every core type, and the errata that limit a counter's preload. */
/* sources: selftests/profile/code.S */
#include "profile/code.h"
#include "profile/harvest.h"

#define PERIOD 10007
#define TURNS (20 * PERIOD + 100)
#define LOOP_BRANCH (LOOP_LENGTH - 1)
#define LAB_LOAD_LATENCY 100

static void need_pebs(CHECKS, unsigned int format)
{
	struct barepmu_info info = raw_info();

	NEED_LAB();
	NEED_ROOT();
	SKIP_UNLESS(info.features & BAREPMU_FEATURE_PEBS, "needs PEBS");
	SKIP_UNLESS(info.pebs_format >= format, "needs PEBS format %u or later", format);
}

/* The lab's hybrid models begin with a big core and end with a small one. */
static void on_each_core_type(CHECKS, void (*check)(CHECKS))
{
	for (int type = 0; type < 2 && raw_info().counters[type]; type++) {
		ASSERT_EQ(0, pin_thread(0, nth_cpu(type ? nr_cpus() - 1 : 0)));
		memset(&kept, 0, sizeof(kept));
		check(_metadata);
	}
}

static uint64_t word;

static void run_loop(CHECKS, struct barepmu *set)
{
	counted_loop(TURNS, &word, barepmu_fd(set), BAREPMU_IOC_START);
	ASSERT_EQ(0, barepmu_stop(set));
	harvest(_metadata, set);
	barepmu_close(set);
}

/* Records before format 2 have only the address of the instruction that comes next. */
static uint64_t recorded_for(unsigned int place)
{
	return loop_places[(place + (raw_info().pebs_format < 2)) % LOOP_LENGTH];
}

static size_t samples_at(size_t event, uint64_t ip)
{
	size_t nr = 0;

	for_each_kept(sample)
		nr += sample->header.event == event && sample->ip == ip;
	return nr;
}

static void check_loads(CHECKS)
{
	run_loop(_metadata, OPEN("mem-loads:upp:ldlat=3", .period = PERIOD));
	EXPECT_EQ(TURNS / PERIOD, samples_at(0, recorded_for(LOOP_LOAD)));
	for_each_kept(sample) {
		ASSERT_EQ((uint64_t)&word, sample->address);
		ASSERT_EQ(LAB_LOAD_LATENCY, sample->latency);
	}
}

TEST(a_load_has_its_address_and_its_own_latency)
{
	need_pebs(_metadata, 1);
	on_each_core_type(_metadata, check_loads);
}

static void check_two_events(CHECKS)
{
	run_loop(_metadata, OPEN("instructions:upp,r00c4:upp", .period = PERIOD));
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	EXPECT_EQ(TURNS / PERIOD, kept.nr_of[1]);
	EXPECT_EQ(TURNS / PERIOD, samples_at(1, recorded_for(LOOP_BRANCH)));
	for (unsigned int place = 0; place < LOOP_LENGTH; place++)
		EXPECT_GT(samples_at(0, loop_places[place]), kept.nr_of[0] / LOOP_LENGTH / 2);
	for_each_kept(sample) {
		ASSERT_EQ(0, sample->address);
		ASSERT_EQ(0, sample->latency);
	}
}

TEST(two_precise_events_each_get_their_own_records)
{
	need_pebs(_metadata, 2);
	on_each_core_type(_metadata, check_two_events);
}

static void check_call_chains(CHECKS)
{
	struct barepmu *set;
	size_t inside = 0;

	set = OPEN("instructions:up", .period = PERIOD, .max_frames = 3);
	barepmu_start(set);
	top(TURNS);
	barepmu_stop(set);
	harvest(_metadata, set);
	barepmu_close(set);
	for_each_kept(sample) {
		if (sample->ip < (uint64_t)leaf_loop || sample->ip >= (uint64_t)leaf_end)
			continue;
		inside++;
		ASSERT_EQ(3, sample->nr_frames);
		ASSERT_EQ((uint64_t)in_middle, sample->frames[1]);
		ASSERT_EQ((uint64_t)in_top, sample->frames[2]);
	}
	EXPECT_EQ(2 * TURNS / PERIOD, inside);
}

TEST(the_call_chain_starts_from_the_recorded_frame_pointer)
{
	need_pebs(_metadata, 0);
	on_each_core_type(_metadata, check_call_chains);
}

/* The emulator fails the run if a counter is set nearer to its overflow than its chip allows. */
TEST(a_thread_that_sleeps_or_moves_just_before_a_sample_keeps_the_sample_and_its_count)
{
	static const char *const events[] = { "r00c0:u", "instructions:up", "instructions:uppp" };
	const unsigned long period = 10000, first = period - 10 - COUNTED_SPIN_EXTRA;

	need_pebs(_metadata, 0);
	NEED_CPUS(2);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(events); i++) {
		const char *event = events[i / 2];
		struct barepmu *set;

		if (strstr(event, "ppp") && (!raw_info().pebs_format || lab_cpu_is("nehalem")))
			continue;
		memset(&kept, 0, sizeof(kept));
		ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
		set = OPEN(event, .period = period);
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), first));
		ASSERT_EQ(0, pin_thread(0, nth_cpu(i % 2)));
		sleep_ms(1);
		ASSERT_EQ(0, counted_spin(barepmu_fd(set), period / 2));
		harvest(_metadata, set);
		barepmu_close(set);
		EXPECT_EQ(first + period / 2 + 2 * COUNTED_SPIN_EXTRA, kept.values[0].count);
		EXPECT_EQ(period, kept.periods_of[0]) TH_LOG("%s", event);
	}
}

/* KVM stops a PEBS counter unless the host backs it with the counter of the same number. */
TEST(in_a_guest_a_precise_event_gives_all_its_samples_or_is_refused)
{
	static const char *const events[] = { "instructions:up", "cycles:up", "r00c4:up",
					      "mem-loads:up:ldlat=3" };
	struct barepmu_error error;
	size_t opened = 0;

	NEED_FAULT("moved-pebs");
	/* Each fits alone, so passes or turns would help, and ENOSPC says so. */
	EXPECT_EQ(NULL, try_sampling("instructions:up,instructions:up",
				     (struct barepmu_options){ .period = PERIOD }, &error));
	EXPECT_EQ(ENOSPC, error.code);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct barepmu *set = try_sampling(events[i],
						   (struct barepmu_options){ .period = PERIOD },
						   &error);

		if (!set) {
			EXPECT_EQ(EOPNOTSUPP, error.code);
			EXPECT_NE(NULL, strstr(error.message, "hypervisor"));
			continue;
		}
		opened++;
		memset(&kept, 0, sizeof(kept));
		run_loop(_metadata, set);
		expect_whole_periods(_metadata, 0, PERIOD, 1);
	}
	EXPECT_EQ(1, opened);
}

TEST_HARNESS_MAIN
