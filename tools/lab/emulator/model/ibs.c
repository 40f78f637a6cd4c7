// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's instruction-based sampling. An instruction is one fetch and one op.
 *
 * Each unit is a 32-bit counter, preset so that it wraps when its period is over.
 */
#include "qemu/osdep.h"

#include "amd.h"

#define FIRST_MSR 0xc0011030

enum ibs_register {
	FETCH_CONTROL,
	FETCH_LINEAR,
	FETCH_PHYSICAL,
	OP_CONTROL,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	DATA_LINEAR,
	DATA_PHYSICAL,
	CONTROL,
	BRANCH_TARGET,
	FETCH_EXTENDED,
	OP_DATA4,
};

enum unit {
	FETCH,
	OP,
	UNITS
};

/* CPUID leaf 0x8000001b. */
#define CAN_ACCESS_OP_COUNT BIT(3)
#define CAN_COUNT_OPS BIT(4)
#define CAN_BRANCH_TARGET BIT(5)
#define CAN_LONG_PERIOD BIT(6)
#define CAN_FETCH_EXTENDED BIT(9)
#define CAN_OP_DATA4 BIT(10)
#define CAN_FILTER_L3 BIT(11)
#define CAN_FILTER_LATENCY BIT(12)

#define FETCH_ENABLE BIT_ULL(48)
#define FETCH_VALID BIT_ULL(49)
#define FETCH_COMPLETE BIT_ULL(50)
#define FETCH_PHYSICAL_VALID BIT_ULL(52)
#define FETCH_L3_ONLY BIT_ULL(59)

#define OP_L3_ONLY BIT(16)
#define OP_ENABLE BIT(17)
#define OP_VALID BIT(18)
#define OP_COUNT_OPS BIT(19)
#define OP_LATENCY_FILTER BIT_ULL(63)
#define OP_LATENCY_THRESHOLD BITS(62, 59) /* in steps of 128 cycles, from 128 */

#define DATA3_LOAD BIT(0)
#define DATA3_STORE BIT(1)
#define DATA3_L1_MISS BIT(7)
#define DATA3_NO_NEW_REQUEST BIT(16)
#define DATA3_LINEAR_VALID BIT(17)
#define DATA3_PHYSICAL_VALID BIT(18)
#define DATA3_L2_MISS BIT(20)

#define SOURCE_CACHE 2
#define SOURCE_DRAM 3

/* No two times are equal, so a driver that takes the wrong field gets a wrong value. */
#define FETCH_CYCLES 7
#define COMPLETION_TO_RETIREMENT 3
#define TAG_TO_RETIREMENT 20 /* a miss adds its own latency */

/* A field that is not valid for the sampled op holds one of these, and never a harmless 0. */
#define INVALID_SOURCE 7
#define INVALID_MISS_LATENCY 17
#define INVALID_TLB_LATENCY 29

#define CONTROL_OFFSET_VALID BIT(8)

/* Where a load finds its data depends on the number of its cache line, modulo four. */
static const struct load {
	uint32_t data3;
	uint16_t miss_latency;
	uint8_t source;
} loads[] = {
	{ 0, INVALID_MISS_LATENCY, INVALID_SOURCE },
	{ DATA3_L1_MISS, 14, INVALID_SOURCE },
	{ DATA3_L1_MISS | DATA3_L2_MISS, 300, SOURCE_DRAM },
	{ DATA3_L1_MISS | DATA3_L2_MISS | DATA3_NO_NEW_REQUEST, 200, SOURCE_CACHE },
};

static const uint64_t enable_bit[UNITS] = { FETCH_ENABLE, OP_ENABLE };
static const uint64_t valid_bit[UNITS] = { FETCH_VALID, OP_VALID };

static bool exists(const struct pmu *pmu, uint32_t reg)
{
	uint64_t can = pmu->chip->capabilities;

	return reg <= CONTROL || (reg == BRANCH_TARGET && (can & CAN_BRANCH_TARGET)) ||
	       (reg == FETCH_EXTENDED && (can & CAN_FETCH_EXTENDED)) ||
	       (reg == OP_DATA4 && (can & CAN_OP_DATA4));
}

