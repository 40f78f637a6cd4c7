// SPDX-License-Identifier: GPL-2.0
/*
 * A rate below one leaves a fraction of an event over. A driver can't save that fraction with the
 * counter. If it stayed on the CPU, each context switch would move it to another thread, and no
 * two runs would count alike.
 *
 * So in user mode the fraction belongs to a stretch, which is what one thread runs from one system
 * call or rdpmc to the next. Each stretch counts its total rounded down. When an interrupt or an
 * exception cuts into a stretch, the stretch is put aside under the thread's registers, and goes on
 * when any CPU returns to user mode with those registers.
 *
 * Interrupts make kernel mode differ from run to run anyway. It has one endless stretch on each
 * CPU, and so has each mode of an SVM guest.
 */
#include "qemu/osdep.h"

#include "stretch.h"

#include "qemu/bitops.h"
#include "qemu/crc32c.h"

/* These registers tell an interrupted thread from every other. */
struct thread_state {
	uint64_t cr3, ip, tls;
	uint64_t regs[CPU_NB_REGS];
};

struct suspended {
	struct thread_state state;
	struct stretch stretch;
};

static GMutex lock; /* It guards @suspended, and nests inside a core's lock. */
static GHashTable *suspended;

bool rate_needs_stretch(const struct rate *rate)
{
	for (int field = 0; field < TALLY_FIELDS; field++) {
		if (rate->per[field] % RATE_ONE)
			return true;
	}
	return rate->beats;
}

/* The billionths of an event that the stretch has gathered beyond its whole events. */
static int64_t fraction(const struct stretch *stretch, const struct rate *rate)
{
	int64_t sum = 0;

	for (int field = 0; field < TALLY_FIELDS; field++)
		sum += rate->per[field] % RATE_ONE * stretch->retired[field];
	return (sum % RATE_ONE + RATE_ONE) % RATE_ONE;
}

/* The number of beats among the first @insns instructions of a stretch. */
static int64_t beats_in(const struct rate *rate, uint64_t insns)
{
	return insns / RHYTHM_INSNS * ctpop16(rate->beats) +
	       ctpop16(rate->beats & (BIT(insns % RHYTHM_INSNS) - 1));
}

/* The events that the packed tally @retired adds to the stretch. */
uint64_t stretch_events(const struct stretch *stretch, const struct rate *rate, uint64_t retired)
{
	uint64_t before = stretch->retired[TALLY_INSNS], after = before + (uint16_t)retired;
	int64_t sum = fraction(stretch, rate);

	for (int field = 0; field < TALLY_FIELDS; field++)
		sum += rate->per[field] * (int64_t)extract64(retired, 16 * field, 16);
	return sum / RATE_ONE + rate->per_beat * (beats_in(rate, after) - beats_in(rate, before));
}

/* How many instructions, of whatever kind, are sure to add no more than @events. */
uint64_t stretch_safe_insns(const struct stretch *stretch, const struct rate *rate, uint64_t events)
{
	int64_t most = rate->beats && rate->per_beat > 0 ? RATE_ONE : 0;

	for (int field = 0; field < TALLY_FIELDS; field++)
		most += MAX(rate->per[field], 0);
	if (!most)
		return UINT64_MAX;
	return ((MIN(events, UINT32_MAX) + 1) * RATE_ONE - 1 - fraction(stretch, rate)) / most;
}

void stretch_extend(struct stretch *stretch, uint64_t retired)
{
	for (int field = 0; field < TALLY_FIELDS; field++) {
		stretch->retired[field] += extract64(retired, 16 * field, 16);
		stretch->retired[field] %= RATE_ONE;
	}
}

static struct thread_state state_of(const CPUX86State *env)
{
	struct thread_state state = { env->cr[3], env->eip, env->segs[R_FS].base };
	bool wide = env->hflags & HF_CS64_MASK;

	/* Outside 64-bit mode, only the low halves of the first eight registers are sure to last. */
	for (int i = 0; i < (wide ? CPU_NB_REGS : CPU_NB_REGS32); i++)
		state.regs[i] = wide ? env->regs[i] : (uint32_t)env->regs[i];
	return state;
}

static guint hash_state(gconstpointer state)
{
	return crc32c(~0U, state, sizeof(struct thread_state));
}

static gboolean same_state(gconstpointer a, gconstpointer b)
{
	return !memcmp(a, b, sizeof(struct thread_state));
}

static void __attribute__((constructor)) create_table(void)
{
	suspended = g_hash_table_new_full(hash_state, same_state, g_free, NULL);
}

/* Puts aside the stretch of the thread that is being interrupted. */
void stretch_suspend(const struct stretch *stretch, const CPUX86State *env)
{
	struct suspended *entry = g_new(struct suspended, 1);

	*entry = (struct suspended){ state_of(env), *stretch };
	g_mutex_lock(&lock);
	g_hash_table_add(suspended, entry);
	g_mutex_unlock(&lock);
}

/* Takes up the stretch of the thread that enters user mode, or begins one if it has none. */
void stretch_resume(struct stretch *stretch, const CPUX86State *env)
{
	struct thread_state state = state_of(env);
	const struct suspended *entry;

	g_mutex_lock(&lock);
	entry = g_hash_table_lookup(suspended, &state);
	*stretch = entry ? entry->stretch : (struct stretch){};
	g_hash_table_remove(suspended, &state);
	g_mutex_unlock(&lock);
}
