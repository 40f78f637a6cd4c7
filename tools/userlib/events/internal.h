/* SPDX-License-Identifier: MIT */
/*
 * From text to struct barepmu_event. list.c cuts a list into events, and request.c one event into
 * words. resolve.c looks the name up for each core type (generic.c, named.c), and apply.c applies
 * the modifiers. Only table.c calls libpfm4.
 */
#ifndef BPMU_EVENTS_INTERNAL_H
#define BPMU_EVENTS_INTERNAL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#include <barepmu/events.h>

#include "../../../rules/cpus.h"
#include "../../../rules/registers.h"
#include "../error.h"

#define __printf(string, first) __attribute__((format(printf, string, first)))

/* text.c. Comparisons ignore letter case, in any locale. */

bool bpmu_same(const char *a, const char *b);
/* What follows @prefix in @text, or NULL. */
const char *bpmu_after(const char *text, const char *prefix);
/* Whether @word is one of @words, which spaces separate. */
bool bpmu_among(const char *word, const char *words);
/* Copies the first of @words and returns the rest; NULL if there is none. */
const char *bpmu_next_word(const char *words, char *word, size_t size);
/* Returns 0, -EINVAL or -ERANGE. With @base 0, "0x" makes it hex and it is otherwise decimal. */
int bpmu_number(const char *text, unsigned int base, uint64_t *value);
/* The number that a file of sysfs holds. */
bool bpmu_read_number(const char *path, uint64_t *value);
__printf(3, 4) void bpmu_append(char *text, size_t size, const char *format, ...);

#define MAX_WORD 96

/* The few names that are most like a misspelt one. */
struct bpmu_nearest {
	const char *typed;
	unsigned int nr;
	struct {
		unsigned int distance;
		char name[2 * MAX_WORD];
	} best[3];
};

/* Considers @name, which is shown as "@event:@name" if @event is not NULL. */
void bpmu_nearest_offer(struct bpmu_nearest *nearest, const char *event, const char *name);
/* Appends "did you mean A or B? ", or nothing. */
void bpmu_nearest_append(const struct bpmu_nearest *nearest, char *text, size_t size);

/* cpu.c */

struct bpmu_cpu {
	char name[MAX_WORD]; /* for messages */
	enum barepmu_family pmu;
	bool host;
	bool hybrid;
	uint32_t family, model, stepping;
	uint32_t missing; /* architectural events, as in EBX of CPUID leaf 0xa */
	uint32_t core_types; /* bitmap */
	bool unknown; /* one of its core types is not in the table */
	const struct bpmu_core *cores[BAREPMU_MAX_CORE_TYPES];
	const char *tables[BAREPMU_MAX_CORE_TYPES]; /* libpfm4's, the best fit first */
};

#define for_each_core_type(type, types)                                             \
	for (uint32_t left = (types); left && ((type) = __builtin_ctz(left), true); \
	     left &= left - 1)

/* @name is NULL for this machine. */
int bpmu_cpu_find(const char *name, struct bpmu_cpu *cpu, struct barepmu_error *error);

/* terms.c */

enum bpmu_term {
	T_USER,
	T_KERNEL,
	T_PRECISE,
	T_EDGE,
	T_INVERT,
	T_CMASK,
	T_GUEST,
	T_HOST,
	T_ANY_THREAD,
	T_IN_TX,
	T_IN_TX_CP,
	T_LDLAT,
	T_FE_THRES,
	T_EXTRA,
	T_THRESHOLD,
	T_COMPLEMENT,
	T_TAG,
	T_MANUAL,
	T_CASCADE,
	T_COUNT_OPS,
	T_RANDOMISE,
	T_PERIOD,
	T_FREQUENCY,
	T_COUNTER,
	T_NAME,
	T_UNIT, /* this and the rest are parts of a raw code */
	T_CONFIG,
	T_EVENT,
	T_UMASK,
	NR_TERMS
};

#define MODE_TERMS (BIT(T_USER) | BIT(T_KERNEL))

/* What takes a term. */
#define FOR_SOFTWARE (1U << 0)
#define FOR_INTEL (1U << 1)
#define FOR_AMD (1U << 2)
#define FOR_P4 (1U << 3)
#define FOR_IBS_OP (1U << 4)
#define FOR_IBS_FETCH (1U << 5)

#define MAX_PRECISION 3

