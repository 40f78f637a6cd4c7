// SPDX-License-Identifier: MIT
/* Running the module's rules in the library. */
#include <string.h>

#include "processor.h"
#include "typical.h"
#include "words.h"

/* A named Intel model has SMT on, which leaves it fewer counters; a Pentium 4 shows all 18. */
void bpmu_typical_model(const struct bpmu_processor *cpu, struct bpmu_model *model)
{
	struct bpmu_cpu_id id = {
		.vendor = cpu->pmu == BAREPMU_FAMILY_AMD ? BPMU_VENDOR_AMD : BPMU_VENDOR_INTEL,
		.family = cpu->family,
		.model = cpu->model,
		.stepping = cpu->stepping,
		.smt = cpu->pmu != BAREPMU_FAMILY_P4,
	};
	uint64_t active;

	if (cpu->host && bpmu_read_number("/sys/devices/system/cpu/smt/active", &active))
		id.smt = active;
	bpmu_typical_id(&id);
	bpmu_describe(&id, model);
}

bool bpmu_typical_encode(const struct bpmu_model *model, const struct barepmu_event *event,
			 unsigned int type, struct bpmu_hw_event *sum, struct bpmu_fault *fault)
{
	memset(sum, 0, sizeof(*sum));
	for (unsigned int cpu_class = 0; cpu_class < model->nr_classes; cpu_class++) {
		struct bpmu_hw_event hw;

		if (model->classes[cpu_class].core_type != type)
			continue;
		if (!bpmu_encode(model, cpu_class, event, false, &hw, fault))
			return false;
		sum->counters |= hw.counters;
		sum->flags |= hw.flags;
		sum->traits |= hw.traits;
	}
	return true;
}
