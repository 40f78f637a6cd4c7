// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

#include "probe.h"

#ifdef NEW
static void __maybe_unused probe(struct hrtimer *timer)
{
	hrtimer_setup(timer, NULL, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}
#else
ABSENT(hrtimer_setup);
#endif
