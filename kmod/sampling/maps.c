// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the reader what a sampled process has mapped. The kernel offers modules no hook in mmap,
 * so a sample checks whether its address space looks new. If so it takes a reference, which keeps
 * the mappings even past the process's exit, and a worker lists them.
 */
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "defer.h"
#include "sampling/maps.h"
#include "sampling/ring.h"
#include "set.h"

#define PROCESS_BITS 7
#define NR_REQUESTS 32
/* One library can replace another of the same size, so look again every 2^27 ns regardless. */
#define EPOCH_SHIFT 27
/* How long a listing may wait for the address space, and a stop for the listings. */
#define TIME_LIMIT (2 * NSEC_PER_SEC)

struct request {
	struct mm_struct *mm; /* This is NULL until the rest has been filled in. */
	struct barepmu_record sample;
};

struct bpmu_maps {
	struct bpmu_set *set;
	struct bpmu_deferred worker;
	wait_queue_head_t progress;
	struct rcu_head rcu;
	unsigned long busy; /* This has a bit for each request that is in use. */
	struct request requests[NR_REQUESTS];
	/* These two are caches by process. A collision or a race only repeats a listing. */
	u64 fingerprints[1 << PROCESS_BITS];
	u32 listings[1 << PROCESS_BITS];
	/* The worker's buffers. A record has to fit the smallest ring, so a longer path is left out. */
	char path[PAGE_SIZE - sizeof(struct barepmu_record_map)];
	u64 record[PAGE_SIZE / sizeof(u64)];
};

/* Users decide how many listings there are and how long, so the kernel's own work is kept apart. */
static struct workqueue_struct *queue;

static unsigned int slot_of(const struct mm_struct *mm)
{
	return hash_64(mm->context.ctx_id, PROCESS_BITS);
}

/* Ask for a listing if the sampled task's mappings look new. This is safe in NMI context. */
void bpmu_maps_request(struct bpmu_maps *maps, const struct barepmu_record *sample)
{
	struct mm_struct *mm = current->mm;
	unsigned int i;
	u64 fingerprint;

	if (!mm || current->flags & PF_KTHREAD || current->in_execve)
		return;
	fingerprint = (mm->context.ctx_id << 22 ^ sample->pid) * GOLDEN_RATIO_64 +
		      (READ_ONCE(mm->exec_vm) << 32) + (sample->time >> EPOCH_SHIFT);
	if (likely(READ_ONCE(maps->fingerprints[slot_of(mm)]) == fingerprint))
		return;

	/* With no request free, the next sample tries again. */
	for (i = 0; i < NR_REQUESTS; i++) {
		if (test_and_set_bit_lock(i, &maps->busy))
			continue;
		WRITE_ONCE(maps->fingerprints[slot_of(mm)], fingerprint);
		mmget(mm);
		maps->requests[i].sample = *sample;
		/* This pairs with the acquire in is_posted(). */
		smp_store_release(&maps->requests[i].mm, mm);
		bpmu_defer(&maps->worker);
		return;
	}
}

static u32 digest(struct mm_struct *mm, pid_t pid)
{
	u32 sum = jhash_2words(mm->context.ctx_id, pid, 0);
	struct vm_area_struct *vma;

	VMA_ITERATOR(iterator, mm, 0);

	for_each_vma(iterator, vma) {
		u64 facts[] = { vma->vm_start, vma->vm_end, vma->vm_pgoff,
				vma->vm_file ? file_inode(vma->vm_file)->i_ino : 0 };

		if (vma->vm_flags & VM_EXEC)
			sum = jhash(facts, sizeof(facts), sum);
		cond_resched();
	}
	return sum;
}

static bool write_mapping(struct bpmu_maps *maps, struct vm_area_struct *vma,
			  const struct barepmu_record *sample)
{
	struct barepmu_record_map *map = (void *)maps->record;
	const char *path = "";
	size_t length;
	bool written;

	*map = (struct barepmu_record_map){
		.header = { .type = BAREPMU_RECORD_MAP,
			    .time = sample->time - 1,
			    .pid = sample->pid,
			    .tid = sample->tid,
			    .cpu = sample->cpu },
		.start = vma->vm_start,
		.length = vma->vm_end - vma->vm_start,
	};
	if (vma->vm_file) {
		struct inode *inode = file_inode(vma->vm_file);

		map->file_offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		map->inode = inode->i_ino;
		map->major = MAJOR(inode->i_sb->s_dev);
		map->minor = MINOR(inode->i_sb->s_dev);
		path = d_path(file_user_path(vma->vm_file), maps->path, sizeof(maps->path));
		if (IS_ERR(path))
			path = "";
	} else if (vma->vm_start == (unsigned long)vma->vm_mm->context.vdso) {
		path = "[vdso]";
	}
	length = round_up(strlen(path) + 1, 8);
	strscpy_pad(map->path, path, length);
	map->header.size = sizeof(*map) + length;

	preempt_disable();
	written = bpmu_ring_write(maps->set, &map->header);
	preempt_enable();
	return written;
}

