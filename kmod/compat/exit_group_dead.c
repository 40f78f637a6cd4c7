// SPDX-License-Identifier: GPL-2.0
#include <trace/events/sched.h>

static void __maybe_unused probe(struct task_struct *task)
{
	trace_sched_process_exit(task, true);
}
