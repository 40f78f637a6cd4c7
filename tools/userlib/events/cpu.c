// SPDX-License-Identifier: MIT
/* Which CPU the names are for: this one, or a model given by name. */
#include <cpuid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define CPUID7_HYBRID BIT(15)
#define CPUID_PERFCTR_CORE BIT(23)

struct intel_model {
	uint8_t models[8]; /* of family 6 */
	struct bpmu_core cores[3]; /* by enum barepmu_core_type */
};

/* Where a row names two tables, the second is that of the same core in another chip. */
static const struct intel_model intel_models[] = {
	{ { 0x17, 0x0f, 0x16, 0x1d }, { { D_CORE2, "core" } } },
	{ { 0x1a, 0x1e, 0x1f }, { { D_NHM, "nhm" } } },
	{ { 0x2e }, { { D_NHM, "nhm_ex" } } },
	{ { 0x25 }, { { D_WSM, "wsm" } } },
	{ { 0x2c, 0x2f }, { { D_WSM, "wsm_dp" } } },
	{ { 0x2a }, { { D_SNB, "snb" } } },
	{ { 0x2d }, { { D_SNB, "snb_ep" } } },
	{ { 0x3a }, { { D_IVB, "ivb" } } },
	{ { 0x3e }, { { D_IVB, "ivb_ep" } } },
	{ { 0x3c, 0x45, 0x46 }, { { D_HSW, "hsw" } } },
	{ { 0x3f }, { { D_HSW, "hsw_ep" } } },
	{ { 0x3d, 0x47 }, { { D_BDW, "bdw" } } },
	{ { 0x4f, 0x56 }, { { D_BDW, "bdw_ep" } } },
	{ { 0x5e, 0x4e, 0x8e, 0x9e, 0xa5, 0xa6 }, { { D_SKL, "skl" } } },
	{ { 0x55 }, { { D_SKL, "skx" } } },
	{ { 0x55 }, { { D_SKL, "clx" } } },
	{ { 0x7e, 0x7d, 0x8c, 0x8d, 0x9d, 0xa7 }, { { D_ICL, "icl" } } },
	{ { 0x6a, 0x6c }, { { D_ICL, "icx" } } },
	{ { 0x8f }, { { D_GLC, "spr" } } },
	{ { 0xcf }, { { D_GLC, "emr spr" } } },
	{ { 0xad, 0xae }, { { D_GLC, "gnr" } } },
	{ { 0x97, 0x9a, 0xb7, 0xba, 0xbf }, { { D_GLC, "adl_glc spr" }, { D_GRT, "adl_grt" } } },
	{ { 0xaa, 0xac, 0xb5 }, { { D_GLC, "" }, { D_GRT, "" } } },
	{ { 0xbd, 0xc6 }, { { D_LNC, "" }, { D_SKT, "" } } },
	{ { 0xc5 }, { { D_LNC, "" }, { D_SKT, "" }, { D_GRT, "" } } },
	{ { 0x1c, 0x26, 0x27, 0x35, 0x36 }, { { D_BONNELL, "atom" } } },
	{ { 0x37, 0x4a, 0x4c, 0x4d, 0x5a }, { { D_SLM, "slm" } } },
	{ { 0x57 }, { { D_INTEL, "knl" } } },
	{ { 0x85 }, { { D_INTEL, "knm" } } },
	{ { 0x5c, 0x5f }, { { D_GLM, "glm" } } },
	{ { 0x7a }, { { D_GLP, "" } } },
	{ { 0x86, 0x96, 0x9c }, { { D_TNT, "tmt" } } },
	{ { 0xbe }, { { D_GRT, "adl_grt" } } },
	{ { 0xaf, 0xb6 }, { { D_GRT, "" } } },
};

