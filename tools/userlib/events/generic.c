// SPDX-License-Identifier: MIT
/* The names that perf has on every CPU. Their codes are those that Linux 6.12 gives them. */
#include <stdio.h>
#include <string.h>

#include "internal.h"

enum generic {
	TASK_CLOCK,
	PAGE_FAULTS,
	SWITCHES,
	MIGRATIONS,
	CYCLES,
	INSTRUCTIONS,
	REF_CYCLES,
	BUS_CYCLES,
	BRANCHES,
	BRANCH_MISSES,
	CACHE_REFERENCES,
	CACHE_MISSES,
	STALLED_FRONTEND,
	STALLED_BACKEND,
	SLOTS,
	MEM_LOADS,
	MEM_STORES,
	FIRST_CACHE,
};

static const struct {
	const char *name, *aliases, *description;
} names[] = {
	[TASK_CLOCK] = { "task-clock", "cpu-clock", "Nanoseconds on a CPU" },
	[PAGE_FAULTS] = { "page-faults", "faults", "Page faults, minor and major" },
	[SWITCHES] = { "context-switches", "cs", "Times that a thread left its CPU" },
	[MIGRATIONS] = { "cpu-migrations", "migrations", "Moves of a thread to another CPU" },
	[CYCLES] = { "cycles", "cpu-cycles", "Core clock cycles while not halted" },
	[INSTRUCTIONS] = { "instructions", "", "Instructions retired" },
	[REF_CYCLES] = { "ref-cycles", "ref-cpu-cycles", "Unhalted cycles at a constant rate" },
	[BUS_CYCLES] = { "bus-cycles", "", "Bus or crystal clock cycles while not halted" },
	[BRANCHES] = { "branches", "branch-instructions", "Branches retired" },
	[BRANCH_MISSES] = { "branch-misses", "", "Mispredicted branches retired" },
	[CACHE_REFERENCES] = { "cache-references", "", "Requests to the last level (AMD: to L2)" },
	[CACHE_MISSES] = { "cache-misses", "", "Misses in the last level (AMD: in L2)" },
	[STALLED_FRONTEND] = { "stalled-cycles-frontend", "idle-cycles-frontend",
			       "Cycles in which no micro-op was issued" },
	[STALLED_BACKEND] = { "stalled-cycles-backend", "idle-cycles-backend",
			      "Cycles in which the back end stalled" },
	[SLOTS] = { "slots", "topdown-slots", "Issue slots while not halted" },
	[MEM_LOADS] = { "mem-loads", "", "Loads slower than ldlat cycles, through PEBS" },
	[MEM_STORES] = { "mem-stores", "", "Stores, with their address if sampled precisely" },
};

enum cache {
	L1D,
	L1I,
	LLC,
	DTLB,
	ITLB,
	BPU,
	NODE,
	NR_CACHES
};
enum access {
	LOAD,
	LOAD_MISS,
	STORE,
	STORE_MISS,
	PREFETCH,
	PREFETCH_MISS,
	NR_ACCESSES
};

#define CACHE(cache, access) (FIRST_CACHE + (cache)*NR_ACCESSES + (access))
#define CACHE_NAMES(cache)                                                                    \
	{                                                                                     \
		cache "-loads", cache "-load-misses", cache "-stores", cache "-store-misses", \
			cache "-prefetches", cache "-prefetch-misses"                         \
	}

static const struct {
	const char *names[NR_ACCESSES];
	const char *spellings, *description;
} caches[NR_CACHES] = {
	{ CACHE_NAMES("L1-dcache"), "L1-dcache l1-data l1-d l1d", "First-level data cache" },
	{ CACHE_NAMES("L1-icache"), "L1-icache l1-instruction l1-i l1i",
	  "First-level instruction cache" },
	{ CACHE_NAMES("LLC"), "LLC ll", "Last-level cache" },
	{ CACHE_NAMES("dTLB"), "dTLB d-tlb data-tlb", "Data TLB" },
	{ CACHE_NAMES("iTLB"), "iTLB i-tlb instruction-tlb", "Instruction TLB" },
	{ CACHE_NAMES("branch"), "branch bpu btb bpc", "Branch predictor" },
	{ CACHE_NAMES("node"), "node", "Memory of this NUMA node" },
};

