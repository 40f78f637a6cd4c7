// SPDX-License-Identifier: MIT
/* Events of libpfm4's tables: their unit masks, Intel's spellings, and the defaults it lacks. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

/* libpfm4 has room for 64 attributes, and does not check that when it expands an alias. */
#define MAX_EXPANDED 40

#define OFFCORE_SNOOPS 0x3f80000000ULL
#define FE_THRES_MAX 4095

/* An event and the masks chosen so far. */
struct choice {
	const struct bpmu_request *request;
	struct bpmu_found *found;
	struct bpmu_table table;
	struct bpmu_row row;
	unsigned int masks[MAX_MASKS + 2], nr_masks;
	bool has_number;
	uint64_t number; /* a unit mask given in hex */
};

static const struct {
	const char *event, *masks;
} defaults[] = {
	{ "INT_MISC", "RECOVERY_CYCLES" },
	{ "instr_completed", "NBOGUS" },
	{ "instr_retired", "NBOGUSNTAG NBOGUSTAG" },
	{ "uops_retired", "NBOGUS" },
	{ "front_end_event", "NBOGUS" },
	{ "branch_retired", "MMNP MMNM MMTP MMTM" },
};

/* How Intel's names of unit masks start, and how libpfm4's do. */
static const struct {
	const char *event, *intel, *libpfm;
} respellings[] = {
	{ NULL, "DEMAND_", "DMND_" },
	{ NULL, "DEMAND_CODE_RD", "DMND_IFETCH" },
	{ NULL, "SNOOP_", "SNP_" },
	{ NULL, "ANY_SNOOP", "SNP_ANY" },
	{ "mispred_branch_retired", "NBOGUS", "BOGUS" },
};

/* Intel's names that end in a threshold, which is a modifier to libpfm4. */
static const struct {
	const char *intel, *masks;
	enum bpmu_term term;
} thresholds[] = {
	{ "LOAD_LATENCY_GT_", "LOAD_LATENCY LATENCY_ABOVE_THRESHOLD", T_LDLAT },
	{ "LATENCY_ABOVE_THRESHOLD_", "LATENCY_ABOVE_THRESHOLD", T_LDLAT },
	{ "LATENCY_GE_", "IDQ_4_BUBBLES", T_FE_THRES },
};

bool bpmu_is_offcore_name(const char *event)
{
	return bpmu_after(event, "OCR") || bpmu_after(event, "OFFCORE_RESPONSE");
}

static int mask_index(const struct bpmu_row *row, const char *name)
{
	for (unsigned int i = 0; i < row->nr_masks; i++)
		if (bpmu_same(row->masks[i].name, name))
			return (int)i;
	return -1;
}

void bpmu_row_mark_defaults(struct bpmu_row *row)
{
	for (unsigned int i = 0; i < row->nr_masks; i++)
		if (row->masks[i].is_default)
			return;
	for (unsigned int i = 0; i < row->nr_masks; i++) {
		row->masks[i].is_default = row->nr_masks == 1;
		for (size_t j = 0; j < ARRAY_SIZE(defaults); j++)
			if (bpmu_same(row->name, defaults[j].event))
				row->masks[i].is_default |= bpmu_among(row->masks[i].name,
								       defaults[j].masks);
	}
}

static bool choose(struct choice *choice, const char *name)
{
	int index = mask_index(&choice->row, name);

	if (index < 0)
		return false;
	for (unsigned int i = 0; i < choice->nr_masks; i++)
		if (choice->masks[i] == (unsigned int)index)
			return true;
	if (choice->nr_masks == ARRAY_SIZE(choice->masks))
		return false;
	choice->masks[choice->nr_masks++] = index;
	return true;
}

static bool choose_threshold(struct choice *choice, const char *word)
{
	struct bpmu_terms *terms = &choice->found->terms;
	char mask[MAX_WORD];

	for (size_t i = 0; i < ARRAY_SIZE(thresholds); i++) {
		const char *digits = bpmu_after(word, thresholds[i].intel);
		const char *masks = thresholds[i].masks;
		enum bpmu_term term = thresholds[i].term;
		uint64_t value;

		if (term == T_FE_THRES && !bpmu_among(choice->table.name, "skl skx clx"))
			continue;
		if (!digits || bpmu_number(digits, 0, &value) || !value ||
		    value > (term == T_LDLAT ? UINT16_MAX : FE_THRES_MAX) ||
		    (bpmu_given(terms, term) && terms->value[term] != value))
			continue;
		while ((masks = bpmu_next_word(masks, mask, sizeof(mask)))) {
			if (choose(choice, mask)) {
				terms->given |= BIT(term);
				terms->value[term] = value;
				return true;
			}
		}
	}
	return false;
}

