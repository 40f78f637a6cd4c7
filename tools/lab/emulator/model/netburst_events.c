// SPDX-License-Identifier: GPL-2.0
/* What a Pentium 4 counter counts: events, filtering and tagging. */
#include "qemu/osdep.h"

#include "netburst.h"

#define ESCR_PRIVILEGE BITS(3, 0)
#define ESCR_TAG_ENABLE BIT(4)
#define ESCR_TAG(escr) extract32(escr, 5, 4)
#define ESCR_MASK(escr) extract32(escr, 9, 16)
#define ESCR_EVENT(escr) extract32(escr, 25, 6)

#define CCCR_FILTER (CCCR_COMPARE | CCCR_COMPLEMENT | CCCR_THRESHOLD | CCCR_EDGE)
#define CCCR_EVERY_CYCLE (CCCR_COMPARE | CCCR_COMPLEMENT | CCCR_THRESHOLD)

#define REPLAY_TAG BIT(24)
#define REPLAY_L1_MISS BIT(0)
#define REPLAY_L2_MISS BIT(1)
#define REPLAY_TLB_MISS BIT(2)
#define REPLAY_BRANCH_MISS BITS(16, 15)
#define REPLAY_MOB BIT(9)
#define REPLAY_SPLIT BIT(10)

/* An event is its unit and its number. */
#define EVENT(unit, number) ((unit) << 8 | (number))

enum {
	GLOBAL_POWER_EVENTS = EVENT(FSB, 0x13),
	IOQ_ACTIVE_ENTRIES = EVENT(FSB, 0x1a),
	BSQ_ALLOCATION = EVENT(BSU, 0x05),
	BSQ_ACTIVE_ENTRIES = EVENT(BSU, 0x06),
	BSQ_CACHE_REFERENCE = EVENT(BSU, 0x0c),
	ITLB_REFERENCE = EVENT(ITLB, 0x18),
	RETIRED_BRANCH_TYPE = EVENT(TBPU, 0x04),
	RETIRED_MISPRED_BRANCH_TYPE = EVENT(TBPU, 0x05),
	UOPS_TYPE = EVENT(RAT, 0x02),
	UOPS_RETIRED = EVENT(CRU01, 0x01),
	INSTR_RETIRED = EVENT(CRU01, 0x02),
	MISPRED_BRANCH_RETIRED = EVENT(CRU01, 0x03),
	INSTR_COMPLETED_BY_MANUAL = EVENT(CRU01, 0x07),
	BRANCH_RETIRED = EVENT(CRU23, 0x06),
	INSTR_COMPLETED = EVENT(CRU23, 0x07),
	FRONT_END_EVENT = EVENT(CRU23, 0x08),
	REPLAY_EVENT = EVENT(CRU23, 0x09),
	EXECUTION_EVENT = EVENT(CRU23, 0x0c),
};

static const struct unit_events {
	uint16_t unit;
	uint8_t own[8]; /* events that are counted for each thread apart */
	uint8_t shared[10]; /* events that are counted for both or neither */
} units[] = {
	{ BPU, { 0x03 } },
	{ MOB, { 0x03 } },
	{ ITLB, { 0x18 } },
	{ PMH, {}, { 0x01 } },
	{ FSB, { 0x03, 0x04, 0x06, 0x08, 0x13, 0x16, 0x1a }, { 0x17 } },
	{ BSU, { 0x05, 0x06, 0x0c } },
	{ MS, { 0x05, 0x09 } },
	{ TC, { 0x06 }, { 0x01 } },
	{ TBPU, { 0x04, 0x05 } },
	{ FIRM, {}, { 0x02, 0x04, 0x08, 0x0a, 0x0c, 0x0e, 0x1a, 0x2e, 0x34 } },
	{ SAAT, { 0x04, 0x05, 0x08 } },
	{ DAC, { 0x02 }, { 0x05 } },
	{ ALF, { 0x01 } },
	{ RAT, { 0x02 } },
	{ CRU01, { 0x01, 0x02, 0x03, 0x07 } },
	{ CRU23, { 0x02, 0x03, 0x06, 0x07, 0x08, 0x09, 0x0c } },
};

enum scope {
	ABSENT,
	OWN,
	SHARED
};

static unsigned int event_at(const struct netburst_registers *regs, uint32_t msr)
{
	return EVENT(msr & ~1, ESCR_EVENT(ESCR(regs, msr)));
}

static enum scope scope_at(const struct netburst_registers *regs, uint32_t msr)
{
	unsigned int event = event_at(regs, msr), number = event & 0xff;

	if (!number || (event == BSQ_ALLOCATION && msr % 2) ||
	    ((event == BSQ_ACTIVE_ENTRIES || event == IOQ_ACTIVE_ENTRIES) && msr % 2 == 0))
		return ABSENT;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (units[i].unit != (msr & ~1))
			continue;
		if (memchr(units[i].own, number, sizeof(units[i].own)))
			return OWN;
		if (memchr(units[i].shared, number, sizeof(units[i].shared)))
			return SHARED;
	}
	return ABSENT;
}

