// SPDX-License-Identifier: GPL-2.0
/*
 * Makes translated code keep the tally.
 *
 * A block adds all that it retired in one go, as it exits. QEMU abandons a block half-way only
 * where it can name the current instruction: it has either stored the instruction pointer, or
 * looks it up in the block's unwind data. The tally so far travels both ways with it.
 */
#include "qemu/osdep.h"

#include "tally.h"

#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/translator.h"
#include "tcg/tcg-op.h"

/* Needs the prototypes above. */
#include "exec/helper-gen.h"

#define TALLY_OFFSET(member) (offsetof(CPUX86State, lab_tally) + offsetof(struct tally, member))

enum insn_class {
	INSN_NONE, /* between two instructions */
	INSN_PLAIN,
	INSN_BRANCH,
	INSN_STRING, /* with a rep prefix, it jumps to itself until it is done */
	INSN_FLDCW,
	INSN_WAIT, /* retires by leaving the CPU loop */
	INSN_TRAP, /* a branch that does the same */
};

static bool is_prefix(const struct lab_block *block, uint8_t byte)
{
	switch (byte) {
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x64 ... 0x67:
	case 0xf0:
	case 0xf2:
	case 0xf3:
		return true;
	case 0x40 ... 0x4f:
		return block->base->tb->flags & HF_CS64_MASK;
	default:
		return false;
	}
}

static enum insn_class classify_two_byte(uint8_t opcode)
{
	switch (opcode) {
	case 0x05: /* syscall */
	case 0x07: /* sysret */
	case 0x34: /* sysenter */
	case 0x35: /* sysexit */
	case 0x80 ... 0x8f: /* jcc */
		return INSN_BRANCH;
	default:
		return INSN_PLAIN;
	}
}

/* Looks only at bytes that QEMU's decoder has fetched, so it cannot fault. */
static enum insn_class classify(const struct lab_block *block, target_ulong end)
{
	bool kernel = !(block->context & CONTEXT_USER);
	target_ulong pc = block->base->pc_next;
	uint8_t opcode, next, reg;

	do {
		if (pc == end)
			return INSN_NONE;
		opcode = translator_ldub(block->env, block->base, pc++);
	} while (is_prefix(block, opcode));
	next = pc == end ? 0 : translator_ldub(block->env, block->base, pc++);
	reg = extract32(next, 3, 3);

	switch (opcode) {
	case 0x0f:
		if (next == 0x01 && pc != end && kernel &&
		    (block->base->tb->flags & HF_SVME_MASK) &&
		    translator_ldub(block->env, block->base, pc) == 0xd8)
			return INSN_WAIT; /* vmrun */
		return classify_two_byte(next);
	case 0x70 ... 0x7f: /* jcc */
	case 0x9a: /* far call */
	case 0xc2 ... 0xc3: /* ret */
	case 0xca ... 0xcb: /* far ret */
	case 0xcf: /* iret */
	case 0xe0 ... 0xe3: /* loop, jrcxz */
	case 0xe8 ... 0xeb: /* call, jmp */
		return INSN_BRANCH;
	case 0xff: /* indirect call, jmp */
		return reg >= 2 && reg <= 5 ? INSN_BRANCH : INSN_PLAIN;
	case 0x6c ... 0x6f:
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
		return INSN_STRING;
	case 0xd9:
		return reg == 5 && next < 0xc0 ? INSN_FLDCW : INSN_PLAIN;
	case 0x90: /* pause; a plain nop never leaves */
		return INSN_WAIT;
	case 0xf4: /* hlt */
		return kernel ? INSN_WAIT : INSN_PLAIN;
	case 0xcc ... 0xcd: /* int */
		return INSN_TRAP;
	default:
		return INSN_PLAIN;
	}
}

/* The block's tally with the current instruction retired. */
static uint64_t retire(const struct lab_block *block, enum insn_class class)
{
	uint64_t retired = block->retired;

	if (class == INSN_NONE)
		return retired;
	if (class == INSN_BRANCH || class == INSN_TRAP)
		retired += TALLY_ONE(TALLY_BRANCHES);
	if (class == INSN_FLDCW)
		retired += TALLY_ONE(TALLY_FLDCW);
	if (block->loads)
		retired += TALLY_ONE(TALLY_LOADS);
	return retired + TALLY_ONE(TALLY_INSNS);
}

