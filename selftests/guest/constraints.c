// SPDX-License-Identifier: GPL-2.0
/*
 * The module's rules against the emulator's, which were written apart. Whatever the module accepts
 * must count, alike on every counter that it allows. A violation or a fault fails the run.
 */
#include "harness.h"
#include "measure.h"

/* Most events show in the short loop. The emulator's rarest come less than once in a million. */
#define SHORT_LOOP 1000
#define LONG_LOOP 4096000

/* Held open, so that the PMU is not claimed afresh for each event. */
static void hold_pmu(CHECKS)
{
	struct barepmu_event event = raw_instructions();

	NEED_LAB();
	NEED_ROOT();
	NEED_PMU();
	ASSERT_GE(raw_open_one(event, BAREPMU_TARGET_THREAD, getppid(), 0), 0);
}

static uint64_t allowed_counters(const struct barepmu_event *event, int type)
{
	struct barepmu_placement placement = {};
	struct barepmu_config config = raw_config(event, 1);
	int fd;

	config.flags = BAREPMU_SET_DRY_RUN;
	config.placements = (uintptr_t)&placement;
	fd = raw_open(&config);
	close(fd);
	return fd < 0 ? 0 : placement.allowed[type];
}

/* Counts on as many of *@counters as can run together, and removes them. Returns the count. */
static uint64_t count_on_some(CHECKS, struct barepmu_event event, uint64_t *counters,
			      unsigned long longest_loop)
{
	struct barepmu_event events[MAX_MEASURED];
	struct barepmu_value values[MAX_MEASURED] = {};
	unsigned int nr = 0;
	int fd = -1;

	for (uint64_t rest = *counters; rest; rest &= rest - 1) {
		events[nr] = event;
		events[nr++].counters = rest & -rest;
	}
	for (; nr; nr = nr > 1) {
		struct barepmu_config config = raw_config(events, nr);

		fd = raw_open(&config);
		if (fd >= 0)
			break;
	}
	ASSERT_GE(fd, 0);
	for (unsigned long loop = SHORT_LOOP; loop <= longest_loop && !values[0].count; loop *= 8) {
		ASSERT_EQ(0, counted_spin(fd, loop));
		ASSERT_EQ(0, raw_read(fd, values, nr, NULL));
	}
	close(fd);

	for (unsigned int i = 0; i < nr; i++) {
		EXPECT_EQ(values[0].count, values[i].count)
		TH_LOG("%#llx on counter %d", event.code[0].config | event.code[1].config,
		       __builtin_ctzll(events[i].counters));
		*counters &= ~events[i].counters;
	}
	return values[0].count;
}

/* On a hybrid model, the first CPU is a big core and the last a small one. */
static unsigned int check_everywhere(CHECKS, struct barepmu_event event, bool must_count)
{
	int types = raw_info().counters[BAREPMU_CORE_EFFICIENT] ? 2 : 1;
	const struct barepmu_code code = event.code[0];
	unsigned int accepted = 0;

	for (int type = 0; type < types; type++) {
		uint64_t counters, first = 0, count;

		memset(event.code, 0, sizeof(event.code));
		event.code[type] = code;
		event.core_types = 1U << type;
		counters = allowed_counters(&event, type);
		accepted += !!counters;
		pin_thread(0, nth_cpu(type ? nr_cpus() - 1 : 0));
		while (counters) {
			count = count_on_some(_metadata, event, &counters,
					      must_count ? LONG_LOOP : SHORT_LOOP);
			first = first ?: count;
			EXPECT_TRUE(count == first && (count || !must_count))
			TH_LOG("%#llx counts %" PRIu64 " on core type %d", code.config, count,
			       type);
		}
	}
	return accepted;
}

