// SPDX-License-Identifier: MIT
/* Which CPU the names are for: this one, or a model given by name. */
#include <cpuid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../error.h"
#include "nearest.h"
#include "pfm.h"
#include "processor.h"
#include "words.h"

#define CPUID7_HYBRID BIT(15)
#define CPUID_PERFCTR_CORE BIT(23)
#define AMD_OLD_COUNTERS 4
/* CPUID adds an extended family of 8 bits to family 15. */
#define MAX_FAMILY (15 + UINT8_MAX)

/* Gives @cpu the cores that the table has for its numbers. */
static void set_cores(struct bpmu_processor *cpu, enum bpmu_vendor vendor)
{
	const struct bpmu_part *part = bpmu_find_part(vendor, cpu->family, cpu->model,
						      cpu->stepping);

	cpu->core_types = 0;
	for (unsigned int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
		cpu->cores[type] = part->cores[type] ?: &bpmu_intel_unknown;
		cpu->tables[type] = part->libpfm4[type] ?: "";
		cpu->core_types |= part->cores[type] ? BIT(type) : 0;
	}
	cpu->pmu = cpu->cores[BAREPMU_CORE_MAIN]->pmu;
	cpu->hybrid = cpu->core_types != BIT(BAREPMU_CORE_MAIN);
	cpu->unknown = part->flags & PART_UNKNOWN;
}

static void set_part(struct bpmu_processor *cpu, const struct bpmu_part *part)
{
	cpu->family = part->family;
	cpu->model = part->first_model;
	cpu->stepping = part->first_stepping;
	set_cores(cpu, part->vendor);
}

static void set_no_pmu(struct bpmu_processor *cpu)
{
	set_part(cpu, &bpmu_unknown_intel_part);
	cpu->pmu = BAREPMU_FAMILY_NONE;
	cpu->unknown = false;
}

static struct bpmu_processor host = { .name = "this CPU", .host = true };

static void identify_intel_host(void)
{
	unsigned int eax, ebx, ecx, edx, listed;

	set_cores(&host, BPMU_VENDOR_INTEL);
	if (!__get_cpuid_count(0xa, 0, &eax, &ebx, &ecx, &edx) || !(eax & 0xff)) {
		if (host.pmu != BAREPMU_FAMILY_P4)
			set_no_pmu(&host);
		return;
	}
	/* A hypervisor may give the Pentium 4's family to a CPU with an architectural PMU. */
	if (host.pmu == BAREPMU_FAMILY_P4)
		set_part(&host, &bpmu_unknown_intel_part);
	listed = eax >> 24;
	host.missing = ebx | (listed < 32 ? ~0U << listed : 0);

	/* Some parts of a hybrid model have big cores only, and a guest may be shown one type. */
	host.hybrid = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & CPUID7_HYBRID);
	if (host.hybrid)
		host.core_types |= BIT(BAREPMU_CORE_EFFICIENT);
	else
		host.core_types = BIT(BAREPMU_CORE_MAIN);
}

/*
 * No bit announces AMD's four old counters. A guest that is not shown the six newer ones of its core
 * may have the old ones or none. The kernel has tried them, and has a core PMU if they work.
 */
static void identify_amd_host(void)
{
	unsigned int eax, ebx, ecx, edx;

	set_cores(&host, BPMU_VENDOR_AMD);
	__cpuid(0x80000001, eax, ebx, ecx, edx);
	if (host.cores[BAREPMU_CORE_MAIN]->typical.general > AMD_OLD_COUNTERS &&
	    !(ecx & CPUID_PERFCTR_CORE) && access("/sys/bus/event_source/devices/cpu", F_OK))
		set_no_pmu(&host);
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
		identify_intel_host();
	else if (!memcmp(&vendor, "Auth", 4) || !memcmp(&vendor, "Hygo", 4))
		identify_amd_host();
	else
		set_no_pmu(&host);
}

static const struct bpmu_part *part_called(const char *name)
{
	const struct bpmu_part *part;
	unsigned int i = 0;

	while ((part = bpmu_part_at(i++)) && !bpmu_same(part->name, name))
		;
	return part;
}

static bool find_by_name(const char *name, struct bpmu_processor *cpu)
{
	const struct bpmu_part *part = bpmu_same(name, "ix86arch") ? &bpmu_unknown_intel_part :
								     part_called(name);

	if (bpmu_same(name, "none")) {
		set_no_pmu(cpu);
		return true;
	}
	if (part)
		set_part(cpu, part);
	return part;
}

