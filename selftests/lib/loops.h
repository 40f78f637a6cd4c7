/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose length in instructions and branches is known exactly, whatever the compiler does. */
#ifndef SELFTESTS_LOOPS_H
#define SELFTESTS_LOOPS_H

#include <linux/barepmu.h>
#include <stdint.h>
#include <sys/syscall.h>

/* The workloads static_loop and static_threads, from the first instruction to the last. */
#define STATIC_LOOP_INSTRUCTIONS 1000000 /* for each word of its command line */
#define STATIC_THREADS 4
#define STATIC_THREAD_INSTRUCTIONS 1000000 /* in each of them */

/* Retires @instructions, an even number above 0. Half of them are branches. */
static inline void spin(unsigned long instructions)
{
	unsigned long turns = instructions / 2;

	asm volatile("1: dec %0\n\tjnz 1b" : "+r"(turns) : : "cc", "memory");
}

static inline uint64_t rdpmc(uint32_t selector)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(selector) : "memory");
	return (uint64_t)high << 32 | low;
}

#ifdef __x86_64__
/* What counted_spin() retires in user mode besides the loop, the second syscall included. */
#define COUNTED_SPIN_EXTRA 4

/* Spins between the ioctls @request and @stop. Returns 0 if both did. */
static inline long spin_between(int fd, unsigned long request, unsigned int stop,
				unsigned long instructions)
{
	unsigned long turns = instructions / 2;
	long result = SYS_ioctl, started;

	asm volatile("syscall\n\t"
		     "mov %%rax, %[started]\n\t"
		     "1: dec %[turns]\n\t"
		     "jnz 1b\n\t"
		     "mov %[ioctl], %%eax\n\t"
		     "mov %[stop], %%esi\n\t"
		     "syscall"
		     : "+&a"(result), "+&S"(request), [turns] "+&r"(turns), [started] "=&r"(started)
		     : "D"((long)fd), "d"(0L), [ioctl] "i"(SYS_ioctl), [stop] "r"(stop)
		     : "rcx", "r11", "cc", "memory");
	return started ?: result;
}

static inline long counted_spin(int fd, unsigned long instructions)
{
	return spin_between(fd, BAREPMU_IOC_START, BAREPMU_IOC_STOP, instructions);
}

/* What bare_spin() retires between its two readings besides the loop. */
#define BARE_SPIN_EXTRA 3

/* The difference of two bare rdpmc around a loop, modulo 2^@width. */
static inline uint64_t bare_spin(uint32_t selector, unsigned int width, unsigned long instructions)
{
	uint32_t low0, high0, low1, high1;
	unsigned long turns = instructions / 2;

	asm volatile("rdpmc\n\t"
		     "mov %%eax, %[low]\n\t"
		     "mov %%edx, %[high]\n\t"
		     "1: dec %[turns]\n\t"
		     "jnz 1b\n\t"
		     "rdpmc"
		     : "=&a"(low1),
		       "=&d"(high1), [low] "=&r"(low0), [high] "=&r"(high0), [turns] "+&r"(turns)
		     : "c"(selector)
		     : "cc", "memory");
	return (((uint64_t)high1 << 32 | low1) - ((uint64_t)high0 << 32 | low0)) &
	       (~0ULL >> (64 - width));
}

/* What launch()'s child retires before the new program's first instruction. */
#define LAUNCH_EXTRA 4

/* Starts @program by the system call @how, which is fork or vfork. */
static inline long launch(long how, const char *program)
{
	const char *argv[2] = { program };

	asm volatile("syscall\n\t"
		     "test %%eax, %%eax\n\t"
		     "jnz 1f\n\t"
		     "mov %[execve], %%eax\n\t"
		     "syscall\n\t"
		     "ud2\n"
		     "1:"
		     : "+a"(how)
		     : "D"(program), "S"(argv), "d"(argv + 1), [execve] "i"(SYS_execve)
		     : "rcx", "r11", "cc", "memory");
	return how;
}
#endif

#endif /* SELFTESTS_LOOPS_H */
