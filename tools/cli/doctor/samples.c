// SPDX-License-Identifier: MIT
/* Samples the known loop on every CPU, by overflow interrupt, PEBS and IBS. */
#include <errno.h>
#include <inttypes.h>

#include "loop.h"

/* The counted runs last for ten periods and a half. The period is a prime. */
#define PERIOD 500009
#define PERIODS 10
#define COUNTED_TURNS ((PERIODS * PERIOD + PERIOD / 2) / INSTRUCTIONS_PER_TURN)

/* Where the CPU chooses what to sample, the run doubles until it has given enough samples. */
#define ENOUGH_SAMPLES 20
#define FIRST_TURNS 16384
#define MOST_TURNS (FIRST_TURNS << 9)

#define TEXT(number) #number
#define WITH_PERIOD(event, number) event ":period=" TEXT(number)

enum sampler_flag {
	/* The event is instructions, so the count and the number of samples are known. */
	COUNTED = 1 << 0,
	/* A sample of a load has the address of its data, and any other sample has none. */
	HAS_ADDRESS = 1 << 1,
	/* Every sample is of a load, and has its latency. */
	HAS_LATENCY = 1 << 2,
	/* A healthy CPU might find nothing to sample in so small and fast a loop. */
	MAY_FIND_NOTHING = 1 << 3,
};

static const struct sampler {
	const char *check, *event;
	uint32_t family; /* It is tried only on this family, or on all if this is 0. */
	unsigned int flags;
} samplers[] = {
	{ "overflow", WITH_PERIOD("instructions:u", PERIOD), 0, COUNTED },
	{ "pebs", WITH_PERIOD("instructions:upp", PERIOD), BAREPMU_FAMILY_INTEL, COUNTED },
	{ "pebs-loads", "mem-loads:upp:ldlat=3:period=1009", BAREPMU_FAMILY_INTEL,
	  HAS_ADDRESS | HAS_LATENCY | MAY_FIND_NOTHING },
	{ "ibs-op", "ibs_op:u:period=131072", BAREPMU_FAMILY_AMD, HAS_ADDRESS },
	{ "ibs-fetch", "ibs_fetch:u:period=65536", BAREPMU_FAMILY_AMD, MAY_FIND_NOTHING },
};

struct sample_totals {
	int64_t count, samples, in_loop, with_right_data;
};

static bool has_right_data(const struct sampler *sampler,
			   const struct barepmu_record_sample *sample)
{
	bool exact = sample->header.flags & BAREPMU_RECORD_EXACT;

	if ((sampler->flags & HAS_LATENCY) && (!sample->address || !sample->latency))
		return false;
	return sample->address == loop_data_address(sample->ip, exact);
}

static int sample_loop(const struct sampler *sampler, struct barepmu *set, unsigned long turns,
		       struct sample_totals *totals)
{
	const struct barepmu_record *record;
	struct barepmu_value value = {};
	int err = loop_count(set, turns, &value);

	totals->count += (int64_t)value.count;
	while ((record = barepmu_next_record(set))) {
		const struct barepmu_record_sample *sample = (const void *)record;

		if (record->type != BAREPMU_RECORD_SAMPLE)
			continue;
		totals->samples++;
		totals->in_loop += loop_contains(sample->ip);
		totals->with_right_data += has_right_data(sampler, sample);
	}
	return err;
}

static int take_samples(const struct sampler *sampler, struct barepmu *set,
			struct sample_totals *totals)
{
	int err = 0;

	if (sampler->flags & COUNTED)
		return sample_loop(sampler, set, COUNTED_TURNS, totals);
	for (unsigned long turns = FIRST_TURNS;
	     !err && totals->samples < ENOUGH_SAMPLES && turns <= MOST_TURNS; turns *= 2)
		err = sample_loop(sampler, set, turns, totals);
	return err;
}

/* A few samples may fall in the code that starts and stops the set. */
static struct range nine_in_ten(int64_t samples)
{
	return (struct range){ samples - (samples + 9) / 10, samples };
}

