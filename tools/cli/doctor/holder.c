// SPDX-License-Identifier: MIT
/* Finds out whether the NMI watchdog, perf, firmware or another user of barepmu holds the PMU. */
#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"

/* Returns the first process that can be seen to have a perf event open, or 0. */
static int find_perf_user(void)
{
	static const char perf_event[] = "anon_inode:[perf_event]";
	char target[sizeof(perf_event)];
	glob_t links = {};
	int pid = 0;

	if (glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links) == GLOB_NOSPACE)
		cli_check_shortage(ENOMEM);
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

	cli_check_shortage(-barepmu_get_info(info, NULL));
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

bool check_holder(struct doctor *doctor)
{
	bool unguarded = doctor->info.features & BAREPMU_FEATURE_UNGUARDED;
	struct barepmu_error error;
	struct barepmu *set = barepmu_open("cycles:u", NULL, &error);
	bool opened = set;
	int perf_user = 0;

	barepmu_close(set);
	if (!opened)
		cli_check_shortage(error.code);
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
