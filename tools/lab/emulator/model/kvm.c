// SPDX-License-Identifier: GPL-2.0
/*
 * The faults that turn a chip into the virtual PMU that KVM makes of it. They follow
 * arch/x86/kvm/pmu.c and its two vendor files, without the mediated PMU.
 */
#include "qemu/osdep.h"

#include "pmu.h"

#define MOST_VERSION 2
#define MOST_GENERAL 8
#define MOST_FIXED 3
#define LEGACY_AMD_COUNTERS 0xf

#define LEAF_SIGNATURE 0x40000000
#define LEAF_FEATURES 0x40000001

#define CAPABILITIES_MSR 0x345
#define CAPABILITY_FULL_WIDTH BIT(13)
#define ANY_THREAD_DEPRECATED BIT(15)

#define EVENT_INSTRUCTIONS 0xc0
#define FIXED_INSTRUCTIONS (FIXED_BASE + 0)
#define FIXED_REFERENCE (FIXED_BASE + 2)

/* KVM takes the counters from leaf 0xa alone, so those that only the model number implies go. */
static void virtualise_intel(struct chip *chip)
{
	unsigned int general = MIN(extract32(chip->leaf_a[0], 8, 8), MOST_GENERAL);
	unsigned int fixed = MIN(extract32(chip->leaf_a[3], 0, 5), MOST_FIXED);

	chip->version = MIN(chip->version, MOST_VERSION);
	chip->general &= MAKE_64BIT_MASK(0, general);
	chip->fixed &= BIT(fixed) - 1;
	chip->flags &= ~(CHIP_PEBS | CHIP_SNOOP);
	memset(chip->leaf_23, 0, sizeof(chip->leaf_23));
	chip->capabilities &= CAPABILITY_FULL_WIDTH;
	chip->offcore_bits = 0;
	chip->front_end_bits = 0;
	if (faults.kvm_host_cpuid)
		return;
	chip->leaf_a[0] = deposit32(chip->leaf_a[0], 0, 16, general << 8 | chip->version);
	chip->leaf_a[2] = 0;
	chip->leaf_a[3] = deposit32(chip->leaf_a[3], 0, 5, fixed) | ANY_THREAD_DEPRECATED;
}

/* Returns the chip that a guest of @host sees. */
const struct chip *kvm_guest_chip(const struct chip *host)
{
	struct chip *chip = g_new(struct chip, 1);

	*chip = *host;
	if (host->efficient)
		chip->efficient = kvm_guest_chip(host->efficient);
	if (host->family == &intel_family) {
		virtualise_intel(chip);
	} else if (faults.kvm_four_counters) {
		chip->version = 0;
		chip->general = LEGACY_AMD_COUNTERS;
	}
	return chip;
}

/* The guest is told that it runs under KVM, and is offered none of KVM's paravirtual features. */
void kvm_cpuid(uint32_t leaf, uint32_t regs[4])
{
	if (leaf == LEAF_SIGNATURE) {
		regs[0] = LEAF_FEATURES;
		memcpy(&regs[1], "KVMKVMKVM\0\0", 3 * sizeof(*regs));
	} else if (leaf == LEAF_FEATURES) {
		memset(regs, 0, 4 * sizeof(*regs));
	}
}

/* Whether KVM serves the register at all. It keeps Intel's capabilities outside the PMU. */
bool kvm_serves(uint32_t msr)
{
	return !faults.kvm_no_pmu || msr == CAPABILITIES_MSR;
}

/* Whether a register that the guest lacks reads 0 and drops writes, in place of raising #GP. */
bool kvm_ignores(uint32_t msr)
{
	switch (msr) {
	case 0xc1 ... 0xc2:
	case 0x186 ... 0x187:
	case 0xc0010000 ... 0xc0010007:
		return faults.kvm;
	default:
		return faults.kvm_ignore_msrs;
	}
}

static bool counts_instructions(const struct pmu *pmu, unsigned int index)
{
	return index == FIXED_INSTRUCTIONS ||
	       pmu->counter[index].setting.code == EVENT_INSTRUCTIONS;
}

/*
 * Each running counter is a pinned perf event of the host, and one that finds no room there stands
 * still. The host's own events come first, and then the guest's in the order of their numbers. On
 * Intel the host's first event, its NMI watchdog, has the fixed counter for cycles. The other two
 * fixed counters can each serve one event of their own sort.
 */
void kvm_schedule(struct pmu *pmu)
{
	bool intel = pmu->chip->family == &intel_family, fixed_is_free = intel;
	uint32_t general = pmu->chip->general;
	int room;

	pmu->starved = 0;
	if (!faults.kvm_busy_host)
		return;
	if (!sibling_of(pmu))
		general |= pmu->chip->general_without_smt;
	room = (faults.kvm_four_counters ? 6 : ctpop32(general)) + intel - faults.kvm_busy_host;

	for_each_bit(index, pmu->counting) {
		if (index == FIXED_REFERENCE)
			continue;
		if (fixed_is_free && counts_instructions(pmu, index))
			fixed_is_free = false;
		else if (room-- <= 0)
			pmu->starved |= BIT_ULL(index);
	}
	pmu->counting &= ~pmu->starved;
}

/*
 * KVM adds each instruction that it emulates to the counters of instructions by itself. So such a
 * counter creeps forward even when the host has no room for it.
 */
void kvm_emulated_instruction(struct pmu *pmu)
{
	unsigned int context = context_of(pmu->env->hflags);

	for_each_bit(index, pmu->starved) {
		struct counter *counter = &pmu->counter[index];

		if (counts_instructions(pmu, index) &&
		    (counter->setting.contexts[pmu->thread] & BIT(context)))
			counter->value = (counter->value + 1) & width_mask(pmu);
	}
}
