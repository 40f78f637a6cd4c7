// SPDX-License-Identifier: MIT
/* Where each modifier goes in an event's code, and what :p makes of it. */
#include <inttypes.h>

#include "internal.h"

#define IBS_OP_COUNT_OPS BIT(19)
#define IBS_FETCH_RANDOMISE BIT(57)

struct field {
	enum bpmu_term term;
	const char *name;
	uint64_t bits;
};

static const struct field select_fields[] = {
	{ T_EDGE, "e", SELECT_EDGE },
	{ T_ANY_THREAD, "t", SELECT_ANY_THREAD },
	{ T_INVERT, "i", SELECT_INVERT },
	{ T_CMASK, "c", SELECT_CMASK },
	{ T_IN_TX, "intx", INTEL_SELECT_IN_TX },
	{ T_IN_TX_CP, "intxcp", INTEL_SELECT_CHECKPOINTED },
	{ T_GUEST, "g", AMD_SELECT_GUEST },
	{ T_HOST, "h", AMD_SELECT_HOST },
};

static const struct field cccr_fields[] = {
	{ T_EDGE, "e", CCCR_EDGE },
	{ T_COMPLEMENT, "cmpl", CCCR_COMPLEMENT },
	{ T_THRESHOLD, "thr", CCCR_THRESHOLD },
};

/* A value that the name brings along is part of its meaning, so a modifier may only repeat it. */
static int put(const struct bpmu_request *request, const struct bpmu_found *found,
	       const struct field *field, __u64 *word)
{
	int shift = __builtin_ctzll(field->bits);
	uint64_t value = found->terms.value[field->term], own = (*word & field->bits) >> shift;

	if (!bpmu_given(&found->terms, field->term))
		return 0;
	if (own && own != value)
		return bpmu_refuse(request, EINVAL, "leave the modifier out, or give a raw code",
				   "%s=%" PRIu64 " contradicts the %s=%" PRIu64
				   " that is part of %s",
				   field->name, value, field->name, own, found->name);
	*word |= value << shift;
	return 0;
}

bool bpmu_is_load_latency(const struct bpmu_core *core, uint64_t config)
{
	const struct bpmu_extra_use *extra = bpmu_core_extra(core, config);

	return extra && extra->extra_reg == BPMU_EXTRA_LATENCY;
}

static int apply_extra(const struct bpmu_request *request, struct bpmu_found *found)
{
	const struct bpmu_terms *terms = &found->terms;
	struct barepmu_code *code = &found->code;

	if (bpmu_given(terms, T_LDLAT)) {
		if (!bpmu_is_load_latency(found->core, code->config))
			return bpmu_refuse(
				request, EINVAL, "use it with mem-loads",
				"ldlat is only for the load-latency event of a known core");
		code->extra[0] = terms->value[T_LDLAT];
	} else if (found->default_masks && bpmu_given(terms, T_EXTRA)) {
		code->extra[0] = 0;
	}
	if (bpmu_given(terms, T_FE_THRES) &&
	    (found->raw || (code->config & 0xff) != 0xc6 ||
	     (code->extra[0] >> 8 & 0xfff) != terms->value[T_FE_THRES]))
		return bpmu_refuse(request, EINVAL, NULL,
				   "fe_thres is only for the bubble masks of FRONTEND_RETIRED");
	return put(request, found, &(struct field){ T_EXTRA, "config1", UINT64_MAX }, code->extra);
}

/* Up to Skylake, PEBS cannot take cycles, and Sandy Bridge to Skylake spread only one event evenly. */
static void make_intel_precise(struct bpmu_found *found)
{
	const struct bpmu_core *core = found->core;
	bool even = found->terms.value[T_PRECISE] == MAX_PRECISION;
	__u64 *config = &found->code.config;

	if (*config == INTEL_CODE_CYCLES || *config == INTEL_CODE_FIXED(1))
		*config = (even ? core->aliases.even_cycles : 0) ?: core->aliases.cycles ?: *config;
	else if (*config == INTEL_CODE_INSTRUCTIONS && even)
		*config = core->aliases.even_instructions ?: *config;
}

