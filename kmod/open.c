// SPDX-License-Identifier: GPL-2.0
/* Making a set and ending it. Every step of the making can be undone by the same two calls. */
#include <linux/fs.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core.h"

DEFINE_MUTEX(bpmu_mutex);

enum {
	FOLLOW,
	CLAIM,
	NMI,
	GUEST,
	SCHED_EVENTS
};

/* Started in this order and stopped in reverse. Under bpmu_mutex. */
static struct {
	int (*start)(struct barepmu_refusal *why);
	void (*stop)(void);
	unsigned int users;
} services[] = {
	[FOLLOW] = { bpmu_follow_start, bpmu_follow_stop },
	[CLAIM] = { bpmu_claim, bpmu_hand_back },
	[NMI] = { bpmu_nmi_start, bpmu_nmi_stop },
	[GUEST] = { bpmu_guest_start, bpmu_guest_stop },
	[SCHED_EVENTS] = { bpmu_sched_events_start, bpmu_sched_events_stop },
};

static bool needs_scheduler(const struct bpmu_set *set)
{
	unsigned int i;

	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].request.type == BAREPMU_TYPE_SOFTWARE &&
		    set->events[i].source != BPMU_CLOCK)
			return true;
	return false;
}

static int take_services(struct bpmu_set *set, struct barepmu_refusal *why)
{
	const bool wanted[] = {
		[FOLLOW] = set->cpu < 0,
		[CLAIM] = set->hardware,
		[NMI] = set->sampling,
		[GUEST] = set->needs & BPMU_NEED_PEBS,
		[SCHED_EVENTS] = set->cpu >= 0 && needs_scheduler(set),
	};
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(services); i++) {
		if (!wanted[i])
			continue;
		err = services[i].users ? 0 : services[i].start(why);
		if (err)
			return err;
		services[i].users++;
		set->services |= BIT(i);
	}
	return 0;
}

static void drop_services(struct bpmu_set *set)
{
	unsigned int i = ARRAY_SIZE(services);

	while (i--)
		if (set->services & BIT(i) && !--services[i].users)
			services[i].stop();
	set->services = 0;
}

static void send_signals(struct bpmu_set *set)
{
	unsigned long flags;
	int signals;

	spin_lock_irqsave(&set->signal_lock, flags);
	for (signals = atomic_xchg(&set->signals, 0); signals; signals--)
		kill_fasync(&set->fasync, SIGIO, POLL_IN);
	spin_unlock_irqrestore(&set->signal_lock, flags);
}

/* For process context. On return every sample so far has had its signal, whoever sent it. */
void bpmu_set_signal(struct bpmu_set *set)
{
	/*
	 * Signalling a process group can read-lock the task list. Unless in_interrupt(), that
	 * queues behind a writer, who may wait for a reader that wants signal_lock.
	 */
	local_bh_disable();
	send_signals(set);
	local_bh_enable();
}

static void wake(struct work_struct *work)
{
	struct bpmu_set *set = container_of(work, struct bpmu_set, wake.delayed.work);

	wake_up_interruptible_all(&set->waiters);
	send_signals(set);
}

