// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/barepmu.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lab.h"
#include "module.h"

static struct stat device;

const char *module_path(void)
{
	return getenv("BAREPMU_LAB_MODULE");
}

int module_unload(void)
{
	if (!may_disrupt() || !module_path())
		return -EPERM;
	if (stat(BAREPMU_DEVICE, &device) || syscall(SYS_delete_module, "barepmu", O_NONBLOCK))
		return -errno;
	return 0;
}

int module_load(void)
{
	int fd, error = 0;

	if (!device.st_mode)
		return -EPERM;
	fd = open(module_path(), O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (syscall(SYS_finit_module, fd, "", 0) || chown(BAREPMU_DEVICE, 0, device.st_gid) ||
	    chmod(BAREPMU_DEVICE, device.st_mode))
		error = -errno;
	close(fd);
	return error;
}
