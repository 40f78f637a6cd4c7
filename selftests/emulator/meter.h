/* SPDX-License-Identifier: GPL-2.0 */
/* The meter's second subleaf, and what else every test of the emulator needs. */
#ifndef SELFTESTS_EMULATOR_METER_H
#define SELFTESTS_EMULATOR_METER_H

#include "formula.h"
#include "harness.h"

#define METER_SIGNATURE 0x554d5062

struct meter_events {
	uint32_t violations, cr4_writes, interrupts, signature;
};

static inline struct meter_events meter_events(void)
{
	struct meter_events meter;

	asm volatile("cpuid"
		     : "=a"(meter.violations), "=b"(meter.cr4_writes), "=c"(meter.interrupts),
		       "=d"(meter.signature)
		     : "a"(LAB_METER_LEAF), "c"(1)
		     : "memory");
	return meter;
}

/* Asks the CPU itself, so that no setting can let these tests loose on a real one. */
#define NEED_EMULATOR()                                                                         \
	do {                                                                                    \
		SKIP_UNLESS(meter_events().signature == METER_SIGNATURE, "needs the emulator"); \
		ASSERT_EQ(0, pin_thread(0, nth_cpu(0)));                                        \
	} while (0)

static inline bool is_amd(void)
{
	return __builtin_cpu_is("amd");
}

#endif /* SELFTESTS_EMULATOR_METER_H */