/* AMD's counters are never precise. IBS is, and can stand in for two of their events. */
static int make_amd_precise(const struct bpmu_request *request, struct bpmu_found *found)
{
	struct bpmu_terms *terms = &found->terms;
	uint64_t config = found->code.config;

	terms->value[T_PRECISE] = 0;
	if (!bpmu_will_be_sampled(request, terms))
		return 0;
	if ((config != AMD_CODE_CYCLES && config != AMD_CODE_OPS_RETIRED) ||
	    terms->value[T_COUNTER])
		return bpmu_refuse(
			request, EOPNOTSUPP, "use cycles:p or ibs_op, or leave out :p",
			"AMD samples precisely only through IBS, which counts plain cycles or micro-ops");
	found->type = BAREPMU_TYPE_IBS_OP;
	terms->value[T_COUNT_OPS] = config == AMD_CODE_OPS_RETIRED;
	found->code.config = config == AMD_CODE_OPS_RETIRED ? IBS_OP_COUNT_OPS : 0;
	found->name[0] = '\0';
	bpmu_append(found->name, sizeof(found->name), "ibs_op");
	return 0;
}

static int apply_select(const struct bpmu_request *request, struct bpmu_found *found)
{
	__u64 *config = &found->code.config;
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(select_fields) && !ret; i++)
		ret = put(request, found, &select_fields[i], config);
	if (ret)
		return ret;
	if (request->cpu->pmu == BAREPMU_FAMILY_AMD)
		return found->terms.value[T_PRECISE] ? make_amd_precise(request, found) : 0;

	if (found->terms.value[T_EDGE] && !found->raw && !(*config & SELECT_CMASK) &&
	    (found->core->quirks & QUIRK_EDGE_NEEDS_CMASK))
		return bpmu_refuse(request, EINVAL, "add c=1",
				   "%s detects edges only with a counter mask", request->cpu->name);
	if (found->terms.value[T_PRECISE])
		make_intel_precise(found);
	return apply_extra(request, found);
}

static int apply_p4(const struct bpmu_request *request, struct bpmu_found *found)
{
	const struct bpmu_terms *terms = &found->terms;
	struct barepmu_code *code = &found->code;
	int ret = put(request, found, &(struct field){ T_TAG, "tag", ESCR_TAG }, &code->config);

	for (size_t i = 0; i < ARRAY_SIZE(cccr_fields) && !ret; i++)
		ret = put(request, found, &cccr_fields[i], code->extra);
	if (ret)
		return ret;
	if (code->extra[0])
		code->extra[0] |= CCCR_COMPARE;
	if (terms->value[T_TAG])
		code->config |= ESCR_TAG_ENABLE;
	if (terms->value[T_MANUAL]) {
		if (found->unit != BAREPMU_P4_CRU23 ||
		    code->config >> ESCR_EVENT_SHIFT != P4_EVENT_INSTR_COMPLETED)
			return bpmu_refuse(request, EINVAL, NULL,
					   "manual is only for instr_completed");
		found->unit = BAREPMU_P4_CRU01;
	}
	return 0;
}

int bpmu_terms_apply(const struct bpmu_request *request, struct bpmu_found *found)
{
	struct bpmu_terms *terms = &found->terms;
	int ret = bpmu_flags_apply(request, found);

	if (ret)
		return ret;
	/* perf lets any event have :p, and it makes no difference to these. */
	if (found->type != BAREPMU_TYPE_HARDWARE)
		bpmu_term_forget(terms, T_PRECISE);
	ret = bpmu_terms_check(request, found);
	if (ret)
		return ret;
	if (bpmu_given(terms, T_PERIOD) && bpmu_given(terms, T_FREQUENCY))
		return bpmu_refuse(request, EINVAL, NULL, "period and freq exclude each other");

	if (terms->value[T_COUNT_OPS])
		found->code.config |= IBS_OP_COUNT_OPS;
	if (terms->value[T_RANDOMISE])
		found->code.config |= IBS_FETCH_RANDOMISE;
	if (found->type != BAREPMU_TYPE_HARDWARE)
		return 0;
	if (request->cpu->pmu == BAREPMU_FAMILY_P4)
		return apply_p4(request, found);
	return apply_select(request, found);
}
