// SPDX-License-Identifier: MIT
/* The names that perf has on every CPU. The cores' descriptions have their codes. */
#include <stdio.h>
#include <string.h>

#include "internal.h"

struct name {
	const char *name, *aliases, *description;
};

static const struct name software[] = {
	[BAREPMU_SW_TASK_CLOCK] = { "task-clock", "cpu-clock", "Nanoseconds on a CPU" },
	[BAREPMU_SW_PAGE_FAULTS] = { "page-faults", "faults", "Page faults, minor and major" },
	[BAREPMU_SW_CONTEXT_SWITCHES] = { "context-switches", "cs",
					  "Times that a thread left its CPU" },
	[BAREPMU_SW_MIGRATIONS] = { "cpu-migrations", "migrations",
				    "Moves of a thread to another CPU" },
};

static const struct name names[] = {
	[BPMU_GENERIC_CYCLES] = { "cycles", "cpu-cycles", "Core clock cycles while not halted" },
	[BPMU_GENERIC_INSTRUCTIONS] = { "instructions", "", "Instructions retired" },
	[BPMU_GENERIC_REF_CYCLES] = { "ref-cycles", "ref-cpu-cycles",
				      "Unhalted cycles at a constant rate" },
	[BPMU_GENERIC_BUS_CYCLES] = { "bus-cycles", "",
				      "Bus or crystal clock cycles while not halted" },
	[BPMU_GENERIC_BRANCHES] = { "branches", "branch-instructions", "Branches retired" },
	[BPMU_GENERIC_BRANCH_MISSES] = { "branch-misses", "", "Mispredicted branches retired" },
	[BPMU_GENERIC_CACHE_REFERENCES] = { "cache-references", "",
					    "Requests to the last level (AMD: to L2)" },
	[BPMU_GENERIC_CACHE_MISSES] = { "cache-misses", "",
					"Misses in the last level (AMD: in L2)" },
	[BPMU_GENERIC_STALLED_FRONTEND] = { "stalled-cycles-frontend", "idle-cycles-frontend",
					    "Cycles in which no micro-op was issued" },
	[BPMU_GENERIC_STALLED_BACKEND] = { "stalled-cycles-backend", "idle-cycles-backend",
					   "Cycles in which the back end stalled" },
	[BPMU_GENERIC_SLOTS] = { "slots", "topdown-slots", "Issue slots while not halted" },
	[BPMU_GENERIC_MEM_LOADS] = { "mem-loads", "",
				     "Loads slower than ldlat cycles, through PEBS" },
	[BPMU_GENERIC_MEM_STORES] = { "mem-stores", "",
				      "Stores, with their address if sampled precisely" },
};

#define CACHE_NAMES(cache)                                                                    \
	{                                                                                     \
		cache "-loads", cache "-load-misses", cache "-stores", cache "-store-misses", \
			cache "-prefetches", cache "-prefetch-misses"                         \
	}

static const struct {
	const char *names[BPMU_NR_ACCESSES];
	const char *spellings, *description;
} caches[BPMU_NR_CACHES] = {
	{ CACHE_NAMES("L1-dcache"), "L1-dcache l1-data l1-d l1d", "First-level data cache" },
	{ CACHE_NAMES("L1-icache"), "L1-icache l1-instruction l1-i l1i",
	  "First-level instruction cache" },
	{ CACHE_NAMES("LLC"), "LLC ll", "Last-level cache" },
	{ CACHE_NAMES("dTLB"), "dTLB d-tlb data-tlb", "Data TLB" },
	{ CACHE_NAMES("iTLB"), "iTLB i-tlb instruction-tlb", "Instruction TLB" },
	{ CACHE_NAMES("branch"), "branch bpu btb bpc", "Branch predictor" },
	{ CACHE_NAMES("node"), "node", "Memory of this NUMA node" },
};

/* Intel's and libpfm4's names for what every Intel PMU has, and the bit that CPUID denies it by. */
static const struct {
	uint8_t event;
	uint32_t missing;
	const char *names;
} architectural[] = {
	{ BPMU_GENERIC_CYCLES, BIT(0),
	  "UNHALTED_CORE_CYCLES CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.CORE" },
	{ BPMU_GENERIC_CYCLES, BIT(0), "CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.CORE_P" },
	{ BPMU_GENERIC_INSTRUCTIONS, BIT(1), "INSTRUCTION_RETIRED INSTRUCTIONS_RETIRED" },
	{ BPMU_GENERIC_INSTRUCTIONS, BIT(1), "INST_RETIRED.ANY INST_RETIRED.ANY_P" },
	{ BPMU_GENERIC_REF_CYCLES, 0,
	  "UNHALTED_REFERENCE_CYCLES CPU_CLK_UNHALTED.REF_TSC CPU_CLK_UNHALTED.REF" },
	{ BPMU_GENERIC_BUS_CYCLES, BIT(2), "CPU_CLK_UNHALTED.REF_XCLK CPU_CLK_UNHALTED.REF_TSC_P" },
	{ BPMU_GENERIC_CACHE_REFERENCES, BIT(3), "LLC_REFERENCES LONGEST_LAT_CACHE.REFERENCE" },
	{ BPMU_GENERIC_CACHE_MISSES, BIT(4), "LLC_MISSES LONGEST_LAT_CACHE.MISS" },
	{ BPMU_GENERIC_BRANCHES, BIT(5),
	  "BRANCH_INSTRUCTIONS_RETIRED BR_INST_RETIRED.ALL_BRANCHES" },
	{ BPMU_GENERIC_BRANCH_MISSES, BIT(6),
	  "MISPREDICTED_BRANCH_RETIRED BR_MISP_RETIRED.ALL_BRANCHES" },
	{ BPMU_GENERIC_SLOTS, 0, "TOPDOWN.SLOTS" },
};

