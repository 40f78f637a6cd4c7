// SPDX-License-Identifier: GPL-2.0
/* The emulator's counts stand in believable ratios. Linux chooses the codes of generic events. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "perf.h"

#define TURNS 100000UL
#define INSNS (10 * TURNS + LOOP_EXTRA_INSNS)
#define BRANCHES (TURNS + LOOP_EXTRA_BRANCHES)
#define CYCLES (2 * INSNS + BRANCHES)

/* A turn is ten instructions, with one load and one branch, as in kvm-unit-tests' x86/pmu.c. */
#define TURN "mov (%%r8), %%rax; .rept 7; nop; .endr"

#define ABSENT UINT64_MAX

#define CMASK(n) ((uint64_t)(n) << 24)
#define INVERT (1ULL << 23)
#define EDGE (1ULL << 18)
#define EQUAL (1ULL << 36)

/* Moves to a core of type @n, if the model has one. A hybrid model's last CPU is an E-core. */
static bool move_to_core_type(int n)
{
	return n <= is_hybrid() && !pin_thread(0, nth_cpu(n * (nr_cpus() - 1)));
}

static uint64_t count_loop(struct perf_event_attr attr)
{
	int fd = perf_open(attr, -1);
	uint64_t count;

	if (fd < 0)
		return ABSENT;
	PERF_LOOP(fd, TURNS, &attr, TURN);
	count = perf_read(fd);
	close(fd);
	return count;
}

#define COUNT(...) count_loop(ATTR(__VA_ARGS__, USER_ONLY))
#define CACHE(cache, op, result)                                                       \
	COUNT(.type = PERF_TYPE_HW_CACHE, .config = PERF_COUNT_HW_CACHE_##cache |      \
						    PERF_COUNT_HW_CACHE_OP_##op << 8 | \
						    PERF_COUNT_HW_CACHE_RESULT_##result << 16)

#define EXPECT_IN(least, most, count)      \
	do {                               \
		uint64_t seen_ = (count);  \
		EXPECT_LE((least), seen_); \
		EXPECT_GE((most), seen_);  \
	} while (0)

/* Where Linux has both events, @part is between two shares of @whole, given in ten-thousandths. */
#define EXPECT_SHARE(least, most, part, whole)                                                   \
	do {                                                                                     \
		uint64_t part_ = (part), whole_ = (whole);                                       \
		if (part_ != ABSENT && whole_ != ABSENT) {                                       \
			EXPECT_IN(1 + whole_ * (least) / 10000, whole_ * (most) / 10000, part_); \
			compared++;                                                              \
		}                                                                                \
	} while (0)

/* The ranges are those that kvm-unit-tests allows a real chip. */
TEST(architectural_events_are_in_the_ranges_of_real_chips)
{
	NEED_MODELLED_PMU();
	for (int type = 0; move_to_core_type(type); type++) {
		EXPECT_IN(TURNS, 30 * TURNS, COUNT(HARDWARE(CPU_CYCLES)));
		EXPECT_IN(1, 2 * TURNS, COUNT(HARDWARE(CACHE_REFERENCES)));
		EXPECT_IN(1, TURNS, COUNT(HARDWARE(CACHE_MISSES)));
		EXPECT_IN(1, TURNS / 10, COUNT(HARDWARE(BRANCH_MISSES)));
		if (!is_amd() && !lab_cpu_is("prescott"))
			EXPECT_IN(TURNS, 30 * TURNS, COUNT(RAW(0x013c)));
	}
}

TEST(misses_are_a_believable_share_of_their_references)
{
	NEED_MODELLED_PMU();
	SKIP_UNLESS(perf_knows_model(), "needs a kernel that knows the model");
	for (int type = 0; move_to_core_type(type); type++) {
		uint64_t loads = CACHE(L1D, READ, ACCESS), l1_misses = CACHE(L1D, READ, MISS);
		uint64_t last_level = CACHE(LL, READ, ACCESS);
		int compared = 0;

		EXPECT_EQ(BRANCHES / 40, COUNT(HARDWARE(BRANCH_MISSES)));
		EXPECT_SHARE(1000, 5000, COUNT(HARDWARE(CACHE_MISSES)),
			     COUNT(HARDWARE(CACHE_REFERENCES)));
		EXPECT_SHARE(1000, 5000, loads, INSNS);
		EXPECT_SHARE(100, 1000, l1_misses, loads);
		EXPECT_SHARE(1000, 10000, last_level, l1_misses);
		EXPECT_SHARE(1000, 5000, CACHE(LL, READ, MISS), last_level);
		EXPECT_SHARE(1000, 5000, CACHE(LL, WRITE, MISS), CACHE(LL, WRITE, ACCESS));
		EXPECT_SHARE(100, 1000, CACHE(L1D, WRITE, MISS), CACHE(L1D, WRITE, ACCESS));
		EXPECT_SHARE(0, 500, CACHE(L1I, READ, MISS), CACHE(L1I, READ, ACCESS));
		EXPECT_SHARE(0, 100, CACHE(L1I, READ, MISS), INSNS);
		EXPECT_SHARE(0, 2000, CACHE(DTLB, READ, MISS), CACHE(DTLB, READ, ACCESS));
		EXPECT_SHARE(0, 2000, CACHE(DTLB, WRITE, MISS), CACHE(DTLB, WRITE, ACCESS));
		EXPECT_SHARE(0, 2000, CACHE(ITLB, READ, MISS), CACHE(ITLB, READ, ACCESS));
		/* Linux accepts the stall events on the Pentium 4, but has no codes for them. */
		if (!lab_cpu_is("prescott")) {
			EXPECT_SHARE(0, 9000, COUNT(HARDWARE(STALLED_CYCLES_FRONTEND)), CYCLES);
			EXPECT_SHARE(0, 9000, COUNT(HARDWARE(STALLED_CYCLES_BACKEND)), CYCLES);
		}
		/* Linux has few cache events or none for some models. */
		EXPECT_LE(loads == ABSENT ? 1 : 5, compared);
	}
}

/* perf stat -d fills the counters, so Linux puts an offcore event on whichever is left. */
TEST(the_last_level_counts_alike_behind_other_events)
{
	struct perf_event_attr loads = { .type = PERF_TYPE_HW_CACHE,
					 .config = PERF_COUNT_HW_CACHE_LL,
					 USER_ONLY };
	uint64_t count;
	int leader, fd;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(!is_amd() && !lab_cpu_is("prescott"), "needs offcore response events");
	leader = perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS), USER_ONLY), -1);
	for (int i = 1; i < 4; i++)
		perf_open(ATTR(HARDWARE(BRANCH_INSTRUCTIONS), USER_ONLY), leader);
	fd = perf_open(loads, leader);
	SKIP_UNLESS(fd >= 0, "needs LLC-loads and a fifth general counter");
	PERF_LOOP(leader, TURNS, &loads, TURN);
	count = perf_read(fd);
	close(fd);
	close(leader);
	EXPECT_NE(0, count);
	EXPECT_EQ(count_loop(loads), count);
}

