// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Chooses the family, and applies the rules that all families share. */
#include "family.h"

/* Where siblings corrupt each other's counters, each can keep to two of the four. */
#define HALF_COUNTERS 0x3ULL
#define HALF_SHIFT 2

static bool is_p4(const struct bpmu_cpu_id *id)
{
	return id->vendor == BPMU_VENDOR_INTEL && id->family == 15 && !id->version;
}

void bpmu_typical_id(struct bpmu_cpu_id *id)
{
	*id = (struct bpmu_cpu_id){
		.vendor = id->vendor,
		.family = id->family,
		.model = id->model,
		.stepping = id->stepping,
		.smt = id->smt,
		.microcode = ~0U,
	};

	if (is_p4(id)) {
		id->width = 40;
		id->cores[0].counters = P4_EVEN_COUNTERS | P4_ODD_COUNTERS;
	} else if (id->vendor == BPMU_VENDOR_INTEL) {
		bpmu_intel_typical_id(id);
	} else if (id->vendor == BPMU_VENDOR_AMD) {
		bpmu_amd_typical_id(id);
	}
}

void bpmu_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model)
{
	memset(model, 0, sizeof(*model));
	if (id->vendor == BPMU_VENDOR_OTHER || !(id->cores[0].counters & BPMU_GENERAL_COUNTERS) ||
	    id->width < 32 || id->width > 63)
		return;

	model->version = id->version;
	model->features = BAREPMU_FEATURE_SAMPLING | (id->smt ? BAREPMU_FEATURE_SMT : 0);
	model->width = id->width;
	model->write_width = id->width;
	model->cpu_family = (u8)id->family;
	model->cpu_model = (u8)id->model;
	model->pebs_refusal = BAREPMU_REASON_NO_PRECISE;

	if (is_p4(id))
		bpmu_p4_describe(id, model);
	else if (id->vendor == BPMU_VENDOR_INTEL)
		bpmu_intel_describe(id, model);
	else
		bpmu_amd_describe(id, model);
}

static bool encode_for_class(const struct bpmu_model *model, const struct bpmu_cpu_class *cpu_class,
			     const struct barepmu_event *event, struct bpmu_hw_event *hw,
			     struct bpmu_fault *fault)
{
	const struct bpmu_request request = {
		.model = model,
		.cpu_class = cpu_class,
		.event = event,
		.code = &event->code[event->core_types ? cpu_class->core_type : 0],
	};
	bool ok;

	*hw = (struct bpmu_hw_event){
		.counters = cpu_class->counters,
		.min_period = BPMU_MIN_COUNTER_PERIOD,
		.scarce = (u32)cpu_class->scarce,
	};

	if (model->family == BAREPMU_FAMILY_P4)
		ok = bpmu_p4_encode(&request, hw, fault);
	else if (event->unit)
		ok = bpmu_reject(fault, BAREPMU_REASON_MALFORMED, 0);
	else if (event->flags & BAREPMU_EVENT_CASCADE)
		ok = bpmu_reject(fault, BAREPMU_REASON_BAD_CASCADE, 0);
	else if (model->family == BAREPMU_FAMILY_INTEL)
		ok = bpmu_intel_encode(&request, hw, fault);
	else
		ok = bpmu_amd_encode(&request, hw, fault);

	if (event->counters)
		hw->counters &= event->counters;
	return ok;
}

static bool is_meant_for(const struct barepmu_event *event, const struct bpmu_cpu_class *cpu_class)
{
	return !event->core_types || (event->core_types & BIT(cpu_class->core_type));
}

static bool counts_anywhere(const struct bpmu_model *model, const struct barepmu_event *event,
			    struct bpmu_fault *fault)
{
	struct bpmu_hw_event hw;
	unsigned int k;

	for (k = 0; k < model->nr_classes; k++) {
		if (!is_meant_for(event, &model->classes[k]))
			continue;
		if (!encode_for_class(model, &model->classes[k], event, &hw, fault))
			return false;
		if (hw.counters)
			return true;
	}
	return bpmu_reject(fault, BAREPMU_REASON_UNSUPPORTED_EVENT, 0);
}

static bool has_halves(const struct bpmu_model *model)
{
	return model->family == BAREPMU_FAMILY_INTEL && model->nr_classes > 1 &&
	       model->classes[1].thread;
}

bool bpmu_encode(const struct bpmu_model *model, unsigned int cpu_class,
		 const struct barepmu_event *event, bool split, struct bpmu_hw_event *hw,
		 struct bpmu_fault *fault)
{
	memset(hw, 0, sizeof(*hw));
	if (cpu_class >= model->nr_classes)
		return bpmu_reject(fault, BAREPMU_REASON_NO_PMU, 0);
	if (event->core_types >> BAREPMU_MAX_CORE_TYPES)
		return bpmu_reject(fault, BAREPMU_REASON_MALFORMED, 0);
	if (!(event->flags & (BAREPMU_EVENT_USER | BAREPMU_EVENT_KERNEL)))
		return bpmu_reject(fault, BAREPMU_REASON_NO_MODE, 0);

	if (is_meant_for(event, &model->classes[cpu_class]) &&
	    !encode_for_class(model, &model->classes[cpu_class], event, hw, fault))
		return false;
	if (!hw->counters) {
		memset(hw, 0, sizeof(*hw));
		return counts_anywhere(model, event, fault);
	}

	if (split && has_halves(model)) {
		hw->counters &= ~BPMU_GENERAL_COUNTERS |
				HALF_COUNTERS << (HALF_SHIFT * model->classes[cpu_class].thread);
		if (!hw->counters)
			return bpmu_reject(fault, BAREPMU_REASON_SIBLING, 0);
	}
	return true;
}
