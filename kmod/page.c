// SPDX-License-Identifier: GPL-2.0
/* What an owner reads: the mapped page, and the right to use rdpmc. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "core.h"

static noinline void grant(struct bpmu_cpu *cpu)
{
	if (!cpu->pce)
		return;
	cpu->granted = true;
	bpmu_cr4_set(X86_CR4_PCE);
}

/*
 * The kernel recomputes CR4.PCE at exec, when it patches text and when perf's settings change, all
 * without a context switch. So the bit is checked on each of an owner's ways out of the kernel.
 */
void bpmu_user_return(struct user_return_notifier *notifier)
{
	struct bpmu_cpu *cpu = container_of(notifier, struct bpmu_cpu, user_return);
	struct bpmu_context *ctx = cpu->owned;

	do
		ctx->page->kernel_exits++;
	while ((ctx = ctx->next_owned));
	if (unlikely(!(__read_cr4() & cpu->pce)))
		grant(cpu);
}

/* Tell this CPU which of the current thread's contexts have an owner, if any. */
void bpmu_owner_sync(struct bpmu_cpu *cpu, struct bpmu_context *owned, bool rdpmc)
{
	cpu->pce = rdpmc ? X86_CR4_PCE : 0;
	if (cpu->granted && !rdpmc) {
		cpu->granted = false;
		bpmu_cr4_clear(X86_CR4_PCE);
	}
	if (owned && !cpu->owned)
		user_return_notifier_register(&cpu->user_return);
	else if (!owned && cpu->owned)
		user_return_notifier_unregister(&cpu->user_return);
	cpu->owned = owned;
}

static __always_inline void publish_counts(struct bpmu_context *ctx, struct barepmu_slot *slot)
{
	const struct bpmu_count *count = ctx->counts, *end = count + ctx->nr;
	u64 time = ctx->time_enabled;

	ctx->unpublished = false;
	do {
		slot->count = count->value;
		slot->time_enabled = time;
		slot->time_running = time - count->missed;
		slot++;
	} while (++count < end);
}

static __always_inline void publish_indirect(struct barepmu_slot *slot,
					     const struct bpmu_count *count, u8 state, bool started)
{
	slot->index = 0;
	slot->offset = count->value;
	slot->state = state;
	slot->running = started && count->source != BPMU_WAITING;
}

static __always_inline void publish_same(struct bpmu_context *ctx, struct barepmu_slot *slot,
					 u8 state, bool started)
{
	const struct bpmu_count *count = ctx->counts, *end = count + ctx->nr;

	do
		publish_indirect(slot++, count, state, started);
	while (++count < end);
}

/* Returns the page's direct field. */
static __always_inline u32 publish_live(struct bpmu_context *ctx, struct barepmu_slot *slot)
{
	const struct bpmu_count *count = ctx->counts, *end = count + ctx->nr;
	u32 direct = ctx->nr;

	do {
		if (likely(count->state == BAREPMU_SLOT_RDPMC)) {
			slot->index = count->selector + 1;
			slot->selector = count->selector;
			slot->offset = count->value - count->raw;
			slot->state = BAREPMU_SLOT_RDPMC;
			slot->running = 1;
		} else {
			publish_indirect(slot, count, count->state, true);
			direct = 0;
		}
		slot++;
	} while (++count < end);
	return direct;
}

static __always_inline void publish(struct bpmu_context *ctx, u32 status, bool access)
{
	struct barepmu_page *page = ctx->page;
	u32 lock = page->lock;

	WRITE_ONCE(page->lock, lock + 1);
	/* A reader on another CPU must see the odd number first, and the even one last. */
	smp_wmb();

	status |= ctx->status;
	if (ctx->owner)
		status |= BAREPMU_STATUS_OWNED;
	if (ctx->started)
		status |= BAREPMU_STATUS_STARTED;
	page->status = status;
	page->stamp = ctx->target->stamp;
	page->switches = ctx->switches;
	page->migrations = ctx->migrations;
	if (ctx->unpublished)
		publish_counts(ctx, page->slots);

	if (access) {
		page->direct = 0;
		if (!(status & (BAREPMU_STATUS_STARTED | BAREPMU_STATUS_INTERFERENCE)))
			publish_same(ctx, page->slots, BAREPMU_SLOT_STILL, false);
		else if (likely(ctx->owner && !(status & BAREPMU_STATUS_INTERFERENCE)))
			page->direct = publish_live(ctx, page->slots);
		else
			publish_same(ctx, page->slots, BAREPMU_SLOT_ASK, ctx->started);
	}

	/* See above. */
	smp_wmb();
	WRITE_ONCE(page->lock, lock + 2);
}

/* The caller holds the target, and has just updated it if @status has ON_CPU. */
void bpmu_publish(struct bpmu_context *ctx, u32 status)
{
	publish(ctx, status, true);
}

/* How to get at the counts matters only to the owner, who is about to stop running. */
void bpmu_publish_counts(struct bpmu_context *ctx)
{
	publish(ctx, 0, false);
}

int bpmu_page_alloc(struct bpmu_set *set)
{
	struct barepmu_page *page = vmalloc_user(set->page_length);
	unsigned int i;

	if (!page)
		return -ENOMEM;
	page->abi_version = BAREPMU_ABI_VERSION;
	page->length = set->page_length;
	page->nr_slots = set->nr_events;
	page->time_mult = bpmu_scale.time_mult;
	page->time_shift = bpmu_scale.time_shift;
	for (i = 0; i < set->nr_events; i++)
		page->slots[i].type = set->events[i].request.type;
	set->page = page;
	return 0;
}

static void describe_widths(struct bpmu_context *ctx)
{
	struct barepmu_page *page = ctx->page;
	unsigned int least = 64, i;

	for (i = 0; i < ctx->nr; i++) {
		struct barepmu_slot *slot = &page->slots[i];

		slot->width = 64;
		if (slot->type != BAREPMU_TYPE_HARDWARE)
			continue;
		slot->width = bpmu_model.width;
		slot->bare_width = bpmu_bare_width(ctx, i);
		least = min_t(unsigned int, least, slot->bare_width);
	}
	page->bare_width = ctx->set->hardware ? least : 0;
}

void bpmu_disown(struct bpmu_context *ctx)
{
	ctx->owner = NULL;
	ctx->owner_maps = 0;
	ctx->target->stale = true;
}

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
	struct task_struct *mapper; /* NULL if the kernel moves or copies an existing mapping */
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

	if (!ctx->maps++) {
		ctx->page = ctx->set->page;
		ctx->page->tid = ctx->thread.tid;
		ctx->unpublished = true;
		describe_widths(ctx);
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
		ctx->owner_maps++;
	if (!ctx->attached)
		bpmu_publish(ctx, BAREPMU_STATUS_ENDED);
}

static void unmap(struct bpmu_context *ctx, void *vma)
{
	if (confers_ownership(ctx, vma) && !--ctx->owner_maps)
		bpmu_disown(ctx);
	if (!--ctx->maps)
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
