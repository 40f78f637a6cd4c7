/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The kernel's basic vocabulary, for source that is also compiled in user space. */
#ifndef BAREPMU_PORTABLE_H
#define BAREPMU_PORTABLE_H

#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>

#define u8 __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64

#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define GENMASK_ULL(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define hweight16(word) __builtin_popcount(word)
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#endif

#endif /* BAREPMU_PORTABLE_H */