/* These two have no other node, and its offcore responses are reserved bits there. */
#define MODEL_SNB_CLIENT 0x2a
#define MODEL_IVB_CLIENT 0x3a
#define SNB_REMOTE 0x7f800000ULL

#define ON_INTEL ON_RANGE(INTEL, SKT)
#define ON_AMD ON_RANGE(K8, ZEN4)
#define ON_ZEN ON_RANGE(ZEN1, ZEN4)

/* The first row that fits counts. */
static const struct code {
	uint8_t event;
	uint32_t designs;
	uint64_t config, extra;
} codes[] = {
#define ROW(event, designs, config)       \
	{                                 \
		event, designs, config, 0 \
	}
	ROW(CYCLES, ON_INTEL, 0x003c),
	ROW(CYCLES, ON_AMD, 0x0076),
	ROW(INSTRUCTIONS, ON_INTEL | ON_AMD, 0x00c0),
	ROW(BRANCHES, ON_INTEL, 0x00c4),
	ROW(BRANCHES, ON_AMD, 0x00c2),
	ROW(BRANCH_MISSES, ON_INTEL, 0x00c5),
	ROW(BRANCH_MISSES, ON_AMD, 0x00c3),
	ROW(REF_CYCLES, ON_INTEL, 0x0300),
	ROW(REF_CYCLES, ON(ZEN4), 0x100000120),
	ROW(BUS_CYCLES, ON_INTEL, 0x013c),
	ROW(CACHE_REFERENCES, ON_INTEL, 0x4f2e),
	ROW(CACHE_REFERENCES, ON(K8), 0x077d),
	ROW(CACHE_REFERENCES, ON_ZEN, 0xff60),
	ROW(CACHE_MISSES, ON_INTEL, 0x412e),
	ROW(CACHE_MISSES, ON(K8), 0x077e),
	ROW(CACHE_MISSES, ON_ZEN, 0x0964),
	ROW(STALLED_FRONTEND, ON_RANGE(NHM, IVB), 0x180010e),
	ROW(STALLED_FRONTEND, ON(K8), 0x00d0),
	ROW(STALLED_FRONTEND, ON(ZEN1), 0x0287),
	ROW(STALLED_FRONTEND, ON_ZEN, 0x00a9),
	ROW(STALLED_BACKEND, ON(NHM) | ON(WSM), 0x1803fb1),
	ROW(STALLED_BACKEND, ON(SNB), 0x18001b1),
	ROW(STALLED_BACKEND, ON(K8), 0x00d1),
	ROW(STALLED_BACKEND, ON(ZEN1), 0x0187),
	ROW(SLOTS, ON_RANGE(ICL, LNC), 0x0400),
	{ MEM_LOADS, ON(NHM) | ON(WSM), 0x100b, 3 },
	{ MEM_LOADS, ON_RANGE(SNB, LNC), 0x01cd, 3 },
	{ MEM_LOADS, ON(GRT) | ON(SKT), 0x05d0, 3 },
	ROW(MEM_STORES, ON(SNB) | ON(IVB) | ON(GLC) | ON(LNC), 0x02cd),
	ROW(MEM_STORES, ON_RANGE(HSW, ICL), 0x82d0),
	ROW(MEM_STORES, ON(GRT) | ON(SKT), 0x06d0),

#define ON_D0 (ON_RANGE(SNB, LNC) | ON_RANGE(GLM, SKT))
	ROW(CACHE(L1D, LOAD), ON(CORE2), 0x0f40),
	ROW(CACHE(L1D, LOAD), ON(NHM) | ON(WSM), 0x010b),
	ROW(CACHE(L1D, LOAD), ON(SNB) | ON(IVB), 0xf1d0),
	ROW(CACHE(L1D, LOAD), ON_D0, 0x81d0),
	ROW(CACHE(L1D, LOAD), ON(BONNELL), 0x2140),
	ROW(CACHE(L1D, LOAD), ON_AMD, 0x0040),
	ROW(CACHE(L1D, LOAD_MISS), ON(CORE2), 0x0140),
	ROW(CACHE(L1D, LOAD_MISS), ON_RANGE(NHM, ICL), 0x0151),
	ROW(CACHE(L1D, LOAD_MISS), ON(GLC) | ON(LNC), 0xe124),
	ROW(CACHE(L1D, LOAD_MISS), ON(SLM), 0x0104),
	ROW(CACHE(L1D, LOAD_MISS), ON(K8), 0x0141),
	ROW(CACHE(L1D, LOAD_MISS), ON_ZEN, 0xc860),
	ROW(CACHE(L1D, STORE), ON(CORE2), 0x0f41),
	ROW(CACHE(L1D, STORE), ON(NHM) | ON(WSM), 0x020b),
	ROW(CACHE(L1D, STORE), ON(SNB) | ON(IVB), 0xf2d0),
	ROW(CACHE(L1D, STORE), ON_D0, 0x82d0),
	ROW(CACHE(L1D, STORE), ON(BONNELL), 0x2240),
	ROW(CACHE(L1D, STORE_MISS), ON(CORE2), 0x0141),
	ROW(CACHE(L1D, STORE_MISS), ON(NHM) | ON(WSM), 0x0251),
	ROW(CACHE(L1D, STORE_MISS), ON(SNB) | ON(IVB), 0x0851),
	ROW(CACHE(L1D, PREFETCH), ON(CORE2), 0x104e),
	ROW(CACHE(L1D, PREFETCH), ON(NHM) | ON(WSM), 0x014e),
	ROW(CACHE(L1D, PREFETCH), ON(K8), 0x0267),
	ROW(CACHE(L1D, PREFETCH), ON_ZEN, 0xff5a),
	ROW(CACHE(L1D, PREFETCH_MISS), ON_RANGE(NHM, IVB), 0x024e),
	ROW(CACHE(L1D, PREFETCH_MISS), ON(K8), 0x0167),

	ROW(CACHE(L1I, LOAD), ON(CORE2) | ON_AMD, 0x0080),
	ROW(CACHE(L1I, LOAD), ON(NHM) | ON(WSM) | ON_RANGE(BONNELL, SKT), 0x0380),
	ROW(CACHE(L1I, LOAD_MISS), ON(CORE2) | ON_AMD, 0x0081),
	ROW(CACHE(L1I, LOAD_MISS), ON_RANGE(NHM, BDW) | ON_RANGE(BONNELL, SKT), 0x0280),
	ROW(CACHE(L1I, LOAD_MISS), ON(SKL) | ON(ICL), 0x0283),
	ROW(CACHE(L1I, LOAD_MISS), ON(GLC) | ON(LNC), 0xe424),
	ROW(CACHE(L1I, PREFETCH), ON(K8), 0x014b),

	ROW(CACHE(LLC, LOAD), ON(CORE2) | ON(BONNELL), 0x4f29),
	{ CACHE(LLC, LOAD), ON(NHM) | ON(WSM), 0x01b7, 0xf701 },
	{ CACHE(LLC, LOAD), ON(SNB) | ON(IVB), 0x01b7, 0x10081 },
	{ CACHE(LLC, LOAD), ON(HSW) | ON(BDW) | ON_RANGE(SLM, GRT), 0x01b7, 0x10001 },
	{ CACHE(LLC, LOAD), ON(SKL) | ON(ICL), 0x01b7, 0x3fc0010001 },
	{ CACHE(LLC, LOAD), ON(GLC), 0x012a, 0x10001 },
	ROW(CACHE(LLC, LOAD), ON(K8), 0x037d),
	ROW(CACHE(LLC, LOAD_MISS), ON(CORE2) | ON(BONNELL), 0x4129),
	{ CACHE(LLC, LOAD_MISS), ON(NHM) | ON(WSM), 0x01b7, 0xf001 },
	{ CACHE(LLC, LOAD_MISS), ON(SNB) | ON(IVB), 0x01b7, 0x3fffc00081 },
	{ CACHE(LLC, LOAD_MISS), ON(HSW), 0x01b7, 0x3fb8400001 },
	{ CACHE(LLC, LOAD_MISS), ON(BDW), 0x01b7, 0x3fbc000001 },
	{ CACHE(LLC, LOAD_MISS), ON(SKL) | ON(ICL), 0x01b7, 0x3ffc020001 },
	{ CACHE(LLC, LOAD_MISS), ON(GLC), 0x012a, 0x3fbfc00001 },
	{ CACHE(LLC, LOAD_MISS), ON(GLM) | ON(GLP), 0x01b7, 0x3600000001 },
	{ CACHE(LLC, LOAD_MISS), ON(TNT) | ON(GRT), 0x01b7, 0x3f04000001 },
	ROW(CACHE(LLC, LOAD_MISS), ON(K8), 0x037e),
	ROW(CACHE(LLC, STORE), ON(CORE2) | ON(BONNELL), 0x4f2a),
	{ CACHE(LLC, STORE), ON(NHM) | ON(WSM), 0x01b7, 0xf70a },
	{ CACHE(LLC, STORE), ON(SNB) | ON(IVB), 0x01b7, 0x10102 },
	{ CACHE(LLC, STORE), ON(HSW) | ON(BDW) | ON_RANGE(SLM, GRT), 0x01b7, 0x10002 },
	{ CACHE(LLC, STORE), ON(SKL) | ON(ICL), 0x01b7, 0x3fc0010002 },
	{ CACHE(LLC, STORE), ON(GLC), 0x012a, 0x3f3ffc0002 },
	ROW(CACHE(LLC, STORE), ON(K8), 0x017f),
	ROW(CACHE(LLC, STORE_MISS), ON(CORE2) | ON(BONNELL), 0x412a),
	{ CACHE(LLC, STORE_MISS), ON(NHM) | ON(WSM), 0x01b7, 0xf00a },
	{ CACHE(LLC, STORE_MISS), ON(SNB) | ON(IVB), 0x01b7, 0x3fffc00102 },
	{ CACHE(LLC, STORE_MISS), ON(HSW), 0x01b7, 0x3fb8400002 },
	{ CACHE(LLC, STORE_MISS), ON(BDW), 0x01b7, 0x3fbc000002 },
	{ CACHE(LLC, STORE_MISS), ON(SKL) | ON(ICL), 0x01b7, 0x3ffc020002 },
	{ CACHE(LLC, STORE_MISS), ON(GLC), 0x012a, 0x3f3fc00002 },
	{ CACHE(LLC, STORE_MISS), ON(SLM), 0x01b7, 0x3680000002 },
	{ CACHE(LLC, STORE_MISS), ON(GLM) | ON(GLP), 0x01b7, 0x3600000002 },
	{ CACHE(LLC, STORE_MISS), ON(TNT) | ON(GRT), 0x01b7, 0x3f04000002 },
	{ CACHE(LLC, PREFETCH), ON(NHM) | ON(WSM), 0x01b7, 0xf730 },
	{ CACHE(LLC, PREFETCH), ON(SNB) | ON(IVB) | ON(SLM) | ON(GLM), 0x01b7, 0x10030 },
	{ CACHE(LLC, PREFETCH_MISS), ON(NHM) | ON(WSM), 0x01b7, 0xf030 },
	{ CACHE(LLC, PREFETCH_MISS), ON(SNB) | ON(IVB), 0x01b7, 0x3fffc00030 },
	{ CACHE(LLC, PREFETCH_MISS), ON(SLM), 0x01b7, 0x3680000030 },
	{ CACHE(LLC, PREFETCH_MISS), ON(GLM), 0x01b7, 0x3600000030 },

	ROW(CACHE(DTLB, LOAD), ON(CORE2) | ON(NHM), 0x0f40),
	ROW(CACHE(DTLB, LOAD), ON(WSM), 0x010b),
	ROW(CACHE(DTLB, LOAD), ON_D0, 0x81d0),
	ROW(CACHE(DTLB, LOAD), ON(BONNELL), 0x2140),
	ROW(CACHE(DTLB, LOAD), ON(K8), 0x0040),
	ROW(CACHE(DTLB, LOAD), ON_ZEN, 0xff45),
	ROW(CACHE(DTLB, LOAD_MISS), ON(CORE2), 0x0208),
	ROW(CACHE(DTLB, LOAD_MISS), ON(IVB), 0x8108),
	ROW(CACHE(DTLB, LOAD_MISS), ON_RANGE(NHM, BDW), 0x0108),
	ROW(CACHE(DTLB, LOAD_MISS), ON(SKL) | ON(ICL) | ON_RANGE(GLP, SKT), 0x0e08),
	ROW(CACHE(DTLB, LOAD_MISS), ON(GLC) | ON(LNC), 0x0e12),
	ROW(CACHE(DTLB, LOAD_MISS), ON(BONNELL), 0x0508),
	ROW(CACHE(DTLB, LOAD_MISS), ON(SLM), 0x0804),
	ROW(CACHE(DTLB, LOAD_MISS), ON(K8), 0x0746),
	ROW(CACHE(DTLB, LOAD_MISS), ON_ZEN, 0xf045),
	ROW(CACHE(DTLB, STORE), ON(CORE2) | ON(NHM), 0x0f41),
	ROW(CACHE(DTLB, STORE), ON(WSM), 0x020b),
	ROW(CACHE(DTLB, STORE), ON_D0, 0x82d0),
	ROW(CACHE(DTLB, STORE), ON(BONNELL), 0x2240),
	ROW(CACHE(DTLB, STORE_MISS), ON(CORE2), 0x0808),
	ROW(CACHE(DTLB, STORE_MISS), ON(NHM) | ON(WSM), 0x010c),
	ROW(CACHE(DTLB, STORE_MISS), ON_RANGE(SNB, BDW), 0x0149),
	ROW(CACHE(DTLB, STORE_MISS), ON(SKL) | ON(ICL) | ON_RANGE(GLP, SKT), 0x0e49),
	ROW(CACHE(DTLB, STORE_MISS), ON(GLC) | ON(LNC), 0x0e13),
	ROW(CACHE(DTLB, STORE_MISS), ON(BONNELL), 0x0608),

	ROW(CACHE(ITLB, LOAD), ON(CORE2) | ON_RANGE(BONNELL, GLP), 0x00c0),
	ROW(CACHE(ITLB, LOAD), ON(NHM) | ON(WSM), 0x01c0),
	ROW(CACHE(ITLB, LOAD), ON(SNB) | ON(IVB), 0x1085),
	ROW(CACHE(ITLB, LOAD), ON(HSW) | ON(BDW), 0x6085),
	ROW(CACHE(ITLB, LOAD), ON(SKL), 0x2085),
	ROW(CACHE(ITLB, LOAD), ON(K8), 0x0080),
	ROW(CACHE(ITLB, LOAD), ON_ZEN, 0x0084),
	ROW(CACHE(ITLB, LOAD_MISS), ON(CORE2), 0x1282),
	ROW(CACHE(ITLB, LOAD_MISS), ON(NHM), 0x20c8),
	ROW(CACHE(ITLB, LOAD_MISS), ON_RANGE(WSM, BDW), 0x0185),
	ROW(CACHE(ITLB, LOAD_MISS), ON(SKL) | ON(ICL), 0x0e85),
	ROW(CACHE(ITLB, LOAD_MISS), ON(GLC) | ON(LNC), 0x0e11),
	ROW(CACHE(ITLB, LOAD_MISS), ON(BONNELL), 0x0282),
	ROW(CACHE(ITLB, LOAD_MISS), ON(SLM), 0x40205),
	ROW(CACHE(ITLB, LOAD_MISS), ON_RANGE(GLM, SKT), 0x0481),
	ROW(CACHE(ITLB, LOAD_MISS), ON(K8), 0x0385),
	ROW(CACHE(ITLB, LOAD_MISS), ON_ZEN, 0xff85),

	/* On Golden Cove, Linux adds unit mask 4, which no longer means all branches. */
	ROW(CACHE(BPU, LOAD), ON_INTEL, 0x00c4),
	ROW(CACHE(BPU, LOAD), ON_AMD, 0x00c2),
	ROW(CACHE(BPU, LOAD_MISS), ON(NHM) | ON(WSM), 0x03e8),
	ROW(CACHE(BPU, LOAD_MISS), ON_INTEL, 0x00c5),
	ROW(CACHE(BPU, LOAD_MISS), ON_AMD, 0x00c3),

	{ CACHE(NODE, LOAD), ON(NHM) | ON(WSM), 0x01b7, 0x7001 },
	{ CACHE(NODE, LOAD), ON(SNB) | ON(IVB), 0x01b7, 0x1fffc00081 },
	{ CACHE(NODE, LOAD), ON(HSW), 0x01b7, 0x1f80400001 },
	{ CACHE(NODE, LOAD), ON(BDW), 0x01b7, 0x1f84000001 },
	{ CACHE(NODE, LOAD), ON(SKL) | ON(ICL), 0x01b7, 0x1fc4000001 },
	{ CACHE(NODE, LOAD), ON(GLC), 0x012a, 0x10c000001 },
	{ CACHE(NODE, LOAD_MISS), ON(NHM) | ON(WSM), 0x01b7, 0x2001 },
	{ CACHE(NODE, LOAD_MISS), ON(SNB) | ON(IVB), 0x01b7, 0x1fff800081 },
	{ CACHE(NODE, LOAD_MISS), ON(HSW) | ON(BDW), 0x01b7, 0x1fb8000001 },
	{ CACHE(NODE, LOAD_MISS), ON(SKL) | ON(ICL), 0x01b7, 0x1ff8000001 },
	{ CACHE(NODE, LOAD_MISS), ON(GLC), 0x012a, 0x3fb3000001 },
	{ CACHE(NODE, STORE), ON(NHM) | ON(WSM), 0x01b7, 0x700a },
	{ CACHE(NODE, STORE), ON(SNB) | ON(IVB), 0x01b7, 0x1fffc00102 },
	{ CACHE(NODE, STORE), ON(HSW), 0x01b7, 0x1f80400002 },
	{ CACHE(NODE, STORE), ON(BDW), 0x01b7, 0x1f84000002 },
	{ CACHE(NODE, STORE), ON(SKL) | ON(ICL), 0x01b7, 0x1fc4000002 },
	{ CACHE(NODE, STORE_MISS), ON(NHM) | ON(WSM), 0x01b7, 0x200a },
	{ CACHE(NODE, STORE_MISS), ON(SNB) | ON(IVB), 0x01b7, 0x1fff800102 },
	{ CACHE(NODE, STORE_MISS), ON(HSW) | ON(BDW), 0x01b7, 0x1fb8000002 },
	{ CACHE(NODE, STORE_MISS), ON(SKL) | ON(ICL), 0x01b7, 0x1ff8000002 },
};

