// SPDX-License-Identifier: GPL-2.0
/*
 * Architectural PEBS, from Panther Lake and Clearwater Forest on. Two registers describe a buffer in
 * physical memory, and each counter's CFG_C register says whether it makes records, and of what.
 */
#include <linux/io.h>
#include <linux/percpu.h>

#include "pebs.h"
#include "pebs_buffer.h"

/* The base's low bits give the logarithm of the buffer's number of pages, which is 0 here. */
#define MSR_BASE 0x3f4
#define MSR_INDEX 0x3f5

#define INDEX_OFFSET GENMASK_ULL(26, 4)
#define INDEX_ENABLE BIT_ULL(32)
#define INDEX_THRESHOLD_ONE BIT_ULL(36)
/* The buffer is empty, and its first record interrupts. */
#define INDEX_EMPTY (INDEX_ENABLE | INDEX_THRESHOLD_ONE)

/* A group has the same bit in CFG_C as in a header. Bit 63 enables PEBS, and is the basic group. */
#define GROUP_REGISTERS BIT_ULL(61)
#define GROUP_MEMORY BIT_ULL(62)
#define GROUP_BASIC BIT_ULL(63)

#define HEADER_BYTES GENMASK_ULL(15, 0)

/* A record is one fragment or several. Each has a header, then its groups in the order below. */
struct header {
	u64 format;
	u64 reserved;
};

struct basic_group {
	u64 ip, counters, tsc, retire_latency;
	u64 reserved[2];
};

struct memory_group {
	u64 address;
	u64 reserved[4];
	u64 source, latencies, transaction;
};

struct register_group {
	u64 flags, ip, ax, cx, dx, bx, sp, bp;
};

static DEFINE_PER_CPU(u64, found_base);
static DEFINE_PER_CPU(u64, found_index);

void bpmu_arch_pebs_take(void *page)
{
	__this_cpu_write(found_base, bpmu_rdmsr(MSR_BASE));
	__this_cpu_write(found_index, bpmu_rdmsr(MSR_INDEX));
	bpmu_wrmsr(MSR_BASE, virt_to_phys(page));
	bpmu_wrmsr(MSR_INDEX, INDEX_EMPTY);
}

void bpmu_arch_pebs_give_back(void)
{
	bpmu_wrmsr(MSR_BASE, __this_cpu_read(found_base));
	bpmu_wrmsr(MSR_INDEX, __this_cpu_read(found_index));
}

static void configure(u64 counters, u64 config)
{
	while (counters)
		bpmu_wrmsr(bpmu_config_c_msr(bpmu_pop(&counters)), config);
}

/* The reload value stays 0, so that after a record its counter goes on from the overflow. */
void bpmu_arch_pebs_arm(u64 counters)
{
	configure(counters,
		  GROUP_BASIC | (bpmu_model.pebs_groups & (GROUP_MEMORY | GROUP_REGISTERS)));
}

void bpmu_arch_pebs_disarm(u64 counters)
{
	configure(counters, 0);
}

/* Add the groups that lie between @group and @end to @record. */
static void decode(u64 format, const void *group, const void *end, struct bpmu_pebs_record *record)
{
	if (format & GROUP_BASIC) {
		const struct basic_group *basic = group;

		group = basic + 1;
		if (group > end)
			return;
		record->ip = basic->ip;
		record->counters = basic->counters;
	}
	if (format & GROUP_MEMORY) {
		const struct memory_group *memory = group;

		group = memory + 1;
		if (group > end)
			return;
		record->address = memory->address;
		record->source = memory->source;
		record->latencies = memory->latencies;
	}
	if (format & GROUP_REGISTERS) {
		const struct register_group *registers = group;

		if ((const void *)(registers + 1) <= end)
			record->bp = registers->bp;
	}
}

/* Take up to @room records, and empty the buffer. */
unsigned int bpmu_arch_pebs_drain(void *page, struct bpmu_pebs_record *records, unsigned int room)
{
	const void *at = page,
		   *end = page + min(bpmu_rdmsr(MSR_INDEX) & INDEX_OFFSET, (u64)PAGE_SIZE);
	unsigned int nr = 0;

	if (at == end)
		return 0;
	while (at < end) {
		const struct header *header = at;
		size_t bytes = header->format & HEADER_BYTES;

		if (bytes < sizeof(*header) || bytes > end - at)
			break;
		/* Only a record's first fragment has the basic group. */
		if (header->format & GROUP_BASIC) {
			if (nr == room)
				break;
			records[nr++] = (struct bpmu_pebs_record){ .exact = true };
		}
		at += bytes;
		if (nr)
			decode(header->format, header + 1, at, &records[nr - 1]);
	}
	bpmu_wrmsr(MSR_INDEX, INDEX_EMPTY);
	return nr;
}
