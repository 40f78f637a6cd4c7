/* SPDX-License-Identifier: GPL-2.0 */
/* The top() of code.h, for 32-bit programs. */
	.globl top, in_top, in_middle, leaf_loop, leaf_end

top:	mov 4(%esp), %eax
	call middle
in_top:	ret

middle:	push %ebp
	mov %esp, %ebp
	call leaf
in_middle:
	pop %ebp
	ret

leaf:	push %ebp
	mov %esp, %ebp
leaf_loop:
	dec %eax
	jnz leaf_loop
leaf_end:
	pop %ebp
	ret

	.section .note.GNU-stack, "", @progbits
