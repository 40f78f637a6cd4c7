// SPDX-License-Identifier: MIT
#include "stat.h"

static int measure(struct session *session, struct child *outcome)
{
	int status, closing;

	status = target_check(&session->target, "stat", session->options.command);
	if (!status)
		status = output_open(session);
	if (status)
		return status;

	status = schedule_make(session);
	if (!status)
		status = run_all(session, outcome);
	closing = output_close(session);
	return status ?: closing;
}

int cmd_stat(int argc, char **argv)
{
	struct session session = {};
	struct child outcome = {};
	int status = options_parse(&session.options, &session.target, argc, argv);

	if (!status && !session.options.help)
		status = measure(&session, &outcome);

	results_clear(&session);
	target_free(&session.target);
	schedule_free(&session.schedule);
	free(session.options.list);
	return status ?: child_pass_status(&outcome);
}
