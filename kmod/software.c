// SPDX-License-Identifier: GPL-2.0
/*
 * A software event is read like a counter: its source is a running total, and the count is the sum
 * of its differences.
 */
#include <trace/events/sched.h>

#include "software.h"
#include "tracepoint.h"

/*
 * The kernel has no such totals for a CPU that a module could use, so two tracepoints keep them.
 * They advance only while some CPU set counts them.
 */
struct cpu_totals {
	u64 switches;
	u64 faults; /* The faults of the current task are not in this yet. */
	atomic64_t migrations; /* Other CPUs add to this. */
};

static DEFINE_PER_CPU(struct cpu_totals, totals);

static u64 faults_of(const struct task_struct *task)
{
	return task->min_flt + task->maj_flt;
}

static u64 read_cpu(int id, enum bpmu_source source)
{
	struct cpu_totals *cpu = &per_cpu(totals, id);

	if (source == BPMU_FAULTS)
		return cpu->faults + faults_of(current);
	return source == BPMU_SWITCHES ? cpu->switches : atomic64_read(&cpu->migrations);
}

/* Returns the running total of a source for a context whose target is loaded here. */
u64 bpmu_software_read(const struct bpmu_context *ctx, enum bpmu_source source)
{
	const struct task_struct *task = ctx->target->task;

	if (source == BPMU_CLOCK)
		return ctx->time_enabled;
	if (!task)
		return read_cpu(ctx->set->cpu, source);
	if (source == BPMU_FAULTS)
		return faults_of(task);
	return source == BPMU_SWITCHES ? ctx->switches : ctx->migrations;
}

static void on_switch(BPMU_SWITCH_ARGUMENTS)
{
	__this_cpu_inc(totals.switches);
	/* The kernel's own total for a CPU takes over that of any CPU that it unplugs. */
	__this_cpu_add(totals.faults, faults_of(prev) - faults_of(next));
}

static void on_migration(void *data, struct task_struct *task, int to)
{
	if (task_cpu(task) != to)
		atomic64_inc(&per_cpu(totals, to).migrations);
}

static struct bpmu_tracepoint points[] = {
	BPMU_TRACEPOINT(sched_switch, on_switch),
	BPMU_TRACEPOINT(sched_migrate_task, on_migration),
};

/* Thread sets do not need this, because a thread's notifier sees its own switches. */
int bpmu_cpu_totals_start(struct barepmu_refusal *why)
{
	return bpmu_tracepoints_get(points, ARRAY_SIZE(points));
}

void bpmu_cpu_totals_stop(void)
{
	bpmu_tracepoints_put(points, ARRAY_SIZE(points));
}
