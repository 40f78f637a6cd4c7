// SPDX-License-Identifier: GPL-2.0 OR MIT
/* AMD's core counters, from K8 to Zen. */
#include "family.h"

#define FAMILY_BARCELONA 0x10
#define FAMILY_BULLDOZER 0x15
#define FAMILY_JAGUAR 0x16
#define FAMILY_ZEN 0x17
#define FAMILY_ZEN3 0x19

#define EVENT_FLOPS 0x003
#define EVENT_MERGE 0xfff
#define FIRST_NORTHBRIDGE_EVENT 0xe0
#define EVEN_COUNTERS 0x55555555ULL

static bool has_perfmon_v2(const struct bpmu_cpu_id *id)
{
	if (id->family != FAMILY_ZEN3)
		return id->family > FAMILY_ZEN3;
	return (id->model >= 0x10 && id->model < 0x20) || id->model >= 0x60;
}

void bpmu_amd_typical_id(struct bpmu_cpu_id *id)
{
	bool extended = id->family == FAMILY_BULLDOZER || id->family >= FAMILY_ZEN;

	id->version = has_perfmon_v2(id) ? 2 : 0;
	id->width = 48;
	id->ibs = id->family >= FAMILY_BARCELONA && id->family != 0x11;
	id->cores[0].counters = extended ? 0x3f : 0xf;
}

void bpmu_amd_describe(const struct bpmu_cpu_id *id, struct bpmu_model *model)
{
	struct bpmu_cpu_class *cpu_class = &model->classes[0];

	model->family = BAREPMU_FAMILY_AMD;
	model->nr_classes = 1;
	if (id->version >= 2)
		model->features |= BAREPMU_FEATURE_GLOBAL_CONTROL;
	if (id->ibs)
		model->features |= BAREPMU_FEATURE_IBS;

	cpu_class->counters = id->cores[0].counters;
	cpu_class->select_bits = SELECT_CODE | SELECT_FILTERS;
	if (id->family >= FAMILY_BARCELONA)
		cpu_class->select_bits |= AMD_SELECT_EVENT_HIGH | AMD_SELECT_GUEST |
					  AMD_SELECT_HOST;
	if (id->family == FAMILY_BULLDOZER)
		cpu_class->scarce = BIT(0) | BIT(3);
}

/* Each unit of a family 15h core is wired to some of the counters, and some events to fewer. */
static u64 bulldozer_counters(unsigned int event, unsigned int umask)
{
	static const u8 by_unit[16] = {
		0x38, 0x38, 0x3f, 0x3f, 0x3f, 0x3f, 0x07, 0x07, 0x07, 0x07, 0, 0, 0x3f, 0x07, 0, 0,
	};
	bool several = umask & (umask - 1);

	switch (event) {
	case 0x000:
		return (umask & 0xf0) && (umask & 0x0f) ? 0x08 : 0x38;
	case 0x004:
		return several ? 0x08 : 0x38;
	case 0x031:
		return several ? 0 : 0x07;
	case 0x003:
	case 0x00b:
	case 0x00d:
	case 0x02d:
		return 0x08;
	case 0x02e:
		return 0x09;
	case 0x023:
	case 0x043:
	case 0x045:
	case 0x046:
	case 0x054:
	case 0x055:
		return 0x07;
	case 0x08f:
	case 0x187:
	case 0x188:
		return 0x01;
	case 0x1c0:
		return 0x38;
	case 0x0db ... 0x0df:
	case 0x1d6:
	case 0x1d8:
		return 0x3f;
	default:
		return by_unit[(event >> 4) & 0xf];
	}
}

bool bpmu_amd_encode(const struct bpmu_request *request, struct bpmu_hw_event *hw,
		     struct bpmu_fault *fault)
{
	const struct barepmu_code *code = request->code;
	unsigned int family = request->model->cpu_family;
	unsigned int event = (code->config & SELECT_EVENT) | ((code->config >> 24) & 0xf00);
	u64 reserved = code->config & ~request->cpu_class->select_bits;

	if (!reserved)
		reserved = code->extra[0] | code->extra[1] | code->extra[2];
	if (reserved)
		return bpmu_reject(fault, BAREPMU_REASON_RESERVED_BITS, reserved);
	if (bpmu_samples_precisely(request->event))
		return bpmu_reject(fault, BAREPMU_REASON_NO_PRECISE, 0);

	hw->select = code->config | bpmu_select_modes(request->event);
	/* Both bits mean what neither does, and neither does not depend on SVM being on. */
	if ((hw->select & AMD_SELECT_GUEST) && (hw->select & AMD_SELECT_HOST))
		hw->select &= ~(AMD_SELECT_GUEST | AMD_SELECT_HOST);

	if (family >= FAMILY_ZEN) {
		if (event == EVENT_MERGE)
			hw->counters = 0;
		if (event == EVENT_FLOPS) {
			hw->counters &= EVEN_COUNTERS & (hw->counters >> 1);
			hw->traits |= BPMU_TRAIT_PAIR;
		}
	} else if (family == FAMILY_BULLDOZER) {
		hw->counters &= bulldozer_counters(event, (code->config & SELECT_UMASK) >> 8);
	} else if ((event & 0xff) >= FIRST_NORTHBRIDGE_EVENT) {
		/* From family 15h on, the northbridge has counters of its own. */
		if (family == FAMILY_JAGUAR)
			hw->counters = 0;
		if (request->event->period)
			return bpmu_reject(fault, BAREPMU_REASON_NO_SAMPLING, 0);
		hw->flags |= BPMU_NEED_NODE | BPMU_NEED_PRIVILEGE;
	}
	return true;
}