static uint64_t control_bits(const struct pmu *pmu, enum unit unit)
{
	uint64_t can = pmu->chip->capabilities;

	if (unit == FETCH)
		return BITS(58, 0) | (can & CAN_FILTER_L3 ? BITS(61, 59) : 0);
	return BITS(15, 0) | OP_ENABLE | OP_VALID | (can & CAN_COUNT_OPS ? OP_COUNT_OPS : 0) |
	       (can & CAN_LONG_PERIOD ? BITS(26, 20) : 0) |
	       (can & CAN_ACCESS_OP_COUNT ? BITS(58, 32) : 0) |
	       (can & CAN_FILTER_L3 ? OP_L3_ONLY : 0) |
	       (can & CAN_FILTER_LATENCY ? OP_LATENCY_FILTER | OP_LATENCY_THRESHOLD : 0);
}

static uint32_t period(enum unit unit, uint64_t control)
{
	return extract64(control, 0, 16) << 4 | (unit == OP ? control & BITS(26, 20) : 0);
}

static uint64_t read_control(const struct pmu *pmu, enum unit unit)
{
	uint64_t control = pmu->amd.ibs.control[unit];
	uint32_t count = pmu->counter[IBS_BASE + unit].value + period(unit, control);

	if (unit == FETCH)
		return deposit64(control, 16, 16, count >> 4);
	return deposit64(control, 32, 27, count) & control_bits(pmu, OP);
}

static bool write_control(struct pmu *pmu, enum unit unit, uint64_t value)
{
	uint32_t count = unit == FETCH ? extract64(value, 16, 16) << 4 : extract64(value, 32, 27);
	uint32_t length = period(unit, value);

	if (!store_valid(&pmu->amd.ibs.control[unit], value, control_bits(pmu, unit)))
		return false;
	pmu->counter[IBS_BASE + unit].value = (uint32_t)(MIN(count, length - 1) - length);
	return true;
}

bool ibs_read(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	uint32_t reg = msr - FIRST_MSR;

	if (!exists(pmu, reg))
		return false;
	if (reg == FETCH_CONTROL || reg == OP_CONTROL)
		*value = read_control(pmu, reg == OP_CONTROL);
	else if (reg == CONTROL)
		*value = CONTROL_OFFSET_VALID | IBS_LVT_OFFSET;
	else
		*value = pmu->amd.ibs.data[reg];
	return true;
}

bool ibs_write(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	uint32_t reg = msr - FIRST_MSR;

	if (!exists(pmu, reg) || reg == CONTROL)
		return false;
	if (reg == FETCH_CONTROL || reg == OP_CONTROL)
		return write_control(pmu, reg == OP_CONTROL, value);
	pmu->amd.ibs.data[reg] = value;
	return true;
}

void ibs_configure(struct pmu *pmu)
{
	static const uint64_t rests[UNITS] = { FETCH_VALID | FETCH_L3_ONLY, OP_VALID };

	for (enum unit unit = 0; unit < UNITS; unit++) {
		uint64_t control = pmu->amd.ibs.control[unit];
		struct setting *setting = &pmu->counter[IBS_BASE + unit].setting;

		/* It rests while a sample waits to be read. No fetch ever misses the L3 cache. */
		if (!(control & enable_bit[unit]) || !period(unit, control) ||
		    (control & rests[unit]))
			continue;
		setting->contexts[pmu->thread] = IN_KERNEL | IN_USER;
		setting->rate = unit == FETCH || (control & OP_COUNT_OPS) ? RATE_INSNS :
									    RATE_CYCLES;
		setting->width = 32;
		setting->precise = true;
		setting->unscaled = true;
	}
}

void ibs_overflow(struct pmu *pmu, unsigned int index)
{
	enum unit unit = index - IBS_BASE;
	uint64_t *control = &pmu->amd.ibs.control[unit];

	*control |= valid_bit[unit];
	/* The fetch count stops at the period; the op count starts over. */
	pmu->counter[index].value = unit == FETCH ? 0 : (uint32_t)-period(unit, *control);
	pmu->captures |= BIT_ULL(index);
}

