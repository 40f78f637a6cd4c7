// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's errata that depend on the order in which registers are written, and the way that KVM can
 * stop a guest's PEBS counter. Each is modelled on what Linux does to avoid it.
 */
#include "qemu/osdep.h"

#include "intel.h"

#define CODE_INSTRUCTIONS 0x00c0
#define CODE_PREC_DIST 0x01c0

/*
 * A counter of Nehalem may miscount once it has been given another event, until these have run on
 * counters 0 to 3 (errata AAK100, AAP53 and BD53).
 */
static const uint64_t flush_selects[] = { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 };

static bool is_flushing(const struct pmu *pmu)
{
	return (pmu->intel.global_control & 0xf) == 0xf &&
	       !memcmp(pmu->intel.select, flush_selects, sizeof(flush_selects));
}

void errata_select_written(struct pmu *pmu, unsigned int index)
{
	if (!pmu->intel.first_event[index])
		pmu->intel.first_event[index] = pmu->intel.select[index] & SELECT_CODE;
}

void errata_global_control_written(struct pmu *pmu)
{
	if (is_flushing(pmu))
		memset(pmu->intel.first_event, 0, sizeof(pmu->intel.first_event));
}

static bool needs_flush(const struct pmu *pmu, unsigned int index)
{
	return (pmu->chip->flags & CHIP_NEEDS_FLUSH) && index < FIXED_BASE &&
	       pmu->intel.first_event[index] &&
	       pmu->intel.first_event[index] != (pmu->intel.select[index] & SELECT_CODE);
}

void errata_counter_written(struct pmu *pmu, unsigned int index)
{
	pmu->intel.preload[index] = width_mask(pmu) - pmu->counter[index].value + 1;
}

/* Haswell's erratum HSW11 asks for more on PREC_DIST than on other events. */
static bool preload_is_short(const struct pmu *pmu, unsigned int index)
{
	const struct setting *setting = &pmu->counter[index].setting;
	uint64_t least = pmu->chip->least_preload;

	if ((setting->code & 0xffff) == CODE_PREC_DIST)
		least = MAX(least, pmu->chip->least_prec_dist_preload);
	return (setting->interrupts || setting->precise) && pmu->intel.preload[index] &&
	       pmu->intel.preload[index] < least;
}

/*
 * Haswell interrupts again if its LVT entry is unmasked while the overflow that it reported is still
 * in the status register. The model notices that when the status is at last cleared.
 */
void errata_status_cleared(struct pmu *pmu, uint64_t bits)
{
	if ((pmu->chip->flags & CHIP_LATE_UNMASK) && (bits & pmu->intel.interrupting) &&
	    !pmu->due[LINE_COUNTERS] && !apic_line_masked(pmu, LINE_COUNTERS))
		violation(pmu, "early-unmask: the LVT entry was unmasked with an overflow pending");
	pmu->intel.interrupting &= ~bits;
}

/*
 * KVM backs each of a guest's counters with an event of the host's, which perf puts on the event's
 * fixed counter or else on the lowest general one that can count it. The host's watchdog holds fixed
 * counter 1. Returns the running counters whose number in the host is not their own.
 */
static uint64_t moved_by_host(const struct pmu *pmu, uint64_t running)
{
	const uint64_t fixed_cycles = BIT_ULL(FIXED_BASE + 1);
	uint64_t moved = running & fixed_cycles;
	uint64_t taken = (running & ~BITS(31, 0)) | fixed_cycles;

	for_each_bit(index, running & BITS(31, 0)) {
		uint64_t select = pmu->intel.select[index];
		uint64_t choices = intel_rule(pmu->chip, select)->counters & ~taken;

		if ((select & SELECT_CODE) == CODE_INSTRUCTIONS && !(taken & BIT_ULL(FIXED_BASE)))
			choices = BIT_ULL(FIXED_BASE);
		taken |= choices & -choices;
		if ((choices & -choices) != BIT_ULL(index))
			moved |= BIT_ULL(index);
	}
	return moved;
}

void errata_configure(struct pmu *pmu)
{
	uint64_t running = 0, moved;

	for (int index = 0; index < COUNTERS; index++) {
		if (pmu->counter[index].setting.contexts[pmu->thread])
			running |= BIT_ULL(index);
	}
	moved = faults.moved_pebs ? moved_by_host(pmu, running) : 0;

	for_each_bit(index, running) {
		struct setting *setting = &pmu->counter[index].setting;

		if (needs_flush(pmu, index)) {
			setting->misuse = "needs-flush: the counter has a new event, and no flush";
			setting->rate = RATE_NOTHING;
		} else if (!setting->misuse && preload_is_short(pmu, index)) {
			setting->misuse =
				"short-preload: the counter was set too near its overflow";
		}
		/* A record would name the host's counter, so KVM does not let this one run. */
		if (setting->precise && (moved & BIT_ULL(index)))
			setting->rate = RATE_NOTHING;
	}
}
