// SPDX-License-Identifier: GPL-2.0
/*
 * A sample of user mode tells nothing about the kernel, whatever the hardware recorded: not in its
 * instruction address, its data address, its call chain or its flags.
 */
#include "profile/harvest.h"

/*
 * The hardware can give a kernel data address with a user instruction, such as one that prefetches
 * or reads a descriptor table. The vsyscall page gives the same with an ordinary load.
 */
#define VSYSCALL_PAGE 0xffffffffff600000UL
#define TURNS 300000
#define LEAST_SAMPLES 10

FIXTURE(sampler)
{
	struct barepmu *set;
};

FIXTURE_VARIANT(sampler)
{
	uint64_t feature; /* The event needs this. */
	const char *event; /* A test adds the modifier u, or u and k. */
	const char *modifiers;
	uint64_t period;
	bool has_address;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(sampler, overflow) {
	.feature = BAREPMU_FEATURE_SAMPLING,
	.event = "instructions",
	.modifiers = "",
	.period = 2003,
};

FIXTURE_VARIANT_ADD(sampler, pebs) {
	.feature = BAREPMU_FEATURE_PEBS,
	.event = "instructions",
	.modifiers = "p",
	.period = 2003,
};

FIXTURE_VARIANT_ADD(sampler, load_latency) {
	.feature = BAREPMU_FEATURE_PEBS,
	.event = "mem-loads",
	.modifiers = "pp:ldlat=3",
	.period = 2003,
	.has_address = true,
};

FIXTURE_VARIANT_ADD(sampler, ibs_op) {
	.feature = BAREPMU_FEATURE_IBS,
	.event = "ibs_op",
	.modifiers = "",
	.period = 8192,
	.has_address = true,
};

FIXTURE_VARIANT_ADD(sampler, ibs_fetch) {
	.feature = BAREPMU_FEATURE_IBS,
	.event = "ibs_fetch",
	.modifiers = "",
	.period = 8192,
};

/* clang-format on */

FIXTURE_SETUP(sampler)
{
	struct barepmu_info info = raw_info();

	NEED_PMU();
	NEED_ROOT();
	SKIP_UNLESS(info.features & variant->feature, "needs %s",
		    variant->feature == BAREPMU_FEATURE_IBS ? "IBS" : "PEBS");
	SKIP_UNLESS(variant->feature != BAREPMU_FEATURE_PEBS || !variant->has_address ||
			    info.pebs_format >= 1,
		    "needs load latency");
	/* On a hybrid part, this is one of the main cores. */
	ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));
}

FIXTURE_TEARDOWN(sampler)
{
	barepmu_close(self->set);
}

/* Repeats @work until kept has enough samples, since the kernel may throttle IBS. */
static void take_samples(CHECKS, FIXTURE_DATA(sampler) * self,
			 const FIXTURE_VARIANT(sampler) * variant, const char *modes,
			 void (*work)(void))
{
	char list[64];

	barepmu_close(self->set);
	memset(&kept, 0, sizeof(kept));
	snprintf(list, sizeof(list), "%s:%s%s", variant->event, modes, variant->modifiers);
	self->set = OPEN(list, .period = variant->period * (strchr(modes, 'k') ? 9 : 1),
			 .max_frames = KEPT_FRAMES);
	WAIT_FOR_COUNT(kept.nr, LEAST_SAMPLES) {
		ASSERT_EQ(0, barepmu_start(self->set));
		work();
		ASSERT_EQ(0, barepmu_stop(self->set));
		harvest(_metadata, self->set);
	}
}

static void expect_nothing_of_the_kernel(CHECKS)
{
	for_each_kept(sample) {
		ASSERT_FALSE(is_kernel_address(sample->ip));
		ASSERT_FALSE(is_kernel_address(sample->address));
		ASSERT_EQ(0, sample->header.flags & BAREPMU_RECORD_KERNEL);
		ASSERT_EQ(0, sample->nr_kernel_frames);
		for (size_t i = 0; i < MIN(sample->nr_frames, KEPT_FRAMES); i++)
			ASSERT_FALSE(is_kernel_address(sample->frames[i]));
	}
}

