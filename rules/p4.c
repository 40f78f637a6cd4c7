// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The Pentium 4. An event is chosen in an ESCR of its unit, and a counter's CCCR selects one of the
 * ESCRs that are wired to it. With Hyper-Threading, thread 0 gets the even ESCRs and their
 * counters, and thread 1 the odd ones.
 */
#include "cpus.h"
#include "family.h"

#define REPLAY_METRICS 0x18607ULL
#define REPLAY_MATRIX 0x13ULL

#define EVENT_REPLAY 0x09

#define E(event) BIT_ULL(event)

static const u32 block_counters[P4_NR_BLOCKS] = { 0x0000f, 0x000f0, 0x00f00, 0x3f000 };

static const struct unit {
	u8 block;
	u8 select;
	u64 per_thread; /* These events are known to tell the two threads apart. */
	u64 even_only, odd_only;
	u64 unsupported;
} units[P4_NR_UNITS] = {
	[BAREPMU_P4_BPU] = { 0, 0, .per_thread = E(0x03) },
	[BAREPMU_P4_IS] = { 0, 1, .per_thread = 0 },
	[BAREPMU_P4_MOB] = { 0, 2, .per_thread = E(0x03) },
	[BAREPMU_P4_ITLB] = { 0, 3, .per_thread = E(0x18) },
	[BAREPMU_P4_PMH] = { 0, 4, .per_thread = 0 },
	[BAREPMU_P4_IX] = { 0, 5, .per_thread = 0 },
	/* The manual gives four bus events a CCCR select that does not lead to their ESCRs. */
	[BAREPMU_P4_FSB] = { 0, 6, .per_thread = E(0x03) | E(0x13) | E(0x1a), .odd_only = E(0x1a),
			     .unsupported = E(0x04) | E(0x06) | E(0x08) | E(0x16) },
	[BAREPMU_P4_BSU] = { 0, 7, .per_thread = E(0x05) | E(0x06) | E(0x0c), .even_only = E(0x05),
			     .odd_only = E(0x06) },
	[BAREPMU_P4_MS] = { 1, 0, .per_thread = E(0x05) | E(0x09) },
	[BAREPMU_P4_TC] = { 1, 1, .per_thread = E(0x06) },
	[BAREPMU_P4_TBPU] = { 1, 2, .per_thread = E(0x04) | E(0x05) },
	[BAREPMU_P4_FLAME] = { 2, 0, .per_thread = 0 },
	[BAREPMU_P4_FIRM] = { 2, 1, .per_thread = 0 },
	[BAREPMU_P4_SAAT] = { 2, 2, .per_thread = E(0x04) | E(0x05) | E(0x08) },
	[BAREPMU_P4_U2L] = { 2, 3, .per_thread = 0 },
	[BAREPMU_P4_DAC] = { 2, 5, .per_thread = E(0x02) },
	[BAREPMU_P4_IQ] = { 3, 0, .per_thread = 0 },
	[BAREPMU_P4_ALF] = { 3, 1, .per_thread = E(0x01) },
	[BAREPMU_P4_RAT] = { 3, 2, .per_thread = E(0x02) },
	[BAREPMU_P4_SSU] = { 3, 3, .even_only = ~0ULL },
	[BAREPMU_P4_CRU01] = { 3, 4, .per_thread = E(0x01) | E(0x02) | E(0x03) | E(0x07) },
	[BAREPMU_P4_CRU23] = { 3, 5,
			       .per_thread = E(0x02) | E(0x03) | E(0x06) | E(0x07) | E(0x08) |
					     E(0x09) | E(0x0c) },
	[BAREPMU_P4_CRU45] = { 3, 6, .per_thread = 0 },
};

void bpmu_p4_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model)
{
	unsigned int thread;

	model->nr_classes = id->smt ? 2 : 1;
	model->siblings_interfere = true;
	model->shared_extra_regs = id->smt;
	for (thread = 0; thread < model->nr_classes; thread++) {
		struct bpmu_cpu_class *cpu_class = &model->classes[thread];

		cpu_class->core = model->part->cores[BAREPMU_CORE_MAIN];
		cpu_class->thread = (u8)thread;
		cpu_class->counters = id->cores[0].counters;
		if (id->smt)
			cpu_class->counters &= thread ? P4_ODD_COUNTERS : P4_EVEN_COUNTERS;
		/* The enable bit of counter 1 is reported to be faulty on some parts. */
		cpu_class->scarce = BIT(1);
	}
}

u64 bpmu_p4_followers(unsigned int counter)
{
	/* Counters 16 and 17 can be started, by 14 and 15, but start nothing. */
	if (counter >= 16)
		return 0;
	return BIT_ULL(counter ^ 2) | (counter >= 14 ? BIT_ULL(counter + 2) : 0);
}

