// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds the tally to the counters, and decides when translated code must next stop for that.
 *
 * An ordinary overflow is noticed when the next block starts, and its interrupt is taken when that
 * block ends: this is the skid. As a precise overflow nears, blocks are cut short so that the
 * instruction that causes it runs alone.
 */
#include "qemu/osdep.h"

#include "pmu.h"

#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "qemu/error-report.h"

static uint64_t total_insns(const struct pmu *pmu)
{
	return pmu->insns[0] + pmu->insns[1];
}

static uint64_t multiplier(const struct setting *setting)
{
	return setting->unscaled ? 1 : MAX(faults.rate, 1);
}

/* How many events the counter can take without wrapping. */
static uint64_t headroom(const struct counter *counter)
{
	return MAKE_64BIT_MASK(0, counter->setting.width) - counter->value;
}

/* Makes the CPU call helper_lab_limit() before its next block. */
static void expire_limits(struct pmu *pmu)
{
	struct tally *tally = tally_of(pmu->env);

	for (int context = 0; context < CONTEXTS; context++)
		qatomic_set(&tally->limit[context], (uint16_t)pmu->seen[context]);
}

void pmu_raise(struct pmu *pmu, enum line line)
{
	if (!pmu->due[line])
		pmu->due[line] = total_insns(pmu) + faults.late_nmi;
	expire_limits(pmu);
}

static bool uses_stretches(const struct pmu *pmu)
{
	for (unsigned int thread = 0; thread < pmu->core->threads; thread++) {
		const struct pmu *owner = pmu->core->thread[thread];

		for_each_bit(i, owner->counting) {
			const struct setting *setting = &owner->counter[i].setting;

			if ((setting->contexts[pmu->thread] & BIT(CONTEXT_USER)) &&
			    rate_needs_stretch(&setting->rate))
				return true;
		}
	}
	return false;
}

void pmu_configure(struct core *core)
{
	for (unsigned int thread = 0; thread < core->threads; thread++) {
		struct pmu *pmu = core->thread[thread];

		for (int i = 0; i < COUNTERS; i++)
			pmu->counter[i].setting = (struct setting){ .width = pmu->chip->width };
		pmu->counting = 0;
		if (!pmu->chip->family || faults.dead)
			continue;

		pmu->chip->family->configure(pmu);
		for (int i = 0; i < COUNTERS; i++) {
			const struct setting *setting = &pmu->counter[i].setting;

			if (setting->contexts[0] | setting->contexts[1])
				pmu->counting |= BIT_ULL(i);
		}
		kvm_schedule(pmu);
	}
	for (unsigned int thread = 0; thread < core->threads; thread++) {
		core->thread[thread]->uses_stretches = uses_stretches(core->thread[thread]);
		expire_limits(core->thread[thread]);
	}
}

static void report_misuse(struct pmu *pmu, struct counter *counter, unsigned int index)
{
	const struct setting *setting = &counter->setting;

	if (!setting->misuse || setting->misuse == counter->reported)
		return;
	counter->reported = setting->misuse;
	violation(pmu, "%s (%scounter %u, event %#" PRIx64 ")", setting->misuse,
		  index >= FIXED_BASE ? "fixed " : "", index % FIXED_BASE, setting->code);
}

/* Adds what @source retired to one counter of @owner. Returns whether any setting changes. */
static bool feed_counter(struct pmu *owner, unsigned int index, struct pmu *source,
			 unsigned int context, uint64_t retired)
{
	struct counter *counter = &owner->counter[index];
	const struct setting *setting = &counter->setting;
	uint64_t events;
	bool wraps;

	report_misuse(source, counter, index);
	events = stretch_events(&source->stretch[context], &setting->rate, retired) *
		 multiplier(setting);

	wraps = events > headroom(counter);
	counter->value = extract64(counter->value + events, 0, setting->width);
	return wraps && owner->chip->family->overflow(owner, index);
}

