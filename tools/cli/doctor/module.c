// SPDX-License-Identifier: MIT
/* The module, the caller's permissions, the PMU, and who holds it. */
#include <glob.h>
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
	return true;
}

/* The first process that can be seen to have a perf event open, or 0. */
static int find_perf_user(void)
{
	static const char perf_event[] = "anon_inode:[perf_event]";
	char target[sizeof(perf_event)];
	glob_t links = {};
	int pid = 0;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc && !pid; i++)
		if (readlink(links.gl_pathv[i], target, sizeof(target)) == sizeof(target) - 1 &&
		    !memcmp(target, perf_event, sizeof(target) - 1))
			pid = strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
	globfree(&links);
	return pid;
}

static void name_process(struct doctor *doctor, int pid, const char *holding)
{
	char *path = cli_format("/proc/%d/comm", pid);
	char *name = cli_read_line(path);

	doctor_finding(doctor, "holder", WARNING, "let it finish, or end it",
		       "process %d (%s) has %s", pid, name ?: "name unknown", holding);
	free(name);
	free(path);
}

/* Opening a set has just made the module look afresh at who else has counters. */
static void check_withheld(struct doctor *doctor)
{
	struct barepmu_info *info = &doctor->info;

	barepmu_get_info(info, NULL);
	if (info->firmware_counters)
		doctor_finding(
			doctor, "holder", WARNING,
			"to free them, turn off the firmware's power or utilisation monitoring",
			"the firmware or another driver holds %d of the counters; barepmu uses the rest",
			__builtin_popcountll(info->firmware_counters));
	if (info->host_counters)
		doctor_finding(doctor, "holder", WARNING,
			       "to free them, turn off the host's NMI watchdog",
			       "the host has no room for %d of the counters; barepmu uses the rest",
			       __builtin_popcountll(info->host_counters));
}

static bool check_holder(struct doctor *doctor)
{
	bool unguarded = doctor->info.features & BAREPMU_FEATURE_UNGUARDED;
	struct barepmu_error error;
	struct barepmu *set = barepmu_open("cycles:u", NULL, &error);
	bool opened = set;
	int perf_user = 0;

	barepmu_close(set);
	if (!opened && error.refusal.reason == BAREPMU_REASON_DEAD_PMU) {
		doctor_finding(doctor, "counters", FAILED, error.remedy, "%s", error.message);
		return false;
	}
	check_withheld(doctor);
	if (!opened)
		doctor_finding(doctor, "holder", FAILED, error.remedy, "%s", error.message);
	else if (!doctor->info.hardware_sets && !doctor->info.firmware_counters &&
		 !doctor->info.host_counters)
		doctor_finding(doctor, "holder", PASSED, NULL, "the PMU is free");

	if (doctor->info.hardware_sets)
		name_process(doctor, doctor->info.holder_pid, "barepmu counters open");
	if (opened ? unguarded : error.refusal.reason == BAREPMU_REASON_PERF_HOLDS_PMU)
		perf_user = find_perf_user();
	if (perf_user)
		name_process(doctor, perf_user, "perf events open");
	if (unguarded)
		doctor_finding(
			doctor, "holder", WARNING, "do not run perf while barepmu counts",
			"perf cannot be kept off this PMU; its interference ends a run with an error");
	return opened;
}

bool check_module(struct doctor *doctor)
{
	return check_loaded(doctor) && check_permissions(doctor) && check_pmu(doctor) &&
	       check_holder(doctor);
}
