// SPDX-License-Identifier: GPL-2.0
/* What an Intel counter counts, and the rules that its event must keep. */
#include "qemu/osdep.h"

#include "intel.h"

#define EVENT(select) ((select)&0xff)
#define UMASK(select) extract64(select, 8, 8)

#define PRECISE_STORE 0x02cd
#define PRECISE_STORE_ENABLE BIT_ULL(63)

const struct event_rule *intel_rule(const struct chip *chip, uint64_t select)
{
	static const struct event_rule ordinary = { .counters = 0xffff };

	for (const struct event_rule *rule = chip->rules; rule && rule->counters; rule++) {
		if (EVENT(select) < rule->first || EVENT(select) > rule->last)
			continue;
		if (rule->umask != ANY_UMASK && rule->umask != (int)UMASK(select))
			continue;
		if (!(rule->flags & RULE_FILTERED) || (select & SELECT_CMASK))
			return rule;
	}
	return &ordinary;
}

/* Where a counter counts its own thread, going by its registers alone. */
static unsigned int enabled_contexts(const struct pmu *pmu, unsigned int index)
{
	uint64_t control;

	if (!(pmu->intel.global_control & BIT_ULL(index)))
		return 0;
	if (index < FIXED_BASE) {
		control = pmu->intel.select[index];
		return control & SELECT_ENABLE ? select_contexts(control) : 0;
	}
	control = fixed_control(pmu, index);
	return (control & FIXED_USR ? IN_USER : 0) | (control & FIXED_OS ? IN_KERNEL : 0);
}

static uint64_t enabled_counters(const struct pmu *pmu)
{
	uint64_t present = general_counters(pmu) | (uint64_t)pmu->chip->fixed << FIXED_BASE;
	uint64_t counters = 0;

	for_each_bit(index, present & pmu->intel.global_control) {
		if (enabled_contexts(pmu, index))
			counters |= BIT_ULL(index);
	}
	return counters;
}

/* Whether PEBS is on for the counter, with the extra enable bit that some events have. */
static bool is_armed(const struct pmu *pmu, unsigned int index, const struct event_rule *rule)
{
	uint64_t needed = BIT_ULL(index);

	if (pmu->chip->flags & CHIP_LATENCY_ENABLE) {
		if (rule->flags & RULE_LATENCY)
			needed |= BIT_ULL(32 + index);
		else if ((pmu->intel.select[index] & 0xffff) == PRECISE_STORE)
			needed |= PRECISE_STORE_ENABLE;
	}
	return (pmu->intel.pebs_enable & needed) == needed;
}

bool intel_counts_latency(const struct pmu *pmu, unsigned int index)
{
	return index < FIXED_BASE &&
	       (intel_rule(pmu->chip, pmu->intel.select[index])->flags & RULE_LATENCY);
}

static struct rate general_rate(const struct pmu *pmu, unsigned int index,
				const struct event_rule *rule, uint64_t code)
{
	const struct core_events *core = pmu->chip->events;
	const struct intel_registers *regs = &pmu->intel;

	if (rule->flags & RULE_OFFCORE_0)
		return rate_of_offcore(core, code, regs->offcore[0]);
	/* The second offcore event is the same event as the first, whose rule comes just before. */
	if (rule->flags & RULE_OFFCORE_1)
		return rate_of_offcore(core,
				       deposit64(code, 0, 16, rule[-1].umask << 8 | rule[-1].first),
				       regs->offcore[1]);
	if (rule->flags & RULE_SNOOP)
		return rate_of_code(core, deposit64(code, 8, 8, 1), regs->snoop[rule->umask - 1]);
	if (rule->flags & RULE_FRONT_END)
		return rate_of_code(core, code, regs->front_end);
	if ((rule->flags & RULE_LATENCY) && is_armed(pmu, index, rule))
		return regs->latency_threshold < LOAD_LATENCY ? RATE_LOADS : RATE_NOTHING;
	if (rule->flags & RULE_LATENCY)
		return rate_of_code(core, code, regs->latency_threshold);
	return code ? rate_of_code(core, code, 0) : RATE_NOTHING;
}