/* Linux's instructions is instr_retired, which counts fldcw twice, with the bogus ones added. */
static const struct p4_code {
	uint8_t event, unit;
	uint32_t designs;
	struct barepmu_code code;
} p4_codes[] = {
	{ CYCLES, BAREPMU_P4_FSB, ON_P4, { 0x26000200, { 0 } } },
	{ INSTRUCTIONS, BAREPMU_P4_CRU23, ON(P4), { 0x0e000200, { 0 } } },
	{ INSTRUCTIONS, BAREPMU_P4_CRU01, ON(P4_EARLY), { 0x04000600, { 0 } } },
	{ BUS_CYCLES, BAREPMU_P4_FSB, ON_P4, { 0x2e000600, { 0x1040000 } } },
	{ BRANCHES, BAREPMU_P4_TBPU, ON_P4, { 0x08003c00, { 0 } } },
	{ BRANCH_MISSES, BAREPMU_P4_CRU01, ON_P4, { 0x06000200, { 0 } } },
	{ CACHE_REFERENCES, BAREPMU_P4_BSU, ON_P4, { 0x18007e00, { 0 } } },
	{ CACHE_MISSES, BAREPMU_P4_BSU, ON_P4, { 0x180e0000, { 0 } } },
	{ CACHE(L1D, LOAD_MISS), BAREPMU_P4_CRU23, ON_P4, { 0x12000200, { 0, 0x1000001, 1 } } },
	{ CACHE(LLC, LOAD_MISS), BAREPMU_P4_CRU23, ON_P4, { 0x12000200, { 0, 0x1000002, 1 } } },
	{ CACHE(DTLB, LOAD_MISS), BAREPMU_P4_CRU23, ON_P4, { 0x12000200, { 0, 0x1000004, 1 } } },
	{ CACHE(DTLB, STORE_MISS), BAREPMU_P4_CRU23, ON_P4, { 0x12000200, { 0, 0x1000004, 2 } } },
	{ CACHE(ITLB, LOAD), BAREPMU_P4_ITLB, ON_P4, { 0x30000200, { 0 } } },
	{ CACHE(ITLB, LOAD_MISS), BAREPMU_P4_ITLB, ON_P4, { 0x30000400, { 0 } } },
};

