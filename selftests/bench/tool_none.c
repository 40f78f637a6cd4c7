// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "bench.h"

static void *open_nothing(const struct request *request __attribute__((unused)))
{
	return NULL;
}

static void close_nothing(void *set __attribute__((unused)))
{
}

static int do_nothing(void *set __attribute__((unused)))
{
	return 0;
}

static int read_nothing(void *set __attribute__((unused)), uint64_t *values __attribute__((unused)))
{
	return 0;
}

const struct tool no_tool = {
	.name = "no tool",
	.open = open_nothing,
	.close = close_nothing,
	.start = do_nothing,
	.stop = do_nothing,
	.read_in_user_space = read_nothing,
	.read_by_system_call = read_nothing,
};
