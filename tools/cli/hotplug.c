// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/netlink.h>

#include "cli.h"
#include "hotplug.h"

#define ONLINE_PATH "/sys/devices/system/cpu/online"

static bool cannot_read(void)
{
	int code = errno;

	cli_check_shortage(code);
	cli_error("cannot read " ONLINE_PATH ": %s", strerror(code));
	return false;
}

/* A sandbox may forbid the socket. A new CPU is then noticed, and reported, when the run ends. */
static int open_socket(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	if (fd < 0) {
		cli_check_shortage(errno);
	} else if (bind(fd, (struct sockaddr *)&kernel, sizeof(kernel))) {
		close(fd);
		fd = -1;
	}
	return fd;
}

bool hotplug_open(struct hotplug *hotplug, bool watch)
{
	hotplug->online = fopen(ONLINE_PATH, "re");
	if (!hotplug->online)
		return cannot_read();
	/* A buffer would give the old list again. */
	setbuf(hotplug->online, NULL);
	hotplug->socket = watch ? open_socket() : -1;
	return true;
}

bool hotplug_online_cpus(const struct hotplug *hotplug, struct id_list *cpus)
{
	char *line = NULL;
	size_t size = 0;
	bool valid;

	if (fseek(hotplug->online, 0, SEEK_SET) || getline(&line, &size, hotplug->online) < 0)
		valid = cannot_read();
	else
		valid = id_list_parse(cpus, "a CPU number", line, true);
	free(line);
	return valid;
}

int hotplug_fd(const struct hotplug *hotplug)
{
	return hotplug->online ? hotplug->socket : -1;
}

void hotplug_acknowledge(const struct hotplug *hotplug)
{
	char message;

	recv(hotplug->socket, &message, 1, MSG_DONTWAIT);
}

void hotplug_close(struct hotplug *hotplug)
{
	if (hotplug_fd(hotplug) >= 0)
		close(hotplug->socket);
	if (hotplug->online)
		fclose(hotplug->online);
	hotplug->online = NULL;
}
