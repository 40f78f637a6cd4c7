// SPDX-License-Identifier: GPL-2.0
/* Unmodified Linux perf takes overflow, PEBS and IBS samples from the emulator's PMU. */
#include <asm/perf_regs.h>

#include "perf.h"

#define RING_PAGES 16
#define SAMPLES 100UL
#define SAMPLED (PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT)

/* A turn has ten instructions. The third, at the_load, is the only one that touches memory. */
#define TURN_INSNS 10
#define LOAD_LATENCY 100
#define INSTRUCTION_LATENCY 123
#define RETIRE_LATENCY 7

/* The address of a label in this file's assembly. */
#define LABEL(name)                                               \
	({                                                        \
		const char *address_;                             \
		asm("lea " #name "(%%rip), %0" : "=r"(address_)); \
		address_;                                         \
	})

static uint64_t loaded;

struct sample {
	struct perf_event_header header;
	uint64_t ip, address;
	union perf_sample_weight weight;
	/* Only the samples of load latency go on. */
	union perf_mem_data_src source;
	uint64_t registers_abi, r8;
};

struct profile {
	void (*run)(int fd, unsigned long turns); /* run_turns(), if NULL */
	uint64_t leader; /* the code of an event that is to lead the group, or 0 */
	struct sample sample[4 * SAMPLES];
	unsigned long samples;
	uint64_t count;
};

static __attribute__((noinline, noclone)) void run_turns(int fd, unsigned long turns)
{
	PERF_LOOP(fd, turns, &loaded,
		  "first_in_turn: nop; nop; the_load: mov (%%r8), %%r9;"
		  "after_the_load: nop; nop; nop; nop; nop");
}

static __attribute__((noinline, noclone)) void run_rdpmc_turns(int fd, unsigned long turns)
{
	PERF_LOOP(fd, turns, NULL,
		  "xor %%ecx, %%ecx; nop; nop; the_rdpmc: rdpmc; after_the_rdpmc: nop; nop; nop;"
		  "xor %%edx, %%edx");
}

static void take_profile(CHECKS, struct perf_event_attr attr, unsigned long turns,
			 struct profile *profile)
{
	const size_t size = (1 + RING_PAGES) * 4096UL;
	const struct perf_event_header *header;
	struct perf_event_mmap_page *page;
	int fd, leader = -1;

	if (profile->leader) {
		leader = perf_open(ATTR(RAW(profile->leader), USER_ONLY), -1);
		ASSERT_LE(0, leader);
	}
	attr.sample_type |= SAMPLED;
	fd = perf_open(attr, leader);
	ASSERT_LE(0, fd);
	page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, page);
	(profile->run ?: run_turns)(profile->leader ? leader : fd, turns);

	profile->count = perf_read(fd);
	profile->samples = 0;
	for (uint64_t at = 0; at < page->data_head; at += header->size) {
		header = (const void *)((const char *)page + page->data_offset + at);
		ASSERT_EQ(PERF_RECORD_SAMPLE, header->type);
		ASSERT_GT(ARRAY_SIZE(profile->sample), profile->samples);
		profile->sample[profile->samples++] = *(const struct sample *)header;
	}
	munmap(page, size);
	close(fd);
	if (profile->leader)
		close(leader);
}

static unsigned long samples_at(const struct profile *profile, const char *ip)
{
	unsigned long found = 0;

	for (unsigned long i = 0; i < profile->samples; i++)
		found += profile->sample[i].ip == (uintptr_t)ip;
	return found;
}

/* An emulated interrupt takes long enough for perf to throttle the next. */
static void stop_throttling(CHECKS)
{
	ASSERT_EQ(0, write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "100"));
}

static bool has_pebs(void)
{
	return !is_amd() && !lab_cpu_is("prescott") && !lab_cpu_is("perfmon1") &&
	       !lab_cpu_is("unknown") && perf_knows_model();
}

static bool is_golden_cove_or_later(void)
{
	return lab_cpu_is("sapphirerapids") || lab_cpu_is("graniterapids") || is_hybrid();
}

/* Before format 2, a record has only the address of the next instruction. */
static const char *recorded_for_the_load(void)
{
	bool exact = lab_cpu_is("haswell") || lab_cpu_is("skylake") || is_golden_cove_or_later();

	return exact ? LABEL(the_load) : LABEL(after_the_load);
}

