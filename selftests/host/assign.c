// SPDX-License-Identifier: GPL-2.0
/* Counter assignment against brute force, on seeded random requests. */
#include <kselftest_harness.h>

#include "rules/rules.h"

#define ROUNDS 20000
#define MAX_SEATS 7

struct puzzle {
	unsigned int nr;
	struct bpmu_need needs[MAX_SEATS];
	struct bpmu_seat seats[MAX_SEATS];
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

static bool suffers(const struct bpmu_seat *seat, const struct bpmu_seat *other)
{
	const struct bpmu_need *a = seat->need, *b = other->need;
	unsigned int here = seat->place.counter, there = other->place.counter;

	return here == there || (a->traits & BPMU_TRAIT_PAIR && here + 1 == there) ||
	       a->traits & BPMU_TRAIT_PMU_ALONE ||
	       (a->traits & BPMU_TRAIT_TAKEN_ALONE && there < BAREPMU_FIXED_BASE) ||
	       (a->bank && a->bank == b->bank && seat->place.variant == other->place.variant &&
		a->extra != b->extra) ||
	       (a->unit && a->unit == b->unit && on_odd_escr(here) == on_odd_escr(there) &&
		a->select != b->select);
}

/* Whether seat @i of @answer keeps to what was @asked, and goes with the seats before it. */
static bool is_legal(const struct bpmu_seat *asked, const struct bpmu_seat *answer, unsigned int i)
{
	const struct bpmu_need *need = asked[i].need;
	struct bpmu_place place = answer[i].place;

	if (place.counter >= 64 || !(asked[i].counters >> place.counter & 1))
		return false;
	if (need->bank && !(need->ways >> place.variant & 1))
		return false;
	if (asked[i].place.counter != BAREPMU_NO_COUNTER &&
	    (place.counter != asked[i].place.counter ||
	     (need->bank && place.variant != asked[i].place.variant)))
		return false;
	if (need->flags & BPMU_NEED_CASCADE &&
	    !(i && starts(answer[i - 1].place.counter, place.counter)))
		return false;
	for (unsigned int j = 0; j < i; j++)
		if (suffers(&answer[i], &answer[j]) || suffers(&answer[j], &answer[i]))
			return false;
	return true;
}

static bool brute_force(const struct puzzle *puzzle, struct bpmu_seat *answer, unsigned int i)
{
	if (i == puzzle->nr)
		return true;
	answer[i] = puzzle->seats[i];
	for (u64 rest = answer[i].counters; rest; rest &= rest - 1) {
		for (u8 way = 0; way <= !!answer[i].need->bank; way++) {
			answer[i].place = (struct bpmu_place){ __builtin_ctzll(rest), way };
			if (is_legal(puzzle->seats, answer, i) &&
			    brute_force(puzzle, answer, i + 1))
				return true;
		}
	}
	return false;
}

static void invent_intel(struct bpmu_need *need)
{
	need->counters = some_of(0x1f);
	need->scarce = pick(32);
	if (!pick(4)) {
		need->counters = (pick(2) ? need->counters : 0) | 1ULL << (32 + pick(3));
	} else if (!pick(3)) {
		need->bank = pick(4) ? BPMU_BANK_OFFCORE : BPMU_BANK_FRONTEND;
		need->ways = need->bank == BPMU_BANK_OFFCORE ? some_of(3) : 1;
		need->way = need->ways == 3 ? pick(2) : need->ways == 2;
		need->extra = pick(3);
	} else if (!pick(8)) {
		need->traits = pick(3) ? BPMU_TRAIT_TAKEN_ALONE : BPMU_TRAIT_PMU_ALONE;
	}
}

static void invent_amd(struct bpmu_need *need)
{
	need->traits = pick(4) ? 0 : BPMU_TRAIT_PAIR;
	need->counters = some_of(need->traits ? 0x15 : 0x3f);
}

static void invent_p4(struct bpmu_need *need)
{
	need->block = pick(3) ? 3 : 1;
	need->counters = some_of(need->block == 3 ? 0x3f000 : 0xf0);
	need->unit = need->block == 3 ? BAREPMU_P4_CRU01 + pick(2) : BAREPMU_P4_MS + pick(2);
	need->select = pick(3);
	need->flags = pick(8) ? 0 : BPMU_NEED_CASCADE;
}

static void invent(struct puzzle *puzzle, void (*invent_need)(struct bpmu_need *))
{
	*puzzle = (struct puzzle){ .nr = 1 + pick(MAX_SEATS) };
	for (unsigned int i = 0; i < puzzle->nr; i++) {
		struct bpmu_need *need = &puzzle->needs[i];
		struct bpmu_seat *seat = &puzzle->seats[i];

		invent_need(need);
		*seat = (struct bpmu_seat){ need, need->counters, { BAREPMU_NO_COUNTER, 0 } };
		if (!pick(6))
			seat->counters = some_of(need->counters);
		if (!pick(8))
			seat->place = (struct bpmu_place){ __builtin_ctzll(some_of(seat->counters)),
							   need->way };
	}
}

static void compare(struct __test_metadata *_metadata, void (*invent_need)(struct bpmu_need *))
{
	unsigned int solved = 0;

	for (unsigned int round = 0; round < ROUNDS; round++) {
		struct bpmu_seat answer[MAX_SEATS];
		struct bpmu_fault fault = {};
		struct puzzle puzzle;
		bool possible;

		invent(&puzzle, invent_need);
		possible = brute_force(&puzzle, answer, 0);
		memcpy(answer, puzzle.seats, sizeof(answer));
		ASSERT_EQ(possible, bpmu_assign(answer, puzzle.nr, &fault))
		TH_LOG("round %u", round);

		if (!possible) {
			ASSERT_EQ(0, memcmp(answer, puzzle.seats, sizeof(answer)));
			ASSERT_NE(BAREPMU_REASON_NONE, fault.reason);
			ASSERT_NE(0, fault.seats);
			ASSERT_EQ(0, fault.seats >> puzzle.nr);
			continue;
		}
		for (unsigned int i = 0; i < puzzle.nr; i++)
			ASSERT_TRUE(is_legal(puzzle.seats, answer, i));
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
	static const struct bpmu_need needs[] = { { .counters = 0x3 },
						  { .counters = 0xf },
						  { .counters = 0x1 },
						  { .counters = 0x2 } };
	struct bpmu_seat seats[ARRAY_SIZE(needs)];
	struct bpmu_fault fault;

	for (unsigned int i = 0; i < ARRAY_SIZE(needs); i++)
		seats[i] = (struct bpmu_seat){ &needs[i], ~0ULL, { BAREPMU_NO_COUNTER, 0 } };
	ASSERT_FALSE(bpmu_assign(seats, ARRAY_SIZE(needs), &fault));
	EXPECT_EQ(BAREPMU_REASON_NO_COUNTER, fault.reason);
	EXPECT_EQ(0xd, fault.seats);
	EXPECT_EQ(0x3, fault.value);
}

TEST_HARNESS_MAIN