/* Intel's and libpfm4's names for what every Intel PMU has, and the bit that CPUID denies it by. */
static const struct {
	uint8_t event;
	uint32_t missing;
	const char *names;
} architectural[] = {
	{ CYCLES, BIT(0), "UNHALTED_CORE_CYCLES CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.CORE" },
	{ CYCLES, BIT(0), "CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.CORE_P" },
	{ INSTRUCTIONS, BIT(1), "INSTRUCTION_RETIRED INSTRUCTIONS_RETIRED" },
	{ INSTRUCTIONS, BIT(1), "INST_RETIRED.ANY INST_RETIRED.ANY_P" },
	{ REF_CYCLES, 0,
	  "UNHALTED_REFERENCE_CYCLES CPU_CLK_UNHALTED.REF_TSC CPU_CLK_UNHALTED.REF" },
	{ BUS_CYCLES, BIT(2), "CPU_CLK_UNHALTED.REF_XCLK CPU_CLK_UNHALTED.REF_TSC_P" },
	{ CACHE_REFERENCES, BIT(3), "LLC_REFERENCES LONGEST_LAT_CACHE.REFERENCE" },
	{ CACHE_MISSES, BIT(4), "LLC_MISSES LONGEST_LAT_CACHE.MISS" },
	{ BRANCHES, BIT(5), "BRANCH_INSTRUCTIONS_RETIRED BR_INST_RETIRED.ALL_BRANCHES" },
	{ BRANCH_MISSES, BIT(6), "MISPREDICTED_BRANCH_RETIRED BR_MISP_RETIRED.ALL_BRANCHES" },
	{ SLOTS, 0, "TOPDOWN.SLOTS" },
};

