/* SPDX-License-Identifier: MIT */
/* The checks of barepmu doctor. Each adds findings, and facts for the JSON report. */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "../cli.h"
#include "../ids.h"

#define MAX_COUNTERS 64

/* These go from best to worst. Only FAILED makes the verdict bad. */
enum outcome {
	PASSED,
	SKIPPED,
	WARNING,
	FAILED
};

/**
 * struct doctor - one examination of the machine
 * @json: the findings are kept for a JSON report, and not printed as they come
 * @report: the JSON report
 * @findings: the report's array of findings
 * @observations: the report's array of figures that were held against a range
 * @nr_failures: how many findings are FAILED
 * @nr_warnings: how many findings are WARNING
 * @info: what the module says of the PMU; all zero until it has answered
 * @virtual: the machine runs under a hypervisor
 * @signatures_enforced: the kernel loads only signed modules
 * @cpu_family: the family in CPUID, or 0 if it is unknown
 * @cpus: the CPUs that this process can move to
 * @working: for each counter that worked alone, the event that it counted then
 */
struct doctor {
	bool json;
	struct json_object *report;
	struct json_object *findings;
	struct json_object *observations;
	size_t nr_failures, nr_warnings;
	struct barepmu_info info;
	bool virtual;
	bool signatures_enforced;
	unsigned long cpu_family;
	struct id_list cpus;
	const struct known_event *working[MAX_COUNTERS];
};

/* A figure passes if it is from @least to @most. */
struct range {
	int64_t least, most;
};

/* A healthy chip counts a little extra at each interrupt, so a count may be off by 0.1%. */
static inline struct range close_to(int64_t expected)
{
	return (struct range){ expected - expected / 1000, expected + expected / 1000 };
}

static inline struct range at_least(int64_t least)
{
	return (struct range){ least, INT64_MAX };
}

static inline bool in_range(int64_t seen, struct range range)
{
	return seen >= range.least && seen <= range.most;
}

/* findings.c collects what the checks find. */

#define NO_CPU (-1)

/* @remedy may be NULL or empty only for PASSED and SKIPPED. */
__printf(5, 6) void doctor_finding(struct doctor *doctor, const char *check, enum outcome outcome,
				   const char *remedy, const char *format, ...);
/* Adds an object called @name to the report, and returns it. */
struct json_object *doctor_facts(struct doctor *doctor, const char *name);
/* Adds a figure and its range to the report, and returns whether it is in that range. */
bool doctor_observe(struct doctor *doctor, const char *check, const char *what, int cpu,
		    int64_t seen, struct range range);
/* Returns the remedy for a PMU that does not do what it should. */
const char *doctor_remedy(const struct doctor *doctor);
/* Opens @list for the calling thread. If that is refused, it says why in a finding. */
struct barepmu *doctor_open(struct doctor *doctor, const char *check, const char *list);
/* Reports that a call on an open set failed with the negative errno @err. */
void doctor_call_failed(struct doctor *doctor, const char *check, int err);

/* affinity.c moves the calling thread between CPUs. */

void find_usable_cpus(struct doctor *doctor);
/* Retires the same number of instructions for every CPU. */
bool move_to_cpu(int cpu);
void allow_every_cpu(const struct doctor *doctor);

/* cpuid.c adds the CPUID leaves that describe the PMU to the report. */
void record_cpuid(struct doctor *doctor);

/* Each check has a file of its name. Those that return bool say whether the next can run. */

void check_platform(struct doctor *doctor);
bool check_module(struct doctor *doctor);
bool check_holder(struct doctor *doctor);
void check_each_counter(struct doctor *doctor);
void check_all_counters(struct doctor *doctor);
void check_rdpmc(struct doctor *doctor);
void check_switches(struct doctor *doctor);
void check_assumptions(struct doctor *doctor);
void check_samples(struct doctor *doctor);

#endif /* DOCTOR_H */
