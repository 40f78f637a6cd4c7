/* SPDX-License-Identifier: GPL-2.0 */
/* What the two kinds of PEBS share: the parts of a record. */
#ifndef LAB_PEBS_H
#define LAB_PEBS_H

#include "intel.h"

/* No two of a record's latencies are equal, so that a reader of the wrong one is found out. */
#define INSTRUCTION_LATENCY (LOAD_LATENCY + 23)
#define RETIRE_LATENCY 7

/* The longest record has every group, with 256 branches. */
struct record {
	uint64_t word[4 + 4 + 18 + 32 + 3 * 256];
	unsigned int words;
};

static inline void put(struct record *record, uint64_t word)
{
	record->word[record->words++] = word;
}

/* pebs.c */
uint64_t pebs_time_stamp(const struct pmu *pmu);
uint64_t pebs_data_source(const struct pmu *pmu, const struct retirement *insn);
uint64_t pebs_latencies(const struct pmu *pmu, uint64_t counters);
void pebs_put_registers(struct record *record, const struct pmu *pmu);

/* arch_pebs.c. Appending returns false if the record is lost. */
const char *arch_pebs_misuse(const struct pmu *pmu, unsigned int index);
bool arch_pebs_append(struct pmu *pmu, uint64_t counters, const struct retirement *insn);

#endif
