// SPDX-License-Identifier: MIT
/*
 * Cuts one event into words:
 *
 *	[PMU::]NAME[.MASK]...[:WORD]...[/WORD,.../[WORD][:WORD]...]
 *	PMU/WORD,.../[WORD][:WORD]...
 *
 * A word is a unit mask, a modifier, or KEY=VALUE. A value may be in quotes.
 */
#include <string.h>

#include "internal.h"

#define SPACES " \t\n\r"
#define CORE_PMUS "cpu cpu_core cpu_atom cpu_lowpower"

static char *trim(char *text)
{
	char *end;

	text += strspn(text, SPACES);
	for (end = text + strlen(text); end > text && strchr(SPACES, end[-1]); end--)
		end[-1] = '\0';
	return text;
}

/* strsep() that looks past quotes. list.c has checked that they are closed. */
static char *cut(char **rest, char separator)
{
	char *word = *rest, quote = 0;

	*rest = NULL;
	for (char *c = word; *c; c++) {
		if (quote) {
			if (*c == quote)
				quote = 0;
		} else if (*c == '\'' || *c == '"') {
			quote = *c;
		} else if (*c == separator) {
			*c = '\0';
			*rest = c + 1;
			break;
		}
	}
	return trim(word);
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("'\"", value[0]) || value[length - 1] != value[0])
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

/* The first part of the first such word is the name, and every other part is a unit mask. */
static int add_dotted(struct bpmu_request *request, char *word)
{
	while (word) {
		char *part = cut(&word, '.');

		if (!*part)
			return bpmu_refuse(request, EINVAL, NULL, "a name is missing beside a dot");
		if (!request->head)
			request->head = part;
		else if (request->nr_masks == MAX_MASKS)
			return bpmu_refuse(request, E2BIG, NULL, "more than %d unit masks",
					   MAX_MASKS);
		else
			request->masks[request->nr_masks++] = part;
	}
	return 0;
}

/* oprofile's EVENT:COUNT:MASK. A count of 0 asks for no samples, and is all that is unambiguous. */
static int add_count(const struct bpmu_request *request, const char *word, bool last)
{
	if (!strcmp(word, "0") && !last && !request->nr_masks)
		return 0;
	return bpmu_refuse(
		request, EINVAL,
		"write period=N for a period, 0xNN for a unit mask, and u or k for a mode",
		"a number alone, '%s', could mean several things", word);
}

static int add_word(struct bpmu_request *request, char *word, bool last)
{
	char *value = word, *key = cut(&value, '=');
	int ret;

	if (!*key)
		return bpmu_refuse(request, EINVAL, NULL, "a unit mask or modifier is missing");
	ret = bpmu_term_add(request, key, value ? unquote(trim(value)) : NULL);
	if (ret != NOT_MINE)
		return ret;
	if (value) {
		request->stray = request->stray ?: key;
		return 0;
	}
	if (!key[strspn(key, "0123456789")])
		return add_count(request, key, last);
	request->colon_mask |= request->part == IN_NAME;
	return add_dotted(request, key);
}

static int add_words(struct bpmu_request *request, char *words, char separator)
{
	int ret = 0;

	while (words && !ret) {
		char *word = cut(&words, separator);

		ret = add_word(request, word, !words);
	}
	return ret;
}

/* What follows a closing slash or brace, with or without a colon. */
static int add_tail(struct bpmu_request *request, char *tail)
{
	tail = trim(tail);
	return *tail ? add_words(request, tail + (*tail == ':'), ':') : 0;
}

static int add_name(struct bpmu_request *request, char *text)
{
	char *name = cut(&text, ':');

	if (text && *text == ':') {
		request->prefix = name;
		text++;
		name = cut(&text, ':');
	}
	if (!*name)
		return bpmu_refuse(request, EINVAL, NULL, "the event's name is missing");
	return add_dotted(request, name) ?: add_words(request, text, ':');
}

static int add_slashes(struct bpmu_request *request, char *rest)
{
	char *inside = cut(&rest, '/');
	int ret = 0;

	request->part = IN_SLASHES;
	if (*inside)
		ret = add_words(request, inside, ',');
	request->part = AFTER_SLASHES;
	if (!ret && !request->head && !(request->terms.given & (BIT(T_EVENT) | BIT(T_CONFIG))))
		return bpmu_refuse(request, EINVAL, "write it as in cpu/event=0x3c,umask=0x1/",
				   "neither event= nor a name is between the slashes");
	return ret || !rest ? ret : add_tail(request, rest);
}

int bpmu_request_read(struct bpmu_request *request, const char *modifiers)
{
	size_t length = strlen(request->text) + 1;
	char *rest = memcpy(request->words, request->text, length);
	char *group = memcpy(rest + length, modifiers, strlen(modifiers) + 1);
	char *first = cut(&rest, '/');
	unsigned int own_masks;
	int ret = 0;

	request->prefix = NULL;
	request->head = NULL;
	request->stray = NULL;
	request->nr_masks = 0;
	request->nr_flags = 0;
	request->colon_mask = false;
	request->colon_filter = false;
	request->most_precise = 0;
	request->part = IN_NAME;
	memset(&request->terms, 0, sizeof(request->terms));

	if (rest && bpmu_among(first, CORE_PMUS))
		request->prefix = first;
	else
		ret = add_name(request, first);
	if (!ret && rest)
		ret = add_slashes(request, rest);
	if (ret)
		return ret;

	own_masks = request->nr_masks + !!request->head;
	request->part = AFTER_GROUP;
	ret = add_tail(request, group);
	if (!ret && request->nr_masks + !!request->head != own_masks)
		return bpmu_refuse(request, EINVAL, "a group takes modifiers such as :u, :k and :p",
				   "'%.200s' after its group is not a modifier", modifiers);
	return ret;
}
