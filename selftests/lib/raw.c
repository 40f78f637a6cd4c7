// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "loops.h"
#include "raw.h"

#define P4_ESCR(event, mask) ((event) << 25 | (mask) << 9)

int raw_device(void)
{
	int fd = open(BAREPMU_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int raw_ioctl(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	return result < 0 ? -errno : result;
}

struct barepmu_info raw_info(void)
{
	struct barepmu_info info = { .size = sizeof(info) };
	int fd = raw_device();

	if (raw_ioctl(fd, BAREPMU_IOC_INFO, &info))
		info.size = 0;
	close(fd);
	return info;
}

uint64_t raw_general_counters(void)
{
	struct barepmu_info info = raw_info();
	uint64_t counters = (uint32_t)info.counters[0];

	for (int type = 1; type < BAREPMU_MAX_CORE_TYPES; type++)
		if (info.counters[type])
			counters &= info.counters[type];
	return counters;
}

static struct barepmu_event hardware(uint64_t intel, uint64_t amd, uint64_t escr, uint32_t unit)
{
	struct barepmu_event event = { .flags = BAREPMU_EVENT_USER, .code[0].config = intel };
	static uint32_t family;

	if (!family)
		family = raw_info().family;
	if (family == BAREPMU_FAMILY_AMD)
		event.code[0].config = amd;
	if (family == BAREPMU_FAMILY_P4) {
		event.code[0].config = escr;
		event.unit = unit;
	}
	return event;
}

struct barepmu_event raw_instructions(void)
{
	return hardware(0xc0, 0xc0, P4_ESCR(0x07, 0x1), BAREPMU_P4_CRU23);
}

/* The Pentium 4's branch_retired would compete with instr_completed for an ESCR. */
struct barepmu_event raw_branches(void)
{
	return hardware(0xc4, 0xc2, P4_ESCR(0x04, 0x1e), BAREPMU_P4_TBPU);
}

struct barepmu_event raw_cycles(void)
{
	return hardware(0x3c, 0x76, P4_ESCR(0x13, 0x1), BAREPMU_P4_FSB);
}

struct barepmu_event raw_software(enum barepmu_software_event which)
{
	return (struct barepmu_event){ .type = BAREPMU_TYPE_SOFTWARE, .code[0].config = which };
}

int raw_start(int fd)
{
	return raw_ioctl(fd, BAREPMU_IOC_START, NULL);
}

int raw_stop(int fd)
{
	return raw_ioctl(fd, BAREPMU_IOC_STOP, NULL);
}

int raw_reset(int fd)
{
	return raw_ioctl(fd, BAREPMU_IOC_RESET, NULL);
}

int raw_destroy(int fd)
{
	return raw_ioctl(fd, BAREPMU_IOC_DESTROY, NULL);
}

struct barepmu_config raw_config(const struct barepmu_event *events, unsigned int nr)
{
	return (struct barepmu_config){
		.size = sizeof(struct barepmu_config),
		.nr_events = nr,
		.event_size = sizeof(*events),
		.events = (uintptr_t)events,
	};
}

int raw_open(struct barepmu_config *config)
{
	int fd = raw_device(), error;

	if (fd < 0)
		return fd;
	error = raw_ioctl(fd, BAREPMU_IOC_CONFIGURE, config);
	if (error)
		close(fd);
	return error ?: fd;
}

int raw_open_one(struct barepmu_event event, enum barepmu_target target, int id, uint32_t flags)
{
	struct barepmu_config config = raw_config(&event, 1);

	config.target = target;
	config.id = id;
	config.flags = flags;
	return raw_open(&config);
}

const volatile struct barepmu_page *raw_map(int fd, unsigned int nr_events)
{
	size_t length = sizeof(struct barepmu_page) + nr_events * sizeof(struct barepmu_slot);
	void *page = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, BAREPMU_MMAP_PAGE);

	return page == MAP_FAILED ? NULL : page;
}

int raw_unmap(const volatile struct barepmu_page *page)
{
	return munmap((void *)page, page->length) ? -errno : 0;
}

int raw_own(struct raw_set *set, const struct barepmu_event *events, unsigned int nr,
	    uint32_t flags)
{
	struct barepmu_config config = raw_config(events, nr);

	config.flags = flags;
	set->fd = raw_open(&config);
	if (set->fd < 0)
		return set->fd;
	set->page = raw_map(set->fd, nr);
	return set->page ? 0 : -errno;
}

int raw_own_one(struct raw_set *set, struct barepmu_event event)
{
	return raw_own(set, &event, 1, 0);
}

void raw_close(struct raw_set *set)
{
	raw_unmap(set->page);
	close(set->fd);
}

unsigned int raw_fill(struct barepmu_event *events, unsigned int groups, unsigned int size)
{
	for (unsigned int i = 0; i < groups * size; i++) {
		events[i] = raw_instructions();
		events[i].group = i / size;
	}
	return groups * size;
}

unsigned int raw_capacity(void)
{
	struct barepmu_event events[64];
	int fd = raw_device();
	unsigned int nr;

	for (nr = 0; nr < 64; nr++) {
		struct barepmu_config config = raw_config(events, raw_fill(events, 1, nr + 1));

		config.flags = BAREPMU_SET_DRY_RUN;
		if (raw_ioctl(fd, BAREPMU_IOC_CONFIGURE, &config))
			break;
	}
	close(fd);
	return nr;
}

int raw_read(int fd, struct barepmu_value *values, unsigned int nr, struct barepmu_read *detail)
{
	struct barepmu_read request = {
		.size = sizeof(request),
		.flags = detail ? detail->flags : 0,
		.values = (uintptr_t)values,
		.nr_values = nr,
	};
	int error = raw_ioctl(fd, BAREPMU_IOC_READ, &request);

	if (detail)
		*detail = request;
	return error;
}

static uint64_t ask(int fd, unsigned int slot)
{
	struct barepmu_value values[BAREPMU_MAX_EVENTS];

	return raw_read(fd, values, BAREPMU_MAX_EVENTS, NULL) ? UINT64_MAX : values[slot].count;
}

uint64_t raw_count(int fd)
{
	return ask(fd, 0);
}

uint32_t raw_status(int fd)
{
	struct barepmu_value values[BAREPMU_MAX_EVENTS];
	struct barepmu_read detail = {};

	return raw_read(fd, values, BAREPMU_MAX_EVENTS, &detail) ? UINT32_MAX : detail.status;
}

uint64_t raw_inherited_count(int fd)
{
	struct barepmu_read detail = { .flags = BAREPMU_READ_TARGET_ONLY };
	struct barepmu_value values[BAREPMU_MAX_EVENTS];

	if (raw_read(fd, values, BAREPMU_MAX_EVENTS, &detail))
		return UINT64_MAX;
	return raw_count(fd) - values[0].count;
}

uint64_t raw_page_count(int fd, const volatile struct barepmu_page *page, unsigned int slot)
{
	uint32_t lock, index, state;
	uint64_t count;

	do {
		lock = page->lock;
		index = page->slots[slot].index;
		count = page->slots[slot].offset;
		state = page->slots[slot].state;
		if (index)
			count += rdpmc(index - 1);
	} while (page->lock != lock);
	return index || state == BAREPMU_SLOT_STILL ? count : ask(fd, slot);
}