/* Returns whether @name is the first of @tables. The others are only stand-ins. */
static bool is_own_table(const char *tables, const char *name)
{
	const char *rest = tables ? bpmu_after(tables, name) : NULL;

	return *name && rest && (!*rest || *rest == ' ');
}

/* The name of a table of libpfm4 stands for its core type alone, even on a hybrid part. */
static bool find_by_table(const char *name, struct bpmu_processor *cpu)
{
	const struct bpmu_part *part;

	for (unsigned int i = 0; (part = bpmu_part_at(i)); i++) {
		for (unsigned int type = 0; type < BAREPMU_MAX_CORE_TYPES; type++) {
			if (!is_own_table(part->libpfm4[type], name))
				continue;
			set_part(cpu, part);
			cpu->core_types = BIT(type);
			return true;
		}
	}
	return false;
}

/* libpfm4 may have a table that no row names. The name of an AMD one gives its family. */
static bool find_by_other_table(const char *name, struct bpmu_processor *cpu)
{
	const char *table = bpmu_pfm_known(name), *amd;

	if (!table)
		return false;
	amd = bpmu_after(table, "amd64_");
	if (amd)
		cpu->family = bpmu_after(amd, "fam") ? strtoul(amd + strlen("fam"), NULL, 16) : 0xf;
	set_cores(cpu, amd ? BPMU_VENDOR_AMD : BPMU_VENDOR_INTEL);
	cpu->tables[BAREPMU_CORE_MAIN] = table;
	return true;
}

/* perf writes "GenuineIntel-6-8F" or "AuthenticAMD-25-61-2": a decimal family, then hex. */
static bool find_by_number(const char *name, struct bpmu_processor *cpu)
{
	const char *intel = bpmu_after(name, "GenuineIntel-");
	const char *amd = bpmu_after(name, "AuthenticAMD-") ?: bpmu_after(name, "HygonGenuine-");
	uint64_t fields[3] = { 0 };
	char copy[16], *rest = copy;
	size_t nr = 0;

	if ((!intel && !amd) ||
	    snprintf(copy, sizeof(copy), "%s", intel ?: amd) >= (int)sizeof(copy))
		return false;
	for (; rest && nr < ARRAY_SIZE(fields); nr++)
		if (bpmu_number(strsep(&rest, "-"), nr ? 16 : 10, &fields[nr]) ||
		    fields[nr] > (nr ? UINT8_MAX : MAX_FAMILY))
			return false;
	if (rest || nr < 2)
		return false;
	cpu->family = fields[0];
	cpu->model = fields[1];
	cpu->stepping = fields[2];
	set_cores(cpu, intel ? BPMU_VENDOR_INTEL : BPMU_VENDOR_AMD);
	snprintf(cpu->name, sizeof(cpu->name), "%s", name);
	return true;
}

static int refuse_name(const char *name, struct barepmu_error *error)
{
	struct bpmu_nearest nearest = { .typed = name };
	char remedy[sizeof(error->remedy)] = "";
	const struct bpmu_part *part;

	for (unsigned int i = 0; (part = bpmu_part_at(i)); i++)
		bpmu_nearest_offer(&nearest, NULL, part->name);
	bpmu_nearest_append(&nearest, remedy, sizeof(remedy));
	bpmu_append(
		remedy, sizeof(remedy),
		"'barepmu list --models' shows the names, such as sandybridge and zen4; libpfm4's (hsw) and perf's (GenuineIntel-6-3C) work too");
	return bpmu_fail(error, EINVAL, remedy, "unknown CPU model '%.200s'", name);
}

int bpmu_processor_find(const char *name, struct bpmu_processor *cpu, struct barepmu_error *error)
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

	if (find_by_name(joined, cpu) || find_by_number(name, cpu) || find_by_table(joined, cpu) ||
	    find_by_other_table(joined, cpu))
		return 0;
	return refuse_name(name, error);
}

const char *barepmu_cpu_name(size_t index)
{
	const struct bpmu_part *part;

	for (unsigned int i = 0; (part = bpmu_part_at(i)); i++)
		if (part == part_called(part->name) && !index--)
			return part->name;
	return NULL;
}

const char *barepmu_core_type_name(unsigned int type)
{
	static const char *const names[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };

	if (type < ARRAY_SIZE(names))
		return names[type];
	errno = EINVAL;
	return NULL;
}