static unsigned int contexts_at(const struct netburst_registers *regs, uint32_t msr,
				unsigned int thread)
{
	uint32_t escr = ESCR(regs, msr);
	uint32_t bits = scope_at(regs, msr) == SHARED ? escr | escr >> 2 : escr >> (thread ? 0 : 2);

	return (bits & BIT(0) ? IN_USER : 0) | (bits & BIT(1) ? IN_KERNEL : 0);
}

static bool sets_tag(const struct netburst_registers *regs, uint32_t upstream, uint32_t msr)
{
	uint32_t escr = ESCR(regs, upstream);

	if (event_at(regs, msr) == FRONT_END_EVENT)
		return event_at(regs, upstream) == UOPS_TYPE && (ESCR_MASK(escr) & BITS(2, 1));
	return (escr & ESCR_TAG_ENABLE) && (ESCR_TAG(escr) & ESCR_MASK(ESCR(regs, msr)));
}

/*
 * Limits a front-end or execution event to where something tags for it, and returns what does.
 * A unit tags only while one of its counters runs.
 */
static uint64_t apply_tags(const struct netburst_registers *regs, uint32_t msr,
			   struct setting *setting)
{
	uint64_t tags = 0;

	for (unsigned int thread = 0; thread < MAX_THREADS; thread++) {
		unsigned int tagged = 0;

		for (uint32_t upstream = ESCR_FIRST; upstream < ESCR_FIRST + ESCRS; upstream++) {
			unsigned int contexts;

			if (!sets_tag(regs, upstream, msr) ||
			    !(netburst_counters_fed(regs, upstream) |
			      netburst_counters_fed(regs, upstream ^ 1)))
				continue;
			contexts = contexts_at(regs, upstream, thread) & setting->contexts[thread];
			if (contexts)
				tags |= ESCR(regs, upstream) & ~ESCR_PRIVILEGE;
			tagged |= contexts;
		}
		setting->contexts[thread] = tagged;
	}
	return tags;
}

static bool replay_tags(const struct netburst_registers *regs)
{
	uint64_t enable = regs->replay_enable, matrix = regs->replay_matrix;

	if (!(enable & REPLAY_TAG) || !(enable & BITS(23, 0)) || !matrix)
		return false;
	if (enable & REPLAY_MOB)
		return ESCR_EVENT(ESCR(regs, MOB)) == 0x03 ||
		       ESCR_EVENT(ESCR(regs, MOB + 1)) == 0x03;
	if ((enable & REPLAY_SPLIT) && (matrix & BIT(0)))
		return ESCR_EVENT(ESCR(regs, SAAT + 1)) == 0x04;
	if (enable & REPLAY_SPLIT)
		return ESCR_EVENT(ESCR(regs, SAAT)) == 0x05;
	return true;
}

static struct meaning replay_meaning(const struct netburst_registers *regs)
{
	uint64_t enable = regs->replay_enable;

	if (enable & REPLAY_L1_MISS)
		return (struct meaning){ LOAD_L1_MISSES, MOST };
	if (enable & REPLAY_L2_MISS)
		return (struct meaning){ LOAD_L3_MISSES, MOST };
	if (enable & REPLAY_TLB_MISS)
		return (struct meaning){ regs->replay_matrix & BIT(0) ? LOAD_WALKS : STORE_WALKS,
					 MOST };
	if (enable & REPLAY_BRANCH_MISS)
		return (struct meaning){ BRANCH_MISSES, MOST };
	return (struct meaning){ UNLISTED, PART };
}

/* The mask bits are those of Linux's asm/perf_event_p4.h. The second level is the last. */
static struct meaning meaning_of(const struct netburst_registers *regs, unsigned int event,
				 unsigned int mask)
{
	switch (event) {
	case INSTR_RETIRED:
	case INSTR_COMPLETED:
		/* No instruction is bogus or tagged, so those mask bits add nothing. */
		return (struct meaning){ mask & 1 ? INSTRUCTIONS : NEVER, ALL };
	case UOPS_RETIRED:
		return (struct meaning){ RETIRING_SLOTS, mask & 1 ? MOST : PART };
	case GLOBAL_POWER_EVENTS:
		return (struct meaning){ CYCLES, mask == 0x1 ? ALL : PART };
	case BRANCH_RETIRED:
		/* Bits 1 and 3 are the mispredicted branches. */
		return (struct meaning){ mask & 0x5 ? BRANCHES : BRANCH_MISSES,
					 mask == 0xf ? ALL : PART };
	case RETIRED_BRANCH_TYPE:
		return (struct meaning){ BRANCHES, mask == 0x1e ? ALL : PART };
	case RETIRED_MISPRED_BRANCH_TYPE:
		return (struct meaning){ BRANCH_MISSES, mask == 0x1e ? ALL : PART };
	case MISPRED_BRANCH_RETIRED:
		return (struct meaning){ BRANCH_MISSES, mask == 0x1 ? ALL : PART };
	case BSQ_CACHE_REFERENCE:
		/* The low six bits are hits, and the others misses. */
		return (struct meaning){ mask & 0x3f ? L2_MISSES : L3_MISSES, MOST };
	case ITLB_REFERENCE:
		return (struct meaning){ mask & 1 ? FETCHES : FETCH_WALKS, MOST };
	case REPLAY_EVENT:
		return replay_meaning(regs);
	default:
		return (struct meaning){ UNLISTED, PART };
	}
}