/* Records the totals of one CPU. Returns what is wrong with them, to free(); or NULL. */
static char *find_fault(struct doctor *doctor, const struct sampler *sampler, int cpu,
			const struct sample_totals *totals)
{
	const int64_t instructions = (int64_t)COUNTED_TURNS * INSTRUCTIONS_PER_TURN;
	const char *check = sampler->check;
	bool counted = sampler->flags & COUNTED;
	char *faults = NULL, *fault[4] = {};

	if (!doctor_observe(doctor, check, "samples", cpu, totals->samples,
			    counted ? (struct range){ PERIODS - 1, PERIODS + 1 } :
				      at_least(ENOUGH_SAMPLES)))
		fault[0] = cli_format("%" PRId64 " samples came in place of %d", totals->samples,
				      counted ? PERIODS : ENOUGH_SAMPLES);
	if (counted && !doctor_observe(doctor, check, "instructions", cpu, totals->count,
				       close_to(instructions)))
		fault[1] = cli_format("sampling counted %" PRId64 " instructions for %" PRId64,
				      totals->count, instructions);
	if (!doctor_observe(doctor, check, "samples in the loop", cpu, totals->in_loop,
			    nine_in_ten(totals->samples)))
		fault[2] = cli_format("only %" PRId64 " of %" PRId64 " samples were in the loop",
				      totals->in_loop, totals->samples);
	if ((sampler->flags & HAS_ADDRESS) &&
	    !doctor_observe(doctor, check, "samples with the right data", cpu,
			    totals->with_right_data, nine_in_ten(totals->samples)))
		fault[3] = cli_format("only %" PRId64 " of %" PRId64
				      " samples matched an instruction with its data",
				      totals->with_right_data, totals->samples);

	for (size_t i = 0; i < ARRAY_SIZE(fault); i++) {
		if (fault[i])
			cli_join(&faults, "; ", fault[i]);
		free(fault[i]);
	}
	return faults;
}

static void report_success(struct doctor *doctor, const struct sampler *sampler,
			   const struct sample_totals *sum)
{
	if (sampler->flags & HAS_ADDRESS)
		doctor_finding(doctor, sampler->check, PASSED, NULL,
			       "%" PRId64 " of %" PRId64
			       " samples matched an instruction with its data",
			       sum->with_right_data, sum->samples);
	else
		doctor_finding(doctor, sampler->check, PASSED, NULL,
			       "%" PRId64 " of %" PRId64 " samples were in the loop%s",
			       sum->in_loop, sum->samples,
			       sampler->flags & COUNTED ? ", one for each period" : "");
}

static void sample_on_each_cpu(struct doctor *doctor, const struct sampler *sampler,
			       struct barepmu *set)
{
	struct sample_totals sum = {};

	for (size_t i = 0; i < doctor->cpus.nr; i++) {
		int cpu = doctor->cpus.ids[i], err;
		struct sample_totals totals = {};
		bool excused;
		char *fault;

		if (!move_to_cpu(cpu))
			continue;
		err = take_samples(sampler, set, &totals);
		if (err == -ENODATA)
			continue;
		if (err) {
			doctor_call_failed(doctor, sampler->check, err);
			return;
		}
		fault = find_fault(doctor, sampler, cpu, &totals);
		if (fault) {
			excused = (sampler->flags & MAY_FIND_NOTHING) &&
				  totals.samples < ENOUGH_SAMPLES;
			doctor_finding(doctor, sampler->check, excused ? WARNING : FAILED,
				       doctor_remedy(doctor), "on CPU %d, %s", cpu, fault);
			free(fault);
			return;
		}
		sum.samples += totals.samples;
		sum.in_loop += totals.in_loop;
		sum.with_right_data += totals.with_right_data;
	}
	if (sum.samples)
		report_success(doctor, sampler, &sum);
	else
		doctor_finding(doctor, sampler->check, SKIPPED, NULL,
			       "no CPU that this process may use has it");
}

void check_samples(struct doctor *doctor)
{
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		const struct sampler *sampler = &samplers[i];
		struct barepmu *set;

		if (sampler->family && sampler->family != doctor->info.family)
			continue;
		set = doctor_open(doctor, sampler->check, sampler->event);
		if (set)
			sample_on_each_cpu(doctor, sampler, set);
		barepmu_close(set);
	}
}
