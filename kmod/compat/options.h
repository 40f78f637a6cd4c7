/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The options that the kernel must have. Kbuild compiles this before anything else, since a missing
 * one would also fail the probes, with messages that do not name it.
 */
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
