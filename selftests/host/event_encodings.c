// SPDX-License-Identifier: GPL-2.0
/* Event strings give the register values that the vendors publish, for both modes. */
#include <barepmu.h>

#include "harness.h"

#define DESCRIBE (BAREPMU_PARSE_BOTH_MODES | BAREPMU_PARSE_DESCRIBE)

struct row {
	const char *cpu, *event;
	const char *expected; /* NULL if the event must be refused */
};

/* From Intel's perfmon tables and manual, and the AMD and Pentium 4 tables of Linux and oprofile. */
static const struct row published[] = {
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD:i=1:e=1:c=2", "0x2d70100" },
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD:i=1:e=1:c=2:u=0:k=0", "0x2d40100" },
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD", "0x530100" },
	{ "barcelona", "DISPATCHED_FPU:OPS_STORE_PIPE_LOAD_OPS", "0x532000" },
	{ "barcelona", "DISPATCHED_FPU", "0x533f00" },
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD:g=1", "0x10000530100" },
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD:h=1:u:k", "0x20000530100" },
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD:c=256", NULL },
	{ "barcelona", "RETIRED_INSTRUCTIONS", "0x5300c0" },
	{ "amd64_fam10h_barcelona", "L3_CACHE_MISSES:ANY_READ:ALL_CORES", "0x40053f7e1" },
	{ "amd64_fam15h_interlagos", "DISPATCHED_FPU_OPS:ALL", "0x53ff00" },
	{ "amd64_fam17h_zen2", "RETIRED_INSTRUCTIONS", "0x5300c0" },
	{ "amd64_fam19h_zen4", "CYCLES_NOT_IN_HALT", "0x530076" },
	{ "amd64_fam19h_zen4", "RETIRED_SSE_AVX_FLOPS:ANY", "0x531f03" },
	{ "ivb", "int_misc:recovery_cycles", "0x153030d" },
	{ "ivb", "int_misc:recovery_stalls_count", "0x157030d" },
	{ "snb", "int_misc:recovery_cycles", "0x153030d" },
	{ "snb", "int_misc:recovery_stalls_count", "0x157030d" },
	{ "ivb", "int_misc:recovery_cycles:c=2", NULL },
	{ "ivb", "int_misc", "0x153030d" },
	{ "skl", "int_misc:recovery_cycles", "0x53010d" },
	{ "spr", "int_misc:recovery_cycles", "0x5301ad" },
	{ "snb", "INST_RETIRED:PREC_DIST", "0x5301c0" },
	{ "ivb", "INST_RETIRED:PREC_DIST", "0x5301c0" },
	{ "skl", "INST_RETIRED:PREC_DIST", "0x5301c0" },
	{ "icl", "INST_RETIRED:PREC_DIST", "0x530100" },
	{ "spr", "INST_RETIRED:PREC_DIST", "0x530100" },
	{ "nhm", "INST_RETIRED:0x1:i:c=16", "0x10d301c0" },
	{ "snb", "INST_RETIRED:PREC_DIST:i:c=16", "0x10d301c0" },
	{ "snb", "UOPS_RETIRED:ALL:i:c=16", "0x10d301c2" },
	{ "snb", "cycles:p", "0x10d301c2" },
	{ "ivb", "INST_RETIRED:PREC_DIST:i:c=16", "0x10d301c0" },
	{ "skl", "INST_RETIRED:ANY_P:i:c=16", "0x10d300c0" },
	{ "snb", "MEM_TRANS_RETIRED:LATENCY_ABOVE_THRESHOLD:ldlat=4", "0x5301cd,0x4" },
	{ "snb", "MEM_TRANS_RETIRED:PRECISE_STORE", "0x5302cd" },
	{ "snb", "OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE", "0x5301b7,0x10001" },
	{ "snb", "OFFCORE_RESPONSE_1:DMND_DATA_RD:ANY_RESPONSE", "0x5301bb,0x10001" },
	{ "spr", "OCR:DEMAND_DATA_RD_ANY_RESPONSE", "0x53012a,0x10001" },
	{ "skl", "FRONTEND_RETIRED:DSB_MISS", "0x5301c6,0x11" },
	{ "ivb", "MEM_LOAD_UOPS_RETIRED:L1_HIT", "0x5301d1" },
	{ "snb", "UNHALTED_REFERENCE_CYCLES", "0x530300" },
	{ "spr", "TOPDOWN:SLOTS", "0x530400" },
	{ "spr", "CPU_CLK_UNHALTED:THREAD", "0x530200" },
	{ "spr", "INST_RETIRED:ANY", "0x530100" },
	{ "spr", "TOPDOWN:BAD_SPEC_SLOTS", "0x5304a4" },
	{ "icl", "TOPDOWN:BACKEND_BOUND_SLOTS", "0x5302a4" },
	{ "icl", "MEM_LOAD_MISC_RETIRED:UC", "0x5304d4" },
	{ "spr", "UOPS_RETIRED:MS", "0x5304c2,0x8" },
	{ "spr", "INT_MISC:UNKNOWN_BRANCH_CYCLES", "0x5340ad,0x7" },
	{ "spr", "MEM_TRANS_RETIRED:STORE_SAMPLE", "0x5302cd" },
	{ "core", "BRANCH_INSTRUCTIONS_RETIRED", "0x5300c4" },
	{ "core", "INSTRUCTION_RETIRED", "0x5300c0" },
	{ "core", "UNHALTED_REFERENCE_CYCLES", "0x530300" },
	{ "core", "MUL", "0x530012" },
	{ "netburst_p", "instr_completed:NBOGUS:manual", "0xe00020f,0x39000" },
	{ "netburst_p", "instr_completed:NBOGUS", "0xe00020f,0x3b000" },
	{ "netburst", "instr_completed:NBOGUS", NULL },
	{ "netburst_p", "instr_retired:NBOGUSNTAG:NBOGUSTAG", "0x400060f,0x39000" },
	{ "netburst", "instr_retired:NBOGUSNTAG:u", "0x4000205,0x39000" },
	{ "netburst_p", "global_power_events:RUNNING", "0x2600020f,0x3d000" },
	{ "netburst_p", "branch_retired:MMNP:MMNM:MMTP:MMTM", "0xc001e0f,0x3b000" },
	{ "netburst_p", "page_walk_type:DTMISS", "0x200020f,0x39000" },
	{ "netburst_p", "uops_retired:NBOGUS", "0x200020f,0x39000" },
	{ "netburst_p", "machine_clear:SMCLEAR", "0x400800f,0x3b000" },
	{ "netburst_p", "machine_clear:CLEAR:e", "0x400020f,0x107b000" },
	{ "netburst_p",
	  "execution_event:NBOGUS0:NBOGUS1:NBOGUS2:NBOGUS3:BOGUS0:BOGUS1:BOGUS2:BOGUS3:cmpl:thr=15",
	  "0x1801fe0f,0xffb000" },
	{ "netburst_p", "packed_SP_uop:ALL:TAG0", "0x1100003f,0x33000" },
	{ "netburst_p", "uops_type:TAGLOADS", "0x400040f,0x35000" },
	{ "netburst_p", "replay_event:NBOGUS:L1_LD_MISS", "0x1200020f,0x3b000,0x1000001,0x1" },
	{ "netburst_p", "b2b_cycles:BIT6", "0x2c00800f,0x37000" },
};

