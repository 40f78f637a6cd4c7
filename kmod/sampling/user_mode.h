/* SPDX-License-Identifier: GPL-2.0 */
/* Finds what the current task was doing in user mode. This is safe in NMI context. */
#ifndef BAREPMU_SAMPLING_USER_MODE_H
#define BAREPMU_SAMPLING_USER_MODE_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

/*
 * Returns the registers of user mode, given those of the interrupted code or NULL. While the thread
 * is on its way into the kernel, they may be those of an earlier entry.
 *
 * A kernel thread has none. Nor does a thread during an exec: its new address space may be that of
 * a set-uid program, which the old registers must not be used to read, nor the new ones reveal.
 */
static inline struct pt_regs *bpmu_user_registers(struct pt_regs *regs)
{
	if (regs && user_mode(regs))
		return regs;
	if (current->flags & (PF_KTHREAD | BPMU_PF_WORKER) || current->in_execve)
		return NULL;
	return task_pt_regs(current);
}

#endif /* BAREPMU_SAMPLING_USER_MODE_H */
