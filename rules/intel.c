// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Intel's architectural performance monitoring, and what each core adds to it. */
#include "intel.h"

#define CAP_PEBS_TRAP BIT_ULL(6)
#define CAP_PEBS_FORMAT(capabilities) (((capabilities) >> 8) & 0xf)
#define CAP_FULL_WIDTH BIT_ULL(13)
#define CAP_PEBS_BASELINE BIT_ULL(14)

#define ADAPTIVE_PEBS_FORMAT 4
#define LAST_PEBS_FORMAT 4

/* As many as the fixed-counter control has room for, and as make up BPMU_MAX_LIVE. */
#define USABLE_COUNTERS (GENMASK_ULL(15, 0) | GENMASK_ULL(39, 32))
#define SMALL_CORE_COUNTERS (GENMASK_ULL(5, 0) | GENMASK_ULL(34, 32))
#define HIDDEN_COUNTERS (GENMASK_ULL(7, 6) | BPMU_FIXED(3))
#define TSX_COUNTER BIT_ULL(3)
#define CHECKPOINT_COUNTER BIT_ULL(2)

#define CODE_CYCLES 0x003c
#define CODE_INSTRUCTIONS 0x00c0
#define CODE_PREC_DIST 0x01c0
#define EVENT_UOPS_RETIRED 0xc2

#define MODEL_MEROM 0x0f
#define MODEL_SANDY_BRIDGE 0x2a
#define MODEL_SANDY_BRIDGE_EP 0x2d

void bpmu_intel_typical_id(struct bpmu_cpu_id *id)
{
	const struct bpmu_intel_typical *first = &bpmu_intel_core(id, BAREPMU_CORE_MAIN)->typical;
	unsigned int type;

	id->version = first->version;
	id->width = first->width;
	id->pebs = true;
	id->no_any_thread = first->version >= 5;
	id->tsx = CAP_PEBS_FORMAT(first->capabilities) >= 2;

	for (type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
		const struct bpmu_intel_core *table = bpmu_intel_core(id, type);
		struct bpmu_core_id *core = &id->cores[type];
		unsigned int general;

		if (!table)
			continue;
		general = id->smt ? table->typical.general : table->typical.general_without_smt;
		core->counters = (BIT_ULL(general) - 1) | (u64)table->typical.fixed
								  << BAREPMU_FIXED_BASE;
		core->capabilities = table->typical.capabilities;
		if (table->typical.version >= 6)
			core->select_bits = INTEL_SELECT_EQUAL | INTEL_SELECT_UMASK2;
	}
}

static u32 pebs_microcode(const struct bpmu_cpu_id *id)
{
	if (id->family == 6 && id->model == MODEL_SANDY_BRIDGE)
		return 0x28;
	if (id->family == 6 && id->model == MODEL_SANDY_BRIDGE_EP)
		return id->stepping <= 6 ? 0x618 : 0x70c;
	return 0;
}

static void describe_pebs(const struct bpmu_cpu_id *id, struct bpmu_model *model)
{
	u64 capabilities = id->cores[0].capabilities;
	unsigned int format = CAP_PEBS_FORMAT(capabilities);

	if (!id->pebs || id->version < 2 || (id->family == 6 && id->model == MODEL_MEROM))
		return;

	model->pebs_format = (u8)format;
	model->pebs_trap = capabilities & CAP_PEBS_TRAP;
	model->pebs_adaptive = format >= ADAPTIVE_PEBS_FORMAT && (capabilities & CAP_PEBS_BASELINE);
	model->pebs_microcode = pebs_microcode(id);

	if (format > LAST_PEBS_FORMAT) {
		model->pebs_refusal = BAREPMU_REASON_PEBS_FORMAT;
	} else if (id->microcode < model->pebs_microcode) {
		model->pebs_refusal = BAREPMU_REASON_MICROCODE;
	} else if (!(model->features & BAREPMU_FEATURE_UNGUARDED)) {
		/* Where perf cannot be kept out, it could take the debug store from under us. */
		model->pebs_refusal = BAREPMU_REASON_NONE;
		model->features |= BAREPMU_FEATURE_PEBS;
	}
}