/* The first row that fits counts. libpfm4 itself tells the revisions of the older ones apart. */
static const struct amd_model {
	uint8_t family, first, last;
	struct bpmu_core core;
} amd_models[] = {
	{ 0x10, 0x02, 0x02, { D_K8, "amd64_fam10h_barcelona" } },
	{ 0x10, 0x0a, 0x0a, { D_K8, "amd64_fam10h_istanbul" } },
	{ 0x15, 0x02, 0xff, { D_K8, "amd64_fam15h_interlagos" } },
	{ 0x17, 0x01, 0x2f, { D_ZEN1, "amd64_fam17h_zen1" } },
	{ 0x17, 0x30, 0xff, { D_ZEN2, "amd64_fam17h_zen2" } },
	{ 0x18, 0x00, 0x03, { D_ZEN1, "amd64_fam17h_zen1" } },
	{ 0x19, 0x00, 0x0f, { D_ZEN2, "amd64_fam19h_zen3" } },
	{ 0x19, 0x20, 0x5f, { D_ZEN2, "amd64_fam19h_zen3" } },
	{ 0x19, 0x10, 0xaf, { D_ZEN4, "amd64_fam19h_zen4" } },
};

static const struct named_model {
	const char *name;
	enum barepmu_family pmu;
	uint8_t family, model, stepping;
} named_models[] = {
	{ "prescott", BAREPMU_FAMILY_P4, 15, 3, 4 },
	{ "core2", BAREPMU_FAMILY_INTEL, 6, 0x17, 6 },
	{ "sandybridge", BAREPMU_FAMILY_INTEL, 6, 0x2a, 7 },
	{ "ivybridge", BAREPMU_FAMILY_INTEL, 6, 0x3a, 9 },
	{ "skylake", BAREPMU_FAMILY_INTEL, 6, 0x5e, 3 },
	{ "sapphirerapids", BAREPMU_FAMILY_INTEL, 6, 0x8f, 8 },
	{ "alderlake", BAREPMU_FAMILY_INTEL, 6, 0x97, 2 },
	{ "lunarlake", BAREPMU_FAMILY_INTEL, 6, 0xbd, 1 },
	{ "barcelona", BAREPMU_FAMILY_AMD, 0x10, 2, 10 },
	{ "piledriver", BAREPMU_FAMILY_AMD, 0x15, 2, 0 },
	{ "zen2", BAREPMU_FAMILY_AMD, 0x17, 0x31, 0 },
	{ "zen4", BAREPMU_FAMILY_AMD, 0x19, 0x11, 1 },
	{ "none", BAREPMU_FAMILY_NONE, 0, 0, 0 },
	{ "netburst", BAREPMU_FAMILY_P4, 15, 2, 9 },
	{ "netburst_p", BAREPMU_FAMILY_P4, 15, 3, 4 },
	{ "ix86arch", BAREPMU_FAMILY_INTEL, 6, 0, 0 },
};

static void set_intel_cores(struct bpmu_cpu *cpu, const struct intel_model *row)
{
	for (unsigned int type = 0; type < ARRAY_SIZE(row->cores); type++) {
		if (!row->cores[type].tables)
			break;
		cpu->cores[type] = row->cores[type];
		cpu->core_types |= BIT(type);
	}
}

/* Derives the cores from the PMU family and the model number. */
static void set_cores(struct bpmu_cpu *cpu)
{
	struct bpmu_core *core = &cpu->cores[BAREPMU_CORE_MAIN];

	for (unsigned int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++)
		cpu->cores[type] = (struct bpmu_core){ D_INTEL, "" };
	cpu->core_types = BIT(BAREPMU_CORE_MAIN);

	if (cpu->pmu == BAREPMU_FAMILY_P4) {
		core->design = cpu->model < 3 ? D_P4_EARLY : D_P4;
		core->tables = cpu->model < 3 ? "netburst" : "netburst_p";
	} else if (cpu->pmu == BAREPMU_FAMILY_AMD) {
		core->design = cpu->family < 0x17 ? D_K8 : cpu->family < 0x19 ? D_ZEN1 : D_ZEN4;
		for (size_t i = 0; i < ARRAY_SIZE(amd_models); i++) {
			const struct amd_model *row = &amd_models[i];

			if (row->family == cpu->family && row->first <= cpu->model &&
			    cpu->model <= row->last) {
				*core = row->core;
				break;
			}
		}
	} else if (cpu->family == 6 && cpu->model) {
		for (size_t i = 0; i < ARRAY_SIZE(intel_models); i++) {
			const struct intel_model *row = &intel_models[i];

			if (memchr(row->models, (int)cpu->model, sizeof(row->models))) {
				set_intel_cores(cpu, row);
				break;
			}
		}
	}
	cpu->hybrid = cpu->core_types != BIT(BAREPMU_CORE_MAIN);
}

