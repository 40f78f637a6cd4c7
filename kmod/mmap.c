// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that maps the page of a set that counts itself becomes the set's owner, and may use
 * rdpmc. The kernel can split, move and remove mappings, so they are counted: the page is kept up
 * to date while it has any, and the ownership lasts while any of the owner's own is left.
 */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "context.h"
#include "mmap.h"
#include "page.h"
#include "remote.h"

/* rdpmc reads every counter, so it would show an unprivileged thread a privileged set's counts. */
static bool carries_privileged_set(struct bpmu_target *t)
{
	struct bpmu_context *ctx;

	bpmu_for_each_context(ctx, t)
		if (ctx->set->privileged)
			return true;
	return false;
}

struct mapping {
	struct vm_area_struct *vma;
	struct task_struct *mapper; /* This is NULL if the kernel moves or splits a mapping. */
	bool trusted;
};

/* vm_private_data marks the mappings that make the target an owner. */
static bool confers_ownership(const struct bpmu_context *ctx, const struct vm_area_struct *vma)
{
	return vma->vm_private_data && vma->vm_mm == ctx->owner;
}

static void map(struct bpmu_context *ctx, void *arg)
{
	struct bpmu_target *t = ctx->target;
	struct mapping *mapping = arg;

	if (!ctx->nr_mappings++) {
		ctx->page = ctx->set->page;
		ctx->counts_changed = true;
		bpmu_page_describe(ctx);
	}
	if (mapping->mapper && ctx->attached && t->task == mapping->mapper &&
	    ctx->set->target_type == BAREPMU_TARGET_SELF &&
	    (mapping->trusted || !carries_privileged_set(t))) {
		mapping->vma->vm_private_data = ctx;
		ctx->owner = mapping->vma->vm_mm;
		ctx->trusted = mapping->trusted;
		t->stale = true;
	}
	if (confers_ownership(ctx, mapping->vma))
		ctx->nr_owner_mappings++;
	if (!ctx->attached)
		bpmu_publish(ctx, BAREPMU_STATUS_ENDED);
}

static void unmap(struct bpmu_context *ctx, void *vma)
{
	if (confers_ownership(ctx, vma) && !--ctx->nr_owner_mappings)
		bpmu_context_disown(ctx);
	if (!--ctx->nr_mappings)
		ctx->page = NULL;
}

static struct bpmu_context *context_of(struct vm_area_struct *vma)
{
	struct bpmu_set *set = vma->vm_file->private_data;

	return set->first;
}

static void page_open(struct vm_area_struct *vma)
{
	struct mapping mapping = { .vma = vma };

	bpmu_change(context_of(vma), map, &mapping);
}

static void page_close(struct vm_area_struct *vma)
{
	bpmu_change(context_of(vma), unmap, vma);
}

static const struct vm_operations_struct page_operations = {
	.open = page_open,
	.close = page_close,
};

int bpmu_page_mmap(struct bpmu_set *set, struct vm_area_struct *vma)
{
	struct mapping mapping = { .vma = vma, .mapper = current, .trusted = perfmon_capable() };
	int err;

	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE);
	err = remap_vmalloc_range(vma, set->page, 0);
	if (err)
		return err;
	vma->vm_ops = &page_operations;
	bpmu_change(set->first, map, &mapping);
	return 0;
}