/* Core types are separated by a space. */
static const struct row spellings[] = {
	{ "ivybridge", "INT_MISC.RECOVERY_STALLS_COUNT", "0x157030d" },
	{ "ivybridge", "int_misc:0:recovery_cycles", "0x153030d" },
	{ "ivybridge", "cpu/event=0xd,umask=0x3,cmask=1/", "0x153030d" },
	{ "ivybridge", "CPU/Event=0xD, UMASK=3, cmask=1, edge=1/", "0x157030d" },
	{ "ivybridge", "cpu/event=0xd,umask=0x3,cmask=1,edge,inv/u", "0x1d5030d" },
	{ "ivybridge", "cpu/int_misc.recovery_cycles,edge/k", "0x156030d" },
	{ "ivybridge", "int_misc.recovery_cycles/cmask=1/", "0x153030d" },
	{ "ivybridge", "ivb::INT_MISC:RECOVERY_CYCLES:k=0", "0x151030d" },
	{ "ivybridge", "r104030d", "0x157030d" },
	{ "ivybridge", "R0x100030D:k", "0x152030d" },
	{ "ivybridge", "cpu/r100030d/", "0x153030d" },
	{ "ivybridge", "cpu/config=0x1b7,offcore_rsp=0x10001/", "0x5301b7,0x10001" },
	{ "ivybridge", "r5300c0", "0x5300c0" },
	{ "ivybridge", "r5100c0", "0x5100c0" },
	{ "ivybridge", "MOVE_ELIMINATION.INT_ELIMINATED", "0x530158" },
	{ "ivybridge", "MOVE_ELIMINATION.INT_NOT_ELIMINATED", "0x530458" },
	{ "sandybridge", "L2_LINES_IN:I", "0x5301f1" },
	{ "sandybridge", "L2_LINES_IN:E:i=1:c=1", "0x1d304f1" },
	{ "sandybridge", "CPU_CLK_UNHALTED.REF_TSC", "0x530300" },
	{ "sandybridge", "INST_RETIRED.ANY", "0x5300c0" },
	{ "sandybridge", "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32", "0x5301cd,0x20" },
	{ "sandybridge", "OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE", "0x5301b7,0x10001" },
	{ "sandybridge", "mem-loads:ldlat=30", "0x5301cd,0x1e" },
	{ "sandybridge", "L1D_PEND_MISS:EDGE", "0x1570148" },
	{ "sandybridge", "cpu/L1D_PEND_MISS.PENDING,edge,cmask=1/", "0x1570148" },
	{ "sandybridge", "LLC-load-misses", "0x5301b7,0x3f80400081" },
	{ "sandybridge", "node-load-misses", NULL },
	{ "snb_ep", "LLC-load-misses", "0x5301b7,0x3fffc00081" },
	{ "glm", "CPU_CLK_UNHALTED", "0x53003c" },
	{ "icl", "FRONTEND_RETIRED.LATENCY_GE_4", "0x5301c6,0x500406" },
	{ "skylake", "OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.ANY_SNOOP", "0x5301b7,0x3fc01c0002" },
	{ "skylake", "OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.SPL_HIT", "0x5301b7,0x401c0002" },
	{ "hsw", "MEM_TRANS_RETIRED", "0x5301cd,0x3" },
	{ "skylake", "FRONTEND_RETIRED.LATENCY_GE_4", "0x5301c6,0x400406" },
	{ "skylake", "dTLB-load-misses", "0x530e08" },
	{ "skylake", "DTLB_LOAD_MISSES.MISS_CAUSES_A_WALK", "0x530108" },
	{ "skylake", "l1d-read-miss", "0x530151" },
	{ "skylake", "PERF_COUNT_HW_CACHE_L1D:READ:MISS", "0x530151" },
	{ "skylake", "LLC-load-misses", "0x5301b7,0x3ffc020001" },
	{ "skylake", "perf::PERF_COUNT_HW_CACHE_MISSES", "0x53412e" },
	{ "Sapphire Rapids", "OCR.DEMAND_DATA_RD.ANY_RESPONSE", "0x53012a,0x10001" },
	{ "sapphirerapids", "EXE.AMX_BUSY", "0x5302b7" },
	{ "sapphirerapids", "ARITH.INT_DIVIDER_ACTIVE", "0x15308b0" },
	{ "sapphirerapids", "TOPDOWN.MEMORY_BOUND_SLOTS", "0x5310a4" },
	{ "ix86arch", "LONGEST_LAT_CACHE.MISS", "0x53412e" },
	{ "ix86arch", "cpu/event=0x3c,umask=1/", "0x53013c" },
	{ "ix86arch", "L1-dcache-loads", NULL },
	{ "alderlake", "instructions", "0x5300c0 0x5300c0" },
	{ "alderlake", "LLC-loads", "0x53012a,0x10001 0x5301b7,0x10001" },
	{ "alderlake", "cpu_atom/dTLB-load-misses/u", "0x510e08" },
	{ "alderlake", "cpu_core/INT_MISC.RECOVERY_CYCLES/", "0x5301ad" },
	{ "lunarlake", "cpu_core/event=0x2e,umask=0x141/", "0x1000053412e" },
	{ "barcelona", "dispatched_fpu:ops_add:I=1:E=1:C=2", "0x2d70100" },
	{ "barcelona", "DISPATCHED_FPU:OPS_ADD:h", "0x20000530100" },
	{ "barcelona", "PERF_COUNT_CPU_CYCLES", "0x530076" },
	{ "barcelona", "perf_count_instructions:hv=0:u", "0x5100c0" },
	{ "barcelona", "cpu/event=0x4e1,umask=0xf7/", "0x40053f7e1" },
	{ "zen4", "ibs_op/cnt_ctl=1/", "0xa0000" },
	{ "zen4", "IBS_FETCH:rand_en", "0x201000000000000" },
	{ "prescott", "instructions", "0xe00020f,0x3b000" },
	{ "prescott", "instr_completed", "0xe00020f,0x3b000" },
	{ "netburst", "instructions", "0x400060f,0x39000" },
	{ "prescott", "r4000600:unit=cru01:thr=2:cmpl", "0x400060f,0x2f9000" },
	{ "prescott", "cpu/event=8,umask=0x8000,unit=FIRM,tag=1/", "0x1100003f,0x33000" },
	{ "prescott", "replay_event:DTLB_ST_MISS", "0x1200020f,0x3b000,0x1000004,0x2" },
	{ "prescott", "replay_event:L1_LD_MISS:DTLB_ST_MISS", NULL },
	{ "prescott", "mispred_branch_retired:NBOGUS", "0x600020f,0x39000" },
	{ "prescott", "uops_retired:cascade=100", "0x200020f,0x40038000" },
};