TEST(each_period_gives_one_interrupt_which_skids_to_a_block_boundary)
{
	const unsigned long period = 10007, turns = (SAMPLES * period + period / 2) / TURN_INSNS;
	static struct profile profile;
	uint32_t interrupts;

	NEED_MODELLED_PMU();
	stop_throttling(_metadata);
	for (int n = 0; n < nr_cpus(); n++) {
		ASSERT_EQ(0, pin_thread(0, nth_cpu(n)));
		interrupts = meter_events().interrupts;
		take_profile(_metadata,
			     ATTR(HARDWARE(INSTRUCTIONS), USER_ONLY, .sample_period = period),
			     turns, &profile);
		/* See perf_open_pentium_4(): each reload there is off by the change in skid. */
		EXPECT_GE(lab_cpu_is("prescott") ? 100 : 0,
			  labs((long)(TURN_INSNS * turns + LOOP_EXTRA_INSNS - profile.count)));
		EXPECT_EQ(SAMPLES, profile.samples);
		EXPECT_LE(SAMPLES - 2, meter_events().interrupts - interrupts);
		EXPECT_LE(SAMPLES * 9 / 10, samples_at(&profile, LABEL(first_in_turn)));
	}
}

TEST(an_interrupt_can_come_just_before_and_just_after_rdpmc)
{
	static struct profile profile = { .run = run_rdpmc_turns };

	NEED_MODELLED_PMU();
	SKIP_UNLESS(!lab_cpu_is("prescott"), "perf offers no rdpmc on the Pentium 4");
	stop_throttling(_metadata);
	take_profile(_metadata, ATTR(HARDWARE(INSTRUCTIONS), USER_ONLY, .sample_period = 10001),
		     SAMPLES * 10001 / TURN_INSNS, &profile);
	EXPECT_LT(0, samples_at(&profile, LABEL(the_rdpmc)));
	EXPECT_LT(0, samples_at(&profile, LABEL(after_the_rdpmc)));
}

TEST(pebs_samples_spread_evenly_over_a_block)
{
	/* One more than a whole number of turns: each sample is one instruction further on. */
	const unsigned long period = 10001, turns = (SAMPLES * period + period / 2) / TURN_INSNS;
	bool precise_distribution = lab_cpu_is("ivybridge") || lab_cpu_is("skylake") ||
				    lab_cpu_is("sandybridge") || lab_cpu_is("haswell");
	static struct profile profile;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(has_pebs(), "needs PEBS");
	stop_throttling(_metadata);
	for (int n = 0; n < nr_cpus(); n++) {
		ASSERT_EQ(0, pin_thread(0, nth_cpu(n)));
		take_profile(_metadata,
			     ATTR(RAW(precise_distribution ? 0x01c0 : 0x00c0), USER_ONLY,
				  .sample_period = period, .precise_ip = 1),
			     turns, &profile);
		EXPECT_EQ(TURN_INSNS * turns + LOOP_EXTRA_INSNS, profile.count);
		EXPECT_EQ(SAMPLES, profile.samples);
		EXPECT_EQ(SAMPLES / TURN_INSNS, samples_at(&profile, LABEL(after_the_load)));
		EXPECT_EQ(SAMPLES / TURN_INSNS, samples_at(&profile, LABEL(the_load)));
	}
}

/* Asked to wake its reader at each sample, perf has the CPU reload 0, and sets each period itself. */
TEST(a_counter_that_is_reloaded_with_0_counts_on_from_its_overflow)
{
	const unsigned long period = 10001, turns = (SAMPLES * period + period / 2) / TURN_INSNS;
	static struct profile profile;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(has_pebs() && is_golden_cove_or_later(), "needs PEBS format 4 or later");
	stop_throttling(_metadata);
	take_profile(_metadata,
		     ATTR(RAW(0x00c0), USER_ONLY, .sample_period = period, .precise_ip = 2,
			  .wakeup_events = 1),
		     turns, &profile);
	EXPECT_EQ(TURN_INSNS * turns + LOOP_EXTRA_INSNS, profile.count);
	EXPECT_EQ(SAMPLES, profile.samples);
}

TEST(precise_cycles_count_cycles)
{
	const unsigned long turns = 50000, period = 10007;
	const uint64_t cycles = 2 * (TURN_INSNS * turns + LOOP_EXTRA_INSNS) + turns + 1;
	static struct profile profile;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(has_pebs(), "needs PEBS");
	stop_throttling(_metadata);
	take_profile(_metadata,
		     ATTR(HARDWARE(CPU_CYCLES), USER_ONLY, .sample_period = period,
			  .precise_ip = 1),
		     turns, &profile);
	EXPECT_EQ(cycles, profile.count);
	EXPECT_EQ(cycles / period, profile.samples);
}

