// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <trace/events/sched.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(struct task_struct *task)
{
	trace_sched_process_exit(task, true);
}
#else
static void __maybe_unused probe(struct task_struct *task)
{
	trace_sched_process_exit(task);
}
#endif
