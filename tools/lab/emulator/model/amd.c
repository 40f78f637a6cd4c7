// SPDX-License-Identifier: GPL-2.0
/* AMD's core counters, from family 10h to Zen 5. */
#include "qemu/osdep.h"

#include "amd.h"
#include "select.h"

#define GLOBAL_STATUS 0xc0000300
#define GLOBAL_CONTROL 0xc0000301
#define GLOBAL_STATUS_CLEAR 0xc0000302
#define GLOBAL_STATUS_SET 0xc0000303
#define LEGACY_SELECT 0xc0010000
#define LEGACY_COUNTER 0xc0010004
#define EXTENDED_SELECT 0xc0010200
#define EXTENDED_COUNTER 0xc0010201

#define SELECT_EVENT_HIGH BITS(35, 32)
#define SELECT_GUEST_ONLY BIT_ULL(40)
#define SELECT_HOST_ONLY BIT_ULL(41)
#define SELECT_BITS                                                                              \
	(SELECT_CODE | SELECT_USR | SELECT_OS | SELECT_INT | SELECT_ENABLE | SELECT_EVENT_HIGH | \
	 SELECT_GUEST_ONLY | SELECT_HOST_ONLY)

/* KVM clears these without a fault. The guest-only and host-only bits are among them. */
#define SELECT_BITS_KVM_DROPS (BITS(63, 36) | BIT(21) | BIT(19))

#define EVENT_FLOPS 0x003 /* on Zen, it can add more in a cycle than one counter takes */
#define EVENT_MERGE 0xfff

static unsigned int event_of(uint64_t select)
{
	return extract64(select, 32, 4) << 8 | extract64(select, 0, 8);
}

static bool is_merge(const struct pmu *pmu, unsigned int index)
{
	uint64_t select = pmu->amd.select[index];

	return (pmu->chip->flags & CHIP_MERGE) && index % 2 && (select & SELECT_ENABLE) &&
	       event_of(select) == EVENT_MERGE;
}

/* A merged pair reads as one 64-bit counter, whose top 16 bits are the odd counter's lowest. */
static uint64_t read_counter(const struct pmu *pmu, unsigned int index)
{
	uint64_t value = pmu->counter[index].value;

	if (index % 2 == 0 && is_merge(pmu, index + 1))
		value |= pmu->counter[index + 1].value << 48;
	return value;
}

static bool is_select(const struct pmu *pmu, uint32_t msr, unsigned int *index)
{
	return in_bank(msr, LEGACY_SELECT, 1, 0xf, index) ||
	       (pmu->chip->version && in_bank(msr, EXTENDED_SELECT, 2, pmu->chip->general, index));
}

static bool is_counter(const struct pmu *pmu, uint32_t msr, unsigned int *index)
{
	return in_bank(msr, LEGACY_COUNTER, 1, 0xf, index) ||
	       (pmu->chip->version && in_bank(msr, EXTENDED_COUNTER, 2, pmu->chip->general, index));
}

static bool is_global(const struct pmu *pmu, uint32_t msr)
{
	return pmu->chip->version >= 2 && msr >= GLOBAL_STATUS && msr <= GLOBAL_STATUS_SET;
}

static bool amd_read(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	unsigned int index;

	if (is_select(pmu, msr, &index))
		*value = pmu->amd.select[index];
	else if (is_counter(pmu, msr, &index))
		*value = read_counter(pmu, index);
	else if (!is_global(pmu, msr))
		return !faults.kvm && ibs_read(pmu, msr, value);
	else if (msr == GLOBAL_CONTROL)
		*value = pmu->amd.global_control;
	else
		*value = msr == GLOBAL_STATUS ? pmu->amd.global_status : 0;
	return true;
}

