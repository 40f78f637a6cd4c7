// SPDX-License-Identifier: MIT
/* Counts the known loop on every counter of every CPU, with one counter at a time. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "known_event.h"

/* A counter is tried with the first of these that it can count. */
static const struct known_event known_events[] = {
	{ "instructions", true },
	{ "cycles", false },
	{ "ref-cycles", false },
	{ "slots", false },
	/* These two are for the Pentium 4's MS and FLAME counters. */
	{ "uop_queue_writes:from_tc_build:from_tc_deliver:from_rom", false },
	{ "x87_fp_uop:all", false },
};

struct examination {
	struct doctor *doctor;
	struct json_object *measurements;
	size_t nr_exact, nr_growing, nr_wrong;
};

static void record(struct examination *exam, unsigned int counter, int cpu,
		   const struct known_event *known, const struct loop_counts *counts, bool right)
{
	struct json_object *row = json_object_new_object();

	json_object_object_add(row, "counter", json_object_new_int64(counter));
	json_object_object_add(row, "cpu", json_object_new_int(cpu));
	json_object_object_add(row, "event", text_json(known->name));
	json_object_object_add(row, "short_loop", json_object_new_uint64(counts->short_loop));
	json_object_object_add(row, "long_loop", json_object_new_uint64(counts->long_loop));
	json_object_object_add(row, "expected_difference",
			       known->exact ? json_object_new_int64(EXTRA_INSTRUCTIONS) : NULL);
	json_object_object_add(row, "ok", json_object_new_boolean(right));
	json_object_array_add(exam->measurements, row);
}

/* Returns what is wrong with the outcome of the two loops, to free(); or NULL. */
static char *find_fault(const struct known_event *known, const struct loop_counts *counts, int err)
{
	if (err == -EIO)
		return cli_format("does not keep what is written to it, or is in other use");
	if (err)
		return cli_format("failed: %s", strerror(-err));
	if (!counts->long_loop)
		return cli_format("is dead: it counted no %s in a loop", known->name);
	if (in_range(growth(counts), expected_growth(known)))
		return NULL;
	if (known->exact)
		return cli_format("counted %" PRId64 " %s for %" PRId64, growth(counts),
				  known->name, EXTRA_INSTRUCTIONS);
	return cli_format("counted no more %s in a long loop than in a short one", known->name);
}

static void examine_on_each_cpu(struct examination *exam, unsigned int counter, struct barepmu *set,
				const struct known_event *known)
{
	struct doctor *doctor = exam->doctor;
	bool reached = false, wrong = false;

	for (size_t i = 0; i < doctor->cpus.nr; i++) {
		int cpu = doctor->cpus.ids[i], err;
		struct loop_counts counts = {};
		char *fault;

		if (!move_to_cpu(cpu))
			continue;
		err = loop_count_short_and_long(set, &counts);
		if (err == -ENODATA)
			continue;
		fault = find_fault(known, &counts, err);
		record(exam, counter, cpu, known, &counts, !fault);

		/* One finding for a counter is enough, since the JSON report has every CPU. */
		if (fault && !wrong) {
			doctor_finding(doctor, "counters", FAILED, doctor_remedy(doctor),
				       "%s of CPU %d %s", cli_counter_name(counter).text, cpu,
				       fault);
			exam->nr_wrong++;
			wrong = true;
		}
		free(fault);
		reached = true;
	}

	if (!reached) {
		doctor_finding(doctor, "counters", SKIPPED, NULL,
			       "%s is on no CPU that this process may use",
			       cli_counter_name(counter).text);
	} else if (!wrong) {
		doctor->working[counter] = known;
		exam->nr_exact += known->exact;
		exam->nr_growing += !known->exact;
	}
}

static void examine(struct examination *exam, unsigned int counter)
{
	/* The module may place a set by where its thread can run. */
	allow_every_cpu(exam->doctor);
	for (const struct known_event *known = known_events;
	     known < known_events + ARRAY_SIZE(known_events); known++) {
		char *text = cli_format("%s:u:counter=%u", known->name, counter);
		struct barepmu_error error;
		struct barepmu *set = barepmu_open(text, NULL, &error);

		free(text);
		if (set) {
			examine_on_each_cpu(exam, counter, set, known);
			barepmu_close(set);
			return;
		}
		cli_check_shortage(error.code);
		if (error.code == EBUSY) {
			doctor_finding(exam->doctor, "counters", WARNING, error.remedy,
				       "%s was not tested: %s", cli_counter_name(counter).text,
				       error.message);
			return;
		}
	}
	doctor_finding(exam->doctor, "counters", SKIPPED, NULL,
		       "%s counts no event whose count is known here",
		       cli_counter_name(counter).text);
}

void check_each_counter(struct doctor *doctor)
{
	struct examination exam = { .doctor = doctor, .measurements = json_object_new_array() };
	uint64_t counters = 0;

	json_object_object_add(doctor->report, "measurements", exam.measurements);
	for (size_t type = 0; type < ARRAY_SIZE(doctor->info.counters); type++)
		counters |= doctor->info.counters[type];
	for (unsigned int counter = 0; counter < MAX_COUNTERS; counter++)
		if (counters & 1ULL << counter)
			examine(&exam, counter);

	if (exam.nr_exact)
		doctor_finding(doctor, "counters", PASSED, NULL,
			       "%zu counted a known loop right, and %zu more grew with its length",
			       exam.nr_exact, exam.nr_growing);
	else if (!exam.nr_wrong)
		doctor_finding(doctor, "counters", FAILED, doctor_remedy(doctor),
			       "no counter could be tried on a loop of known length");
}
