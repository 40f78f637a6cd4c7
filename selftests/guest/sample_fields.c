// SPDX-License-Identifier: GPL-2.0
/* The optional fields of a sample hold what the thread really had. */
/* sources: selftests/profile/code.S */
#include <sys/mman.h>

#include "profile/code.h"
#include "profile/harvest.h"

#define PERIOD 100003
#define TURNS 1000000
#define PAGE 4096

#define REGISTERS BAREPMU_FIELD_BIT(BAREPMU_FIELD_USER_REGISTERS)
#define STACK BAREPMU_FIELD_BIT(BAREPMU_FIELD_USER_STACK)
#define COUNTS BAREPMU_FIELD_BIT(BAREPMU_FIELD_GROUP_COUNTS)
#define FIELD(sample, type) \
	((const void *)barepmu_record_field(&(sample)->header, BAREPMU_FIELD_##type))

static const struct barepmu_record_sample *next_sample(struct barepmu *set)
{
	const struct barepmu_record *record;

	while ((record = barepmu_next_record(set)) && record->type != BAREPMU_RECORD_SAMPLE)
		;
	return (const void *)record;
}

static bool lies_in(uint64_t address, const void *start, const void *end)
{
	return address >= (uintptr_t)start && address < (uintptr_t)end;
}

static void expect_registers(CHECKS, const char *event)
{
	struct barepmu *set = OPEN(event, .period = PERIOD, .sample_fields = REGISTERS,
				   .max_frames = 4);
	const struct barepmu_record_sample *sample;
	unsigned int seen = 0;

	ASSERT_EQ(0, barepmu_start(set));
	spin_on_registers(TURNS);
	ASSERT_EQ(0, barepmu_stop(set));
	while ((sample = next_sample(set))) {
		const struct barepmu_field_registers *r = FIELD(sample, USER_REGISTERS);

		EXPECT_EQ(NULL, FIELD(sample, USER_STACK));
		if (!r || !lies_in(r->ip, registers_loop, registers_end))
			continue;
		const uint64_t by_number[] = { r->ax,  r->cx,  r->dx,  r->bx, 0,      r->bp,
					       r->si,  0,      r->r8,  r->r9, r->r10, r->r11,
					       r->r12, r->r13, r->r14, r->r15 };

		for (unsigned int n = 0; n < ARRAY_SIZE(by_number); n++)
			ASSERT_EQ(n == 4 || n == 7 ? 0 : REGISTER_VALUE(n), by_number[n]);
		EXPECT_EQ(64, r->bits);
		EXPECT_EQ(0x33, r->cs);
		EXPECT_EQ(0x2b, r->ss);
		EXPECT_EQ(0x202, r->flags & 0x202);
		EXPECT_GE(TURNS, r->di);
		EXPECT_GT(PAGE, (uintptr_t)__builtin_frame_address(0) - r->sp);
		seen++;
	}
	EXPECT_GE(seen, TURNS / PERIOD);
	barepmu_close(set);
}

TEST(registers_are_those_of_the_thread)
{
	NEED_PMU();
	expect_registers(_metadata, "instructions");
}

TEST(event_made_from_a_code_keeps_its_own_fields)
{
	struct barepmu_event event = raw_instructions();
	const struct barepmu_record_sample *sample;
	struct barepmu_events *events;
	struct barepmu *set;

	NEED_PMU();
	event.period = PERIOD;
	event.sample_fields = REGISTERS;
	events = barepmu_events_from_codes(&event, 1, sizeof(event), NULL, NULL, NULL);
	set = barepmu_open_events(events, NULL, NULL);
	ASSERT_NE(NULL, set);
	ASSERT_EQ(0, counted_spin(barepmu_fd(set), 10 * PERIOD));
	sample = next_sample(set);
	ASSERT_NE(NULL, sample);
	EXPECT_NE(NULL, FIELD(sample, USER_REGISTERS));
}

TEST(precise_samples_have_the_registers_too)
{
	NEED_PMU();
	NEED_ROOT();
	SKIP_UNLESS(raw_info().features & (BAREPMU_FEATURE_PEBS | BAREPMU_FEATURE_IBS) &&
			    raw_info().family != BAREPMU_FAMILY_P4,
		    "needs PEBS or IBS");
	expect_registers(_metadata, "cycles:upp");
}

TEST(a_sample_in_the_kernel_has_the_registers_of_the_system_call)
{
	const struct barepmu_record_sample *sample;
	unsigned int in_kernel = 0, known = 0;
	struct barepmu *set;

	NEED_PMU();
	NEED_ROOT();
	set = OPEN("instructions:k", .period = 20011, .sample_fields = REGISTERS);
	ASSERT_EQ(0, barepmu_start(set));
	call_kernel(20000);
	ASSERT_EQ(0, barepmu_stop(set));
	while ((sample = next_sample(set))) {
		const struct barepmu_field_registers *r = FIELD(sample, USER_REGISTERS);

		in_kernel += is_kernel_address(sample->ip);
		if (!r)
			continue;
		EXPECT_FALSE(is_kernel_address(r->ip | r->sp));
		/* An interrupt can also skid into user mode, where the registers are always whole. */
		known += is_kernel_address(sample->ip) &&
			 lies_in(r->ip, call_kernel, call_kernel_end);
	}
	/* The entry and exit code, which has no whole registers, is a good part of so short a call. */
	EXPECT_GT(in_kernel, 50);
	EXPECT_GT(known, in_kernel / 4);
	EXPECT_LT(known, in_kernel);
}

/* The kernel is well into the exec of a text file before it finds that no format fits. */
TEST(a_sample_during_an_exec_shows_nothing_of_user_mode)
{
	const struct barepmu_record_sample *sample;
	unsigned int without = 0, with = 0;
	int file = memfd_create("text", 0);
	char *const argv[] = { "text", NULL };
	struct barepmu *set;

	NEED_PMU();
	NEED_ROOT();
	ASSERT_EQ(4, write(file, "text", 4));
	set = OPEN("instructions:k", .period = 20011, .sample_fields = REGISTERS,
		   .max_frames = BAREPMU_MAX_FRAMES);
	ASSERT_EQ(0, barepmu_start(set));
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(-1, fexecve(file, argv, &argv[1]));
	EXPECT_EQ(ENOEXEC, errno);
	ASSERT_EQ(0, barepmu_stop(set));
	while ((sample = next_sample(set))) {
		if (sample->nr_frames > sample->nr_kernel_frames) {
			with++;
			continue;
		}
		EXPECT_EQ(NULL, FIELD(sample, USER_REGISTERS));
		without++;
	}
	EXPECT_GT(with, 0);
	EXPECT_GT(without, 0);
}

/* Samples with the stack pointer @left bytes before a hole, through a ring that often wraps. */
static void expect_stack(CHECKS, uint32_t wanted, size_t left, uint32_t ring_pages)
{
	const size_t length = 20 * PAGE;
	unsigned char *memory = mmap(NULL, length + PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct barepmu *set = OPEN("instructions", .period = PERIOD, .ring_pages = ring_pages,
				   .sample_fields = REGISTERS | STACK, .stack_bytes = wanted);
	const unsigned char *stack = memory + length - left;
	const struct barepmu_record_sample *sample;
	unsigned int seen = 0;

	for (size_t i = 0; i < length; i++)
		memory[i] = i % 251;
	ASSERT_EQ(0, mprotect(memory + length, PAGE, PROT_NONE));
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(0, barepmu_start(set));
		spin_on_stack(PERIOD / 2, stack);
		ASSERT_EQ(0, barepmu_stop(set));
		while ((sample = next_sample(set))) {
			const struct barepmu_field_registers *r = FIELD(sample, USER_REGISTERS);
			const struct barepmu_field_stack *copy = FIELD(sample, USER_STACK);

			if (!r || r->sp != (uintptr_t)stack)
				continue;
			ASSERT_NE(NULL, copy);
			ASSERT_EQ(wanted < left ? wanted : left, copy->length);
			EXPECT_EQ(0, memcmp(stack, copy->bytes, copy->length));
			seen++;
		}
		ASSERT_EQ(EAGAIN, errno);
	}
	EXPECT_GE(seen, 15);
	barepmu_close(set);
}

TEST(the_stack_is_copied_as_far_as_it_can_be_read)
{
	NEED_PMU();
	expect_stack(_metadata, 1000, PAGE + 500, 1);
	expect_stack(_metadata, 8192, PAGE + 123, 8);
	expect_stack(_metadata, 64, 0, 1);
	expect_stack(_metadata, BAREPMU_MAX_STACK_BYTES, 19 * PAGE + 8, 64);
}

TEST(a_sample_has_the_counts_of_its_group)
{
	const struct barepmu_record_sample *sample;
	uint64_t last[3] = {}, nr = 0;
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("{cpu-migrations},{branches,instructions:period=200000,task-clock}",
		   .sample_fields = COUNTS);
	ASSERT_EQ(0, barepmu_start(set));
	top(TURNS + 50000);
	ASSERT_EQ(0, barepmu_stop(set));
	while ((sample = next_sample(set))) {
		const struct barepmu_field_counts *group = FIELD(sample, GROUP_COUNTS);

		ASSERT_NE(NULL, group);
		ASSERT_EQ(1, group->first_event);
		ASSERT_EQ(3, group->nr_events);
		/* Every second instruction of the loop is a branch. */
		if (nr++ && in_lab())
			EXPECT_GE(1, labs((long)(2 * (group->counts[0] - last[0]) -
						 (group->counts[1] - last[1]))));
		EXPECT_EQ(nr, group->counts[1] / 200000);
		EXPECT_GT(group->counts[2], last[2]);
		memcpy(last, group->counts, sizeof(last));
	}
	EXPECT_EQ(10, nr);
	harvest(_metadata, set);
	EXPECT_LT(last[2], kept.values[3].count);
}

/* In the lab a load hits the L2 cache after 100 cycles, and its instruction takes 23 more. */
TEST(a_precise_load_has_its_level_and_where_there_is_one_a_second_latency)
{
	const uint32_t second = BAREPMU_FIELD_BIT(BAREPMU_FIELD_INSTRUCTION_LATENCY);
	const bool has_second = lab_cpu_is("sapphirerapids");
	const struct barepmu_record_sample *sample;
	unsigned int seen = 0;
	struct barepmu *set;
	uint64_t word = 0;

	NEED_LAB();
	SKIP_UNLESS(has_second || lab_cpu_is("sandybridge") || lab_cpu_is("skylake"),
		    "needs a model with load latency on one type of core");
	EXPECT_EQ(has_second ? second : 0, raw_info().sample_fields & second);
	set = OPEN("mem-loads:upp:ldlat=3", .period = PERIOD,
		   .sample_fields = second | BAREPMU_FIELD_BIT(BAREPMU_FIELD_LEVEL));
	counted_loop(TURNS, &word, barepmu_fd(set), BAREPMU_IOC_START);
	ASSERT_EQ(0, barepmu_stop(set));
	for (; (sample = next_sample(set)); seen++) {
		const struct barepmu_field_number *latency = FIELD(sample, INSTRUCTION_LATENCY);
		const struct barepmu_field_number *level = FIELD(sample, LEVEL);

		EXPECT_EQ(100, sample->latency);
		EXPECT_EQ(has_second ? 123 : 0, latency ? latency->value : 0);
		/* Sapphire Rapids names no source unless an auxiliary event runs beside the load. */
		EXPECT_EQ(has_second ? 0 : BAREPMU_LEVEL_L2, level ? level->value : 0);
	}
	EXPECT_EQ(TURNS / PERIOD, seen);
}

TEST(a_reader_that_knows_no_fields_passes_over_them)
{
	struct barepmu *set;

	NEED_PMU();
	set = OPEN("instructions", .period = PERIOD, .max_frames = 3,
		   .sample_fields = raw_info().sample_fields);
	ASSERT_EQ(0, barepmu_start(set));
	top(TURNS);
	ASSERT_EQ(0, barepmu_stop(set));
	harvest(_metadata, set);
	expect_whole_periods(_metadata, 0, PERIOD, 1);
	for_each_kept(sample)
		EXPECT_EQ((uintptr_t)in_top, sample->frames[2]);
}

TEST(bad_requests_for_fields_are_refused_with_the_limit)
{
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);

	NEED_PMU();
	EXPECT_NOT_OPENED(UNKNOWN_FIELD, "0x80000000", "instructions", .period = PERIOD,
			  .sample_fields = REGISTERS | 1U << 31);
	EXPECT_NOT_OPENED(BAD_STACK_SIZE, "stack", "instructions", .period = PERIOD,
			  .sample_fields = STACK, .stack_bytes = 12);
	EXPECT_NOT_OPENED(BAD_STACK_SIZE, "stack", "instructions", .period = PERIOD,
			  .sample_fields = STACK, .stack_bytes = BAREPMU_MAX_STACK_BYTES + 8);
	EXPECT_NOT_OPENED(BAD_STACK_SIZE, "stack", "instructions", .period = PERIOD,
			  .stack_bytes = 8);
	EXPECT_NOT_OPENED(RING_TOO_SMALL, "4 pages", "instructions", .period = PERIOD,
			  .sample_fields = STACK, .ring_pages = 4);
	event.sample_fields = REGISTERS;
	EXPECT_REFUSED(&config, EINVAL, MALFORMED);
}

TEST_HARNESS_MAIN
