// SPDX-License-Identifier: GPL-2.0
#include <trace/events/sched.h>

#include "probe.h"

static void __maybe_unused probe(struct task_struct *task)
{
#ifdef NEW
	trace_sched_switch(false, task, task, 0);
#else
	trace_sched_switch(false, task, task);
#endif
}
