// SPDX-License-Identifier: GPL-2.0
/* PEBS and IBS, and the sampling that is particular to one family. */
/* sources: selftests/profile/code.S */
#include <pthread.h>

#include "profile/code.h"
#include "profile/harvest.h"

/* Odd, so that the samples go round the loop. */
#define PERIOD 100003
#define TURNS 1000000
#define INSTRUCTIONS (LOOP_LENGTH * TURNS)
#define LOAD_LATENCY "mem-loads:upp:ldlat=3"
#define LAB_LOAD_LATENCY 100

static uint64_t word;

static bool has_feature(uint64_t feature)
{
	return raw_info().features & feature;
}

#define NEED_FEATURE(name)                                                        \
	do {                                                                      \
		NEED_PMU();                                                       \
		NEED_ROOT();                                                      \
		SKIP_UNLESS(has_feature(BAREPMU_FEATURE_##name), "needs " #name); \
	} while (0)

#define NEED_MODEL(model) SKIP_UNLESS(lab_cpu_is(model), "needs the emulator's " model)

static void run_loop(CHECKS, struct barepmu *set)
{
	counted_loop(TURNS, &word, barepmu_fd(set), BAREPMU_IOC_START);
	ASSERT_EQ(0, barepmu_stop(set));
	harvest(_metadata, set);
}

static int place_of(uint64_t ip)
{
	for (int i = 0; i < LOOP_LENGTH; i++)
		if (loop_places[i] == ip)
			return i;
	return -1;
}

/* Records before format 2 have only the address of the instruction that comes next. */
static bool pebs_is_exact(void)
{
	return raw_info().pebs_format >= 2;
}

/* How many samples of the first event name the instruction that ended their period, plus @skid. */
static size_t count_on_target(unsigned int skid)
{
	uint64_t retired = 0;
	size_t hits = 0;

	for_each_kept(sample) {
		if (sample->header.event)
			continue;
		retired += PERIOD;
		hits += sample->ip == loop_places[(retired - 1 + skid) % LOOP_LENGTH];
	}
	return hits;
}

/*
 * Each switch just before a period's last event can cost one more: the least preload is 2. Where it
 * is 32, such a sample can land anywhere in the loop.
 */
static void expect_on_target(CHECKS, size_t due)
{
	size_t hits = count_on_target(!pebs_is_exact());
	size_t late = 0;

	for (unsigned int switches = 1; switches <= 3; switches++)
		late += count_on_target(!pebs_is_exact() + switches);
	if (!lab_cpu_is("nehalem") && !lab_cpu_is("haswell"))
		EXPECT_EQ(due, hits + late);
	EXPECT_GE(hits + kept.detail.switches, due);
	EXPECT_GE(hits, due * 9 / 10);
}

static unsigned int places_sampled(size_t event)
{
	unsigned int seen = 0;

	for_each_kept(sample) {
		if (sample->header.event == event && place_of(sample->ip) >= 0)
			seen |= 1U << place_of(sample->ip);
	}
	return seen;
}

/* An emulated interrupt comes only at the loop's start, so any spread shows precision. */
static void expect_spread(CHECKS, size_t event)
{
	EXPECT_GE(__builtin_popcount(places_sampled(event)), in_lab() ? 4 : 1);
}

TEST(ordinary_samples_skid)
{
	NEED_PMU();
	NEED_LAB();
	run_loop(_metadata, OPEN("instructions:u", .period = PERIOD));
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	EXPECT_LT(count_on_target(0), kept.nr / 4);
	EXPECT_LT(count_on_target(1), kept.nr / 4);
}

TEST(pebs_samples_land_on_the_known_instruction)
{
	bool exact = pebs_is_exact();

	NEED_FEATURE(PEBS);
	NEED_LAB();
	run_loop(_metadata, OPEN("instructions:upp", .period = PERIOD));
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	expect_on_target(_metadata, INSTRUCTIONS / PERIOD);
	for_each_kept(sample)
		ASSERT_EQ(exact ? BAREPMU_RECORD_EXACT : 0, sample->header.flags);
}

TEST(pebs_keeps_the_total_exact)
{
	struct barepmu *set;

	NEED_FEATURE(PEBS);
	set = OPEN("instructions:up", .period = PERIOD);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), INSTRUCTIONS));
	harvest(_metadata, set);
	EXPECT_COUNT(INSTRUCTIONS + COUNTED_SPIN_EXTRA, kept.values[0].count);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
}

