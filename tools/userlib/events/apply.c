// SPDX-License-Identifier: MIT
/* Where each modifier goes in an event's code, and what :p makes of it. */
#include <inttypes.h>

#include "../../../rules/registers.h"
#include "apply.h"
#include "ibs.h"
#include "letters.h"
#include "query.h"
#include "terms.h"
#include "words.h"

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
static int set_field(const struct bpmu_query *query, const struct bpmu_meaning *meaning,
		     const struct field *field, __u64 *word)
{
	int shift = __builtin_ctzll(field->bits);
	uint64_t value = meaning->terms.value[field->term], own = (*word & field->bits) >> shift;

	if (!bpmu_given(&meaning->terms, field->term))
		return 0;
	if (own && own != value)
		return bpmu_query_refuse(query, EINVAL,
					 "leave the modifier out, or give a raw code",
					 "%s=%" PRIu64 " contradicts the %s=%" PRIu64
					 " that is part of %s",
					 field->name, value, field->name, own, meaning->name);
	*word |= value << shift;
	return 0;
}

static int apply_extra(const struct bpmu_query *query, struct bpmu_meaning *meaning)
{
	const struct bpmu_terms *terms = &meaning->terms;
	struct barepmu_code *code = &meaning->code;

	if (bpmu_given(terms, T_LDLAT)) {
		if (!bpmu_is_load_latency(meaning->core, code->config))
			return bpmu_query_refuse(
				query, EINVAL, "use it with mem-loads",
				"ldlat is only for the load-latency event of a known core");
		code->extra[0] = terms->value[T_LDLAT];
	} else if (meaning->default_masks && bpmu_given(terms, T_EXTRA)) {
		code->extra[0] = 0;
	}
	if (bpmu_given(terms, T_FE_THRES) &&
	    (meaning->raw || (code->config & 0xff) != 0xc6 ||
	     (code->extra[0] >> 8 & 0xfff) != terms->value[T_FE_THRES]))
		return bpmu_query_refuse(
			query, EINVAL, NULL,
			"fe_thres is only for the bubble masks of FRONTEND_RETIRED");
	return set_field(query, meaning, &(struct field){ T_EXTRA, "config1", UINT64_MAX },
			 code->extra);
}

/* Up to Skylake, PEBS cannot take cycles, and Sandy Bridge to Skylake spread only one event evenly. */
static void make_intel_precise(struct bpmu_meaning *meaning)
{
	const struct bpmu_core *core = meaning->core;
	bool even = meaning->terms.value[T_PRECISE] == MAX_PRECISION;
	__u64 *config = &meaning->code.config;

	if (*config == INTEL_CODE_CYCLES || *config == INTEL_CODE_FIXED(1))
		*config = (even ? core->aliases.even_cycles : 0) ?: core->aliases.cycles ?: *config;
	else if (*config == INTEL_CODE_INSTRUCTIONS && even)
		*config = core->aliases.even_instructions ?: *config;
}

/* AMD's counters are never precise. IBS is, and can stand in for two of their events. */
static int make_amd_precise(const struct bpmu_query *query, struct bpmu_meaning *meaning)
{
	struct bpmu_terms *terms = &meaning->terms;
	uint64_t config = meaning->code.config;

	terms->value[T_PRECISE] = 0;
	if (!bpmu_will_be_sampled(query, terms))
		return 0;
	if ((config != AMD_CODE_CYCLES && config != AMD_CODE_OPS_RETIRED) ||
	    terms->value[T_COUNTER])
		return bpmu_query_refuse(
			query, EOPNOTSUPP, "use cycles:p or ibs_op, or leave out :p",
			"AMD samples precisely only through IBS, which counts plain cycles or micro-ops");
	meaning->type = BAREPMU_TYPE_IBS_OP;
	terms->value[T_COUNT_OPS] = config == AMD_CODE_OPS_RETIRED;
	meaning->code.config = config == AMD_CODE_OPS_RETIRED ? IBS_OP_COUNT_OPS : 0;
	meaning->name[0] = '\0';
	bpmu_append(meaning->name, sizeof(meaning->name), "ibs_op");
	return 0;
}

static int apply_select(const struct bpmu_query *query, struct bpmu_meaning *meaning)
{
	__u64 *config = &meaning->code.config;
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(select_fields) && !ret; i++)
		ret = set_field(query, meaning, &select_fields[i], config);
	if (ret)
		return ret;
	if (query->cpu->pmu == BAREPMU_FAMILY_AMD)
		return meaning->terms.value[T_PRECISE] ? make_amd_precise(query, meaning) : 0;

	if (meaning->terms.value[T_EDGE] && !meaning->raw && !(*config & SELECT_CMASK) &&
	    (meaning->core->quirks & QUIRK_EDGE_NEEDS_CMASK))
		return bpmu_query_refuse(query, EINVAL, "add c=1",
					 "%s detects edges only with a counter mask",
					 query->cpu->name);
	if (meaning->terms.value[T_PRECISE])
		make_intel_precise(meaning);
	return apply_extra(query, meaning);
}

static int apply_p4(const struct bpmu_query *query, struct bpmu_meaning *meaning)
{
	const struct bpmu_terms *terms = &meaning->terms;
	struct barepmu_code *code = &meaning->code;
	int ret = set_field(query, meaning, &(struct field){ T_TAG, "tag", ESCR_TAG },
			    &code->config);

	for (size_t i = 0; i < ARRAY_SIZE(cccr_fields) && !ret; i++)
		ret = set_field(query, meaning, &cccr_fields[i], code->extra);
	if (ret)
		return ret;
	if (code->extra[0])
		code->extra[0] |= CCCR_COMPARE;
	if (terms->value[T_TAG])
		code->config |= ESCR_TAG_ENABLE;
	if (terms->value[T_MANUAL]) {
		if (meaning->unit != BAREPMU_P4_CRU23 ||
		    code->config >> ESCR_EVENT_SHIFT != P4_EVENT_INSTR_COMPLETED)
			return bpmu_query_refuse(query, EINVAL, NULL,
						 "manual is only for instr_completed");
		meaning->unit = BAREPMU_P4_CRU01;
	}
	return 0;
}

int bpmu_terms_apply(const struct bpmu_query *query, struct bpmu_meaning *meaning)
{
	struct bpmu_terms *terms = &meaning->terms;
	int ret = bpmu_flags_apply(query, meaning);

	if (ret)
		return ret;
	/* perf lets any event have :p, and it makes no difference to these. */
	if (meaning->type != BAREPMU_TYPE_HARDWARE)
		bpmu_term_forget(terms, T_PRECISE);
	ret = bpmu_terms_check(query, terms, meaning->type, meaning->raw);
	if (ret)
		return ret;
	if (bpmu_given(terms, T_PERIOD) && bpmu_given(terms, T_FREQUENCY))
		return bpmu_query_refuse(query, EINVAL, NULL, "period and freq exclude each other");

	if (terms->value[T_COUNT_OPS])
		meaning->code.config |= IBS_OP_COUNT_OPS;
	if (terms->value[T_RANDOMISE])
		meaning->code.config |= IBS_FETCH_RANDOMISE;
	if (meaning->type != BAREPMU_TYPE_HARDWARE)
		return 0;
	if (query->cpu->pmu == BAREPMU_FAMILY_P4)
		return apply_p4(query, meaning);
	return apply_select(query, meaning);
}
