// SPDX-License-Identifier: GPL-2.0
/* The table of CPUs: every row holds together, and the module's rules take the library's codes. */
#include <barepmu.h>

#include "harness.h"
#include "rules/cpus.h"
#include "rules/family.h"

#define for_each_part(part) for (unsigned int row = 0; ((part) = bpmu_part_at(row)); row++)

static void describe_part(const struct bpmu_part *part, struct bpmu_model *model)
{
	struct bpmu_cpu_id id = {
		.vendor = part->vendor,
		.family = part->family,
		.model = part->first_model,
		.stepping = part->first_stepping,
	};

	bpmu_typical_id(&id);
	bpmu_describe(&id, model);
}

TEST(no_row_is_hidden_by_an_earlier_one)
{
	const struct bpmu_part *part;
	struct bpmu_model model;

	for_each_part(part) {
		describe_part(part, &model);
		EXPECT_EQ(part, model.part) TH_LOG("%s, row %u", part->name, row);
		EXPECT_FALSE(model.features & BAREPMU_FEATURE_UNKNOWN_CPU);
	}
}

static void expect_generic_events_fit(CHECKS, const struct bpmu_model *model, unsigned int index)
{
	for (unsigned int generic = 1; generic < BPMU_NR_GENERIC; generic++) {
		const struct bpmu_generic_code *code = bpmu_core_generic(model->classes[index].core,
									 generic);
		struct barepmu_event event = { .flags = BAREPMU_EVENT_USER };
		struct bpmu_fault fault = {};
		struct bpmu_hw_event hw;

		EXPECT_TRUE(code || generic > BPMU_GENERIC_INSTRUCTIONS);
		if (!code)
			continue;
		event.unit = code->unit;
		event.code[0] = (struct barepmu_code){ code->config,
						       { code->extra, code->replay_metric,
							 code->replay_matrix } };
		/* Load latency is also subject to what the module can do with PEBS. */
		EXPECT_TRUE(bpmu_encode(model, index, &event, false, &hw, &fault) ?
				    hw.counters :
				    generic == BPMU_GENERIC_MEM_LOADS && model->pebs_refusal &&
					    fault.reason == model->pebs_refusal)
		TH_LOG("%s, class %u: %#llx is refused for reason %u", model->part->name, index,
		       code->config, fault.reason);
	}
}

TEST(every_generic_event_is_accepted_by_the_rules_of_its_core)
{
	const struct bpmu_part *part;
	struct bpmu_model model;

	for_each_part(part) {
		describe_part(part, &model);
		ASSERT_LT(0, model.nr_classes);
		for (unsigned int index = 0; index < model.nr_classes; index++)
			expect_generic_events_fit(_metadata, &model, index);
	}
}

/* Returns "CODE,EXTRA@COUNTERS" for each core type, or "refused". */
static const char *encode(const char *cpu, const char *text)
{
	struct barepmu_events *events = barepmu_events_parse(text, cpu, 0, NULL);
	struct barepmu_encoding encodings[BAREPMU_MAX_CORE_TYPES];
	int nr = barepmu_events_encode(events, 0, encodings, NULL), length = 0;
	static char seen[256];

	for (int i = 0; i < nr; i++)
		length +=
			sprintf(seen + length, "%s%llx,%llx@%llx", i ? " " : "", encodings[i].code,
				encodings[i].nr_registers > 1 ? encodings[i].registers[1].value : 0,
				encodings[i].counters);
	barepmu_events_free(events);
	return nr < 0 ? "refused" : seen;
}

struct row {
	const char *cpu, *event, *expected;
};

static void check(CHECKS, const struct row *rows, size_t nr)
{
	for (const struct row *row = rows; row < rows + nr; row++) {
		EXPECT_STREQ(row->expected, encode(row->cpu, row->event))
		TH_LOG("%s on %s", row->event, row->cpu);
	}
}

TEST(every_name_of_a_cpu_is_accepted_and_listed_once)
{
	size_t nr = 0;

	for (; barepmu_cpu_name(nr); nr++) {
		EXPECT_STRNE("refused", encode(barepmu_cpu_name(nr), "cycles"));
		for (size_t earlier = 0; earlier < nr; earlier++)
			EXPECT_STRNE(barepmu_cpu_name(earlier), barepmu_cpu_name(nr));
	}
	EXPECT_LT(60, nr);
}

