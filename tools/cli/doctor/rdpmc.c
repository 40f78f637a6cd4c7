// SPDX-License-Identifier: MIT
/* Has a thread read its own counter. A hypervisor can get the registers right and rdpmc wrong. */
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>

#include "loop.h"

#define CHECK "rdpmc"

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
		loop_run(turns);
		if (barepmu_read(set, &after))
			return 0;
		if (after - before < least)
			least = after - before;
	}
	return (int64_t)least;
}

static void read_own_counter(struct doctor *doctor, struct barepmu *set)
{
	sighandler_t usual = signal(SIGSEGV, on_fault);
	int64_t seen;
	bool right;

	if (sigsetjmp(faulted, 1)) {
		signal(SIGSEGV, usual);
		doctor_finding(doctor, CHECK, FAILED, doctor_remedy(doctor),
			       "the instruction faults in a thread that counts itself");
		return;
	}
	seen = count_inline(set, LONG_TURNS) - count_inline(set, SHORT_TURNS);
	signal(SIGSEGV, usual);
	right = doctor_observe(doctor, CHECK, "instructions", NO_CPU, seen,
			       close_to(EXTRA_INSTRUCTIONS));
	doctor_finding(doctor, CHECK, right ? PASSED : FAILED, right ? NULL : doctor_remedy(doctor),
		       "a thread read %" PRId64 " instructions for %" PRId64, seen,
		       EXTRA_INSTRUCTIONS);
}

void check_rdpmc(struct doctor *doctor)
{
	struct barepmu_error error;
	struct barepmu *set = barepmu_open("instructions:u", NULL, &error);

	if (!set) {
		cli_check_shortage(error.code);
		doctor_finding(doctor, CHECK, FAILED, error.remedy, "%s", error.message);
		return;
	}
	barepmu_start(set);
	read_own_counter(doctor, set);
	barepmu_close(set);
}
