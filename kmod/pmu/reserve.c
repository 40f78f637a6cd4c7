// SPDX-License-Identifier: GPL-2.0
/* What every family borrows from the kernel: the counters' reservation, and their interrupt. */
#include <linux/percpu.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "backend.h"

/* The core serialises reserve and unreserve. */
static struct {
	u32 counter_msr, select_msr, stride;
	u64 counters, selects; /* those held */
} reservation;

static DEFINE_PER_CPU(u32, found_lvt);

int bpmu_reserve_range(u32 counter_msr, u32 select_msr, unsigned int stride)
{
	u64 wanted = 0;
	unsigned int k;

	for (k = 0; k < bpmu_model.nr_classes; k++)
		wanted |= bpmu_model.classes[k].counters & BPMU_GENERAL_COUNTERS;

	reservation.counter_msr = counter_msr;
	reservation.select_msr = select_msr;
	reservation.stride = stride;

	/* Which of the two keeps perf out depends on the addresses that perf uses. */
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

void bpmu_lvt_unmask(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

void bpmu_lvt_acquire(void)
{
	__this_cpu_write(found_lvt, apic->read(APIC_LVTPC));
	bpmu_lvt_unmask();
}

void bpmu_lvt_release(void)
{
	apic->write(APIC_LVTPC, __this_cpu_read(found_lvt) & ~APIC_SEND_PENDING);
}
