// SPDX-License-Identifier: GPL-2.0
/* A process that hangs on a file system does not hang whoever samples it. */
#include <fcntl.h>
#include <linux/fuse.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "harness.h"

#define FILE_NAME "/tmp/silent"
#define PERIOD 1000000

/* Returns whether it was answered. The file system is one file, which is never read. */
static bool serve_one_request(int fuse)
{
	static union {
		struct fuse_in_header header;
		char room[1 << 16];
	} in;
	union {
		struct fuse_init_out init;
		struct fuse_attr_out attr;
		struct fuse_open_out open;
	} body;
	struct fuse_out_header out = {};
	struct iovec parts[] = { { &out, sizeof(out) }, { &body, 0 } };

	if (read(fuse, &in, sizeof(in)) < 0 || in.header.opcode == FUSE_READ)
		return false;
	memset(&body, 0, sizeof(body));
	if (in.header.opcode == FUSE_INIT) {
		body.init.major = FUSE_KERNEL_VERSION;
		body.init.minor = FUSE_KERNEL_MINOR_VERSION;
		parts[1].iov_len = sizeof(body.init);
	} else if (in.header.opcode == FUSE_GETATTR) {
		body.attr.attr =
			(struct fuse_attr){ .ino = 1, .size = 4096, .mode = S_IFREG | 0444 };
		parts[1].iov_len = sizeof(body.attr);
	} else if (in.header.opcode == FUSE_OPEN) {
		parts[1].iov_len = sizeof(body.open);
	} else {
		out.error = -ENOSYS;
	}
	out.unique = in.header.unique;
	out.len = sizeof(out) + parts[1].iov_len;
	return writev(fuse, parts, 2) > 0;
}

struct victim {
	volatile pid_t writer;
	volatile bool go;
	volatile unsigned long turns;
};

/* A fault by way of this file keeps the address space locked for reading while it waits. */
static void *read_file(void *name)
{
	int fd = open(name, O_RDONLY);
	struct stat status;
	char byte;

	fstat(fd, &status);
	return (void *)pread(open("/proc/self/mem", O_RDONLY), &byte, 1,
			     (off_t)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0));
}

/* A writer that waits for the lock keeps out all further readers. */
static void *change_mappings(void *argument)
{
	struct victim *victim = argument;

	victim->writer = gettid();
	while (!victim->go)
		sleep_ms(1);
	return mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void be_victim(struct victim *victim)
{
	pthread_t thread;

	/* Once the lock is stuck, a page fault would stop the loop. */
	mlockall(MCL_CURRENT);
	pthread_create(&thread, NULL, change_mappings, victim);
	while (!victim->writer)
		sleep_ms(1);
	pthread_create(&thread, NULL, read_file, FILE_NAME);
	for (;;) {
		spin(PERIOD);
		victim->turns++;
	}
}

TEST(stop_and_close_return_while_the_address_space_stays_locked)
{
	struct victim *victim = shared_memory(sizeof(*victim));
	struct barepmu_event event = raw_instructions();
	struct barepmu_config config = raw_config(&event, 1);
	char options[80];
	int fuse, fd;

	NEED_LAB();
	NEED_PMU();
	fuse = open("/dev/fuse", O_RDWR);
	SKIP_UNLESS(fuse >= 0, "needs FUSE");
	ASSERT_EQ(0, mknod(FILE_NAME, S_IFREG | 0444, 0));
	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0", fuse, S_IFREG);
	ASSERT_EQ(0, mount("silent", FILE_NAME, "fuse", 0, options));
	config.id = fork_tied();
	if (!config.id) {
		close(fuse);
		be_victim(victim);
	}
	while (serve_one_request(fuse))
		;
	victim->go = true;
	ASSERT_EQ(0, await_state(victim->writer, 'D'));

	event.period = PERIOD;
	config.target = BAREPMU_TARGET_THREAD;
	config.ring_pages = 1;
	fd = raw_open(&config);
	ASSERT_EQ(0, raw_start(fd));
	for (unsigned long until = victim->turns + 5; victim->turns < until;)
		sleep_ms(1);
	EXPECT_EQ(0, raw_stop(fd));
	EXPECT_GE(raw_count(fd), 4 * PERIOD);
	EXPECT_EQ(0, close(fd));
	EXPECT_EQ(0, await_state(victim->writer, 'D'));

	close(fuse);
	kill(config.id, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, reap(config.id));
	EXPECT_EQ(0, umount(FILE_NAME));
}

TEST_HARNESS_MAIN
