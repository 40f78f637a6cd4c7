// SPDX-License-Identifier: MIT
/* barepmu list: the events of a CPU. */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "describe.h"

#define NAME_WIDTH 52
#define LINE_WIDTH 100

struct listing {
	const char *cpu;
	char **patterns; /* for fnmatch(); an event must match all */
	int nr_patterns;
	struct json_object *json; /* the array of events, or NULL for text */
	bool names;
	const char *source; /* of the last event shown */
	size_t shown;
};

static void print_help(void)
{
	fputs("usage: barepmu list [--cpu MODEL] [--json | --names] [WORD]...\n"
	      "       barepmu list --models\n"
	      "\n"
	      "Lists events with their code, allowed counters, unit masks, modifiers and description.\n"
	      "With words, only those whose names or descriptions hold them all, in any letter case;\n"
	      "* and ? are wildcards. Needs no module.\n"
	      "\n" DESCRIBE_CPU_HELP "      --json        print JSON\n"
	      "      --names       print only the names, one a line\n"
	      "      --models      print the names that --cpu takes, one a line\n"
	      "\n"
	      "Examples:\n"
	      "  barepmu list\n"
	      "  barepmu list tlb miss\n"
	      "  barepmu list --cpu ivybridge INT_MISC\n"
	      "  barepmu list --cpu zen4 --json 'retired*branch'\n",
	      stdout);
}

/* Intel's dots match libpfm4's colons, and hyphens match underscores. */
static char *make_pattern(const char *word)
{
	char *pattern = cli_calloc(4 * strlen(word) + 3, 1), *end = stpcpy(pattern, "*");

	for (; *word; word++) {
		if (strchr(".:", *word)) {
			end = stpcpy(end, "[.:]");
		} else if (strchr("_-", *word)) {
			end = stpcpy(end, "[_-]");
		} else {
			if (strchr("[\\", *word))
				*end++ = '\\';
			*end++ = *word;
		}
	}
	*end = '*';
	return pattern;
}

/* @mask is NULL for the event alone. */
static bool matches(const struct listing *listing, const struct barepmu_entry *entry,
		    const struct barepmu_word *mask)
{
	char *name = cli_format("%s:%s", entry->name, mask ? mask->name : "");
	const char *const texts[] = {
		name,
		entry->aliases,
		entry->source,
		entry->description,
		mask ? mask->description : "",
	};
	bool found = true;

	for (int i = 0; i < listing->nr_patterns && found; i++) {
		found = false;
		for (size_t j = 0; j < ARRAY_SIZE(texts) && !found; j++)
			found = !fnmatch(listing->patterns[i], texts[j], FNM_CASEFOLD);
	}
	free(name);
	return found;
}

/* No encoding if @name cannot stand alone, as an event that needs a mask cannot. */
static void describe(const struct listing *listing, const char *name,
		     struct description *description)
{
	struct barepmu_events *events;

	events = barepmu_events_parse(name, listing->cpu,
				      BAREPMU_PARSE_BOTH_MODES | BAREPMU_PARSE_DESCRIBE, NULL);
	if (!events)
		cli_check_shortage(errno);
	description->nr = barepmu_events_encode(events, 0, description->encodings, NULL);
	if (description->nr < 0)
		description->nr = 0;
	barepmu_events_free(events);
}

static void print_wrapped(int indent, const char *text)
{
	int column = 0;

	for (text += strspn(text, " \t\n"); *text; text += strspn(text, " \t\n")) {
		int length = (int)strcspn(text, " \t\n");

		if (column && column + 1 + length > LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", column ? 1 : indent, "", length, text);
		text += length;
	}
	if (column)
		putchar('\n');
}

static void print_item(const struct listing *listing, int indent, const char *name, bool is_default,
		       const char *text)
{
	struct description description;
	int column = printf("%*s%s%s", indent, "", name, is_default ? " (default)" : "");

	describe(listing, name, &description);
	for (int i = 0; i < description.nr; i++) {
		const struct barepmu_encoding *encoding = &description.encodings[i];
		char *counters = describe_counters(encoding->counters);

		printf("%*s  0x%-9llx", column < NAME_WIDTH ? NAME_WIDTH - column : 0, "",
		       encoding->code);
		printf(" counters %s%s%s\n", counters, encoding->core ? " on " : "",
		       encoding->core ?: "");
		free(counters);
		column = 0;
	}
	if (!description.nr)
		putchar('\n');
	print_wrapped(indent + 4, text);
	if (description.nr && description.encodings[0].note[0]) {
		char *note = cli_format("(%s)", description.encodings[0].note);

		print_wrapped(indent + 4, note);
		free(note);
	}
}

static void print_entry(struct listing *listing, const struct barepmu_entry *entry)
{
	if (!listing->source || strcmp(listing->source, entry->source) != 0)
		printf("%s== %s ==\n", listing->source ? "\n" : "", entry->source);
	listing->source = entry->source;

	putchar('\n');
	print_item(listing, 0, entry->name, false, entry->description);
	if (entry->aliases[0])
		printf("    also called: %s\n", entry->aliases);
	fputs("    modifiers:", stdout);
	for (size_t i = 0; i < entry->nr_modifiers; i++)
		printf(" %s", entry->modifiers[i].name);
	putchar('\n');
	for (size_t i = 0; i < entry->nr_masks; i++) {
		const struct barepmu_word *mask = &entry->masks[i];
		char *name = cli_format("%s:%s", entry->name, mask->name);

		if (matches(listing, entry, mask))
			print_item(listing, 4, name, mask->is_default, mask->description);
		free(name);
	}
}

static void print_names(const struct listing *listing, const struct barepmu_entry *entry)
{
	puts(entry->name);
	for (size_t i = 0; i < entry->nr_masks; i++)
		if (matches(listing, entry, &entry->masks[i]))
			printf("%s:%s\n", entry->name, entry->masks[i].name);
}

static struct json_object *named_json(const char *name, const char *description)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "name", text_json(name));
	json_object_object_add(object, "description", text_json(description));
	return object;
}

