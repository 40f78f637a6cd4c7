// SPDX-License-Identifier: GPL-2.0
/*
 * Architectural PEBS, which Panther Lake has in place of the debug store. Two registers describe a
 * buffer in physical memory, and each counter's CFG_C register says what its records hold.
 */
#include "qemu/osdep.h"

#include "pebs.h"

#include "exec/cpu-common.h"

/* IA32_PEBS_BASE holds the buffer's address, and the logarithm of its number of pages. */
#define BASE_ORDER BITS(3, 0)
#define BASE_ADDRESS BITS(51, 12)

/* IA32_PEBS_INDEX holds the offsets of the next record and of the threshold, in units of 16. */
#define INDEX_OFFSET BITS(26, 4)
#define INDEX_FULL BIT_ULL(31)
#define INDEX_ENABLE BIT_ULL(32)
#define INDEX_THRESHOLD BITS(58, 36)

/* A group has the same bit in CFG_C and in the header of a record. */
#define GROUP_REGISTERS BIT_ULL(61)
#define GROUP_MEMORY BIT_ULL(62)
#define MODELLED_GROUPS (GROUP_REGISTERS | GROUP_MEMORY)

#define HEADER_64_BIT BIT_ULL(30)
#define HEADER_CONTINUED BIT_ULL(31)
#define HEADER_BASIC BIT_ULL(63)

#define RETIRE_LATENCY_VALID BIT_ULL(16)

uint64_t arch_pebs_base_bits(const struct chip *chip)
{
	return has_arch_pebs(chip) ? BASE_ORDER | BASE_ADDRESS : 0;
}

uint64_t arch_pebs_index_bits(const struct chip *chip)
{
	return has_arch_pebs(chip) ? INDEX_OFFSET | INDEX_FULL | INDEX_ENABLE | INDEX_THRESHOLD : 0;
}

const char *arch_pebs_misuse(const struct pmu *pmu, unsigned int index)
{
	if (pmu->intel.config_c[index] & ~(CONFIG_C_PEBS | CONFIG_C_RELOAD | MODELLED_GROUPS))
		return "not-modelled: a PEBS record is to hold vectors, branches or counts";
	return NULL;
}

static void put_zeros(struct record *record, unsigned int words)
{
	while (words--)
		put(record, 0);
}

/* Starts a fragment, and returns its header for end_fragment(). */
static uint64_t *start_fragment(struct record *record, const struct pmu *pmu, uint64_t format)
{
	put(record, format | (pmu->env->hflags & HF_CS64_MASK ? HEADER_64_BIT : 0));
	put(record, 0);
	return &record->word[record->words - 2];
}

static void end_fragment(const struct record *record, uint64_t *header)
{
	*header |= (&record->word[record->words] - header) * sizeof(uint64_t);
}

/*
 * A record may come in several fragments, each with a header. The model moves the registers of
 * every other record to a second fragment, so that a reader has to cope with both forms.
 */
static void build(struct record *record, struct pmu *pmu, uint64_t counters,
		  const struct retirement *insn)
{
	uint64_t groups = 0, *header;
	bool split;

	for_each_bit(index, counters)
		groups |= pmu->intel.config_c[index] & MODELLED_GROUPS;
	split = (groups & GROUP_REGISTERS) && pmu->intel.records++ % 2;
	if (split)
		groups ^= GROUP_REGISTERS | HEADER_CONTINUED;

	header = start_fragment(record, pmu, HEADER_BASIC | groups);
	put(record, insn->ip);
	put(record, counters);
	put(record, pebs_time_stamp(pmu));
	put(record, RETIRE_LATENCY_VALID | RETIRE_LATENCY);
	put_zeros(record, 2);
	if (groups & GROUP_MEMORY) {
		put(record, insn->address);
		put_zeros(record, 4);
		put(record, pebs_data_source(pmu, insn));
		put(record, pebs_latencies(pmu, counters));
		put(record, 0);
	}
	if (split) {
		end_fragment(record, header);
		header = start_fragment(record, pmu, GROUP_REGISTERS);
	}
	if (*header & GROUP_REGISTERS) {
		pebs_put_registers(record, pmu);
		put_zeros(record, 2);
	}
	end_fragment(record, header);
}

bool arch_pebs_append(struct pmu *pmu, uint64_t counters, const struct retirement *insn)
{
	struct intel_registers *regs = &pmu->intel;
	uint64_t offset = regs->pebs_index & INDEX_OFFSET;
	struct record record;
	size_t size;

	if (!(regs->pebs_index & INDEX_ENABLE) || (regs->pebs_index & INDEX_FULL))
		return false;
	if (!(regs->pebs_base & BASE_ADDRESS)) {
		violation(pmu, "pebs-unmapped: the PEBS buffer is at physical address 0");
		return false;
	}

	record.words = 0;
	build(&record, pmu, counters, insn);
	size = record.words * sizeof(uint64_t);
	if (offset + size > (uint64_t)TARGET_PAGE_SIZE << (regs->pebs_base & BASE_ORDER)) {
		regs->pebs_index |= INDEX_FULL;
		return false;
	}
	cpu_physical_memory_write((regs->pebs_base & BASE_ADDRESS) + offset, record.word, size);
	regs->pebs_index += size;
	if ((offset + size) / 16 >= extract64(regs->pebs_index, 36, 23)) {
		regs->global_status |= STATUS_ARCH_PEBS_BUFFER;
		intel_interrupt(pmu, STATUS_ARCH_PEBS_BUFFER);
	}
	return true;
}
