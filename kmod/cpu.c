// SPDX-License-Identifier: GPL-2.0
/* Having the PMU: claiming it, handing it back, and keeping it across hotplug and suspend. */
#include <linux/clocksource.h>
#include <linux/cpu.h>
#include <linux/perf_event.h>
#include <linux/syscore_ops.h>

#include "core.h"

DEFINE_PER_CPU(struct bpmu_cpu, bpmu_cpus);
struct bpmu_scale bpmu_scale __read_mostly;
/* perf can use the PMU although we have claimed it. Changes only while there is no claim. */
bool bpmu_unguarded __read_mostly;

DEFINE_STATIC_CALL_NULL(bpmu_enable, *bpmu_ops.enable);
DEFINE_STATIC_CALL_NULL(bpmu_disable, *bpmu_ops.disable);
DEFINE_STATIC_CALL_NULL(bpmu_write, *bpmu_ops.write);
DEFINE_STATIC_CALL_NULL(bpmu_acknowledge, *bpmu_ops.acknowledge);

/* Changed under bpmu_mutex and the hotplug lock. */
static bool claimed;
static int hotplug_state;

void bpmu_cpu_acquire(struct bpmu_cpu *cpu)
{
	bpmu_ops.acquire();
	cpu->acquired = true;
	cpu->dirty = 0;
}

void bpmu_cpu_release(struct bpmu_cpu *cpu)
{
	if (cpu->acquired)
		bpmu_ops.release();
	cpu->acquired = false;
	cpu->layout = 0;
}

static void find_class(struct bpmu_cpu *cpu)
{
	cpu->cpu_class = bpmu_model.family == BAREPMU_FAMILY_NONE ? -1 : bpmu_ops.cpu_class();
}

static void find_busy(void *busy)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);

	find_class(cpu);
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

/* The reservation binds perf only where perf uses the registers' legacy addresses. So try it. */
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

void bpmu_hand_back(void)
{
	cpus_read_lock();
	claimed = false;
	on_each_cpu(release_here, NULL, true);
	cpus_read_unlock();
	bpmu_ops.unreserve();
}

static void load(struct bpmu_target *t)
{
	raw_spin_lock(&t->lock);
	WRITE_ONCE(t->cpu, smp_processor_id());
	raw_spin_unlock(&t->lock);
	t->stale = true;
	bpmu_switch_in(t);
}

/* With interrupts off and no thread loaded. The registers may hold anything. */
static void arrive(struct bpmu_cpu *cpu)
{
	cpu->leaving = false;
	find_class(cpu);
	if (claimed && cpu->cpu_class >= 0) {
		/* Leave firmware's counters alone; our events then miss their time here. */
		if (!bpmu_unguarded && bpmu_ops.busy())
			cpu->cpu_class = -1;
		else
			bpmu_cpu_acquire(cpu);
	}
	load(&cpu->self);
}

/* Threads can still pass through on their way to another CPU, and each then cleans up. */
static void leave(struct bpmu_cpu *cpu)
{
	cpu->leaving = true;
	bpmu_switch_out(&cpu->self, false);
}

/* Even the hotplug thread can be a target, and the thread that suspends the machine often is. */
static void around_thread(void (*fn)(struct bpmu_cpu *cpu))
{
	struct bpmu_target *thread;
	struct bpmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = this_cpu_ptr(&bpmu_cpus);
	thread = cpu->thread;
	if (thread)
		bpmu_switch_out(thread, false);
	fn(cpu);
	if (thread)
		load(thread);
	local_irq_restore(flags);
}

static void stop_timer(struct bpmu_cpu *cpu)
{
	hrtimer_cancel(&cpu->timer);
	WRITE_ONCE(cpu->tick, BPMU_NO_TICK);
}

static int cpu_comes(unsigned int id)
{
	/* It may have moved to another CPU while this one was dead. */
	stop_timer(&per_cpu(bpmu_cpus, id));
	around_thread(arrive);
	return 0;
}

static int cpu_goes(unsigned int id)
{
	around_thread(leave);
	return 0;
}

/* Suspend takes every other CPU offline. Nothing is scheduled between these two. */
static struct bpmu_target *suspender;

static int suspend(BPMU_SYSCORE_ARGUMENTS)
{
	struct bpmu_cpu *cpu = this_cpu_ptr(&bpmu_cpus);

	suspender = cpu->thread;
	if (suspender)
		bpmu_switch_out(suspender, false);
	leave(cpu);
	return 0;
}

static void resume(BPMU_SYSCORE_ARGUMENTS)
{
	arrive(this_cpu_ptr(&bpmu_cpus));
	if (suspender)
		load(suspender);
}

BPMU_DEFINE_SYSCORE(syscore, suspend, resume);

static void find_scale(void)
{
	const struct bpmu_model *model = &bpmu_model;
	u64 counters[BAREPMU_MAX_CORE_TYPES] = {};
	struct bpmu_scale *scale = &bpmu_scale;
	unsigned int i;

	clocks_calc_mult_shift(&scale->time_mult, &scale->time_shift, tsc_khz, NSEC_PER_MSEC, 0);
	if (model->family == BAREPMU_FAMILY_NONE)
		return;

	/* Three quarters of the range are left for what is counted between two ticks. */
	scale->mask = GENMASK_ULL(model->width - 1, 0);
	scale->limit = BIT_ULL(model->width - 2);
	if (model->write_width == model->width) {
		scale->bias = scale->limit / 2;
		scale->bare_mask = scale->bias - 1;
	} else {
		scale->bare_mask = GENMASK_ULL(model->write_width - 1, 0);
	}

	for (i = 0; i < model->nr_classes; i++)
		counters[model->classes[i].core_type] |= model->classes[i].counters;
	scale->common = ~0ULL;
	for (i = 0; i < ARRAY_SIZE(counters); i++)
		scale->common &= counters[i] ?: ~0ULL;
}

int bpmu_cpus_init(void)
{
	int id;

	if (!tsc_khz) {
		pr_err("the kernel could not measure the time-stamp counter's rate\n");
		return -ENODEV;
	}
	cpus_read_lock();
	bpmu_pmu_detect();
	cpus_read_unlock();
	find_scale();
	static_call_update(bpmu_enable, bpmu_ops.enable);
	static_call_update(bpmu_disable, bpmu_ops.disable);
	static_call_update(bpmu_write, bpmu_ops.write);
	static_call_update(bpmu_acknowledge, bpmu_ops.acknowledge);

	for_each_possible_cpu(id) {
		struct bpmu_cpu *cpu = &per_cpu(bpmu_cpus, id);

		cpu->id = id;
		cpu->cpu_class = -1; /* until it has arrived */
		cpu->user_return.on_user_return = bpmu_user_return;
		hrtimer_setup(&cpu->timer, bpmu_tick, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
		bpmu_target_init(&cpu->self);
	}
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "barepmu:online", cpu_comes,
					  cpu_goes);
	if (hotplug_state < 0)
		return hotplug_state;
	register_syscore(&syscore);
	return 0;
}

void bpmu_cpus_exit(void)
{
	int id;

	unregister_syscore(&syscore);
	cpuhp_remove_state(hotplug_state);
	for_each_possible_cpu(id)
		stop_timer(&per_cpu(bpmu_cpus, id));
}
