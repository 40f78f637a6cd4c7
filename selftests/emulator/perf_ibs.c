// SPDX-License-Identifier: GPL-2.0
/* Unmodified Linux perf decodes the memory levels and latencies of the emulator's IBS samples. */
#include "perf.h"

#define RING_PAGES 16
#define PERIOD 50000
#define TURNS 2000000
#define L3_MISSES_ONLY (1ULL << 16)
#define COUNT_OPS (1ULL << 19)

/* A load's level follows from the number of its cache line, modulo four. */
static struct {
	uint64_t words[8];
} lines[4] __attribute__((aligned(256)));

struct sample {
	struct perf_event_header header;
	uint64_t address;
	uint32_t miss_latency;
	uint16_t tag_to_retire, unused;
	union perf_mem_data_src source;
};

/* Returns how many samples name the load of @line, and the last of them. */
static int sample_loads(CHECKS, struct perf_event_attr attr, int line, struct sample *last)
{
	const size_t size = (1 + RING_PAGES) * 4096UL;
	struct perf_event_mmap_page *page;
	const struct sample *sample;
	int fd, found = 0;

	NEED_MODELLED_PMU();
	SKIP_UNLESS(is_amd() && !lab_cpu_is("barcelona"), "needs IBS that can count ops");
	ASSERT_EQ(0, write_file("/proc/sys/kernel/perf_cpu_time_max_percent", "100"));
	attr.type = pmu_type("ibs_op");
	attr.config |= COUNT_OPS;
	attr.sample_period = PERIOD;
	attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC;
	fd = perf_open(attr, -1);
	ASSERT_LE(0, fd);
	page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, page);
	PERF_LOOP(fd, TURNS, &lines[line], ".rept 5; mov (%%r8), %%r9; .endr");

	for (uint64_t at = 0; at < page->data_head; at += sample->header.size) {
		sample = (const void *)((const char *)page + page->data_offset + at);
		if (sample->header.type == PERF_RECORD_SAMPLE &&
		    sample->address == (uintptr_t)&lines[line]) {
			*last = *sample;
			found++;
		}
	}
	munmap(page, size);
	close(fd);
	return found;
}

TEST(each_cache_line_has_its_level_and_latency)
{
	/* Zen 3's erratum makes perf ignore the source of a miss that joins an earlier one. */
	const struct {
		unsigned int level, latency;
	} expected[] = {
		{ PERF_MEM_LVL_L1, 0 },
		{ PERF_MEM_LVL_L2, 14 },
		{ PERF_MEM_LVL_LOC_RAM, 300 },
		{ lab_cpu_is("zen3") ? PERF_MEM_LVL_LFB : PERF_MEM_LVL_REM_CCE1, 200 },
	};
	struct sample sample = {};

	for (int line = 0; line < 4; line++) {
		ASSERT_LT(0, sample_loads(_metadata, ATTR(), line, &sample));
		EXPECT_NE(0, sample.source.mem_lvl & expected[line].level);
		EXPECT_EQ(expected[line].latency, sample.miss_latency);
		EXPECT_EQ(line ? expected[line].latency + 20 : 0, sample.tag_to_retire);
	}
}

TEST(the_l3_filter_keeps_only_loads_from_memory)
{
	struct sample sample;

	SKIP_UNLESS(lab_cpu_has_perfmon_v2(), "needs Zen 4 or later");
	EXPECT_EQ(0, sample_loads(_metadata, ATTR(.config = L3_MISSES_ONLY), 1, &sample));
	EXPECT_LT(0, sample_loads(_metadata, ATTR(.config = L3_MISSES_ONLY), 2, &sample));
}

TEST(the_latency_filter_keeps_only_slower_loads)
{
	struct sample sample;
	uint32_t interrupts;

	NEED_EMULATOR();
	SKIP_UNLESS(!access("/sys/bus/event_source/devices/ibs_op/caps/ldlat", F_OK),
		    "needs Zen 5 and a kernel that knows its latency filter");
	EXPECT_LT(0, sample_loads(_metadata, ATTR(.config1 = 256), 2, &sample));
	/* perf filters too, so only the lack of interrupts shows that the chip did. */
	interrupts = meter_events().interrupts;
	EXPECT_EQ(0, sample_loads(_metadata, ATTR(.config1 = 384), 2, &sample));
	EXPECT_EQ(interrupts, meter_events().interrupts);
}

TEST_HARNESS_MAIN
