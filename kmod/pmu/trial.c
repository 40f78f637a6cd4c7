// SPDX-License-Identifier: GPL-2.0
/*
 * A trial runs all counters at once over a short loop, to see which of them count.
 *
 * KVM backs each running counter of a guest with an event on the host. It offers as many counters
 * as the host has, even if the host's NMI watchdog or a profiler there is using some. A counter for
 * which there is no room then stands still, and nothing tells the guest. Any one counter works on
 * its own, so only running them together shows this.
 */
#include <linux/bitops.h>

#include "backend.h"

/*
 * The general counters count branches. The host could serve instructions or cycles from a fixed
 * counter, and would then seem to have more room than it has for other events.
 */
static const struct barepmu_event trial_events[] = {
	[BAREPMU_FAMILY_INTEL] = { .flags = BAREPMU_EVENT_KERNEL, .code[0].config = 0xc4 },
	[BAREPMU_FAMILY_AMD] = { .flags = BAREPMU_EVENT_KERNEL, .code[0].config = 0xc2 },
	/* This is instr_retired, with all instructions that are not bogus. */
	[BAREPMU_FAMILY_P4] = { .flags = BAREPMU_EVENT_KERNEL,
				.unit = BAREPMU_P4_CRU01,
				.code[0].config = 0x4000600 },
};

/* The later fixed counters count top-down categories, some of which a loop need not have. */
#define TRIED_FIXED_COUNTERS (BPMU_FIXED(0) | BPMU_FIXED(1) | BPMU_FIXED(2))

/* KVM adds the few instructions that it emulates even to a counter that stands still. */
#define LEAST_COUNT 16
#define SHORT_LOOP 32
/* Reference cycles advance in steps, and the short loop may fall between two of them. */
#define LONG_LOOP 8192

/* Run the programmed @counters over @turns branches. Returns those that have not counted. */
static u64 find_stalled(u64 counters, unsigned int turns)
{
	u64 stalled = 0;

	bpmu_ops.enable(counters);
	asm volatile("1: decl %0\n\tjnz 1b" : "+r"(turns) : : "cc");
	bpmu_ops.disable(counters);
	while (counters) {
		unsigned int counter = bpmu_pop(&counters);

		if (native_read_pmc(bpmu_selector(counter)) < LEAST_COUNT)
			stalled |= BIT_ULL(counter);
	}
	return stalled;
}

struct bpmu_trial bpmu_pmu_try(unsigned int cpu_class, u64 held)
{
	const struct barepmu_event *event = &trial_events[bpmu_model.family];
	struct bpmu_assignment assignments[BPMU_MAX_LIVE];
	struct bpmu_trial trial = {};
	struct bpmu_hw_event hw;
	struct bpmu_fault fault;
	unsigned int nr, i;
	u64 rest;

	if (!bpmu_encode(&bpmu_model, cpu_class, event, false, &hw, &fault))
		return trial;
	/* A fixed counter takes nothing from an event but its modes, so this one serves for all. */
	trial.tried = hw.counters | (bpmu_model.classes[cpu_class].counters & TRIED_FIXED_COUNTERS);
	trial.tried &= ~held;

	nr = hweight64(trial.tried);
	for (rest = trial.tried, i = 0; i < nr; i++)
		assignments[i] = (struct bpmu_assignment){ &hw, .place.counter = bpmu_pop(&rest) };
	bpmu_ops.program(assignments, nr, false);
	if (find_stalled(trial.tried, SHORT_LOOP))
		trial.stalled = find_stalled(trial.tried, LONG_LOOP);
	return trial;
}
