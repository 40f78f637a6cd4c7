// SPDX-License-Identifier: GPL-2.0
/* The Pentium 4's registers and their wiring, as on model 3. */
#include "qemu/osdep.h"

#include "netburst.h"

#define COUNTER 0x300
#define CCCR 0x360
#define REPLAY_ENABLE 0x3f1
#define REPLAY_MATRIX 0x3f2

#define CCCR_BITS (BITS(27, 12) | CCCR_CASCADE | CCCR_OVERFLOW)
#define ESCR_BITS BITS(30, 0)
#define REPLAY_ENABLE_BITS (BITS(12, 0) | BITS(16, 15) | BITS(26, 24))

#define RDPMC_FAST BIT(31)

/* The unit behind each CCCR select value, for each group of counters. */
static const uint16_t wiring[4][8] = {
	{ BPU, IS, MOB, ITLB, PMH, IX, FSB, BSU },
	{ MS, TC, TBPU },
	{ FLAME, FIRM, SAAT, U2L, 0, DAC },
	{ 0, ALF, RAT, SSU, CRU01, CRU23, CRU45 },
};

/* Whose overflow starts a counter through CCCR_EXTENDED_CASCADE; 0 where that bit is reserved. */
static const uint8_t extended_partner[MAX_GENERAL] = { [12] = 16, [15] = 17, [16] = 17, [17] = 16 };

static struct pmu *owner_of(const struct pmu *pmu)
{
	return pmu->core->thread[0];
}

static bool is_escr(uint32_t msr)
{
	for (size_t group = 0; group < ARRAY_SIZE(wiring); group++) {
		for (size_t select = 0; select < ARRAY_SIZE(wiring[0]); select++) {
			if (wiring[group][select] == (msr & ~1))
				return msr != SSU + 1;
		}
	}
	return false;
}

/* The address of the ESCR that a counter's CCCR selects, or 0 if that wire leads nowhere. */
uint32_t netburst_escr_of(const struct netburst_registers *regs, unsigned int index)
{
	uint32_t unit = wiring[MIN(index / 4, 3)][extract32(regs->cccr[index], 13, 3)];
	bool odd = index < 16 ? index & 2 : index & 1;

	return unit && !(unit == SSU && odd) ? unit + odd : 0;
}

bool netburst_running(const struct netburst_registers *regs, unsigned int index)
{
	unsigned int partner = index < 16 ? index ^ 2 : index - 2;
	uint32_t cccr = regs->cccr[index];

	if ((cccr & CCCR_CASCADE) && (regs->cccr[partner] & CCCR_OVERFLOW))
		return true;
	if ((cccr & CCCR_EXTENDED_CASCADE) && (regs->cccr[extended_partner[index]] & CCCR_OVERFLOW))
		return true;
	return cccr & CCCR_ENABLE;
}

/* The running counters that select an ESCR. */
uint32_t netburst_counters_fed(const struct netburst_registers *regs, uint32_t escr)
{
	uint32_t counters = 0;

	for (unsigned int index = 0; index < MAX_GENERAL; index++) {
		if (netburst_running(regs, index) && netburst_escr_of(regs, index) == escr)
			counters |= BIT(index);
	}
	return counters;
}

static bool netburst_read(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	const struct netburst_registers *regs = &owner_of(pmu)->netburst;
	unsigned int index;

	if (in_bank(msr, COUNTER, 1, pmu->chip->general, &index))
		*value = owner_of(pmu)->counter[index].value;
	else if (in_bank(msr, CCCR, 1, pmu->chip->general, &index))
		*value = regs->cccr[index];
	else if (is_escr(msr))
		*value = ESCR(regs, msr);
	else if (msr == REPLAY_ENABLE)
		*value = regs->replay_enable;
	else if (msr == REPLAY_MATRIX)
		*value = regs->replay_matrix;
	else
		return false;
	return true;
}

/* Call when @msr is about to change what @counters do. */
static void check_takeover(struct pmu *pmu, uint32_t msr, uint32_t counters)
{
	const struct netburst_registers *regs = &owner_of(pmu)->netburst;

	for_each_bit(index, counters) {
		owner_of(pmu)->counter[index].reported = NULL;
		if (faults.firmware_counters & BIT_ULL(index))
			check_firmware_counter(pmu, index);
		else if (netburst_running(regs, index) && regs->cccr_writer[index] != pmu->thread)
			violation(pmu, "sibling-register: MSR %#x serves the sibling's counter %u",
				  msr, (unsigned int)index);
	}
}

static bool netburst_write(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	struct netburst_registers *regs = &owner_of(pmu)->netburst;
	unsigned int index;

	if (in_bank(msr, COUNTER, 1, pmu->chip->general, &index)) {
		check_takeover(pmu, msr, BIT(index));
		owner_of(pmu)->counter[index].value = value & width_mask(pmu);
	} else if (in_bank(msr, CCCR, 1, pmu->chip->general, &index)) {
		if (value & ~(CCCR_BITS | (extended_partner[index] ? CCCR_EXTENDED_CASCADE : 0)))
			return false;
		if (value != regs->cccr[index]) {
			check_takeover(pmu, msr, BIT(index));
			regs->cccr_writer[index] = pmu->thread;
		}
		regs->cccr[index] = value;
	} else if (is_escr(msr)) {
		if (value & ~ESCR_BITS)
			return false;
		if (value != ESCR(regs, msr))
			check_takeover(pmu, msr, netburst_counters_fed(regs, msr));
		ESCR(regs, msr) = value;
	} else if (msr == REPLAY_ENABLE) {
		return store_valid(&regs->replay_enable, value, REPLAY_ENABLE_BITS);
	} else {
		return msr == REPLAY_MATRIX && store_valid(&regs->replay_matrix, value, BITS(4, 0));
	}
	return true;
}

static bool netburst_rdpmc(struct pmu *pmu, uint32_t index, uint64_t *value)
{
	unsigned int n;

	if (!in_bank(index & ~RDPMC_FAST, 0, 1, pmu->chip->general, &n))
		return false;
	*value = extract64(owner_of(pmu)->counter[n].value, 0, index & RDPMC_FAST ? 32 : 64);
	return true;
}

static void netburst_reset(struct pmu *pmu)
{
	pmu->netburst = (struct netburst_registers){};
	/* The firmware's ESCR is blank: only its hold on the counter is modelled. */
	for_each_bit(held, faults.firmware_counters)
		pmu->netburst.cccr[held] = CCCR_ENABLE | CCCR_ACTIVE_THREAD | 1 << 13;
}

static bool netburst_overflow(struct pmu *pmu, unsigned int index)
{
	pmu->netburst.cccr[index] |= CCCR_OVERFLOW;
	return true;
}

/* The interrupt lasts as long as the flag, whether or not the counter still runs. */
static bool netburst_asserted(const struct pmu *pmu)
{
	const struct netburst_registers *regs = &owner_of(pmu)->netburst;
	uint32_t both = CCCR_OVERFLOW | CCCR_INTERRUPT(pmu->thread);

	for (unsigned int index = 0; index < MAX_GENERAL; index++) {
		if ((regs->cccr[index] & both) == both)
			return true;
	}
	return false;
}

const struct family netburst_family = {
	.reset = netburst_reset,
	.rdpmc = netburst_rdpmc,
	.read = netburst_read,
	.write = netburst_write,
	.configure = netburst_configure,
	.overflow = netburst_overflow,
	.asserted = netburst_asserted,
};
