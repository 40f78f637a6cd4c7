// SPDX-License-Identifier: MIT
/* Words, numbers and near misses. Nothing here depends on the locale. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../distance.h"
#include "internal.h"

static int lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

const char *bpmu_after(const char *text, const char *prefix)
{
	for (; *prefix; prefix++, text++)
		if (lower(*text) != lower(*prefix))
			return NULL;
	return text;
}

bool bpmu_same(const char *a, const char *b)
{
	const char *rest = bpmu_after(a, b);

	return rest && !*rest;
}

bool bpmu_among(const char *word, const char *words)
{
	if (!*word || strchr(word, ' '))
		return false;
	for (;;) {
		const char *rest = bpmu_after(words, word);

		if (rest && (!*rest || *rest == ' '))
			return true;
		words = strchr(words, ' ');
		if (!words)
			return false;
		words++;
	}
}

const char *bpmu_next_word(const char *words, char *word, size_t size)
{
	size_t length = strcspn(words, " ");

	if (!length)
		return NULL;
	snprintf(word, size, "%.*s", (int)length, words);
	return words + length + (words[length] == ' ');
}

int bpmu_number(const char *text, unsigned int base, uint64_t *value)
{
	static const char digits[] = "0123456789abcdef";
	const char *hex = bpmu_after(text, "0x");
	bool overflow = false;

	if (hex) {
		text = hex;
		base = 16;
	} else if (!base) {
		base = 10;
	}
	if (!*text)
		return -EINVAL;
	for (*value = 0; *text; text++) {
		const char *digit = memchr(digits, lower(*text), base);

		if (!digit)
			return -EINVAL;
		overflow |= __builtin_mul_overflow(*value, base, value);
		overflow |= __builtin_add_overflow(*value, digit - digits, value);
	}
	return overflow ? -ERANGE : 0;
}

void bpmu_append(char *text, size_t size, const char *format, ...)
{
	size_t length = strlen(text);
	va_list args;

	va_start(args, format);
	vsnprintf(text + length, size - length, format, args);
	va_end(args);
}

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

bool bpmu_read_number(const char *path, uint64_t *value)
{
	FILE *file = fopen(path, "re");
	char line[32] = "";
	bool read;

	if (!file)
		return false;
	read = fgets(line, sizeof(line), file);
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return read && !bpmu_number(line, 0, value);
}
