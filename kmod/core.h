/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set is what one open file asked for. A target is a thread or a CPU. A context is one set's
 * counts on one target. docs/architecture.md has the lifetime and locking rules in one place.
 *
 * "Holding" a target means having it to oneself: either it is loaded on this CPU and interrupts
 * are off, or it is loaded nowhere and its lock is taken.
 */
#ifndef BAREPMU_CORE_H
#define BAREPMU_CORE_H

#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/refcount.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/static_call.h>
#include <linux/user-return-notifier.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "pmu/pmu.h"

#define BPMU_MAX_SETS_PER_THREAD 16
#define BPMU_MAX_SETS_PER_USER 1024
#define BPMU_MAX_PAGES_PER_USER 8192
#define BPMU_MAX_RING_PAGES 16384
#define BPMU_MAX_KEPT_THREADS 65536
#define BPMU_MAX_KEPT_BYTES_PER_USER SZ_128M

#define BPMU_SLOW_TICK (100 * NSEC_PER_MSEC) /* re-bases counters */
#define BPMU_FAST_TICK (4 * NSEC_PER_MSEC) /* also rotates groups and meters samples */
#define BPMU_NO_TICK U32_MAX

#define BPMU_MIN_PERIOD 100
#define BPMU_MAX_PERIOD BIT_ULL(48)
#define BPMU_MAX_PRELOAD S32_MAX /* a longer period is covered in several steps */
#define BPMU_SAMPLES_PER_TICK 400
#define BPMU_MAX_SAMPLE_RATE (BPMU_SAMPLES_PER_TICK * (NSEC_PER_SEC / BPMU_FAST_TICK))

/* Where a count comes from. */
enum bpmu_source {
	BPMU_COUNTER, /* a hardware counter that never wraps */
	BPMU_SAMPLER, /* one that is preloaded to interrupt */
	BPMU_TRIGGER, /* one that is preloaded to start the next event's */
	BPMU_WAITING, /* nowhere for now: the event misses this time */
	BPMU_IBS,
	BPMU_CLOCK,
	BPMU_FAULTS,
	BPMU_SWITCHES,
	BPMU_MIGRATIONS,
};

/* See defer.c. */
struct bpmu_deferred {
	struct irq_work kick;
	struct delayed_work delayed;
	struct workqueue_struct *queue;
	raw_spinlock_t lock;
	bool ended; /* written under the lock */
};

/* Constant once its set is configured. */
struct bpmu_event {
	struct barepmu_event request;
	enum bpmu_source source;
	u32 needs; /* BPMU_NEED_*, of any class */
	u64 min_period;
	struct bpmu_hw_event hw[BPMU_MAX_CLASSES];
	struct bpmu_ibs *ibs;
	struct bpmu_set *set;
};

/* One event in one context. Guarded like the context. */
struct bpmu_count {
	u64 value; /* up to the last update */
	u64 raw; /* what the source read at that time */
	u64 missed; /* nanoseconds spent waiting */
	s64 left; /* events until the next sample */
	u64 period;
	u64 sampled_at; /* the context's time at the last sample */
	u32 selector;
	u8 source; /* the event's, or BPMU_WAITING */
	u8 state; /* the page's slot has this one while the set runs */
	struct bpmu_place place;
	struct bpmu_place home[BPMU_MAX_CLASSES]; /* for life, unless the set is multiplexed */
};

struct bpmu_context {
	struct bpmu_set *set;
	struct bpmu_target *target; /* holds a reference */
	struct list_head set_link; /* see bpmu_set.contexts */
	union {
		struct llist_node pool_link; /* in the set's spare or exited list */
		struct rcu_head rcu;
	};

	/* The rest belongs to whoever holds the target. */
	struct list_head target_link; /* the fork probe also walks this under RCU */
	bool attached;
	bool started;
	bool start_at_exec;
	bool unpublished; /* the counts or times have changed since the page was written */
	bool moved; /* so has an index or an offset */
	bool trusted; /* the owner had CAP_PERFMON */
	u32 status; /* BAREPMU_STATUS_INTERFERENCE and _GUEST */
	u64 counters; /* that it is on now */
	u64 time_enabled;
	u64 switches;
	u64 migrations;
	struct barepmu_page *page; /* while it is mapped */
	struct mm_struct *owner; /* only compared; NULL if the target is not the owner */
	struct bpmu_context *next_owned;
	u32 pause; /* the last one that it has counted */
	u32 maps;
	u32 owner_maps;
	struct barepmu_thread thread;
	pid_t named_tid; /* what the last name record said */
	char named_comm[TASK_COMM_LEN];
	unsigned int nr;
	struct bpmu_count counts[];
};

