// SPDX-License-Identifier: MIT
/* Event lists: commas, groups, and the parsed result. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../set.h"
#include "../sized.h"
#include "internal.h"

#define SPACES " \t\n\r"
#define KNOWN_FLAGS                                                                \
	(BAREPMU_PARSE_BOTH_MODES | BAREPMU_PARSE_SPLIT | BAREPMU_PARSE_SAMPLING | \
	 BAREPMU_PARSE_DESCRIBE | BAREPMU_PARSE_CPU_TARGET)

struct span {
	const char *start;
	size_t length;
};

struct item {
	struct span text;
	struct span modifiers; /* of its group */
	bool braced;
	bool opens; /* it is the first in its braces */
};

/* Too large for a small thread's stack. */
struct parser {
	const char *list, *next;
	struct barepmu_error *error;
	size_t nr;
	struct item items[BAREPMU_MAX_EVENTS];
	struct bpmu_request request;
	struct bpmu_resolved resolved;
	char text[BAREPMU_MAX_EVENT_TEXT + 1], modifiers[BAREPMU_MAX_EVENT_TEXT + 1];
};

static int refuse_syntax(const struct parser *parser, const char *fault)
{
	return bpmu_fail(
		parser->error, EINVAL,
		"a list looks like cycles:u,{instructions,branches},cpu/event=0x3c,name='a, b'/",
		"event list '%.300s': %s", parser->list, fault);
}

/* Takes the text up to a comma or brace that is outside quotes and slashes. */
static int scan(struct parser *parser, struct span *span)
{
	const char *start = parser->next + strspn(parser->next, SPACES), *c;
	unsigned int slashes = 0;
	char quote = 0;

	for (c = start; *c && (quote || slashes == 1 || !strchr(",{}", *c)); c++) {
		if (c - start == BAREPMU_MAX_EVENT_TEXT)
			return bpmu_fail(parser->error, E2BIG, NULL,
					 "event '%.40s...' is longer than the limit of %d bytes",
					 start, BAREPMU_MAX_EVENT_TEXT);
		if (quote)
			quote = (char)(*c == quote ? 0 : quote);
		else if (*c == '\'' || *c == '"')
			quote = *c;
		else if (*c == '/')
			slashes++;
	}
	if (quote)
		return refuse_syntax(parser, "a quote is not closed");
	/* A breakpoint's length follows a single slash. */
	if (slashes == 1 && bpmu_after(start, "mem:"))
		return bpmu_refuse_foreign(start, parser->error);
	if (slashes && slashes != 2)
		return refuse_syntax(parser, slashes == 1 ? "the closing slash is missing" :
							    "an event has more than two slashes");
	parser->next = c;
	while (c > start && strchr(SPACES, c[-1]))
		c--;
	*span = (struct span){ start, c - start };
	return 0;
}

static int add_item(struct parser *parser, bool braced, bool opens)
{
	struct item *item;
	int ret;

	if (parser->nr == BAREPMU_MAX_EVENTS)
		return bpmu_fail(parser->error, E2BIG, "count them in several runs",
				 "too many events: the limit for one list is %d",
				 BAREPMU_MAX_EVENTS);
	item = &parser->items[parser->nr++];
	*item = (struct item){ .modifiers = { "", 0 }, .braced = braced, .opens = opens };
	ret = scan(parser, &item->text);
	if (ret)
		return ret;
	if (*parser->next == '{')
		return refuse_syntax(parser, item->text.length ? "a comma is missing before '{'" :
								 "groups cannot be nested");
	return item->text.length ? 0 : refuse_syntax(parser, "an event is missing");
}

static int add_group(struct parser *parser)
{
	size_t first = parser->nr;
	struct span modifiers = { "", 0 };
	int ret;

	do {
		parser->next++;
		ret = add_item(parser, true, parser->nr == first);
		if (ret)
			return ret;
	} while (*parser->next == ',');
	if (*parser->next != '}')
		return refuse_syntax(parser, "the closing brace is missing");
	parser->next++;
	ret = scan(parser, &modifiers);
	for (size_t i = first; i < parser->nr; i++)
		parser->items[i].modifiers = modifiers;
	return ret;
}

/* Nothing is looked up until the whole list is known to be well formed and within the limits. */
static int split(struct parser *parser)
{
	for (;; parser->next++) {
		int ret;

		parser->next += strspn(parser->next, SPACES);
		ret = *parser->next == '{' ? add_group(parser) : add_item(parser, false, false);
		if (ret || !*parser->next)
			return ret;
		if (*parser->next != ',')
			return refuse_syntax(parser, *parser->next == '}' ?
							     "'}' closes no group" :
							     "a comma is missing before '{'");
	}
}