static void gen_store_partial(struct lab_block *block, uint64_t retired)
{
	tcg_gen_st_i64(tcg_constant_i64(retired), cpu_env, TALLY_OFFSET(partial[block->context]));
}

void lab_gen_block_start(struct lab_block *block, DisasContextBase *base, CPUState *cpu)
{
	TCGv_i32 room = tcg_temp_new_i32(), done = tcg_temp_new_i32();
	TCGLabel *within = gen_new_label();

	*block = (struct lab_block){
		.base = base,
		.env = cpu->env_ptr,
		.context = context_of(base->tb->flags),
	};

	tcg_gen_ld16u_i32(room, cpu_env, TALLY_OFFSET(limit[block->context]));
	tcg_gen_ld_i32(done, cpu_env, TALLY_OFFSET(retired[block->context]));
	tcg_gen_sub_i32(room, room, done);
	tcg_gen_ext16s_i32(room, room);
	tcg_gen_brcond_i32(TCG_COND_GE, room, tcg_constant_i32(0), within);
	block->limit_check = tcg_last_op();
	tcg_gen_mov_i32(done, tcg_constant_i32(0));
	gen_helper_lab_limit(cpu_env, done);
	gen_set_label(within);

	tcg_temp_free_i32(room);
	tcg_temp_free_i32(done);
}

/* Gives the block's length to the comparison, and to the move that follows it. */
void lab_gen_block_end(struct lab_block *block)
{
	TCGArg length = tcgv_i32_arg(tcg_constant_i32(block->base->num_insns));

	tcg_set_insn_param(block->limit_check, 1, length);
	tcg_set_insn_param(QTAILQ_NEXT(block->limit_check, link), 1, length);
}

/* A precise sample's instruction gets a block of its own, so only first instructions record. */
void lab_gen_access(struct lab_block *block, TCGv_i64 address, enum lab_access access)
{
	if (access == LAB_LOAD)
		block->loads = true;
	if (block->base->num_insns > 1)
		return;
	tcg_gen_st_i64(address, cpu_env, TALLY_OFFSET(address));
	tcg_gen_st_i32(tcg_constant_i32(access | (block->loads ? LAB_LOAD : 0)), cpu_env,
		       TALLY_OFFSET(access));
}

void lab_gen_may_leave(struct lab_block *block, target_ulong end)
{
	enum insn_class class = classify(block, end);
	bool retires = class == INSN_WAIT || class == INSN_TRAP;
	uint64_t retired = retires ? retire(block, class) : block->retired;

	if (!retired)
		return;
	gen_store_partial(block, retired);
	block->partial_stored = true;
}

void lab_gen_exit(struct lab_block *block, target_ulong end, bool jumps)
{
	enum insn_class class = classify(block, end);
	uint64_t retired = class == INSN_STRING && jumps ? block->retired : retire(block, class);
	TCGv_i64 sum;

	if (block->partial_stored)
		gen_store_partial(block, 0);
	if (!retired)
		return;
	sum = tcg_temp_new_i64();
	tcg_gen_ld_i64(sum, cpu_env, TALLY_OFFSET(retired[block->context]));
	tcg_gen_addi_i64(sum, sum, retired);
	tcg_gen_st_i64(sum, cpu_env, TALLY_OFFSET(retired[block->context]));
	tcg_temp_free_i64(sum);
}

void lab_gen_insn_end(struct lab_block *block, target_ulong end)
{
	block->retired = retire(block, classify(block, end));
	block->loads = false;
}

void lab_block_unwound(CPUX86State *env, const TranslationBlock *tb, uint64_t retired)
{
	tally_of(env)->partial[context_of(tb->flags)] = retired;
}

void lab_block_left(CPUX86State *env)
{
	struct tally *tally = tally_of(env);

	for (int context = 0; context < CONTEXTS; context++) {
		qatomic_set(&tally->retired[context],
			    tally->retired[context] + tally->partial[context]);
		tally->partial[context] = 0;
	}
}
