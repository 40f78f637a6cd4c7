/* SPDX-License-Identifier: GPL-2.0 */
/* Pausing a CPU's sampling when there are too many samples, or when they take too long. */
#ifndef BAREPMU_SAMPLING_THROTTLE_H
#define BAREPMU_SAMPLING_THROTTLE_H

#include "target.h"

#define BPMU_SAMPLES_PER_TICK 400
#define BPMU_MAX_SAMPLE_RATE (BPMU_SAMPLES_PER_TICK * (NSEC_PER_SEC / BPMU_FAST_TICK))

/* One CPU's state. Only that CPU uses it, with interrupts off or in an NMI. */
struct bpmu_throttle {
	unsigned int overflows; /* The overflows since the last tick. */
	unsigned int ticks_left; /* Sampling is paused while this is not 0. */
	u32 pause; /* A number for the current pause, by which each set counts it once. */
	u64 paid_at; /* When the time that samples have taken will be within their share again. */
};

void bpmu_throttle_pause(struct bpmu_throttle *throttle);
u64 bpmu_throttle_clock(void);
void bpmu_throttle_charge(u64 start);

/* Overflows are limited, not samples, because with PEBS an overflow need not give a sample. */
static inline void bpmu_throttle_count_overflow(struct bpmu_throttle *throttle)
{
	if (++throttle->overflows >= BPMU_SAMPLES_PER_TICK)
		bpmu_throttle_pause(throttle);
}

/* The samplers are stopped for a tick. A pause ends early if none of them was @running. */
static inline void bpmu_throttle_tick(struct bpmu_throttle *throttle, bool running)
{
	throttle->overflows = 0;
	throttle->ticks_left = running && throttle->ticks_left ? throttle->ticks_left - 1 : 0;
}

#endif /* BAREPMU_SAMPLING_THROTTLE_H */