/* A cycle passes with more events than the threshold, where a cmask asks for as many. */
static struct filter filter_of(uint32_t bits)
{
	return (struct filter){
		.cmask = bits ? extract32(bits, 20, 4) + 1 : 0,
		.invert = bits & CCCR_COMPLEMENT,
		.edge = bits & CCCR_EDGE,
	};
}

static void choose_rate(const struct netburst_registers *regs, uint32_t msr, uint32_t cccr,
			struct setting *setting)
{
	uint64_t filter = cccr & CCCR_COMPARE ? cccr & CCCR_FILTER : 0;
	unsigned int number = event_at(regs, msr), mask = ESCR_MASK(ESCR(regs, msr));
	struct event event = {
		.meaning = meaning_of(regs, number, mask),
		.filter = filter_of(filter),
		.code = filter << 32 | setting->code,
		.extra = msr & ~1,
	};

	if (filter == CCCR_EVERY_CYCLE) {
		setting->rate = RATE_CYCLES;
		return;
	}
	if (!mask || number == INSTR_COMPLETED_BY_MANUAL)
		return;

	if (number == FRONT_END_EVENT || number == EXECUTION_EVENT) {
		event.extra += apply_tags(regs, msr, setting);
	} else if (number == REPLAY_EVENT) {
		if (!replay_tags(regs))
			return;
		event.extra += regs->replay_matrix << 32 | (regs->replay_enable & BITS(23, 0));
	}
	setting->rate = rate_of(&event);
	if (number == INSTR_RETIRED && (mask & 1) && !filter)
		setting->rate.per[TALLY_FLDCW] = RATE_ONE;
}

/* Whether the event was put in the unit's other ESCR, which is not wired to this counter. */
static bool in_other_escr(const struct netburst_registers *regs, uint32_t msr)
{
	uint32_t other = ESCR(regs, msr ^ 1);

	return !ESCR(regs, msr) && (other & ESCR_PRIVILEGE) && !(other & ESCR_TAG_ENABLE) &&
	       event_at(regs, msr ^ 1) != UOPS_TYPE && (msr & ~1) != MOB && (msr & ~1) != SAAT &&
	       !netburst_counters_fed(regs, msr ^ 1);
}

static void configure_counter(struct pmu *pmu, unsigned int index, struct setting *setting)
{
	const struct netburst_registers *regs = &pmu->netburst;
	uint32_t cccr = regs->cccr[index], msr = netburst_escr_of(regs, index);
	unsigned int active = extract32(cccr, 16, 2);

	if (!msr || in_other_escr(regs, msr)) {
		/* In user mode only: the kernel may be half-way through setting it up. */
		setting->contexts[regs->cccr_writer[index]] = IN_USER;
		setting->misuse = "escr-wiring: the CCCR does not select the ESCR of its event";
		return;
	}

	setting->code = ESCR(regs, msr) & ~ESCR_PRIVILEGE;
	for (unsigned int thread = 0; thread < pmu->core->threads; thread++)
		setting->contexts[thread] = contexts_at(regs, msr, thread);
	setting->interrupts = cccr & (CCCR_INTERRUPT(0) | CCCR_INTERRUPT(1));

	if (setting->code && scope_at(regs, msr) == ABSENT)
		setting->misuse = "escr-wiring: the selected ESCR has no such event";
	else if (cccr & CCCR_FORCE_OVERFLOW)
		setting->misuse = "not-modelled: forced overflow";
	else if (active == 3 || active == pmu->core->threads)
		choose_rate(regs, msr, cccr, setting);
}

void netburst_configure(struct pmu *pmu)
{
	const struct netburst_registers *regs = &pmu->netburst;
	bool cascading = false;

	if (pmu->thread)
		return;
	for (unsigned int index = 0; index < MAX_GENERAL; index++) {
		if (netburst_running(regs, index))
			configure_counter(pmu, index, &pmu->counter[index].setting);
		else if (regs->cccr[index] & (CCCR_CASCADE | CCCR_EXTENDED_CASCADE))
			cascading = true;
	}
	/* A waiting counter starts with the instruction after its partner's overflow. */
	for (unsigned int index = 0; index < MAX_GENERAL; index++)
		pmu->counter[index].setting.precise = cascading;
}
