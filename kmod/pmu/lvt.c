// SPDX-License-Identifier: GPL-2.0
/* An entry of the local APIC's vector table (LVT) says how the counters' interrupt is delivered. */
#include <linux/percpu.h>
#include <asm/apic.h>

#include "lvt.h"

static DEFINE_PER_CPU(u32, found_lvt);

/*
 * Deliver the next interrupt as an NMI. Most CPUs mask the entry each time that they deliver one.
 */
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
