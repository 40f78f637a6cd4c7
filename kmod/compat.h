/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that differs between kernels. Kbuild forces this into every source file, so that they read as
 * if written for the newest. Each HAVE_NAME comes from compiling kmod/compat/name.c.
 */
#ifndef BAREPMU_COMPAT_H
#define BAREPMU_COMPAT_H

#ifndef CONFIG_X86_64
#error "barepmu needs CONFIG_X86_64"
#endif
#ifndef CONFIG_PREEMPT_NOTIFIERS
#error "barepmu needs CONFIG_PREEMPT_NOTIFIERS, which CONFIG_KVM selects"
#endif
#ifndef CONFIG_USER_RETURN_NOTIFIER
#error "barepmu needs CONFIG_USER_RETURN_NOTIFIER, which CONFIG_KVM selects"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "barepmu needs CONFIG_TRACEPOINTS"
#endif
#ifndef CONFIG_SMP
#error "barepmu needs CONFIG_SMP"
#endif
#ifndef CONFIG_PERF_EVENTS
#error "barepmu needs CONFIG_PERF_EVENTS"
#endif

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/syscore_ops.h>
#include <linux/workqueue.h>

#include <asm/msr.h>
#include <asm/tlbflush.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifndef HAVE_MSRQ
#define rdmsrq rdmsrl
#define wrmsrq wrmsrl
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe
#endif

#ifndef native_wrmsrq
#define native_wrmsrq(msr, value) __wrmsr(msr, lower_32_bits(value), upper_32_bits(value))
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

/* Threads that share a process's memory but never run its code. */
#ifdef PF_USER_WORKER
#define BPMU_PF_WORKER (PF_IO_WORKER | PF_USER_WORKER)
#else
#define BPMU_PF_WORKER PF_IO_WORKER
#endif

#ifdef HAVE_EXIT_GROUP_DEAD
#define BPMU_EXIT_PROBE_ARGUMENTS void *data, struct task_struct *task, bool group_dead
#else
#define BPMU_EXIT_PROBE_ARGUMENTS void *data, struct task_struct *task
#endif

#ifdef HAVE_REGISTER_SYSCORE
#define BPMU_SYSCORE_ARGUMENTS void *data
#define BPMU_DEFINE_SYSCORE(name, on_suspend, on_resume)                      \
	static const struct syscore_ops name##_ops = { .suspend = on_suspend, \
						       .resume = on_resume }; \
	static struct syscore name = { .ops = &name##_ops }
#else
#define BPMU_SYSCORE_ARGUMENTS void
#define BPMU_DEFINE_SYSCORE(name, on_suspend, on_resume) \
	static struct syscore_ops name = { .suspend = on_suspend, .resume = on_resume }
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

/* Under RCU. */
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool bpmu_task_dumpable(struct task_struct *task)
{
	return READ_ONCE(rcu_dereference(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
}
#else
#include <linux/sched/task.h>

static inline bool bpmu_task_dumpable(struct task_struct *task)
{
	bool dumpable;

	if (task == current)
		return task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
	task_lock(task);
	dumpable = task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
	task_unlock(task);
	return dumpable;
}
#endif

/*
 * With interrupts off. Where the helpers that also update the kernel's copy of CR4 are reserved for
 * KVM, the kernel may write its copy over our bit; rdpmc.c then sets it again.
 */
#ifdef HAVE_CR4_HELPERS
#define bpmu_cr4_set cr4_set_bits_irqsoff
#define bpmu_cr4_clear cr4_clear_bits_irqsoff
#define bpmu_cr4_read_shadow cr4_read_shadow
#elif defined(CONFIG_PARAVIRT_XXL)
#define bpmu_cr4_set(bits) __write_cr4(__read_cr4() | (bits))
#define bpmu_cr4_clear(bits) __write_cr4(__read_cr4() & ~(bits))
#define bpmu_cr4_read_shadow __read_cr4
#else
#error "barepmu needs CONFIG_PARAVIRT_XXL on this kernel, to write CR4"
#endif

#endif /* BAREPMU_COMPAT_H */
