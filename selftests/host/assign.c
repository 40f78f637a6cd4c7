// SPDX-License-Identifier: GPL-2.0
/* Counter assignment against brute force, on seeded random requests. */
#include <kselftest_harness.h>

#include "rules/rules.h"

#define ROUNDS 20000
#define MAX_SEATS 7

struct puzzle {
	unsigned int nr;
	struct bpmu_hw_event needs[MAX_SEATS];
	struct bpmu_assignment assignments[MAX_SEATS];
};

static unsigned short seed[3] = { 0x6261, 0x7265, 0x706d };

static unsigned int pick(unsigned int below)
{
	return nrand48(seed) % below;
}

/* Some of @counters, but never none. */
static u64 some_of(u64 counters)
{
	u64 some = counters & ((u64)jrand48(seed) << 32 | (u32)jrand48(seed));

	return some && pick(3) ? some : counters;
}

static bool on_odd_escr(unsigned int counter)
{
	return counter < 16 ? counter % 4 >= 2 : counter == 17;
}

static bool starts(unsigned int trigger, unsigned int counter)
{
	static const u8 triggers[18] = { 2,  3, 0, 1,  6,  7,  4,  5,  10,
					 11, 8, 9, 14, 15, 12, 13, 14, 15 };

	return triggers[counter] == trigger;
}

static bool suffers(const struct bpmu_assignment *assignment, const struct bpmu_assignment *other)
{
	const struct bpmu_hw_event *a = assignment->hw, *b = other->hw;
	unsigned int here = assignment->place.counter, there = other->place.counter;

	return here == there || (a->traits & BPMU_TRAIT_PAIR && here + 1 == there) ||
	       a->traits & BPMU_TRAIT_PMU_ALONE ||
	       (a->traits & BPMU_TRAIT_TAKEN_ALONE && there < BAREPMU_FIXED_BASE) ||
	       (a->extra_reg && a->extra_reg == b->extra_reg &&
		assignment->place.variant == other->place.variant && a->extra != b->extra) ||
	       (a->unit && a->unit == b->unit && on_odd_escr(here) == on_odd_escr(there) &&
		a->select != b->select);
}

/* Whether event @i of @answer keeps to what was @asked, and goes with the events before it. */
static bool is_legal(const struct bpmu_assignment *asked, const struct bpmu_assignment *answer,
		     unsigned int i)
{
	const struct bpmu_hw_event *hw = asked[i].hw;
	struct bpmu_place place = answer[i].place;

	if (place.counter >= 64 || !(asked[i].counters >> place.counter & 1))
		return false;
	if (hw->extra_reg && !(hw->variants >> place.variant & 1))
		return false;
	if (asked[i].place.counter != BAREPMU_NO_COUNTER &&
	    (place.counter != asked[i].place.counter ||
	     (hw->extra_reg && place.variant != asked[i].place.variant)))
		return false;
	if (hw->flags & BPMU_NEED_CASCADE &&
	    !(i && starts(answer[i - 1].place.counter, place.counter)))
		return false;
	for (unsigned int j = 0; j < i; j++)
		if (suffers(&answer[i], &answer[j]) || suffers(&answer[j], &answer[i]))
			return false;
	return true;
}

static bool brute_force(const struct puzzle *puzzle, struct bpmu_assignment *answer, unsigned int i)
{
	if (i == puzzle->nr)
		return true;
	answer[i] = puzzle->assignments[i];
	for (u64 rest = answer[i].counters; rest; rest &= rest - 1) {
		for (u8 variant = 0; variant <= !!answer[i].hw->extra_reg; variant++) {
			answer[i].place = (struct bpmu_place){ __builtin_ctzll(rest), variant };
			if (is_legal(puzzle->assignments, answer, i) &&
			    brute_force(puzzle, answer, i + 1))
				return true;
		}
	}
	return false;
}

static void invent_intel(struct bpmu_hw_event *hw)
{
	hw->counters = some_of(0x1f);
	hw->scarce = pick(32);
	if (!pick(4)) {
		hw->counters = (pick(2) ? hw->counters : 0) | 1ULL << (32 + pick(3));
	} else if (!pick(3)) {
		hw->extra_reg = pick(4) ? BPMU_EXTRA_OFFCORE : BPMU_EXTRA_FRONTEND;
		hw->variants = hw->extra_reg == BPMU_EXTRA_OFFCORE ? some_of(3) : 1;
		hw->variant = hw->variants == 3 ? pick(2) : hw->variants == 2;
		hw->extra = pick(3);
	} else if (!pick(8)) {
		hw->traits = pick(3) ? BPMU_TRAIT_TAKEN_ALONE : BPMU_TRAIT_PMU_ALONE;
	}
}

