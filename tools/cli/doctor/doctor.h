/* SPDX-License-Identifier: MIT */
/* barepmu doctor. Each check adds findings, and facts for the JSON report. */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "../cli.h"

/* From best to worst. Only FAILED makes the verdict bad. */
enum outcome {
	PASSED,
	SKIPPED,
	WARNING,
	FAILED
};

struct doctor {
	bool json;
	struct json_object *report;
	struct json_object *findings;
	size_t nr_failures, nr_warnings;
	struct barepmu_info info; /* all zero until the module has answered */
	bool virtual;
	bool signatures_enforced;
};

/* doctor.c. @remedy may be NULL or empty only for PASSED and SKIPPED. */
__printf(5, 6) void doctor_finding(struct doctor *doctor, const char *check, enum outcome outcome,
				   const char *remedy, const char *format, ...);
/* Adds an object called @name to the report, and returns it. */
struct json_object *doctor_facts(struct doctor *doctor, const char *name);

/* machine.c: what needs no module */
void check_machine(struct doctor *doctor);

/* module.c. Returns whether a hardware event can be opened. */
bool check_module(struct doctor *doctor);

/* loops.c */
void check_counters(struct doctor *doctor);

#endif /* DOCTOR_H */
