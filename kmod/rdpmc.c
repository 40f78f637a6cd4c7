// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel recomputes CR4.PCE at exec, when it patches its text and when perf's settings change,
 * all without a context switch. Setting the bit at the switch in would therefore not last. It is
 * checked on each of an owner's returns to user mode instead.
 */
#include "context.h"
#include "rdpmc.h"

static noinline void grant(struct bpmu_rdpmc *state)
{
	if (!state->pce)
		return;
	state->granted = true;
	bpmu_cr4_set(X86_CR4_PCE);
}

static void on_user_return(struct user_return_notifier *notifier)
{
	struct bpmu_rdpmc *state = container_of(notifier, struct bpmu_rdpmc, notifier);
	struct bpmu_context *ctx = state->owned;

	do
		ctx->page->kernel_exits++;
	while ((ctx = ctx->next_owned));
	if (unlikely(!(__read_cr4() & state->pce)))
		grant(state);
}

void bpmu_rdpmc_init(struct bpmu_rdpmc *state)
{
	state->notifier.on_user_return = on_user_return;
}

/* Tell this CPU which of the current thread's contexts have an owner, and if it may use rdpmc. */
void bpmu_rdpmc_update(struct bpmu_rdpmc *state, struct bpmu_context *owned, bool allowed)
{
	state->pce = allowed ? X86_CR4_PCE : 0;
	if (state->granted && !allowed) {
		state->granted = false;
		bpmu_cr4_clear(X86_CR4_PCE);
	}
	if (owned && !state->owned)
		user_return_notifier_register(&state->notifier);
	else if (!owned && state->owned)
		user_return_notifier_unregister(&state->notifier);
	state->owned = owned;
}