static void check_load_latency(CHECKS, bool small_core)
{
	/* With room to spare: preempted one event before an overflow, perf puts it off by one. */
	const unsigned long period = 1009, turns = SAMPLES * period + period / 2;
	bool golden_cove = !small_core && (lab_cpu_is("sapphirerapids") || lab_cpu_is("alderlake"));
	bool timed = lab_cpu_is("graniterapids") || lab_cpu_is("pantherlake");
	struct perf_event_attr attr = {
		RAW(lab_cpu_is("nehalem") ? 0x100b : 0x01cd),
		USER_ONLY,
		.config1 = 3,
		.sample_period = period,
		.precise_ip = recorded_for_the_load() == LABEL(the_load) ? 2 : 1,
		.sample_type = PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_REGS_INTR,
		.sample_regs_intr = 1 << PERF_REG_X86_R8,
	};
	static struct profile profile;

	if (small_core)
		attr.config = 0x05d0;
	profile.leader = golden_cove ? 0x8203 : 0;
	take_profile(_metadata, attr, turns, &profile);
	EXPECT_EQ(turns, profile.count);
	EXPECT_EQ(SAMPLES, samples_at(&profile, recorded_for_the_load()));
	for (unsigned long i = 0; i < profile.samples; i++) {
		const struct sample *sample = &profile.sample[i];

		ASSERT_EQ((uintptr_t)&loaded, sample->address);
		ASSERT_EQ((uintptr_t)&loaded, sample->r8);
		ASSERT_EQ(PERF_MEM_LVL_L2 | PERF_MEM_LVL_HIT, (uint64_t)sample->source.mem_lvl);
		if (!lab_cpu_is("nehalem"))
			ASSERT_TRUE(sample->source.mem_dtlb & PERF_MEM_TLB_MISS);
		ASSERT_EQ(LOAD_LATENCY, sample->weight.var1_dw);
		if (is_golden_cove_or_later())
			ASSERT_EQ(INSTRUCTION_LATENCY, sample->weight.var2_w);
		if (timed)
			ASSERT_EQ(RETIRE_LATENCY, sample->weight.var3_w);
	}

	attr.config1 = LOAD_LATENCY;
	take_profile(_metadata, attr, turns, &profile);
	EXPECT_EQ(0, profile.samples);
}

TEST(load_latency_samples_name_the_load_and_its_data)
{
	NEED_MODELLED_PMU();
	SKIP_UNLESS(has_pebs() && !lab_cpu_is("core2"), "needs load latency");
	stop_throttling(_metadata);
	check_load_latency(_metadata, false);
	if (is_hybrid() && nr_cpus() > 1) {
		ASSERT_EQ(0, pin_thread(0, nth_cpu(nr_cpus() - 1)));
		check_load_latency(_metadata, true);
	}
}

/* IBS counts in the kernel too, its own handler included, so the totals are approximate. */
static void check_ibs(CHECKS, const char *pmu, unsigned long events_per_turn, bool names_data)
{
	unsigned long in_loop = 0, at_boundary = 0;
	static struct profile profile;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(is_amd(), "needs an AMD model");
	stop_throttling(_metadata);
	ASSERT_LT(0, pmu_type(pmu));
	/* One period could happen to be in step with the loop; two cannot. */
	for (unsigned long period = 100000; period <= 100016; period += 16) {
		take_profile(_metadata, ATTR(.type = pmu_type(pmu), .sample_period = period),
			     SAMPLES * period / events_per_turn, &profile);
		for (const char *ip = LABEL(first_in_turn); ip < LABEL(after_the_load) + 10; ip++)
			in_loop += samples_at(&profile, ip);
		at_boundary += samples_at(&profile, LABEL(first_in_turn));
		for (unsigned long i = 0; names_data && i < profile.samples; i++) {
			if (profile.sample[i].ip == (uintptr_t)LABEL(the_load))
				ASSERT_EQ((uintptr_t)&loaded, profile.sample[i].address);
		}
	}
	EXPECT_LE(2 * SAMPLES * 8 / 10, in_loop);
	EXPECT_GE(2 * SAMPLES * 12 / 10, in_loop);
	EXPECT_GT(in_loop * 2 / 3, at_boundary);
}

TEST(ibs_fetch_samples_do_not_skid)
{
	check_ibs(_metadata, "ibs_fetch", TURN_INSNS, false);
}

TEST(ibs_op_samples_do_not_skid_and_name_a_loads_data)
{
	check_ibs(_metadata, "ibs_op", 2 * TURN_INSNS + 1, true);
}

TEST_HARNESS_MAIN
