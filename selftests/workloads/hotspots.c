// SPDX-License-Identifier: GPL-2.0
/*
 * Programs whose profiles are known.
 *
 * hotspots split            30,000,000 instructions in three_quarters(), 10,000,000 in one_quarter()
 * hotspots late LIBRARY     10,000,000 in one_quarter(), then 30,000,000 in the library
 * hotspots children         20 children, half of which exec, each with 1,000,000 in short_lived()
 * hotspots forever FILE     creates FILE after one split, and repeats the split until it is killed
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loops.h"

#define QUARTER 10000000
#define CHILDREN 20

/* Asking for its frame gives the function one, which a leaf otherwise goes without. */
#define HOTSPOT(name)                                                       \
	static __attribute__((noipa)) void name(unsigned long instructions) \
	{                                                                   \
		asm volatile("" : : "r"(__builtin_frame_address(0)));       \
		spin(instructions);                                         \
	}

HOTSPOT(three_quarters)
HOTSPOT(one_quarter)
HOTSPOT(short_lived)

static __attribute__((noipa)) void split(void)
{
	three_quarters(3 * QUARTER);
	one_quarter(QUARTER);
}

static int late(const char *path)
{
	void (*function)(unsigned long instructions);
	void *library;

	one_quarter(QUARTER);
	library = dlopen(path, RTLD_NOW);
	function = library ? dlsym(library, "in_late_library") : NULL;
	if (!function)
		return 1;
	function(3 * QUARTER);
	return 0;
}

static int children(const char *self)
{
	int status = 0;

	for (int i = 0; i < CHILDREN && !status; i++) {
		if (fork()) {
			if (wait(&status) < 0)
				return 1;
		} else if (i % 2) {
			_exit(execl(self, self, "child", NULL));
		} else {
			short_lived(QUARTER / 10);
			_exit(0);
		}
	}
	return status != 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "split";

	if (!strcmp(mode, "late") && argc == 3)
		return late(argv[2]);
	if (!strcmp(mode, "children"))
		return children(argv[0]);
	if (!strcmp(mode, "child")) {
		short_lived(QUARTER / 10);
		return 0;
	}
	split();
	if (!strcmp(mode, "forever") && argc == 3 && creat(argv[2], 0600) >= 0)
		for (;;)
			split();
	return strcmp(mode, "split") != 0;
}
