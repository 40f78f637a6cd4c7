// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel recomputes CR4.PCE at exec, when it patches its text and when perf's settings change,
 * all without a context switch. Setting the bit at the switch in would therefore not last. It is
 * checked on each of an owner's returns to user mode instead, by a user-return notifier.
 *
 * A CPU's list of those notifiers has no lock, and KVM adds to it with only preemption off. So the
 * list must not be edited from an interrupt that may have arrived while preemption was off. A thread
 * becomes an owner only by its own call, so registering is safe. But another thread can end the
 * ownership, through a remote call. That only replaces the callback, and the notifier leaves the
 * list at the next return to user mode or switch out.
 */
#include <asm/hypervisor.h>

#include "context.h"
#include "rdpmc.h"

static struct bpmu_rdpmc *state_of(struct user_return_notifier *notifier)
{
	return container_of(notifier, struct bpmu_rdpmc, notifier);
}

static noinline void grant(struct bpmu_rdpmc *state)
{
	state->granted = true;
	bpmu_cr4_set(X86_CR4_PCE);
}

static void revoke(struct bpmu_rdpmc *state)
{
	if (!state->granted)
		return;
	state->granted = false;
	bpmu_cr4_clear(X86_CR4_PCE);
}

/* This is all that an owner of software events needs. */
static __always_inline void count_exit(struct user_return_notifier *notifier)
{
	struct bpmu_context *ctx = state_of(notifier)->owned;

	do
		ctx->page->kernel_exits++;
	while ((ctx = ctx->next_owned));
}

static void check_cr4(struct user_return_notifier *notifier)
{
	count_exit(notifier);
	if (unlikely(!(__read_cr4() & X86_CR4_PCE)))
		grant(state_of(notifier));
}

static void check_shadow(struct user_return_notifier *notifier)
{
	count_exit(notifier);
	if (unlikely(!(bpmu_cr4_read_shadow() & X86_CR4_PCE)))
		grant(state_of(notifier));
}

static void unregister(struct user_return_notifier *notifier)
{
	state_of(notifier)->registered = false;
	user_return_notifier_unregister(notifier);
}

/* The callback for a thread that may use rdpmc. */
static void (*check_pce)(struct user_return_notifier *notifier) __ro_after_init;

/* A hypervisor on an AMD processor intercepts each read of CR4. Elsewhere that is the cheaper way. */
void __init bpmu_rdpmc_init(void)
{
	check_pce = hypervisor_is_type(X86_HYPER_NATIVE) ? check_cr4 : check_shadow;
}

/* Tell this CPU which of the current thread's contexts have an owner, and if it may use rdpmc. */
void bpmu_rdpmc_update(struct bpmu_rdpmc *state, struct bpmu_context *owned, bool allowed)
{
	state->owned = owned;
	if (likely(allowed)) {
		state->notifier.on_user_return = check_pce;
	} else {
		state->notifier.on_user_return = owned ? count_exit : unregister;
		revoke(state);
		if (!owned)
			return;
	}
	if (!state->registered) {
		state->registered = true;
		user_return_notifier_register(&state->notifier);
	}
}

/*
 * The thread for which the notifier is registered is being unloaded. That happens only in the
 * scheduler, in the thread's own calls, and in an interrupt that found it preemptible.
 */
void bpmu_rdpmc_leave(struct bpmu_rdpmc *state)
{
	revoke(state);
	unregister(&state->notifier);
}
