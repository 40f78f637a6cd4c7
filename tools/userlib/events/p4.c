// SPDX-License-Identifier: MIT
/* What libpfm4 leaves out of a Pentium 4 event: its ESCR unit, and the events that it needs. */
#include "../../../rules/registers.h"
#include "../error.h"
#include "list.h"
#include "p4.h"
#include "words.h"

/*
 * b2b_cycles, bnr, snoop and response are in no unit: the manual puts them on the FSB's ESCRs with
 * a select that is wired elsewhere. instr_completed is where it is known to count.
 */
static const struct {
	const char *name, *events;
} units[] = {
	[BAREPMU_P4_BPU] = { "BPU", "BPU_fetch_request" },
	[BAREPMU_P4_IS] = { "IS", "" },
	[BAREPMU_P4_MOB] = { "MOB", "MOB_load_replay" },
	[BAREPMU_P4_ITLB] = { "ITLB", "ITLB_reference" },
	[BAREPMU_P4_PMH] = { "PMH", "page_walk_type" },
	[BAREPMU_P4_IX] = { "IX", "" },
	[BAREPMU_P4_FSB] = { "FSB",
			     "IOQ_allocation IOQ_active_entries FSB_data_activity global_power_events" },
	[BAREPMU_P4_BSU] = { "BSU", "BSQ_cache_reference BSQ_allocation BSQ_active_entries" },
	[BAREPMU_P4_MS] = { "MS", "tc_ms_xfer uop_queue_writes" },
	[BAREPMU_P4_TC] = { "TC", "TC_deliver_mode TC_misc" },
	[BAREPMU_P4_TBPU] = { "TBPU", "retired_mispred_branch_type retired_branch_type" },
	[BAREPMU_P4_FLAME] = { "FLAME", "" },
	[BAREPMU_P4_FIRM] = { "FIRM",
			      "SSE_input_assist packed_SP_uop packed_DP_uop scalar_SP_uop scalar_DP_uop 64bit_MMX_uop 128bit_MMX_uop x87_FP_uop" },
	[BAREPMU_P4_SAAT] = { "SAAT", "memory_complete load_port_replay store_port_replay" },
	[BAREPMU_P4_U2L] = { "U2L", "" },
	[BAREPMU_P4_DAC] = { "DAC", "memory_cancel WC_Buffer" },
	[BAREPMU_P4_IQ] = { "IQ", "" },
	[BAREPMU_P4_ALF] = { "ALF", "resource_stall" },
	[BAREPMU_P4_RAT] = { "RAT", "uops_type" },
	[BAREPMU_P4_SSU] = { "SSU", "" },
	[BAREPMU_P4_CRU01] = { "CRU01", "instr_retired uops_retired mispred_branch_retired" },
	[BAREPMU_P4_CRU23] = { "CRU23",
			       "front_end_event execution_event replay_event branch_retired x87_assist machine_clear instr_completed" },
	[BAREPMU_P4_CRU45] = { "CRU45", "" },
};

/* These replay metrics tag nothing unless another event is being counted, on these counters. */
static const struct companion {
	uint64_t cause, kind; /* These are bits of the two tagging registers. */
	uint8_t unit, event;
	uint64_t counters;
	const char *name;
} companions[] = {
	{ 0x200, 1, BAREPMU_P4_MOB, 0x03, 0, "MOB_load_replay:PARTIAL_DATA:UNALGN_ADDR" },
	{ 0x400, 1, BAREPMU_P4_SAAT, 0x04, 0xc00, "load_port_replay:counter=10" },
	{ 0x400, 2, BAREPMU_P4_SAAT, 0x05, 0x300, "store_port_replay:counter=8" },
};

uint32_t bpmu_p4_unit_of(const char *event)
{
	for (uint32_t unit = BAREPMU_P4_BPU; unit < ARRAY_SIZE(units); unit++)
		if (bpmu_among(event, units[unit].events))
			return unit;
	return 0;
}

const char *bpmu_p4_unit_name(uint32_t unit)
{
	return unit < ARRAY_SIZE(units) ? units[unit].name : NULL;
}

static bool group_has(const struct barepmu_events *events, unsigned int group,
		      const struct companion *companion)
{
	for (size_t i = 0; i < events->nr; i++) {
		const struct barepmu_event *event = &events->array[i];

		if (event->group == group && event->unit == companion->unit &&
		    event->code[0].config >> ESCR_EVENT_SHIFT == companion->event &&
		    (!companion->counters || (event->counters & companion->counters)))
			return true;
	}
	return false;
}

const char *bpmu_p4_missing_companion(const struct barepmu_events *events, size_t index)
{
	const struct barepmu_event *event = &events->array[index];
	const __u64 *extra = event->code[0].extra;

	for (size_t i = 0; i < ARRAY_SIZE(companions); i++)
		if ((extra[1] & companions[i].cause) && (extra[2] & companions[i].kind) &&
		    !group_has(events, event->group, &companions[i]))
			return companions[i].name;
	return NULL;
}

static int check_event(const struct barepmu_events *events, size_t index,
		       struct barepmu_error *error)
{
	const char *companion = bpmu_p4_missing_companion(events, index);
	const struct barepmu_event *event = &events->array[index];
	const char *label = events->spellings[index].label;

	if (event->type == BAREPMU_TYPE_HARDWARE && !event->unit)
		return bpmu_fail(
			error, EOPNOTSUPP, NULL,
			"%s: the manual gives this event an ESCR that its select cannot reach",
			label);
	if (companion)
		return bpmu_fail(error, EINVAL, "put the two in one pair of braces",
				 "%s: it counts nothing without %s in its group", label, companion);
	return 0;
}

int bpmu_p4_check(const struct barepmu_events *events, struct barepmu_error *error)
{
	int ret = 0;

	for (size_t i = 0; events->cpu.pmu == BAREPMU_FAMILY_P4 && i < events->nr && !ret; i++)
		ret = check_event(events, i, error);
	return ret;
}
