// SPDX-License-Identifier: MIT
/* The parts of the system that setup looks at and changes. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "setup.h"

const struct boot_file boot_files[] = {
	{ "/etc/modules-load.d/barepmu.conf", MODULE, "loads the module", false },
	{ "/etc/sysctl.d/90-barepmu.conf", "-kernel.nmi_watchdog = 0", "turns the NMI watchdog off",
	  false },
	{ "/etc/udev/rules.d/90-barepmu.rules",
	  "KERNEL==\"barepmu\", GROUP=\"" GROUP "\", MODE=\"0660\"",
	  "gives the group " BAREPMU_DEVICE, true },
	{},
};

bool module_is_loaded(void)
{
	return !access("/sys/module/" MODULE, F_OK);
}

bool watchdog_is_on(void)
{
	char *setting = cli_read_line(WATCHDOG);
	bool on = setting && strcmp(setting, "0");

	free(setting);
	return on;
}

const struct group *find_group(void)
{
	const struct group *group;

	errno = 0;
	group = getgrnam(GROUP);
	if (!group)
		cli_check_shortage(errno);
	return group;
}

bool is_member(const char *user)
{
	const struct group *group = find_group();

	for (char **member = group ? group->gr_mem : NULL; member && *member; member++)
		if (!strcmp(*member, user))
			return true;
	return false;
}

bool run_program(char *const argv[], bool quiet)
{
	posix_spawn_file_actions_t actions;
	int err, status = 0;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	if (quiet)
		posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	err = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!err && waitpid(pid, &status, 0) < 0)
		err = errno;
	if (err) {
		cli_error("cannot run %s: %s", argv[0], strerror(err));
		cli_hint("install it, and see that PATH has /usr/sbin and /sbin");
	} else if (status && !quiet) {
		cli_error("%s failed", argv[0]);
	}
	return !err && !status;
}

void make_parents(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		char *parent = cli_format("%.*s", (int)(slash - path), path);

		mkdir(parent, 0755);
		free(parent);
	}
}

bool write_line(const char *path, const char *line)
{
	FILE *file = fopen(path, "we");

	if (file) {
		fprintf(file, "%s\n", line);
		if (!fclose(file))
			return true;
	}
	cli_error("cannot write %s: %s", path, strerror(errno));
	return false;
}
