// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's instruction-based sampling (IBS) samples whatever runs on a CPU, in both modes. A sample is
 * kept only if its set is started on the running thread, and asked for that mode.
 */
#include "context.h"
#include "percpu.h"
#include "refusal.h"
#include "sampling/ibs_filter.h"
#include "sampling/record.h"

/* This runs in NMI context. */
static void on_sample(void *cookie, const struct bpmu_hit *hit, u64 period)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);
	const struct bpmu_event *event = cookie;
	struct bpmu_set *set = event->set;
	struct bpmu_target *t = set->cpu < 0 ? READ_ONCE(cpu->thread) : &cpu->self;
	u32 mode = hit->ip < TASK_SIZE_MAX ? BAREPMU_EVENT_USER : BAREPMU_EVENT_KERNEL;
	unsigned int i = event - set->events;
	struct bpmu_context *ctx;

	if (hit->throttled)
		atomic64_inc(&set->throttles);
	if (!t || !READ_ONCE(t->running) || !(event->request.flags & mode))
		return;
	bpmu_for_each_context(ctx, t) {
		if (ctx->set == set && ctx->started && ctx->counts[i].source == BPMU_IBS) {
			ctx->counts[i].value += period;
			bpmu_record_sample(ctx, i, period, NULL, hit);
		}
	}
}

/* Open the set's IBS events. Even after a failure, bpmu_ibs_filters_close() undoes this. */
int bpmu_ibs_filters_open(struct bpmu_set *set, struct barepmu_refusal *why)
{
	struct bpmu_ibs *ibs;
	unsigned int i;

	for (i = 0; i < set->nr_events; i++) {
		struct bpmu_event *event = &set->events[i];

		if (event->source != BPMU_IBS)
			continue;
		ibs = bpmu_ibs_open(&event->request, set->cpu, on_sample, event);
		if (IS_ERR(ibs)) {
			bpmu_blame(why, i);
			return PTR_ERR(ibs);
		}
		event->ibs = ibs;
	}
	return 0;
}

void bpmu_ibs_filters_close(struct bpmu_set *set)
{
	unsigned int i;

	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].ibs)
			bpmu_ibs_close(set->events[i].ibs);
}
