// SPDX-License-Identifier: GPL-2.0
/* The running totals behind the software events. */
#include "core.h"

static u64 faults_of(const struct task_struct *task)
{
	return task->min_flt + task->maj_flt;
}

static u64 read_cpu(int id, enum bpmu_source source)
{
	struct bpmu_cpu *cpu = &per_cpu(bpmu_cpus, id);

	if (source == BPMU_FAULTS)
		return cpu->faults + faults_of(current);
	return source == BPMU_SWITCHES ? cpu->switches : atomic64_read(&cpu->migrations);
}

/* The context's target is loaded here. */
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

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	__this_cpu_inc(bpmu_cpus.switches);
	/* The kernel's own total for a CPU takes over that of any CPU that it unplugs. */
	__this_cpu_add(bpmu_cpus.faults, faults_of(prev) - faults_of(next));
}

static void on_migration(void *data, struct task_struct *task, int to)
{
	if (task_cpu(task) != to)
		atomic64_inc(&per_cpu(bpmu_cpus, to).migrations);
}

static struct bpmu_probe probes[] = {
	{ .name = "sched_switch", .fn = on_switch },
	{ .name = "sched_migrate_task", .fn = on_migration },
};

/* For CPU sets alone: a thread's notifier sees its own switches. */
int bpmu_sched_events_start(struct barepmu_refusal *why)
{
	return bpmu_probes_get(probes, ARRAY_SIZE(probes));
}

void bpmu_sched_events_stop(void)
{
	bpmu_probes_put(probes, ARRAY_SIZE(probes));
}
