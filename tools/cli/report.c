// SPDX-License-Identifier: MIT
/* barepmu report: where the samples of a perf.data file fell. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "profile/profile.h"

#define MAX_WARNINGS 10

enum {
	OPTION_FOLDED = 256,
	OPTION_JSON,
	OPTION_KALLSYMS,
	OPTION_STDIO,
	OPTION_SYMFS,
	OPTION_TOP
};

struct report {
	const char *path;
	const char *event;
	bool json;
	bool folded;
	bool help;
	uint64_t top;
	struct profile profile;
	struct symbols symbols;
};

static const char default_path[] = "perf.data";

static const char help[] =
	"usage: barepmu report [OPTION]... [FILE]\n"
	"\n"
	"Shows where the samples of a perf.data file fell, the hottest first.\n"
	"\n"
	"  -i, --input FILE        the file (default: perf.data)\n"
	"  -s, --sort KEY,...      sum by these: command, pid, tid, object, symbol, address\n"
	"                          (default: command,object,symbol)\n"
	"  -e, --event NAME        only this event\n"
	"      --top N             only the first N rows of each event\n"
	"      --json              print JSON\n"
	"      --folded            print one line for each call stack, for flame graphs\n"
	"      --symfs DIR         look for programs and libraries under DIR\n"
	"      --kallsyms FILE     a copy of the sampled machine's /proc/kallsyms\n"
	"  -h, --help              show this\n"
	"\n"
	"Examples:\n"
	"  barepmu report --top 10\n"
	"  barepmu report -i loads.data --sort symbol,address\n"
	"  barepmu report --folded | flamegraph.pl >profile.svg\n";

static enum column find_column(const char *key)
{
	static const char *const perf_names[NR_COLUMNS] = {
		[COLUMN_COMMAND] = "comm",
		[COLUMN_OBJECT] = "dso",
		[COLUMN_SYMBOL] = "sym",
	};
	enum column column = 0;

	for (; column < NR_COLUMNS; column++)
		if (!strcasecmp(key, column_name(column)) ||
		    (perf_names[column] && !strcasecmp(key, perf_names[column])))
			break;
	return column;
}

static int parse_sort(struct profile *profile, char *list)
{
	unsigned int seen = 0;

	profile->nr_columns = 0;
	for (char *key = strtok(list, ", "); key; key = strtok(NULL, ", ")) {
		enum column column = find_column(key);

		if (column == NR_COLUMNS) {
			cli_error("'%s' is not a sort key", key);
			cli_hint("the keys are command, pid, tid, object, symbol and address");
			return EXIT_USAGE;
		}
		if (!(seen & 1U << column))
			profile->columns[profile->nr_columns++] = column;
		seen |= 1U << column;
	}
	return seen ? 0 : cli_usage("report", "--sort needs at least one key");
}

static int take_option(struct report *report, int key)
{
	switch (key) {
	case 'e':
		report->event = optarg;
		return 0;
	case 'h':
		report->help = true;
		return 0;
	case 'i':
		report->path = optarg;
		return 0;
	case 's':
		return parse_sort(&report->profile, optarg);
	case OPTION_FOLDED:
		report->folded = true;
		return 0;
	case OPTION_JSON:
		report->json = true;
		return 0;
	case OPTION_KALLSYMS:
	case OPTION_SYMFS:
		*(key == OPTION_SYMFS ? &report->symbols.root : &report->symbols.kallsyms) = optarg;
		if (!access(optarg, R_OK))
			return 0;
		cli_error("cannot read %s: %s", optarg, strerror(errno));
		return EXIT_FAILURE;
	case OPTION_STDIO:
		/* This is how perf asks for plain text, which is all that there is here. */
		return 0;
	case OPTION_TOP:
		return cli_number("--top", optarg, 1, UINT32_MAX, &report->top) ? 0 : EXIT_USAGE;
	default:
		return EXIT_USAGE;
	}
}

static int parse_options(struct report *report, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "folded", no_argument, NULL, OPTION_FOLDED },
		{ "help", no_argument, NULL, 'h' },
		{ "input", required_argument, NULL, 'i' },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS },
		{ "sort", required_argument, NULL, 's' },
		{ "stdio", no_argument, NULL, OPTION_STDIO },
		{ "symfs", required_argument, NULL, OPTION_SYMFS },
		{ "top", required_argument, NULL, OPTION_TOP },
		{},
	};
	int key, status;

	while ((key = cli_getopt(argc, argv, "e:hi:s:", options)) != -1) {
		status = take_option(report, key);
		if (status || report->help)
			return status;
	}
	if (argc - optind > (report->path == default_path))
		return cli_usage("report", "give one file at a time");
	report->path = argv[optind] ?: report->path;
	if (report->folded && (report->json || report->profile.nr_columns))
		return cli_usage("report", "--folded goes with neither --json nor --sort");
	if (!report->folded && !report->profile.nr_columns)
		return parse_sort(&report->profile, (char[]){ "command,object,symbol" });
	return 0;
}

/* perf record --kcore and --threads write a directory, whose main file is called "data". */
static int open_profile(const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	char *inside;
	int fd;

	if (!strcmp(path, "-"))
		return dup(STDIN_FILENO);
	inside = cli_format("%s/data", path);
	fd = open(inside, flags);
	free(inside);
	return fd >= 0 ? fd : open(path, flags);
}