static const char *name_of(unsigned int event)
{
	if (event < FIRST_CACHE)
		return names[event].name;
	event -= FIRST_CACHE;
	return caches[event / NR_ACCESSES].names[event % NR_ACCESSES];
}

/* Drops PERF_COUNT_, with the HW_ or SW_ that the older names lack, and turns _ into -. */
static bool simplify(const char *head, char *word)
{
	const char *rest = bpmu_after(head, "PERF_COUNT_");
	size_t i;

	if (rest)
		head = bpmu_after(rest, "HW_") ?: bpmu_after(rest, "SW_") ?: rest;
	for (i = 0; head[i] && i < MAX_WORD - 1; i++)
		word[i] = (char)(head[i] == '_' ? '-' : head[i]);
	word[i] = '\0';
	return rest;
}

static int find_name(const char *word, int first, int last)
{
	for (int event = first; event <= last; event++)
		if (bpmu_same(word, names[event].name) || bpmu_among(word, names[event].aliases))
			return event;
	return -1;
}

/* Adds an operation or a result to @access. @seen has a bit for either that came before. */
static bool read_access(const char *word, unsigned int *access, unsigned int *seen)
{
	static const struct {
		const char *words;
		uint8_t access, kind;
	} parts[] = {
		{ "load loads read", LOAD, 1 },
		{ "store stores write", STORE, 1 },
		{ "prefetch prefetches", PREFETCH, 1 },
		{ "refs reference references ops access", 0, 2 },
		{ "miss misses", LOAD_MISS - LOAD, 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!bpmu_among(word, parts[i].words) || (*seen & parts[i].kind))
			continue;
		*access += parts[i].access;
		*seen |= parts[i].kind;
		return true;
	}
	return false;
}

