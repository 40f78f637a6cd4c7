// SPDX-License-Identifier: MIT
/* Labels, process names and arguments are any bytes. Here they become text, whatever the locale. */
#include <string.h>

#include "cli.h"

#define NOT_UTF8 UINT32_MAX

/* Returns the length of the character at @text; a stray byte is NOT_UTF8, of length 1. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7f >> length);

	*code = bytes[0] < 0x80 ? bytes[0] : NOT_UTF8;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

/* C0 and C1 controls, line separators, and the controls that reorder the rest of a line. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

char *text_safe(const char *text)
{
	char *safe = cli_calloc(strlen(text) + 1, strlen("\\xNN"));
	char *end = safe;

	while (*text) {
		uint32_t code;

		for (size_t left = decode(text, &code); left; left--, text++) {
			if (code == NOT_UTF8 || is_control(code))
				end += sprintf(end, "\\x%02x", (unsigned char)*text);
			else
				*end++ = *text;
		}
	}
	return safe;
}

void text_print(FILE *file, const char *text, int width)
{
	char *safe = text_safe(text);
	uint32_t code;

	for (const char *at = safe; *at && width > 0; at += decode(at, &code))
		width--;
	fprintf(file, "%s%*s", safe, width > 0 ? width : 0, "");
	free(safe);
}

/* A spreadsheet runs a cell that starts with one of these characters. */
static bool is_formula(const char *cell)
{
	char first = cell[strspn(cell, " \"")];

	return first && strchr("=+-@", first);
}

static void print_cell(FILE *file, const char *safe, bool quote)
{
	if (quote)
		fputc('"', file);
	if (is_formula(safe))
		fputc('\'', file);
	for (const char *at = safe; *at; at++) {
		if (quote && *at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	if (quote)
		fputc('"', file);
}

void text_print_csv(FILE *file, const char *text, const char *separator)
{
	char *safe = text_safe(text);

	/* Spreadsheets may split at a semicolon or a comma whatever the separator is. */
	print_cell(file, safe, strpbrk(safe, "\",;") || strpbrk(safe, separator));
	free(safe);
}

/* Returns whether a spreadsheet that splits @text at commas or semicolons would find a formula. */
static bool hides_formula(const char *text)
{
	while ((text = strpbrk(text, ",;")))
		if (is_formula(++text))
			return true;
	return false;
}

void text_print_field(FILE *file, const char *text, const char *separator)
{
	char *safe = text_safe(text);

	print_cell(file, safe, strstr(safe, separator) || *safe == '"' || hides_formula(safe));
	free(safe);
}

struct json_object *text_json(const char *text)
{
	static const char replacement[] = "\xef\xbf\xbd";
	struct json_object *string;
	char *valid, *end;

	if (!text)
		return NULL;
	valid = cli_calloc(strlen(text) + 1, strlen(replacement));
	for (end = valid; *text;) {
		uint32_t code;
		size_t length = decode(text, &code);

		end = code == NOT_UTF8 ? stpcpy(end, replacement) : mempcpy(end, text, length);
		text += length;
	}
	string = json_object_new_string(valid);
	free(valid);
	return string;
}

/*
 * When its buffer cannot grow, json-c leaves a piece of the text out and carries on, so errno is
 * the only sign. A successful malloc() may set errno too. A second attempt tells the two apart,
 * because after a success it finds the buffer large enough.
 */
const char *text_of_json(struct json_object *value, int style)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		const char *text;

		errno = 0;
		text = json_object_to_json_string_ext(value, style);
		if (text && errno != ENOMEM)
			return text;
	}
	return cli_must_have(NULL);
}

void text_print_json(FILE *file, struct json_object *object, bool pretty)
{
	int style = pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;
	const char *at, *plain;

	at = text_of_json(object, style | JSON_C_TO_STRING_NOSLASHESCAPE);
	/* json-c escapes only the C0 controls, and JSON is read on terminals too. */
	for (plain = at; *at;) {
		uint32_t code;
		size_t length = decode(at, &code);

		if (code >= 0x20 && is_control(code)) {
			fprintf(file, "%.*s\\u%04x", (int)(at - plain), plain, code);
			plain = at + length;
		}
		at += length;
	}
	fprintf(file, "%s\n", plain);
	json_object_put(object);
}
