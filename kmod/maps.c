// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the reader what a sampled process has mapped. The kernel offers modules no hook in mmap,
 * so a sample checks whether its address space looks new. If so it takes a reference, which keeps
 * the mappings even past the process's exit, and a worker lists them.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "core.h"

#define PROCESS_BITS 7
#define NR_REQUESTS 32
/* One library can replace another of the same size, so look again every 2^27 ns regardless. */
#define EPOCH_SHIFT 27
/* How long after its sample a listing may wait for the address space. */
#define PATIENCE (2 * NSEC_PER_SEC)

struct request {
	struct mm_struct *mm; /* NULL until the rest is filled in */
	struct barepmu_record sample;
};

struct bpmu_maps {
	struct bpmu_set *set;
	struct bpmu_deferred worker;
	struct rcu_head rcu;
	unsigned long busy; /* a bit for each request */
	struct request requests[NR_REQUESTS];
	/* Caches by process. A collision or a race only repeats a listing. */
	u64 looks[1 << PROCESS_BITS];
	u32 listings[1 << PROCESS_BITS];
	/* The worker's. A record has to fit the smallest ring, so a longer path is left out. */
	char path[PAGE_SIZE - sizeof(struct barepmu_record_map)];
	u64 record[PAGE_SIZE / sizeof(u64)];
};

static unsigned int slot_of(const struct mm_struct *mm)
{
	return hash_64(mm->context.ctx_id, PROCESS_BITS);
}

/* For a sample of the current task. Safe in NMI context. */
void bpmu_maps_request(struct bpmu_maps *maps, const struct barepmu_record *sample)
{
	struct mm_struct *mm = current->mm;
	unsigned int i;
	u64 look;

	if (!mm || current->flags & PF_KTHREAD || current->in_execve)
		return;
	look = (mm->context.ctx_id << 22 ^ sample->pid) * GOLDEN_RATIO_64 +
	       (READ_ONCE(mm->exec_vm) << 32) + (sample->time >> EPOCH_SHIFT);
	if (likely(READ_ONCE(maps->looks[slot_of(mm)]) == look))
		return;

	/* With no request free, the next sample tries again. */
	for (i = 0; i < NR_REQUESTS; i++) {
		if (test_and_set_bit_lock(i, &maps->busy))
			continue;
		WRITE_ONCE(maps->looks[slot_of(mm)], look);
		mmget(mm);
		maps->requests[i].sample = *sample;
		/* Pairs with the acquire in oldest_request(). */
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

/*
 * A process can keep its lock for ever, by a fault on a file whose server never answers. Stopping
 * and closing the set wait for the worker, so the worker must not wait for that.
 */
static bool lock_in_time(struct mm_struct *mm, const struct barepmu_record *sample)
{
	while (!mmap_read_trylock(mm)) {
		if ((s64)(ktime_get_mono_fast_ns() - sample->time) > PATIENCE)
			return false;
		usleep_range(500, 1000);
	}
	return true;
}

static void list_mappings(struct bpmu_maps *maps, struct mm_struct *mm,
			  const struct barepmu_record *sample)
{
	u32 *listing = &maps->listings[slot_of(mm)];
	struct vm_area_struct *vma;
	u32 sum;

	VMA_ITERATOR(iterator, mm, 0);

	/* The next epoch tries again. */
	if (!lock_in_time(mm, sample))
		return;
	sum = digest(mm, sample->pid);
	if (*listing != sum) {
		*listing = sum;
		for_each_vma(iterator, vma) {
			if (vma->vm_flags & VM_EXEC && !write_mapping(maps, vma, sample)) {
				/* The ring is full. Try again in the next epoch. */
				*listing = 0;
				break;
			}
		}
	}
	mmap_read_unlock(mm);
}

/* A listing gets the time of its request, so an older request must not find it already made. */
static struct request *oldest_request(struct bpmu_maps *maps)
{
	struct request *request, *oldest = NULL;

	for (request = maps->requests; request < maps->requests + NR_REQUESTS; request++)
		/* Pairs with the release in bpmu_maps_request(). */
		if (smp_load_acquire(&request->mm) &&
		    (!oldest || request->sample.time < oldest->sample.time))
			oldest = request;
	return oldest;
}

static void serve(struct work_struct *work)
{
	struct bpmu_maps *maps = container_of(work, struct bpmu_maps, worker.work);
	struct request *request;

	while ((request = oldest_request(maps))) {
		list_mappings(maps, request->mm, &request->sample);
		/* The last reference closes the mapped files, which can take as long. */
		mmput_async(request->mm);
		request->mm = NULL;
		clear_bit_unlock(request - maps->requests, &maps->busy);
		cond_resched();
	}
}

int bpmu_maps_alloc(struct bpmu_set *set)
{
	struct bpmu_maps *maps = kzalloc(sizeof(*maps), GFP_KERNEL_ACCOUNT);

	if (!maps)
		return -ENOMEM;
	maps->set = set;
	bpmu_deferred_init(&maps->worker, serve, true);
	set->maps = maps;
	return 0;
}

/* Wait for the listings of all samples taken so far. */
void bpmu_maps_flush(struct bpmu_maps *maps)
{
	bpmu_deferred_flush(&maps->worker);
}

void bpmu_maps_free(struct bpmu_maps *maps)
{
	if (!maps)
		return;
	bpmu_deferred_end(&maps->worker);
	kfree_rcu(maps, rcu);
}
