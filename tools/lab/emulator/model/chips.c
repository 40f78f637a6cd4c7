// SPDX-License-Identifier: GPL-2.0
/*
 * The modelled cores. Their family, model and stepping are in ../args.
 *
 * Intel's event rules follow its published event lists (github.com/intel/perfmon). Where those
 * give one event number and unit mask several sets of counters, the model allows them all.
 */
#include "qemu/osdep.h"

#include "intel.h"

#define ALONE_WITH_PEBS (RULE_ALONE | RULE_NEEDS_PEBS)

static const struct event_rule core2_rules[] = {
	{ 0x10, 0x10, ANY_UMASK, 0x1 },
	{ 0x11, 0x13, ANY_UMASK, 0x2 },
	{ 0x14, 0x14, ANY_UMASK, 0x1 },
	{ 0x18, 0x18, ANY_UMASK, 0x1 },
	{ 0x19, 0x19, ANY_UMASK, 0x2 },
	{ 0xa1, 0xa1, ANY_UMASK, 0x1 },
	{ 0xc9, 0xc9, ANY_UMASK, 0x1 },
	{ 0xcb, 0xcb, ANY_UMASK, 0x1 },
	{},
};

static const struct event_rule sandybridge_rules[] = {
	{ 0x48, 0x48, 0x01, 0x04 },
	{ 0xa3, 0xa3, 0x02, 0x04 },
	{ 0xa3, 0xa3, 0x04, 0x0f },
	{ 0xa3, 0xa3, 0x05, 0x0f },
	{ 0xa3, 0xa3, 0x06, 0x04 },
	{ 0xb7, 0xb7, 0x01, 0x0f, RULE_OFFCORE_0 },
	{ 0xbb, 0xbb, 0x01, 0x0f, RULE_OFFCORE_1 },
	{ 0xc0, 0xc0, 0x01, 0x02, RULE_INSNS | RULE_ALONE | RULE_ALONE_IN_CORE },
	{ 0xcd, 0xcd, 0x01, 0x08, RULE_LATENCY | ALONE_WITH_PEBS },
	{ 0xcd, 0xcd, 0x02, 0x08, ALONE_WITH_PEBS },
	{ 0xd0, 0xd3, ANY_UMASK, 0x0f },
	{ 0xd4, 0xd4, 0x02, 0x0f },
	{},
};

static const struct event_rule ivybridge_rules[] = {
	{ 0x48, 0x48, 0x01, 0x04 },
	{ 0xa3, 0xa3, 0x04, 0x0f },
	{ 0xa3, 0xa3, 0x05, 0x0f },
	{ 0xa3, 0xa3, 0x06, 0x0f },
	{ 0xa3, 0xa3, 0x08, 0x04 },
	{ 0xa3, 0xa3, 0x0c, 0x04 },
	{ 0xb7, 0xb7, 0x01, 0x0f, RULE_OFFCORE_0 },
	{ 0xbb, 0xbb, 0x01, 0x0f, RULE_OFFCORE_1 },
	{ 0xc0, 0xc0, 0x01, 0x02, RULE_INSNS },
	{ 0xcd, 0xcd, 0x01, 0x08, RULE_LATENCY | ALONE_WITH_PEBS },
	{ 0xcd, 0xcd, 0x02, 0x08, ALONE_WITH_PEBS },
	{ 0xd0, 0xd3, ANY_UMASK, 0x0f },
	{},
};

static const struct event_rule skylake_rules[] = {
	{ 0xa3, 0xa3, 0x14, 0x0f },
	{ 0xb7, 0xb7, 0x01, 0x0f, RULE_OFFCORE_0 },
	{ 0xbb, 0xbb, 0x01, 0x0f, RULE_OFFCORE_1 },
	{ 0xc0, 0xc0, 0x01, 0x0f, RULE_FILTERED },
	{ 0xc0, 0xc0, 0x01, 0x02, RULE_INSNS },
	{ 0xc6, 0xc6, 0x01, 0x0f, RULE_FRONT_END | RULE_ALONE },
	{ 0xcd, 0xcd, 0x01, 0x0f, RULE_LATENCY | ALONE_WITH_PEBS },
	{ 0xd0, 0xd2, ANY_UMASK, 0x0f },
	{ 0xd4, 0xd4, 0x04, 0x0f },
	{},
};