TEST(the_library_knows_the_models_that_the_rules_know)
{
	static const struct row rows[] = {
		{ "GenuineIntel-6-CC", "L1-dcache-loads", "81d0,0@f 81d0,0@ff" },
		{ "GenuineIntel-6-DD", "L1-dcache-loads", "81d0,0@ff" },
		{ "GenuineIntel-6-9D", "mem-loads", "1cd,3@ff" },
		{ "GenuineIntel-6-D7", "r04a4", "4a4,0@1" },
		{ "GenuineIntel-6-75", "dTLB-load-misses", "804,0@3" },
		{ "GenuineIntel-18-1", "slots", "400,0@800000000" },
		{ "GenuineIntel-19-1", "L1-dcache-loads", "81d0,0@f" },
		{ "Granite Rapids", "slots", "400,0@800000000" },
		{ "HygonGenuine-24-1", "cache-misses", "964,0@3f" },
		{ "AuthenticAMD-23-50", "stalled-cycles-backend", "187,0@3f" },
		{ "zen5", "ref-cycles", "100000120,0@3f" },
		{ "zen3", "ref-cycles", "refused" },
	};

	check(_metadata, rows, ARRAY_SIZE(rows));
}

/* These are the values of Linux 7.3. */
TEST(the_last_level_and_the_node_have_each_chips_own_responses)
{
	static const struct row rows[] = {
		{ "icelake", "LLC-load-misses", "1b7,3ffc020001@f" },
		{ "icelakex", "LLC-loads", "1b7,10001@f" },
		{ "icelakex", "LLC-load-misses", "1b7,3fbfc00001@f" },
		{ "icelakex", "LLC-stores", "1b7,3f3ffc0002@f" },
		{ "icelakex", "node-store-misses", "1b7,730000002@f" },
		{ "sapphirerapids", "node-loads", "12a,104000001@f" },
		{ "graniterapids", "node-load-misses", "12a,730000001@f" },
		{ "alderlake", "LLC-stores", "12a,10002@f 1b7,10002@3f" },
		{ "alderlake", "LLC-store-misses", "12a,3fbfc00002@f 1b7,3f84400002@3f" },
		{ "alderlake", "node-loads", "refused" },
		{ "meteorlake", "LLC-load-misses", "12a,3fbfc00001@f 1b7,3fbfc00001@ff" },
		{ "sierraforest", "LLC-store-misses", "1b7,3fbfc00002@ff" },
		{ "lunarlake", "LLC-load-misses", "12a,9e7fa000001@f 1b7,13fbfc00001@ff" },
		{ "pantherlake", "LLC-load-misses", "12a,9e7fa000001@f 1b7,13fbfc00001@ff" },
		{ "arrowlakeh", "LLC-load-misses",
		  "12a,fe7f8000001@f 1b7,13fbfc00001@ff 1b7,3fbfc00001@ff" },
		{ "clearwaterforest", "LLC-load-misses", "1b7,33fbfc00001@ff" },
		{ "diamondrapids", "LLC-load-misses", "12a,fffff000000001@ff" },
		{ "novalake", "LLC-loads", "12a,4000000000000001@ff 1b7,4000000000000009@1" },
	};

	check(_metadata, rows, ARRAY_SIZE(rows));
}

TEST(the_newest_cores_keep_events_to_their_counters)
{
	static const struct row rows[] = {
		{ "diamondrapids", "r0879", "879,0@f" },
		{ "diamondrapids", "r87d0", "87d0,0@f" },
		{ "diamondrapids", "r01b1", "1b1,0@8" },
		{ "diamondrapids", "r032a", "32a,0@0" },
		{ "diamondrapids", "r08d6:config1=1", "8d6,1@f" },
		{ "diamondrapids", "r012a:config1=0x10000", "refused" },
		{ "novalake", "r0176", "176,0@f 176,0@ff" },
		{ "novalake", "r02b2", "2b2,0@f 2b2,0@ff" },
		{ "novalake", "r0847", "847,0@f 847,0@ff" },
		{ "novalake", "r0275", "275,0@f 275,0@2" },
		{ "novalake", "cpu_atom/r08b7,config1=1/", "8b7,1@8" },
		/* Intel's list has this for OCR.FULL_STREAMING_WR.ANY_RESPONSE. */
		{ "alderlaken", "r01b7:config1=0x800000010000", "1b7,800000010000@3f" },
	};

	check(_metadata, rows, ARRAY_SIZE(rows));
}

