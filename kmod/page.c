// SPDX-License-Identifier: GPL-2.0
/* What an owner reads: the mapped page, and the right to use rdpmc. */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "core.h"

/*
 * The kernel recomputes CR4.PCE at exec, when it patches text and when perf's settings change, all
 * without a context switch. So the bit is checked on each of an owner's ways out of the kernel.
 */
void bpmu_user_return(struct user_return_notifier *notifier)
{
	struct bpmu_cpu *cpu = container_of(notifier, struct bpmu_cpu, user_return);
	struct bpmu_target *t = cpu->thread;
	struct bpmu_context *ctx;

	bpmu_for_each_context(ctx, t)
		if (ctx->owner)
			ctx->page->kernel_exits++;
	if (t->rdpmc && !(__read_cr4() & X86_CR4_PCE)) {
		cpu->granted = true;
		bpmu_cr4_set(X86_CR4_PCE);
	}
}

void bpmu_owner_sync(struct bpmu_cpu *cpu, bool owned, bool rdpmc)
{
	if (cpu->granted && !rdpmc) {
		cpu->granted = false;
		bpmu_cr4_clear(X86_CR4_PCE);
	}
	if (cpu->watching == owned)
		return;
	cpu->watching = owned;
	if (owned)
		user_return_notifier_register(&cpu->user_return);
	else
		user_return_notifier_unregister(&cpu->user_return);
}

/* Returns whether every slot is in state RDPMC. */
static __always_inline bool publish_slots(struct bpmu_context *ctx, bool live, u8 state)
{
	const struct bpmu_count *count = ctx->counts, *end = count + ctx->nr;
	struct barepmu_slot *slot = ctx->page->slots;
	u64 time = ctx->time_enabled;
	bool started = ctx->started;
	bool direct = live;

	do {
		slot->count = count->value;
		slot->time_enabled = time;
		slot->time_running = time - count->missed;
		if (live && likely(count->state == BAREPMU_SLOT_RDPMC)) {
			slot->index = count->selector + 1;
			slot->selector = count->selector;
			slot->offset = count->value - count->raw;
			slot->state = BAREPMU_SLOT_RDPMC;
			slot->running = 1;
		} else {
			slot->index = 0;
			slot->offset = count->value;
			slot->state = live ? count->state : state;
			slot->running = started && count->source != BPMU_WAITING;
			direct = false;
		}
		slot++;
	} while (++count < end);
	return direct;
}

/* The caller holds the target, and has just updated it if @on_cpu. */
void bpmu_publish(struct bpmu_context *ctx, u32 on_cpu)
{
	struct barepmu_page *page = ctx->page;
	u32 status = ctx->status | on_cpu;
	u32 lock = page->lock;
	bool direct = false;

	WRITE_ONCE(page->lock, lock + 1);
	/* A reader on another CPU must see the odd number first, and the even one last. */
	smp_wmb();

	if (ctx->owner)
		status |= BAREPMU_STATUS_OWNED;
	if (unlikely(!ctx->attached))
		status |= BAREPMU_STATUS_ENDED;
	if (ctx->started)
		status |= BAREPMU_STATUS_STARTED;

	if (unlikely(status & BAREPMU_STATUS_INTERFERENCE))
		publish_slots(ctx, false, BAREPMU_SLOT_ASK);
	else if (!ctx->started)
		publish_slots(ctx, false, BAREPMU_SLOT_STILL);
	else if (likely(ctx->owner))
		direct = publish_slots(ctx, true, 0);
	else
		publish_slots(ctx, false, BAREPMU_SLOT_ASK);

	page->direct = direct ? ctx->nr : 0;
	page->status = status;
	page->stamp = ctx->target->stamp;
	page->switches = ctx->switches;
	page->migrations = ctx->migrations;

	/* See above. */
	smp_wmb();
	WRITE_ONCE(page->lock, lock + 2);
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
		bpmu_publish(ctx, 0);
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