/* What perf's letters ask for beyond the event's code. */
#define WISH_HYPERVISOR (1U << 0)
#define WISH_MOST_PRECISE (1U << 1)
#define WISH_PINNED (1U << 2)
#define WISH_WEAK_GROUP (1U << 3)

struct bpmu_terms {
	uint64_t given; /* bitmap */
	uint64_t value[NR_TERMS];
	unsigned int wishes; /* WISH_* */
	const char *label;
};

static inline bool bpmu_given(const struct bpmu_terms *terms, enum bpmu_term term)
{
	return terms->given & BIT(term);
}

#define MAX_MASKS 32
#define MAX_FLAGS 32

/* A word without a value, such as "upp", "I" or "edge", whose meaning depends on the event. */
struct bpmu_flag {
	const char *word;
	bool perf_only; /* it follows a slash or a brace, where libpfm4 has no modifiers */
	bool of_group;
};

/* One event's text, cut into words. */
struct bpmu_request {
	const struct bpmu_cpu *cpu;
	unsigned int flags; /* BAREPMU_PARSE_* */
	struct barepmu_error *error;
	const char *text; /* as typed */
	const char *prefix; /* before "::" or "/", or NULL */
	const char *head; /* the name; NULL if terms spell the whole code */
	const char *masks[MAX_MASKS]; /* the words that are not terms */
	unsigned int nr_masks;
	const char *stray; /* a word with a value that is not a term */
	struct bpmu_flag flag_words[MAX_FLAGS];
	unsigned int nr_flags;
	bool colon_mask; /* a unit mask follows a colon, as only libpfm4 writes it */
	bool colon_filter; /* a counter mask or a threshold follows a colon, as only libpfm4 has it */
	unsigned int most_precise; /* the precision that :P stands for */
	enum {
		IN_NAME,
		IN_SLASHES,
		AFTER_SLASHES,
		AFTER_GROUP
	} part; /* that is being read */
	struct bpmu_terms terms;
	char words[2 * BAREPMU_MAX_EVENT_TEXT + 2];
};

/* What a request means on one core type. */
struct bpmu_found {
	enum barepmu_event_type type;
	const struct bpmu_core *core;
	bool raw;
	bool default_masks; /* the request named none */
	bool libpfm4_name; /* perf does not know the event by this name */
	uint32_t claimed_flags; /* bitmap of the request's flags that are unit masks */
	uint32_t unit;
	struct barepmu_code code;
	struct bpmu_terms terms;
	char name[2 * BAREPMU_MAX_EVENT_TEXT];
};

/* Fails with "TEXT: MESSAGE". */
__printf(4, 5) int bpmu_refuse(const struct bpmu_request *request, int code, const char *remedy,
			       const char *format, ...);
/* @value is NULL for a word without "=". Returns NOT_MINE if @key is not a term. */
int bpmu_term_add(struct bpmu_request *request, const char *key, const char *value);
int bpmu_term_set(const struct bpmu_request *request, struct bpmu_terms *to, enum bpmu_term term,
		  uint64_t value);
void bpmu_term_forget(struct bpmu_terms *from, enum bpmu_term term);
bool bpmu_will_be_sampled(const struct bpmu_request *request, const struct bpmu_terms *given);
unsigned int bpmu_term_scope(const struct bpmu_cpu *cpu, enum barepmu_event_type type);
/* Refuses @word, and lists the modifiers of @type. */
int bpmu_term_refuse(const struct bpmu_request *request, enum barepmu_event_type type,
		     const char *word);
/* Whether @term is worth showing for @scope, and if so, how. */
bool bpmu_term_describe(enum bpmu_term term, unsigned int scope, struct barepmu_word *word);
/* Whether the event takes all the terms that it was given. */
int bpmu_terms_check(const struct bpmu_request *request, const struct bpmu_found *found);
void bpmu_terms_append(const struct bpmu_terms *terms, char *text, size_t size);

/* letters.c */
bool bpmu_is_letters(const char *word);
bool bpmu_letters_may_be_mask(const char *word);
int bpmu_flags_apply(const struct bpmu_request *request, struct bpmu_found *found);

/* foreign.c: returns NOT_MINE unless @text is a kind of perf's events that barepmu lacks. */
int bpmu_refuse_foreign(const char *text, struct barepmu_error *error);

/* apply.c: puts the terms into found->code. */
int bpmu_terms_apply(const struct bpmu_request *request, struct bpmu_found *found);
bool bpmu_is_load_latency(const struct bpmu_core *core, uint64_t config);