struct bpmu_target {
	raw_spinlock_t lock;
	/* Where it is loaded, or -1. Set under the lock; cleared with release order, without it. */
	int cpu;

	/* These belong to whoever holds the target. */
	struct list_head contexts;
	struct bpmu_context *owned; /* those that have an owner, through next_owned */
	int last_cpu;
	bool stale; /* bpmu_arrange() has to run before the next restore */
	bool hardware; /* some context has hardware events */
	bool rdpmc; /* one of those has an owner */
	bool restless; /* a sampler could count during its own interrupt */
	bool samples_kernel; /* and on the way out of it */
	bool pebs; /* it is armed for some event */
	bool rotating;
	bool placed; /* some context was placed for it, not copied from its parent */
	bool running; /* between restore and save, so NMIs may use the contexts */
	u32 tick; /* the timer period that it needs */
	u32 turn; /* the multiplexed group that goes first */
	u32 next_turn;
	u64 slice; /* nanoseconds run in this turn */
	u64 layout; /* never reused: equal numbers mean equal control registers */
	u64 counters; /* that its events occupy */
	u64 samplers;
	u64 enabled;
	u64 stamp; /* TSC at the last update */

	/* Threads only, under the lock. */
	struct task_struct *task; /* NULL once retired; until then RCU keeps it valid */
	bool hooked; /* the notifier is on the task's list */
	unsigned int pins; /* keep it from retiring for being empty */
	struct preempt_notifier notifier;
	struct hlist_node hash_link;
	refcount_t refs;
	struct rcu_head rcu;
};

struct bpmu_set {
	/* Constant once configured. */
	u32 flags; /* BAREPMU_SET_* */
	u32 target_type;
	int cpu; /* of a CPU set, else -1 */
	pid_t opener; /* in the initial namespace */
	bool many; /* can have more than one context */
	bool hardware;
	bool sampling; /* by overflow */
	bool samples_kernel; /* likewise */
	bool privileged;
	bool cascades;
	bool split;
	u32 needs;
	u32 max_frames;
	unsigned int nr_events;
	unsigned int nr_groups;
	struct bpmu_event *events;
	u16 *groups; /* the first event of each, then nr_events */
	struct bpmu_context *model; /* placed on an empty target; never attached */
	struct bpmu_context *first; /* the named target's; lives as long as the file */
	struct pid_namespace *pid_ns;
	struct barepmu_page *page;
	size_t page_length;
	struct bpmu_ring *ring;
	struct bpmu_maps *maps;
	struct bpmu_user *user;
	struct mem_cgroup *memcg; /* the opener's, for what workers allocate */
	unsigned int pages;
	bool keeps_freely; /* beyond its user's budget */

	/* Under bpmu_mutex. */
	unsigned int services; /* BPMU_SERVICE_* that it has taken */
	struct list_head machine_link;
	struct list_head rule_link;
	cpumask_var_t cpus; /* constant while confined */
	bool confined; /* its hardware events count only on cpus */

	/* Walking contexts takes the mutex, appending takes the lock, and removing takes both. */
	struct mutex mutex;
	raw_spinlock_t lock;
	struct list_head contexts;
	bool dead; /* set under both */
	struct llist_head spares; /* under the lock */
	unsigned int nr_spares;
	struct llist_head exited;
	struct delayed_work upkeep;

	/* What exited threads counted, under the mutex. */
	struct barepmu_value *retired;
	struct barepmu_read retired_detail;
	unsigned int nr_kept;
	bool any_retired;

	atomic_t nr_attached;
	atomic_t signals; /* samples that have not been signalled yet */
	atomic_t missed_threads;
	atomic_t setuid_threads;
	atomic64_t lost_records;
	atomic64_t throttles;

	struct bpmu_deferred wake;
	spinlock_t signal_lock; /* held while the signals that are due are sent */
	wait_queue_head_t waiters;
	struct fasync_struct *fasync;
	struct rcu_head rcu;
};