static bool choose_word(struct choice *choice, const char *word)
{
	char mask[2 * MAX_WORD];

	/* A table's own LATENCY_GE_ masks know its issue width; its LOAD_LATENCY_GT_ can be wrong. */
	if ((bpmu_after(word, "LATENCY_GE_") && choose(choice, word)) ||
	    choose_threshold(choice, word) || choose(choice, word))
		return true;
	/* Where there is such a response, Intel's ANY_SNOOP includes it. */
	if (bpmu_same(word, "ANY_SNOOP"))
		choose(choice, "SPL_HIT");
	for (size_t i = 0; i < ARRAY_SIZE(respellings); i++) {
		const char *rest = bpmu_after(word, respellings[i].intel);

		if (!rest ||
		    (respellings[i].event && !bpmu_same(choice->row.name, respellings[i].event)))
			continue;
		snprintf(mask, sizeof(mask), "%s%s", respellings[i].libpfm, rest);
		if (choose(choice, mask))
			return true;
	}
	if (choice->has_number || !bpmu_after(word, "0x"))
		return false;
	choice->has_number = !bpmu_number(word, 0, &choice->number);
	return choice->has_number;
}

/* Writes a remedy that lists the masks, after those most like @typed. */
static void list_masks(const struct bpmu_row *row, const char *typed, char *text, size_t size)
{
	struct bpmu_nearest nearest = { .typed = typed };
	unsigned int i;

	for (i = 0; typed && i < row->nr_masks; i++)
		bpmu_nearest_offer(&nearest, NULL, row->masks[i].name);
	text[0] = '\0';
	bpmu_nearest_append(&nearest, text, size);
	bpmu_append(text, size, "its unit masks are");
	for (i = 0; i < row->nr_masks; i++) {
		if (strlen(text) + strlen(row->masks[i].name) + MAX_WORD > size)
			break;
		bpmu_append(text, size, "%s %s", i ? "," : "", row->masks[i].name);
	}
	if (i < row->nr_masks)
		bpmu_append(text, size, " and %u more", row->nr_masks - i);
	bpmu_append(text, size, "; see 'barepmu list %s'", row->name);
}

static int refuse_word(const struct choice *choice, const char *word)
{
	char remedy[sizeof(choice->request->error->remedy)];

	/* So short a word is a slip for a modifier. */
	if (!choice->row.nr_masks || strlen(word) < 2)
		return bpmu_term_refuse(choice->request, BAREPMU_TYPE_HARDWARE, word);
	list_masks(&choice->row, word, remedy, sizeof(remedy));
	return bpmu_refuse(choice->request, EINVAL, remedy, "%s has no unit mask or modifier '%s'",
			   choice->row.name, word);
}

static int choose_masks(struct choice *choice)
{
	const struct bpmu_request *request = choice->request;
	char joined[2 * MAX_WORD] = "";

	/* Intel's OCR.DEMAND_DATA_RD.ANY_RESPONSE is one mask to libpfm4. */
	for (unsigned int i = 0; i < request->nr_masks; i++)
		bpmu_append(joined, sizeof(joined), "%s%s", i ? "_" : "", request->masks[i]);
	if (request->nr_masks < 2 || !bpmu_is_offcore_name(choice->row.name) ||
	    !choose(choice, joined))
		for (unsigned int i = 0; i < request->nr_masks; i++)
			if (!choose_word(choice, request->masks[i]))
				return refuse_word(choice, request->masks[i]);

	for (unsigned int i = 0; i < request->nr_flags; i++) {
		const struct bpmu_flag *flag = &request->flag_words[i];

		if (!flag->perf_only && bpmu_letters_may_be_mask(flag->word) &&
		    choose(choice, flag->word))
			choice->found->claimed_flags |= BIT(i);
	}
	if (choice->nr_masks || choice->has_number || choice->row.same_as)
		return 0;

	/* Named outright, since libpfm4 forgets the latency threshold of a mask that it picks. */
	choice->found->default_masks = true;
	bpmu_row_mark_defaults(&choice->row);
	for (unsigned int i = 0; i < choice->row.nr_masks; i++)
		if (choice->row.masks[i].is_default)
			choose(choice, choice->row.masks[i].name);
	return 0;
}

