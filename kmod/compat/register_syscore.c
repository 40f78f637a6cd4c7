// SPDX-License-Identifier: GPL-2.0
#include <linux/syscore_ops.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(void)
{
	register_syscore(NULL);
}
#else
ABSENT(register_syscore);
#endif
