// SPDX-License-Identifier: GPL-2.0
/*
 * PEBS: the CPU itself records the instruction that makes a counter overflow. In formats 0 to 6 it
 * writes the record to the debug store, through the current page tables.
 */
#include "qemu/osdep.h"

#include "pebs.h"

#include "hw/i386/x86.h"

#define SANDYBRIDGE_PEBS_MICROCODE 0x28

/* Offsets in the debug store area. */
#define DS_BUFFER 0x20
#define DS_INDEX 0x28
#define DS_RESET 0x40
#define DS_FIXED_RESET(format) ((format) >= 5 ? 0x140 : 0x80)

/* The optional groups of an adaptive record. */
#define GROUP_MEMORY BIT(0)
#define GROUP_REGISTERS BIT(1)
#define GROUP_XMM BIT(2)
#define GROUP_BRANCHES BIT(3)

#define SOURCE_UNKNOWN 0x0

struct buffer {
	uint64_t base, index, limit, threshold;
};

uint64_t pebs_enable_bits(const struct pmu *pmu)
{
	const struct chip *chip = pmu->chip;

	if (!(chip->flags & CHIP_PEBS))
		return 0;
	if (pebs_format(chip) == 0)
		return BIT(0);
	if (pebs_format(chip) >= 4)
		return chip->general | (uint64_t)chip->fixed << FIXED_BASE;
	return BITS(3, 0) | BITS(35, 32) | (chip->flags & CHIP_PRECISE_STORE ? BIT_ULL(63) : 0);
}

/* Nehalem, which has load latency before precise stores, numbers some of these events apart. */
static bool counts_at_retirement(const struct chip *chip, unsigned int event)
{
	if ((chip->flags & CHIP_LATENCY_ENABLE) && !(chip->flags & CHIP_PRECISE_STORE) &&
	    (event == 0x0b || event == 0x0c || event == 0x0f || event == 0xf7))
		return true;
	return event >= 0xc0 && event <= 0xd4;
}

const char *pebs_misuse(const struct pmu *pmu, unsigned int index)
{
	if (has_arch_pebs(pmu->chip))
		return arch_pebs_misuse(pmu, index);
	if (pebs_format(pmu->chip) >= 4)
		return NULL;
	if ((pmu->chip->flags & CHIP_PEBS_MICROCODE) &&
	    env_archcpu(pmu->env)->ucode_rev >> 32 < SANDYBRIDGE_PEBS_MICROCODE)
		return "pebs-microcode: PEBS is broken in this microcode";
	if (!counts_at_retirement(pmu->chip, pmu->intel.select[index] & 0xff))
		return "pebs-event: PEBS is armed for an event that is not counted at retirement";
	return NULL;
}

static bool transfer(struct pmu *pmu, uint64_t address, void *data, size_t size, bool write)
{
	if (!cpu_memory_rw_debug(env_cpu(pmu->env), address, data, size, write))
		return true;
	violation(pmu, "pebs-unmapped: the page tables in use in ring %u do not map %#" PRIx64,
		  pmu->env->hflags & HF_CPL_MASK, address);
	return false;
}

/* -icount lets only I/O instructions read the clock. */
uint64_t pebs_time_stamp(const struct pmu *pmu)
{
	CPUState *cpu = env_cpu(pmu->env);
	uint32_t can_do_io = cpu->can_do_io;
	uint64_t tsc;

	cpu->can_do_io = 1;
	tsc = cpu_get_tsc(pmu->env) + pmu->env->tsc_offset;
	cpu->can_do_io = can_do_io;
	return tsc;
}

static void put_registers(struct record *record, CPUX86State *env, const uint8_t order[8])
{
	put(record, cpu_compute_eflags(env));
	put(record, env->eip);
	for (int i = 0; i < 16; i++)
		put(record, env->regs[i < 8 ? order[i] : i]);
}

/* From format 4 on, the registers are in the order of their numbers. */
void pebs_put_registers(struct record *record, const struct pmu *pmu)
{
	static const uint8_t order[] = { R_EAX, R_ECX, R_EDX, R_EBX, R_ESP, R_EBP, R_ESI, R_EDI };

	put_registers(record, pmu->env, order);
}

static bool runs_auxiliary_event(const struct pmu *pmu)
{
	for_each_bit(index, pmu->counting & BITS(31, 0)) {
		if ((pmu->intel.select[index] & SELECT_CODE) == LOAD_LATENCY_AUXILIARY)
			return true;
	}
	return false;
}

/* Every access misses the TLB and hits the L2 cache, because cores differ in how they say that. */
uint64_t pebs_data_source(const struct pmu *pmu, const struct retirement *insn)
{
	const struct chip *chip = pmu->chip;

	if (!insn->access ||
	    ((chip->flags & CHIP_SOURCE_NEEDS_AUXILIARY) && !runs_auxiliary_event(pmu)))
		return SOURCE_UNKNOWN;
	return chip->data_source;
}