static struct bpmu_cpu host = { .name = "this CPU", .host = true };

static enum barepmu_family intel_pmu(void)
{
	unsigned int eax, ebx, ecx, edx, listed;

	if (host.family == 15)
		return BAREPMU_FAMILY_P4;
	if (!__get_cpuid_count(0xa, 0, &eax, &ebx, &ecx, &edx) || !(eax & 0xff))
		return BAREPMU_FAMILY_NONE;
	listed = eax >> 24;
	host.missing = ebx | (listed < 32 ? ~0U << listed : 0);
	return BAREPMU_FAMILY_INTEL;
}

/* No bit announces the four old counters. A hypervisor hides a PMU by hiding the newer ones. */
static enum barepmu_family amd_pmu(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (host.family < 0x15 || host.family == 0x16)
		return BAREPMU_FAMILY_AMD;
	__cpuid(0x80000001, eax, ebx, ecx, edx);
	return ecx & CPUID_PERFCTR_CORE ? BAREPMU_FAMILY_AMD : BAREPMU_FAMILY_NONE;
}

static void identify_host(void)
{
	unsigned int vendor, eax, ebx, ecx, edx;

	__cpuid(0, eax, vendor, ecx, edx);
	__cpuid(1, eax, ebx, ecx, edx);
	host.stepping = eax & 0xf;
	host.model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	host.family = eax >> 8 & 0xf;
	if (host.family == 0xf)
		host.family += eax >> 20 & 0xff;

	if (!memcmp(&vendor, "Genu", 4))
		host.pmu = intel_pmu();
	else if (!memcmp(&vendor, "Auth", 4) || !memcmp(&vendor, "Hygo", 4))
		host.pmu = amd_pmu();
	set_cores(&host);

	/* Some parts of a hybrid model have big cores only, and a guest may be shown one type. */
	host.hybrid = host.pmu == BAREPMU_FAMILY_INTEL &&
		      __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & CPUID7_HYBRID);
	if (host.hybrid)
		host.core_types |= BIT(BAREPMU_CORE_EFFICIENT);
	else
		host.core_types = BIT(BAREPMU_CORE_MAIN);
}

static bool is_own_table(const struct bpmu_core *core, const char *name)
{
	const char *rest = core->tables ? bpmu_after(core->tables, name) : NULL;

	return *name && rest && (!*rest || *rest == ' ');
}

/* A table of a hybrid part stands for its core type alone. */
static bool find_intel_table(const char *name, struct bpmu_cpu *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(intel_models); i++) {
		const struct intel_model *row = &intel_models[i];

		for (unsigned int type = 0; type < ARRAY_SIZE(row->cores); type++) {
			if (!is_own_table(&row->cores[type], name))
				continue;
			cpu->pmu = BAREPMU_FAMILY_INTEL;
			cpu->family = 6;
			cpu->model = row->models[0];
			cpu->stepping = bpmu_same(name, "skx") ? 4 : 7;
			set_cores(cpu);
			cpu->cores[type] = row->cores[type];
			cpu->core_types = BIT(type);
			return true;
		}
	}
	return false;
}

/* Any other table of libpfm4, however new. The name of an AMD one gives its family. */
static bool find_other_table(const char *name, struct bpmu_cpu *cpu)
{
	const char *table = bpmu_table_known(name), *amd;

	if (!table)
		return false;
	amd = bpmu_after(table, "amd64_");
	cpu->pmu = amd ? BAREPMU_FAMILY_AMD : BAREPMU_FAMILY_INTEL;
	cpu->family = amd ? 0xf : 6;
	if (amd && bpmu_after(amd, "fam"))
		cpu->family = strtoul(bpmu_after(amd, "fam"), NULL, 16);
	for (size_t i = 0; i < ARRAY_SIZE(amd_models) && !cpu->model; i++)
		if (amd_models[i].family == cpu->family && is_own_table(&amd_models[i].core, table))
			cpu->model = amd_models[i].first + 1;
	set_cores(cpu);
	cpu->cores[BAREPMU_CORE_MAIN].tables = table;
	return true;
}