/* perf's "CACHE-OP-RESULT", where one of the two may be left out. */
static int find_cache(const char *head)
{
	char spelling[MAX_WORD], word[MAX_WORD];

	for (int cache = 0; cache < NR_CACHES; cache++) {
		const char *spellings = caches[cache].spellings;

		while ((spellings = bpmu_next_word(spellings, spelling, sizeof(spelling)))) {
			const char *rest = bpmu_after(head, spelling);
			unsigned int access = 0, seen = 0;

			while (rest && *rest == '-') {
				int length = (int)strcspn(++rest, "-");

				snprintf(word, sizeof(word), "%.*s", length, rest);
				rest = read_access(word, &access, &seen) ? rest + length : NULL;
			}
			if (rest && !*rest && seen)
				return CACHE(cache, (int)access);
		}
	}
	return -1;
}

static int use_code(const struct bpmu_request *request, unsigned int event,
		    struct bpmu_found *found)
{
	const uint32_t design = 1U << found->design;
	bool local_only = request->cpu->family == 6 && (request->cpu->model == MODEL_SNB_CLIENT ||
							request->cpu->model == MODEL_IVB_CLIENT);
	bool denied = local_only &&
		      (event == CACHE(NODE, LOAD_MISS) || event == CACHE(NODE, STORE_MISS));