static struct json_object *masks_json(const struct listing *listing,
				      const struct barepmu_entry *entry)
{
	struct json_object *array = json_object_new_array();
	struct description description;

	for (size_t i = 0; i < entry->nr_masks; i++) {
		const struct barepmu_word *mask = &entry->masks[i];
		struct json_object *object;
		char *name;

		if (!matches(listing, entry, mask))
			continue;
		name = cli_format("%s:%s", entry->name, mask->name);
		describe(listing, name, &description);
		object = named_json(mask->name, mask->description);
		json_object_object_add(object, "event", text_json(name));
		json_object_object_add(object, "default",
				       json_object_new_boolean(mask->is_default));
		describe_json(object, &description);
		json_object_array_add(array, object);
		free(name);
	}
	return array;
}

static struct json_object *entry_json(const struct listing *listing,
				      const struct barepmu_entry *entry)
{
	struct json_object *object = named_json(entry->name, entry->description);
	struct json_object *aliases = json_object_new_array(), *modifiers = json_object_new_array();
	struct description description;

	for (const char *alias = entry->aliases; *alias; alias += strspn(alias, " ")) {
		int length = (int)strcspn(alias, " ");

		json_object_array_add(aliases, json_object_new_string_len(alias, length));
		alias += length;
	}
	for (size_t i = 0; i < entry->nr_modifiers; i++)
		json_object_array_add(modifiers, named_json(entry->modifiers[i].name,
							    entry->modifiers[i].description));
	describe(listing, entry->name, &description);
	json_object_object_add(object, "source", text_json(entry->source));
	json_object_object_add(object, "aliases", aliases);
	describe_json(object, &description);
	json_object_object_add(object, "masks", masks_json(listing, entry));
	json_object_object_add(object, "modifiers", modifiers);
	return object;
}

static int visit(const struct barepmu_entry *entry, void *context)
{
	struct listing *listing = context;
	bool wanted = matches(listing, entry, NULL);

	for (size_t i = 0; i < entry->nr_masks && !wanted; i++)
		wanted = matches(listing, entry, &entry->masks[i]);
	if (!wanted)
		return 0;
	listing->shown++;
	if (listing->json)
		json_object_array_add(listing->json, entry_json(listing, entry));
	else if (listing->names)
		print_names(listing, entry);
	else
		print_entry(listing, entry);
	return 0;
}

static bool lacks_pmu(const char *cpu)
{
	struct barepmu_events *events = barepmu_events_parse("r0", cpu, 0, NULL);
	bool lacks = !events && errno == ENODEV;

	if (!events)
		cli_check_shortage(errno);
	barepmu_events_free(events);
	return lacks;
}

static int show_all(struct listing *listing)
{
	struct barepmu_error error;

	if (barepmu_events_list(listing->cpu, visit, listing, &error))
		return cli_fail(&error);
	if (listing->json) {
		struct json_object *root = json_object_new_object();

		json_object_object_add(root, "cpu", text_json(listing->cpu));
		json_object_object_add(root, "events", json_object_get(listing->json));
		text_print_json(stdout, root, true);
	}
	fflush(stdout);
	if (!listing->shown)
		cli_error("no event matches");
	if (!listing->names && lacks_pmu(listing->cpu)) {
		cli_error("this machine has no PMU, so it has only software events");
		cli_hint("--cpu shows another CPU's, as in barepmu list --cpu skylake");
	}
	return listing->shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'c' }, { "json", no_argument, NULL, 'j' },
		{ "names", no_argument, NULL, 'n' },	 { "models", no_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },	 { 0 },
	};
	struct listing listing = { 0 };
	bool json = false;
	int key, status;

	while ((key = cli_getopt(argc, argv, "jh", options)) != -1) {
		if (key == 'c') {
			listing.cpu = optarg;
		} else if (key == 'j') {
			json = true;
		} else if (key == 'n') {
			listing.names = true;
		} else if (key == 'm') {
			for (size_t i = 0; barepmu_cpu_name(i); i++)
				puts(barepmu_cpu_name(i));
			return EXIT_SUCCESS;
		} else if (key == 'h') {
			print_help();
			return EXIT_SUCCESS;
		} else {
			return EXIT_USAGE;
		}
	}
	if (json && listing.names)
		return cli_usage("list", "--json and --names exclude each other");

	describe_prepare();
	listing.json = json ? json_object_new_array() : NULL;
	listing.patterns = cli_calloc(argc, sizeof(*listing.patterns));
	while (optind < argc)
		listing.patterns[listing.nr_patterns++] = make_pattern(argv[optind++]);
	status = show_all(&listing);
	while (listing.nr_patterns)
		free(listing.patterns[--listing.nr_patterns]);
	free(listing.patterns);
	json_object_put(listing.json);
	return status;
}
