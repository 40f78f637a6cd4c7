// SPDX-License-Identifier: MIT
/*
 * A remedy must work. So before the library advises less precision for a refused event, it asks the
 * module, in dry runs, whether that would be accepted.
 */
#include "set.h"

static bool lacks_precision(const struct barepmu_refusal *refusal)
{
	return refusal->reason == BAREPMU_REASON_NO_PRECISE ||
	       refusal->reason == BAREPMU_REASON_PEBS_FORMAT ||
	       refusal->reason == BAREPMU_REASON_MICROCODE;
}

/* Asks about @event alone and without the flags @dropped, with the rest as in @trial. */
static bool would_do(int fd, struct barepmu_config trial, struct barepmu_event event,
		     uint32_t dropped)
{
	event.group = 0;
	event.cascade_after = 0;
	event.flags &= ~(dropped | BAREPMU_EVENT_CASCADE);
	trial.flags |= BAREPMU_SET_DRY_RUN;
	trial.nr_events = 1;
	trial.events = (uintptr_t)&event;
	trial.placements = 0;
	trial.refusal = (struct barepmu_refusal){ 0 };
	bpmu_ioctl(fd, BAREPMU_IOC_CONFIGURE, &trial);
	return !lacks_precision(&trial.refusal);
}

/* Returns a mask of findings about the first of @events that @refused blames. */
unsigned int bpmu_try_alternatives(int fd, const struct barepmu_config *refused,
				   const struct barepmu_event *events)
{
	struct barepmu_config on_thread = *refused;
	unsigned int findings = 0;
	uint32_t i = 0;

	while (i < refused->nr_events && !bpmu_at_fault(&refused->refusal, i))
		i++;
	if (!lacks_precision(&refused->refusal) || i == refused->nr_events)
		return 0;

	on_thread.target = BAREPMU_TARGET_SELF;
	on_thread.id = 0;
	if (events[i].period && would_do(fd, *refused, events[i], BAREPMU_EVENT_PRECISE_DIST))
		findings |= BPMU_PP_WOULD_DO;
	if (refused->target == BAREPMU_TARGET_CPU && would_do(fd, on_thread, events[i], 0))
		findings |= BPMU_THREAD_WOULD_DO;
	if (!would_do(fd, *refused, events[i], BAREPMU_EVENT_PRECISE | BAREPMU_EVENT_PRECISE_DIST))
		findings |= BPMU_ONLY_PRECISE;
	return findings;
}