/* How many attributes libpfm4 makes of a mask, if aliases of aliases are single masks. */
static unsigned int expanded_size(const struct bpmu_row *row, unsigned int mask)
{
	const char *same_as = row->masks_same_as[mask];
	unsigned int size = 1;
	int target = same_as ? mask_index(row, same_as) : -1;

	if (target >= 0)
		same_as = row->masks_same_as[target];
	for (; same_as && *same_as; same_as++)
		size += *same_as == ':';
	return size;
}

static int encode(const struct choice *choice, const char *text, struct barepmu_code *code)
{
	uint64_t words[2];
	int ret = bpmu_table_encode(&choice->table, text, words);

	if (ret)
		return ret;
	memset(code, 0, sizeof(*code));
	if (choice->request->cpu->pmu == BAREPMU_FAMILY_P4) {
		code->config = words[0] & ~(ESCR_USER | ESCR_KERNEL);
	} else {
		code->config = words[0] & ~SELECT_CONTROL;
		code->extra[0] = words[1];
	}
	return 0;
}

static const struct barepmu_code *corrected(const struct choice *choice, unsigned int i)
{
	const struct bpmu_row *row = &choice->row;
	unsigned int mask = choice->masks[i];

	return bpmu_corrected(choice->table.name, row->name,
			      row->masks_same_as[mask] ?: row->masks[mask].name);
}

/* If libpfm4 has any of the masks wrong, puts the code together from each mask's own. */
static int correct(const struct choice *choice)
{
	struct barepmu_code *sum = &choice->found->code, part;
	char text[2 * MAX_WORD];
	unsigned int i = 0;

	while (i < choice->nr_masks && !corrected(choice, i))
		i++;
	if (i == choice->nr_masks)
		return 0;

	memset(sum, 0, sizeof(*sum));
	for (i = 0; i < choice->nr_masks; i++) {
		const struct barepmu_code *right = corrected(choice, i);
		int ret;

		snprintf(text, sizeof(text), "%s:%s", choice->row.name,
			 choice->row.masks[choice->masks[i]].name);
		ret = encode(choice, text, &part);
		if (ret)
			return ret;
		if (right)
			part = *right;
		/* Two replay metrics would tag every pairing of their causes and kinds. */
		if (sum->extra[1] && part.extra[1] && sum->extra[1] != part.extra[1] &&
		    sum->extra[2] != part.extra[2])
			return -EINVAL;
		sum->config |= part.config;
		for (size_t j = 0; j < ARRAY_SIZE(part.extra); j++)
			sum->extra[j] |= part.extra[j];
	}
	/* A replay metric alone counts the micro-ops that were not bogus. */
	if (sum->extra[1] && !(sum->config & ESCR_MASK))
		sum->config |= ESCR_MASK & -ESCR_MASK;
	return 0;
}

static int refuse_masks(const struct choice *choice, int code)
{
	const struct bpmu_request *request = choice->request;
	char remedy[sizeof(request->error->remedy)];
	const char *event = choice->row.name;

	if (code == -ENOMEM)
		return bpmu_refuse(request, ENOMEM, NULL, "out of memory");
	if (code == -EPERM)
		return bpmu_refuse(request, EOPNOTSUPP,
				   "set LIBPFM_ENCODE_INACTIVE=1 in the environment",
				   "the program has started libpfm4 without its table %s",
				   choice->table.name);
	if (!choice->row.nr_masks && !choice->has_number)
		return bpmu_refuse(request, EOPNOTSUPP, NULL,
				   "only other models of its family have %s", event);
	list_masks(&choice->row, NULL, remedy, sizeof(remedy));
	if (choice->has_number)
		return bpmu_refuse(request, EINVAL, choice->row.nr_masks ? remedy : NULL,
				   "%s cannot take %#" PRIx64 " as its unit mask%s", event,
				   choice->number, choice->nr_masks ? ", beside another" : "");
	if (choice->found->default_masks)
		return bpmu_refuse(request, EINVAL, remedy, "%s needs a unit mask", event);
	return bpmu_refuse(request, EINVAL, remedy,
			   "these unit masks of %s exclude each other, or need one more", event);
}