bool bpmu_p4_has_unit(const struct bpmu_model *model, unsigned int unit)
{
	if (unit == BAREPMU_P4_IQ)
		return model->classes[0].core->quirks & QUIRK_IQ_ESCRS;
	return unit >= BAREPMU_P4_BPU && unit < P4_NR_UNITS;
}

static bool has_event(const struct bpmu_model *model, unsigned int unit, unsigned int event)
{
	if ((unit == BAREPMU_P4_CRU01 || unit == BAREPMU_P4_CRU23) &&
	    event == P4_EVENT_INSTR_COMPLETED)
		return model->classes[0].core->quirks & QUIRK_INSTR_COMPLETED;
	return !(units[unit].unsupported & E(event));
}

static u64 reserved_bits(const struct barepmu_code *code, bool replay)
{
	if (code->config & ~ESCR_FIELDS)
		return code->config & ~ESCR_FIELDS;
	if (code->extra[0] & ~CCCR_FILTERS)
		return code->extra[0] & ~CCCR_FILTERS;
	if (!replay)
		return code->extra[1] | code->extra[2];
	return (code->extra[1] & ~(REPLAY_METRICS | REPLAY_TAG_UOPS)) |
	       (code->extra[2] & ~REPLAY_MATRIX);
}

static void encode_registers(const struct bpmu_encode_args *args, struct bpmu_hw_event *hw)
{
	const struct barepmu_event *event = args->event;
	unsigned int thread = args->cpu_class->thread;
	u64 filters = args->code->extra[0];
	u64 modes = (event->flags & BAREPMU_EVENT_USER ? ESCR_T1_USER : 0) |
		    (event->flags & BAREPMU_EVENT_KERNEL ? ESCR_T1_KERNEL : 0);

	hw->select = args->code->config | (thread ? modes : modes << ESCR_T0_SHIFT);
	/* The other filter fields do nothing without compare. */
	hw->cccr = (u32)((u64)units[event->unit].select << CCCR_ESCR_SHIFT |
			 CCCR_ANY_THREAD_ACTIVE | (filters ? filters | CCCR_COMPARE : 0) |
			 (event->period ? CCCR_T0_INTERRUPT << thread : 0) |
			 (event->flags & BAREPMU_EVENT_CASCADE ? CCCR_CASCADE : 0));
}

bool bpmu_p4_encode(const struct bpmu_encode_args *args, struct bpmu_hw_event *hw,
		    struct bpmu_fault *fault)
{
	const struct barepmu_event *event = args->event;
	const struct barepmu_code *code = args->code;
	unsigned int number = (code->config >> ESCR_EVENT_SHIFT) & 0x3f;
	bool smt = args->model->features & BAREPMU_FEATURE_SMT;
	bool replay = event->unit == BAREPMU_P4_CRU23 && number == EVENT_REPLAY;
	u64 reserved = reserved_bits(code, replay);
	const struct unit *unit;

	if (reserved)
		return bpmu_reject(fault, BAREPMU_REASON_RESERVED_BITS, reserved);
	if (!bpmu_p4_has_unit(args->model, event->unit) ||
	    !has_event(args->model, event->unit, number))
		return bpmu_reject(fault, BAREPMU_REASON_UNSUPPORTED_EVENT, 0);
	if (bpmu_samples_precisely(event))
		return bpmu_reject(fault, BAREPMU_REASON_NO_PRECISE, 0);
	if (event->flags & BAREPMU_EVENT_CASCADE) {
		/* A counter's partner is on the other side, which would be the sibling's. */
		if (smt)
			return bpmu_reject(fault, BAREPMU_REASON_BAD_CASCADE, 0);
		hw->flags |= BPMU_NEED_CASCADE;
	}

	unit = &units[event->unit];
	hw->unit = (u8)event->unit;
	hw->block = unit->block;
	hw->counters &= block_counters[unit->block];
	if (unit->even_only & E(number))
		hw->counters &= P4_EVEN_COUNTERS;
	if (unit->odd_only & E(number))
		hw->counters &= P4_ODD_COUNTERS;
	if (smt && !(unit->per_thread & E(number)))
		hw->flags |= BPMU_NEED_PRIVILEGE;

	if (replay) {
		hw->extra_reg = BPMU_EXTRA_REPLAY;
		hw->variants = BIT(0);
		if (code->extra[1] | code->extra[2]) {
			hw->extra = code->extra[1] | REPLAY_TAG_UOPS | code->extra[2] << 32;
			hw->flags |= smt ? BPMU_NEED_CORE : 0;
		}
	}
	encode_registers(args, hw);
	return true;
}
