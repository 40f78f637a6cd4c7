/* SPDX-License-Identifier: GPL-2.0 */
/* What docs/emulator.md says that events count in one stretch of user mode without loads. */
#ifndef SELFTESTS_EMULATOR_FORMULA_H
#define SELFTESTS_EMULATOR_FORMULA_H

#include <stdint.h>

/* The number k, which makes a count depend on every field of its event. */
static inline uint64_t encoding_k(uint64_t code, uint64_t extra)
{
	return 2 + (code % 101 + extra % 101) % 101;
}

/* The count of an event that the emulator has no meaning for, unless it is inverted. */
static inline uint64_t unlisted_count(uint64_t code, uint64_t extra, uint64_t instructions)
{
	return encoding_k(code, extra) * instructions / 1000;
}

/* The count of an inverted event whose cycles the emulator does not know. */
static inline uint64_t inverted_count(uint64_t code, uint64_t cycles)
{
	return encoding_k(code, 0) * cycles / 125;
}

/* The count of an offcore event that takes demand reads with any response. */
static inline uint64_t offcore_read_count(uint64_t code, uint64_t response, uint64_t instructions)
{
	return (898 + encoding_k(code, response)) * instructions / 500000;
}

#endif /* SELFTESTS_EMULATOR_FORMULA_H */
