/* SPDX-License-Identifier: GPL-2.0 */
/* The Pentium 4's registers. */
#ifndef SELFTESTS_EMULATOR_NETBURST_H
#define SELFTESTS_EMULATOR_NETBURST_H

#define COUNTER(n) (0x300 + (n))
#define CCCR(n) (0x360 + (n))
#define CRU_ESCR(n) ((n) < 2 ? 0x3b8 + (n) : 0x3ca + (n))

#define THREAD1_USER 0x1
#define THREAD0_USER 0x4
#define ESCR(event, mask) ((event) << 25 | (mask) << 9 | THREAD0_USER)
#define INSTR_RETIRED ESCR(2, 1)

/* An enabled CCCR. */
#define RUN(select) (0x31000 | (select) << 13)

#endif /* SELFTESTS_EMULATOR_NETBURST_H */
