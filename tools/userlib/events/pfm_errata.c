// SPDX-License-Identifier: MIT
/* These are the vendors' codes for the unit masks that libpfm4 4.13, or Debian 13's, has wrong. */
#include "../../../rules/registers.h"
#include "pfm_errata.h"
#include "words.h"

#define REPLAY 0x12000000

/* These are the names of libpfm4's tables. */
#define HSW "hsw hsw_ep bdw bdw_ep"
#define SKL "skl skx clx"
#define ICL "icl icx"
#define GLC "spr emr gnr adl_glc"
#define P4 "netburst netburst_p"

static const struct {
	const char *tables, *event, *mask;
	struct barepmu_code code;
} errata[] = {
	/* These are swapped. */
	{ "ivb ivb_ep", "MOVE_ELIMINATION", "INT_ELIMINATED", { 0x0158, { 0 } } },
	{ "ivb ivb_ep", "MOVE_ELIMINATION", "INT_NOT_ELIMINATED", { 0x0458, { 0 } } },
	/* These lack their event code, so that some pass for fixed counters. */
	{ ICL " " GLC, "TOPDOWN", "BACKEND_BOUND_SLOTS", { 0x02a4, { 0 } } },
	{ GLC, "TOPDOWN", "BAD_SPEC_SLOTS", { 0x04a4, { 0 } } },
	{ ICL " " GLC, "TOPDOWN", "BR_MISPREDICT_SLOTS", { 0x08a4, { 0 } } },
	{ GLC, "TOPDOWN", "MEMORY_BOUND_SLOTS", { 0x10a4, { 0 } } },
	/* These have the extra register's value as the unit mask, or the other way round. */
	{ GLC, "UOPS_RETIRED", "MS", { 0x04c2, { 0x8 } } },
	{ GLC, "INT_MISC", "UNKNOWN_BRANCH_CYCLES", { 0x40ad, { 0x7 } } },
	{ GLC, "EXE", "AMX_BUSY", { 0x02b7, { 0 } } },
	/* These have the event code of their neighbours. */
	{ "adl_glc", "CPU_CLK_UNHALTED", "DISTRIBUTED", { 0x02ec, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "C01", { 0x10ec, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "C02", { 0x20ec, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "C0_WAIT", { 0x70ec, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "PAUSE", { 0x40ec, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "PAUSE_INST", { 0x10440ec, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "THREAD", { 0x0200, { 0 } } },
	{ "adl_glc", "CPU_CLK_UNHALTED", "REF_TSC", { 0x0300, { 0 } } },
	/* Intel has revised these. */
	{ "ivb_ep", "MEM_LOAD_UOPS_LLC_MISS_RETIRED", "LOCAL_DRAM", { 0x03d3, { 0 } } },
	{ HSW, "L2_RQSTS", "DEMAND_DATA_RD_HIT", { 0xc124, { 0 } } },
	{ HSW, "L2_RQSTS", "DEMAND_RFO_HIT", { 0xc224, { 0 } } },
	{ HSW, "L2_RQSTS", "CODE_RD_HIT", { 0xc424, { 0 } } },
	{ HSW, "L2_RQSTS", "L2_PF_HIT", { 0xd024, { 0 } } },
	{ HSW, "L2_RQSTS", "L2_PF_MISS", { 0x3024, { 0 } } },
	{ SKL, "UOPS_RETIRED", "STALL_CYCLES", { 0x18002c2, { 0 } } },
	/* In these, one field is wrong. */
	{ "glm", "CPU_CLK_UNHALTED", "REF", { 0x013c, { 0 } } },
	{ "gnr", "FRONTEND_RETIRED", "MISP_ANT", { 0x02c6, { 0x9 } } },
	{ "glm", "CPU_CLK_UNHALTED", "CORE_P", { 0x003c, { 0 } } },
	{ ICL, "MEM_LOAD_MISC_RETIRED", "UC", { 0x04d4, { 0 } } },
	{ GLC, "INST_RETIRED", "ANY", { 0x0100, { 0 } } },
	{ GLC, "INST_RETIRED", "PREC_DIST", { 0x0100, { 0 } } },
	{ GLC, "ARITH", "IDIV_ACTIVE", { 0x10008b0, { 0 } } },
	{ GLC, "MEM_TRANS_RETIRED", "STORE_SAMPLE", { 0x02cd, { 0 } } },
	{ P4, "b2b_cycles", "BIT5", { 0x2c004000, { 0 } } },
	{ P4, "b2b_cycles", "BIT6", { 0x2c008000, { 0 } } },
	/* These are values of the two replay-tagging registers, which it accepts and then drops. */
	{ P4, "replay_event", "L1_LD_MISS", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x1, 0x1 } } },
	{ P4, "replay_event", "L2_LD_MISS", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x2, 0x1 } } },
	{ P4, "replay_event", "DTLB_LD_MISS", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x4, 0x1 } } },
	{ P4, "replay_event", "DTLB_ST_MISS", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x4, 0x2 } } },
	{ P4, "replay_event", "DTLB_ALL_MISS", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x4, 0x3 } } },
	{ P4, "replay_event", "BR_MSP", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x18000, 0x10 } } },
	{ P4, "replay_event", "MOB_LD_REPLAY", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x200, 0x1 } } },
	{ P4, "replay_event", "SP_LD_RET", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x400, 0x1 } } },
	{ P4, "replay_event", "SP_ST_RET", { REPLAY, { 0, REPLAY_TAG_UOPS | 0x400, 0x2 } } },
};

const struct barepmu_code *bpmu_pfm_corrected(const char *table, const char *event,
					      const char *mask)
{
	for (size_t i = 0; i < ARRAY_SIZE(errata); i++)
		if (bpmu_same(event, errata[i].event) && bpmu_same(mask, errata[i].mask) &&
		    bpmu_among(table, errata[i].tables))
			return &errata[i].code;
	return NULL;
}
