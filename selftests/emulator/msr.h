/* SPDX-License-Identifier: GPL-2.0 */
/* Drives the emulated PMU's registers through Linux's msr module, and puts them back afterwards. */
#ifndef SELFTESTS_EMULATOR_MSR_H
#define SELFTESTS_EMULATOR_MSR_H

#include <fcntl.h>
#include <sched.h>

#include "meter.h"

#define PMC(n) (0xc1 + (n))
#define SELECT(n) (0x186 + (n))
#define FIXED_CONTROL 0x38d
#define GLOBAL_STATUS 0x38e
#define GLOBAL_CONTROL 0x38f
#define GLOBAL_STATUS_RESET 0x390
#define AMD_SELECT(n) (0xc0010000 + (n))
#define AMD_COUNTER(n) (0xc0010004 + (n))

/* The enable and user-mode bits of an event select. */
#define IN_USER_MODE 0x410000ULL

#define NEED_MODEL(model) SKIP_UNLESS(lab_cpu_is(model), "needs the model %s", model)

FIXTURE(msr)
{
	struct {
		int cpu;
		uint32_t msr;
		uint64_t value;
	} saved[64];
	unsigned int writes;
};

/* Accesses a register of the current CPU. False means #GP. */
static inline bool msr_access(uint32_t msr, uint64_t *value, bool write)
{
	char path[32];
	ssize_t done;
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", sched_getcpu());
	fd = open(path, O_RDWR | O_CLOEXEC);
	done = write ? pwrite(fd, value, sizeof(*value), msr) :
		       pread(fd, value, sizeof(*value), msr);
	close(fd);
	return done == sizeof(*value);
}

static inline bool msr_exists(uint32_t msr)
{
	uint64_t value;

	return msr_access(msr, &value, false);
}

static inline uint64_t msr_read(uint32_t msr)
{
	uint64_t value = UINT64_MAX;

	msr_access(msr, &value, false);
	return value;
}

static inline bool msr_write(FIXTURE_DATA(msr) * self, uint32_t msr, uint64_t value)
{
	if (self->writes == ARRAY_SIZE(self->saved))
		abort();
	self->saved[self->writes].cpu = sched_getcpu();
	self->saved[self->writes].msr = msr;
	self->saved[self->writes++].value = msr_read(msr);
	return msr_access(msr, &value, true);
}

#define WRITE(msr, value) ASSERT_TRUE(msr_write(self, msr, value))
#define EXPECT_GP(msr, value) EXPECT_FALSE(msr_write(self, msr, value))

/* Nehalem needs this before a counter that has had one event can count another. */
static inline void flush_counters(void)
{
	static const uint8_t events[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	uint64_t control = msr_read(GLOBAL_CONTROL);

	msr_access(GLOBAL_CONTROL, &(uint64_t){ 0 }, true);
	for (size_t n = 0; n < ARRAY_SIZE(events); n++)
		msr_access(SELECT(n), &(uint64_t){ 0x430000 | events[n] }, true);
	msr_access(GLOBAL_CONTROL, &(uint64_t){ 0xf }, true);
	for (size_t n = 0; n < ARRAY_SIZE(events); n++)
		msr_access(SELECT(n), &(uint64_t){ 0 }, true);
	msr_access(GLOBAL_CONTROL, &control, true);
}

FIXTURE_SETUP(msr)
{
	NEED_EMULATOR();
	SKIP_UNLESS(!write_file("/sys/module/msr/parameters/allow_writes", "on"),
		    "needs the module msr");
	if (lab_cpu_is("nehalem"))
		flush_counters();
}

FIXTURE_TEARDOWN(msr)
{
	while (self->writes--) {
		pin_thread(0, self->saved[self->writes].cpu);
		msr_access(self->saved[self->writes].msr, &self->saved[self->writes].value, true);
	}
}

static __attribute__((noinline, unused)) uint64_t advance(uint32_t counter, unsigned long insns)
{
	uint64_t before = msr_read(counter);

	spin(insns);
	return msr_read(counter) - before;
}

/* What a user-mode counter gains from 1,000 instructions, half of them branches. */
static inline uint64_t per_thousand(uint32_t counter)
{
	uint64_t shorter = UINT64_MAX, longer = UINT64_MAX;

	/* The least of a few, since the counter also sees any other task on this CPU. */
	for (int i = 0; i < 4; i++) {
		uint64_t one = advance(counter, 1000), two = advance(counter, 2000);

		shorter = one < shorter ? one : shorter;
		longer = two < longer ? two : longer;
	}
	return longer - shorter;
}

/* Linux numbers the threads of a core one after the other. */
static inline bool has_smt(void)
{
	return read_number("/sys/devices/system/cpu/smt/active") == 1;
}

#endif /* SELFTESTS_EMULATOR_MSR_H */