/* The other task runs on the same CPU meanwhile, and none of its instructions may show. */
TEST(pebs_follows_its_thread_and_no_other)
{
	struct wait wait = WAIT("for a run with four migrations");
	struct disturber *disturber;
	struct barepmu *set;
	uint64_t turns = 4 * TURNS;

	NEED_FEATURE(PEBS);
	NEED_LAB();
	NEED_CPUS(2);
	disturber = disturber_start(gettid(), DISTURB_MIGRATE);
	ASSERT_NE(NULL, disturber);
	do {
		memset(&kept, 0, sizeof(kept));
		set = OPEN("instructions:upp", .period = PERIOD);
		counted_loop(turns, &word, barepmu_fd(set), BAREPMU_IOC_START);
		barepmu_stop(set);
		harvest(_metadata, set);
		barepmu_close(set);
		expect_whole_periods(_metadata, 0, PERIOD, 1);
		expect_on_target(_metadata, turns * LOOP_LENGTH / PERIOD);
	} while (kept.detail.migrations < 4 && keep_waiting(&wait, 0));
	EXPECT_EQ(0, disturber_stop(disturber));
}

static void *work(void *result)
{
	loop(TURNS, &word);
	return result;
}

/* A thread and a child process, each with one run of the loop. Returns their samples in it. */
static size_t run_tree(CHECKS, struct barepmu *set)
{
	size_t in_child = 0, in_thread = 0;
	pthread_t thread;
	pid_t child;

	barepmu_start(set);
	child = fork();
	if (!child)
		_exit(work(NULL) != NULL);
	ASSERT_EQ(0, pthread_create(&thread, NULL, work, NULL));
	pthread_join(thread, NULL);
	ASSERT_EQ(0, reap(child));
	barepmu_stop(set);
	harvest(_metadata, set);
	for_each_kept(sample) {
		if (place_of(sample->ip) < 0)
			continue;
		ASSERT_NE(gettid(), sample->header.tid);
		in_child += sample->header.pid == child;
		in_thread += sample->header.pid == getpid();
	}
	EXPECT_GT(in_child, in_thread / 2);
	EXPECT_GT(in_thread, in_child / 2);
	return in_child + in_thread;
}

TEST(pebs_is_inherited)
{
	struct barepmu *set;

	NEED_FEATURE(PEBS);
	set = OPEN("instructions:up", .period = PERIOD, .flags = BAREPMU_SET_INHERIT);
	EXPECT_GE(run_tree(_metadata, set), 2 * (INSTRUCTIONS / PERIOD));
	expect_whole_periods(_metadata, 0, PERIOD, 3);
	expect_spread(_metadata, 0);
}