#define NEED_EVENT_SELECTS()                                                          \
	do {                                                                          \
		NEED_MODELLED_PMU();                                                  \
		SKIP_UNLESS(!lab_cpu_is("prescott"), "needs event select registers"); \
	} while (0)

/* Of every ten instructions, three retire together, then two, three, one and one. */
TEST(filters_count_the_cycles_in_which_instructions_retire)
{
	/* The three instructions after the loop's last turn retire together. */
	const uint64_t at_least[] = { 5 * TURNS + 1, 3 * TURNS + 1, 2 * TURNS + 1, 0 };
	const uint64_t edges[] = { 3 * TURNS + 1, 2 * TURNS + 1, 2 * TURNS + 1, 0 };
	uint64_t sum = 0;

	NEED_EVENT_SELECTS();
	for (size_t i = 0; i < ARRAY_SIZE(at_least); i++) {
		uint64_t code = 0xc0 | CMASK(i + 1), cycles = COUNT(RAW(code));

		EXPECT_EQ(at_least[i], cycles);
		EXPECT_EQ(CYCLES - at_least[i], COUNT(RAW(code | INVERT)));
		EXPECT_EQ(edges[i], COUNT(RAW(code | EDGE)));
		EXPECT_EQ(edges[i], COUNT(RAW(code | EDGE | INVERT)));
		sum += cycles;
	}
	EXPECT_EQ(INSNS, sum);
	EXPECT_EQ(INSNS, COUNT(RAW(0xc0 | INVERT)));
	EXPECT_EQ(edges[0], COUNT(RAW(0xc0 | EDGE)));
	if (lab_cpu_is("lunarlake") || (lab_cpu_is("pantherlake") && perf_knows_model()))
		EXPECT_EQ(2 * TURNS, COUNT(RAW(0xc0 | CMASK(1) | EQUAL)));
}

