/* SPDX-License-Identifier: GPL-2.0 */
/* Instruction-based sampling, as AMD's core counters see it. */
#ifndef LAB_AMD_H
#define LAB_AMD_H

#include "pmu.h"

/* The two IBS counters follow the core's in struct pmu. */
#define IBS_BASE 16

bool ibs_read(struct pmu *pmu, uint32_t msr, uint64_t *value);
bool ibs_write(struct pmu *pmu, uint32_t msr, uint64_t value);
void ibs_configure(struct pmu *pmu);
void ibs_overflow(struct pmu *pmu, unsigned int index);
void ibs_capture(struct pmu *pmu, uint64_t counters, const struct retirement *insn);

#endif