/* The CPU writes a record through whichever page tables are in use. */
TEST(pebs_works_in_both_modes_with_page_table_isolation)
{
	size_t in_kernel = 0, in_user = 0;
	struct barepmu *set;

	NEED_FEATURE(PEBS);
	SKIP_UNLESS(!shell("grep -qw pti /proc/cpuinfo"), "needs page-table isolation");
	set = OPEN("instructions:ukp", .period = PERIOD);
	barepmu_start(set);
	for (int i = 0; i < 5000; i++) {
		getppid();
		loop(50, &word);
	}
	barepmu_stop(set);
	harvest(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	for_each_kept(sample) {
		in_kernel += is_kernel_address(sample->ip);
		in_user += place_of(sample->ip) >= 0;
	}
	EXPECT_GT(in_kernel, 0);
	EXPECT_GT(in_user, 0);
}

/* On Sandy Bridge, :p must not pick the event that needs the PMU to itself. */
TEST(precise_cycles_sample_beside_other_events)
{
	const char *list =
		"cycles:up,instructions:u,cache-references:u:period=10007,cache-misses:u:period=2003";
	const uint64_t periods[] = { 1000003, 1000003, 10007, 2003 };
	size_t nr = 4;

	NEED_FEATURE(PEBS);
	if (__builtin_popcountll(raw_general_counters()) < 3) {
		list = "cycles:up,instructions:u";
		nr = 2;
	}
	run_loop(_metadata, OPEN(list, .period = in_lab() ? 1000003 : PERIOD));
	for (size_t i = 0; i < (in_lab() ? nr : 2); i++) {
		EXPECT_LE(kept.periods_of[i], kept.values[i].count);
		EXPECT_GE(kept.periods_of[i] + 2 * periods[i], kept.values[i].count);
		EXPECT_GT(kept.nr_of[i], 5);
	}
	/* The lab takes two cycles for an instruction, and a third for a branch. */
	if (in_lab())
		EXPECT_EQ((2 * INSTRUCTIONS + TURNS) / 1000003, kept.nr_of[0]);
	expect_spread(_metadata, 0);
}

TEST(the_highest_precision_works_or_is_refused)
{
	struct barepmu_error error;
	struct barepmu *set;

	NEED_FEATURE(PEBS);
	set = try_sampling("cycles:uppp", (struct barepmu_options){ .period = PERIOD }, &error);
	if (!raw_info().pebs_format || lab_cpu_is("nehalem")) {
		EXPECT_EQ(NULL, set);
		EXPECT_EQ(EOPNOTSUPP, error.code);
		EXPECT_EQ(BAREPMU_REASON_NO_PRECISE, error.refusal.reason);
		EXPECT_EQ(0,
			  shell("barepmu record -e cycles:ppp true 2>&1 | grep -q 'most.*:pp$'"));
		return;
	}
	ASSERT_NE(NULL, set) TH_LOG("%s", error.message);
	run_loop(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	expect_spread(_metadata, 0);
	if (in_lab())
		EXPECT_EQ((2 * INSTRUCTIONS + TURNS) / PERIOD, kept.nr);
	if (raw_info().pebs_format >= 1 && raw_info().pebs_format <= 3)
		EXPECT_EQ(1, barepmu_event_placement(set, 0)->counter[0]);
}

TEST(prec_dist_samples_alone_on_sandy_bridge)
{
	struct wait wait = WAIT("for samples of both events");
	struct barepmu *set;

	NEED_MODEL("sandybridge");
	EXPECT_NOT_OPENED(NEEDS_PMU_ALONE, "instructions", "cycles:uppp,instructions:u",
			  .period = PERIOD);
	set = OPEN("{cycles:uppp},{instructions:u}", .period = PERIOD,
		   .flags = BAREPMU_SET_MULTIPLEX);
	while ((kept.nr_of[0] < 50 || kept.nr_of[1] < 50) &&
	       keep_waiting(&wait, MIN(kept.nr_of[0], kept.nr_of[1])))
		run_loop(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	expect_whole_periods(_metadata, 1, PERIOD, 1);
	EXPECT_LE(kept.values[0].time_running + kept.values[1].time_running,
		  kept.values[0].time_enabled);
}

TEST(prec_dist_samples_in_company_on_ivy_bridge)
{
	NEED_MODEL("ivybridge");
	run_loop(_metadata, OPEN("instructions:uppp,cycles:u,branches:u", .period = 50021));
	for (size_t i = 0; i < 3; i++)
		expect_whole_periods(_metadata, i, 50021, 1);
	expect_spread(_metadata, 0);
}

TEST(load_latency_gives_the_address)
{
	NEED_FEATURE(PEBS);
	NEED_LAB();
	SKIP_UNLESS(raw_info().pebs_format >= 1, "needs load latency");
	run_loop(_metadata, OPEN(LOAD_LATENCY, .period = 20011));
	expect_whole_periods(_metadata, 0, 20011, 1);
	EXPECT_EQ(TURNS / 20011, kept.nr);
	for_each_kept(sample) {
		ASSERT_EQ(LOOP_LOAD + !pebs_is_exact(), place_of(sample->ip));
		ASSERT_EQ((uint64_t)&word, sample->address);
		ASSERT_EQ(LAB_LOAD_LATENCY, sample->latency);
	}
}

TEST(pebs_refusals_name_the_rule)
{
	NEED_FEATURE(PEBS);
	EXPECT_NOT_OPENED(NO_PRECISE, "instructions", "instructions:up", .period = PERIOD,
			  .target = BAREPMU_TARGET_CPU, .id = nth_cpu(0));
	if (raw_info().pebs_format < 4)
		EXPECT_NOT_OPENED(NO_PRECISE, "r4f2e", "r4f2e:up", .period = PERIOD);
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	EXPECT_NOT_OPENED(PRECISE_PRIVILEGE, "", "instructions:up", .period = PERIOD);
}

TEST(old_microcode_is_refused_with_the_revision)
{
	NEED_FAULT("old-microcode");
	EXPECT_NOT_OPENED(MICROCODE, "0x28", "cycles:up", .period = PERIOD);
	barepmu_close(OPEN("cycles:u", .period = PERIOD));
}

TEST(forced_page_table_isolation_is_refused_where_perf_can_get_in)
{
	NEED_MODEL("lunarlake");
	SKIP_UNLESS(!shell("grep -qw pti /proc/cpuinfo"), "needs page-table isolation");
	EXPECT_NOT_OPENED(PEBS_ISOLATED, "page-table isolation", "instructions:up",
			  .period = PERIOD);
	barepmu_close(OPEN("instructions:u", .period = PERIOD));
}

/*
 * IBS runs on through the kernel and starts anew after a switch, so its samples are about as many
 * as the periods, and fall anywhere in the loop.
 */
static void expect_ibs(CHECKS, uint64_t due, bool with_data)
{
	size_t inside = 0;

	for_each_kept(sample) {
		int place = place_of(sample->ip);

		ASSERT_FALSE(is_kernel_address(sample->ip));
		if (place < 0 || !in_lab())
			continue;
		inside++;
		ASSERT_EQ(BAREPMU_RECORD_EXACT, sample->header.flags);
		ASSERT_EQ(with_data && place == LOOP_LOAD ? (uint64_t)&word : 0, sample->address);
	}
	if (in_lab()) {
		/* It also rests until its interrupt has been served. */
		EXPECT_GT(inside, lab_has_fault("late-nmi") ? 10 : due * 8 / 10);
		EXPECT_LT(inside, due * 12 / 10);
	}
	/* Each period starts anew after an interrupt, so the samples may keep to a few places. */
	EXPECT_NE(0, places_sampled(0) & (in_lab() ? ~1U : ~0U));
}

#define MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_TIME_PERCENT "/proc/sys/kernel/perf_cpu_time_max_percent"

/* The kernel lowers its limit when interrupts seem slow, as emulated ones do. */
static void set_kernel_limit(CHECKS, int rate)
{
	ASSERT_EQ(0, write_file(MAX_TIME_PERCENT, "25"));
	ASSERT_EQ(0, write_file(MAX_SAMPLE_RATE, "%d", rate));
	ASSERT_EQ(0, write_file(MAX_TIME_PERCENT, "0"));
}

static void need_ibs(CHECKS)
{
	NEED_FEATURE(IBS);
	if (in_lab())
		set_kernel_limit(_metadata, 100000);
}

#define IBS_PERIOD 65536
#define LOOP_CYCLES (2 * INSTRUCTIONS + TURNS)

TEST(ibs_op_names_the_instruction_and_its_data)
{
	need_ibs(_metadata);
	run_loop(_metadata, OPEN("IBS_OP:u", .period = IBS_PERIOD));
	expect_ibs(_metadata, LOOP_CYCLES / IBS_PERIOD, true);
}

TEST(ibs_fetch_names_the_instruction)
{
	need_ibs(_metadata);
	run_loop(_metadata, OPEN("ibs_fetch:u", .period = IBS_PERIOD));
	expect_ibs(_metadata, INSTRUCTIONS / IBS_PERIOD, false);
}

TEST(precise_cycles_mean_ibs_and_leave_the_counters_exact)
{
	struct barepmu *set;

	need_ibs(_metadata);
	set = OPEN("cycles:up,instructions:u", .period = IBS_PERIOD);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), INSTRUCTIONS));
	harvest(_metadata, set);
	EXPECT_COUNT(INSTRUCTIONS + COUNTED_SPIN_EXTRA, kept.values[1].count);
	expect_whole_periods(_metadata, 1, IBS_PERIOD, 1);
	EXPECT_GT(kept.nr_of[0], 10);
	for_each_kept(sample) {
		if (in_lab())
			ASSERT_EQ(sample->header.event ? 0 : BAREPMU_RECORD_EXACT,
				  sample->header.flags);
	}
}