/* request.c. @modifiers are those of the event's group, or empty. */
int bpmu_request_read(struct bpmu_request *request, const char *modifiers);

/* resolve.c */

struct bpmu_resolved {
	struct barepmu_event event;
	bool has_modes;
	unsigned int wishes;
	char name[3 * BAREPMU_MAX_EVENT_TEXT];
};

int bpmu_resolve(const struct bpmu_request *request, struct bpmu_resolved *resolved);

/* A look-up returns 0, a negative errno, or this if the name is not its kind. */
#define NOT_MINE 1

/* generic.c */
int bpmu_software_find(const struct bpmu_request *request, struct bpmu_found *found);
int bpmu_generic_find(const struct bpmu_request *request, struct bpmu_found *found);
int bpmu_architectural_find(const struct bpmu_request *request, struct bpmu_found *found);
/* Fills in the name, aliases, source and description. Returns false past the last. */
bool bpmu_generic_entry(unsigned int index, struct barepmu_entry *entry);

/* table.c */

struct bpmu_table {
	const char *name;
	int first;
	bool borrowed; /* a relative's, whose uncore differs */
};

/* An event of a libpfm4 table. */
struct bpmu_row {
	int index;
	const char *name, *description, *same_as;
	unsigned int nr_masks;
	struct barepmu_word *masks;
	const char **masks_same_as;
	uint64_t terms; /* bitmap of those that only some events take */
};

/* The name of the core table called @name, for ever; or NULL. */
const char *bpmu_table_known(const char *name);
bool bpmu_table_open(const struct bpmu_cpu *cpu, unsigned int type, struct bpmu_table *table);
/* Goes from the zeroed @row to the first, or to the next. It is left without masks. */
bool bpmu_table_next(const struct bpmu_table *table, struct bpmu_row *row);
bool bpmu_table_find(const struct bpmu_table *table, const char *name, struct bpmu_row *row);
/* Returns 0 or -ENOMEM. */
int bpmu_row_load(struct bpmu_row *row);
void bpmu_row_unload(struct bpmu_row *row);
/* @words are libpfm4's two. -EINVAL: the masks do not add up. -EPERM: @table is out of reach. */
int bpmu_table_encode(const struct bpmu_table *table, const char *text, uint64_t *words);

/* named.c */
int bpmu_named_find(const struct bpmu_request *request, unsigned int type,
		    struct bpmu_found *found);
bool bpmu_is_offcore_name(const char *event);
/* Marks as defaults the masks that the bare name of the loaded @row means. */
void bpmu_row_mark_defaults(struct bpmu_row *row);

/* errata.c: the right code of a unit mask that libpfm4 has wrong, or NULL. */
const struct barepmu_code *bpmu_corrected(const char *table, const char *event, const char *mask);

/* p4.c */
/* 0 for an event whose unit is not known. */
uint32_t bpmu_p4_unit_of(const char *event);
/* NULL if there is no such unit. */
const char *bpmu_p4_unit_name(uint32_t unit);
/* The event that the one at @index needs in its group and lacks, or NULL. */
const char *bpmu_p4_missing_companion(const struct barepmu_events *events, size_t index);
/* Checks what the event at @index needs of its neighbours. */
int bpmu_p4_check(const struct barepmu_events *events, size_t index, struct barepmu_error *error);

/* list.c */

struct bpmu_spelling {
	char *label, *name;
	bool has_modes;
	unsigned int wishes;
};

struct barepmu_events {
	struct bpmu_cpu cpu;
	size_t nr;
	struct bpmu_spelling *spellings;
	struct bpmu_strided *strided; /* Copies of the array, for programs of other releases. */
	struct barepmu_event array[];
};

struct barepmu_events *bpmu_events_allocate(const struct bpmu_cpu *cpu, size_t nr);
struct barepmu_events *bpmu_events_parse(const char *list, const struct bpmu_cpu *cpu,
					 unsigned int flags, struct barepmu_error *error);

/* fit.c */
bool bpmu_precision_is_possible(const struct bpmu_cpu *cpu, const struct barepmu_event *event,
				unsigned int flags);
int bpmu_split_weak_groups(struct barepmu_events *events, struct barepmu_error *error);

/* encoding.c: whether a typical part takes the event; *@alone if only with the PMU to itself. */
bool bpmu_rules_accept(const struct bpmu_cpu *cpu, const struct barepmu_event *event, bool *alone);

#endif /* BPMU_EVENTS_INTERNAL_H */
