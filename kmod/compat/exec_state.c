// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/sched/coredump.h>

#include "probe.h"

#ifdef NEW
#include <linux/sched/exec_state.h>

static void __maybe_unused probe(struct task_struct *task)
{
	(void)task->exec_state;
}
#else
static void __maybe_unused probe(struct task_struct *task)
{
	get_dumpable(task->mm);
}
#endif
