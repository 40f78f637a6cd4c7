// SPDX-License-Identifier: MIT
/*
 * A clone is a thread's own copy of a set. It belongs to its thread and to its parent, and ends with
 * either, which is why barepmu_close() is here.
 */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "set.h"

#define CACHE_ENTRIES 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, barepmu) clones; /* The lock guards this. */

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static int setup_error;
static bool in_use; /* Some clone has been asked for. This is accessed atomically. */

/* Ids are never reused, so an entry whose clone went with its parent matches nothing again. */
static __thread struct cached_clone {
	uint64_t parent_id;
	struct barepmu *clone;
} cache[CACHE_ENTRIES];

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/* Closes the clones of @parent, or for NULL those of the calling thread. */
static void close_matching(const struct barepmu *parent)
{
	struct barepmu *clone, *next;

	take_lock();
	for (clone = LIST_FIRST(&clones); clone; clone = next) {
		next = LIST_NEXT(clone, link);
		if (parent ? clone->parent == parent : barepmu_inline_owns(clone)) {
			LIST_REMOVE(clone, link);
			bpmu_release(clone);
		}
	}
	drop_lock();
}

void barepmu_close(struct barepmu *set)
{
	if (!set || set->parent)
		return;
	if (__atomic_load_n(&in_use, __ATOMIC_RELAXED))
		close_matching(set);
	bpmu_release(set);
}

static void thread_exits(void *entries)
{
	memset(entries, 0, sizeof(cache));
	close_matching(NULL);
}

static void set_up(void)
{
	setup_error = pthread_key_create(&exit_key, thread_exits);
	if (!setup_error)
		setup_error = pthread_atfork(take_lock, drop_lock, drop_lock);
	__atomic_store_n(&in_use, true, __ATOMIC_RELAXED);
}

static struct barepmu *find_clone(const struct barepmu *parent)
{
	struct barepmu *clone;

	take_lock();
	LIST_FOREACH(clone, &clones, link)
	{
		if (clone->parent == parent && barepmu_inline_owns(clone))
			break;
	}
	drop_lock();
	return clone;
}

static int start_clone(struct barepmu *clone, struct barepmu_error *error)
{
	int err = barepmu_start(clone);

	return err ? bpmu_fail(error, -err, NULL, "cannot start the set: %s", strerror(-err)) : 0;
}

static struct barepmu *open_clone(struct barepmu *parent, struct barepmu_error *error)
{
	struct barepmu_options options = parent->options;
	struct barepmu *clone;

	options.flags &= BAREPMU_SET_MULTIPLEX;
	clone = barepmu_open_events(parent->events, &options, error);
	if (!clone)
		return NULL;
	if (start_clone(clone, error)) {
		bpmu_release(clone);
		return NULL;
	}
	clone->parent = parent;
	take_lock();
	LIST_INSERT_HEAD(&clones, clone, link);
	drop_lock();
	return clone;
}

static struct barepmu *uncached_clone(struct barepmu *parent, struct barepmu_error *error)
{
	struct barepmu *clone;
	int code;

	if (parent->options.target != BAREPMU_TARGET_SELF) {
		bpmu_fail(error, EINVAL, "open the set with BAREPMU_TARGET_SELF",
			  "a set that counts another thread, a process or a CPU has no clones");
		return NULL;
	}
	/* A second set on the owner would need as many counters again. */
	if (barepmu_inline_owns(parent)) {
		if (!parent->own_clone && start_clone(parent, error))
			return NULL;
		parent->own_clone = true;
		return parent;
	}

	pthread_once(&once, set_up);
	code = setup_error ? setup_error : pthread_setspecific(exit_key, cache);
	if (code) {
		bpmu_fail(error, code, NULL, "cannot arrange to close a clone at thread exit: %s",
			  strerror(code));
		return NULL;
	}
	clone = find_clone(parent);
	return clone ? clone : open_clone(parent, error);
}

struct barepmu *barepmu_thread_clone(struct barepmu *set, struct barepmu_error *error)
{
	struct cached_clone *entry;
	struct barepmu *clone;

	if (!set) {
		bpmu_fail(error, EINVAL, NULL, "no set was given to clone");
		return NULL;
	}
	if (set->parent)
		set = set->parent;

	/* A forked child inherits the cache, but owns nothing in it. */
	entry = &cache[set->id % CACHE_ENTRIES];
	if (entry->parent_id == set->id && barepmu_inline_owns(entry->clone))
		return entry->clone;

	clone = uncached_clone(set, error);
	if (clone)
		*entry = (struct cached_clone){ .parent_id = set->id, .clone = clone };
	return clone;
}