TEST(ibs_is_inherited)
{
	struct barepmu *set;

	need_ibs(_metadata);
	set = OPEN("ibs_op:u", .period = IBS_PERIOD, .flags = BAREPMU_SET_INHERIT);
	EXPECT_GT(run_tree(_metadata, set), 10);
	EXPECT_NE(0, places_sampled(0) & (in_lab() ? ~1U : ~0U));
}

TEST(ibs_throttling_by_the_kernel_is_reported)
{
	NEED_LAB();
	need_ibs(_metadata);
	set_kernel_limit(_metadata, 500);
	run_loop(_metadata, OPEN("ibs_op:u", .period = IBS_PERIOD / 8));
	set_kernel_limit(_metadata, 100000);
	EXPECT_LT(kept.nr, LOOP_CYCLES / (IBS_PERIOD / 8));
	EXPECT_GT(kept.detail.throttles, 0);
}

TEST(ibs_that_loses_a_cpu_to_another_set_at_hotplug_misses_its_time_there)
{
	struct barepmu *sets[2];
	int missing = 0;

	need_ibs(_metadata);
	NEED_DISRUPT();
	NEED_CPUS(2);
	sets[0] = OPEN("ibs_op:u", .period = IBS_PERIOD, .target = BAREPMU_TARGET_CPU,
		       .id = nth_cpu(1));
	ASSERT_EQ(0, set_cpu_online(nth_cpu(1), false));
	sets[1] = try_sampling("ibs_op:u", (struct barepmu_options){ .period = IBS_PERIOD }, NULL);
	ASSERT_EQ(0, set_cpu_online(nth_cpu(1), true));
	ASSERT_NE(NULL, sets[1]);
	ASSERT_EQ(0, pin_thread(0, nth_cpu(1)));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, counted_spin(barepmu_fd(sets[i]), INSTRUCTIONS));
		harvest(_metadata, sets[i]);
		EXPECT_EQ(!kept.values[0].count, !kept.values[0].time_running);
		missing += !kept.values[0].count;
	}
	EXPECT_EQ(1, missing);
}

