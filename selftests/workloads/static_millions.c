// SPDX-License-Identifier: GPL-2.0
/*
 * Retires as many millions of instructions as its argument, one digit from 1 to 9, says. So a shell
 * does the same work to start it, whatever its length.
 */
static void __attribute__((naked, used)) program(void)
{
	asm(".globl _start\n"
	    "_start:\n"
	    "	mov 16(%rsp), %rcx\n"
	    "	movzbl (%rcx), %ecx\n"
	    "	sub $'0', %ecx\n"
	    "	imul $500000, %ecx, %ecx\n"
	    "	sub $4, %ecx\n"
	    "1:	dec %ecx\n"
	    "	jnz 1b\n"
	    "	mov $231, %eax\n" /* exit_group */
	    "	xor %edi, %edi\n"
	    "	syscall\n");
}
