/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the parts of the Pentium 4's PMU. A core's registers all live in its first thread. */
#ifndef LAB_NETBURST_H
#define LAB_NETBURST_H

#include "pmu.h"

#define CCCR_EXTENDED_CASCADE BIT(11)
#define CCCR_ENABLE BIT(12)
#define CCCR_SELECT BITS(15, 13)
#define CCCR_ACTIVE_THREAD BITS(17, 16)
#define CCCR_COMPARE BIT(18)
#define CCCR_COMPLEMENT BIT(19)
#define CCCR_THRESHOLD BITS(23, 20)
#define CCCR_EDGE BIT(24)
#define CCCR_FORCE_OVERFLOW BIT(25)
#define CCCR_INTERRUPT(thread) BIT(26 + (thread))
#define CCCR_CASCADE BIT(30)
#define CCCR_OVERFLOW BIT(31)

#define ESCR(regs, msr) ((regs)->escr[(msr)-ESCR_FIRST])

/* Each unit by its even ESCR; the odd one is at the next address. */
enum netburst_unit {
	BSU = 0x3a0,
	FSB = 0x3a2,
	FIRM = 0x3a4,
	FLAME = 0x3a6,
	DAC = 0x3a8,
	MOB = 0x3aa,
	PMH = 0x3ac,
	SAAT = 0x3ae,
	U2L = 0x3b0,
	BPU = 0x3b2,
	IS = 0x3b4,
	ITLB = 0x3b6,
	CRU01 = 0x3b8,
	RAT = 0x3bc,
	SSU = 0x3be,
	MS = 0x3c0,
	TBPU = 0x3c2,
	TC = 0x3c4,
	IX = 0x3c8,
	ALF = 0x3ca,
	CRU23 = 0x3cc,
	CRU45 = 0x3e0,
};

/* netburst.c */
uint32_t netburst_escr_of(const struct netburst_registers *regs, unsigned int index);
bool netburst_running(const struct netburst_registers *regs, unsigned int index);
uint32_t netburst_counters_fed(const struct netburst_registers *regs, uint32_t escr);

/* netburst_events.c */
void netburst_configure(struct pmu *pmu);

#endif
