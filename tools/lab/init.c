// SPDX-License-Identifier: GPL-2.0
/*
 * The lab guest's first process: sets the machine up, runs the command in /etc/lab/command and
 * reports to tools/lab/run. Each stream leaves through an I/O port of its own, which needs no
 * driver, raises no interrupt and changes no byte.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/io.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* In the order of the channels in tools/lab/run. */
enum port {
	PORT_STDOUT = 0x580,
	PORT_STDERR,
	PORT_FILES,
	PORT_KERNEL_LOG,
	PORT_VERDICT,
	PORT_POWER_OFF,
};

enum {
	BAREPMU_GID = 900,
	SYSLOG_READ_ALL = 3,
	SYSLOG_SIZE_BUFFER = 10,
	UNLOAD_SECONDS = 60,
};

static _Noreturn void finish(const char *verdict)
{
	int size = klogctl(SYSLOG_SIZE_BUFFER, NULL, 0);
	char *log = malloc(size);

	size = klogctl(SYSLOG_READ_ALL, log, size);
	if (size > 0)
		outsb(PORT_KERNEL_LOG, log, size);
	outsb(PORT_VERDICT, verdict, strlen(verdict));
	for (;;)
		outb(0, PORT_POWER_OFF);
}

static void must(bool succeeded, const char *what)
{
	char verdict[256];

	if (succeeded)
		return;
	snprintf(verdict, sizeof(verdict), "error could not %s: %s\n", what, strerror(errno));
	finish(verdict);
}

/* Returns the NUL-terminated strings in a file, followed by NULL. */
static char **read_strings(const char *path)
{
	FILE *file = fopen(path, "re");
	char **strings = NULL;

	must(file, "open the runner's settings");
	for (size_t n = 0;; n++) {
		size_t size = 0;

		strings = reallocarray(strings, n + 1, sizeof(*strings));
		must(strings, "read the runner's settings");
		strings[n] = NULL;
		if (getdelim(&strings[n], &size, '\0', file) < 0) {
			free(strings[n]);
			strings[n] = NULL;
			fclose(file);
			return strings;
		}
	}
}

static void mount_all(void)
{
	static const char *const required[][2] = {
		{ "proc", "/proc" },
		{ "sysfs", "/sys" },
		{ "devtmpfs", "/dev" },
		{ "devpts", "/dev/pts" },
		{ "tmpfs", "/dev/shm" },
		{ "tmpfs", "/tmp" },
		{ "debugfs", "/sys/kernel/debug" },
		{ "securityfs", "/sys/kernel/security" },
		{ "tracefs", "/sys/kernel/tracing" },
	};
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "fd/0", "/dev/stdin" },
		{ "fd/1", "/dev/stdout" },
		{ "fd/2", "/dev/stderr" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
		mkdir(required[i][1], 0755);
		must(!mount(required[i][0], required[i][1], required[i][0], 0, NULL),
		     "mount a file system");
	}
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		must(!symlink(links[i][0], links[i][1]), "fill /dev");
}

/* What the udev rule does on an installed system. */
static void grant_device(void)
{
	if (!chown("/dev/barepmu", 0, BAREPMU_GID))
		chmod("/dev/barepmu", 0660);
}

static void load_modules(void)
{
	char **paths = read_strings("/etc/lab/modules");

	for (char **path = paths; *path; path++) {
		int fd = open(*path, O_RDONLY | O_CLOEXEC);
		char what[200];

		snprintf(what, sizeof(what), "load %s", basename(*path));
		must(fd >= 0 && !syscall(SYS_finit_module, fd, "", 0), what);
		close(fd);
		free(*path);
	}
	free(paths);
	grant_device();
}

static int watch_devices(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	must(fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)), "watch devices");
	return fd;
}

static void handle_device_event(int fd)
{
	char event[256] = "";

	if (recv(fd, event, sizeof(event) - 1, 0) < 0 ||
	    !strcmp(event, "add@/devices/virtual/misc/barepmu"))
		grant_device();
}

static pid_t spawn(char *const *argv, int out, int err)
{
	sigset_t none;
	pid_t pid;

	must(argv[0], "find a command");
	pid = fork();
	must(pid >= 0, "fork");
	if (pid)
		return pid;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	ioperm(PORT_STDOUT, PORT_POWER_OFF - PORT_STDOUT + 1, 0);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);
	execvp(argv[0], argv);
	fprintf(stderr, "lab: cannot run %s in the guest: %m (--copy brings files in)\n", argv[0]);
	_exit(errno == ENOENT ? 127 : 126);
}

