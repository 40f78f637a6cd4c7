// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "distance.h"

#define MAX_LENGTH 127

/* This does not use tolower(), whose answer depends on the caller's locale. */
static int canonical(char c)
{
	if (strchr("_.:", c))
		return '-';
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool alike(char a, char b)
{
	return canonical(a) == canonical(b);
}

/* Cell j of row i is the distance from the first i letters of @typed to the first j of @name. */
unsigned int bpmu_edit_distance(const char *typed, const char *name)
{
	unsigned int rows[3][MAX_LENGTH + 1] = { 0 };
	size_t height = strlen(typed), width = strlen(name);

	if (height > MAX_LENGTH || width > MAX_LENGTH)
		return UINT_MAX;
	for (size_t j = 0; j <= width; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= height; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= width; j++) {
			unsigned int changed = above[j - 1] + !alike(typed[i - 1], name[j - 1]);

			row[j] = MIN(row[j - 1], above[j]) + 1;
			row[j] = MIN(row[j], changed);
			if (i > 1 && j > 1 && alike(typed[i - 1], name[j - 2]) &&
			    alike(typed[i - 2], name[j - 1]))
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[height % 3][width];
}
