// SPDX-License-Identifier: GPL-2.0
/*
 * Conflicts between sets of different targets. They are settled here, when a set is opened, so
 * that a context switch never has to wait for another CPU. All of it is under bpmu_mutex.
 *
 * Two sets that must not run side by side are admitted if their affinities keep them apart. Both are
 * then confined: should one stray, its hardware events wait, and the times show it.
 */
#include <linux/cpu.h>
#include <linux/topology.h>

#include "core.h"

#define RULES (BPMU_NEED_CORE | BPMU_NEED_SPLIT | BPMU_NEED_NODE)

/* Every set with hardware events, oldest first; and those of them that bring a rule. */
static LIST_HEAD(sets);
static LIST_HEAD(ruled_sets);
static unsigned int nr_sets;

bool bpmu_machine_is_split(void)
{
	struct bpmu_set *set;

	list_for_each_entry(set, &ruled_sets, rule_link)
		if (set->needs & BPMU_NEED_SPLIT)
			return true;
	return false;
}

static void affinity_of(struct task_struct *task, struct cpumask *cpus)
{
	if (task)
		cpumask_and(cpus, &task->cpus_mask, cpu_online_mask);
	else
		cpumask_clear(cpus);
}

/* Bring the CPUs of an open set up to date, and return its thread if it has just one. */
static struct task_struct *locate(struct bpmu_set *set)
{
	struct task_struct *task;

	rcu_read_lock();
	task = set->many ? NULL : READ_ONCE(set->first->target->task);
	if (!set->confined && set->cpu < 0) {
		if (set->many)
			cpumask_copy(set->cpus, cpu_possible_mask);
		else
			affinity_of(task, set->cpus);
	}
	rcu_read_unlock();
	return task;
}

static bool corrupts(const struct bpmu_set *set, const struct bpmu_set *other)
{
	return set->needs & BPMU_NEED_SPLIT && !other->split;
}

static enum barepmu_reason rule_between(const struct bpmu_set *a, const struct bpmu_set *b)
{
	if (a->needs & b->needs & BPMU_NEED_NODE)
		return BAREPMU_REASON_NODE;
	if ((a->needs | b->needs) & BPMU_NEED_CORE || corrupts(a, b) || corrupts(b, a))
		return BAREPMU_REASON_SIBLING;
	return BAREPMU_REASON_NONE;
}

/* The topology forgets an offline CPU, which may therefore come back beside any other. */
static const struct cpumask *neighbours_of(unsigned int cpu, enum barepmu_reason rule)
{
	if (!cpu_online(cpu))
		return cpu_possible_mask;
	return rule == BAREPMU_REASON_NODE ? topology_core_cpumask(cpu) :
					     topology_sibling_cpumask(cpu);
}

static bool borders_on(const struct bpmu_set *a, const struct bpmu_set *b, enum barepmu_reason rule)
{
	unsigned int cpu, neighbour;

	for_each_cpu(cpu, a->cpus)
		for_each_cpu_and(neighbour, neighbours_of(cpu, rule), b->cpus)
			if (neighbour != cpu)
				return true;
	return false;
}

static bool may_meet(const struct bpmu_set *a, const struct bpmu_set *b, enum barepmu_reason rule)
{
	bool meet;

	cpus_read_lock();
	meet = borders_on(a, b, rule) || borders_on(b, a, rule);
	cpus_read_unlock();
	return meet;
}

static void confine(struct bpmu_set *set)
{
	if (set->confined)
		return;
	/* The CPUs before the flag: pairs with the acquire in may_count(). */
	smp_store_release(&set->confined, true);
	bpmu_set_rearrange(set);
}

static int refuse(const struct bpmu_set *set, const struct bpmu_set *other,
		  enum barepmu_reason reason, struct barepmu_refusal *why)
{
	unsigned int i;

	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].needs & RULES)
			bpmu_blame(why, i);
	if (other != set)
		why->pid = other->opener;
	return bpmu_refuse(why, reason, 0);
}

/* Refuses the pair if it must, or with @commit confines it if it must. */
static int settle(struct bpmu_set *set, struct task_struct *task, struct bpmu_set *other,
		  bool commit, struct barepmu_refusal *why)
{
	enum barepmu_reason rule = rule_between(set, other);

	if (!rule)
		return 0;
	if (other == set ? !set->many : locate(other) == task && task && !set->many)
		return 0;
	if (may_meet(set, other, rule))
		return refuse(set, other, rule, why);
	if (commit) {
		confine(set);
		confine(other);
	}
	return 0;
}

static int settle_all(struct bpmu_set *set, struct task_struct *task, bool commit,
		      struct barepmu_refusal *why)
{
	int err = settle(set, task, set, commit, why);
	struct bpmu_set *other;

	if (set->flags & BAREPMU_SET_DRY_RUN)
		return err;
	if (set->needs & RULES) {
		list_for_each_entry(other, &sets, machine_link)
			err = err ?: settle(set, task, other, commit, why);
	} else {
		list_for_each_entry(other, &ruled_sets, rule_link)
			err = err ?: settle(set, task, other, commit, why);
	}
	return err;
}

/* @task is NULL for a CPU set. A dry run is checked against itself alone, and not admitted. */
int bpmu_machine_admit(struct bpmu_set *set, struct task_struct *task, struct barepmu_refusal *why)
{
	struct bpmu_set *oldest = list_first_entry_or_null(&sets, struct bpmu_set, machine_link);
	int err;

	if (task)
		affinity_of(task, set->cpus);
	else
		cpumask_copy(set->cpus, cpumask_of(set->cpu));
	if (set->flags & BAREPMU_SET_DRY_RUN)
		return settle_all(set, task, false, why);

	if (oldest && (oldest->cpu < 0) != (set->cpu < 0)) {
		why->pid = oldest->opener;
		return bpmu_refuse(why, BAREPMU_REASON_CPU_AND_THREAD, 0);
	}
	/* Confine nobody for a set that is refused anyway. */
	err = settle_all(set, task, false, why) ?: settle_all(set, task, true, why);
	if (err)
		return err;
	list_add_tail(&set->machine_link, &sets);
	if (set->needs & RULES)
		list_add_tail(&set->rule_link, &ruled_sets);
	nr_sets++;
	return 0;
}

void bpmu_machine_dismiss(struct bpmu_set *set)
{
	if (list_empty(&set->machine_link))
		return;
	list_del_init(&set->machine_link);
	nr_sets--;
	if (!(set->needs & RULES))
		return;
	list_del(&set->rule_link);
	if (!list_empty(&ruled_sets))
		return;
	list_for_each_entry(set, &sets, machine_link) {
		if (set->confined) {
			WRITE_ONCE(set->confined, false);
			bpmu_set_rearrange(set);
		}
	}
}

void bpmu_machine_report(struct barepmu_info *info)
{
	info->hardware_sets = nr_sets;
	if (nr_sets)
		info->holder_pid = list_first_entry(&sets, struct bpmu_set, machine_link)->opener;
}
