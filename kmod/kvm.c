// SPDX-License-Identifier: GPL-2.0
/*
 * KVM switches only the PMU registers that perf uses, so PEBS would stay armed inside a guest and
 * write its records through the guest's page tables. A thread that is about to enter one therefore
 * loses its PEBS sets. KVM may be built in, or come and go as a module.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "kvm.h"
#include "percpu.h"
#include "remote.h"
#include "tracepoint.h"

#define ENTRY "kvm_entry"

/* bpmu_mutex guards these if KVM is built in, and the kernel's lock for module notifiers if not. */
static struct tracepoint *entry;
static int entry_error;

static void disarm(struct bpmu_context *any, void *unused)
{
	struct bpmu_context *ctx;

	bpmu_for_each_context(ctx, any->target)
		if (ctx->set->needs & BPMU_NEED_PEBS)
			ctx->status |= BAREPMU_STATUS_GUEST;
	any->target->stale = true;
}

/* The current thread is about to enter a guest. Interrupts are off. */
static void on_entry(BPMU_KVM_ENTRY_ARGUMENTS)
{
	struct bpmu_target *t = __this_cpu_read(bpmu_cpus.thread);

	if (t && t->pebs)
		bpmu_change(list_first_entry(&t->contexts, struct bpmu_context, target_link),
			    disarm, NULL);
}

static void watch(struct tracepoint *tracepoint)
{
	entry_error = tracepoint_probe_register(tracepoint, on_entry, NULL);
	if (!entry_error)
		entry = tracepoint;
}

static void unwatch(void)
{
	if (entry)
		tracepoint_probe_unregister(entry, on_entry, NULL);
	entry = NULL;
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (strcmp(tracepoint->name, ENTRY))
			continue;
		if (state == MODULE_STATE_COMING)
			watch(tracepoint);
		else if (state == MODULE_STATE_GOING)
			unwatch();
	}
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

void bpmu_kvm_guard_stop(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
	unwatch();
}

int bpmu_kvm_guard_start(struct barepmu_refusal *why)
{
	struct tracepoint *built_in = bpmu_tracepoint_find(ENTRY);
	int err;

	entry_error = 0;
	if (built_in)
		watch(built_in);
	/* This also tells us of the modules that are there already. */
	err = register_tracepoint_module_notifier(&module_notifier) ?: entry_error;
	if (err)
		bpmu_kvm_guard_stop();
	return err;
}
