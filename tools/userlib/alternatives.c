// SPDX-License-Identifier: MIT
/*
 * A remedy must work. So before the library advises less precision for a refused event, it asks
 * whether that would be accepted: the module in dry runs, or the rules for a CPU that is not at hand.
 */
#include "set.h"

static bool lacks_precision(uint32_t reason)
{
	return reason == BAREPMU_REASON_NO_PRECISE || reason == BAREPMU_REASON_PEBS_FORMAT ||
	       reason == BAREPMU_REASON_MICROCODE;
}

/* Returns a mask of findings about @event, which @ask has refused for @reason. */
unsigned int bpmu_precision_findings(const struct barepmu_event *event, uint32_t reason,
				     bpmu_ask_fn *ask, const void *context)
{
	struct barepmu_event lesser = *event;
	unsigned int findings = 0;

	if (!lacks_precision(reason))
		return 0;
	lesser.flags &= ~BAREPMU_EVENT_PRECISE_DIST;
	if (event->period && !lacks_precision(ask(&lesser, context)))
		findings |= BPMU_PP_WOULD_DO;
	lesser.flags &= ~BAREPMU_EVENT_PRECISE;
	if (lacks_precision(ask(&lesser, context)))
		findings |= BPMU_ONLY_PRECISE;
	return findings;
}

struct dry_run {
	int fd;
	struct barepmu_config config;
};

/* Asks about @event alone, with the rest of the configuration as in the dry run @context. */
static uint32_t ask_module(const struct barepmu_event *event, const void *context)
{
	const struct dry_run *run = context;
	struct barepmu_config trial = run->config;
	struct barepmu_event alone = *event;

	alone.group = 0;
	alone.cascade_after = 0;
	alone.flags &= ~BAREPMU_EVENT_CASCADE;
	trial.flags |= BAREPMU_SET_DRY_RUN;
	trial.nr_events = 1;
	trial.events = (uintptr_t)&alone;
	trial.placements = 0;
	trial.refusal = (struct barepmu_refusal){ 0 };
	bpmu_ioctl(run->fd, BAREPMU_IOC_CONFIGURE, &trial);
	return trial.refusal.reason;
}

/* Returns a mask of findings about the first of @events that @refused blames. */
unsigned int bpmu_try_alternatives(int fd, const struct barepmu_config *refused,
				   const struct barepmu_event *events)
{
	struct dry_run run = { fd, *refused };
	unsigned int findings;
	uint32_t i = 0;

	while (i < refused->nr_events && !bpmu_at_fault(&refused->refusal, i))
		i++;
	if (!lacks_precision(refused->refusal.reason) || i == refused->nr_events)
		return 0;

	findings = bpmu_precision_findings(&events[i], refused->refusal.reason, ask_module, &run);
	run.config.target = BAREPMU_TARGET_SELF;
	run.config.id = 0;
	if (refused->target == BAREPMU_TARGET_CPU && !lacks_precision(ask_module(&events[i], &run)))
		findings |= BPMU_THREAD_WOULD_DO;
	return findings;
}