/* perf's "GenuineIntel-6-8F" or "AuthenticAMD-25-61-2": a decimal family, then hex. */
static bool find_by_number(const char *name, struct bpmu_cpu *cpu)
{
	const char *intel = bpmu_after(name, "GenuineIntel-");
	const char *numbers = intel ?: bpmu_after(name, "AuthenticAMD-");
	uint32_t *fields[] = { &cpu->family, &cpu->model, &cpu->stepping };
	char copy[16], *rest = copy;
	size_t nr = 0;

	if (!numbers || snprintf(copy, sizeof(copy), "%s", numbers) >= (int)sizeof(copy))
		return false;
	for (; rest && nr < ARRAY_SIZE(fields); nr++) {
		uint64_t value;

		if (bpmu_number(strsep(&rest, "-"), nr ? 16 : 10, &value) || value > UINT8_MAX)
			return false;
		*fields[nr] = value;
	}
	if (rest || nr < 2)
		return false;
	cpu->pmu = BAREPMU_FAMILY_AMD;
	if (intel)
		cpu->pmu = cpu->family == 15 ? BAREPMU_FAMILY_P4 : BAREPMU_FAMILY_INTEL;
	set_cores(cpu);
	snprintf(cpu->name, sizeof(cpu->name), "%s", name);
	return true;
}

static int refuse_name(const char *name, struct barepmu_error *error)
{
	struct bpmu_nearest nearest = { .typed = name };
	char remedy[sizeof(error->remedy)] = "";
	size_t i;

	for (i = 0; i < ARRAY_SIZE(named_models); i++)
		bpmu_nearest_offer(&nearest, NULL, named_models[i].name);
	bpmu_nearest_append(&nearest, remedy, sizeof(remedy));
	bpmu_append(remedy, sizeof(remedy), "the models are");
	for (i = 0; named_models[i].pmu != BAREPMU_FAMILY_NONE; i++)
		bpmu_append(remedy, sizeof(remedy), " %s,", named_models[i].name);
	bpmu_append(remedy, sizeof(remedy), " and libpfm4's, such as hsw or amd64_fam19h_zen3");
	return bpmu_fail(error, EINVAL, remedy, "unknown CPU model '%.200s'", name);
}

int bpmu_cpu_find(const char *name, struct bpmu_cpu *cpu, struct barepmu_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char joined[sizeof(cpu->name)] = "";

	if (!name) {
		pthread_once(&once, identify_host);
		*cpu = host;
		return 0;
	}

	/* "Sandy Bridge" and "sandy-bridge" are sandybridge. */
	for (size_t from = 0, to = 0; name[from] && to < sizeof(joined) - 1; from++)
		if (name[from] != ' ' && name[from] != '-')
			joined[to++] = name[from];
	memset(cpu, 0, sizeof(*cpu));
	memcpy(cpu->name, joined, sizeof(joined));

	for (size_t i = 0; i < ARRAY_SIZE(named_models); i++) {
		const struct named_model *row = &named_models[i];

		if (!bpmu_same(joined, row->name))
			continue;
		cpu->pmu = row->pmu;
		cpu->family = row->family;
		cpu->model = row->model;
		cpu->stepping = row->stepping;
		set_cores(cpu);
		return 0;
	}
	if (find_by_number(name, cpu) || find_intel_table(joined, cpu) ||
	    find_other_table(joined, cpu))
		return 0;
	return refuse_name(name, error);
}

const char *barepmu_core_type_name(unsigned int type)
{
	static const char *const names[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };

	if (type < ARRAY_SIZE(names))
		return names[type];
	errno = EINVAL;
	return NULL;
}