TEST(ibs_refusals_name_the_rule)
{
	need_ibs(_metadata);
	EXPECT_NOT_OPENED(PERIOD_TOO_SMALL, "ibs_op", "ibs_op:u", .period = 16);
	EXPECT_NOT_OPENED(NEEDS_PERIOD, "ibs_fetch", "ibs_fetch:u", .period = 0);
	ASSERT_EQ(0, drop_privileges(TEST_UID));
	EXPECT_NOT_OPENED(PRECISE_PRIVILEGE, "", "ibs_op:u", .period = IBS_PERIOD);
}

/* The count while sampling is the count without. */
static void expect_sampled_as_counted(CHECKS, const char *list, size_t event)
{
	struct barepmu *set = barepmu_open(list, NULL, NULL);
	uint64_t counts[KEPT_EVENTS], period;

	ASSERT_NE(NULL, set) TH_LOG("%s", list);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), INSTRUCTIONS));
	ASSERT_EQ(0, barepmu_read(set, counts));
	barepmu_close(set);
	period = counts[event] / 50;

	memset(&kept, 0, sizeof(kept));
	set = OPEN(list, .period = period);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), INSTRUCTIONS));
	harvest(_metadata, set);
	barepmu_close(set);
	EXPECT_EQ(counts[event], kept.values[event].count) TH_LOG("%s", list);
	expect_whole_periods(_metadata, event, period, 1);
}

TEST(an_amd_event_samples_with_everything_in_its_name)
{
	NEED_MODEL("barcelona");
	expect_sampled_as_counted(_metadata, "DISPATCHED_FPU:OPS_ADD:i=1:e=1:c=2", 0);
}

TEST(pentium_4_events_sample_filtered_and_tagged)
{
	NEED_MODEL("prescott");
	expect_sampled_as_counted(_metadata, "instr_completed:NBOGUS", 0);
	expect_sampled_as_counted(_metadata, "uops_retired:NBOGUS:thr=2:cmpl:e", 0);
	expect_sampled_as_counted(_metadata, "uops_type:TAGLOADS,front_end_event:NBOGUS", 1);
	expect_sampled_as_counted(_metadata, "replay_event:NBOGUS:L1_LD_MISS", 0);
}

TEST_HARNESS_MAIN
