// SPDX-License-Identifier: MIT
/*
 * Counts the known loop on all counters at once.
 *
 * A hypervisor may offer more counters than the host has free. Each of them then works alone, but
 * when all are in use the last ones stand still, and nothing tells the guest.
 */
#include <errno.h>
#include <inttypes.h>

#include "known_event.h"

#define CHECK "all-counters"

/* These are the counters of one type of core, in the order of the set's events. */
struct full_set {
	struct barepmu *set;
	unsigned int counters[MAX_COUNTERS];
	size_t nr;
};

static void report_wrong(struct doctor *doctor, const struct full_set *full, unsigned int counter,
			 int cpu, int64_t seen, size_t nr_right)
{
	const struct known_event *known = doctor->working[counter];
	char *expected = known->exact ? cli_format(" for %" PRId64, EXTRA_INSTRUCTIONS) : NULL;
	char *remedy = cli_format(
		"on the host, set kernel.nmi_watchdog=0 and stop perf; here only %zu of %zu counters work at once",
		nr_right, full->nr);

	doctor_finding(doctor, CHECK, FAILED, doctor->virtual ? remedy : doctor_remedy(doctor),
		       "%s of CPU %d works alone, but counted %" PRId64
		       " %s%s while all were in use",
		       cli_counter_name(counter).text, cpu, seen, known->name, expected ?: "");
	free(remedy);
	free(expected);
}

/* Records each counter's growth on @cpu, and reports the first that is wrong. */
static bool judge(struct doctor *doctor, const struct full_set *full, int cpu,
		  const struct loop_counts *counts)
{
	size_t nr_right = 0, first_wrong = full->nr;

	for (size_t i = 0; i < full->nr; i++) {
		unsigned int counter = full->counters[i];

		if (doctor_observe(doctor, CHECK, cli_counter_name(counter).text, cpu,
				   growth(&counts[i]), expected_growth(doctor->working[counter])))
			nr_right++;
		else if (first_wrong == full->nr)
			first_wrong = i;
	}
	if (nr_right == full->nr)
		return true;
	report_wrong(doctor, full, full->counters[first_wrong], cpu, growth(&counts[first_wrong]),
		     nr_right);
	return false;
}

static void count_on_each_cpu(struct doctor *doctor, const struct full_set *full)
{
	struct loop_counts counts[MAX_COUNTERS];
	size_t nr_cpus = 0;

	for (size_t i = 0; i < doctor->cpus.nr; i++) {
		int cpu = doctor->cpus.ids[i], err;

		if (!move_to_cpu(cpu))
			continue;
		err = loop_count_short_and_long(full->set, counts);
		if (err == -ENODATA)
			continue;
		if (err) {
			doctor_call_failed(doctor, CHECK, err);
			return;
		}
		if (!judge(doctor, full, cpu, counts))
			return;
		nr_cpus++;
	}
	if (nr_cpus)
		doctor_finding(doctor, CHECK, PASSED, NULL,
			       "%zu counters counted right together, on %zu of %zu CPUs", full->nr,
			       nr_cpus, doctor->cpus.nr);
	else
		doctor_finding(doctor, CHECK, SKIPPED, NULL,
			       "no CPU that this process may use ran %zu counters at once",
			       full->nr);
}

static void fill_core_type(struct doctor *doctor, uint64_t counters)
{
	struct full_set full = {};
	char *list = NULL;

	for (unsigned int counter = 0; counter < MAX_COUNTERS; counter++) {
		char *event;

		if (!(counters & 1ULL << counter) || !doctor->working[counter])
			continue;
		event = cli_format("%s:u:counter=%u", doctor->working[counter]->name, counter);
		cli_join(&list, ",", event);
		free(event);
		full.counters[full.nr++] = counter;
	}
	if (!list) {
		doctor_finding(doctor, CHECK, SKIPPED, NULL, "no counter works even alone");
		return;
	}
	full.set = doctor_open(doctor, CHECK, list);
	free(list);
	if (full.set)
		count_on_each_cpu(doctor, &full);
	barepmu_close(full.set);
}

void check_all_counters(struct doctor *doctor)
{
	for (size_t type = 0; type < ARRAY_SIZE(doctor->info.counters); type++)
		if (doctor->info.counters[type])
			fill_core_type(doctor, doctor->info.counters[type]);
}
