// SPDX-License-Identifier: GPL-2.0
#include <linux/syscore_ops.h>

static void __maybe_unused probe(void)
{
	register_syscore(NULL);
}