/* @rule itself, or where its list goes on; NULL at the very end. */
static const struct bpmu_intel_rule *follow(const struct bpmu_intel_rule *rule)
{
	return rule->last ? rule : rule->then;
}

static void describe_class(const struct bpmu_cpu_id *id, unsigned int type,
			   struct bpmu_cpu_class *cpu_class)
{
	const struct bpmu_intel_core *table = bpmu_intel_core(id, type);
	const struct bpmu_intel_extra *extra;
	const struct bpmu_intel_rule *rule;

	if (!table)
		table = &bpmu_intel_architectural;
	cpu_class->intel = table;
	cpu_class->core_type = (u8)type;

	cpu_class->counters = id->cores[type].counters & USABLE_COUNTERS;
	if ((table->quirks & QUIRK_HIDDEN_COUNTERS) && cpu_class->counters == SMALL_CORE_COUNTERS &&
	    id->cores[BAREPMU_CORE_EFFICIENT].counters)
		cpu_class->counters |= HIDDEN_COUNTERS;
	if (id->version < 2)
		cpu_class->counters &= BPMU_GENERAL_COUNTERS;
	/* It could be had by making every transaction abort, which would change what is measured. */
	if (id->tsx_counter)
		cpu_class->counters &= ~TSX_COUNTER;

	cpu_class->select_bits = SELECT_CODE | SELECT_FILTERS | id->cores[type].select_bits;
	if (id->version >= 3 && !id->no_any_thread)
		cpu_class->select_bits |= SELECT_ANY_THREAD;
	if (id->tsx && type == BAREPMU_CORE_MAIN)
		cpu_class->select_bits |= INTEL_SELECT_IN_TX | INTEL_SELECT_CHECKPOINTED;

	for (rule = follow(table->rules); rule; rule = follow(rule + 1))
		if (hweight16(rule->counters) <= 2)
			cpu_class->scarce |= rule->counters;
	for (extra = table->extras; extra->extra_reg; extra++)
		cpu_class->extra_regs |= BIT(extra->extra_reg);
}

