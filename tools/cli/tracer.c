// SPDX-License-Identifier: MIT
/*
 * The module lets a caller without CAP_PERFMON count a task that it is tracing. PTRACE_DETACH needs
 * the tracee stopped, and a stop would interrupt its system call. So a helper thread seizes the
 * task, opens the set and exits, which releases the task without a stop.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>

#include "tracer.h"

struct request {
	const struct barepmu_events *events;
	const struct barepmu_options *options;
	struct barepmu_error *error;
};

/* If ptrace is refused too, the error stays that of the first attempt. */
static void *seize_and_open(void *argument)
{
	const struct request *request = argument;

	if (ptrace(PTRACE_SEIZE, request->options->id, NULL, NULL))
		return NULL;
	return barepmu_open_events(request->events, request->options, request->error);
}

struct barepmu *tracer_open(const struct barepmu_events *events,
			    const struct barepmu_options *options, struct barepmu_error *error)
{
	struct request request = { events, options, error };
	void *set = barepmu_open_events(events, options, error);
	pthread_t thread;
	int code;

	if (set || error->refusal.reason != BAREPMU_REASON_FOREIGN_TASK)
		return set;

	code = pthread_create(&thread, NULL, seize_and_open, &request);
	if (code) {
		*error = (struct barepmu_error){
			.code = code,
			.remedy = "free some memory, or raise the limit with `ulimit -u`",
		};
		snprintf(error->message, sizeof(error->message),
			 "cannot start the thread that attaches to %d: %s", options->id,
			 strerror(code));
		return NULL;
	}
	pthread_join(thread, &set);
	return set;
}