static int encode_choice(struct choice *choice)
{
	struct bpmu_found *found = choice->found;
	const struct barepmu_code *code = &found->code;
	unsigned int expanded = 0;
	size_t length;
	int ret;

	bpmu_append(found->name, sizeof(found->name), "%s", choice->row.name);
	for (unsigned int i = 0; i < choice->nr_masks; i++) {
		expanded += expanded_size(&choice->row, choice->masks[i]);
		bpmu_append(found->name, sizeof(found->name), ":%s",
			    choice->row.masks[choice->masks[i]].name);
	}
	if (expanded > MAX_EXPANDED)
		return bpmu_refuse(choice->request, E2BIG, NULL,
				   "these stand for more than %d unit masks", MAX_EXPANDED);
	if (choice->has_number)
		bpmu_append(found->name, sizeof(found->name), ":0x%" PRIx64, choice->number);

	/* The one modifier whose place only libpfm4 knows. */
	length = strlen(found->name);
	if (bpmu_given(&found->terms, T_FE_THRES) && (choice->row.terms & BIT(T_FE_THRES)))
		bpmu_append(found->name, sizeof(found->name), ":fe_thres=%" PRIu64,
			    found->terms.value[T_FE_THRES]);
	ret = encode(choice, found->name, &found->code);
	found->name[length] = '\0';

	if (!ret)
		ret = correct(choice);
	if (!ret && choice->has_number && choice->number != (code->config >> 8 & 0xff) &&
	    choice->number != code->extra[0])
		ret = -EINVAL;
	return ret ? refuse_masks(choice, ret) : 0;
}

/* Intel's name for the response SPL_HIT means it alone, where libpfm4 adds every snoop result. */
static void drop_default_snoops(const struct bpmu_request *request, struct bpmu_found *found)
{
	if (!bpmu_same(request->head, "OFFCORE_RESPONSE") || !request->nr_masks ||
	    !bpmu_same(request->masks[request->nr_masks - 1], "SPL_HIT") ||
	    bpmu_given(&found->terms, T_EXTRA))
		return;
	found->code.extra[0] &= ~OFFCORE_SNOOPS;
	found->terms.value[T_EXTRA] = found->code.extra[0];
	snprintf(found->name, sizeof(found->name), "r%llx", found->code.config);
}

static bool find_row(struct choice *choice)
{
	const char *head = choice->request->head;
	struct bpmu_row *row = &choice->row;
	struct bpmu_row target;
	bool found = bpmu_table_find(&choice->table, head, row);

	/* Intel leaves the choice between the two offcore registers to the tool. */
	if (!found && bpmu_among(head, "OCR OFFCORE_RESPONSE"))
		found = bpmu_table_find(&choice->table, "OFFCORE_RESPONSE_0", row) ||
			bpmu_table_find(&choice->table, "OCR0", row);
	if (found && row->same_as && bpmu_table_find(&choice->table, row->same_as, &target))
		*row = target;
	return found;
}

int bpmu_named_find(const struct bpmu_request *request, unsigned int type, struct bpmu_found *found)
{
	struct choice choice = { .request = request, .found = found };
	int ret;

	if (!bpmu_table_open(request->cpu, type, &choice.table) || !find_row(&choice))
		return NOT_MINE;
	if (choice.table.borrowed && bpmu_is_offcore_name(choice.row.name))
		return bpmu_refuse(request, EOPNOTSUPP,
				   "use a newer libpfm4, or a raw code with offcore_rsp=",
				   "this libpfm4 lacks the offcore responses of %s",
				   request->cpu->name);
	if (bpmu_row_load(&choice.row))
		return refuse_masks(&choice, -ENOMEM);
	found->libpfm4_name = !request->nr_masks || request->colon_mask;
	if (request->cpu->pmu == BAREPMU_FAMILY_P4)
		found->unit = bpmu_p4_unit_of(choice.row.name);
	ret = choose_masks(&choice) ?: encode_choice(&choice);
	bpmu_row_unload(&choice.row);
	if (!ret)
		drop_default_snoops(request, found);
	return ret;
}
