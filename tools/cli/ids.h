/* SPDX-License-Identifier: MIT */
/* Lists of process, thread and CPU numbers. */
#ifndef IDS_H
#define IDS_H

#include <stdbool.h>
#include <stddef.h>

/* The numbers are distinct, and in rising order. All zero is an empty list. */
struct id_list {
	int *ids;
	size_t nr;
};

/*
 * Adds a list such as "1,5", or with @cpus one such as "0,4-7". If @text is no such list, it prints
 * a message about @what and returns false.
 */
bool id_list_parse(struct id_list *list, const char *what, const char *text, bool cpus);
void id_list_add(struct id_list *list, int id);
bool id_list_has(const struct id_list *list, int id);
void id_list_free(struct id_list *list);

#endif /* IDS_H */