/* With two registers in a pair, and with each register tied to a counter. */
TEST(four_off_module_responses_count_together)
{
	struct bpmu_model model;

	describe_part(bpmu_find_part(BPMU_VENDOR_INTEL, 18, 1, 0), &model);
	for (unsigned int index = 0; index < 2; index++) {
		struct bpmu_assignment assignments[4];
		unsigned int registers = 0;
		struct bpmu_hw_event hw[4];
		struct bpmu_fault fault;

		for (unsigned int i = 0; i < 4; i++) {
			const struct bpmu_generic_code *code =
				bpmu_core_generic(model.classes[index].core,
						  BPMU_GENERIC_CACHE(BPMU_CACHE_LLC, i));
			struct barepmu_event event = { .flags = BAREPMU_EVENT_USER,
						       .code = { { code->config,
								   { code->extra } } } };

			ASSERT_TRUE(bpmu_encode(&model, index, &event, false, &hw[i], &fault));
			assignments[i] = (struct bpmu_assignment){ &hw[i],
								   hw[i].counters,
								   { BAREPMU_NO_COUNTER, 0 } };
		}
		ASSERT_TRUE(bpmu_assign(assignments, 4, &fault));
		for (unsigned int i = 0; i < 4; i++) {
			unsigned int variant = assignments[i].place.variant;
			unsigned int number = 2 * (hw[i].extra_reg - BPMU_EXTRA_OFF_MODULE_01) +
					      variant;
			u64 select = hw[i].select ^ (variant == hw[i].variant ? 0 : hw[i].flip);

			EXPECT_EQ(0x100U << number, select & SELECT_UMASK);
			registers |= 1U << number;
		}
		EXPECT_EQ(0xf, registers);
	}
}

static u64 counters_on(const struct bpmu_model *model, u64 config, u64 wanted)
{
	struct barepmu_event event = { .flags = BAREPMU_EVENT_USER,
				       .counters = wanted,
				       .code = { { config } } };
	struct bpmu_fault fault;
	struct bpmu_hw_event hw;

	return bpmu_encode(model, 0, &event, false, &hw, &fault) ? hw.counters : 0;
}

TEST(an_unknown_model_keeps_other_events_to_the_first_four_counters)
{
	struct bpmu_cpu_id id = { .vendor = BPMU_VENDOR_INTEL, .family = 262, .model = 0x5e };
	struct bpmu_model model;

	bpmu_typical_id(&id);
	id.cores[0].counters |= 0xff;
	bpmu_describe(&id, &model);
	EXPECT_TRUE(model.features & BAREPMU_FEATURE_UNKNOWN_CPU);
	EXPECT_EQ(0xff, counters_on(&model, 0x412e, 0));
	EXPECT_EQ(0x0f, counters_on(&model, 0x01d1, 0));
	EXPECT_EQ(0x80, counters_on(&model, 0x01d1, 0x80));
}

static bool warns(const char *cpu, const char *list)
{
	struct barepmu_events *events = barepmu_events_parse(list, cpu, 0, NULL);
	struct barepmu_error warning;
	bool warned = barepmu_events_warning(events, &warning) && strstr(warning.message, cpu) &&
		      strstr(warning.message, strrchr(list, ',') + 1);

	barepmu_events_free(events);
	return warned;
}

TEST(an_unknown_model_warns_of_events_that_are_not_architectural)
{
	EXPECT_TRUE(warns("GenuineIntel-20-1", "cs,cycles,r01d1"));
	EXPECT_TRUE(warns("AuthenticAMD-27-1", "cycles,cache-misses"));
	EXPECT_FALSE(warns("GenuineIntel-20-1", "cs,cycles,ref-cycles,cache-misses"));
	EXPECT_FALSE(warns("GenuineIntel-20-1", "cs,r01d1:counter=1"));
	EXPECT_FALSE(warns("AuthenticAMD-27-1", "cycles,branch-misses"));
	EXPECT_FALSE(warns("GenuineIntel-19-1", "cycles,r01d1"));
}

TEST(only_arrow_lake_h_has_a_third_core_type)
{
	const struct bpmu_part *three = bpmu_find_part(BPMU_VENDOR_INTEL, 6, 0xc5, 0);
	const struct bpmu_part *two = bpmu_find_part(BPMU_VENDOR_INTEL, 6, 0xaa, 0);

	EXPECT_EQ(BAREPMU_CORE_MAIN, bpmu_hybrid_core_type(three, 0x40000003));
	EXPECT_EQ(BAREPMU_CORE_EFFICIENT, bpmu_hybrid_core_type(three, 0x20000003));
	EXPECT_EQ(BAREPMU_CORE_LOW_POWER, bpmu_hybrid_core_type(three, 0x20000002));
	EXPECT_EQ(BAREPMU_CORE_EFFICIENT, bpmu_hybrid_core_type(two, 0x20000002));
}

TEST_HARNESS_MAIN