static const struct row precise[] = {
	{ "core2", "cycles:p", "0x10d300c0" },
	{ "sandybridge", "cycles:pp", "0x10d301c2" },
	{ "sandybridge", "cycles:ppp", "0x10d301c0" },
	{ "sandybridge", "cycles:uppp", "0x10d101c0" },
	{ "sandybridge", "instructions:ppp", "0x5301c0" },
	{ "ivybridge", "cycles:p", "0x10d301c2" },
	{ "ivybridge", "UNHALTED_CORE_CYCLES:ppp", "0x10d301c0" },
	{ "skylake", "cycles:p", "0x10d300c0" },
	{ "skylake", "cycles:precise=3", "0x10d301c0" },
	{ "sapphirerapids", "cycles:ppp", "0x53003c" },
	{ "sapphirerapids", "instructions:ppp", "0x530100" },
	{ "zen2", "cycles:p", "0x530076" },
};

static const struct row counters[] = {
	{ "sandybridge", "INST_RETIRED:PREC_DIST", "0x2" },
	{ "sandybridge", "mem-loads", "0x8" },
	{ "sandybridge", "instructions", "0x10000000f" },
	{ "sandybridge", "instructions:counter=fixed0", "0x100000000" },
	{ "sandybridge", "ref-cycles", "0x400000000" },
	{ "core2", "MUL", "0x2" },
	{ "sapphirerapids", "TOPDOWN:BAD_SPEC_SLOTS", "0x1" },
	{ "alderlake", "branches", "0xff 0x3f" },
	{ "piledriver", "DISPATCHED_FPU_OPS:ALL", "0x8" },
	{ "zen4", "RETIRED_SSE_AVX_FLOPS:ANY", "0x15" },
	{ "prescott", "page_walk_type:DTMISS", "0xf" },
	{ "prescott", "uops_retired:NBOGUS", "0x3f000" },
	{ "prescott", "b2b_cycles:BIT6", "0x0" },
};

