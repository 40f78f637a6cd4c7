// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(struct task_struct *task)
{
	(void)task->__state;
}
#else
static void __maybe_unused probe(struct task_struct *task)
{
	(void)task->state;
}
#endif
