// SPDX-License-Identifier: MIT
/* Collects what the checks find, for the terminal and for the JSON report. */
#include <errno.h>
#include <string.h>

#include "doctor.h"

void doctor_finding(struct doctor *doctor, const char *check, enum outcome outcome,
		    const char *remedy, const char *format, ...)
{
	static const char *const names[] = { "ok", "skipped", "warning", "failed" };
	struct json_object *finding = json_object_new_object();
	va_list args;
	char *message;

	va_start(args, format);
	message = cli_format_list(format, args);
	va_end(args);
	if (remedy && !*remedy)
		remedy = NULL;

	json_object_object_add(finding, "check", text_json(check));
	json_object_object_add(finding, "status", text_json(names[outcome]));
	json_object_object_add(finding, "message", text_json(message));
	json_object_object_add(finding, "remedy", text_json(remedy));
	json_object_array_add(doctor->findings, finding);
	doctor->nr_failures += outcome == FAILED;
	doctor->nr_warnings += outcome == WARNING;

	if (!doctor->json) {
		int indent = printf("%-8s %-12s ", names[outcome], check);

		text_print(stdout, message, 0);
		if (remedy) {
			printf("\n%*s-> ", indent, "");
			text_print(stdout, remedy, 0);
		}
		putchar('\n');
		fflush(stdout);
	}
	free(message);
}

struct json_object *doctor_facts(struct doctor *doctor, const char *name)
{
	struct json_object *facts = json_object_new_object();

	json_object_object_add(doctor->report, name, facts);
	return facts;
}

bool doctor_observe(struct doctor *doctor, const char *check, const char *what, int cpu,
		    int64_t seen, struct range range)
{
	struct json_object *row = json_object_new_object();
	bool ok = in_range(seen, range);

	json_object_object_add(row, "check", text_json(check));
	json_object_object_add(row, "what", text_json(what));
	json_object_object_add(row, "cpu", cpu == NO_CPU ? NULL : json_object_new_int(cpu));
	json_object_object_add(row, "seen", json_object_new_int64(seen));
	json_object_object_add(row, "least", json_object_new_int64(range.least));
	json_object_object_add(row, "most",
			       range.most == INT64_MAX ? NULL : json_object_new_int64(range.most));
	json_object_object_add(row, "ok", json_object_new_boolean(ok));
	json_object_array_add(doctor->observations, row);
	return ok;
}

const char *doctor_remedy(const struct doctor *doctor)
{
	if (doctor->virtual)
		return "have the host pass a working PMU through, or use bare metal";
	return "update the firmware and microcode; if that fails, report a bug with doctor --json";
}

struct barepmu *doctor_open(struct doctor *doctor, const char *check, const char *list)
{
	struct barepmu_error error;
	struct barepmu *set;

	/* The module may place a set by where its thread can run. */
	allow_every_cpu(doctor);
	set = barepmu_open(list, NULL, &error);
	if (set)
		return set;
	cli_check_shortage(error.code);
	/* Any other remedy would be to choose another event, which the user cannot do here. */
	if (error.code != EBUSY && error.code != EACCES)
		error.remedy[0] = '\0';
	doctor_finding(doctor, check, error.code == EBUSY ? WARNING : SKIPPED, error.remedy,
		       "not tested: %s", error.message);
	return NULL;
}

void doctor_call_failed(struct doctor *doctor, const char *check, int err)
{
	doctor_finding(doctor, check, FAILED, doctor_remedy(doctor), "counting failed: %s",
		       err == -EIO ? "something else wrote to the counters" : strerror(-err));
}
