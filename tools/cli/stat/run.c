// SPDX-License-Identifier: MIT
/* Running the schedule: once, repeatedly, in passes, or in intervals. */
#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stat.h"

struct run {
	struct session *session;
	const struct pass *pass;
	struct child child;
	struct reading last; /* at the end of the last interval */
	uint64_t start, last_time;
	bool cut_short; /* by --timeout or --interval-count */
};

static uint64_t nanoseconds(const struct timeval *time)
{
	return time->tv_sec * NSEC_PER_SEC + time->tv_usec * 1000;
}

/* Exact counts if they can be had; else the groups take turns. */
static int open_sets(struct run *run)
{
	struct session *session = run->session;
	struct barepmu_options options = {};
	struct barepmu_error error;
	int err;

	if (session->options.rows == ROWS_THREAD)
		options.flags = BAREPMU_SET_KEEP_THREADS;
	err = target_open(&session->target, &run->child, run->pass->list, &options, &error);
	if (err && !session->options.passes &&
	    (err == -ENOSPC || error.refusal.reason == BAREPMU_REASON_THREAD_FULL)) {
		options.flags |= BAREPMU_SET_MULTIPLEX;
		session->multiplexed = true;
		err = target_open(&session->target, &run->child, run->pass->list, &options, &error);
	}
	return err ? target_fail(&session->target, &error) : 0;
}

/* Adds what was counted since the start, or since the last call, to the results. */
static int collect(struct run *run, uint64_t now)
{
	struct results *results = &run->session->results;
	struct reading reading;
	int status = reading_take(&reading, run->session, run->pass);

	if (status)
		return status;
	results_add(run->session, run->pass, &run->last, &reading);
	series_add(&results->elapsed, now - run->last_time);
	results->time = now - run->start;
	reading_free(&run->last);
	run->last = reading;
	run->last_time = now;
	return 0;
}

static int report_interval(struct run *run)
{
	int status = collect(run, cli_now());

	if (!status)
		status = output_report(run->session);
	results_clear(run->session);
	return status;
}

/* Returns when the run is over, leaving the last interval, whole or not, to the caller. */
static int follow(struct run *run)
{
	const struct stat_options *options = &run->session->options;
	uint64_t interval = options->interval_ms * NSEC_PER_MSEC;
	uint64_t end = options->timeout_ms ? run->start + options->timeout_ms * NSEC_PER_MSEC :
					     UINT64_MAX;

	for (uint64_t intervals = 1;; intervals++) {
		uint64_t now = cli_now(), deadline = end;
		int status;

		/* Boundaries stay on the grid, however late the last one was served. */
		if (interval)
			deadline = MIN(end, now + interval - (now - run->start) % interval);
		if (target_wait(&run->session->target, &run->child,
				deadline == UINT64_MAX ? 0 : deadline) == TARGET_DONE)
			return 0;
		run->cut_short = deadline == end || intervals == options->interval_count;
		if (run->cut_short)
			return 0;
		status = report_interval(run);
		if (status)
			return status;
	}
}

/* The tool never leaves a command behind. */
static void finish_command(struct run *run)
{
	if (!run->child.pid || run->child.ended)
		return;
	if (run->cut_short)
		kill(run->child.pid, SIGTERM);
	target_wait(&run->session->target, &run->child, 0);
	if (run->cut_short && WIFSIGNALED(run->child.status) &&
	    WTERMSIG(run->child.status) == SIGTERM)
		run->child.status = 0;
}

static int measure(struct run *run, bool expendable)
{
	struct session *session = run->session;
	uint64_t end;
	int status;

	run->start = cli_now();
	run->last_time = run->start;
	status = target_start(&session->target, &run->child);
	if (status)
		return status;
	status = follow(run);
	end = cli_now();
	if (!status)
		status = target_stop(&session->target);
	finish_command(run);

	/* Part of a run would spoil the statistics of whole ones. */
	if (status || (expendable && child_interrupted()))
		return status;
	if (session->target.kind == TARGET_COMMAND && !session->options.interval_ms) {
		series_add(&session->results.user, nanoseconds(&run->child.usage.ru_utime));
		series_add(&session->results.system, nanoseconds(&run->child.usage.ru_stime));
	}
	return collect(run, end);
}

static int run_once(struct run *run, size_t number, size_t total)
{
	struct session *session = run->session;
	bool progress = total > 1 && isatty(STDERR_FILENO);
	int status = session->options.command ? child_fork(&run->child, session->options.command) :
						0;

	if (!status)
		status = open_sets(run);
	if (status) {
		child_abandon(&run->child);
		return status;
	}
	codes_describe(session, run->pass);

	if (progress)
		fprintf(stderr, "[run %zu of %zu] ", number + 1, total);
	fflush(stderr);
	status = measure(run, number >= session->schedule.nr_passes);
	if (progress)
		fputs("\r\033[K", stderr);
	target_close(&session->target);
	reading_free(&run->last);
	return status;
}

static void note_runs(struct session *session, size_t total, size_t failed)
{
	size_t counted = session->results.elapsed.nr;

	if (total > 1 && child_interrupted())
		output_note(session,
			    cli_format("interrupted: the counts are of %zu of the %zu runs",
				       counted, total));
	else if (total > 1 && failed)
		output_note(session,
			    cli_format("the command failed in %zu of the %zu runs", failed, total));
}

int run_all(struct session *session, struct child *outcome)
{
	const struct schedule *schedule = &session->schedule;
	size_t total = schedule->nr_passes * MAX(session->options.repeat, 1), failed = 0;
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);

	if (child_watch_signals() < 0)
		return EXIT_FAILURE;
	for (size_t number = 0; number < total && !child_interrupted(); number++) {
		struct run run = { .session = session,
				   .pass = &schedule->passes[number % schedule->nr_passes] };
		int status;

		/* Every run gets the same input, if that is a file. */
		if (number && input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		status = run_once(&run, number, total);
		if (status)
			return status;
		if (!failed || child_interrupted())
			*outcome = run.child;
		failed += run.child.status != 0;
	}
	note_runs(session, total, failed);
	return output_report(session);
}