/* From Alder Lake on, bits 15:0 are the instruction's latency, and the load's moves to 47:32. */
uint64_t pebs_latencies(const struct pmu *pmu, uint64_t counters)
{
	for_each_bit(index, counters) {
		if (!intel_counts_latency(pmu, index))
			continue;
		if (pmu->chip->flags & CHIP_TWO_LATENCIES)
			return (uint64_t)LOAD_LATENCY << 32 | INSTRUCTION_LATENCY;
		return LOAD_LATENCY;
	}
	return 0;
}

static void build_fixed_layout(struct record *record, struct pmu *pmu, uint64_t counters,
			       const struct retirement *insn)
{
	static const uint8_t order[] = { R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP };
	unsigned int format = pebs_format(pmu->chip);

	put_registers(record, pmu->env, order);
	if (format >= 1) {
		/* Until format 3 this is a copy of the status, other counters' bits and all. */
		put(record, format >= 3 ? counters : pmu->intel.global_status);
		put(record, insn->address);
		put(record, pebs_data_source(pmu, insn));
		put(record, pebs_latencies(pmu, counters));
	}
	if (format >= 2) {
		put(record, insn->ip);
		put(record, 0);
	}
	if (format >= 3)
		put(record, pebs_time_stamp(pmu));
}

static uint64_t adaptive_groups(const struct pmu *pmu, uint64_t counters)
{
	for_each_bit(index, counters) {
		if (index < FIXED_BASE ? pmu->intel.select[index] & SELECT_ADAPTIVE :
					 fixed_control(pmu, index) & FIXED_ADAPTIVE)
			return pmu->intel.pebs_data;
	}
	return 0;
}

static void build_adaptive(struct record *record, struct pmu *pmu, uint64_t counters,
			   const struct retirement *insn)
{
	uint64_t groups = adaptive_groups(pmu, counters);
	bool timed = pmu->chip->capabilities & CAPABILITY_RETIRE_LATENCY;
	CPUX86State *env = pmu->env;

	put(record, groups | (timed ? (uint64_t)RETIRE_LATENCY << 32 : 0));
	put(record, insn->ip);
	put(record, counters);
	put(record, pebs_time_stamp(pmu));
	if (groups & GROUP_MEMORY) {
		put(record, insn->address);
		put(record, pebs_data_source(pmu, insn));
		put(record, pebs_latencies(pmu, counters));
		put(record, 0);
	}
	if (groups & GROUP_REGISTERS)
		pebs_put_registers(record, pmu);
	for (int i = 0; (groups & GROUP_XMM) && i < 32; i++)
		put(record, env->xmm_regs[i / 2].ZMM_Q(i % 2));
	for (uint64_t i = 0; (groups & GROUP_BRANCHES) && i < 3 * ((groups >> 24) + 1); i++)
		put(record, 0);
	record->word[0] |= (uint64_t)record->words * sizeof(uint64_t) << 48;
}

/* Returns false if the record is lost. */
static bool append(struct pmu *pmu, uint64_t counters, const struct retirement *insn)
{
	uint64_t area = pmu->intel.ds_area;
	struct buffer buffer;
	struct record record;
	size_t size;

	if (has_arch_pebs(pmu->chip))
		return arch_pebs_append(pmu, counters, insn);

	record.words = 0;
	if (pebs_format(pmu->chip) >= 4)
		build_adaptive(&record, pmu, counters, insn);
	else
		build_fixed_layout(&record, pmu, counters, insn);
	size = record.words * sizeof(uint64_t);

	if (!transfer(pmu, area + DS_BUFFER, &buffer, sizeof(buffer), false))
		return false;
	if (buffer.index < buffer.base || buffer.index + size > buffer.limit)
		return false;
	if (!transfer(pmu, buffer.index, record.word, size, true))
		return false;
	buffer.index += size;
	if (buffer.index >= buffer.threshold) {
		pmu->intel.global_status |= STATUS_PEBS_BUFFER;
		intel_interrupt(pmu, STATUS_PEBS_BUFFER);
	}
	return transfer(pmu, area + DS_INDEX, &buffer.index, sizeof(buffer.index), true);
}

/* Restarts the counter from its reset value. Returns whether it has already overflowed again. */
static bool reload(struct pmu *pmu, unsigned int index)
{
	uint64_t table = index < FIXED_BASE ? DS_RESET : DS_FIXED_RESET(pebs_format(pmu->chip));
	uint64_t *value = &pmu->counter[index].value;
	uint64_t reset;
	bool again;

	if (has_arch_pebs(pmu->chip))
		reset = reload_value(pmu, index);
	else if (!transfer(pmu, pmu->intel.ds_area + table + 8 * (index % FIXED_BASE), &reset,
			   sizeof(reset), false))
		return false;
	/* One instruction can be many events: those past the overflow are kept. */
	*value += reset & width_mask(pmu);
	again = *value > width_mask(pmu);
	*value &= width_mask(pmu);
	if (!again)
		pmu->intel.global_status &= ~BIT_ULL(index);
	return again;
}

/* A counter whose record is lost is not reloaded, and keeps its overflow bit. */
void pebs_capture(struct pmu *pmu, uint64_t counters, const struct retirement *insn)
{
	while (counters && append(pmu, counters, insn)) {
		for_each_bit(index, counters) {
			if (!reload(pmu, index))
				counters &= ~BIT_ULL(index);
		}
	}
}