static bool write_global(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	struct amd_registers *regs = &pmu->amd;

	if (msr == GLOBAL_CONTROL)
		return store_valid(&regs->global_control, value, pmu->chip->general);
	/* Reserved bits are harmless here: Linux clears the status by writing all ones. */
	if (msr == GLOBAL_STATUS_CLEAR)
		regs->global_status &= ~value;
	else if (msr == GLOBAL_STATUS_SET && !(value & ~(uint64_t)pmu->chip->general))
		regs->global_status |= value;
	else
		return false;
	return true;
}

static bool amd_write(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	unsigned int index;

	if (is_select(pmu, msr, &index)) {
		if (faults.kvm)
			value &= ~SELECT_BITS_KVM_DROPS;
		if (value != pmu->amd.select[index]) {
			check_firmware_counter(pmu, index);
			pmu->counter[index].reported = NULL;
		}
		return store_valid(&pmu->amd.select[index], value, SELECT_BITS);
	}
	if (is_counter(pmu, msr, &index)) {
		check_firmware_counter(pmu, index);
		pmu->counter[index].value = value & width_mask(pmu);
		return true;
	}
	return is_global(pmu, msr) ? write_global(pmu, msr, value) : ibs_write(pmu, msr, value);
}

static bool amd_rdpmc(struct pmu *pmu, uint32_t index, uint64_t *value)
{
	unsigned int n;

	if (!in_bank(index, 0, 1, pmu->chip->general, &n))
		return false;
	*value = read_counter(pmu, n);
	return true;
}

static void amd_cpuid(const struct pmu *pmu, uint32_t leaf, uint32_t subleaf, uint32_t regs[4])
{
	const struct chip *chip = pmu->chip;

	switch (leaf) {
	case 0x80000001:
		regs[2] |= faults.kvm ? 0 : CPUID_EXT3_EXTAPIC | CPUID_EXT3_IBS;
		regs[2] |= chip->version ? CPUID_EXT3_PERFCORE : 0;
		break;
	case 0x80000007:
		/* Every one of these parts has it, and KVM on PREEMPT_RT insists on it. */
		regs[3] |= CPUID_APM_INVTSC;
		break;
	case 0x8000001b:
		regs[0] = faults.kvm ? 0 : chip->capabilities;
		break;
	case 0x80000022:
		regs[0] = chip->version >= 2;
		/* The depth of the branch stack and the data fabric's counters follow the core's. */
		regs[1] = chip->version >= 2 ? ctpop32(chip->general) | 16 << 4 | 16 << 10 : 0;
		break;
	}
}

static unsigned int family_15h_counters(uint64_t select)
{
	unsigned int event = event_of(select), umask = extract64(select, 8, 8);

	switch (event) {
	case 0x000:
		return (umask & 0xf0) && (umask & 0x0f) ? 0x08 : 0x38;
	case 0x004:
		return ctpop8(umask) > 1 ? 0x08 : 0x38;
	case 0x003:
	case 0x00b:
	case 0x00d:
	case 0x02d:
		return 0x08;
	case 0x02e:
		return 0x09;
	case 0x031:
		return ctpop8(umask) > 1 ? 0 : 0x07;
	case 0x023:
	case 0x043:
	case 0x045 ... 0x046:
	case 0x054 ... 0x055:
		return 0x07;
	case 0x08f:
	case 0x187 ... 0x188:
		return 0x01;
	case 0x1c0:
		return 0x38;
	case 0x0db ... 0x0df:
	case 0x1d6:
	case 0x1d8:
		return 0x3f;
	}

	switch (extract32(event, 4, 4)) {
	case 0x0 ... 0x1:
		return 0x38;
	case 0x2 ... 0x5:
	case 0xc:
		return 0x3f;
	case 0x6 ... 0x9:
	case 0xd:
		return 0x07;
	default:
		return 0;
	}
}