static void describe(const struct row *row, bool registers, FILE *out)
{
	struct barepmu_events *events = barepmu_events_parse(row->event, row->cpu, DESCRIBE, NULL);
	struct barepmu_encoding encodings[BAREPMU_MAX_CORE_TYPES];
	int nr = barepmu_events_encode(events, 0, encodings, NULL);

	if (nr < 0)
		fputs("refused", out);
	for (int i = 0; i < nr; i++) {
		fputs(i ? " " : "", out);
		if (!registers)
			fprintf(out, "0x%llx", encodings[i].counters);
		for (size_t j = 0; registers && j < encodings[i].nr_registers; j++)
			fprintf(out, "%s0x%llx", j ? "," : "", encodings[i].registers[j].value);
	}
	barepmu_events_free(events);
}

static void check(CHECKS, const struct row *rows, size_t nr, bool registers)
{
	for (const struct row *row = rows; row < rows + nr; row++) {
		char seen[256] = "";
		FILE *out = fmemopen(seen, sizeof(seen), "w");

		describe(row, registers, out);
		fclose(out);
		EXPECT_EQ(0, strcmp(row->expected ?: "refused", seen))
		TH_LOG("%s on %s: %s", row->event, row->cpu, seen);
	}
}

TEST(published_values)
{
	check(_metadata, published, ARRAY_SIZE(published), true);
}

