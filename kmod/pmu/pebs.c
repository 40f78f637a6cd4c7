// SPDX-License-Identifier: GPL-2.0
/*
 * PEBS, record formats 0 to 4. The CPU writes records through the current page tables, and under
 * page-table isolation user mode has only the CPU entry area. So the descriptor and the buffer share
 * the page that the kernel keeps there for perf's descriptor, which is idle while perf is kept out.
 */
#include <linux/percpu.h>
#include <linux/smp.h>
#include <asm/cpu_entry_area.h>

#include "backend.h"

#define ENABLE_LATENCY(counter) BIT_ULL(32 + (counter))
#define ENABLE_PRECISE_STORE BIT_ULL(63)
#define GROUP_MEMORY BIT_ULL(0)
#define GROUP_REGISTERS BIT_ULL(1)

struct store {
	u64 branch_trace[4];
	u64 base, index, limit, threshold;
	u64 resets[56]; /* all 0: after a record, its counter goes on from the overflow */
	u64 records[448];
};

static_assert(sizeof(struct store) == sizeof_field(struct cpu_entry_area, cpu_debug_store));

/* Where things are in a record, in words. No field but the flags is ever at 0. */
static const struct layout {
	u8 words;
	u8 next_ip, exact_ip, bp, counters;
	u8 memory; /* address, source and latency */
} layouts[] = {
	{ 18, .next_ip = 1, .bp = 8 },
	{ 22, .next_ip = 1, .bp = 8, .counters = 18, .memory = 19 },
	{ 24, .exact_ip = 22, .bp = 8, .counters = 18, .memory = 19 },
	{ 25, .exact_ip = 22, .bp = 8, .counters = 18, .memory = 19 },
	{ 4, .exact_ip = 1, .counters = 2 },
}, adaptive_layout = { 26, .exact_ip = 1, .counters = 2, .memory = 4, .bp = 15 };

struct pebs_cpu {
	struct store *store; /* NULL until an event needs it */
	u64 enable_too; /* the bits of PEBS_ENABLE that are not a counter's */
	u64 with_address, with_source, with_latency;
	u64 found_area, found_groups;
};

DEFINE_PER_CPU(u64, bpmu_pebs_counters);
static DEFINE_PER_CPU(struct pebs_cpu, pebs_cpu);

static const struct layout *layout(void)
{
	return bpmu_model.pebs_adaptive ? &adaptive_layout : &layouts[bpmu_model.pebs_format];
}

static void take_store(struct pebs_cpu *cpu)
{
	struct store *store = (void *)&get_cpu_entry_area(smp_processor_id())->cpu_debug_store;
	unsigned int words = layout()->words;

	memset(store, 0, sizeof(*store));
	store->base = (unsigned long)store->records;
	store->index = store->base;
	store->threshold = (unsigned long)(store->records + words);
	store->limit =
		(unsigned long)(store->records + rounddown(ARRAY_SIZE(store->records), words));

	cpu->found_area = bpmu_rdmsr(MSR_IA32_DS_AREA);
	if (bpmu_model.pebs_adaptive) {
		cpu->found_groups = bpmu_rdmsr(MSR_PEBS_DATA_CFG);
		bpmu_wrmsr(MSR_PEBS_DATA_CFG, GROUP_MEMORY | GROUP_REGISTERS);
	}
	cpu->store = store;
}

void bpmu_pebs_release(void)
{
	struct pebs_cpu *cpu = this_cpu_ptr(&pebs_cpu);

	if (!cpu->store)
		return;
	__this_cpu_write(bpmu_pebs_counters, 0);
	bpmu_pebs_disarm();
	bpmu_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, MSR_CORE_PERF_GLOBAL_OVF_CTRL_OVF_BUF);
	bpmu_wrmsr(MSR_IA32_DS_AREA, cpu->found_area);
	if (bpmu_model.pebs_adaptive)
		bpmu_wrmsr(MSR_PEBS_DATA_CFG, cpu->found_groups);
	memset(cpu->store, 0, sizeof(*cpu->store));
	cpu->store = NULL;
}

