// SPDX-License-Identifier: GPL-2.0
#include <asm/msr.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(u64 *value)
{
	rdmsrq_safe(0, value);
}
#else
ABSENT(rdmsrq_safe);
#endif