static const struct event_rule goldencove_rules[] = {
	{ 0x03, 0x03, ANY_UMASK, 0x0f },
	{ 0x11, 0x13, ANY_UMASK, 0x0f },
	{ 0x20, 0x21, ANY_UMASK, 0x0f },
	{ 0x23, 0x26, ANY_UMASK, 0x0f },
	{ 0x2a, 0x2a, 0x01, 0x0f, RULE_OFFCORE_0 },
	{ 0x2b, 0x2b, 0x01, 0x0f, RULE_OFFCORE_1 },
	{ 0x2c, 0x2d, ANY_UMASK, 0x0f },
	{ 0x40, 0x40, ANY_UMASK, 0x0f },
	{ 0x42, 0x44, ANY_UMASK, 0x0f },
	{ 0x47, 0x48, ANY_UMASK, 0x0f },
	{ 0x4c, 0x4c, ANY_UMASK, 0x0f },
	{ 0x51, 0x51, ANY_UMASK, 0x0f },
	{ 0x60, 0x61, ANY_UMASK, 0x0f },
	{ 0x75, 0x76, ANY_UMASK, 0x0f },
	{ 0x79, 0x80, ANY_UMASK, 0x0f },
	{ 0x83, 0x83, ANY_UMASK, 0x0f },
	{ 0x87, 0x87, ANY_UMASK, 0x0f },
	{ 0xa3, 0xa3, 0x01, 0x0f },
	{ 0xa3, 0xa3, 0x05, 0x0f },
	{ 0xa3, 0xa3, 0x06, 0x0f },
	{ 0xa3, 0xa3, 0x08, 0x0f },
	{ 0xa3, 0xa3, 0x0c, 0x0f },
	{ 0xa4, 0xa4, 0x04, 0x01 },
	{ 0xa4, 0xa4, 0x08, 0x01 },
	{ 0xad, 0xad, 0x40, 0xff, RULE_FRONT_END | RULE_ALONE },
	{ 0xc2, 0xc2, 0x04, 0xff, RULE_FRONT_END | RULE_ALONE },
	{ 0xc6, 0xc6, 0x01, 0xff, RULE_FRONT_END | RULE_ALONE },
	{ 0xcd, 0xcd, 0x01, 0xfe, RULE_LATENCY | RULE_ALONE },
	{ 0xcd, 0xcd, 0x02, 0x01 },
	{ 0xd0, 0xd4, ANY_UMASK, 0x0f },
	{},
};

static const struct event_rule lioncove_rules[] = {
	{ 0x20, 0x20, ANY_UMASK, 0x00f },
	{ 0x2a, 0x2a, 0x01, 0x3ff, RULE_OFFCORE_0 },
	{ 0x2b, 0x2b, 0x01, 0x3ff, RULE_OFFCORE_1 },
	{ 0x48, 0x48, 0x01, 0x004 },
	{ 0x75, 0x75, 0x01, 0x004 },
	{ 0xa4, 0xa4, 0x04, 0x001 },
	{ 0xa4, 0xa4, 0x08, 0x001 },
	{ 0xa4, 0xa4, 0x10, 0x008 },
	{ 0xad, 0xad, 0x40, 0x3ff, RULE_FRONT_END | RULE_ALONE },
	{ 0xb1, 0xb1, 0x01, 0x008 },
	{ 0xc2, 0xc2, 0x04, 0x3ff, RULE_FRONT_END | RULE_ALONE },
	{ 0xc6, 0xc6, 0x02, 0x3ff, RULE_FRONT_END | RULE_ALONE },
	{ 0xc6, 0xc6, 0x03, 0x3ff, RULE_FRONT_END | RULE_ALONE },
	{ 0xcd, 0xcd, 0x01, 0x3fc, RULE_LATENCY | RULE_ALONE },
	{ 0xcd, 0xcd, 0x02, 0x003 },
	{ 0xd0, 0xd0, 0x87, 0x3ff },
	{ 0xd0, 0xd4, ANY_UMASK, 0x00f },
	{},
};

/* Gracemont and Skymont. */
static const struct event_rule atom_rules[] = {
	{ 0xb7, 0xb7, 0x01, 0xff, RULE_OFFCORE_0 },
	{ 0xb7, 0xb7, 0x02, 0xff, RULE_OFFCORE_1 },
	{ 0xd0, 0xd0, 0x05, 0x03, RULE_LATENCY | RULE_ALONE },
	{ 0xd0, 0xd0, 0x06, 0xff, RULE_ALONE },
	{},
};

static const struct chip gracemont = {
	.name = "alderlake",
	.family = &intel_family,
	.flags = CHIP_PEBS,
	.version = 5,
	.width = 48,
	.general = 0x3f,
	.fixed = 0x7,
	.leaf_a = { 0x07300605, 0, 0x7, 0x8603 },
	.core_type = 0x20000001,
	.capabilities = 0x74c0,
	.offcore_bits = 0x3fffffffff,
	.rules = atom_rules,
};

static const struct chip skymont = {
	.name = "lunarlake",
	.family = &intel_family,
	.flags = CHIP_PEBS,
	.version = 6,
	.width = 48,
	.general = 0xff,
	.fixed = 0x77,
	.leaf_a = { 0x0d300806, 0x280, 0x7, 0x8603 },
	.core_type = 0x20000003,
	.capabilities = 0x76c0,
	.offcore_bits = 0x800ff3ffffffffff,
	.rules = atom_rules,
};

