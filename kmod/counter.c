// SPDX-License-Identifier: GPL-2.0
/* Detecting the PMU at load time, and deriving the constants of counter.h from it. */
#include <linux/clocksource.h>
#include <linux/cpu.h>

#include <asm/tsc.h>

#include "counter.h"

struct bpmu_scale bpmu_scale __read_mostly;

DEFINE_STATIC_CALL_NULL(bpmu_enable, *bpmu_ops.enable);
DEFINE_STATIC_CALL_NULL(bpmu_disable, *bpmu_ops.disable);
DEFINE_STATIC_CALL_NULL(bpmu_write, *bpmu_ops.write);
DEFINE_STATIC_CALL_NULL(bpmu_acknowledge, *bpmu_ops.acknowledge);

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
		/* A counter that takes only 32-bit writes cannot be set to a bias. */
		scale->bare_mask = GENMASK_ULL(model->write_width - 1, 0);
	}

	for (i = 0; i < model->nr_classes; i++)
		counters[model->classes[i].core_type] |= model->classes[i].counters;
	scale->common = ~0ULL;
	for (i = 0; i < ARRAY_SIZE(counters); i++)
		scale->common &= counters[i] ?: ~0ULL;
}

int __init bpmu_counters_init(void)
{
	if (!tsc_khz) {
		pr_err("the kernel could not measure the time-stamp counter's rate\n");
		return -ENODEV;
	}
	cpus_read_lock();
	bpmu_pmu_detect();
	cpus_read_unlock();
	if (bpmu_model.features & BAREPMU_FEATURE_UNKNOWN_CPU)
		pr_notice("this CPU is not in the table; only architectural events are sure\n");
	find_scale();
	static_call_update(bpmu_enable, bpmu_ops.enable);
	static_call_update(bpmu_disable, bpmu_ops.disable);
	static_call_update(bpmu_write, bpmu_ops.write);
	static_call_update(bpmu_acknowledge, bpmu_ops.acknowledge);
	return 0;
}