/* The caller fills in the events' requests. */
struct bpmu_set *bpmu_set_alloc(unsigned int nr_events)
{
	struct bpmu_set *set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);

	if (!set)
		return NULL;
	set->cpu = -1;
	set->nr_events = nr_events;
	set->opener = current->tgid;
	set->pid_ns = get_pid_ns(task_active_pid_ns(current));
	set->page_length = PAGE_ALIGN(struct_size(set->page, slots, nr_events));
	mutex_init(&set->mutex);
	raw_spin_lock_init(&set->lock);
	spin_lock_init(&set->signal_lock);
	INIT_LIST_HEAD(&set->contexts);
	INIT_LIST_HEAD(&set->machine_link);
	INIT_DELAYED_WORK(&set->upkeep, bpmu_upkeep);
	/* Where the locks allow it, a signal follows its sample at once. */
	bpmu_deferred_init(&set->wake, wake,
			   IS_ENABLED(CONFIG_PREEMPT_RT) ? system_highpri_wq : NULL);
	init_waitqueue_head(&set->waiters);

	set->events = kvcalloc(nr_events, sizeof(*set->events), GFP_KERNEL_ACCOUNT);
	set->groups = kcalloc(nr_events + 1, sizeof(*set->groups), GFP_KERNEL_ACCOUNT);
	set->retired = kcalloc(nr_events, sizeof(*set->retired), GFP_KERNEL_ACCOUNT);
	set->model = kzalloc(struct_size(set->model, counts, nr_events), GFP_KERNEL_ACCOUNT);
	if (!set->events || !set->groups || !set->retired || !set->model ||
	    !zalloc_cpumask_var(&set->cpus, GFP_KERNEL_ACCOUNT)) {
		bpmu_set_free(set);
		return NULL;
	}
	set->model->set = set;
	set->model->nr = nr_events;
	return set;
}

/* Returns a reference to the task, NULL for a CPU, or an ERR_PTR. */
static struct task_struct *find_target(struct bpmu_set *set, int id, struct barepmu_refusal *why)
{
	struct task_struct *task;

	if (set->target_type == BAREPMU_TARGET_SELF)
		return get_task_struct(current);
	if (set->target_type == BAREPMU_TARGET_CPU) {
		if (id < 0 || id >= nr_cpu_ids || !cpu_online(id))
			return ERR_PTR(bpmu_refuse(why, BAREPMU_REASON_CPU_OFFLINE, 0));
		set->cpu = id;
		return NULL;
	}
	rcu_read_lock();
	task = get_pid_task(find_vpid(id), PIDTYPE_PID);
	rcu_read_unlock();
	return task ?: ERR_PTR(bpmu_refuse(why, BAREPMU_REASON_NO_TASK, 0));
}

static int plan(struct bpmu_set *set, struct barepmu_refusal *why)
{
	bool dry = set->flags & BAREPMU_SET_DRY_RUN;
	unsigned int i;
	int err;

	err = bpmu_request_encode(set, !dry && bpmu_machine_is_split(), why);
	if (!err && !set->split && set->needs & BPMU_NEED_SPLIT)
		err = bpmu_request_encode(set, true, why);
	if (!err)
		err = bpmu_permit_events(set, why);
	if (!err && set->hardware)
		err = bpmu_place(NULL, set->model, why);

	/* A rate is approached from the shortest period. */
	for (i = 0; i < set->nr_events; i++) {
		const struct bpmu_event *event = &set->events[i];

		set->model->counts[i].period = event->request.flags & BAREPMU_EVENT_FREQUENCY ?
						       event->min_period :
						       event->request.period;
	}
	return err;
}

static int allocate(struct bpmu_set *set, const struct barepmu_config *config,
		    struct barepmu_refusal *why)
{
	unsigned int ring = config->ring_pages;
	int err;

	if (bpmu_spares_pages(set))
		set->memcg = get_mem_cgroup_from_mm(current->mm);
	err = bpmu_quota_charge(set, set->page_length / PAGE_SIZE + ring + !!ring, why);
	if (!err)
		err = bpmu_page_alloc(set);
	if (!err && ring)
		err = bpmu_ring_alloc(set, ring, config->wakeup_bytes) ?: bpmu_maps_alloc(set);
	if (!err && set->many)
		err = bpmu_spares_refill(set);
	return err;
}

static int open_ibs(struct bpmu_set *set, struct barepmu_refusal *why)
{
	struct bpmu_ibs *ibs;
	unsigned int i;

	for (i = 0; i < set->nr_events; i++) {
		struct bpmu_event *event = &set->events[i];

		if (event->source != BPMU_IBS)
			continue;
		ibs = bpmu_ibs_open(&event->request, set->cpu, bpmu_ibs_sample, event);
		if (IS_ERR(ibs)) {
			bpmu_blame(why, i);
			return PTR_ERR(ibs);
		}
		event->ibs = ibs;
	}
	return 0;
}

