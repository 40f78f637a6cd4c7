// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/exec_state.h>

static void __maybe_unused probe(struct task_struct *task)
{
	(void)task->exec_state;
}
