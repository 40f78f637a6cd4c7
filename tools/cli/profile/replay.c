// SPDX-License-Identifier: MIT
#include "replay.h"
#include "tree.h"

/* @bias turns an address into an offset in the file. */
struct map {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	struct object *object;
};

/* The mappings are sorted, and do not overlap. After a fork they are shared until one side changes. */
struct address_space {
	size_t users;
	size_t nr;
	struct map *maps;
};

/* A task is a thread. The first thread of a process also stands for the process. */
struct task {
	int32_t id;
	const char *name;
	struct address_space *space;
};

static int compare_tasks(const void *a, const void *b)
{
	const struct task *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

static struct task *get_task(struct replay *replay, int32_t id)
{
	return tree_get(&replay->tasks, &(struct task){ .id = id }, sizeof(struct task),
			compare_tasks);
}

static void set_space(struct task *task, struct address_space *space)
{
	if (space)
		space->users++;
	if (task->space && !--task->space->users) {
		free(task->space->maps);
		free(task->space);
	}
	task->space = space;
}

static struct address_space *own_space(struct task *task)
{
	struct address_space *shared = task->space, *own;

	if (shared && shared->users == 1)
		return shared;
	own = cli_calloc(1, sizeof(*own));
	if (shared) {
		own->nr = shared->nr;
		own->maps = cli_calloc(own->nr, sizeof(*own->maps));
		memcpy(own->maps, shared->maps, own->nr * sizeof(*own->maps));
	}
	set_space(task, own);
	return own;
}

/* Returns the index of the first mapping that ends after @address. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0, high = space->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->maps[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct map *find_map(const struct address_space *space, uint64_t address)
{
	size_t i = space ? first_after(space, address) : 0;

	return space && i < space->nr && space->maps[i].start <= address ? &space->maps[i] : NULL;
}

/* Nothing records an unmapping, so a new mapping replaces whatever it covers. */
static void add_map(struct task *task, struct map map)
{
	const struct map *same = find_map(task->space, map.start);
	size_t first, last, nr = 0;
	struct map pieces[3];
	struct address_space *space;

	if (map.end <= map.start || (same && !memcmp(same, &map, sizeof(map))))
		return;
	space = own_space(task);
	first = first_after(space, map.start);
	for (last = first; last < space->nr && space->maps[last].start < map.end;)
		last++;

	if (first < last && space->maps[first].start < map.start) {
		pieces[nr] = space->maps[first];
		pieces[nr++].end = map.start;
	}
	pieces[nr++] = map;
	if (first < last && space->maps[last - 1].end > map.end) {
		pieces[nr] = space->maps[last - 1];
		pieces[nr++].start = map.end;
	}

	space->maps = cli_realloc(space->maps, space->nr + nr, sizeof(map));
	memmove(&space->maps[first + nr], &space->maps[last], (space->nr - last) * sizeof(map));
	memcpy(&space->maps[first], pieces, nr * sizeof(map));
	space->nr += nr - (last - first);
}

static struct object *object_of(struct replay *replay, const struct decoded *entry, bool kernel)
{
	bool image = kernel && !strncmp(entry->name, KERNEL_OBJECT, strlen(KERNEL_OBJECT));
	struct build_id id = entry->map.id;

	if (!id.size)
		id = reader_build_id(replay->reader, image ? KERNEL_OBJECT : entry->name);
	if (image)
		return symbols_kernel_image(replay->symbols, id,
					    entry->name + strlen(KERNEL_OBJECT), entry->map.offset);
	if (kernel)
		return symbols_kernel_module(replay->symbols, entry->name);
	return symbols_user_object(replay->symbols, entry->name, id);
}

static void apply_map(struct replay *replay, const struct decoded *entry)
{
	unsigned int mode = entry->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool kernel = mode == PERF_RECORD_MISC_KERNEL;
	struct map map = {
		.start = entry->map.start,
		.bias = entry->map.offset - entry->map.start,
	};

	if ((!kernel && mode != PERF_RECORD_MISC_USER) || entry->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	if (__builtin_add_overflow(map.start, entry->map.length, &map.end))
		map.end = UINT64_MAX;
	map.object = object_of(replay, entry, kernel);
	add_map(get_task(replay, kernel ? KERNEL_PID : entry->pid), map);
}

static void apply_fork(struct replay *replay, const struct decoded *entry)
{
	/* perf flags the forks that it makes up for running processes: they copied nothing. */
	bool copies = !(entry->misc & PERF_RECORD_MISC_FORK_EXEC);

	get_task(replay, entry->tid)->name = replay_thread_name(replay, entry->parent.pid,
								entry->parent.tid);
	if (entry->pid != entry->parent.pid)
		set_space(get_task(replay, entry->pid),
			  copies ? get_task(replay, entry->parent.pid)->space : NULL);
}

void replay_apply(struct replay *replay, const struct decoded *entry)
{
	switch (entry->type) {
	case PERF_RECORD_MMAP:
		apply_map(replay, entry);
		break;
	case PERF_RECORD_FORK:
		apply_fork(replay, entry);
		break;
	case PERF_RECORD_COMM:
		get_task(replay, entry->tid)->name = symbols_name(replay->symbols, entry->name);
		if (entry->misc & PERF_RECORD_MISC_COMM_EXEC)
			set_space(get_task(replay, entry->pid), NULL);
		break;
	}
}

const char *replay_thread_name(struct replay *replay, int32_t pid, int32_t tid)
{
	const char *name = get_task(replay, tid)->name ?: get_task(replay, pid)->name;

	return name || tid ? name : symbols_name(replay->symbols, "swapper");
}

struct location replay_locate(struct replay *replay, int32_t pid, uint64_t address)
{
	const struct map *map = find_map(get_task(replay, pid)->space, address);

	if (!map)
		return (struct location){ .address = address };
	return symbols_find(replay->symbols, map->object, address, address + map->bias);
}

static void free_task(void *task)
{
	set_space(task, NULL);
	free(task);
}

void replay_free(struct replay *replay)
{
	tdestroy(replay->tasks, free_task);
}