/* The file is being closed, so nobody will read the ring again. */
static bool is_abandoned(struct bpmu_maps *maps)
{
	return READ_ONCE(maps->worker.ended);
}

/*
 * A process can keep its lock for ever, by a fault on a file whose server never answers. That must
 * hold up neither the others' listings nor whoever stops the set, so this fails if the lock is taken.
 */
static bool try_listing(struct bpmu_maps *maps, struct mm_struct *mm,
			const struct barepmu_record *sample)
{
	u32 *listing = &maps->listings[slot_of(mm)];
	struct vm_area_struct *vma;
	u32 sum;

	VMA_ITERATOR(iterator, mm, 0);

	if (!mmap_read_trylock(mm))
		return false;
	sum = digest(mm, sample->pid);
	if (*listing != sum) {
		*listing = sum;
		for_each_vma(iterator, vma) {
			if (vma->vm_flags & VM_EXEC && !write_mapping(maps, vma, sample)) {
				/* The ring is full. Try again in the next epoch. */
				*listing = 0;
				break;
			}
			if (is_abandoned(maps))
				break;
			cond_resched();
		}
	}
	mmap_read_unlock(mm);
	return true;
}

static bool is_posted(const struct request *request)
{
	/* This pairs with the release in bpmu_maps_request(). */
	return smp_load_acquire(&request->mm);
}

/* A listing gets the time of its request, so an older request must not find it already made. */
static struct request *oldest_request(struct bpmu_maps *maps, unsigned long except)
{
	struct request *oldest = NULL;
	unsigned int i;

	for_each_clear_bit(i, &except, NR_REQUESTS) {
		struct request *request = &maps->requests[i];

		if (is_posted(request) && (!oldest || request->sample.time < oldest->sample.time))
			oldest = request;
	}
	return oldest;
}

/* Whether one of the older requests that are @waiting will make the same listing. */
static bool is_repeat(struct bpmu_maps *maps, const struct request *request, unsigned long waiting)
{
	unsigned int i;

	for_each_set_bit(i, &waiting, NR_REQUESTS)
		if (maps->requests[i].mm == request->mm &&
		    maps->requests[i].sample.pid == request->sample.pid)
			return true;
	return false;
}

static void release(struct bpmu_maps *maps, struct request *request)
{
	/* The last reference closes the mapped files, which can hang too. */
	mmput_async(request->mm);
	WRITE_ONCE(request->mm, NULL);
	clear_bit_unlock(request - maps->requests, &maps->busy);
	wake_up_all(&maps->progress);
}

/* Try each request so far once. Later ones are left for the next run, or they could starve these. */
static void serve(struct work_struct *work)
{
	struct bpmu_maps *maps = container_of(work, struct bpmu_maps, worker.delayed.work);
	u64 now = ktime_get_mono_fast_ns();
	unsigned long waiting = 0;
	struct request *request;

	while ((request = oldest_request(maps, waiting)) && request->sample.time <= now &&
	       !is_abandoned(maps)) {
		if (is_repeat(maps, request, waiting) ||
		    try_listing(maps, request->mm, &request->sample) ||
		    now > request->sample.time + TIME_LIMIT)
			release(maps, request);
		else
			waiting |= BIT(request - maps->requests);
	}
	if (request || waiting)
		bpmu_defer_by(&maps->worker, 1);
}

int __init bpmu_maps_init(void)
{
	queue = alloc_workqueue("barepmu_maps", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void bpmu_maps_exit(void)
{
	destroy_workqueue(queue);
}

int bpmu_maps_alloc(struct bpmu_set *set)
{
	struct bpmu_maps *maps = kzalloc(sizeof(*maps), GFP_KERNEL_ACCOUNT);

	if (!maps)
		return -ENOMEM;
	maps->set = set;
	bpmu_deferred_init(&maps->worker, serve, queue);
	init_waitqueue_head(&maps->progress);
	set->maps = maps;
	return 0;
}

static bool served_until(struct bpmu_maps *maps, u64 time)
{
	struct request *request;

	for (request = maps->requests; request < maps->requests + NR_REQUESTS; request++)
		if (is_posted(request) && READ_ONCE(request->sample.time) <= time)
			return false;
	return true;
}

/* Wait for the listings of all samples taken so far. */
void bpmu_maps_flush(struct bpmu_maps *maps)
{
	u64 now = ktime_get_mono_fast_ns();

	wait_event_timeout(maps->progress, served_until(maps, now), nsecs_to_jiffies(TIME_LIMIT));
}

/* Call this after the last sample. Listings that have not been made are dropped. */
void bpmu_maps_free(struct bpmu_maps *maps)
{
	struct request *request;

	if (!maps)
		return;
	bpmu_deferred_end(&maps->worker);
	while ((request = oldest_request(maps, 0)))
		release(maps, request);
	kfree_rcu(maps, rcu);
}