TEST(other_tools_spellings)
{
	check(_metadata, spellings, ARRAY_SIZE(spellings), true);
}

TEST(each_generation_has_its_precise_alias)
{
	check(_metadata, precise, ARRAY_SIZE(precise), true);
}

/* Ryzen 7000, Emerald Rapids and Raptor Lake; then Zen 6 and an Intel model yet to come. */
TEST(a_close_relative_gets_the_table_and_a_stranger_the_generic_events)
{
	static const struct row rows[] = {
		{ "AuthenticAMD-25-61", "RETIRED_SSE_AVX_FLOPS:ANY", "0x531f03" },
		{ "GenuineIntel-6-CF-2", "TOPDOWN.BACKEND_BOUND_SLOTS", "0x5302a4" },
		{ "GenuineIntel-6-B7", "cpu_core/INT_MISC.RECOVERY_CYCLES/", "0x5301ad" },
		{ "AuthenticAMD-26-50", "branches", "0x5300c2" },
		{ "AuthenticAMD-26-50", "RETIRED_INSTRUCTIONS", NULL },
		{ "GenuineIntel-19-1", "cache-misses", "0x53412e" },
		{ "GenuineIntel-6-100", "cycles", NULL },
	};

	check(_metadata, rows, ARRAY_SIZE(rows), true);
}

/* The codes are those of Intel's lists. Debian 12's libpfm4 has Alder Lake's from a relative. */
TEST(what_libpfm4_has_wrong_is_corrected)
{
	static const struct row rows[] = {
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.PAUSE/", "0x5340ec" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.PAUSE_INST/", "0x15740ec" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.C01/", "0x5310ec" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.C02/", "0x5320ec" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.C0_WAIT/", "0x5370ec" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.DISTRIBUTED/", "0x5302ec" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.THREAD/", "0x530200" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.REF_TSC/", "0x530300" },
		{ "alderlake", "cpu_core/CPU_CLK_UNHALTED.PAUSE.ONE_THREAD_ACTIVE/", NULL },
		{ "goldmont", "CPU_CLK_UNHALTED.REF", "0x53013c" },
		{ "haswell", "L2_RQSTS.RFO_HIT", "0x53c224" },
		{ "broadwellx", "L2_RQSTS.L2_PF_MISS", "0x533024" },
		{ "ivytown", "MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM", "0x5303d3" },
		{ "cometlake", "UOPS_RETIRED.STALL_CYCLES", "0x1d302c2" },
	};

	check(_metadata, rows, ARRAY_SIZE(rows), true);
}