/* Why the counter counts nothing, if so. */
static const char *find_impossibility(const struct pmu *pmu, unsigned int index,
				      const struct event_rule *rule)
{
	uint64_t select = pmu->intel.select[index];

	if (!EVENT(select) && UMASK(select))
		return "wrong-counter: a fixed counter's pseudo code is in an event select";
	if (!(rule->counters & BIT(index)))
		return "wrong-counter: this counter cannot count this event";
	if ((rule->flags & RULE_NEEDS_PEBS) && !is_armed(pmu, index, rule))
		return "needs-pebs: this event counts only with PEBS armed for it";
	if (index == 3 && faults.tsx_force_abort && (pmu->chip->flags & CHIP_TSX_MICROCODE) &&
	    !pmu->intel.tsx_force_abort)
		return "tsx-counter: the microcode uses counter 3 unless TSX_FORCE_ABORT is set";
	return NULL;
}

static bool corrupts_sibling(const struct pmu *pmu, unsigned int index)
{
	unsigned int event = EVENT(pmu->intel.select[index]);

	return (pmu->chip->flags & CHIP_SIBLING_CORRUPTION) && event >= 0xd0 && event <= 0xd3;
}

static const char *find_conflict(const struct pmu *pmu, unsigned int index,
				 const struct event_rule *rule)
{
	uint64_t others = enabled_counters(pmu) & ~BIT_ULL(index);
	const struct pmu *sibling = sibling_of(pmu);
	uint64_t siblings = sibling ? enabled_counters(sibling) & BITS(31, 0) : 0;

	if ((rule->flags & RULE_ALONE_IN_CORE) && others)
		return "not-alone: PREC_DIST counts beside another counter of its thread";
	if ((rule->flags & RULE_ALONE_IN_CORE) && siblings)
		return "not-alone: PREC_DIST counts beside a general counter of its sibling";
	if (rule->flags & RULE_ALONE) {
		for_each_bit(other, others & BITS(31, 0)) {
			if (!(rule->flags & RULE_LATENCY) ||
			    (pmu->intel.select[other] & SELECT_CODE) != LOAD_LATENCY_AUXILIARY)
				return "not-alone: a taken-alone event counts beside another";
		}
	}
	if (corrupts_sibling(pmu, index) && (siblings & BIT(index)))
		return "sibling-corruption: this event leaks into the sibling's counter";
	return NULL;
}

static void configure_general(struct pmu *pmu, unsigned int index, struct setting *setting)
{
	uint64_t select = pmu->intel.select[index];
	const struct event_rule *rule = intel_rule(pmu->chip, select);
	const struct pmu *sibling = sibling_of(pmu);

	setting->code = select & (SELECT_CODE | SELECT_EQUAL | SELECT_UMASK2);
	setting->interrupts = select & SELECT_INT;
	setting->misuse = find_impossibility(pmu, index, rule);
	if (setting->misuse)
		return;
	setting->rate = general_rate(pmu, index, rule, setting->code);
	setting->misuse = find_conflict(pmu, index, rule);
	if (sibling && corrupts_sibling(sibling, index))
		setting->contexts[sibling->thread] = enabled_contexts(sibling, index);
}

static void configure_fixed(struct pmu *pmu, unsigned int index, struct setting *setting)
{
	unsigned int n = index - FIXED_BASE;

	setting->code = (n + 1) << 8;
	setting->interrupts = fixed_control(pmu, index) & FIXED_INT;
	setting->rate = rate_of_code(pmu->chip->events, setting->code, 0);
}

/* From version 5 on the bit can be set, and does nothing. */
static bool counts_any_thread(const struct pmu *pmu, unsigned int index)
{
	if (pmu->chip->version >= 5 || !sibling_of(pmu))
		return false;
	if (index >= FIXED_BASE)
		return fixed_control(pmu, index) & FIXED_ANY_THREAD;
	return pmu->intel.select[index] & SELECT_ANY_THREAD;
}

void intel_configure(struct pmu *pmu)
{
	uint64_t armed = pmu->intel.pebs_enable;

	/* Before format 4, the upper half enables load latency, not fixed counters. */
	if (pebs_format(pmu->chip) < 4)
		armed &= BITS(31, 0);

	for_each_bit(index, enabled_counters(pmu)) {
		struct setting *setting = &pmu->counter[index].setting;

		if (index < FIXED_BASE)
			configure_general(pmu, index, setting);
		else
			configure_fixed(pmu, index, setting);

		setting->contexts[pmu->thread] = enabled_contexts(pmu, index);
		if (counts_any_thread(pmu, index))
			setting->contexts[!pmu->thread] = setting->contexts[pmu->thread];

		if (armed & BIT_ULL(index)) {
			const char *misuse = pebs_misuse(pmu, index);

			setting->precise = !misuse;
			setting->misuse = setting->misuse ?: misuse;
		}
	}
}