static const struct chip chips[] = {
	{
		.name = "none",
	},
	{
		.name = "prescott",
		.family = &netburst_family,
		.width = 40,
		.general = 0x3ffff,
	},
	{
		.name = "core2",
		.family = &intel_family,
		.flags = CHIP_PEBS,
		.version = 2,
		.width = 40,
		.general = 0x3,
		.fixed = 0x7,
		.leaf_a = { 0x07280202, 0, 0, 0x503 },
		.capabilities = 0x10c2,
		.rules = core2_rules,
	},
	{
		.name = "sandybridge",
		.family = &intel_family,
		.flags = CHIP_PEBS | CHIP_SIBLING_CORRUPTION | CHIP_PEBS_MICROCODE |
			 CHIP_LATENCY_ENABLE,
		.version = 3,
		.width = 48,
		.general = 0xf,
		.general_without_smt = 0xff,
		.fixed = 0x7,
		.leaf_a = { 0x07300403, 0, 0, 0x603 },
		.capabilities = 0x31c3,
		.offcore_bits = 0x3f807f8fff,
		.rules = sandybridge_rules,
	},
	{
		.name = "ivybridge",
		.family = &intel_family,
		.flags = CHIP_PEBS | CHIP_SIBLING_CORRUPTION | CHIP_LATENCY_ENABLE,
		.version = 3,
		.width = 48,
		.general = 0xf,
		.general_without_smt = 0xff,
		.fixed = 0x7,
		.leaf_a = { 0x07300403, 0, 0, 0x603 },
		.capabilities = 0x31c3,
		.offcore_bits = 0x3f807f8fff,
		.rules = ivybridge_rules,
	},
	{
		.name = "skylake",
		.family = &intel_family,
		.flags = CHIP_PEBS | CHIP_TSX_MICROCODE,
		.version = 4,
		.width = 48,
		.general = 0xf,
		.general_without_smt = 0xff,
		.fixed = 0x7,
		.leaf_a = { 0x07300404, 0, 0, 0x603 },
		.capabilities = 0x33c5,
		.offcore_bits = 0x3fffff8fff,
		.front_end_bits = 0x7fff17,
		.rules = skylake_rules,
	},
	{
		.name = "sapphirerapids",
		.family = &intel_family,
		.flags = CHIP_PEBS,
		.version = 5,
		.width = 48,
		.general = 0xff,
		.fixed = 0xf,
		.leaf_a = { 0x08300805, 0, 0xf, 0x8604 },
		.capabilities = 0xf4c0,
		.offcore_bits = 0x3fffffffff,
		.front_end_bits = 0x7fff1f,
		.rules = goldencove_rules,
	},
	{
		.name = "alderlake",
		.family = &intel_family,
		.efficient = &gracemont,
		.flags = CHIP_PEBS,
		.version = 5,
		.width = 48,
		.general = 0xff,
		.fixed = 0xf,
		.leaf_a = { 0x07300605, 0, 0x7, 0x8603 },
		.core_type = 0x40000001,
		.capabilities = 0xf4c0,
		.offcore_bits = 0x3fffffffff,
		.front_end_bits = 0x7fff1f,
		.rules = goldencove_rules,
	},
	{
		.name = "lunarlake",
		.family = &intel_family,
		.efficient = &skymont,
		.flags = CHIP_PEBS,
		.version = 6,
		.width = 48,
		.general = 0x3ff,
		.fixed = 0xf,
		.leaf_a = { 0x0d300806, 0x280, 0x7, 0x8603 },
		.core_type = 0x40000003,
		.capabilities = 0xf6c0,
		.offcore_bits = 0xfffffffffff,
		.front_end_bits = 0x7fff1f,
		.rules = lioncove_rules,
	},
	{
		.name = "unknown",
		.family = &intel_family,
		.version = 5,
		.width = 48,
		.general = 0x3f,
		.fixed = 0x7,
		.leaf_a = { 0x07300605, 0, 0x7, 0x8603 },
		.capabilities = CAPABILITY_FULL_WIDTH,
	},
	{
		.name = "barcelona",
		.family = &amd_family,
		.flags = CHIP_AMD | CHIP_NODE_EVENTS,
		.width = 48,
		.general = 0xf,
		.capabilities = 0x7,
	},
	{
		.name = "piledriver",
		.family = &amd_family,
		.flags = CHIP_AMD | CHIP_FAMILY_15H,
		.version = 1,
		.width = 48,
		.general = 0x3f,
		.capabilities = 0xff,
	},
	{
		.name = "zen2",
		.family = &amd_family,
		.flags = CHIP_AMD | CHIP_MERGE,
		.version = 1,
		.width = 48,
		.general = 0x3f,
		.capabilities = 0x3ff,
	},
	{
		.name = "zen4",
		.family = &amd_family,
		.flags = CHIP_AMD | CHIP_MERGE,
		.version = 2,
		.width = 48,
		.general = 0x3f,
		.capabilities = 0xbff,
	},
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		if (!g_strcmp0(chips[i].name, name))
			return &chips[i];
	}
	return NULL;
}