static const char *name_of(unsigned int event)
{
	if (event < BPMU_GENERIC_FIRST_CACHE)
		return names[event].name;
	event -= BPMU_GENERIC_FIRST_CACHE;
	return caches[event / BPMU_NR_ACCESSES].names[event % BPMU_NR_ACCESSES];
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

/* Returns the index of @word among the @nr entries of @list, or -1. */
static int find_name(const char *word, const struct name *list, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (list[i].name &&
		    (bpmu_same(word, list[i].name) || bpmu_among(word, list[i].aliases)))
			return (int)i;
	return -1;
}

/* Adds an operation or a result to @access. @seen has a bit for either that came before. */
static bool read_access(const char *word, unsigned int *access, unsigned int *seen)
{
	static const struct {
		const char *words;
		uint8_t access, kind;
	} parts[] = {
		{ "load loads read", BPMU_ACCESS_LOAD, 1 },
		{ "store stores write", BPMU_ACCESS_STORE, 1 },
		{ "prefetch prefetches", BPMU_ACCESS_PREFETCH, 1 },
		{ "refs reference references ops access", 0, 2 },
		{ "miss misses", BPMU_ACCESS_LOAD_MISS - BPMU_ACCESS_LOAD, 2 },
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

	for (int cache = 0; cache < BPMU_NR_CACHES; cache++) {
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
				return BPMU_GENERIC_CACHE(cache, (int)access);
		}
	}
	return -1;
}

static int use_code(const struct bpmu_request *request, unsigned int event,
		    struct bpmu_found *found)
{
	const struct bpmu_generic_code *code = bpmu_core_generic(found->core, event);

	bpmu_append(found->name, sizeof(found->name), "%s", name_of(event));
	for (size_t i = 0; i < ARRAY_SIZE(architectural); i++)
		if (architectural[i].event == event &&
		    (architectural[i].missing & request->cpu->missing))
			code = NULL;
	if (!code && request->cpu->unknown)
		return bpmu_refuse(
			request, EOPNOTSUPP, "give its raw code, or use a newer barepmu",
			"%s is not in barepmu's table of CPUs, so it has no event for %s",
			request->cpu->name, name_of(event));
	if (!code)
		return bpmu_refuse(request, EOPNOTSUPP,
				   "'barepmu list' shows the events that it has",
				   "%s has no event for %s", request->cpu->name, name_of(event));
	found->code = (struct barepmu_code){
		.config = code->config,
		.extra = { code->extra, code->replay_metric, code->replay_matrix },
	};
	found->unit = code->unit;
	return 0;
}

int bpmu_software_find(const struct bpmu_request *request, struct bpmu_found *found)
{
	char word[MAX_WORD];
	int event;

	simplify(request->head, word);
	if (bpmu_among(word, "minor-faults major-faults page-faults-min page-faults-maj"))
		return bpmu_refuse(request, EOPNOTSUPP, "use page-faults",
				   "minor and major faults are only counted together");
	event = find_name(word, software, ARRAY_SIZE(software));
	if (event < 0)
		return NOT_MINE;
	if (request->nr_masks)
		return bpmu_term_refuse(request, BAREPMU_TYPE_SOFTWARE, request->masks[0]);
	found->type = BAREPMU_TYPE_SOFTWARE;
	found->code.config = event;
	bpmu_append(found->name, sizeof(found->name), "%s", software[event].name);
	return 0;
}

/* libpfm4's "PERF_COUNT_HW_CACHE_L1D:READ:MISS". @name is the part after "CACHE_". */
static int find_cache_with_masks(const struct bpmu_request *request, const char *name,
				 struct bpmu_found *found)
{
	unsigned int cache = 0, access = 0, seen = 0;

	while (cache < BPMU_NR_CACHES && !bpmu_among(name, caches[cache].spellings))
		cache++;
	if (cache == BPMU_NR_CACHES)
		return NOT_MINE;
	for (unsigned int i = 0; i < request->nr_masks; i++)
		if (!read_access(request->masks[i], &access, &seen))
			return bpmu_refuse(request, EINVAL,
					   "give READ, WRITE or PREFETCH, and ACCESS or MISS",
					   "unit mask '%s' is unknown or one too many",
					   request->masks[i]);
	return use_code(request, BPMU_GENERIC_CACHE(cache, access), found);
}

int bpmu_generic_find(const struct bpmu_request *request, struct bpmu_found *found)
{
	char word[MAX_WORD];
	bool long_form = simplify(request->head, word);
	int event = find_name(word, names, ARRAY_SIZE(names));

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
	const unsigned int nr_software = ARRAY_SIZE(software) - BAREPMU_SW_TASK_CLOCK;
	unsigned int event = index - nr_software + BPMU_GENERIC_CYCLES;
	struct name shown;

	if (index < nr_software) {
		entry->source = "software";
		shown = software[BAREPMU_SW_TASK_CLOCK + index];
	} else if (event < BPMU_GENERIC_FIRST_CACHE) {
		entry->source = "generic";
		shown = names[event];
	} else if (event < BPMU_NR_GENERIC) {
		entry->source = "cache";
		shown = (struct name){
			name_of(event), "",
			caches[(event - BPMU_GENERIC_FIRST_CACHE) / BPMU_NR_ACCESSES].description
		};
	} else {
		return false;
	}
	entry->name = shown.name;
	entry->aliases = shown.aliases;
	entry->description = shown.description;
	return true;
}
