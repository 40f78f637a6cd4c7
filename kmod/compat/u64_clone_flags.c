// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include <trace/events/task.h>

#include "probe.h"

#ifdef NEW
static_assert(__same_type(trace_task_newtask, void(struct task_struct *, u64)));
#else
static_assert(__same_type(trace_task_newtask, void(struct task_struct *, unsigned long)));
#endif