	bpmu_append(found->name, sizeof(found->name), "%s", name_of(event));
	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++)
		if (architectural[i].event == event)
			denied = architectural[i].missing & request->cpu->missing;

	for (size_t i = 0; i < ARRAY_SIZE(codes) && !denied; i++) {
		if (codes[i].event == event && (codes[i].designs & design)) {
			found->code.config = codes[i].config;
			found->code.extra[0] = codes[i].extra & ~(local_only ? SNB_REMOTE : 0);
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(p4_codes); i++) {
		if (p4_codes[i].event == event && (p4_codes[i].designs & design)) {
			found->code = p4_codes[i].code;
			found->unit = p4_codes[i].unit;
			return 0;
		}
	}
	return bpmu_refuse(request, EOPNOTSUPP, "'barepmu list' shows the events that it has",
			   "%s has no event for %s", request->cpu->name, name_of(event));
}

int bpmu_software_find(const struct bpmu_request *request, struct bpmu_found *found)
{
	char word[MAX_WORD];
	int event;

	simplify(request->head, word);
	if (bpmu_among(word, "minor-faults major-faults page-faults-min page-faults-maj"))
		return bpmu_refuse(request, EOPNOTSUPP, "use page-faults",
				   "minor and major faults are only counted together");
	event = find_name(word, TASK_CLOCK, MIGRATIONS);
	if (event < 0)
		return NOT_MINE;
	if (request->nr_masks)
		return bpmu_term_refuse(request, BAREPMU_TYPE_SOFTWARE, request->masks[0]);
	found->type = BAREPMU_TYPE_SOFTWARE;
	found->code.config = BAREPMU_SW_TASK_CLOCK + event - TASK_CLOCK;
	bpmu_append(found->name, sizeof(found->name), "%s", names[event].name);
	return 0;
}

