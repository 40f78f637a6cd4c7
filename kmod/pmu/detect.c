// SPDX-License-Identifier: GPL-2.0
/* When the module loads, this works out which PMU the machine has, and sets up its back end. */
#include <asm/cpufeature.h>

#include "backend.h"
#include "identify.h"

static bool setup(void)
{
	switch (bpmu_model.family) {
	case BAREPMU_FAMILY_INTEL:
		return bpmu_intel_setup();
	case BAREPMU_FAMILY_P4:
		return bpmu_p4_setup();
	case BAREPMU_FAMILY_AMD:
		return bpmu_amd_setup();
	default:
		return false;
	}
}

void bpmu_pmu_detect(void)
{
	struct bpmu_cpu_id id;

	/* Xen keeps CR4.PCE from a paravirtual guest, so its rdpmc would fault. */
	if (cpu_feature_enabled(X86_FEATURE_XENPV) || !boot_cpu_has(X86_FEATURE_APIC))
		return;
	if (!bpmu_identify(&id))
		return;
	bpmu_describe(&id, &bpmu_model);
	if (setup())
		return;
	if (bpmu_model.family != BAREPMU_FAMILY_NONE)
		pr_info("the PMU's registers are absent, so only software events can be counted\n");
	memset(&bpmu_model, 0, sizeof(bpmu_model));
}