static void feed(struct pmu *source, unsigned int context, uint64_t retired)
{
	struct core *core = source->core;
	bool changed = false;

	for (unsigned int thread = 0; thread < core->threads; thread++) {
		struct pmu *owner = core->thread[thread];

		for_each_bit(i, owner->counting) {
			if (owner->counter[i].setting.contexts[source->thread] & BIT(context))
				changed |= feed_counter(owner, i, source, context, retired);
		}
	}
	stretch_extend(&source->stretch[context], retired);
	if (changed)
		pmu_configure(core);
}

static void catch_up(struct pmu *pmu)
{
	for (int context = 0; context < CONTEXTS; context++) {
		uint64_t now = qatomic_read(&tally_of(pmu->env)->retired[context]);
		uint64_t retired = now - pmu->seen[context];

		if (!retired)
			continue;
		pmu->seen[context] = now;
		pmu->insns[context & CONTEXT_USER] += (uint16_t)retired;
		feed(pmu, context, retired);
	}
}

static void capture(struct pmu *pmu)
{
	const struct tally *tally = tally_of(pmu->env);
	struct retirement insn = { .ip = pmu->env->eip };
	uint64_t counters = pmu->captures;

	if (!counters)
		return;
	if (pmu->stepping)
		insn = (struct retirement){ pmu->step_ip, tally->address, tally->access };
	pmu->captures = 0;
	pmu->chip->family->capture(pmu, counters, &insn);
}

/*
 * Gives user mode the stretch of the thread that runs there. While stretches are in use,
 * set_limits() brings the CPU here before its first block after each change of mode.
 */
static void follow_thread(struct pmu *pmu)
{
	bool user = pmu->uses_stretches && context_of(pmu->env->hflags) == CONTEXT_USER;

	if (user && !pmu->stretch_resumed)
		stretch_resume(&pmu->stretch[CONTEXT_USER], pmu->env);
	pmu->stretch_resumed = user;
}

/* In user mode, makes what is counted from here on independent of what ran before. */
void pmu_end_stretch(struct pmu *pmu)
{
	if (pmu->stretch_resumed)
		pmu->stretch[CONTEXT_USER] = (struct stretch){};
}

/* Locks the core and brings its counters up to date. Call only between instructions. */
struct pmu *pmu_enter(CPUX86State *env)
{
	struct pmu *pmu = tally_of(env)->pmu;

	if (!pmu) {
		error_report("no lab-pmu device: take the arguments from tools/lab/emulator/args");
		exit(EXIT_FAILURE);
	}
	qemu_mutex_lock(&pmu->core->lock);
	for (unsigned int thread = 0; thread < pmu->core->threads; thread++)
		catch_up(pmu->core->thread[thread]);
	follow_thread(pmu);
	capture(pmu);
	return pmu;
}

/* How many instructions can retire in @context before an overflow that somebody waits for. */
static uint64_t safe_insns(const struct pmu *pmu, unsigned int context, bool precise_only)
{
	uint64_t insns = UINT64_MAX;

	for (unsigned int thread = 0; thread < pmu->core->threads; thread++) {
		const struct pmu *owner = pmu->core->thread[thread];

		for_each_bit(i, owner->counting) {
			const struct setting *setting = &owner->counter[i].setting;
			uint64_t events;

			if (!(setting->contexts[pmu->thread] & BIT(context)))
				continue;
			if (!setting->precise && (precise_only || !setting->interrupts))
				continue;
			events = headroom(&owner->counter[i]) / multiplier(setting);
			insns = MIN(insns, stretch_safe_insns(&pmu->stretch[context],
							      &setting->rate, events));
		}
	}
	return insns;
}

