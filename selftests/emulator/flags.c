// SPDX-License-Identifier: GPL-2.0
/*
 * A wide compare-and-exchange changes no flag but zero. Linux's allocator uses one, and stray bits
 * in EFLAGS would crash the guest at its next interrupt.
 */
#include "harness.h"

/* Interrupts enabled, zero, parity, and the bit that is always set. */
#define FLAGS_WHEN_EQUAL 0x246

/*
 * QEMU works flags out on demand from the last operation and its operands. After popfq the operand
 * is the flags themselves, so a compare that it forgets to note leaves 0x12345cd5 in their place.
 */
#define FLAGS_AFTER(instruction)                                                  \
	({                                                                        \
		uint64_t words[2] __attribute__((aligned(16))) = { 0 };           \
		uint64_t flags = 0x12345cd5, low = 0, high = 0;                   \
		asm volatile("lea -128(%%rsp), %%rsp; pushfq; popfq;"             \
			     "cmp %[flags], %[flags];" instruction " (%[words]);" \
			     "pushfq; pop %[flags]; lea 128(%%rsp), %%rsp"        \
			     : [flags] "+&S"(flags), "+&a"(low), "+&d"(high)      \
			     : [words] "D"(words)                                 \
			     : "cc", "memory");                                   \
		flags;                                                            \
	})

TEST(cmpxchg8b_changes_no_flag_but_zero)
{
	EXPECT_EQ(FLAGS_WHEN_EQUAL, FLAGS_AFTER("cmpxchg8b"));
	EXPECT_EQ(FLAGS_WHEN_EQUAL, FLAGS_AFTER("lock cmpxchg8b"));
}

TEST(cmpxchg16b_changes_no_flag_but_zero)
{
	EXPECT_EQ(FLAGS_WHEN_EQUAL, FLAGS_AFTER("cmpxchg16b"));
	EXPECT_EQ(FLAGS_WHEN_EQUAL, FLAGS_AFTER("lock cmpxchg16b"));
}

TEST_HARNESS_MAIN
