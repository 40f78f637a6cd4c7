// SPDX-License-Identifier: GPL-2.0
/*
 * Retires exactly 1,000,000 instructions for each word of its command line, its own name included.
 * That counts the exit system call. The loop's branches are 3 fewer than half of them.
 */

/* The entry point is a label of its own, past whatever the compiler puts first. */
static void __attribute__((naked, used)) program(void)
{
	asm(".globl _start\n"
	    "_start:\n"
	    "	mov (%rsp), %rcx\n"
	    "	imul $500000, %rcx, %rcx\n"
	    "	sub $3, %rcx\n"
	    "1:	dec %rcx\n"
	    "	jnz 1b\n"
	    "	mov $231, %eax\n" /* exit_group */
	    "	xor %edi, %edi\n"
	    "	syscall\n");
}
