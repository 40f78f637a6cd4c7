// SPDX-License-Identifier: MIT
#include "machine.h"
#include "tree.h"

/* @bias turns an address into an offset in the file. */
struct map {
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	struct object *object;
};

/* Sorted mappings that do not overlap. After a fork two processes share them, until one changes. */
struct space {
	size_t users;
	size_t nr;
	struct map *maps;
};

/* A thread; and a process too, if it is the first thread of one. */
struct task {
	int32_t id;
	const char *name;
	struct space *space;
};

static int compare_tasks(const void *a, const void *b)
{
	const struct task *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

static struct task *get_task(struct machine *machine, int32_t id)
{
	return tree_get(&machine->tasks, &(struct task){ .id = id }, sizeof(struct task),
			compare_tasks);
}

static void set_space(struct task *task, struct space *space)
{
	if (space)
		space->users++;
	if (task->space && !--task->space->users) {
		free(task->space->maps);
		free(task->space);
	}
	task->space = space;
}

static struct space *own_space(struct task *task)
{
	struct space *shared = task->space, *own;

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

/* The index of the first mapping that ends after @address. */
static size_t first_after(const struct space *space, uint64_t address)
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

static const struct map *find_map(const struct space *space, uint64_t address)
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
	struct space *space;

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

static struct object *object_of(struct machine *machine, const struct decoded *entry, bool kernel)
{
	bool image = kernel && !strncmp(entry->name, KERNEL_OBJECT, strlen(KERNEL_OBJECT));
	struct build_id id = entry->map.id;

	if (!id.size)
		id = reader_build_id(machine->reader, image ? KERNEL_OBJECT : entry->name);
	if (image)
		return symbols_kernel_image(machine->symbols, id,
					    entry->name + strlen(KERNEL_OBJECT), entry->map.offset);
	if (kernel)
		return symbols_kernel_module(machine->symbols, entry->name);
	return symbols_user_object(machine->symbols, entry->name, id);
}

static void apply_map(struct machine *machine, const struct decoded *entry)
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
	map.object = object_of(machine, entry, kernel);
	add_map(get_task(machine, kernel ? KERNEL_PID : entry->pid), map);
}

static void apply_fork(struct machine *machine, const struct decoded *entry)
{
	/* perf flags the forks that it makes up for running processes: they copied nothing. */
	bool copies = !(entry->misc & PERF_RECORD_MISC_FORK_EXEC);

	get_task(machine, entry->tid)->name = machine_thread_name(machine, entry->parent.pid,
								  entry->parent.tid);
	if (entry->pid != entry->parent.pid)
		set_space(get_task(machine, entry->pid),
			  copies ? get_task(machine, entry->parent.pid)->space : NULL);
}

void machine_apply(struct machine *machine, const struct decoded *entry)
{
	switch (entry->type) {
	case PERF_RECORD_MMAP:
		apply_map(machine, entry);
		break;
	case PERF_RECORD_FORK:
		apply_fork(machine, entry);
		break;
	case PERF_RECORD_COMM:
		get_task(machine, entry->tid)->name = symbols_name(machine->symbols, entry->name);
		if (entry->misc & PERF_RECORD_MISC_COMM_EXEC)
			set_space(get_task(machine, entry->pid), NULL);
		break;
	}
}

const char *machine_thread_name(struct machine *machine, int32_t pid, int32_t tid)
{
	const char *name = get_task(machine, tid)->name ?: get_task(machine, pid)->name;

	return name || tid ? name : symbols_name(machine->symbols, "swapper");
}

struct location machine_locate(struct machine *machine, int32_t pid, uint64_t address)
{
	const struct map *map = find_map(get_task(machine, pid)->space, address);

	if (!map)
		return (struct location){ .address = address };
	return symbols_find(machine->symbols, map->object, address, address + map->bias);
}

static void free_task(void *task)
{
	set_space(task, NULL);
	free(task);
}

void machine_free(struct machine *machine)
{
	tdestroy(machine->tasks, free_task);
}