/* libpfm4's "PERF_COUNT_HW_CACHE_L1D:READ:MISS". @name is the part after "CACHE_". */
static int find_cache_with_masks(const struct bpmu_request *request, const char *name,
				 struct bpmu_found *found)
{
	unsigned int cache = 0, access = 0, seen = 0;

	while (cache < NR_CACHES && !bpmu_among(name, caches[cache].spellings))
		cache++;
	if (cache == NR_CACHES)
		return NOT_MINE;
	for (unsigned int i = 0; i < request->nr_masks; i++)
		if (!read_access(request->masks[i], &access, &seen))
			return bpmu_refuse(request, EINVAL,
					   "give READ, WRITE or PREFETCH, and ACCESS or MISS",
					   "unit mask '%s' is unknown or one too many",
					   request->masks[i]);
	return use_code(request, CACHE(cache, access), found);
}

int bpmu_generic_find(const struct bpmu_request *request, struct bpmu_found *found)
{
	char word[MAX_WORD];
	bool long_form = simplify(request->head, word);
	int event = find_name(word, CYCLES, FIRST_CACHE - 1);

	if (event < 0 && long_form && bpmu_after(word, "cache-"))
		return find_cache_with_masks(request, bpmu_after(word, "cache-"), found);
	/* As typed: with underscores, DTLB_LOAD_MISSES is an event of Intel's. */
	if (event < 0)
		event = find_cache(request->head);
	if (event < 0)
		return NOT_MINE;
	if (request->nr_masks)
		return bpmu_term_refuse(request, BAREPMU_TYPE_HARDWARE, request->masks[0]);
	return use_code(request, event, found);
}

int bpmu_architectural_find(const struct bpmu_request *request, struct bpmu_found *found)
{
	char name[2 * MAX_WORD];

	if (request->cpu->pmu != BAREPMU_FAMILY_INTEL || request->nr_masks > 1)
		return NOT_MINE;
	snprintf(name, sizeof(name), "%s%s%s", request->head, request->nr_masks ? "." : "",
		 request->nr_masks ? request->masks[0] : "");
	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++)
		if (bpmu_among(name, architectural[i].names))
			return use_code(request, architectural[i].event, found);
	return NOT_MINE;
}

bool bpmu_generic_entry(unsigned int index, struct barepmu_entry *entry)
{
	if (index >= CACHE(NR_CACHES, 0))
		return false;
	entry->name = name_of(index);
	if (index < FIRST_CACHE) {
		entry->source = index < CYCLES ? "software" : "generic";
		entry->aliases = names[index].aliases;
		entry->description = names[index].description;
	} else {
		entry->source = "cache";
		entry->aliases = "";
		entry->description = caches[(index - FIRST_CACHE) / NR_ACCESSES].description;
	}
	return true;
}
