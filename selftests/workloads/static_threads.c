// SPDX-License-Identifier: GPL-2.0
/*
 * Four threads, the first included, that each retire exactly 1,000,000 instructions. None uses a
 * stack or waits for another: the process ends with the last of them.
 */

/* The entry point is a label of its own, past whatever the compiler puts first. */
static void __attribute__((naked, used)) program(void)
{
	asm(".globl _start\n"
	    "_start:\n"
	    "	mov $3, %ebx\n"
	    "1:	mov $56, %eax\n" /* clone */
	    "	mov $0x10f00, %edi\n" /* CLONE_THREAD, VM, FS, FILES and SIGHAND */
	    "	xor %esi, %esi\n"
	    "	syscall\n"
	    "	test %eax, %eax\n"
	    "	jz 2f\n"
	    "	js 4f\n"
	    "	dec %ebx\n"
	    "	jnz 1b\n"
	    "	nop\n"
	    "	mov $499983, %ecx\n" /* 31 instructions before the loop, and 3 after it */
	    "	jmp 3f\n"
	    "2:	mov $499997, %ecx\n" /* 3 and 3 */
	    "3:	dec %ecx\n"
	    "	jnz 3b\n"
	    "	mov $60, %eax\n" /* exit */
	    "	xor %edi, %edi\n"
	    "	syscall\n"
	    "4:	mov $231, %eax\n" /* exit_group */
	    "	mov $1, %edi\n"
	    "	syscall\n");
}
