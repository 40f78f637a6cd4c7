// SPDX-License-Identifier: MIT
/* Count with the device alone: no library, and so no event names. */
#include <err.h>
#include <fcntl.h>
#include <linux/barepmu.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(void)
{
	struct barepmu_info info = { .size = sizeof(info) };
	struct barepmu_event event = {
		.type = BAREPMU_TYPE_HARDWARE,
		.flags = BAREPMU_EVENT_USER,
		.code[0].config = 0xc0, /* instructions retired, on Intel and on AMD */
	};
	struct barepmu_config config = {
		.size = sizeof(config),
		.target = BAREPMU_TARGET_SELF,
		.nr_events = 1,
		.event_size = sizeof(event),
		.events = (uintptr_t)&event,
	};
	unsigned long turns = 500000;
	struct barepmu_value value;
	int fd;

	fd = open(BAREPMU_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd < 0 || ioctl(fd, BAREPMU_IOC_INFO, &info))
		err(1, BAREPMU_DEVICE);
	if (info.family == BAREPMU_FAMILY_P4) {
		/* instr_retired (event 2), with the two masks for instructions that are not bogus */
		event.code[0].config = 2 << 25 | 3 << 9;
		event.unit = BAREPMU_P4_CRU01;
	}
	if (ioctl(fd, BAREPMU_IOC_CONFIGURE, &config))
		err(1, "refused for reason %u of enum barepmu_reason", config.refusal.reason);

	if (ioctl(fd, BAREPMU_IOC_START, 0))
		err(1, "start");
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(turns));
	if (ioctl(fd, BAREPMU_IOC_STOP, 0))
		err(1, "stop");

	if (read(fd, &value, sizeof(value)) != sizeof(value))
		err(1, "read");
	printf("%llu instructions in a loop of 1000000, with the calls around it\n", value.count);
	close(fd);
	return 0;
}
