// SPDX-License-Identifier: MIT
/* Each step leaves alone what is already right, says what it did, and records it in the journal. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "setup.h"

#define DEVICE_MODE 0660

static const char help[] =
	"usage: barepmu setup [--user NAME] [--persist] [--module FILE]\n"
	"       barepmu setup --undo\n"
	"\n"
	"As root, load the module and turn off the NMI watchdog, which holds the PMU.\n"
	"Every change is printed, and recorded in " JOURNAL ".\n"
	"\n"
	"      --user NAME         let NAME count, as a member of the group " GROUP "\n"
	"      --persist           do the same at every boot\n"
	"      --module FILE       load this barepmu.ko, not the installed one\n"
	"      --undo              take back every change that setup has made\n"
	"  -h, --help              show this\n"
	"\n"
	"Examples:\n"
	"  sudo barepmu setup --user \"$USER\" --persist\n"
	"  sudo build/bin/barepmu setup --module \"build/kmod/$(uname -r)/barepmu.ko\"\n"
	"  sudo barepmu setup --undo\n";

struct request {
	const char *user;
	const char *module;
	bool persist;
	bool undo;
};

static bool load_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 || syscall(SYS_finit_module, fd, "", 0) ? errno : 0;

	if (fd >= 0)
		close(fd);
	if (!err && module_is_loaded())
		return true;
	if (!err) {
		cli_error("%s is loaded now, but is not the barepmu module", path);
		return false;
	}
	cli_error("cannot load %s: %s", path, strerror(err));
	if (err == EKEYREJECTED || err == ENOKEY || err == EPERM)
		cli_hint(
			"under Secure Boot or lockdown it must be signed; barepmu doctor checks both");
	else if (err == ENOEXEC || err == EINVAL)
		cli_hint("it must be built for the running kernel; dmesg says more");
	return false;
}

static bool load_installed(void)
{
	if (run_program((char *[]){ "modprobe", MODULE, NULL }, false))
		return true;
	cli_hint(
		"install the module (barepmu-dkms, or make install), or name it with --module FILE");
	cli_hint("under Secure Boot or lockdown it must be signed; barepmu doctor checks both");
	return false;
}

static bool load_module(struct journal *journal, const char *path)
{
	if (module_is_loaded()) {
		puts("the module is already loaded");
		return true;
	}
	if (path ? !load_file(path) : !load_installed())
		return false;
	puts("loaded the module");
	return journal_add(journal, "module");
}

static bool stop_watchdog(struct journal *journal)
{
	if (!watchdog_is_on()) {
		puts("the NMI watchdog is already off");
		return true;
	}
	if (!write_line(WATCHDOG, "0"))
		return false;
	puts("turned the NMI watchdog off, so hard lockups now go undetected");
	return journal_add(journal, "watchdog");
}

static bool create_group(struct journal *journal)
{
	if (find_group())
		return true;
	if (!run_program((char *[]){ "groupadd", "--system", GROUP, NULL }, false))
		return false;
	puts("created the group " GROUP);
	return journal_add(journal, "group");
}

static bool add_user(struct journal *journal, const char *user)
{
	if (is_member(user)) {
		printf("%s is already in the group " GROUP "\n", user);
		return true;
	}
	if (!run_program((char *[]){ "gpasswd", "-a", (char *)user, GROUP, NULL }, false))
		return false;
	printf("%s may count after logging in again, or at once after: newgrp " GROUP "\n", user);
	return journal_add(journal, "user %s", user);
}

/* The udev rule does the same, but it may be missing, or have run before there was a group. */
static bool share_device(struct journal *journal)
{
	const struct group *group = find_group();
	struct stat device;

	if (!group)
		return true;
	if (!stat(BAREPMU_DEVICE, &device)) {
		if (device.st_gid == group->gr_gid && (device.st_mode & ALLPERMS) == DEVICE_MODE)
			return true;
		if (!chown(BAREPMU_DEVICE, -1, group->gr_gid) &&
		    !chmod(BAREPMU_DEVICE, DEVICE_MODE)) {
			puts("gave " BAREPMU_DEVICE " to the group " GROUP ", with mode 0660");
			return journal_add(journal, "device %u %o", device.st_gid,
					   device.st_mode & ALLPERMS);
		}
	}
	cli_error("cannot give " BAREPMU_DEVICE " to the group " GROUP ": %s", strerror(errno));
	return false;
}

static bool write_boot_file(struct journal *journal, const struct boot_file *file)
{
	if (file->needs_group && !find_group())
		return true;
	if (!faccessat(AT_FDCWD, file->path, F_OK, AT_SYMLINK_NOFOLLOW)) {
		printf("%s is already there, and is left as it is\n", file->path);
		return true;
	}
	make_parents(file->path);
	if (!write_line(file->path, file->line)) {
		unlink(file->path);
		return false;
	}
	printf("wrote %s, which %s at boot\n", file->path, file->effect);
	return journal_add(journal, "file %s", file->path);
}

/* What can be foreseen is refused before anything changes. */
static bool can_set_up(const struct request *request, const struct journal *journal)
{
	errno = 0;
	if (request->user && !getpwnam(request->user)) {
		cli_check_shortage(errno);
		cli_error("there is no user '%s'", request->user);
		return false;
	}
	if (request->persist && !run_program((char *[]){ "modprobe", "-qD", MODULE, NULL }, true)) {
		cli_error("--persist needs the module where modprobe finds it");
		cli_hint("install it first: barepmu-dkms, or make install");
		return false;
	}
	return journal_save(journal);
}

static bool set_up(const struct request *request, struct journal *journal)
{
	if (!can_set_up(request, journal) || !load_module(journal, request->module) ||
	    !stop_watchdog(journal))
		return false;
	if (request->user && (!create_group(journal) || !add_user(journal, request->user)))
		return false;
	if (!share_device(journal))
		return false;
	for (const struct boot_file *file = boot_files; request->persist && file->path; file++)
		if (!write_boot_file(journal, file))
			return false;
	puts("next, barepmu doctor checks the counters");
	return true;
}

int cmd_setup(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "module", required_argument, NULL, 'm' },
		{ "persist", no_argument, NULL, 'p' },
		{ "undo", no_argument, NULL, 'z' },
		{ "user", required_argument, NULL, 'u' },
		{},
	};
	struct request request = {};
	struct journal journal = {};
	bool done;
	int key;

	while ((key = cli_getopt(argc, argv, "h", options)) != -1) {
		switch (key) {
		case 'h':
			fputs(help, stdout);
			return EXIT_SUCCESS;
		case 'm':
			request.module = optarg;
			break;
		case 'p':
			request.persist = true;
			break;
		case 'u':
			if (request.user)
				return cli_usage(
					"setup",
					"give one --user, and run setup again for the next");
			request.user = optarg;
			break;
		case 'z':
			request.undo = true;
			break;
		default:
			return EXIT_USAGE;
		}
	}
	if (optind < argc)
		return cli_usage("setup", "setup takes no arguments, but got '%s'", argv[optind]);
	if (request.undo && (request.user || request.module || request.persist))
		return cli_usage("setup",
				 "--undo takes back everything, and goes with no other option");
	if (geteuid()) {
		cli_error("setup changes the system, so it needs root");
		cli_hint("run it with sudo");
		return EXIT_FAILURE;
	}

	setvbuf(stdout, NULL, _IOLBF, 0);
	umask(022);
	done = journal_load(&journal) &&
	       (request.undo ? setup_undo(&journal) : set_up(&request, &journal));
	journal_free(&journal);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