struct barepmu_events *bpmu_events_allocate(const struct bpmu_cpu *cpu, size_t nr)
{
	struct barepmu_events *events;

	events = calloc(1, sizeof(*events) +
				   nr * (sizeof(events->array[0]) + sizeof(events->spellings[0])));
	if (!events)
		return NULL;
	events->cpu = *cpu;
	events->nr = nr;
	events->spellings = (struct bpmu_spelling *)&events->array[nr];
	return events;
}

static char *copy_span(char *to, struct span span)
{
	memcpy(to, span.start, span.length);
	to[span.length] = '\0';
	return to;
}

/* The label of an event in "{a,b}:u" is "a:u". */
static char *make_label(const struct parser *parser)
{
	const char *modifiers = parser->modifiers;
	char *label;

	if (parser->request.terms.label || !*modifiers)
		return strdup(parser->request.terms.label ?: parser->text);
	if (asprintf(&label, "%s:%s", parser->text, modifiers + (*modifiers == ':')) < 0)
		return NULL;
	return label;
}

static bool starts_group(const struct parser *parser, size_t index)
{
	const struct item *item = &parser->items[index];

	if (item->braced)
		return item->opens;
	if (item[-1].braced)
		return true;
	return (parser->request.flags & BAREPMU_PARSE_SPLIT) &&
	       !(parser->resolved.event.flags & BAREPMU_EVENT_CASCADE);
}

/* Takes the highest precision that the event can have, for :P. It has been resolved with none. */
static int raise_precision(struct parser *parser)
{
	struct bpmu_request *request = &parser->request;

	request->error = NULL;
	for (request->most_precise = MAX_PRECISION; request->most_precise > 1;
	     request->most_precise--) {
		if (bpmu_resolve(request, &parser->resolved))
			continue;
		if (bpmu_precision_is_possible(request->cpu, &parser->resolved.event,
					       request->flags))
			break;
	}
	/* :p is the same as :pp, so what is left is no precision at all. */
	if (request->most_precise == 1)
		request->most_precise = 0;
	request->error = parser->error;
	return bpmu_resolve(request, &parser->resolved);
}

static int resolve_text(struct parser *parser, const struct item *item)
{
	struct bpmu_request *request = &parser->request;
	int ret, foreign;

	request->text = copy_span(parser->text, item->text);
	ret = bpmu_request_read(request, copy_span(parser->modifiers, item->modifiers));
	if (!ret) {
		ret = bpmu_resolve(request, &parser->resolved);
		if (ret != -ENOENT && ret != -ENODEV)
			return ret;
	}
	foreign = bpmu_refuse_foreign(request->text, parser->error);
	return foreign == NOT_MINE ? ret : foreign;
}

static int resolve_item(struct parser *parser, struct barepmu_events *events, size_t index)
{
	struct bpmu_spelling *spelling = &events->spellings[index];
	struct barepmu_event *event = &events->array[index];
	int ret = resolve_text(parser, &parser->items[index]);

	if (!ret && (parser->resolved.wishes & WISH_MOST_PRECISE))
		ret = raise_precision(parser);
	if (ret)
		return ret;
	*event = parser->resolved.event;
	spelling->wishes = parser->resolved.wishes;
	if (index)
		event->group = event[-1].group + starts_group(parser, index);
	spelling->has_modes = parser->resolved.has_modes;
	spelling->name = strdup(parser->resolved.name);
	spelling->label = make_label(parser);
	if (!spelling->name || !spelling->label)
		return bpmu_fail(parser->error, ENOMEM, NULL, "out of memory");
	return 0;
}

static int parse(struct parser *parser, const struct bpmu_cpu *cpu, struct barepmu_events **result)
{
	struct barepmu_events *events;
	int ret = split(parser);

	if (ret)
		return ret;
	events = bpmu_events_allocate(cpu, parser->nr);
	if (!events)
		return bpmu_fail(parser->error, ENOMEM, NULL, "out of memory");
	*result = events;
	for (size_t i = 0; i < events->nr && !ret; i++)
		ret = resolve_item(parser, events, i);
	if (cpu->pmu == BAREPMU_FAMILY_P4 && !(parser->request.flags & BAREPMU_PARSE_DESCRIBE))
		for (size_t i = 0; i < events->nr && !ret; i++)
			ret = bpmu_p4_check(events, i, parser->error);
	return ret ?: bpmu_split_weak_groups(events, parser->error);
}

