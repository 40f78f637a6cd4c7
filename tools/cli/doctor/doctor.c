// SPDX-License-Identifier: MIT
#include "doctor.h"

static const char help[] =
	"usage: barepmu doctor [--json]\n"
	"\n"
	"Check whether this machine's counts can be trusted: the CPU, the module, permissions,\n"
	"who holds the PMU, and known loops on every counter of every CPU. Nothing is changed.\n"
	"The exit status is 0 if the counts can be trusted, and 1 if not.\n"
	"\n"
	"  -j, --json              a report to attach to a bug, with every measurement\n"
	"  -h, --help              show this\n"
	"\n"
	"Examples:\n"
	"  barepmu doctor\n"
	"  barepmu doctor --json >report.json\n";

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

static void give_verdict(struct doctor *doctor)
{
	json_object_object_add(doctor->report, "trusted",
			       json_object_new_boolean(!doctor->nr_failures));
	if (doctor->json) {
		text_print_json(stdout, doctor->report, true);
		return;
	}
	json_object_put(doctor->report);
	if (doctor->nr_failures)
		puts("\nThis machine's counts cannot be trusted until the failures above are mended.");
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
	json_object_object_add(doctor.report, "version", text_json(BAREPMU_VERSION));
	json_object_object_add(doctor.report, "findings", doctor.findings);

	check_machine(&doctor);
	if (check_module(&doctor))
		check_counters(&doctor);
	else
		doctor_finding(&doctor, "counters", SKIPPED, NULL,
			       "no hardware event can be opened");
	give_verdict(&doctor);
	return doctor.nr_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
