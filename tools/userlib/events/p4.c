// SPDX-License-Identifier: MIT
/* What libpfm4 leaves out of a Pentium 4 event: its ESCR unit, and the events
 * that it needs. */
#include "internal.h"

#define CCCR_ENABLE BIT(12)
#define CCCR_SELECT_SHIFT 13
#define CCCR_ANY_THREAD (3ULL << 16)
#define CCCR_CASCADE BIT(30)
#define ESCR_EVENT_SHIFT 25

/*
 * b2b_cycles, bnr, snoop and response are in no unit: the manual puts them on
 * the FSB's ESCRs with a select that is wired elsewhere. instr_completed is
 * where it is known to count.
 */
#define DOUBTFUL_SELECT 3

static const struct {
  const char *name;
  uint8_t select;
  const char *events;
} units[] = {
    [BAREPMU_P4_BPU] = {"BPU", 0, "BPU_fetch_request"},
    [BAREPMU_P4_IS] = {"IS", 1, ""},
    [BAREPMU_P4_MOB] = {"MOB", 2, "MOB_load_replay"},
    [BAREPMU_P4_ITLB] = {"ITLB", 3, "ITLB_reference"},
    [BAREPMU_P4_PMH] = {"PMH", 4, "page_walk_type"},
    [BAREPMU_P4_IX] = {"IX", 5, ""},
    [BAREPMU_P4_FSB] = {"FSB", 6,
                        "IOQ_allocation IOQ_active_entries FSB_data_activity "
                        "global_power_events"},
    [BAREPMU_P4_BSU] =
        {"BSU", 7, "BSQ_cache_reference BSQ_allocation BSQ_active_entries"},
    [BAREPMU_P4_MS] = {"MS", 0, "tc_ms_xfer uop_queue_writes"},
    [BAREPMU_P4_TC] = {"TC", 1, "TC_deliver_mode TC_misc"},
    [BAREPMU_P4_TBPU] = {"TBPU", 2,
                         "retired_mispred_branch_type retired_branch_type"},
    [BAREPMU_P4_FLAME] = {"FLAME", 0, ""},
    [BAREPMU_P4_FIRM] =
        {"FIRM", 1,
         "SSE_input_assist packed_SP_uop packed_DP_uop scalar_SP_uop "
         "scalar_DP_uop 64bit_MMX_uop 128bit_MMX_uop x87_FP_uop"},
    [BAREPMU_P4_SAAT] = {"SAAT", 2,
                         "memory_complete load_port_replay store_port_replay"},
    [BAREPMU_P4_U2L] = {"U2L", 3, ""},
    [BAREPMU_P4_DAC] = {"DAC", 5, "memory_cancel WC_Buffer"},
    [BAREPMU_P4_IQ] = {"IQ", 0, ""},
    [BAREPMU_P4_ALF] = {"ALF", 1, "resource_stall"},
    [BAREPMU_P4_RAT] = {"RAT", 2, "uops_type"},
    [BAREPMU_P4_SSU] = {"SSU", 3, ""},
    [BAREPMU_P4_CRU01] = {"CRU01", 4,
                          "instr_retired uops_retired mispred_branch_retired"},
    [BAREPMU_P4_CRU23] =
        {"CRU23", 5,
         "front_end_event execution_event replay_event branch_retired "
         "x87_assist machine_clear instr_completed"},
    [BAREPMU_P4_CRU45] = {"CRU45", 6, ""},
};

/* Replay metrics that tag nothing unless another event is being counted. */
static const struct {
  uint64_t cause, kind; /* in the two tagging registers */
  uint8_t unit, event;
  const char *remedy;
} companions[] = {
    {0x200, 1, BAREPMU_P4_MOB, 0x03,
     "add MOB_load_replay:PARTIAL_DATA:UNALGN_ADDR"},
    {0x400, 1, BAREPMU_P4_SAAT, 0x04, "add load_port_replay:counter=10"},
    {0x400, 2, BAREPMU_P4_SAAT, 0x05, "add store_port_replay:counter=8"},
};

uint32_t bpmu_p4_unit_of(const char *event) {
  for (uint32_t unit = BAREPMU_P4_BPU; unit < ARRAY_SIZE(units); unit++)
    if (bpmu_among(event, units[unit].events))
      return unit;
  return 0;
}

const char *bpmu_p4_unit_name(uint32_t unit) {
  return unit < ARRAY_SIZE(units) ? units[unit].name : NULL;
}

uint64_t bpmu_p4_cccr(const struct barepmu_event *event) {
  uint64_t select = event->unit ? units[event->unit].select : DOUBTFUL_SELECT;

  return event->code[0].extra[0] | select << CCCR_SELECT_SHIFT |
         CCCR_ANY_THREAD |
         (event->flags & BAREPMU_EVENT_CASCADE ? CCCR_CASCADE : CCCR_ENABLE);
}

static bool group_has(const struct barepmu_events *events, unsigned int group,
                      uint32_t unit, uint64_t select) {
  for (size_t i = 0; i < events->nr; i++) {
    const struct barepmu_event *event = &events->array[i];

    if (event->group == group && event->unit == unit &&
        event->code[0].config >> ESCR_EVENT_SHIFT == select)
      return true;
  }
  return false;
}

int bpmu_p4_check(const struct barepmu_events *events, size_t index,
                  struct barepmu_error *error) {
  const struct barepmu_event *event = &events->array[index];
  const char *label = events->spellings[index].label;
  const __u64 *extra = event->code[0].extra;

  if (event->type != BAREPMU_TYPE_HARDWARE)
    return 0;
  if (!event->unit)
    return bpmu_fail(
        error, EOPNOTSUPP, "to try it anyway, give its raw code and unit=FSB",
        "%s: the manual gives this event an ESCR that its select cannot reach",
        label);
  for (size_t i = 0; i < ARRAY_SIZE(companions); i++)
    if ((extra[1] & companions[i].cause) && (extra[2] & companions[i].kind) &&
        !group_has(events, event->group, companions[i].unit,
                   companions[i].event))
      return bpmu_fail(error, EINVAL, companions[i].remedy,
                       "%s: it counts nothing unless an event of its group, in "
                       "braces, tags the replays",
                       label);
  return 0;
}