struct barepmu_events *bpmu_events_parse(const char *list, const struct bpmu_cpu *cpu,
					 unsigned int flags, struct barepmu_error *error)
{
	struct parser *parser = malloc(sizeof(*parser));
	struct barepmu_events *events = NULL;
	int ret;

	if (!parser) {
		bpmu_fail(error, ENOMEM, NULL, "out of memory");
		return NULL;
	}
	parser->list = list;
	parser->next = list;
	parser->error = error;
	parser->nr = 0;
	parser->request.cpu = cpu;
	parser->request.flags = flags;
	parser->request.error = error;
	ret = parse(parser, cpu, &events);
	free(parser);
	if (!ret)
		return events;
	barepmu_events_free(events);
	errno = -ret;
	return NULL;
}

struct barepmu_events *barepmu_events_parse(const char *list, const char *cpu, unsigned int flags,
					    struct barepmu_error *error)
{
	struct bpmu_cpu model;

	if (!list || !list[strspn(list, SPACES)]) {
		bpmu_fail(error, EINVAL, "name at least one, such as instructions",
			  "the event list is empty");
		return NULL;
	}
	if (flags & ~KNOWN_FLAGS) {
		bpmu_fail(error, EINVAL, NULL, "unknown flags %#x for parsing events",
			  flags & ~KNOWN_FLAGS);
		return NULL;
	}
	if (bpmu_cpu_find(cpu, &model, error))
		return NULL;
	return bpmu_events_parse(list, &model, flags, error);
}

static bool can_select(const struct barepmu_events *events, const size_t *indices, size_t nr)
{
	if (!events || !nr || nr > events->nr)
		return false;
	for (size_t i = 0; indices && i < nr; i++)
		if (indices[i] >= events->nr || (i && indices[i] <= indices[i - 1]))
			return false;
	return true;
}

struct barepmu_events *barepmu_events_select(const struct barepmu_events *events,
					     const size_t *indices, size_t nr)
{
	struct barepmu_events *copy;
	size_t last = 0;

	if (!can_select(events, indices, nr)) {
		errno = EINVAL;
		return NULL;
	}
	copy = bpmu_events_allocate(&events->cpu, nr);
	for (size_t i = 0; copy && i < nr; i++) {
		size_t from = indices ? indices[i] : i;
		struct bpmu_spelling *spelling = &copy->spellings[i];
		bool moved_on = events->array[from].group != events->array[last].group;

		copy->array[i] = events->array[from];
		copy->array[i].group = i ? copy->array[i - 1].group + moved_on : 0;
		last = from;
		*spelling = events->spellings[from];
		spelling->label = strdup(events->spellings[from].label);
		spelling->name = strdup(events->spellings[from].name);
		if (!spelling->label || !spelling->name) {
			barepmu_events_free(copy);
			errno = ENOMEM;
			return NULL;
		}
	}
	return copy;
}

void barepmu_events_free(struct barepmu_events *events)
{
	for (size_t i = 0; i < barepmu_events_count(events); i++) {
		free(events->spellings[i].label);
		free(events->spellings[i].name);
	}
	if (events)
		bpmu_strided_free(events->strided);
	free(events);
}

size_t barepmu_events_count(const struct barepmu_events *events)
{
	return events ? events->nr : 0;
}

static bool has_event(const struct barepmu_events *events, size_t index)
{
	if (index < barepmu_events_count(events))
		return true;
	errno = EINVAL;
	return false;
}

const struct barepmu_event *barepmu_events_array_sized(const struct barepmu_events *events,
						       size_t size)
{
	if (!has_event(events, 0) ||
	    bpmu_check_size(size, BAREPMU_EVENT_SIZE_VER0, "barepmu_event", NULL))
		return NULL;
	return bpmu_strided_get(&((struct barepmu_events *)events)->strided, size, events->array,
				sizeof(*events->array), events->nr);
}

const char *barepmu_events_label(const struct barepmu_events *events, size_t index)
{
	return has_event(events, index) ? events->spellings[index].label : NULL;
}

const char *barepmu_events_name(const struct barepmu_events *events, size_t index)
{
	return has_event(events, index) ? events->spellings[index].name : NULL;
}

int barepmu_events_has_modes(const struct barepmu_events *events, size_t index)
{
	return index < barepmu_events_count(events) && events->spellings[index].has_modes;
}

/* Returns the index of the first hardware event that has :D, or -1. */
int bpmu_events_pinned(const struct barepmu_events *events)
{
	for (size_t i = 0; i < barepmu_events_count(events); i++)
		if ((events->spellings[i].wishes & WISH_PINNED) &&
		    events->array[i].type == BAREPMU_TYPE_HARDWARE)
			return (int)i;
	return -1;
}