static void shut_down(struct bpmu_set *set)
{
	unsigned int i;

	if (set->dead)
		return;
	bpmu_contexts_end(set);
	bpmu_quota_refund_contexts(set);
	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].ibs)
			bpmu_ibs_close(set->events[i].ibs);
	bpmu_machine_dismiss(set);
	drop_services(set);
}

static int set_up(struct bpmu_set *set, struct task_struct *task, struct barepmu_config *config)
{
	struct barepmu_refusal *why = &config->refusal;
	int err = plan(set, why);

	if (!err && task && !bpmu_permit_task(task))
		err = bpmu_refuse(why, BAREPMU_REASON_FOREIGN_TASK, 0);
	if (!err && set->hardware)
		err = bpmu_machine_admit(set, task, why);
	if (err || set->flags & BAREPMU_SET_DRY_RUN)
		return err;
	return allocate(set, config, why)      ?:
		       take_services(set, why) ?:
		       open_ibs(set, why)      ?:
						 bpmu_attach(set, task, why);
}

static int set_up_alone(struct bpmu_set *set, struct task_struct *task,
			struct barepmu_config *config)
{
	int err = mutex_lock_killable(&bpmu_mutex);

	if (err)
		return err;
	err = set_up(set, task, config);
	/* Others must never find a half-made set in the machine's lists. */
	if (err)
		shut_down(set);
	mutex_unlock(&bpmu_mutex);
	return err;
}

/* Check, place and attach a new set. Whatever the result, bpmu_set_free() ends it. */
int bpmu_set_open(struct bpmu_set *set, struct barepmu_config *config)
{
	struct barepmu_refusal *why = &config->refusal;
	struct task_struct *task;
	int err;

	err = bpmu_request_check(set, config, why);
	if (err)
		return err;
	task = find_target(set, config->id, why);
	if (IS_ERR(task))
		return PTR_ERR(task);

	/*
	 * No set-uid exec may come between the permission check and the attaching. An exec can
	 * take as long as its user likes, so wait for it outside bpmu_mutex.
	 */
	if (task && !same_thread_group(task, current)) {
		err = down_read_killable(&task->signal->exec_update_lock);
		if (!err) {
			err = set_up_alone(set, task, config);
			up_read(&task->signal->exec_update_lock);
		}
	} else {
		err = set_up_alone(set, task, config);
	}
	if (task)
		put_task_struct(task);
	return err ?: bpmu_attach_wait(set);
}

/* Stop counting for good. The memory stays, for the file and its mappings. */
void bpmu_set_destroy(struct bpmu_set *set)
{
	mutex_lock(&bpmu_mutex);
	shut_down(set);
	mutex_unlock(&bpmu_mutex);
}

void bpmu_set_free(struct bpmu_set *set)
{
	mutex_lock(&bpmu_mutex);
	if (set->events)
		shut_down(set);
	mutex_unlock(&bpmu_mutex);

	/* The first of these can start the second. */
	bpmu_maps_free(set->maps);
	bpmu_deferred_end(&set->wake);

	mem_cgroup_put(set->memcg);
	bpmu_ring_free(set->ring);
	vfree(set->page);
	bpmu_context_free(set->first);
	free_cpumask_var(set->cpus);
	kfree(set->model);
	kfree(set->retired);
	kfree(set->groups);
	kvfree(set->events);
	put_pid_ns(set->pid_ns);

	/* Only now, or threads that close could hold any amount of memory between them. */
	mutex_lock(&bpmu_mutex);
	bpmu_quota_refund(set);
	mutex_unlock(&bpmu_mutex);
	kfree_rcu(set, rcu);
}
