// SPDX-License-Identifier: MIT
/* Checks that the module is loaded, that the caller may use it, and that it has found a PMU. */
#include <string.h>
#include <unistd.h>

#include "../target.h"
#include "doctor.h"

#define MODULE_DIRECTORY "/sys/module/barepmu"
#define GENERAL_COUNTERS ((1ULL << BAREPMU_FIXED_BASE) - 1)

static bool check_loaded(struct doctor *doctor)
{
	char *version = cli_read_line(MODULE_DIRECTORY "/version");

	if (access(MODULE_DIRECTORY, F_OK)) {
		doctor_finding(
			doctor, "module", FAILED,
			doctor->signatures_enforced ?
				"sign it and enrol the key (mokutil --import), then run: sudo barepmu setup" :
				"run: sudo barepmu setup",
			"the barepmu module is not loaded");
		free(version);
		return false;
	}
	if (version && strcmp(version, BAREPMU_VERSION))
		doctor_finding(
			doctor, "module", WARNING,
			"install both from one release, then run: sudo rmmod barepmu && sudo barepmu setup",
			"version %s is loaded, but this tool is " BAREPMU_VERSION, version);
	else
		doctor_finding(doctor, "module", PASSED, NULL, "loaded, version %s",
			       version ?: "unknown");
	free(version);
	return true;
}

static bool check_permissions(struct doctor *doctor)
{
	struct barepmu_info info = { .size = sizeof(info) };
	struct barepmu_error error;

	if (barepmu_get_info(&info, &error)) {
		cli_check_shortage(error.code);
		doctor_finding(doctor, "permissions", FAILED, error.remedy, "%s", error.message);
		return false;
	}
	doctor->info = info;
	if (target_kernel_mode_refused())
		doctor_finding(
			doctor, "permissions", PASSED, NULL,
			"you may count user mode; kernel mode needs CAP_PERFMON and no lockdown");
	else
		doctor_finding(doctor, "permissions", PASSED, NULL, "you may use " BAREPMU_DEVICE);
	return true;
}

static void add_pmu_facts(struct doctor *doctor, const char *family)
{
	const struct barepmu_info *info = &doctor->info;
	struct json_object *facts = doctor_facts(doctor, "pmu");
	struct json_object *counters = json_object_new_array();

	json_object_object_add(facts, "abi_version", json_object_new_int64(info->abi_version));
	json_object_object_add(facts, "family", text_json(family));
	json_object_object_add(facts, "version", json_object_new_int64(info->version));
	json_object_object_add(facts, "width", json_object_new_int64(info->width));
	json_object_object_add(facts, "features", json_object_new_uint64(info->features));
	json_object_object_add(facts, "pebs_format", json_object_new_int64(info->pebs_format));
	for (size_t type = 0; type < ARRAY_SIZE(info->counters); type++)
		json_object_array_add(counters, json_object_new_uint64(info->counters[type]));
	json_object_object_add(facts, "counters", counters);
}

static bool check_pmu(struct doctor *doctor)
{
	static const char *const families[] = {
		[BAREPMU_FAMILY_NONE] = "none",
		[BAREPMU_FAMILY_INTEL] = "Intel",
		[BAREPMU_FAMILY_P4] = "Pentium 4",
		[BAREPMU_FAMILY_AMD] = "AMD",
	};
	const struct barepmu_info *info = &doctor->info;
	const char *family = info->family < ARRAY_SIZE(families) ? families[info->family] :
								   "unknown";
	int core_types = 0;

	add_pmu_facts(doctor, family);
	if (info->family == BAREPMU_FAMILY_NONE) {
		doctor_finding(
			doctor, "pmu", FAILED,
			doctor->virtual ?
				"have the host pass its PMU through (QEMU: -cpu host,pmu=on), or use bare metal" :
				"see whether the firmware has a setting for performance monitoring",
			"this machine has no PMU that works; only software events count");
		return false;
	}

	for (size_t type = 0; type < ARRAY_SIZE(info->counters); type++)
		core_types += info->counters[type] != 0;
	for (size_t type = 0; type < ARRAY_SIZE(info->counters); type++) {
		uint64_t counters = info->counters[type];
		char *where = cli_format(" on %s", barepmu_core_type_name(type) ?: "other cores");

		if (counters)
			doctor_finding(
				doctor, "pmu", PASSED, NULL,
				"%s, version %u: %d general and %d fixed counters of %u bits%s",
				family, info->version,
				__builtin_popcountll(counters & GENERAL_COUNTERS),
				__builtin_popcountll(counters & ~GENERAL_COUNTERS), info->width,
				core_types > 1 ? where : "");
		free(where);
	}
	if (info->features & BAREPMU_FEATURE_UNKNOWN_CPU)
		doctor_finding(
			doctor, "pmu", WARNING,
			"use a newer barepmu, or please report a bug with doctor --json",
			"this CPU is not in barepmu's table, so only architectural events are sure to count right");
	return true;
}

bool check_module(struct doctor *doctor)
{
	return check_loaded(doctor) && check_permissions(doctor) && check_pmu(doctor);
}
