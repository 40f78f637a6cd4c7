/* SPDX-License-Identifier: GPL-2.0 */
/* See code.h. */
#include <asm/unistd.h>

	.section .note.GNU-stack, "", @progbits
	.text
	.globl	top, in_top, in_middle, leaf_loop, leaf_end, spin_on_frame
	.globl	spin_on_registers, registers_loop, registers_end, spin_on_stack
	.globl	call_kernel, call_kernel_end, loop, counted_loop, loop_places, named_functions

top:
	push	%rbp
	mov	%rsp, %rbp
	call	middle
in_top:
	pop	%rbp
	ret

middle:
	push	%rbp
	mov	%rsp, %rbp
	call	leaf
in_middle:
	pop	%rbp
	ret

leaf:
	push	%rbp
	mov	%rsp, %rbp
leaf_loop:
	dec	%rdi
	jnz	leaf_loop
leaf_end:
	pop	%rbp
	ret

spin_on_frame:
	push	%rbp
	mov	%rsi, %rbp
	jmp	leaf_loop

spin_on_registers:
	.irp	register, rbx, rbp, r12, r13, r14, r15
	push	%\register
	.endr
	number = 0
	.irp	register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	.if	number != 4 && number != 7
	movabs	$0x0101010101010101 * (number + 1), %\register
	.endif
	number = number + 1
	.endr
registers_loop:
	dec	%rdi
	jnz	registers_loop
registers_end:
	.irp	register, r15, r14, r13, r12, rbp, rbx
	pop	%\register
	.endr
	ret

spin_on_stack:
	xchg	%rsi, %rsp
1:	dec	%rdi
	jnz	1b
	mov	%rsi, %rsp
	ret

call_kernel:
1:	mov	$__NR_getppid, %eax
	syscall
	dec	%rdi
	jnz	1b
call_kernel_end:
	ret

	.pushsection .data.rel.ro
	.balign	8
loop_places:
	.popsection

.macro place instruction:vararg
0:	\instruction
	.pushsection .data.rel.ro
	.quad	0b
	.popsection
.endm

loop:
	mov	%rdi, %r8
	mov	%rsi, %r9
	jmp	1f
counted_loop:
	mov	%rdi, %r8
	mov	%rsi, %r9
	mov	%edx, %edi
	mov	%ecx, %esi
	xor	%edx, %edx
	mov	$__NR_ioctl, %eax
	syscall
1:	place	nop
	place	nop
	place	nop
	place	mov (%r9), %rax
	place	nop
	place	nop
	place	dec %r8
	place	jnz 1b
	ret

.macro function name
	.type	\name, @function
\name:	.skip	64, 0x90
	.size	\name, 64
.endm

named_functions:
	function hot
	function cold
	function caller
	function _ZN5shape4areaEi
	function _RNvC5shape4area
