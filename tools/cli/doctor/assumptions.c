// SPDX-License-Identifier: MIT
/*
 * Tests what barepmu assumes about the hardware and no other driver confirms. docs/emulator.md has
 * the list. A CPU that contradicts an assumption gets a warning, since only the events that rest on
 * it are affected.
 */
#include <errno.h>
#include <inttypes.h>

#include "loop.h"

#define CHECK "assumption"
#define REMEDY "do not rely on that here, and please report a bug with doctor --json"

#define TURNS 250000
#define CASCADE_AFTER 1000000
#define FAMILY_BULLDOZER 0x15

static void conclude(struct doctor *doctor, const char *assumption, int64_t seen,
		     struct range range)
{
	if (doctor_observe(doctor, CHECK, assumption, doctor->cpus.ids[0], seen, range))
		doctor_finding(doctor, CHECK, PASSED, NULL, "%s", assumption);
	else if (range.most == INT64_MAX)
		doctor_finding(doctor, CHECK, WARNING, REMEDY, "it is not true that %s",
			       assumption);
	else
		doctor_finding(doctor, CHECK, WARNING, REMEDY,
			       "it is not true that %s: the count was %" PRId64 " for %" PRId64,
			       assumption, seen, (range.least + range.most) / 2);
}

/* Counts one run of the loop on the first CPU. If that cannot be done, a finding says why. */
static bool count(struct doctor *doctor, const char *list, struct barepmu_value *values)
{
	struct barepmu *set = doctor_open(doctor, CHECK, list);
	int err;

	if (!set)
		return false;
	move_to_cpu(doctor->cpus.ids[0]);
	err = loop_count(set, TURNS, values);
	barepmu_close(set);
	if (err == -ENODATA)
		doctor_finding(doctor, CHECK, SKIPPED, NULL, "not tested: %s got no counter", list);
	else if (err)
		doctor_call_failed(doctor, CHECK, err);
	return !err;
}

/* The cycles that pass a filter and those that pass its inverse are all the cycles, within 2%. */
static void check_filters(struct doctor *doctor)
{
	struct barepmu_value values[3];
	int64_t cycles;

	if (!count(doctor, "cycles:u,rc0:u:cmask=1,rc0:u:cmask=1:inv", values))
		return;
	cycles = (int64_t)values[0].count;
	conclude(doctor, "cmask and inv divide the cycles in two",
		 (int64_t)(values[1].count + values[2].count),
		 (struct range){ cycles - cycles / 50, cycles + cycles / 50 });
}

static bool could_open(const char *list)
{
	struct barepmu *set = barepmu_open(list, NULL, NULL);
	bool opened = set;

	if (!opened)
		cli_check_shortage(errno);
	barepmu_close(set);
	return opened;
}

/* The module allows PREC_DIST no company on Sandy Bridge, and any from Ivy Bridge to Skylake. */
static void check_prec_dist(struct doctor *doctor)
{
	static const char *const in_company = "r01c0:u,branches:u,cycles:u";
	bool alone = !could_open(in_company);
	struct barepmu_value values[3];

	if (count(doctor, alone ? "r01c0:u" : in_company, values))
		conclude(doctor,
			 alone ? "PREC_DIST counts instructions when it is alone" :
				 "PREC_DIST counts instructions beside other events",
			 (int64_t)values[0].count,
			 close_to((int64_t)TURNS * INSTRUCTIONS_PER_TURN));
}

static void check_instr_completed(struct doctor *doctor)
{
	struct barepmu_value value;

	if (!count(doctor, "instr_completed:u", &value))
		return;
	conclude(doctor, "instr_completed counts instructions through CRU_ESCR2/3",
		 (int64_t)value.count, close_to((int64_t)TURNS * INSTRUCTIONS_PER_TURN));
	if (count(doctor, "instr_completed:u:manual", &value))
		conclude(doctor, "instr_completed counts nothing through CRU_ESCR0/1",
			 (int64_t)value.count, close_to(0));
}

static void check_cascade(struct doctor *doctor)
{
	char *list = cli_format("instructions:u,instructions:u:cascade=%d", CASCADE_AFTER);
	struct barepmu_value values[2];

	if (count(doctor, list, values))
		conclude(doctor, "a cascaded counter starts when its trigger has counted enough",
			 (int64_t)(values[0].count - values[1].count), close_to(CASCADE_AFTER));
	free(list);
}

/* Family 15h wires each unit to some counters. The loop gives each of these units work. */
static void check_wiring(struct doctor *doctor)
{
	static const struct {
		const char *event, *unit;
		unsigned int first, last;
	} wires[] = {
		{ "r0f00", "floating-point", 3, 5 },
		{ "r0040", "data cache", 0, 5 },
		{ "r0076", "cache unit", 0, 2 },
		{ "r00c1", "retirement", 0, 5 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wires); i++) {
		uint64_t least = INT64_MAX;
		char *text;

		for (unsigned int counter = wires[i].first; counter <= wires[i].last; counter++) {
			struct barepmu_value value;
			bool counted;

			text = cli_format("%s:u:counter=%u", wires[i].event, counter);
			counted = count(doctor, text, &value);
			free(text);
			if (!counted)
				return;
			least = value.count < least ? value.count : least;
		}
		text = cli_format("counters %u to %u count %s events", wires[i].first,
				  wires[i].last, wires[i].unit);
		conclude(doctor, text, (int64_t)least, at_least(1));
		free(text);
	}
}

void check_assumptions(struct doctor *doctor)
{
	const struct barepmu_info *info = &doctor->info;

	if (info->family == BAREPMU_FAMILY_P4) {
		check_instr_completed(doctor);
		check_cascade(doctor);
	} else {
		check_filters(doctor);
	}
	if (info->family == BAREPMU_FAMILY_INTEL && info->pebs_format >= 1 &&
	    info->pebs_format <= 3)
		check_prec_dist(doctor);
	if (info->family == BAREPMU_FAMILY_AMD && doctor->cpu_family == FAMILY_BULLDOZER)
		check_wiring(doctor);
	doctor_finding(
		doctor, CHECK, SKIPPED, NULL,
		"whether each placement rule is needed cannot be tested, since the module never breaks one");
}
