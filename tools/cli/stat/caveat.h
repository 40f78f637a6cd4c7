/* SPDX-License-Identifier: MIT */
/* Why an event has no count or a doubtful one, and what the user can do about it. */
#ifndef STAT_CAVEAT_H
#define STAT_CAVEAT_H

#include "results.h"

/**
 * struct caveat - all zero stands for none
 * @mark: what the table calls such a line: "not counted", "rough" or "cut short"
 * @keyword: the cause in JSON and CSV, if the event was not counted
 * @cause: the cause in words
 * @remedy: what to do, or NULL if nothing can be done
 */
struct caveat {
	const char *mark;
	const char *keyword;
	char *cause;
	char *remedy;
};

/* Returns the caveat, if any, to the @result of the schedule's event number @event. */
struct caveat caveat_find(const struct results *results, const struct target *target, size_t event,
			  const struct barepmu_result *result);
/* Returns the whole caveat as a sentence to free(), or NULL if there is none. */
char *caveat_sentence(const struct caveat *caveat);
void caveat_free(struct caveat *caveat);

#endif /* STAT_CAVEAT_H */
