// SPDX-License-Identifier: GPL-2.0
/* Finds out which PMU this machine has, and which class each CPU is. */
#include <linux/cpumask.h>
#include <linux/smp.h>
#include <linux/topology.h>
#include <asm/cpufeature.h>
#include <asm/processor.h>

#include "../../rules/cpus.h"
#include "backend.h"

struct bpmu_model bpmu_model __read_mostly;
struct bpmu_ops bpmu_ops __read_mostly;

/* The lowest bit of the initial APIC id. It means nothing on a core that has one thread. */
static unsigned int thread_number(void)
{
	return (cpuid_ebx(1) >> 24) & 1;
}

static bool has_sibling(unsigned int cpu)
{
	return cpumask_weight(topology_sibling_cpumask(cpu)) > 1;
}

int bpmu_pmu_find_class(void)
{
	unsigned int k, type = BAREPMU_CORE_MAIN;

	if (bpmu_model.nr_classes > 1 && bpmu_model.classes[1].thread)
		return thread_number();
	/* SMT was turned on after the probe, so no rule keeps this thread off its sibling. */
	if (bpmu_model.siblings_interfere && !(bpmu_model.features & BAREPMU_FEATURE_SMT) &&
	    has_sibling(smp_processor_id()) && thread_number())
		return -1;

	if (bpmu_model.family == BAREPMU_FAMILY_INTEL)
		type = bpmu_intel_core_type();
	for (k = 0; k < bpmu_model.nr_classes; k++)
		if (bpmu_model.classes[k].core_type == type)
			return k;
	return -1;
}

const struct bpmu_cpu_class *bpmu_class_here(void)
{
	return &bpmu_model.classes[max(bpmu_pmu_find_class(), 0)];
}

static void identify(void *info)
{
	const struct cpuinfo_x86 *cpu = &cpu_data(smp_processor_id());
	struct bpmu_cpu_id *id = info;
	const struct bpmu_part *part = bpmu_find_part(id->vendor, id->family, id->model,
						      id->stepping);

	id->microcode = min(id->microcode, cpu->microcode);
	id->smt |= has_sibling(smp_processor_id());

	if (id->vendor == BPMU_VENDOR_AMD)
		bpmu_amd_identify(id);
	else if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		bpmu_intel_identify(id);
	else if (part->cores[BAREPMU_CORE_MAIN]->pmu == BAREPMU_FAMILY_P4)
		bpmu_p4_identify(id);
}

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
	struct bpmu_cpu_id id = {
		.family = boot_cpu_data.x86,
		.model = boot_cpu_data.x86_model,
		.stepping = boot_cpu_data.x86_stepping,
		.microcode = U32_MAX,
	};
	unsigned int cpu;

	/* Xen keeps CR4.PCE from a paravirtual guest, so its rdpmc would fault. */
	if (cpu_feature_enabled(X86_FEATURE_XENPV) || !boot_cpu_has(X86_FEATURE_APIC))
		return;

	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
		id.vendor = BPMU_VENDOR_INTEL;
		break;
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		id.vendor = BPMU_VENDOR_AMD;
		break;
	default:
		return;
	}

	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, identify, &id, true);
	bpmu_describe(&id, &bpmu_model);
	if (setup())
		return;
	if (bpmu_model.family != BAREPMU_FAMILY_NONE)
		pr_info("the PMU's registers are absent, so only software events can be counted\n");
	memset(&bpmu_model, 0, sizeof(bpmu_model));
}
