// SPDX-License-Identifier: MIT
#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "verbose.h"

/**
 * struct runner - what all the runs share
 * @options: the command line
 * @target: what is measured
 * @schedule: the events
 * @output: where the reports go
 * @results: the runs that finished, or the current interval
 * @fragments: the first run of each pass, if a signal cut it short. Part of a run would spoil the
 *	statistics of whole ones, so these are shown only if no run finishes.
 * @nr_runs: the runs that are to be made
 * @failed: those that finished with a status other than 0
 * @killed: those whose command was ended by a signal that did not come through the tool
 */
struct runner {
	const struct stat_options *options;
	struct target *target;
	struct schedule *schedule;
	struct output *output;
	struct results results;
	struct results fragments;
	size_t nr_runs, failed, killed;
};

/**
 * struct run - one run
 * @number: its place among all the runs, from 0
 * @pass: the pass that it counts
 * @child: its command
 * @start: when it began
 * @last: the reading at the end of the last interval
 * @last_time: when that was, or @start
 * @time_is_up: --timeout or --interval-count has ended it
 */
struct run {
	size_t number, pass;
	struct child child;
	uint64_t start;
	struct reading last;
	uint64_t last_time;
	bool time_is_up;
};

/* The counts are exact if the events fit together. If they do not, the groups take turns. */
static int open_sets(struct runner *runner, struct run *run)
{
	const struct barepmu_events *events = barepmu_passes_events(runner->schedule->passes,
								    run->pass);
	struct barepmu_options options = {};
	struct barepmu_error error;
	int err;

	if (runner->options->rows == ROWS_THREAD)
		options.flags = BAREPMU_SET_KEEP_THREADS;
	err = target_open(runner->target, &run->child, events, &options, &error);
	if (err && !runner->options->passes &&
	    (err == -ENOSPC || error.refusal.reason == BAREPMU_REASON_THREAD_FULL)) {
		options.flags |= BAREPMU_SET_MULTIPLEX;
		err = target_open(runner->target, &run->child, events, &options, &error);
	}
	return err ? target_fail(runner->target, &error) : 0;
}

/* Adds to @results what was counted since the start, or since the last call. */
static int collect(struct runner *runner, struct run *run, struct results *results, uint64_t now)
{
	struct reading reading;
	int status = reading_take(&reading, runner->target, runner->options->rows == ROWS_THREAD);

	if (status)
		return status;
	results_add(results, run->pass, &run->last, &reading, now - run->last_time);
	results->time = now - run->start;
	reading_free(&run->last);
	run->last = reading;
	run->last_time = now;
	return 0;
}

static int report_interval(struct runner *runner, struct run *run)
{
	int status = collect(runner, run, &runner->results, cli_now());

	if (!status)
		status = output_report(runner->output, &runner->results, runner->target);
	id_list_free(&runner->target->late_cpus);
	results_free(&runner->results);
	results_init(&runner->results, runner->options, runner->schedule);
	return status;
}

/* Returns when the run is over, and leaves the last interval, whole or not, to the caller. */
static int await_end(struct runner *runner, struct run *run)
{
	const struct stat_options *options = runner->options;
	uint64_t interval = options->interval_ms * NSEC_PER_MSEC;
	uint64_t end = options->timeout_ms ? run->start + options->timeout_ms * NSEC_PER_MSEC :
					     UINT64_MAX;

	for (uint64_t intervals = 1;; intervals++) {
		uint64_t now = cli_now(), deadline = end;
		int status;

		/* Boundaries stay on the grid, however late the last one was served. */
		if (interval)
			deadline = MIN(end, now + interval - (now - run->start) % interval);
		if (target_wait(runner->target, &run->child,
				deadline == UINT64_MAX ? 0 : deadline) == TARGET_DONE)
			return 0;
		run->time_is_up = deadline == end || intervals == options->interval_count;
		if (run->time_is_up)
			return 0;
		status = report_interval(runner, run);
		if (status)
			return status;
	}
}

/* The tool never leaves a command behind. */
static void finish_command(struct runner *runner, struct run *run)
{
	if (!run->child.pid || run->child.ended)
		return;
	if (run->time_is_up)
		kill(run->child.pid, SIGTERM);
	target_wait(runner->target, &run->child, 0);
	if (run->time_is_up && WIFSIGNALED(run->child.status) &&
	    WTERMSIG(run->child.status) == SIGTERM)
		run->child.status = 0;
}

/*
 * Under -r and --passes, the counts stand for one whole run of the command. Otherwise they stand for
 * whatever happened, and a signal is as good an end as any.
 */