static void set_limits(struct pmu *pmu)
{
	unsigned int current = context_of(pmu->env->hflags);
	struct tally *tally = tally_of(pmu->env);

	for (unsigned int context = 0; context < CONTEXTS; context++) {
		uint64_t insns = pmu->stepping ? 0 : safe_insns(pmu, context, false);

		for (int line = 0; line < LINES; line++) {
			if (pmu->due[line])
				insns = MIN(insns, pmu->due[line] - total_insns(pmu));
		}
		/*
		 * Contexts draw on the same headroom, so once it is scarce the model looks again on
		 * entry to another. It also does so to follow threads.
		 */
		if (context != current && (insns < CONTEXTS * TALLY_HORIZON || pmu->uses_stretches))
			insns = 0;
		qatomic_set(&tally->limit[context],
			    (uint16_t)(pmu->seen[context] + MIN(insns, TALLY_HORIZON)));
	}
}

/* Unlocks the core and delivers the interrupts that are due. */
void pmu_leave(struct pmu *pmu)
{
	const struct family *family = pmu->chip->family;
	unsigned int lines = 0;

	if (family && family->asserted && family->asserted(pmu) &&
	    !apic_line_masked(pmu, LINE_COUNTERS))
		pmu_raise(pmu, LINE_COUNTERS);
	for (int line = 0; line < LINES; line++) {
		if (pmu->due[line] && pmu->due[line] <= total_insns(pmu)) {
			pmu->due[line] = 0;
			lines |= BIT(line);
		}
	}
	set_limits(pmu);
	qemu_mutex_unlock(&pmu->core->lock);

	for_each_bit(line, lines)
		apic_deliver_line(pmu, line);
}

/* A block of @length instructions is about to run, and would pass the limit. */
void helper_lab_limit(CPUX86State *env, uint32_t length)
{
	struct pmu *pmu = pmu_enter(env);
	uint64_t safe = safe_insns(pmu, context_of(env->hflags), true);
	CPUState *cpu = env_cpu(env);

	pmu->stepping = length == 1 && !safe;
	if (pmu->stepping) {
		pmu->step_ip = env->eip;
		tally_of(env)->address = 0;
		tally_of(env)->access = 0;
	}
	pmu_leave(pmu);

	if (length > MAX(safe, 1)) {
		cpu->cflags_next_tb = (curr_cflags(cpu) & ~CF_COUNT_MASK) | MAX(safe, 1);
		cpu->exception_index = -1;
		cpu_loop_exit_restore(cpu, GETPC());
	}
}

/*
 * QEMU drops the translations of an address before it stores there, so another CPU can translate
 * the old byte again in between. Linux patches its text by way of int3, and dies of one that is
 * no longer in memory. Run what is there now instead.
 */
static void drop_stale_breakpoint(CPUX86State *env)
{
	CPUState *cpu = env_cpu(env);
	uint8_t opcode;

	if (cpu->exception_index != EXCP03_INT3 || !env->exception_is_int ||
	    env->exception_next_eip != env->eip + 1 ||
	    cpu_memory_rw_debug(cpu, env->segs[R_CS].base + env->eip, &opcode, 1, false) ||
	    opcode == 0xcc)
		return;
	tb_flush(cpu);
	cpu_loop_exit_noexc(cpu);
}

/* An interrupt or exception is about to replace the state that samples and stretches need. */
void lab_interrupt(CPUX86State *env, bool external)
{
	bool overcount = external && faults.interrupt_overcount;
	struct pmu *pmu = tally_of(env)->pmu;

	if (!external)
		drop_stale_breakpoint(env);
	if (!pmu->stepping && !overcount && !qatomic_read(&pmu->uses_stretches))
		return;
	pmu_enter(env);
	pmu->stepping = false;
	if (overcount) {
		feed(pmu, context_of(env->hflags), TALLY_ONE(TALLY_INSNS));
		capture(pmu);
	}
	/* An int instruction is a system call, and its thread comes back after it. */
	if (pmu->stretch_resumed && (external || !env->exception_is_int))
		stretch_suspend(&pmu->stretch[CONTEXT_USER], env);
	pmu->stretch_resumed = false;
	pmu_leave(pmu);
}
