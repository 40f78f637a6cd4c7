// SPDX-License-Identifier: MIT
/*
 * Known loops on every counter of every CPU.
 *
 * A short and a long loop are counted, so that the fixed cost of starting and stopping cancels out.
 * Each count is the least of several, since a healthy chip counts a little extra at an interrupt.
 */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "../target.h"
#include "doctor.h"

#define SHORT_TURNS 1000
#define LONG_TURNS 11000
#define INSTRUCTIONS_PER_TURN 5
#define TRIALS 7
/* A count may be off by one part in so many. */
#define TOLERANCE 1000

/* A counter is tried with the first of these that it can count. */
static const struct probe {
	const char *event;
	unsigned int per_turn; /* 0 if the count is only known to grow with the loop */
} probes[] = {
	{ "instructions", INSTRUCTIONS_PER_TURN },
	{ "cycles", 0 },
	{ "ref-cycles", 0 },
	{ "slots", 0 },
	/* The Pentium 4's MS and FLAME counters. */
	{ "uop_queue_writes:from_tc_build:from_tc_deliver:from_rom", 0 },
	{ "x87_fp_uop:all", 0 },
};

struct examination {
	struct doctor *doctor;
	struct json_object *measurements;
	struct id_list cpus;
	size_t nr_exact, nr_growing, nr_wrong;
};

static const char *remedy(const struct doctor *doctor)
{
	if (doctor->virtual)
		return "have the host pass a working PMU through, or use bare metal";
	return "update the firmware and microcode; if that fails, report a bug with doctor --json";
}

static void spin(unsigned long turns)
{
	asm volatile("1: fld1\n\t"
		     "fadd %%st(0), %%st(0)\n\t"
		     "fstp %%st(0)\n\t"
		     "dec %0\n\t"
		     "jnz 1b"
		     : "+r"(turns)
		     :
		     : "cc", "memory", "st");
}

static bool move_to(const int *cpus, size_t nr)
{
	size_t size = CPU_ALLOC_SIZE(cpus[nr - 1] + 1);
	cpu_set_t *mask = cli_calloc(1, size);
	bool moved;

	for (size_t i = 0; i < nr; i++)
		CPU_SET_S(cpus[i], size, mask);
	moved = !sched_setaffinity(0, size, mask);
	free(mask);
	return moved;
}

/* Both loops go through the same code. -ENODATA means that this CPU does not have the counter. */
static __attribute__((noinline)) int count_loop(struct barepmu *set, unsigned long turns,
						uint64_t *least)
{
	*least = UINT64_MAX;
	for (int trial = 0; trial < TRIALS; trial++) {
		struct barepmu_value value;
		int err = barepmu_reset(set) ?: barepmu_start(set);

		if (err)
			return err;
		spin(turns);
		err = barepmu_stop(set) ?: barepmu_read_values(set, &value, NULL);
		if (err)
			return err;
		if (!value.time_running)
			return -ENODATA;
		if (value.count < *least)
			*least = value.count;
	}
	return 0;
}

static bool is_close(int64_t seen, int64_t expected)
{
	return imaxabs(seen - expected) <= expected / TOLERANCE;
}

static void record(struct examination *exam, unsigned int counter, int cpu,
		   const struct probe *probe, const uint64_t counts[2], bool right)
{
	struct json_object *row = json_object_new_object();
	int64_t expected = probe->per_turn * (LONG_TURNS - SHORT_TURNS);

	json_object_object_add(row, "counter", json_object_new_int(counter));
	json_object_object_add(row, "cpu", json_object_new_int(cpu));
	json_object_object_add(row, "event", text_json(probe->event));
	json_object_object_add(row, "short_loop", json_object_new_uint64(counts[0]));
	json_object_object_add(row, "long_loop", json_object_new_uint64(counts[1]));
	json_object_object_add(row, "expected_difference",
			       expected ? json_object_new_int64(expected) : NULL);
	json_object_object_add(row, "ok", json_object_new_boolean(right));
	json_object_array_add(exam->measurements, row);
}

/* What is wrong with the counts of the two loops, to free(); or NULL. */
static char *judge(const struct probe *probe, const uint64_t counts[2])
{
	int64_t expected = probe->per_turn * (LONG_TURNS - SHORT_TURNS);
	int64_t seen = counts[1] - counts[0];

	if (!counts[1])
		return cli_format("is dead: it counted no %s in a loop", probe->event);
	if (expected && !is_close(seen, expected))
		return cli_format("counted %" PRId64 " %s for %" PRId64, seen, probe->event,
				  expected);
	if (seen <= 0)
		return cli_format("counted no more %s in a long loop than in a short one",
				  probe->event);
	return NULL;
}

