/* SPDX-License-Identifier: GPL-2.0 */
/* The fields that Intel's and AMD's event select registers have in common. */
#ifndef LAB_SELECT_H
#define LAB_SELECT_H

#include "pmu.h"

#define SELECT_USR BIT(16)
#define SELECT_OS BIT(17)
#define SELECT_EDGE BIT(18)
#define SELECT_INT BIT(20)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define SELECT_CMASK BITS(31, 24)

#define SELECT_CODE (BITS(15, 0) | SELECT_EDGE | SELECT_INVERT | SELECT_CMASK)

static inline unsigned int select_contexts(uint64_t select)
{
	return (select & SELECT_USR ? IN_USER : 0) | (select & SELECT_OS ? IN_KERNEL : 0);
}

#endif
