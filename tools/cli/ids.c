// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "cli.h"
#include "ids.h"

/* This is the kernel's greatest NR_CPUS, less one. It also bounds the work of adding a range. */
#define LAST_CPU 8191

/* Returns the index at which @id is, or would go. */
static size_t place_of(const struct id_list *list, int id)
{
	size_t place = list->nr;

	while (place && list->ids[place - 1] >= id)
		place--;
	return place;
}

bool id_list_has(const struct id_list *list, int id)
{
	size_t place = place_of(list, id);

	return place < list->nr && list->ids[place] == id;
}

void id_list_add(struct id_list *list, int id)
{
	size_t place = place_of(list, id);

	if (id_list_has(list, id))
		return;
	list->ids = cli_realloc(list->ids, list->nr + 1, sizeof(id));
	memmove(&list->ids[place + 1], &list->ids[place], (list->nr - place) * sizeof(id));
	list->ids[place] = id;
	list->nr++;
}

static bool add_item(struct id_list *list, const char *what, char *item, bool cpus)
{
	uint64_t max = cpus ? LAST_CPU : INT_MAX;
	char *dash = cpus ? strchr(item + 1, '-') : NULL;
	uint64_t first, last;

	if (dash)
		*dash = '\0';
	if (!cli_number(what, item, cpus ? 0 : 1, max, &first))
		return false;
	last = first;
	if (dash && !cli_number("the end of a range of CPUs", dash + 1, first, max, &last))
		return false;
	while (first <= last)
		id_list_add(list, first++);
	return true;
}

bool id_list_parse(struct id_list *list, const char *what, const char *text, bool cpus)
{
	/* White space separates too, as in the output of pidof and pgrep. */
	static const char separators[] = ", \t\n";
	char *copy = cli_format("%s", text);
	char *rest, *item = strtok_r(copy, separators, &rest);
	bool valid = item;

	if (!item)
		cli_error("%s is missing: the list is empty", what);
	for (; item && valid; item = strtok_r(NULL, separators, &rest))
		valid = add_item(list, what, item, cpus);
	free(copy);
	return valid;
}

void id_list_free(struct id_list *list)
{
	free(list->ids);
	*list = (struct id_list){};
}