/* Used by its own CPU alone, with interrupts off, unless noted. */
struct bpmu_cpu {
	int id;
	int cpu_class; /* -1 if hardware events cannot count here */
	struct bpmu_target *thread; /* the one that is loaded */
	u64 layout; /* what the control registers hold, or 0 */
	u64 dirty; /* counters that may hold somebody's count */
	bool acquired;
	bool tampered; /* somebody else has written the control registers */
	bool leaving; /* going offline: acquired only while a thread is loaded */
	bool granted; /* CR4.PCE is set because of us */
	u32 tick; /* the timer's period */
	struct hrtimer timer;
	struct user_return_notifier user_return; /* registered while owned is not NULL */
	struct bpmu_context *owned;
	unsigned long pce; /* that bit of CR4, if the thread is to have it */

	/* Shared with the NMI handler. */
	struct bpmu_target *sampling;
	u64 samplers; /* set for a little longer than sampling is */
	unsigned int samples; /* in this tick */
	unsigned int throttled; /* ticks to go */
	u32 pause; /* a number for this time that it is throttled */
	u64 paid_at; /* when the time that its samples have taken will be within their share */
	atomic_t owed; /* interrupts that may still come, until owed_until */
	unsigned long owed_until;

	u64 switches; /* these three advance only while a CPU set counts them */
	u64 faults; /* less those of the current task */
	atomic64_t migrations;
	struct bpmu_target self; /* loaded while the CPU is online */
};

DECLARE_PER_CPU(struct bpmu_cpu, bpmu_cpus);

/* Constant after loading. A counting counter stays at or above bias, and is re-based at limit. */
struct bpmu_scale {
	u64 mask;
	u64 bare_mask;
	u64 bias;
	u64 limit;
	u64 common; /* counters that every core type has */
	u32 time_mult;
	u32 time_shift;
};

extern struct bpmu_scale bpmu_scale;

/* The back end's hottest hooks, without the cost of an indirect call. */
DECLARE_STATIC_CALL(bpmu_enable, *bpmu_ops.enable);
DECLARE_STATIC_CALL(bpmu_disable, *bpmu_ops.disable);
DECLARE_STATIC_CALL(bpmu_write, *bpmu_ops.write);
DECLARE_STATIC_CALL(bpmu_acknowledge, *bpmu_ops.acknowledge);

/* Serialises the making and ending of sets. Taken before any other lock of ours. */
extern struct mutex bpmu_mutex;

#define bpmu_for_each_context(ctx, t) list_for_each_entry(ctx, &(t)->contexts, target_link)

static inline u64 bpmu_since(u64 stamp, u64 now)
{
	return mul_u64_u32_shr(now - stamp, bpmu_scale.time_mult, bpmu_scale.time_shift);
}

static inline bool bpmu_on_counter(enum bpmu_source source)
{
	return source < BPMU_WAITING;
}

static inline bool bpmu_multiplexed(const struct bpmu_set *set)
{
	return set->flags & BAREPMU_SET_MULTIPLEX;
}

/* defer.c */
void bpmu_deferred_init(struct bpmu_deferred *deferred, work_func_t fn,
			struct workqueue_struct *queue);
void bpmu_defer_by(struct bpmu_deferred *deferred, unsigned long delay);
void bpmu_deferred_end(struct bpmu_deferred *deferred);

static inline void bpmu_defer(struct bpmu_deferred *deferred)
{
	irq_work_queue(&deferred->kick);
}

/* request.c */
int bpmu_refuse(struct barepmu_refusal *why, enum barepmu_reason reason, u64 value);
void bpmu_blame(struct barepmu_refusal *why, unsigned int event);
int bpmu_request_check(struct bpmu_set *set, const struct barepmu_config *config,
		       struct barepmu_refusal *why);
int bpmu_request_encode(struct bpmu_set *set, bool split, struct barepmu_refusal *why);

/* permit.c */
int bpmu_permit_events(struct bpmu_set *set, struct barepmu_refusal *why);
bool bpmu_permit_task(struct task_struct *task);
int bpmu_quota_charge(struct bpmu_set *set, unsigned int pages, struct barepmu_refusal *why);
bool bpmu_quota_keep(struct bpmu_set *set);
void bpmu_quota_refund_contexts(struct bpmu_set *set);
void bpmu_quota_refund(struct bpmu_set *set);

/* place.c */
int bpmu_place(struct bpmu_target *t, struct bpmu_context *ctx, struct barepmu_refusal *why);
void bpmu_describe_placement(const struct bpmu_set *set, unsigned int event,
			     struct barepmu_placement *out);
