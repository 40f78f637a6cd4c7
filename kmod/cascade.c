// SPDX-License-Identifier: GPL-2.0
/*
 * In a cascade, the event that starts the next one is the trigger. Its counter is preloaded to
 * overflow after the requested count, and the hardware then starts the follower's counter. The
 * hardware forgets this whenever the counters stop, so from then on we start the follower ourselves.
 */
#include "cascade.h"
#include "counter.h"

void bpmu_trigger_update(struct bpmu_count *count)
{
	u64 raw = native_read_pmc(count->selector);

	count->value += (raw - count->raw) & bpmu_scale.mask;
	count->raw = raw;
}

/* Preload a trigger. Returns its follower's counter if that is still to wait, and 0 if not. */
u64 bpmu_trigger_load(struct bpmu_context *ctx, struct bpmu_count *count)
{
	u64 after = ctx->set->events[count - ctx->counts + 1].request.cascade_after;

	count->raw = count->value < after ? count->value - after : 0;
	static_call(bpmu_write)(count->place.counter, count->raw);
	return count->raw ? BIT_ULL(count[1].place.counter) : 0;
}

/* An NMI has stopped the counters. Add the followers that had started to those that it restarts. */
void bpmu_triggers_reload(struct bpmu_target *t)
{
	struct bpmu_context *ctx;
	struct bpmu_count *count;

	bpmu_for_each_context(ctx, t) {
		for (count = ctx->counts; ctx->started && count < ctx->counts + ctx->nr; count++) {
			if (count->source != BPMU_TRIGGER)
				continue;
			bpmu_trigger_update(count);
			if (!bpmu_trigger_load(ctx, count))
				t->enabled |= BIT_ULL(count[1].place.counter);
		}
	}
}
