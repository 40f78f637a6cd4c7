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
#define ENOUGH_LOADS 10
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
	{ "ibs-op", "ibs_op:u:period=131200", BAREPMU_FAMILY_AMD, HAS_ADDRESS },
	{ "ibs-fetch", "ibs_fetch:u:period=65536", BAREPMU_FAMILY_AMD, MAY_FIND_NOTHING },
};

struct sample_totals {
	int64_t count, samples, in_loop;
	int64_t loads; /* These are on a load, or claim to be by having a data address. */
	int64_t right_loads;
};

static void add_sample(const struct sampler *sampler, const struct barepmu_record_sample *sample,
		       struct sample_totals *totals)
{
	uint64_t address = loop_data_address(sample->ip,
					     sample->header.flags & BAREPMU_RECORD_EXACT);
	bool needs_latency = sampler->flags & HAS_LATENCY;

	totals->samples++;
	totals->in_loop += loop_contains(sample->ip);
	totals->loads += address || sample->address || needs_latency;
	totals->right_loads += address && sample->address == address &&
			       (sample->latency || !needs_latency);
}

static bool has_enough(const struct sampler *sampler, const struct sample_totals *totals)
{
	return totals->samples >= ENOUGH_SAMPLES &&
	       (totals->loads >= ENOUGH_LOADS || !(sampler->flags & HAS_ADDRESS));
}

static int sample_loop(const struct sampler *sampler, struct barepmu *set, unsigned long turns,
		       struct sample_totals *totals)
{
	const struct barepmu_record *record;
	struct barepmu_value value = {};
	int err = loop_count(set, turns, &value);

	totals->count += (int64_t)value.count;
	while ((record = barepmu_next_record(set)))
		if (record->type == BAREPMU_RECORD_SAMPLE)
			add_sample(sampler, (const struct barepmu_record_sample *)record, totals);
	return err;
}

static int take_samples(const struct sampler *sampler, struct barepmu *set,
			struct sample_totals *totals)
{
	int err = 0;

	if (sampler->flags & COUNTED)
		return sample_loop(sampler, set, COUNTED_TURNS, totals);
	for (unsigned long turns = FIRST_TURNS;
	     !err && !has_enough(sampler, totals) && turns <= MOST_TURNS; turns *= 2)
		err = sample_loop(sampler, set, turns, totals);
	return err;
}

/* A few samples may fall in the code that starts and stops the set. */
static struct range nine_in_ten(int64_t samples)
{
	return (struct range){ samples - (samples + 9) / 10, samples };
}

/* Adds to a list of faults, which starts as NULL and is to be freed. */
static __printf(2, 3) void add_fault(char **faults, const char *format, ...)
{
	va_list args;
	char *fault;

	va_start(args, format);
	fault = cli_format_list(format, args);
	va_end(args);
	cli_join(faults, "; ", fault);
	free(fault);
}

/* Records the totals of one CPU, and returns whether they are right. If not, a finding says why. */
static bool judge(struct doctor *doctor, const struct sampler *sampler, int cpu,
		  const struct sample_totals *totals)
{
	const int64_t instructions = (int64_t)COUNTED_TURNS * INSTRUCTIONS_PER_TURN;
	bool counted = sampler->flags & COUNTED, has_address = sampler->flags & HAS_ADDRESS;
	struct range due = counted ? (struct range){ PERIODS - 1, PERIODS + 1 } :
				     at_least(ENOUGH_SAMPLES);
	const char *check = sampler->check;
	char *faults = NULL, *doubts = NULL;

	if (!doctor_observe(doctor, check, "samples", cpu, totals->samples, due))
		add_fault(sampler->flags & MAY_FIND_NOTHING ? &doubts : &faults,
			  "%" PRId64 " samples came in place of %d", totals->samples,
			  counted ? PERIODS : ENOUGH_SAMPLES);
	else if (has_address && !doctor_observe(doctor, check, "samples of loads", cpu,
						totals->loads, at_least(ENOUGH_LOADS)))
		add_fault(&doubts, "too few samples fell on loads to check their addresses");
	if (counted && !doctor_observe(doctor, check, "instructions", cpu, totals->count,
				       close_to(instructions)))
		add_fault(&faults, "sampling counted %" PRId64 " instructions for %" PRId64,
			  totals->count, instructions);
	if (!doctor_observe(doctor, check, "samples in the loop", cpu, totals->in_loop,
			    nine_in_ten(totals->samples)))
		add_fault(&faults, "only %" PRId64 " of %" PRId64 " samples were in the loop",
			  totals->in_loop, totals->samples);
	if (has_address && !doctor_observe(doctor, check, "loads with the right data", cpu,
					   totals->right_loads, nine_in_ten(totals->loads)))
		add_fault(&faults, "only %" PRId64 " of %" PRId64 " loads had the right data",
			  totals->right_loads, totals->loads);

	if (!faults && !doubts)
		return true;
	doctor_finding(doctor, check, faults ? FAILED : WARNING, doctor_remedy(doctor),
		       "on CPU %d, %s", cpu, faults ?: doubts);
	free(faults);
	free(doubts);
	return false;
}

static void report_success(struct doctor *doctor, const struct sampler *sampler,
			   const struct sample_totals *sum)
{
	if (sampler->flags & HAS_ADDRESS)
		doctor_finding(doctor, sampler->check, PASSED, NULL,
			       "%" PRId64 " of %" PRId64 " sampled loads had the right data",
			       sum->right_loads, sum->loads);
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

		if (!move_to_cpu(cpu))
			continue;
		err = take_samples(sampler, set, &totals);
		if (err == -ENODATA)
			continue;
		if (err) {
			doctor_call_failed(doctor, sampler->check, err);
			return;
		}
		if (!judge(doctor, sampler, cpu, &totals))
			return;
		sum.samples += totals.samples;
		sum.in_loop += totals.in_loop;
		sum.loads += totals.loads;
		sum.right_loads += totals.right_loads;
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
