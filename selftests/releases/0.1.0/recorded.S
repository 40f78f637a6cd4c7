/* SPDX-License-Identifier: GPL-2.0 */
/* The program in perf.data. Its two loops take 600,000 and 200,000 instructions. */
	.section .note.GNU-stack, "", @progbits
	.text

.macro loop name, turns
	.type	\name, @function
\name:	push	%rbp
	mov	%rsp, %rbp
	mov	$\turns, %ecx
1:	dec	%ecx
	jnz	1b
	pop	%rbp
	ret
	.size	\name, . - \name
.endm

	loop	long_loop, 300000
	loop	short_loop, 100000

	.globl	_start
	.type	_start, @function
_start:	xor	%ebp, %ebp
	call	long_loop
	call	short_loop
	mov	$60, %eax
	xor	%edi, %edi
	syscall
	.size	_start, . - _start
