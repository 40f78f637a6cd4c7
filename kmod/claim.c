// SPDX-License-Identifier: GPL-2.0
/* Taking the PMU for the first set that has hardware events, and handing it back after the last. */
#include <linux/cpu.h>
#include <linux/perf_event.h>

#include "claim.h"
#include "percpu.h"
#include "pmu/pmu.h"
#include "refusal.h"

/* This changes under both bpmu_mutex and the hotplug lock, so either is enough to read it. */
static bool claimed;

static void find_busy(void *busy)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);

	bpmu_cpu_find_class(cpu);
	if (cpu->cpu_class >= 0)
		atomic64_or(bpmu_ops.busy(), busy);
}

static void acquire_here(void *unused)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);

	if (cpu->cpu_class >= 0)
		bpmu_cpu_acquire(cpu);
}

static void release_here(void *unused)
{
	bpmu_cpu_release(this_cpu_ptr(&bpmu_cpus));
}

static bool pmu_is_dead(void)
{
	struct bpmu_cpu *cpu;
	bool dead;

	local_irq_disable();
	cpu = this_cpu_ptr(&bpmu_cpus);
	dead = cpu->acquired && !bpmu_pmu_is_alive(cpu->cpu_class);
	local_irq_enable();
	return dead;
}

/*
 * The kernel's reservation keeps perf out only where perf uses the registers' legacy addresses.
 * Nothing says whether it does, so this tries to open a perf event.
 */
static bool perf_gets_in(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, cpumask_first(cpu_online_mask), NULL, NULL,
						 NULL);
	if (IS_ERR(event))
		return false;
	perf_event_release_kernel(event);
	return true;
}

/* Reserve the counters, and acquire every online CPU. The caller has taken bpmu_mutex. */
int bpmu_claim(struct barepmu_refusal *why)
{
	atomic64_t busy = ATOMIC64_INIT(0);
	int err = bpmu_ops.reserve();

	if (err)
		return err == -EBUSY ? bpmu_refuse(why, BAREPMU_REASON_PERF_HOLDS_PMU, 0) : err;
	bpmu_unguarded = bpmu_model.features & BAREPMU_FEATURE_UNGUARDED || perf_gets_in();

	cpus_read_lock();
	on_each_cpu(find_busy, &busy, true);
	claimed = !atomic64_read(&busy);
	if (claimed)
		on_each_cpu(acquire_here, NULL, true);
	cpus_read_unlock();
	if (claimed) {
		if (!pmu_is_dead())
			return 0;
		bpmu_hand_back();
		return bpmu_refuse(why, BAREPMU_REASON_DEAD_PMU, 0);
	}

	bpmu_ops.unreserve();
	return bpmu_refuse(why,
			   bpmu_unguarded ? BAREPMU_REASON_PERF_HOLDS_PMU :
					    BAREPMU_REASON_FIRMWARE_HOLDS_PMU,
			   atomic64_read(&busy));
}

/* Undo bpmu_claim(). No target has hardware events any more, so none can program a register. */
void bpmu_hand_back(void)
{
	cpus_read_lock();
	claimed = false;
	on_each_cpu(release_here, NULL, true);
	cpus_read_unlock();
	bpmu_ops.unreserve();
}

/*
 * Extend the claim, if there is one, to the calling CPU, which has just come online or resumed.
 * Interrupts are off, no target is loaded, and the registers may hold anything.
 */
void bpmu_claim_new_cpu(struct bpmu_cpu *cpu)
{
	bpmu_cpu_find_class(cpu);
	if (!claimed || cpu->cpu_class < 0)
		return;
	/* Firmware's counters are left alone, and our events miss the time that they spend here. */
	if (!bpmu_unguarded && bpmu_ops.busy())
		cpu->cpu_class = -1;
	else
		bpmu_cpu_acquire(cpu);
}
