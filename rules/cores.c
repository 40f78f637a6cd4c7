// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Looking things up in a core's description. */
#include "cores.h"
#include "registers.h"
#include "rules.h"

const struct bpmu_generic_code *bpmu_core_generic(const struct bpmu_core *core, unsigned int event)
{
	const struct bpmu_generic_code *code;
	unsigned int list;

	for (list = 0; list < BPMU_MAX_GENERIC_LISTS && core->generic[list]; list++)
		for (code = core->generic[list]; code->event; code++)
			if (code->event == event)
				return code;
	return NULL;
}

const struct bpmu_extra_use *bpmu_core_extra(const struct bpmu_core *core, u64 config)
{
	const struct bpmu_extra_use *extra;
	u64 code = config & SELECT_CODE;

	for (extra = core->extras; code && extra && extra->extra_reg; extra++)
		if (extra->code[0] == code || extra->code[1] == code)
			return extra;
	return NULL;
}

bool bpmu_is_load_latency(const struct bpmu_core *core, u64 config)
{
	const struct bpmu_extra_use *extra = bpmu_core_extra(core, config);

	return extra && extra->extra_reg == BPMU_EXTRA_LATENCY;
}

/* Returns @entry if it is a constraint, else the list that follows it, or NULL at the very end. */
static const struct bpmu_constraint *follow(const struct bpmu_constraint *entry)
{
	return !entry || entry->last ? entry : entry->then;
}

const struct bpmu_constraint *bpmu_find_constraint(const struct bpmu_constraint *list, u64 config)
{
	const struct bpmu_constraint *constraint;
	unsigned int event = config & SELECT_EVENT;

	for (constraint = follow(list); constraint; constraint = follow(constraint + 1))
		if (event >= constraint->first && event <= constraint->last &&
		    (config & constraint->mask) == constraint->bits)
			return constraint;
	return NULL;
}

u64 bpmu_core_scarce(const struct bpmu_core *core)
{
	const struct bpmu_constraint *constraint;
	u64 scarce = core->scarce;

	for (constraint = follow(core->constraints); constraint;
	     constraint = follow(constraint + 1))
		if (hweight16(constraint->counters) <= 2)
			scarce |= constraint->counters;
	return scarce;
}