TEST(filters_apply_to_branches_and_cycles)
{
	uint64_t branches = is_amd() ? 0xc2 : 0xc4, cycles = is_amd() ? 0x76 : 0x3c;

	NEED_EVENT_SELECTS();
	EXPECT_EQ(BRANCHES, COUNT(RAW(branches | CMASK(1))));
	EXPECT_EQ(CYCLES - BRANCHES, COUNT(RAW(branches | CMASK(1) | INVERT)));
	EXPECT_EQ(BRANCHES, COUNT(RAW(branches | CMASK(1) | INVERT | EDGE)));
	EXPECT_EQ(0, COUNT(RAW(branches | CMASK(2))));
	EXPECT_EQ(CYCLES, COUNT(RAW(branches | CMASK(2) | INVERT)));

	EXPECT_EQ(CYCLES, COUNT(RAW(cycles | CMASK(1))));
	EXPECT_EQ(0, COUNT(RAW(cycles | CMASK(1) | INVERT)));
	EXPECT_EQ(0, COUNT(RAW(cycles | CMASK(1) | EDGE)));
	EXPECT_EQ(0, COUNT(RAW(cycles | CMASK(2))));
	EXPECT_EQ(CYCLES, COUNT(RAW(cycles | CMASK(2) | INVERT)));
}

/* The codes and the widths are those of the vendors' metrics in Linux's tools/perf/pmu-events. */
TEST(the_parts_of_top_down_add_up_to_the_slots)
{
	uint64_t slots, retiring, bad, front_end, back_end;

	NEED_MODELLED_PMU();
	if (lab_cpu_is("zen4") || lab_cpu_is("zen5")) {
		slots = (lab_cpu_is("zen4") ? 6 : 8) * CYCLES;
		retiring = COUNT(RAW(0xc1));
		bad = COUNT(RAW(0x07aa)) - retiring;
		front_end = COUNT(RAW(0x1000001a0));
		back_end = COUNT(RAW(0x100001ea0));
		EXPECT_EQ(0, COUNT(RAW(0x1000060a0)));
	} else if (lab_cpu_is("skylake") || lab_cpu_is("haswell") || lab_cpu_is("sandybridge")) {
		uint64_t recovery = COUNT(RAW(lab_cpu_is("skylake") ? 0x010d : 0x100030d));

		slots = 4 * CYCLES;
		retiring = COUNT(RAW(0x02c2));
		bad = COUNT(RAW(0x010e)) - retiring + 4 * recovery;
		front_end = COUNT(RAW(0x019c));
		back_end = slots - retiring - bad - front_end; /* No event counts it. */
	} else {
		SKIP_UNLESS(lab_cpu_is("sapphirerapids") || lab_cpu_is("graniterapids") ||
				    is_hybrid(),
			    "needs top-down events");
		slots = COUNT(RAW(0x01a4));
		EXPECT_EQ((lab_cpu_is("lunarlake") || lab_cpu_is("pantherlake") ? 8 : 6) * CYCLES,
			  slots);
		retiring = COUNT(RAW(0x02c2));
		bad = COUNT(RAW(0x04a4));
		front_end = COUNT(RAW(0x019c));
		back_end = COUNT(RAW(0x02a4));
	}
	EXPECT_EQ(slots, retiring + bad + front_end + back_end);
	EXPECT_EQ(INSNS + BRANCHES, retiring);
	EXPECT_IN(slots / 100, slots / 10, bad);
	EXPECT_IN(slots / 10, slots / 2, front_end);
	EXPECT_IN(slots / 2, 3 * slots / 4, back_end);
}

/*
 * Each page fault enters the kernel in the middle of a stretch. A turn is far too short for a miss
 * of its own, so misses come about only if the fractions last across the faults.
 */
TEST(fractions_of_events_last_across_faults_and_preemption)
{
	const size_t pages = 1000;
	pid_t rival;
	char *fresh;
	int fd;

	NEED_EVENT_SELECTS();
	fresh = mmap(NULL, pages * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, fresh);
	fd = perf_open(ATTR(HARDWARE(BRANCH_MISSES), USER_ONLY), -1);
	PERF_LOOP(fd, pages, fresh, "movb $1, (%%r8); add $4096, %%r8");
	EXPECT_EQ((pages + LOOP_EXTRA_BRANCHES) / 40, perf_read(fd));

	/* The rival shares this CPU and leaves fractions of its own. */
	rival = fork();
	ASSERT_LE(0, rival);
	while (!rival)
		COUNT(HARDWARE(BRANCH_MISSES));
	for (long switches = 0; switches < 10;) {
		struct rusage before, after;

		ioctl(fd, PERF_EVENT_IOC_RESET, 0);
		getrusage(RUSAGE_THREAD, &before);
		PERF_LOOP(fd, 40 * TURNS - LOOP_EXTRA_BRANCHES, NULL, "");
		getrusage(RUSAGE_THREAD, &after);
		EXPECT_EQ(TURNS, perf_read(fd));
		switches += after.ru_nivcsw - before.ru_nivcsw;
	}
	kill(rival, SIGKILL);
	waitpid(rival, NULL, 0);
}

TEST_HARNESS_MAIN
