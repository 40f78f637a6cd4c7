// SPDX-License-Identifier: GPL-2.0
/* The table of costs, with its targets. docs/performance.md describes the method. */
#include <barepmu.h>
#include <err.h>
#include <stdlib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench.h"
#include "lab.h"
#include "os.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* The fractions are stated for this model. On the others barepmu has to be ahead. */
#define REFERENCE_MODEL "sandybridge"
/* "The same" allows for the scheduler's own variation. */
#define SAME_PERCENT 2

/* In this order: perf leaves its scheduler hooks on for a second after its last event. */
enum {
	NOTHING,
	BAREPMU,
	PERF,
	NR_TOOLS
};
static const struct tool *const tools[NR_TOOLS] = { &no_tool, &barepmu_tool, &perf_tool };

static struct row {
	const char *name;
	const char *title;
	struct cost (*scenario)(const struct tool *tool, unsigned int parameter);
	unsigned int parameter;
	unsigned int most; /* instructions or bytes */
	unsigned int fraction; /* at most perf's cost divided by this */
	unsigned int most_writes; /* where the PMU has a global control */
	bool same_as_last;

	bool chosen;
	struct cost costs[NR_TOOLS];
} rows[] = {
	{ "read", "Read in user space, 1 event", read_in_user_space, 1, .most = 20 },
	{ "read", "Read in user space", read_in_user_space, 4, .most = 50 },
	{ "syscall", "Read by system call", read_by_system_call, 4, .fraction = 2 },
	{ "start", "Start plus stop", start_and_stop, 4, .fraction = 6, .most_writes = 2 },
	{ "switch", "Added to a switch out and back in", own_switch, 4, .fraction = 10,
	  .most_writes = 2 },
	{ "sample", "One overflow sample, 1 event", one_sample, 200000, .fraction = 2 },
	{ "exit", "Added to an owner's return from the kernel", kernel_exit, 4, .most = 45 },
	{ "others", "Added to a switch of unmonitored threads", others_switch, 4, .most = 20 },
	{ "open", "Open and close, with the claim", open_and_close, .parameter = 0 },
	{ "open", "Open and close, without the claim", open_and_close, .parameter = 1 },
	{ "fork", "Added to a fork and exit, inherited", fork_and_exit, 4, .fraction = 3 },
	{ "crowd", "Added to a switch, 10 monitored threads", crowded_switch, .parameter = 10 },
	{ "crowd", "Added to a switch, 2,000 monitored threads", crowded_switch, 2000,
	  .same_as_last = true },
	{ "memory", "Kernel bytes for each inherited thread", thread_memory, 2000, .most = 2048 },
};

static bool has_global_control;
bool on_pentium4;

/* Each in a new process, since what a fork costs depends on what its process has done before. */
static struct cost run_apart(const struct row *row, const struct tool *tool)
{
	struct cost *cost = shared_memory(sizeof(*cost)), result;
	pid_t child = fork();

	if (!child) {
		*cost = row->scenario(tool, row->parameter);
		_exit(0);
	}
	if (child < 0 || reap(child))
		errx(EXIT_BROKEN, "could not measure \"%s\" with %s", row->title, tool->name);
	result = *cost;
	munmap(cost, sizeof(*cost));
	return result;
}

static struct cost added(const struct row *row, int tool)
{
	return (struct cost){ round(row->costs[tool].amount - row->costs[NOTHING].amount) + 0.0,
			      round(row->costs[tool].writes - row->costs[NOTHING].writes) + 0.0 };
}

/* Writes the row's target, if it has one here, and returns whether that is met. */
static bool judge(const struct row *row, char *target, size_t size)
{
	struct cost ours = added(row, BAREPMU), perfs = added(row, PERF);
	bool met = true;
	int length = 0;

	*target = '\0';
	if (!in_lab())
		return true;
	if (row->most) {
		length = snprintf(target, size, "at most %u", row->most);
		met = ours.amount <= row->most;
	} else if (row->fraction && lab_cpu_is(REFERENCE_MODEL)) {
		length = snprintf(target, size, "1/%u of perf", row->fraction);
		met = ours.amount * row->fraction <= perfs.amount;
	} else if (row->fraction) {
		length = snprintf(target, size, "below perf");
		met = ours.amount < perfs.amount;
	} else if (row->same_as_last) {
		length = snprintf(target, size, "as with 10, +%d%%", SAME_PERCENT);
		met = ours.amount * 100 <= added(row - 1, BAREPMU).amount * (100 + SAME_PERCENT);
	}
	if (row->most_writes && has_global_control) {
		snprintf(target + length, size - length, ", %u writes", row->most_writes);
		met = met && ours.writes <= row->most_writes;
	}
	return met;
}

static void print_cost(struct cost cost)
{
	char writes[16] = "";

	if (cost.writes)
		snprintf(writes, sizeof(writes), "(%.0f)", cost.writes);
	printf(" %7.0f %-5s |", cost.amount, writes);
}

static bool print_row(const struct row *row)
{
	struct cost ours = added(row, BAREPMU), perfs = added(row, PERF);
	char target[32], ratio[16] = "";
	bool met = judge(row, target, sizeof(target));
	const char *verdict = met ? "met" : "MISSED";

	if (perfs.amount > 0)
		snprintf(ratio, sizeof(ratio), "%.3f", ours.amount / perfs.amount);
	printf("| %-42s |", row->title);
	print_cost(ours);
	print_cost(perfs);
	printf(" %5s | %-22s | %-6s |\n", ratio, target, *target ? verdict : "");
	return met;
}

static void print_heading(void)
{
	struct utsname system;

	uname(&system);
	if (in_lab())
		printf("Emulated %s, Linux %s: instructions (and PMU register writes), not time\n\n",
		       lab_cpu(), system.release);
	else
		printf("This machine, Linux %s: time-stamp cycles; the targets apply in the lab\n\n",
		       system.release);
	printf("| %-42s | %-13s | %-13s | %5s | %-22s | %-6s |\n",
	       "Operation, 4 events unless said", "barepmu", "perf", "Ratio", "Target", "Result");
	puts("|---|--:|--:|--:|---|---|");
}

static void choose(const char *name)
{
	bool found = false;

	for (struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (!name || !strcasecmp(name, row->name)) {
			row->chosen = true;
			found = true;
		}
	}
	if (found)
		return;
	fputs("usage: barepmu-bench [ROW]...\nThe rows are:", stderr);
	for (struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (row == rows || strcmp(row->name, row[-1].name))
			fprintf(stderr, " %s", row->name);
	}
	fputc('\n', stderr);
	exit(EXIT_BROKEN);
}

int main(int argc, char **argv)
{
	struct barepmu_error error;
	struct barepmu_info info;
	int missed = 0;

	if (argc == 1)
		choose(NULL);
	for (int i = 1; i < argc; i++)
		choose(argv[i]);
	if (barepmu_get_info(&info, &error))
		errx(EXIT_BROKEN, "%s\n%s", error.message, error.remedy);
	has_global_control = info.features & BAREPMU_FEATURE_GLOBAL_CONTROL;
	on_pentium4 = info.family == BAREPMU_FAMILY_P4;
	if (pin_thread(0, nth_cpu(0)))
		err(EXIT_BROKEN, "sched_setaffinity");
	resolve_events();

	for (int tool = 0; tool < NR_TOOLS; tool++) {
		for (struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
			if (row->chosen)
				row->costs[tool] = run_apart(row, tools[tool]);
		}
	}

	print_heading();
	for (struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		missed += row->chosen && !print_row(row);
	if (missed)
		printf("\nMissed targets: %d\n", missed);
	return missed ? 1 : 0;
}