void bpmu_intel_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model)
{
	unsigned int type, quirks;

	model->family = BAREPMU_FAMILY_INTEL;
	if (id->version >= 2)
		model->features |= BAREPMU_FEATURE_GLOBAL_CONTROL;
	if (id->version >= 6)
		model->features |= BAREPMU_FEATURE_UNGUARDED;
	else if (!(id->cores[0].capabilities & CAP_FULL_WIDTH))
		model->write_width = 31;
	describe_pebs(id, model);

	for (type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
		if (id->cores[type].counters)
			describe_class(id, type, &model->classes[model->nr_classes++]);

	quirks = model->classes[0].intel->quirks;
	model->siblings_interfere = quirks & (QUIRK_NEHALEM | QUIRK_CORRUPTS);
	model->flush_selects = (quirks & QUIRK_NEHALEM) && id->version >= 2 &&
			       (model->classes[0].counters & 0xf) == 0xf;
	model->shared_extra_regs = id->smt && (quirks & QUIRK_NEHALEM);
	if (id->smt && (quirks & QUIRK_CORRUPTS) && model->nr_classes == 1) {
		model->classes[1] = model->classes[0];
		model->classes[1].thread = 1;
		model->nr_classes = 2;
	}
}

static const struct bpmu_intel_rule *find_rule(const struct bpmu_intel_rule *rule, u64 config)
{
	unsigned int event = config & SELECT_EVENT;

	for (rule = follow(rule); rule; rule = follow(rule + 1))
		if (event >= rule->first && event <= rule->last &&
		    (config & rule->mask) == rule->bits)
			return rule;
	return NULL;
}

/* The fixed counter that counts exactly what @config does on a general one, if any. */
static u64 fixed_twin(u64 config)
{
	switch (config & ~SELECT_ANY_THREAD) {
	case CODE_INSTRUCTIONS:
		return BPMU_FIXED(0);
	case CODE_CYCLES:
		return BPMU_FIXED(1);
	default:
		return 0;
	}
}

static bool choose_counters(const struct bpmu_request *request, u32 *flags,
			    struct bpmu_hw_event *hw, struct bpmu_fault *fault)
{
	u64 config = request->code->config, filters = config & ~(SELECT_CODE | SELECT_ANY_THREAD);
	const struct bpmu_intel_rule *rule = find_rule(request->cpu_class->intel->rules, config);
	unsigned int fixed = (config & SELECT_UMASK) >> 8;

	*flags = rule ? rule->flags : 0;
	if (*flags & RULE_FIXED_0) {
		fixed = 1;
	} else if (config & SELECT_EVENT) {
		hw->counters &= (rule ? rule->counters : BPMU_GENERAL_COUNTERS) |
				fixed_twin(config);
		return true;
	}

	if (filters)
		return bpmu_reject(fault, BAREPMU_REASON_RESERVED_BITS, filters);
	hw->counters &= fixed >= 1 && fixed <= 32 ? BPMU_FIXED(fixed - 1) : 0;
	return true;
}

static bool choose_extra_reg(const struct bpmu_request *request, struct bpmu_hw_event *hw,
			     struct bpmu_fault *fault)
{
	const struct barepmu_code *code = request->code;
	const struct bpmu_intel_extra *extra = request->cpu_class->intel->extras;
	u64 value = code->extra[0], name = code->config & SELECT_CODE;
	unsigned int variant;

	while (extra->extra_reg && (!name || (extra->code[0] != name && extra->code[1] != name)))
		extra++;
	if (!extra->extra_reg)
		return !value || bpmu_reject(fault, BAREPMU_REASON_RESERVED_BITS, value);

	variant = extra->code[1] == name;
	if (!(request->cpu_class->extra_regs & BIT(extra->extra_reg)))
		return bpmu_reject(fault, BAREPMU_REASON_UNSUPPORTED_EVENT, 0);
	if (!value)
		return bpmu_reject(fault, BAREPMU_REASON_NO_EXTRA, 0);
	if (value & ~extra->valid[variant])
		return bpmu_reject(fault, BAREPMU_REASON_RESERVED_BITS,
				   value & ~extra->valid[variant]);

	hw->extra_reg = extra->extra_reg;
	hw->extra = value;
	hw->variant = (u8)variant;
	hw->variants = (u8)(BIT(variant) | (value & ~extra->valid[!variant] ? 0 : BIT(!variant)));
	hw->flip = extra->code[0] ^ extra->code[1];
	if (request->model->shared_extra_regs)
		hw->flags |= BPMU_NEED_CORE;
	return true;
}

/* Cycles in which fewer than so many instructions or uops retire: all cycles, made precise. */
static bool is_cycles_alias(u64 config)
{
	u64 event = config & SELECT_EVENT;

	return (event == CODE_INSTRUCTIONS || event == EVENT_UOPS_RETIRED) &&
	       (config & (SELECT_INVERT | SELECT_EDGE)) == SELECT_INVERT && (config & SELECT_CMASK);
}

static u64 even_counters(const struct bpmu_request *request, u64 counters)
{
	const struct bpmu_intel_core *table = request->cpu_class->intel;

	if (table->dist == DIST_NONE)
		return 0;
	if (table->dist == DIST_PREC_DIST)
		return (request->code->config & SELECT_CODE) == CODE_PREC_DIST ? counters : 0;
	if (counters & BPMU_FIXED(0))
		return BPMU_FIXED(0);
	return table->dist == DIST_ANY ? counters : counters & BIT_ULL(0);
}

static bool arm_pebs(const struct bpmu_request *request, struct bpmu_hw_event *hw,
		     struct bpmu_fault *fault)
{
	const struct bpmu_model *model = request->model;
	const struct bpmu_intel_core *table = request->cpu_class->intel;
	u64 config = request->code->config;
	const struct bpmu_intel_rule *rule = find_rule(table->precise, config);

	if (model->pebs_refusal == BAREPMU_REASON_PEBS_FORMAT)
		return bpmu_reject(fault, BAREPMU_REASON_PEBS_FORMAT, model->pebs_format);
	if (model->pebs_refusal == BAREPMU_REASON_MICROCODE)
		return bpmu_reject(fault, BAREPMU_REASON_MICROCODE, model->pebs_microcode);
	if (model->pebs_refusal ||
	    (config & (SELECT_ANY_THREAD | INTEL_SELECT_IN_TX | INTEL_SELECT_CHECKPOINTED)))
		return bpmu_reject(fault, BAREPMU_REASON_NO_PRECISE, 0);

	if (rule) {
		hw->counters &= rule->counters | ~BPMU_GENERAL_COUNTERS;
		hw->traits |= rule->flags & RULE_TRAITS;
	}
	if (model->pebs_adaptive)
		hw->select |= INTEL_SELECT_ADAPTIVE;
	else if (rule && (!(config & SELECT_FILTERS) || is_cycles_alias(config)))
		hw->counters &= BPMU_GENERAL_COUNTERS;
	else
		hw->counters = 0;

	if (request->event->period && (request->event->flags & BAREPMU_EVENT_PRECISE_DIST)) {
		hw->counters = even_counters(request, hw->counters);
		if (table->quirks & QUIRK_DIST_128)
			hw->min_period = 128;
	}
	if (!hw->counters)
		return bpmu_reject(fault, BAREPMU_REASON_NO_PRECISE, 0);

	/* The interrupt comes from the buffer, once the record is in it. */
	hw->select &= ~SELECT_INTERRUPT;
	hw->flags |= BPMU_NEED_PEBS;
	return true;
}

bool bpmu_intel_encode(const struct bpmu_request *request, struct bpmu_hw_event *hw,
		       struct bpmu_fault *fault)
{
	const struct barepmu_code *code = request->code;
	u64 reserved = code->config & ~request->cpu_class->select_bits;
	bool smt = request->model->features & BAREPMU_FEATURE_SMT;
	u32 flags;

	if (!reserved)
		reserved = code->extra[1] | code->extra[2];
	if (reserved)
		return bpmu_reject(fault, BAREPMU_REASON_RESERVED_BITS, reserved);
	if (!choose_counters(request, &flags, hw, fault))
		return false;
	if (code->config & INTEL_SELECT_CHECKPOINTED) {
		/* The interrupt would abort the transaction, and that would undo the overflow. */
		if (request->event->period)
			return bpmu_reject(fault, BAREPMU_REASON_NO_SAMPLING, 0);
		hw->counters &= CHECKPOINT_COUNTER;
	}
	if (!hw->counters)
		return true;
	if (!choose_extra_reg(request, hw, fault))
		return false;

	hw->select = code->config | bpmu_select_modes(request->event);
	hw->traits = flags & RULE_TRAITS;
	if (flags & RULE_PERIOD_128)
		hw->min_period = 128;
	else if (request->cpu_class->intel->min_period)
		hw->min_period = request->cpu_class->intel->min_period;

	if (code->config & SELECT_ANY_THREAD)
		hw->flags |= BPMU_NEED_PRIVILEGE;
	if (smt && (flags & BPMU_TRAIT_PMU_ALONE))
		hw->flags |= BPMU_NEED_CORE;
	if (smt && (flags & RULE_CORRUPTS))
		hw->flags |= BPMU_NEED_SPLIT;

	if ((flags & RULE_PEBS_ONLY) || bpmu_samples_precisely(request->event))
		return arm_pebs(request, hw, fault);
	return true;
}