unsigned int bpmu_bare_width(const struct bpmu_context *ctx, unsigned int event);
void bpmu_arrange(struct bpmu_target *t, struct bpmu_cpu *cpu);
unsigned int bpmu_current_assignments(struct bpmu_target *t, int cpu_class,
				      struct bpmu_assignment *assignments);

/* machine.c, under bpmu_mutex */
bool bpmu_machine_is_split(void);
int bpmu_machine_admit(struct bpmu_set *set, struct task_struct *task, struct barepmu_refusal *why);
void bpmu_machine_dismiss(struct bpmu_set *set);
void bpmu_machine_report(struct barepmu_info *info);

/* open.c */
struct bpmu_set *bpmu_set_alloc(unsigned int nr_events);
int bpmu_set_open(struct bpmu_set *set, struct barepmu_config *config);
void bpmu_set_signal(struct bpmu_set *set);
void bpmu_set_destroy(struct bpmu_set *set);
void bpmu_set_free(struct bpmu_set *set);

/* context.c */
size_t bpmu_context_size(const struct bpmu_set *set);
unsigned int bpmu_spares_pages(const struct bpmu_set *set);
struct bpmu_context *bpmu_context_alloc(struct bpmu_set *set, gfp_t gfp);
struct bpmu_context *bpmu_context_alloc_child(struct bpmu_set *set);
void bpmu_context_free(struct bpmu_context *ctx);
int bpmu_context_attach(struct bpmu_context *ctx, const struct bpmu_context *parent,
			struct barepmu_refusal *why);
void bpmu_context_detach(struct bpmu_context *ctx);
void bpmu_context_exit(struct bpmu_context *ctx);
int bpmu_spares_refill(struct bpmu_set *set);
void bpmu_upkeep(struct work_struct *work);
void bpmu_contexts_end(struct bpmu_set *set);

/* control.c */
typedef void bpmu_fn(struct bpmu_context *ctx, void *arg);

int bpmu_set_start_or_stop(struct bpmu_set *set, bool start);
int bpmu_set_reset(struct bpmu_set *set);
void bpmu_set_rearrange(struct bpmu_set *set);
void bpmu_context_sum(struct bpmu_context *ctx, struct barepmu_value *values,
		      struct barepmu_read *detail);
int bpmu_set_read(struct bpmu_set *set, struct barepmu_value *values, struct barepmu_read *detail);
int bpmu_set_threads(struct bpmu_set *set, struct barepmu_thread *threads,
		     struct barepmu_value *values, unsigned int capacity);

/* switch.c */
void bpmu_switch_in(struct bpmu_target *t);
void bpmu_switch_out(struct bpmu_target *t, bool scheduling);
void bpmu_refresh(struct bpmu_target *t);
void bpmu_chase(struct bpmu_context *ctx, bpmu_fn *fn, void *arg, bool change);
void bpmu_start_or_stop(struct bpmu_context *ctx, bool start);
void bpmu_reload_triggers(struct bpmu_cpu *cpu, struct bpmu_target *t);
enum hrtimer_restart bpmu_tick(struct hrtimer *timer);

/**
 * bpmu_hold() - run a function while holding a context's target
 * @ctx: the context, attached or not
 * @fn: runs with interrupts off, on the target's CPU if it has one, while the counters run on
 * @arg: for @fn
 *
 * Interrupts must be on, unless the target is the current thread.
 */
static __always_inline void bpmu_hold(struct bpmu_context *ctx, bpmu_fn *fn, void *arg)
{
	unsigned long flags;

	local_irq_save(flags);
	if (likely(READ_ONCE(ctx->target->cpu) == smp_processor_id())) {
		fn(ctx, arg);
		local_irq_restore(flags);
	} else {
		local_irq_restore(flags);
		bpmu_chase(ctx, fn, arg, false);
	}
}

/* Like bpmu_hold(), but with the target saved, so that @fn may change anything. */
static inline void bpmu_change(struct bpmu_context *ctx, bpmu_fn *fn, void *arg)
{
	bpmu_chase(ctx, fn, arg, true);
}

/* page.c */
void bpmu_user_return(struct user_return_notifier *notifier);
void bpmu_owner_sync(struct bpmu_cpu *cpu, struct bpmu_context *owned, bool rdpmc);
void bpmu_publish(struct bpmu_context *ctx, u32 status);
void bpmu_publish_counts(struct bpmu_context *ctx);
int bpmu_page_alloc(struct bpmu_set *set);
int bpmu_page_mmap(struct bpmu_set *set, struct vm_area_struct *vma);
void bpmu_disown(struct bpmu_context *ctx);

