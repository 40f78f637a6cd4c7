// SPDX-License-Identifier: GPL-2.0
/* Who may count what, and how much. The credentials are always those of the caller. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "core.h"

/* What one user has open. Under bpmu_mutex. */
struct bpmu_user {
	struct list_head link;
	kuid_t uid;
	unsigned int sets;
	unsigned int pages;
	atomic_long_t kept_bytes; /* changes without the mutex */
};

static LIST_HEAD(users);

static bool is_precise(const struct bpmu_event *event)
{
	return event->needs & BPMU_NEED_PEBS || event->source == BPMU_IBS;
}

static enum barepmu_reason privilege_of(const struct bpmu_event *event)
{
	if (event->request.type == BAREPMU_TYPE_SOFTWARE)
		return BAREPMU_REASON_NONE;
	if (event->request.flags & BAREPMU_EVENT_KERNEL)
		return BAREPMU_REASON_KERNEL_MODE;
	if (event->needs & BPMU_NEED_PRIVILEGE)
		return BAREPMU_REASON_REVEALS_OTHERS;
	return is_precise(event) ? BAREPMU_REASON_PRECISE_PRIVILEGE : BAREPMU_REASON_NONE;
}

/* Lockdown keeps the kernel's addresses and registers from everybody. */
static bool exposes_kernel(const struct bpmu_event *event)
{
	return is_precise(event) ||
	       (event->request.period && event->request.flags & BAREPMU_EVENT_KERNEL);
}

int bpmu_permit_events(struct bpmu_set *set, struct barepmu_refusal *why)
{
	enum barepmu_reason reason;
	unsigned int i;

	if (set->target_type == BAREPMU_TARGET_CPU && !perfmon_capable())
		return bpmu_refuse(why, BAREPMU_REASON_CPU_TARGET, 0);
	for (i = 0; i < set->nr_events; i++) {
		reason = privilege_of(&set->events[i]);
		if (!reason)
			continue;
		set->privileged = true;
		if (perfmon_capable()) {
			if (!exposes_kernel(&set->events[i]) ||
			    !security_locked_down(LOCKDOWN_PERF))
				continue;
			reason = BAREPMU_REASON_LOCKDOWN;
		}
		bpmu_blame(why, i);
		return bpmu_refuse(why, reason, 0);
	}
	return 0;
}

/* Under RCU: a child that its parent could as well have followed from birth. */
static bool is_own_child(struct task_struct *task)
{
	const struct cred *mine = current_cred(), *its = __task_cred(task);

	return same_thread_group(rcu_dereference(task->real_parent), current) &&
	       mine->user_ns == its->user_ns && uid_eq(mine->euid, its->uid) &&
	       uid_eq(mine->euid, its->euid) && uid_eq(mine->euid, its->suid) &&
	       gid_eq(mine->egid, its->gid) && gid_eq(mine->egid, its->egid) &&
	       gid_eq(mine->egid, its->sgid) &&
	       cap_issubset(its->cap_permitted, mine->cap_permitted) && bpmu_task_dumpable(task);
}

/*
 * Modules cannot call the kernel's ptrace check, but a tracer has passed it, security modules and
 * all. The caller keeps the task from changing its credentials by exec.
 */
bool bpmu_permit_task(struct task_struct *task)
{
	struct task_struct *tracer;
	bool permitted = false;

	if (same_thread_group(task, current))
		return true;
	rcu_read_lock();
	/* A leader that an exec has replaced keeps its old credentials and parents. */
	if (pid_alive(task)) {
		tracer = ptrace_parent(task);
		permitted = (tracer && same_thread_group(tracer, current)) || is_own_child(task);
	}
	rcu_read_unlock();
	return permitted || perfmon_capable();
}

static struct bpmu_user *account_of(kuid_t uid)
{
	struct bpmu_user *user;

	list_for_each_entry(user, &users, link)
		if (uid_eq(user->uid, uid))
			return user;
	return NULL;
}

/* Charge for the set, its file's @pages and its spare contexts. */
int bpmu_quota_charge(struct bpmu_set *set, unsigned int pages, struct barepmu_refusal *why)
{
	struct bpmu_user *user = account_of(current_uid());

	pages += bpmu_spares_pages(set);
	if (user && user->sets >= BPMU_MAX_SETS_PER_USER && !capable(CAP_SYS_RESOURCE))
		return bpmu_refuse(why, BAREPMU_REASON_SETS_PER_USER, BPMU_MAX_SETS_PER_USER);
	if ((user ? user->pages : 0) + pages > BPMU_MAX_PAGES_PER_USER && !capable(CAP_IPC_LOCK))
		return bpmu_refuse(why, BAREPMU_REASON_PAGES_PER_USER, BPMU_MAX_PAGES_PER_USER);
	if (!user) {
		user = kzalloc(sizeof(*user), GFP_KERNEL);
		if (!user)
			return -ENOMEM;
		user->uid = current_uid();
		list_add(&user->link, &users);
	}
	user->sets++;
	user->pages += pages;
	set->user = user;
	set->pages = pages;
	set->keeps_freely = set->flags & BAREPMU_SET_KEEP_THREADS &&
			    ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK);
	return 0;
}

/* Under the set's mutex: charge for one more exited thread to stay apart, if it may. */
bool bpmu_quota_keep(struct bpmu_set *set)
{
	atomic_long_t *kept = &set->user->kept_bytes;
	size_t size = bpmu_context_size(set);

	if (set->nr_kept == BPMU_MAX_KEPT_THREADS)
		return false;
	if (atomic_long_add_return(size, kept) > BPMU_MAX_KEPT_BYTES_PER_USER &&
	    !set->keeps_freely) {
		atomic_long_sub(size, kept);
		return false;
	}
	set->nr_kept++;
	return true;
}

/* Once, when the set has ended. Its file keeps the page and the ring. */
void bpmu_quota_refund_contexts(struct bpmu_set *set)
{
	if (!set->user)
		return;
	atomic_long_sub(set->nr_kept * bpmu_context_size(set), &set->user->kept_bytes);
	set->user->pages -= bpmu_spares_pages(set);
	set->pages -= bpmu_spares_pages(set);
}

void bpmu_quota_refund(struct bpmu_set *set)
{
	struct bpmu_user *user = set->user;

	if (!user)
		return;
	user->pages -= set->pages;
	if (!--user->sets) {
		list_del(&user->link);
		kfree(user);
	}
}
