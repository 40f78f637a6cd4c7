/* SPDX-License-Identifier: GPL-2.0 */
/* The device, without the library. Functions that return int give a negative errno on failure. */
#ifndef SELFTESTS_RAW_H
#define SELFTESTS_RAW_H

#include <linux/barepmu.h>
#include <stddef.h>
#include <stdint.h>

/* Events that every family has, in user mode and group 0. */
struct barepmu_event raw_instructions(void);
struct barepmu_event raw_branches(void);
struct barepmu_event raw_cycles(void);
struct barepmu_event raw_software(enum barepmu_software_event which);

/* Asked afresh at each call; all zero if the device cannot be opened. */
struct barepmu_info raw_info(void);
/* The general counters that every core type has. */
uint64_t raw_general_counters(void);

int raw_device(void);
int raw_ioctl(int fd, unsigned long request, void *argument);
int raw_start(int fd);
int raw_stop(int fd);
int raw_reset(int fd);
int raw_destroy(int fd);

/* A request to count in the calling thread. Change the fields that should differ. */
struct barepmu_config raw_config(const struct barepmu_event *events, unsigned int nr);
/* Returns a configured descriptor. @config gets the refusal and the length of the page. */
int raw_open(struct barepmu_config *config);
/* The same for one event, with no refusal. */
int raw_open_one(struct barepmu_event event, enum barepmu_target target, int id, uint32_t flags);

/* The whole page, or NULL and errno. */
const volatile struct barepmu_page *raw_map(int fd, unsigned int nr_events);
int raw_unmap(const volatile struct barepmu_page *page);

/* A stopped set of the calling thread, with its page. */
struct raw_set {
	int fd;
	const volatile struct barepmu_page *page;
};

int raw_own(struct raw_set *set, const struct barepmu_event *events, unsigned int nr,
	    uint32_t flags);
int raw_own_one(struct raw_set *set, struct barepmu_event event);
void raw_close(struct raw_set *set);

/* How many copies of raw_instructions() fit in one group. */
unsigned int raw_capacity(void);
/* Writes @groups groups of @size such copies, and returns their number. */
unsigned int raw_fill(struct barepmu_event *events, unsigned int groups, unsigned int size);

/* BAREPMU_IOC_READ. @detail may be NULL; if not, its flags are passed on. */
int raw_read(int fd, struct barepmu_value *values, unsigned int nr, struct barepmu_read *detail);
/* The count of the first event and the status, by that call. All ones if it fails. */
uint64_t raw_count(int fd);
uint32_t raw_status(int fd);
/* The part of that count that came from threads other than the target, which must not be running. */
uint64_t raw_inherited_count(int fd);
/* The owner's read of one slot, as the ABI describes it. It asks @fd if the page says so. */
uint64_t raw_page_count(int fd, const volatile struct barepmu_page *page, unsigned int slot);

#endif /* SELFTESTS_RAW_H */
