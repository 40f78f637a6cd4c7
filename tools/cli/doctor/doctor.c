// SPDX-License-Identifier: MIT
/* barepmu doctor runs the checks in order, and gives the verdict. */
#include "doctor.h"

static const char help[] =
	"usage: barepmu doctor [--json]\n"
	"\n"
	"Check whether this machine's counts and samples can be trusted. After the module,\n"
	"permissions and who holds the PMU, it counts a known loop on every counter of every CPU,\n"
	"on all counters at once, and across switches and migration, and then samples it.\n"
	"PEBS and IBS are tested only with privilege. Nothing is changed.\n"
	"The exit status is 0 if no check failed, and 1 if one did.\n"
	"\n"
	"  -j, --json              a report to attach to a bug, with every measurement\n"
	"  -h, --help              show this\n"
	"\n"
	"Examples:\n"
	"  barepmu doctor\n"
	"  sudo barepmu doctor --json >report.json\n";

/* Returns whether the checks of counting passed, whatever became of the samples. */
static bool examine(struct doctor *doctor)
{
	bool counts_are_right;

	check_platform(doctor);
	record_cpuid(doctor);
	if (!check_module(doctor) || !check_holder(doctor)) {
		doctor_finding(doctor, "counters", SKIPPED, NULL,
			       "no hardware event can be opened");
		return false;
	}
	check_each_counter(doctor);
	check_all_counters(doctor);
	check_rdpmc(doctor);
	check_switches(doctor);
	check_assumptions(doctor);
	counts_are_right = !doctor->nr_failures;
	check_samples(doctor);
	return counts_are_right;
}

static void give_verdict(struct doctor *doctor, bool counts_are_right)
{
	json_object_object_add(doctor->report, "trusted",
			       json_object_new_boolean(!doctor->nr_failures));
	if (doctor->json) {
		text_print_json(stdout, doctor->report, true);
		return;
	}
	json_object_put(doctor->report);
	if (!counts_are_right)
		puts("\nThis machine's counts cannot be trusted until the failures above are mended.");
	else if (doctor->nr_failures)
		puts("\nThis machine counts right, but its samples cannot be trusted.");
	else
		printf("\nThis machine's counts can be trusted%s.\n",
		       doctor->nr_warnings ? ", within the warnings above" : "");
}

int cmd_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{},
	};
	struct doctor doctor = {};
	int key;

	while ((key = cli_getopt(argc, argv, "hj", options)) != -1) {
		if (key == '?')
			return EXIT_USAGE;
		if (key == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		doctor.json = true;
	}
	if (optind < argc)
		return cli_usage("doctor", "doctor takes no arguments, but got '%s'", argv[optind]);

	doctor.report = json_object_new_object();
	doctor.findings = json_object_new_array();
	doctor.observations = json_object_new_array();
	json_object_object_add(doctor.report, "version", text_json(BAREPMU_VERSION));
	json_object_object_add(doctor.report, "findings", doctor.findings);
	json_object_object_add(doctor.report, "observations", doctor.observations);

	find_usable_cpus(&doctor);
	give_verdict(&doctor, examine(&doctor));
	id_list_free(&doctor.cpus);
	return doctor.nr_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