static bool translate(const struct pmu *pmu, uint64_t address, uint64_t *physical)
{
	hwaddr page = cpu_get_phys_page_debug(env_cpu(pmu->env), address & TARGET_PAGE_MASK);

	if (page == (hwaddr)-1)
		return false;
	*physical = page | (address & ~TARGET_PAGE_MASK);
	return true;
}

static void capture_fetch(struct pmu *pmu, const struct retirement *insn)
{
	struct ibs_registers *regs = &pmu->amd.ibs;

	regs->control[FETCH] = deposit64(regs->control[FETCH], 32, 16, FETCH_CYCLES);
	regs->control[FETCH] |= FETCH_COMPLETE;
	regs->control[FETCH] &= ~FETCH_PHYSICAL_VALID;
	regs->data[FETCH_LINEAR] = insn->ip;
	if (translate(pmu, insn->ip, &regs->data[FETCH_PHYSICAL]))
		regs->control[FETCH] |= FETCH_PHYSICAL_VALID;
}

/* Erratum 1293 is in family 19h up to model 0xf, which is Zen 3 for servers. */
static bool has_erratum_1293(const struct pmu *pmu)
{
	return (pmu->env->cpuid_version & BITS(27, 8)) == 0xa00f00;
}

static void capture_op(struct pmu *pmu, const struct retirement *insn)
{
	const struct load *load = &loads[insn->access & LAB_LOAD ? insn->address / 64 % 4 : 0];
	uint64_t waited = load->data3 & DATA3_L1_MISS ? load->miss_latency : 0;
	uint64_t *data = pmu->amd.ibs.data;

	data[OP_RIP] = insn->ip;
	data[OP_DATA] = (TAG_TO_RETIREMENT + waited) << 16 | COMPLETION_TO_RETIREMENT;
	data[OP_DATA2] = load->source;
	if ((load->data3 & DATA3_NO_NEW_REQUEST) && has_erratum_1293(pmu))
		data[OP_DATA2] = INVALID_SOURCE;
	data[OP_DATA3] = load->data3 | (uint64_t)load->miss_latency << 32 |
			 (uint64_t)INVALID_TLB_LATENCY << 48;
	if (!insn->access)
		return;
	data[OP_DATA3] |= DATA3_LINEAR_VALID | (insn->access & LAB_LOAD ? DATA3_LOAD : 0) |
			  (insn->access & LAB_STORE ? DATA3_STORE : 0);
	data[DATA_LINEAR] = insn->address;
	if (translate(pmu, insn->address, &data[DATA_PHYSICAL]))
		data[OP_DATA3] |= DATA3_PHYSICAL_VALID;
}

static bool op_passes_filters(const struct ibs_registers *regs)
{
	uint64_t control = regs->control[OP], data3 = regs->data[OP_DATA3];
	uint64_t threshold = 128 * (extract64(control, 59, 4) + 1);

	if ((control & OP_L3_ONLY) && regs->data[OP_DATA2] != SOURCE_DRAM)
		return false;
	return !(control & OP_LATENCY_FILTER) ||
	       ((data3 & DATA3_L1_MISS) && extract64(data3, 32, 16) > threshold);
}

void ibs_capture(struct pmu *pmu, uint64_t counters, const struct retirement *insn)
{
	if (counters & BIT_ULL(IBS_BASE + FETCH)) {
		capture_fetch(pmu, insn);
		pmu_raise(pmu, LINE_IBS);
	}
	if (!(counters & BIT_ULL(IBS_BASE + OP)))
		return;
	capture_op(pmu, insn);
	if (op_passes_filters(&pmu->amd.ibs)) {
		pmu_raise(pmu, LINE_IBS);
	} else {
		/* The op is dropped without an interrupt, and the next period begins. */
		pmu->amd.ibs.control[OP] &= ~OP_VALID;
		pmu_configure(pmu->core);
	}
}
