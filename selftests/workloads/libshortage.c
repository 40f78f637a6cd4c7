// SPDX-License-Identifier: GPL-2.0
/*
 * A library for LD_PRELOAD that fails one allocation, or one call that makes a descriptor.
 *
 * SHORTAGE is "memory" or "descriptors", and SHORTAGE_AT says which call fails, from 1. If that is 0,
 * none does, and the file SHORTAGE_LIST gets a line for each call, with its number and a hash of its
 * call stack. The program's children are left alone.
 */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <grp.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>
#include <unwind.h>

/* These are glibc's own allocator. dlsym() cannot find it for us, because dlsym() allocates. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t nr, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int scarce; /* This is ENOMEM or EMFILE, or 0 until the library has started. */
static unsigned long calls, failing_call;
static pid_t program;
static int list = -1;
static __thread bool suspended; /* The thread is inside a call that fails as a whole. */

__attribute__((constructor)) static void start(void)
{
	unsetenv("LD_PRELOAD");
	program = getpid();
	failing_call = strtoul(getenv("SHORTAGE_AT") ?: "0", NULL, 10);
	if (!failing_call)
		list = open(getenv("SHORTAGE_LIST") ?: "", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	scarce = strcmp(getenv("SHORTAGE") ?: "", "memory") ? EMFILE : ENOMEM;
}

/* Only an address's place in its page is the same in every run. */
static _Unwind_Reason_Code hash_frame(struct _Unwind_Context *frame, void *argument)
{
	uint64_t *hash = argument;

	*hash = *hash * 4099 + _Unwind_GetIP(frame) % 4096;
	return _URC_NO_REASON;
}

static void list_call(unsigned long number)
{
	uint64_t hash = scarce;
	int saved = errno;
	char line[64];

	_Unwind_Backtrace(hash_frame, &hash);
	if (write(list, line, sprintf(line, "%lu x%lx\n", number, hash)) < 0)
		abort();
	errno = saved;
}

static bool fails(int code)
{
	unsigned long number;

	if (code != scarce || suspended)
		return false;
	number = __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
	if ((list < 0 && number != failing_call) || getpid() != program)
		return false;
	if (list >= 0) {
		list_call(number);
		return false;
	}
	errno = code;
	return true;
}

void *malloc(size_t size)
{
	return fails(ENOMEM) ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails(ENOMEM) ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails(ENOMEM) ? NULL : real_realloc(ptr, size);
}

/*
 * glibc 2.36 does not check one allocation inside each of the three calls below, and crashes if it
 * fails. No caller can prevent that, so each of them fails as a whole instead.
 */
static bool begin_whole_call(void)
{
	suspended = !fails(ENOMEM) && !fails(EMFILE);
	return suspended;
}

static void *end_whole_call(void *result)
{
	suspended = false;
	return result;
}

struct passwd *getpwnam(const char *name)
{
	return begin_whole_call() ? end_whole_call(NEXT(getpwnam)(name)) : NULL;
}

struct group *getgrnam(const char *name)
{
	return begin_whole_call() ? end_whole_call(NEXT(getgrnam)(name)) : NULL;
}

FTS *fts_open(char *const *paths, int options,
	      int (*compare)(const struct _ftsent **a, const struct _ftsent **b))
{
	return begin_whole_call() ? end_whole_call(NEXT(fts_open)(paths, options, compare)) : NULL;
}

int openat(int fd, const char *file, int oflag, ...)
{
	va_list args;
	mode_t mode;

	va_start(args, oflag);
	mode = va_arg(args, mode_t);
	va_end(args);
	return fails(EMFILE) ? -1 : NEXT(openat)(fd, file, oflag, mode);
}

int open(const char *file, int oflag, ...)
{
	va_list args;
	mode_t mode;

	va_start(args, oflag);
	mode = va_arg(args, mode_t);
	va_end(args);
	return openat(AT_FDCWD, file, oflag, mode);
}

FILE *fopen(const char *filename, const char *modes)
{
	return fails(EMFILE) ? NULL : NEXT(fopen)(filename, modes);
}

DIR *opendir(const char *name)
{
	return fails(EMFILE) ? NULL : NEXT(opendir)(name);
}

int mkostemp(char *template, int flags)
{
	return fails(EMFILE) ? -1 : NEXT(mkostemp)(template, flags);
}

int memfd_create(const char *name, unsigned int flags)
{
	return fails(EMFILE) ? -1 : NEXT(memfd_create)(name, flags);
}

int signalfd(int fd, const sigset_t *mask, int flags)
{
	return fails(EMFILE) ? -1 : NEXT(signalfd)(fd, mask, flags);
}

int socket(int domain, int type, int protocol)
{
	return fails(EMFILE) ? -1 : NEXT(socket)(domain, type, protocol);
}

int socketpair(int domain, int type, int protocol, int fds[2])
{
	return fails(EMFILE) ? -1 : NEXT(socketpair)(domain, type, protocol, fds);
}