static void invent_amd(struct bpmu_hw_event *hw)
{
	hw->traits = pick(4) ? 0 : BPMU_TRAIT_PAIR;
	hw->counters = some_of(hw->traits ? 0x15 : 0x3f);
}

static void invent_p4(struct bpmu_hw_event *hw)
{
	hw->block = pick(3) ? 3 : 1;
	hw->counters = some_of(hw->block == 3 ? 0x3f000 : 0xf0);
	hw->unit = hw->block == 3 ? BAREPMU_P4_CRU01 + pick(2) : BAREPMU_P4_MS + pick(2);
	hw->select = pick(3);
	hw->flags = pick(8) ? 0 : BPMU_NEED_CASCADE;
}

static void invent(struct puzzle *puzzle, void (*invent_hw_event)(struct bpmu_hw_event *))
{
	*puzzle = (struct puzzle){ .nr = 1 + pick(MAX_SEATS) };
	for (unsigned int i = 0; i < puzzle->nr; i++) {
		struct bpmu_hw_event *hw = &puzzle->needs[i];
		struct bpmu_assignment *assignment = &puzzle->assignments[i];

		invent_hw_event(hw);
		*assignment =
			(struct bpmu_assignment){ hw, hw->counters, { BAREPMU_NO_COUNTER, 0 } };
		if (!pick(6))
			assignment->counters = some_of(hw->counters);
		if (!pick(8))
			assignment->place = (struct bpmu_place){
				__builtin_ctzll(some_of(assignment->counters)), hw->variant
			};
	}
}

static void compare(struct __test_metadata *_metadata,
		    void (*invent_hw_event)(struct bpmu_hw_event *))
{
	unsigned int solved = 0;

	for (unsigned int round = 0; round < ROUNDS; round++) {
		struct bpmu_assignment answer[MAX_SEATS];
		struct bpmu_fault fault = {};
		struct puzzle puzzle;
		bool possible;

		invent(&puzzle, invent_hw_event);
		possible = brute_force(&puzzle, answer, 0);
		memcpy(answer, puzzle.assignments, sizeof(answer));
		ASSERT_EQ(possible, bpmu_assign(answer, puzzle.nr, &fault))
		TH_LOG("round %u", round);

		if (!possible) {
			ASSERT_EQ(0, memcmp(answer, puzzle.assignments, sizeof(answer)));
			ASSERT_NE(BAREPMU_REASON_NONE, fault.reason);
			ASSERT_NE(0, fault.events);
			ASSERT_EQ(0, fault.events >> puzzle.nr);
			continue;
		}
		for (unsigned int i = 0; i < puzzle.nr; i++)
			ASSERT_TRUE(is_legal(puzzle.assignments, answer, i));
		/* An answer is its own proof. */
		ASSERT_TRUE(bpmu_assign(answer, puzzle.nr, &fault));
		solved++;
	}
	EXPECT_GT(solved, ROUNDS / 4);
	EXPECT_LT(solved, ROUNDS * 3 / 4);
}

TEST(extra_registers_and_exclusive_events_match_brute_force)
{
	compare(_metadata, invent_intel);
}

TEST(merged_pairs_match_brute_force)
{
	compare(_metadata, invent_amd);
}

TEST(escrs_and_cascades_match_brute_force)
{
	compare(_metadata, invent_p4);
}

TEST(only_the_events_that_compete_are_blamed)
{
	static const struct bpmu_hw_event needs[] = { { .counters = 0x3 },
						      { .counters = 0xf },
						      { .counters = 0x1 },
						      { .counters = 0x2 } };
	struct bpmu_assignment assignments[ARRAY_SIZE(needs)];
	struct bpmu_fault fault;

	for (unsigned int i = 0; i < ARRAY_SIZE(needs); i++)
		assignments[i] =
			(struct bpmu_assignment){ &needs[i], ~0ULL, { BAREPMU_NO_COUNTER, 0 } };
	ASSERT_FALSE(bpmu_assign(assignments, ARRAY_SIZE(needs), &fault));
	EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, fault.reason);
	EXPECT_EQ(0xd, fault.events);
	EXPECT_EQ(0x3, fault.value);
}

TEST_HARNESS_MAIN