void bpmu_pebs_program(const struct bpmu_assignment *assignments, unsigned int nr)
{
	struct pebs_cpu *cpu = this_cpu_ptr(&pebs_cpu);
	const struct bpmu_assignment *assignment;
	u64 counters = 0;

	if (!cpu->store)
		take_store(cpu);
	/* What the last tenant left is not the next one's. */
	bpmu_pebs_drain(NULL, 0);

	cpu->enable_too = 0;
	cpu->with_address = 0;
	cpu->with_source = 0;
	cpu->with_latency = 0;
	for (assignment = assignments; assignment < assignments + nr; assignment++) {
		unsigned int traits = assignment->hw->traits, counter = assignment->place.counter;

		if (!bpmu_assignment_counts(assignment) ||
		    !(assignment->hw->flags & BPMU_NEED_PEBS))
			continue;
		counters |= BIT_ULL(counter);
		cpu->with_address |= traits & BPMU_TRAIT_ADDRESS ? BIT_ULL(counter) : 0;
		cpu->with_source |= traits & BPMU_TRAIT_SOURCE ? BIT_ULL(counter) : 0;
		cpu->with_latency |= traits & BPMU_TRAIT_LATENCY ? BIT_ULL(counter) : 0;
		cpu->enable_too |= traits & BPMU_TRAIT_LATENCY_ENABLE ? ENABLE_LATENCY(counter) : 0;
		cpu->enable_too |= traits & BPMU_TRAIT_STORE_ENABLE ? ENABLE_PRECISE_STORE : 0;
	}
	__this_cpu_write(bpmu_pebs_counters, counters);
}

void bpmu_pebs_arm(u64 counters)
{
	const struct pebs_cpu *cpu = this_cpu_ptr(&pebs_cpu);

	counters &= __this_cpu_read(bpmu_pebs_counters);
	if (!counters)
		return;
	/* Resume, and KVM's exits on some kernels, load perf's null pointer here. */
	bpmu_wrmsr(MSR_IA32_DS_AREA, (unsigned long)cpu->store);
	bpmu_wrmsr(MSR_IA32_PEBS_ENABLE, counters | cpu->enable_too);
}

void bpmu_pebs_disarm(void)
{
	bpmu_wrmsr(MSR_IA32_PEBS_ENABLE, 0);
}

static void decode(const struct pebs_cpu *cpu, const struct layout *at, const u64 *record,
		   struct bpmu_hit *hit)
{
	u64 armed = __this_cpu_read(bpmu_pebs_counters);

	*hit = (struct bpmu_hit){
		.counters = at->counters ? record[at->counters] & armed : armed,
		.ip = record[at->exact_ip ?: at->next_ip],
		.bp = at->bp ? record[at->bp] : 0,
		.exact = at->exact_ip || !bpmu_model.pebs_trap,
	};
	/* Before format 3 the field is a copy of the overflow status, which may be clear again. */
	if (!hit->counters && is_power_of_2(armed))
		hit->counters = armed;

	if (!at->memory)
		return;
	if (hit->counters & cpu->with_address)
		hit->address = record[at->memory];
	if (hit->counters & cpu->with_source)
		hit->source = record[at->memory + 1];
	/* Later cores keep a second latency in the upper bits. */
	if (hit->counters & cpu->with_latency)
		hit->latency = (u16)record[at->memory + 2];
}

unsigned int bpmu_pebs_drain(struct bpmu_hit *hits, unsigned int room)
{
	const struct pebs_cpu *cpu = this_cpu_ptr(&pebs_cpu);
	const struct layout *at = layout();
	struct store *store = cpu->store;
	unsigned int nr = 0;
	const u64 *record;
	size_t bytes;

	if (!store)
		return 0;
	bytes = min_t(u64, READ_ONCE(store->index) - store->base, sizeof(store->records));
	if (!bytes)
		return 0;

	for (record = store->records;
	     nr < room && record + at->words <= store->records + bytes / sizeof(*record);
	     record += at->words)
		decode(cpu, at, record, &hits[nr++]);

	/* Meltdown can read this page. */
	memset(store->records, 0, bytes);
	WRITE_ONCE(store->index, store->base);
	/* perf's handler runs while Intel PT is in use, and must not take this for its own. */
	bpmu_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, MSR_CORE_PERF_GLOBAL_OVF_CTRL_OVF_BUF);
	return nr;
}
