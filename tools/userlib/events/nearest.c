// SPDX-License-Identifier: MIT
/* Finding the names that are most like a misspelt one. */
#include <stdio.h>
#include <string.h>

#include "../../../rules/portable.h"
#include "../distance.h"
#include "nearest.h"
#include "words.h"

void bpmu_nearest_offer(struct bpmu_nearest *nearest, const char *event, const char *name)
{
	unsigned int length = strlen(nearest->typed), limit = 1 + length / 4, away, i;
	char shown[sizeof(nearest->best[0].name)];

	if (length >= MAX_WORD || strlen(name) >= MAX_WORD)
		return;
	away = bpmu_edit_distance(nearest->typed, name);
	if (away > limit) {
		/* A part of a longer name is a poorer match than any slip of the finger. */
		if (length < 4 || !strcasestr(name, nearest->typed))
			return;
		away += limit;
	}

	snprintf(shown, sizeof(shown), "%s%s%s", event ?: "", event ? ":" : "", name);
	for (i = 0; i < nearest->nr; i++)
		if (bpmu_same(nearest->best[i].name, shown))
			return;
	if (nearest->nr < ARRAY_SIZE(nearest->best))
		nearest->nr++;
	else if (away >= nearest->best[nearest->nr - 1].distance)
		return;
	for (i = nearest->nr - 1; i && nearest->best[i - 1].distance > away; i--)
		nearest->best[i] = nearest->best[i - 1];
	nearest->best[i].distance = away;
	memcpy(nearest->best[i].name, shown, sizeof(shown));
}

void bpmu_nearest_append(const struct bpmu_nearest *nearest, char *text, size_t size)
{
	for (unsigned int i = 0; i < nearest->nr; i++) {
		bool last = i + 1 == nearest->nr;
		const char *joint = last ? " or " : ", ";

		bpmu_append(text, size, "%s%s%s", i ? joint : "did you mean ",
			    nearest->best[i].name, last ? "? " : "");
	}
}
