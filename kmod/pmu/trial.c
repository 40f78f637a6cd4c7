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
#include <asm/cpufeature.h>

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

/* Returns whether @counter stands still when it runs alone with PEBS armed. It never overflows. */
static bool stalls_with_pebs(const struct bpmu_hw_event *hw, unsigned int counter)
{
	const struct bpmu_assignment assignment = { hw, .place.counter = counter };

	bpmu_ops.program(&assignment, 1, false);
	bpmu_ops.write(counter, 0);
	return find_stalled(BIT_ULL(counter), LONG_LOOP);
}

/*
 * A PEBS record names the host's counter, so KVM stops a guest's PEBS counter unless the host backs
 * it with the one of the same number. The host takes its lowest free general counter, which depends
 * on what else runs. So if the highest one fails alone, no general counter can be relied on.
 */
u64 bpmu_pmu_try_pebs(unsigned int cpu_class, u64 working)
{
	u64 general = working & BPMU_GENERAL_COUNTERS, trusted = 0, fixed;
	struct bpmu_hw_event hw;
	struct bpmu_fault fault;

	/* KVM offers PEBS from format 4 on. */
	if (!boot_cpu_has(X86_FEATURE_HYPERVISOR) ||
	    !(bpmu_model.features & BAREPMU_FEATURE_PEBS) || bpmu_model.pebs_format < 4 ||
	    !general ||
	    !bpmu_encode(&bpmu_model, cpu_class, &trial_events[bpmu_model.family], false, &hw,
			 &fault))
		return 0;
	hw.flags |= BPMU_NEED_PEBS;
	if (!stalls_with_pebs(&hw, fls64(general) - 1))
		return 0;

	for (fixed = bpmu_model.pebs_adaptive ? working & ~general : 0; fixed;) {
		unsigned int counter = bpmu_pop(&fixed);

		if (!stalls_with_pebs(&hw, counter))
			trusted |= BIT_ULL(counter);
	}
	return bpmu_model.classes[cpu_class].counters & ~trusted;
}