static void examine_on_each_cpu(struct examination *exam, unsigned int counter, struct barepmu *set,
				const struct probe *probe)
{
	bool reached = false, wrong = false;

	for (size_t i = 0; i < exam->cpus.nr; i++) {
		int cpu = exam->cpus.ids[i], err;
		uint64_t counts[2] = {};
		char *fault;

		if (!move_to(&cpu, 1))
			continue;
		err = count_loop(set, SHORT_TURNS, &counts[0]) ?:
			      count_loop(set, LONG_TURNS, &counts[1]);
		if (err == -ENODATA)
			continue;
		if (err == -EIO)
			fault = cli_format(
				"does not keep what is written to it, or is in other use");
		else
			fault = err ? cli_format("failed: %s", strerror(-err)) :
				      judge(probe, counts);
		record(exam, counter, cpu, probe, counts, !fault);

		/* One finding for a counter is enough; the JSON report has every CPU. */
		if (fault && !wrong) {
			doctor_finding(exam->doctor, "counters", FAILED, remedy(exam->doctor),
				       "%s of CPU %d %s", cli_counter_name(counter).text, cpu,
				       fault);
			exam->nr_wrong++;
			wrong = true;
		}
		free(fault);
		reached = true;
	}

	if (!reached)
		doctor_finding(exam->doctor, "counters", SKIPPED, NULL,
			       "%s is on no CPU that this process may use",
			       cli_counter_name(counter).text);
	else if (!wrong && probe->per_turn)
		exam->nr_exact++;
	else if (!wrong)
		exam->nr_growing++;
}

static void examine(struct examination *exam, unsigned int counter)
{
	for (const struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		char *text = cli_format("%s:u:counter=%u", probe->event, counter);
		struct barepmu_error error;
		struct barepmu *set = barepmu_open(text, NULL, &error);

		free(text);
		if (set) {
			examine_on_each_cpu(exam, counter, set, probe);
			barepmu_close(set);
			return;
		}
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

static sigjmp_buf faulted;

static void on_fault(int number)
{
	siglongjmp(faulted, number);
}

static __attribute__((noinline)) int64_t count_inline(struct barepmu *set, unsigned long turns)
{
	uint64_t least = UINT64_MAX, before, after;

	for (int trial = 0; trial < TRIALS; trial++) {
		if (barepmu_read(set, &before))
			return 0;
		spin(turns);
		if (barepmu_read(set, &after))
			return 0;
		if (after - before < least)
			least = after - before;
	}
	return least;
}

/* A hypervisor can get the registers right and rdpmc wrong. */
static void check_rdpmc(struct doctor *doctor, struct barepmu *set)
{
	const int64_t expected = INSTRUCTIONS_PER_TURN * (LONG_TURNS - SHORT_TURNS);
	sighandler_t usual = signal(SIGSEGV, on_fault);
	int64_t seen;
	bool right;

	if (sigsetjmp(faulted, 1)) {
		signal(SIGSEGV, usual);
		doctor_finding(doctor, "rdpmc", FAILED, remedy(doctor),
			       "the instruction faults in a thread that counts itself");
		return;
	}
	seen = count_inline(set, LONG_TURNS) - count_inline(set, SHORT_TURNS);
	signal(SIGSEGV, usual);
	right = is_close(seen, expected);
	doctor_finding(doctor, "rdpmc", right ? PASSED : FAILED, right ? NULL : remedy(doctor),
		       "a thread read %" PRId64 " instructions for %" PRId64, seen, expected);
}

static void check_self_counting(struct doctor *doctor)
{
	struct barepmu_error error;
	struct barepmu *set = barepmu_open("instructions:u", NULL, &error);

	if (!set) {
		doctor_finding(doctor, "rdpmc", FAILED, error.remedy, "%s", error.message);
		return;
	}
	barepmu_start(set);
	check_rdpmc(doctor, set);
	barepmu_close(set);
}

void check_counters(struct doctor *doctor)
{
	struct examination exam = { .doctor = doctor, .measurements = json_object_new_array() };
	uint64_t counters = 0;

	json_object_object_add(doctor->report, "measurements", exam.measurements);
	for (size_t type = 0; type < ARRAY_SIZE(doctor->info.counters); type++)
		counters |= doctor->info.counters[type];

	id_list_cpus(&exam.cpus, "online");
	for (unsigned int counter = 0; counter < 64 && exam.cpus.nr; counter++) {
		if (!(counters & 1ULL << counter))
			continue;
		/* The module may place a set by where its thread can run. */
		move_to(exam.cpus.ids, exam.cpus.nr);
		examine(&exam, counter);
	}
	id_list_free(&exam.cpus);

	if (exam.nr_exact)
		doctor_finding(doctor, "counters", PASSED, NULL,
			       "%zu counted a known loop right, and %zu more grew with its length",
			       exam.nr_exact, exam.nr_growing);
	else if (!exam.nr_wrong)
		doctor_finding(doctor, "counters", FAILED, remedy(doctor),
			       "no counter could be tried on a loop of known length");
	check_self_counting(doctor);
}
