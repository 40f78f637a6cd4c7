/* SPDX-License-Identifier: GPL-2.0 */
/* Code in which the address of every instruction is known. */
#ifndef SELFTESTS_CODE_H
#define SELFTESTS_CODE_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* top() calls middle() calls leaf(), each with a frame. A turn is two instructions. */
void top(unsigned long turns);
/* The same loop, with any value for a frame pointer. */
void spin_on_frame(unsigned long turns, const void *frame);
/* Where the calls return to, and the bounds of the loop. */
extern const char in_top[], in_middle[], leaf_loop[], leaf_end[];

/* The same loop, after putting REGISTER_VALUE(n) in each register whose number n is not 4 or 7. */
void spin_on_registers(unsigned long turns);
extern const char registers_loop[], registers_end[];
#define REGISTER_VALUE(n) (0x0101010101010101ULL * ((n) + 1))

/* The same loop, with the stack pointer at @stack. */
void spin_on_stack(unsigned long turns, const void *stack);

/* A system call in every turn of four instructions. */
void call_kernel(unsigned long turns);
extern const char call_kernel_end[];

#define LOOP_LENGTH 8
#define LOOP_LOAD 3 /* the one that loads @word */

void loop(unsigned long turns, const uint64_t *word);
/* The same, straight after ioctl(@fd, @request, 0). */
void counted_loop(unsigned long turns, const uint64_t *word, int fd, unsigned int request);
extern const uint64_t loop_places[LOOP_LENGTH];

/* Functions of 64 bytes that never run: hot, cold, caller, a C++ name and a Rust name. */
extern const char named_functions[];

#pragma GCC visibility pop

#endif /* SELFTESTS_CODE_H */