static bool relay(int fd, enum port port)
{
	static char buffer[65536];
	ssize_t size = read(fd, buffer, sizeof(buffer));

	if (size > 0)
		outsb(port, buffer, size);
	return size > 0;
}

static void open_pipe(int fds[2])
{
	/* The mode lets a command that has dropped its privileges open /dev/stdout. */
	must(!pipe2(fds, O_CLOEXEC) && !fchmod(fds[1], 0666), "make a pipe");
}

/* Runs a command, ends whatever it leaves behind, and returns its status as a shell would. */
static int run(char *const *argv, enum port out_port, enum port err_port)
{
	enum {
		OUT,
		ERR,
		CHILDREN,
		DEVICES,
		NR_FDS
	};
	struct pollfd fds[NR_FDS];
	int out[2], err[2], result = -1, status;
	struct signalfd_siginfo info;
	pid_t command, pid;
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGCHLD);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	open_pipe(out);
	open_pipe(err);
	fds[OUT] = (struct pollfd){ out[0], POLLIN, 0 };
	fds[ERR] = (struct pollfd){ err[0], POLLIN, 0 };
	fds[CHILDREN] = (struct pollfd){ signalfd(-1, &mask, SFD_CLOEXEC), POLLIN, 0 };
	fds[DEVICES] = (struct pollfd){ watch_devices(), POLLIN, 0 };

	command = spawn(argv, out[1], out_port == err_port ? out[1] : err[1]);
	while (result < 0) {
		if (poll(fds, NR_FDS, -1) < 0)
			continue;
		if (fds[OUT].revents)
			relay(out[0], out_port);
		if (fds[ERR].revents)
			relay(err[0], err_port);
		if (fds[DEVICES].revents)
			handle_device_event(fds[DEVICES].fd);
		if (!fds[CHILDREN].revents || read(fds[CHILDREN].fd, &info, sizeof(info)) < 0)
			continue;
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
			if (pid == command)
				result = WIFEXITED(status) ? WEXITSTATUS(status) :
							     128 + WTERMSIG(status);
		}
	}

	kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		;
	close(out[1]);
	close(err[1]);
	while (relay(out[0], out_port) || relay(err[0], err_port))
		;
	for (int i = 0; i < NR_FDS; i++)
		close(fds[i].fd);
	return result;
}

/* With no process left, a module that stays busy has leaked a reference. */
static void unload_module(void)
{
	for (int tries = 0; syscall(SYS_delete_module, "barepmu", O_NONBLOCK); tries++) {
		if (errno == ENOENT)
			return;
		must(errno == EWOULDBLOCK && tries < UNLOAD_SECONDS * 100,
		     "unload barepmu after the last process ended");
		usleep(10000);
	}
}

/* kmemleak reports an object once it is five seconds old and two scans have found it unchanged. */
static bool finds_leaks(int kmemleak)
{
	bool found = false;

	must(write(kmemleak, "scan", 4) > 0, "scan for leaks");
	sleep(5);
	must(write(kmemleak, "scan", 4) > 0, "scan for leaks");
	must(!lseek(kmemleak, 0, SEEK_SET), "read the leaks");
	while (relay(kmemleak, PORT_STDERR))
		found = true;
	return found;
}

int main(void)
{
	static char *const pack[] = { "/bin/tar", "-cf", "-", "-C", "/out", ".", NULL };
	int status, kmemleak;
	char verdict[32];

	if (getpid() != 1) {
		fputs("this program runs only as the lab guest's first process\n", stderr);
		return 2;
	}
	if (ioperm(PORT_STDOUT, PORT_POWER_OFF - PORT_STDOUT + 1, 1)) {
		perror("ioperm");
		return 1;
	}

	mount_all();
	/* Now, since the command may lock the kernel down. */
	kmemleak = open("/sys/kernel/debug/kmemleak", O_RDWR | O_CLOEXEC);
	load_modules();
	environ = read_strings("/etc/lab/environment");
	must(!chdir("/lab"), "enter /lab");

	status = run(read_strings("/etc/lab/command"), PORT_STDOUT,
		     access("/etc/lab/one-stream", F_OK) ? PORT_STDERR : PORT_STDOUT);

	if (!access("/etc/lab/send-files", F_OK) && run(pack, PORT_FILES, PORT_STDERR))
		finish("error could not pack /out\n");
	unload_module();
	if (kmemleak >= 0 && finds_leaks(kmemleak))
		finish("error the kernel leaked memory\n");

	snprintf(verdict, sizeof(verdict), "exit %d\n", status);
	finish(verdict);
}
