// SPDX-License-Identifier: GPL-2.0
/* This reads what the CPUs say about their PMUs, mostly through CPUID. It writes no register. */
#include <linux/smp.h>
#include <asm/cpufeature.h>
#include <asm/perf_event.h>
#include <asm/processor.h>

#include "../../rules/cpus.h"
#include "backend.h"
#include "identify.h"

#define LEAF_PERFMON 0xa
#define LEAF_CORE_TYPE 0x1a
#define LEAF_PERFMON_EXT 0x23
#define SUBLEAF_COUNTERS 1
#define SUBLEAF_RELOAD 2
#define SUBLEAF_PEBS_GROUPS 4
#define SUBLEAF_PEBS_COUNTERS 5
#define LEAF_AMD_PERFMON 0x80000022

/* Returns the calling CPU's enum barepmu_core_type. */
unsigned int bpmu_intel_core_type(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	const struct bpmu_part *part;

	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU) || boot_cpu_data.cpuid_level < LEAF_CORE_TYPE)
		return BAREPMU_CORE_MAIN;
	part = bpmu_find_part(BPMU_VENDOR_INTEL, cpu->x86, cpu->x86_model, cpu->x86_stepping);
	return bpmu_hybrid_core_type(part, cpuid_eax(LEAF_CORE_TYPE));
}

static u64 counter_set(u32 general, u32 fixed)
{
	return general | (u64)fixed << BAREPMU_FIXED_BASE;
}

/* Leaf 0x23 describes each core type by itself, where leaf 0xa has only what all have in common. */
static void identify_extensions(struct bpmu_core_id *core)
{
	u32 subleaves, eax, ebx, ecx, edx;

	if (boot_cpu_data.cpuid_level < LEAF_PERFMON_EXT)
		return;
	cpuid_count(7, 1, &eax, &ebx, &ecx, &edx);
	if (!(eax & BIT(8)))
		return;

	cpuid_count(LEAF_PERFMON_EXT, 0, &subleaves, &ebx, &ecx, &edx);
	core->select_bits = (ebx & BIT(0) ? INTEL_SELECT_UMASK2 : 0) |
			    (ebx & BIT(1) ? INTEL_SELECT_EQUAL : 0);
	if (subleaves & BIT(SUBLEAF_COUNTERS)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_COUNTERS, &eax, &ebx, &ecx, &edx);
		core->counters = counter_set(eax, ebx);
	}
	if (subleaves & BIT(SUBLEAF_RELOAD)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_RELOAD, &eax, &ebx, &ecx, &edx);
		core->reloadable = counter_set(eax, ebx);
	}
	if ((subleaves & BIT(SUBLEAF_PEBS_GROUPS)) && (subleaves & BIT(SUBLEAF_PEBS_COUNTERS))) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_PEBS_GROUPS, &eax, &ebx, &ecx, &edx);
		core->pebs_groups = (u64)ebx << 32;
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_PEBS_COUNTERS, &eax, &ebx, &ecx, &edx);
		core->pebs_counters = counter_set(eax, ecx);
		core->even_counters = counter_set(ebx, edx);
	}
}

static void identify_intel(struct bpmu_cpu_id *id)
{
	struct bpmu_core_id core = {}, *known = &id->cores[bpmu_intel_core_type()];
	u32 eax, ebx, ecx, edx;
	u64 fixed, misc;

	cpuid_count(LEAF_PERFMON, 0, &eax, &ebx, &ecx, &edx);
	id->version = eax & 0xff;
	id->width = (eax >> 16) & 0xff;
	id->no_any_thread = edx & BIT(15);
	id->tsx = boot_cpu_has(X86_FEATURE_RTM) || boot_cpu_has(X86_FEATURE_HLE);
	id->tsx_counter = boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
			  !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT);
	id->pebs = boot_cpu_has(X86_FEATURE_DS) && boot_cpu_has(X86_FEATURE_DTES64) &&
		   !rdmsrq_safe(MSR_IA32_MISC_ENABLE, &misc) &&
		   !(misc & MSR_IA32_MISC_ENABLE_PEBS_UNAVAIL);

	fixed = (BIT_ULL(edx & 0x1f) - 1) | (id->version >= 5 ? ecx : 0);
	/* The first Core 2 has three fixed counters and reports none. */
	if (id->version == 2 && !fixed && !boot_cpu_has(X86_FEATURE_HYPERVISOR))
		fixed = 0x7;
	core.counters = (BIT_ULL(min((eax >> 8) & 0xff, 32U)) - 1) | fixed << BAREPMU_FIXED_BASE;
	identify_extensions(&core);
	if (boot_cpu_has(X86_FEATURE_PDCM) &&
	    rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &core.capabilities))
		core.capabilities = 0;

	if (known->counters)
		core.counters &= known->counters;
	*known = core;
}

static void identify_amd(struct bpmu_cpu_id *id)
{
	unsigned int nr = boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ? 6 : 4;

	if (boot_cpu_has(X86_FEATURE_PERFCTR_CORE) && bpmu_cpu_has_perfmon_v2()) {
		id->version = 2;
		nr = min(cpuid_ebx(LEAF_AMD_PERFMON) & 0xf, BPMU_AMD_MAX_COUNTERS);
	}
	id->width = 48;
	id->ibs = get_ibs_caps();
	id->cores[0].counters = BIT_ULL(nr) - 1;
}

static void identify_p4(struct bpmu_cpu_id *id)
{
	u64 misc;

	if (rdmsrq_safe(MSR_IA32_MISC_ENABLE, &misc) || !(misc & MSR_IA32_MISC_ENABLE_EMON))
		return;
	id->width = 40;
	id->cores[0].counters = P4_EVEN_COUNTERS | P4_ODD_COUNTERS;
}

/* Add what the calling CPU reports to the id at @argument. */
static void identify_here(void *argument)
{
	const struct cpuinfo_x86 *cpu = &cpu_data(smp_processor_id());
	struct bpmu_cpu_id *id = argument;

	id->microcode = min(id->microcode, cpu->microcode);
	id->smt |= bpmu_has_sibling();

	if (id->vendor == BPMU_VENDOR_AMD)
		identify_amd(id);
	else if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		identify_intel(id);
	else if (id->family == 15)
		identify_p4(id);
}

/* Fill in @id from every online CPU. Returns false if the vendor is not one that we know. */
bool bpmu_identify(struct bpmu_cpu_id *id)
{
	unsigned int cpu;

	*id = (struct bpmu_cpu_id){
		.family = boot_cpu_data.x86,
		.model = boot_cpu_data.x86_model,
		.stepping = boot_cpu_data.x86_stepping,
		.microcode = U32_MAX,
	};
	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
		id->vendor = BPMU_VENDOR_INTEL;
		break;
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		id->vendor = BPMU_VENDOR_AMD;
		break;
	default:
		return false;
	}

	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, identify_here, id, true);
	return true;
}
