// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel has a bitmap in which users of the PMU reserve its registers. perf reserves them all
 * for its first event, so whichever of us comes first keeps the other out.
 */
#include <asm/nmi.h>

#include "backend.h"
#include "reserve.h"

/* bpmu_mutex guards this. */
static struct {
	u32 counter_msr, select_msr, stride;
	u64 counters, selects; /* These are bitmaps of the registers that we have reserved. */
} reservation;

/*
 * Reserve every general counter and its select. The kernel knows them by these addresses, whichever
 * ones the back end writes. Returns 0 or -EBUSY.
 */
int bpmu_reserve_range(u32 counter_msr, u32 select_msr, unsigned int stride)
{
	u64 wanted = 0;
	unsigned int k;

	for (k = 0; k < bpmu_model.nr_classes; k++)
		wanted |= bpmu_model.classes[k].counters & BPMU_GENERAL_COUNTERS;

	reservation.counter_msr = counter_msr;
	reservation.select_msr = select_msr;
	reservation.stride = stride;

	/*
	 * Whether the counter or the select keeps perf out depends on the addresses that it uses.
	 */
	while (wanted) {
		unsigned int counter = bpmu_pop(&wanted);

		if (!reserve_perfctr_nmi(counter_msr + counter * stride))
			goto busy;
		reservation.counters |= BIT_ULL(counter);
		if (!reserve_evntsel_nmi(select_msr + counter * stride))
			goto busy;
		reservation.selects |= BIT_ULL(counter);
	}
	return 0;

busy:
	bpmu_unreserve_range();
	return -EBUSY;
}

void bpmu_unreserve_range(void)
{
	while (reservation.selects)
		release_evntsel_nmi(reservation.select_msr +
				    bpmu_pop(&reservation.selects) * reservation.stride);
	while (reservation.counters)
		release_perfctr_nmi(reservation.counter_msr +
				    bpmu_pop(&reservation.counters) * reservation.stride);
}