/* Returns NULL after a message. An empty file, which cannot be mapped, gives an empty string. */
static void *map_file(const char *path, size_t *size)
{
	const char *remedy = "name a profile with -i, or make one: barepmu record -- COMMAND";
	const char *cause = "it is not a regular file";
	int fd = open_profile(path);
	void *file = MAP_FAILED;
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		cause = strerror(errno);
		if (errno == EACCES)
			remedy = "only its owner can read a recording: use sudo, or chown it";
	} else if (S_ISREG(status.st_mode)) {
		*size = status.st_size;
		file = *size ? mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
		cause = strerror(errno);
	} else if (S_ISFIFO(status.st_mode)) {
		cause = "it is a pipe";
		remedy = "save the profile in a file, and name that";
	}
	if (fd >= 0)
		close(fd);
	if (file != MAP_FAILED)
		return file;
	cli_error("cannot read %s: %s", path, cause);
	cli_hint("%s", remedy);
	return NULL;
}

/* perf can put things in a sample that the report would have to use in order to be whole. */
static void warn_of_unread_fields(const struct report *report, const struct reader *reader)
{
	bool stacks = false, branches = false, members = false;

	for (size_t i = 0; i < reader->nr_events; i++) {
		const struct perf_event_attr *attr = &reader->events[i].attr;

		stacks |= attr->sample_type & PERF_SAMPLE_STACK_USER;
		branches |= attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
		members |= attr->sample_type & PERF_SAMPLE_READ && !attr->sample_period;
	}
	if (report->folded && (stacks || branches)) {
		cli_error("the stacks lack their callers in user mode: %s call chains are not read",
			  stacks ? "DWARF" : "LBR");
		cli_hint("record with -g, or use perf report");
	}
	if (members) {
		cli_error(
			"only group leaders are shown: the counts in their samples (:S) are not read");
		cli_hint("record without :S, or use perf report");
	}
}

/* An exact name wins; else "cycles" also finds "cycles:u". */
static bool narrow_to_event(struct profile *shown, const char *name)
{
	size_t length = strlen(name);
	struct table *found = NULL;

	for (size_t i = shown->nr_tables; i--;) {
		const char *full = shown->tables[i].name;

		if (strncasecmp(full, name, length) || (full[length] && full[length] != ':'))
			continue;
		found = &shown->tables[i];
		if (!full[length])
			break;
	}
	if (!found) {
		cli_error("the file has no event '%s'", name);
		for (size_t i = 0; i < shown->nr_tables; i++)
			cli_hint("it has %s", shown->tables[i].name);
		return false;
	}
	shown->tables = found;
	shown->nr_tables = 1;
	return true;
}

static void print_warnings(const struct report *report)
{
	char **warnings = (char **)report->symbols.warnings.data;
	size_t nr = report->symbols.warnings.size / sizeof(*warnings);

	for (size_t i = 0; i < MIN(nr, MAX_WARNINGS); i++)
		cli_error("%s", warnings[i]);
	if (nr > MAX_WARNINGS)
		cli_error("no symbols for %zu more files", nr - MAX_WARNINGS);
	if (report->profile.lost)
		cli_error("%" PRIu64 " records were lost in recording, so the shares may be off",
			  report->profile.lost);
	if (report->profile.throttles)
		cli_error("sampling was throttled %" PRIu64 " times, so the shares may be off",
			  report->profile.throttles);
}

static int print_report(const struct report *report)
{
	struct profile shown = report->profile;
	const struct table *first = NULL;
	size_t nr_sampled = 0;

	if (report->event && !narrow_to_event(&shown, report->event))
		return EXIT_FAILURE;
	for (size_t i = 0; i < shown.nr_tables; i++) {
		if (shown.tables[i].samples && !nr_sampled++)
			first = &shown.tables[i];
	}

	print_warnings(report);
	if (!first)
		cli_error("%s has no samples%s", report->path,
			  report->event ? " of that event" : "");
	if (report->folded && nr_sampled > 1)
		cli_error("these are the stacks of %s; --event chooses another event", first->name);

	if (report->json)
		profile_print_json(stdout, &shown, report->top);
	else if (!report->folded)
		profile_print_text(stdout, &shown, report->top);
	else if (first)
		profile_print_folded(stdout, first, report->top);
	return EXIT_SUCCESS;
}

int cmd_report(int argc, char **argv)
{
	struct report report = { .path = default_path, .top = SIZE_MAX, .symbols.root = "" };
	int status = parse_options(&report, argc, argv);
	struct reader reader;
	size_t size = 0;
	void *file;

	if (report.help)
		fputs(help, stdout);
	if (status || report.help)
		return status;
	file = map_file(report.path, &size);
	if (!file)
		return EXIT_FAILURE;

	if (reader_open(&reader, file, size)) {
		warn_of_unread_fields(&report, &reader);
		profile_build(&report.profile, &reader, &report.symbols);
		status = print_report(&report);
		profile_free(&report.profile);
		symbols_free(&report.symbols);
	} else {
		cli_error("%s %s", report.path, reader.error);
		cli_hint("%s", reader.remedy);
		status = EXIT_FAILURE;
	}
	reader_free(&reader);
	if (size)
		munmap(file, size);
	return status;
}