TEST(every_accepted_event_counts_alike_on_all_its_counters)
{
	unsigned long umasks = size_from_env("BAREPMU_TEST_UMASKS", 1);
	struct barepmu_event event = raw_instructions();
	unsigned int accepted = 0;

	hold_pmu(_metadata);
	SKIP_UNLESS(raw_info().family != BAREPMU_FAMILY_P4, "needs event selects");
	SKIP_UNLESS(sibling_of(nth_cpu(0)) < 0, "needs SMT off");
	for (unsigned int code = 0x100; code < (umasks + 1) << 8; code++) {
		event.code[0].config = code;
		accepted += check_everywhere(_metadata, event, true);
	}
	EXPECT_GT(accepted, 150 * umasks);
}

TEST(every_accepted_bit_of_an_extra_register_can_be_written)
{
	static const uint16_t codes[] = { 0x01b7, 0x01bb, 0x02b7, 0x012a, 0x012b, 0x01c6, 0x03c6,
					  0x40ad, 0x04c2, 0x01cd, 0x05d0, 0x0127, 0x100b };
	struct barepmu_event event = raw_instructions();
	unsigned int accepted = 0;

	hold_pmu(_metadata);
	SKIP_UNLESS(raw_info().family == BAREPMU_FAMILY_INTEL && !lab_cpu_is("core2") &&
			    !lab_cpu_is("unknown") && !lab_cpu_is("perfmon1"),
		    "needs extra registers");
	event.counters = 1U << 3 | 1U << (lab_cpu_is("nehalem") ? 2 : 0);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		event.code[0].config = codes[i];
		for (unsigned int bit = 0; bit < 64; bit++) {
			event.code[0].extra[0] = 1ULL << bit;
			accepted += check_everywhere(_metadata, event, false);
		}
	}
	/* Nehalem has two registers of 16 bits. */
	EXPECT_GT(accepted, lab_cpu_is("nehalem") ? 31 : 64);
}

TEST(every_accepted_bit_of_a_select_can_be_written)
{
	unsigned int accepted = 0;

	hold_pmu(_metadata);
	SKIP_UNLESS(sibling_of(nth_cpu(0)) < 0, "needs SMT off");
	for (unsigned int bit = 0; bit < 64; bit++) {
		struct barepmu_event event = raw_branches();

		/* Another event number may not be the unit's. */
		if (event.unit && bit >= 25 && bit <= 30)
			continue;
		event.code[0].config |= 1ULL << bit;
		accepted += check_everywhere(_metadata, event, false);
		event = raw_branches();
		event.code[0].extra[0] = 1ULL << bit;
		accepted += check_everywhere(_metadata, event, false);
	}
	EXPECT_GE(accepted, 20);
}

/* A stopped set is loaded like a running one, but then its counters never differ from 0. */
TEST(switching_between_like_sets_writes_no_register)
{
	struct barepmu_event events[] = { raw_instructions(), raw_branches() };
	struct barepmu_config config = raw_config(events, ARRAY_SIZE(events));
	uint32_t before = 0;
	int to[2], from[2];
	char token = 0;
	pid_t child;

	NEED_PMU();
	NEED_MODEL(in_lab() && !(raw_info().features & BAREPMU_FEATURE_UNGUARDED),
		   "PMU before version 6");
	SKIP_UNLESS(!lab_cpu_is("nehalem"), "needs counters that are not flushed between sets");
	ASSERT_EQ(0, pipe(to) || pipe(from));
	child = fork();
	if (!child) {
		close(to[1]);
		if (raw_open(&config) < 0)
			_exit(1);
		while (read(to[0], &token, 1) == 1 && write(from[1], &token, 1) == 1)
			;
		_exit(0);
	}
	close(from[1]);
	ASSERT_GE(raw_open(&config), 0);
	for (int round = 0; round < 20; round++) {
		if (round == 1)
			before = lab_meter().msr_writes;
		ASSERT_EQ(1, write(to[1], &token, 1));
		ASSERT_EQ(1, read(from[0], &token, 1));
	}
	EXPECT_EQ(before, lab_meter().msr_writes);
	close(to[1]);
	EXPECT_EQ(0, reap(child));
}

TEST_HARNESS_MAIN