/* thread.c */
void bpmu_target_init(struct bpmu_target *t);
struct bpmu_target *bpmu_thread_alloc(gfp_t gfp);
struct bpmu_target *bpmu_thread_find(struct task_struct *task);
struct bpmu_target *bpmu_thread_find_exiting(void);
struct bpmu_target *bpmu_thread_pin(struct task_struct *task, struct bpmu_target *spare);
void bpmu_thread_unpin(struct bpmu_target *t);
void bpmu_thread_put(struct bpmu_target *t);
void bpmu_thread_hook(struct bpmu_target *t);
bool bpmu_thread_try_hook(struct bpmu_target *t);
bool bpmu_thread_retire(struct bpmu_target *t);
bool bpmu_threads_sweep(void);

/* attach.c */
int bpmu_attach(struct bpmu_set *set, struct task_struct *task, struct barepmu_refusal *why);
int bpmu_attach_wait(struct bpmu_set *set);

/* Tracepoint probes that stay registered while they have users. See trace.c. */
struct bpmu_probe {
	const char *name;
	void *fn;
	struct tracepoint *tracepoint;
	unsigned int users;
};

struct tracepoint *bpmu_tracepoint_find(const char *name);
int bpmu_probes_get(struct bpmu_probe *probes, unsigned int nr);
void bpmu_probes_put(struct bpmu_probe *probes, unsigned int nr);

/* Services that sets share. Each pair is called under bpmu_mutex, for the first and last user. */
int bpmu_follow_start(struct barepmu_refusal *why);
void bpmu_follow_stop(void);
int bpmu_claim(struct barepmu_refusal *why);
void bpmu_hand_back(void);
int bpmu_nmi_start(struct barepmu_refusal *why);
void bpmu_nmi_stop(void);
int bpmu_guest_start(struct barepmu_refusal *why);
void bpmu_guest_stop(void);
int bpmu_sched_events_start(struct barepmu_refusal *why);
void bpmu_sched_events_stop(void);

/* follow.c */
void bpmu_follow_exit(void);

/* cpu.c */
extern bool bpmu_unguarded;

int bpmu_cpus_init(void);
void bpmu_cpus_exit(void);
void bpmu_cpu_acquire(struct bpmu_cpu *cpu);
void bpmu_cpu_release(struct bpmu_cpu *cpu);

/* software.c */
u64 bpmu_software_read(const struct bpmu_context *ctx, enum bpmu_source source);

/* sample.c */
void bpmu_sampler_update(struct bpmu_cpu *cpu, struct bpmu_count *count);
void bpmu_sampler_load(struct bpmu_cpu *cpu, struct bpmu_context *ctx, struct bpmu_count *count);
u64 bpmu_sampling_clock(void);
void bpmu_sampling_charge(u64 start);
void bpmu_sampling_stopped(struct bpmu_cpu *cpu, struct bpmu_target *t);
void bpmu_ibs_sample(void *cookie, const struct bpmu_hit *hit, u64 period);

/* record.c */
void bpmu_record_sample(struct bpmu_context *ctx, unsigned int event, u64 period,
			struct pt_regs *regs, const struct bpmu_hit *hit);
void bpmu_record_exec(struct bpmu_context *ctx);
void bpmu_record_fork(struct bpmu_context *child, const struct bpmu_context *parent);
void bpmu_record_exit(struct bpmu_context *ctx);

/* ring.c */
int bpmu_ring_alloc(struct bpmu_set *set, unsigned int pages, unsigned int wakeup_bytes);
void bpmu_ring_free(struct bpmu_ring *ring);
int bpmu_ring_mmap(struct bpmu_ring *ring, struct vm_area_struct *vma);
bool bpmu_ring_write(struct bpmu_set *set, const struct barepmu_record *record);
bool bpmu_ring_ready(struct bpmu_ring *ring);

/* maps.c */
int bpmu_maps_init(void);
void bpmu_maps_exit(void);
int bpmu_maps_alloc(struct bpmu_set *set);
void bpmu_maps_request(struct bpmu_maps *maps, const struct barepmu_record *sample);
void bpmu_maps_flush(struct bpmu_maps *maps);
void bpmu_maps_free(struct bpmu_maps *maps);

/* device.c */
extern struct miscdevice bpmu_device;

#endif /* BAREPMU_CORE_H */
