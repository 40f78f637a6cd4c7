// SPDX-License-Identifier: MIT
/* Takes the journal's changes back, last first. A reboot may have undone some already. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "setup.h"

static bool undo_module(void)
{
	if (!module_is_loaded())
		return true;
	if (syscall(SYS_delete_module, MODULE, O_NONBLOCK)) {
		cli_error("cannot unload the module: %s",
			  errno == EWOULDBLOCK ? "a program has " BAREPMU_DEVICE " open" :
						 strerror(errno));
		return false;
	}
	puts("unloaded the module");
	return true;
}

static bool undo_watchdog(void)
{
	if (watchdog_is_on())
		return true;
	if (!write_line(WATCHDOG, "1"))
		return false;
	puts("turned the NMI watchdog on");
	return true;
}

static bool undo_group(void)
{
	const struct group *group = find_group();

	if (!group)
		return true;
	if (group->gr_mem[0]) {
		puts("the group " GROUP " has other members, and is left as it is");
		return true;
	}
	if (!run_program((char *[]){ "groupdel", GROUP, NULL }, false))
		return false;
	puts("removed the group " GROUP);
	return true;
}

/* gpasswd says what it does. */
static bool undo_user(const char *user)
{
	return !is_member(user) ||
	       run_program((char *[]){ "gpasswd", "-d", (char *)user, GROUP, NULL }, false);
}

static bool undo_device(const char *detail)
{
	char *rest;
	gid_t group = strtoul(detail, &rest, 10);
	mode_t mode = strtoul(rest, NULL, 8);

	if (access(BAREPMU_DEVICE, F_OK))
		return true;
	if (chown(BAREPMU_DEVICE, -1, group) || chmod(BAREPMU_DEVICE, mode)) {
		cli_error("cannot restore " BAREPMU_DEVICE ": %s", strerror(errno));
		return false;
	}
	printf("gave " BAREPMU_DEVICE " back to group %u, with mode %04o\n", group, mode);
	return true;
}

static bool is_as_written(const struct boot_file *file)
{
	char *line = cli_read_line(file->path);
	struct stat status;
	bool same = line && !strcmp(line, file->line) && !lstat(file->path, &status) &&
		    S_ISREG(status.st_mode) && status.st_size == (off_t)strlen(line) + 1;

	free(line);
	return same;
}

static bool undo_file(const char *path)
{
	const struct boot_file *file = boot_files;

	while (file->path && strcmp(file->path, path))
		file++;
	if (access(path, F_OK))
		return true;
	if (!file->path || !is_as_written(file)) {
		printf("%s has been edited, and is left as it is\n", path);
		return true;
	}
	if (unlink(path)) {
		cli_error("cannot remove %s: %s", path, strerror(errno));
		return false;
	}
	printf("removed %s\n", path);
	return true;
}

static bool undo_line(const char *line)
{
	size_t length = strcspn(line, " ");
	const char *detail = line + length + (line[length] == ' ');

	if (!strcmp(line, "module"))
		return undo_module();
	if (!strcmp(line, "watchdog"))
		return undo_watchdog();
	if (!strcmp(line, "group"))
		return undo_group();
	if (!strncmp(line, "user ", length + 1))
		return undo_user(detail);
	if (!strncmp(line, "device ", length + 1))
		return undo_device(detail);
	if (!strncmp(line, "file ", length + 1))
		return undo_file(detail);
	cli_error(JOURNAL " has a line that this version cannot undo: %s", line);
	return false;
}

bool setup_undo(struct journal *journal)
{
	struct barepmu_info info = { .size = sizeof(info) };
	int err;

	if (!journal->nr_lines) {
		puts("setup has changed nothing, so there is nothing to undo");
		return true;
	}
	/* The kernel would say that the watchdog is on, though it got no counter. */
	err = barepmu_get_info(&info, NULL);
	cli_check_shortage(-err);
	if (!err && info.hardware_sets) {
		cli_error("process %d is counting, so nothing was undone", info.holder_pid);
		cli_hint("let it finish, or end it");
		return false;
	}
	for (size_t i = journal->nr_lines; i--;)
		if (undo_line(journal->lines[i]))
			journal_remove(journal, i);
	if (journal->nr_lines)
		cli_hint("mend that, and run barepmu setup --undo again");
	return journal_save(journal) && !journal->nr_lines;
}