static const char *find_impossibility(const struct pmu *pmu, unsigned int index)
{
	uint64_t select = pmu->amd.select[index];

	if ((pmu->chip->flags & CHIP_FAMILY_15H) && !(family_15h_counters(select) & BIT(index)))
		return "wrong-counter: this counter cannot count this event";
	if ((pmu->chip->flags & CHIP_MERGE) && event_of(select) == EVENT_FLOPS &&
	    (index % 2 || !is_merge(pmu, index + 1)))
		return "no-merge: this event needs an even counter with Merge in the next";
	return NULL;
}

/* A package is one node. */
static bool node_counter_taken(const struct pmu *pmu, unsigned int index)
{
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		const struct pmu *other = tally_of(cpu->env_ptr)->pmu;

		if (other != pmu && X86_CPU(cpu)->socket_id == env_archcpu(pmu->env)->socket_id &&
		    (qatomic_read(&other->node_counters) & BIT(index)))
			return true;
	}
	return false;
}

static unsigned int enabled_contexts(const struct pmu *pmu, unsigned int index)
{
	uint64_t select = pmu->amd.select[index];
	unsigned int contexts = select_contexts(select);

	if (!(select & SELECT_ENABLE) || is_merge(pmu, index))
		return 0;
	if (pmu->chip->version >= 2 && !(pmu->amd.global_control & BIT(index)))
		return 0;

	switch (select & (SELECT_GUEST_ONLY | SELECT_HOST_ONLY)) {
	case SELECT_GUEST_ONLY:
		return contexts & IN_GUEST;
	case SELECT_HOST_ONLY:
		return pmu->amd.svm_enabled ? contexts & IN_HOST : 0;
	default:
		return contexts;
	}
}

static void amd_configure(struct pmu *pmu)
{
	uint32_t node_counters = 0;

	for_each_bit(index, pmu->chip->general) {
		struct setting *setting = &pmu->counter[index].setting;
		uint64_t select = pmu->amd.select[index];

		setting->contexts[pmu->thread] = enabled_contexts(pmu, index);
		if (!setting->contexts[pmu->thread])
			continue;
		setting->code = select & (SELECT_CODE | SELECT_EVENT_HIGH);
		setting->interrupts = select & SELECT_INT;
		setting->misuse = find_impossibility(pmu, index);
		if (!setting->misuse)
			setting->rate = rate_of_code(pmu->chip->events, setting->code, 0);

		if ((pmu->chip->flags & CHIP_NODE_EVENTS) && (select & 0xff) >= 0xe0) {
			node_counters |= BIT(index);
			if (node_counter_taken(pmu, index))
				setting->misuse =
					"node-counter: another core uses this node counter";
		}
	}
	qatomic_set(&pmu->node_counters, node_counters);
	ibs_configure(pmu);
}

static bool amd_overflow(struct pmu *pmu, unsigned int index)
{
	if (index >= IBS_BASE) {
		ibs_overflow(pmu, index);
		return true;
	}
	if (index % 2 == 0 && is_merge(pmu, index + 1)) {
		uint64_t *top = &pmu->counter[index + 1].value;

		*top = (uint16_t)(*top + 1);
		if (*top)
			return false;
	}
	pmu->amd.global_status |= BIT(index);
	if (pmu->counter[index].setting.interrupts)
		pmu_raise(pmu, LINE_COUNTERS);
	return false;
}

static void amd_reset(struct pmu *pmu)
{
	/* All are enabled globally, for software that does not know PerfMonV2. */
	pmu->amd = (struct amd_registers){ .global_control = pmu->chip->general };
	for_each_bit(held, faults.firmware_counters)
		pmu->amd.select[held] = SELECT_ENABLE | SELECT_OS | SELECT_USR | 0xc0;
}

const struct family amd_family = {
	.reset = amd_reset,
	.cpuid = amd_cpuid,
	.rdpmc = amd_rdpmc,
	.read = amd_read,
	.write = amd_write,
	.configure = amd_configure,
	.overflow = amd_overflow,
	.capture = ibs_capture,
};
