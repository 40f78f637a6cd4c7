/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_STRICT_JSON_H
#define SELFTESTS_STRICT_JSON_H

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

static inline struct json_object *parse_json_with(const char *text, int flags)
{
	struct json_tokener *parser = json_tokener_new();
	struct json_object *parsed;

	json_tokener_set_flags(parser, flags);
	parsed = json_tokener_parse_ex(parser, text, strlen(text) + 1);
	json_tokener_free(parser);
	return parsed;
}

/*
 * Returns NULL unless @text is strict JSON in valid UTF-8. The strict mode of json-c 0.18 refuses
 * every character beyond ASCII, so the two are checked apart.
 */
static inline struct json_object *parse_strict_json(const char *text)
{
	struct json_object *strict;
	char *ascii = strdup(text);

	for (char *byte = ascii; *byte; byte++) {
		if (*byte & 0x80)
			*byte = '?';
	}
	strict = parse_json_with(ascii, JSON_TOKENER_STRICT);
	free(ascii);
	if (!strict)
		return NULL;
	json_object_put(strict);
	return parse_json_with(text, JSON_TOKENER_VALIDATE_UTF8);
}

#endif /* SELFTESTS_STRICT_JSON_H */