static bool is_cut_short(const struct runner *runner, const struct run *run)
{
	const struct stat_options *options = runner->options;

	if (!(options->repeat || options->passes) || !options->command || options->interval_ms)
		return false;
	/* A command may catch a signal and exit early, so its status alone does not tell. */
	return child_interrupted() || (!run->time_is_up && WIFSIGNALED(run->child.status));
}

static int measure(struct runner *runner, struct run *run)
{
	struct results *results = &runner->results;
	uint64_t end;
	int status;

	run->start = cli_now();
	run->last_time = run->start;
	status = target_start(runner->target, &run->child);
	if (status)
		return status;
	status = await_end(runner, run);
	end = cli_now();
	if (!status)
		status = target_stop(runner->target);
	finish_command(runner, run);
	if (status)
		return status;

	if (is_cut_short(runner, run)) {
		runner->killed += !child_interrupted();
		if (run->number != run->pass)
			return 0;
		results = &runner->fragments;
	} else {
		runner->failed += run->child.status != 0;
	}
	if (runner->target->kind == TARGET_COMMAND && !runner->options->interval_ms)
		results_add_usage(results, &run->child.usage);
	return collect(runner, run, results, end);
}

static int run_once(struct runner *runner, struct run *run)
{
	const struct stat_options *options = runner->options;
	bool progress = runner->nr_runs > 1 && isatty(STDERR_FILENO);
	int status = options->command ? child_fork(&run->child, options->command) : 0;

	if (!status)
		status = open_sets(runner, run);
	if (status) {
		child_abandon(&run->child);
		return status;
	}
	if (options->verbose)
		verbose_describe(runner->schedule, run->pass, runner->target->sets[0].set,
				 !output_owns_stderr(runner->output));

	if (progress)
		fprintf(stderr, "[run %zu of %zu] ", run->number + 1, runner->nr_runs);
	fflush(stderr);
	status = measure(runner, run);
	if (progress)
		fputs("\r\033[K", stderr);
	target_close(runner->target);
	reading_free(&run->last);
	return status;
}

static int make_runs(struct runner *runner, struct child *outcome)
{
	size_t nr_passes = barepmu_passes_count(runner->schedule->passes);
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);

	runner->nr_runs = nr_passes * MAX(runner->options->repeat, 1);
	for (size_t number = 0; number < runner->nr_runs && !child_interrupted(); number++) {
		struct run run = { .number = number, .pass = number % nr_passes };
		int status;

		/* Every run gets the same input, if that is a file. */
		if (number && input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		status = run_once(runner, &run);
		if (status)
			return status;
		if (!outcome->status || child_interrupted())
			*outcome = run.child;
		/* A Ctrl-C that has come since would not reach the next run's command. */
		child_take_signals(&run.child);
	}
	return 0;
}

static void note_runs(struct runner *runner, size_t finished)
{
	struct notes *notes = &runner->output->notes;
	size_t all = runner->nr_runs;

	if (runner->killed)
		notes_add(notes, cli_format("a signal ended the command in %zu of the %zu runs%s",
					    runner->killed, all,
					    finished ? ", which the counts leave out" : ""));
	if (runner->failed && all > 1)
		notes_add(notes, cli_format("the command failed in %zu of the %zu runs",
					    runner->failed, all));
	if (!child_interrupted() || finished == all)
		return;
	if (finished)
		notes_add(notes, cli_format("interrupted: the counts are of %zu of the %zu runs",
					    finished, all));
	else
		notes_add(notes, cli_format("interrupted before any run had finished"));
}

static int report_runs(struct runner *runner)
{
	size_t finished = barepmu_series_length(runner->results.elapsed);
	struct results *results = finished ? &runner->results : &runner->fragments;

	note_runs(runner, finished);
	results->lacks_runs = finished < runner->nr_runs;
	results->cut_short = !finished;
	return output_report(runner->output, results, runner->target);
}

int run_all(const struct stat_options *options, struct target *target, struct schedule *schedule,
	    struct output *output, struct child *outcome)
{
	struct runner runner = {
		.options = options,
		.target = target,
		.schedule = schedule,
		.output = output,
	};
	int status;

	if (child_watch_signals() < 0)
		return EXIT_FAILURE;
	results_init(&runner.results, options, schedule);
	results_init(&runner.fragments, options, schedule);
	status = make_runs(&runner, outcome) ?: report_runs(&runner);
	results_free(&runner.results);
	results_free(&runner.fragments);
	return status;
}