TEST(allowed_counters)
{
	check(_metadata, counters, ARRAY_SIZE(counters), false);
}

struct sweep {
	struct __test_metadata *metadata;
	const char *cpu;
	unsigned int parsed;
};

/* Returns whether @text parses. If so, its resolved name must give the same event. */
static bool round_trip(struct sweep *sweep, const char *text)
{
	struct __test_metadata *_metadata = sweep->metadata;
	struct barepmu_events *first = barepmu_events_parse(text, sweep->cpu, DESCRIBE, NULL),
			      *second;
	struct barepmu_encoding encodings[BAREPMU_MAX_CORE_TYPES];

	if (!first)
		return false;
	second = barepmu_events_parse(barepmu_events_name(first, 0), sweep->cpu,
				      BAREPMU_PARSE_DESCRIBE, NULL);
	EXPECT_TRUE(second && !memcmp(barepmu_events_array(first), barepmu_events_array(second),
				      sizeof(struct barepmu_event)))
	TH_LOG("%s on %s is not %s", text, sweep->cpu, barepmu_events_name(first, 0));
	if (!strcmp(sweep->cpu, "prescott") &&
	    barepmu_events_array(first)->type == BAREPMU_TYPE_HARDWARE &&
	    !barepmu_events_array(first)->unit) {
		EXPECT_TRUE(strstr(text, "b2b_cycles") || strstr(text, "bnr") ||
			    strstr(text, "snoop") || strstr(text, "response"))
		TH_LOG("%s has no ESCR unit", text);
	}
	EXPECT_LT(0, barepmu_events_encode(first, 0, encodings, NULL))
	TH_LOG("%s on %s sets reserved bits", text, sweep->cpu);
	barepmu_events_free(first);
	barepmu_events_free(second);
	sweep->parsed++;
	return true;
}

static int visit(const struct barepmu_entry *entry, void *context)
{
	struct sweep *sweep = context;
	struct __test_metadata *_metadata = sweep->metadata;
	char text[256];

	/* The bare name may need a mask. */
	EXPECT_TRUE(round_trip(sweep, entry->name) || entry->nr_masks)
	TH_LOG("%s is listed for %s, but does not parse", entry->name, sweep->cpu);
	for (size_t i = 0; i < entry->nr_masks; i++) {
		snprintf(text, sizeof(text), "%s:%s", entry->name, entry->masks[i].name);
		EXPECT_TRUE(round_trip(sweep, text))
		TH_LOG("%s is listed for %s, but does not parse", text, sweep->cpu);
	}
	return 0;
}

TEST(every_listed_name_parses_and_its_resolved_name_means_the_same)
{
	static const char *const cpus[] = {
		"prescott",  "core2",	  "sandybridge", "ivybridge",  "skylake", "sapphirerapids",
		"alderlake", "lunarlake", "barcelona",	 "piledriver", "zen2",	  "zen4",
	};

	/* This spares a child process for each of many thousand names. */
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		struct sweep sweep = { _metadata, cpus[i], 0 };

		EXPECT_EQ(0, barepmu_events_list(cpus[i], visit, &sweep, NULL));
		EXPECT_LE(strcmp(cpus[i], "lunarlake") ? 100 : 20, (int)sweep.parsed)
		TH_LOG("on %s", cpus[i]);
	}
}

TEST_HARNESS_MAIN