static bool can_read_vsyscall_page(void)
{
	return !shell("grep -q '^ffffffffff600000-[0-9a-f]* r' /proc/self/maps");
}

/* Every instruction but two in each turn is a load, so that no period can miss the loads. */
static void load_from_the_kernel(void)
{
	unsigned long turns = TURNS / 30;

	asm volatile("1: .rept 29\n\tmov (%1), %%rax\n\t.endr\n\tdec %0\n\tjnz 1b"
		     : "+r"(turns)
		     : "r"(VSYSCALL_PAGE)
		     : "rax", "cc", "memory");
}

TEST_F(sampler, a_kernel_data_address_is_withheld)
{
	size_t with_address = 0;

	SKIP_UNLESS(in_lab() && can_read_vsyscall_page(), "needs the lab, with vsyscall=emulate");
	take_samples(_metadata, self, variant, "u", load_from_the_kernel);
	expect_nothing_of_the_kernel(_metadata);

	/* A set that may see the kernel gets the address, so there was one to withhold. */
	if (!variant->has_address)
		return;
	for (struct wait wait = WAIT("for the address"); !with_address && keep_waiting(&wait, 0);) {
		take_samples(_metadata, self, variant, "uk", load_from_the_kernel);
		for_each_kept(sample)
			with_address += sample->address == VSYSCALL_PAGE;
	}
}

/* A turn has five instructions, so the periods end on each, the system call included. */
static void enter_the_kernel(void)
{
	static const uint64_t word;
	unsigned long turns = 5000;

	asm volatile("1: mov %2, %%eax\n\tmov %1, %%rcx\n\tsyscall\n\tdec %0\n\tjnz 1b"
		     : "+r"(turns)
		     : "m"(word), "i"(SYS_getppid)
		     : "rax", "rcx", "r11", "cc", "memory");
}

/* Interrupts skid into the kernel, old PEBS records name the next instruction, and IBS runs on. */
TEST_F(sampler, system_calls_leave_no_trace)
{
	take_samples(_metadata, self, variant, "u", enter_the_kernel);
	expect_nothing_of_the_kernel(_metadata);
}

static const void *frame;

static void spin_on_made_up_frame(void)
{
	static const uint64_t word;

	/* The loop has a load, for the event that samples nothing else. */
	asm volatile("mov %%rbp, %%r8\n\t"
		     "mov %1, %%rbp\n\t"
		     "mov %2, %%ecx\n"
		     "1: mov (%0), %%rax\n\t"
		     "dec %%ecx\n\t"
		     "jnz 1b\n\t"
		     "mov %%r8, %%rbp"
		     :
		     : "S"(&word), "d"(frame), "i"(TURNS / 10)
		     : "rax", "rcx", "r8", "cc", "memory");
}

/* The frame pointer is the program's to choose, so the module must not follow it into the kernel. */
TEST_F(sampler, a_call_chain_stops_short_of_the_kernel)
{
	const uint64_t returns_to_the_kernel[2] = { 0, 0xffffffff81000000 };
	const uint64_t leads_to_the_kernel[2] = { VSYSCALL_PAGE, (uint64_t)take_samples };
	const struct {
		const void *frame;
		unsigned int length;
	} chains[] = {
		{ returns_to_the_kernel, 1 },
		{ leads_to_the_kernel, 2 },
		{ (void *)VSYSCALL_PAGE, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(chains); i++) {
		size_t as_expected = 0;

		frame = chains[i].frame;
		take_samples(_metadata, self, variant, "u", spin_on_made_up_frame);
		expect_nothing_of_the_kernel(_metadata);
		for_each_kept(sample)
			as_expected += sample->nr_frames == chains[i].length;
		EXPECT_GT(as_expected, kept.nr / 2) TH_LOG("chain %zu", i);
	}
}

TEST_HARNESS_MAIN
