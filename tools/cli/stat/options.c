// SPDX-License-Identifier: MIT
#include <string.h>

#include "options.h"

#define MAX_REPEAT 1000000
#define MAX_MS UINT32_MAX

static const char help[] =
	"usage: barepmu stat [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"       barepmu stat [OPTION]... {-p PID | -t TID | -a | -C LIST} [[--] COMMAND...]\n"
	"\n"
	"Count events for a command, running processes or CPUs. The report goes to stderr.\n"
	"Beside -p, -t, -a or -C, a command only sets the duration; without one, press Ctrl-C.\n"
	"\n"
	"What to count:\n"
	"  -e, --event LIST        events, such as cycles,instructions:u; {a,b} count together\n"
	"  -d, --detailed          add the cache and TLB events that this CPU has\n"
	"\n"
	"Where:\n" TARGET_HELP "\n"
	"How often:\n"
	"  -r, --repeat N          run N times; give minimum, median, mean and deviation\n"
	"      --passes            rerun the command until every event is counted exactly\n"
	"  -I, --interval-print MS print the counts of each MS milliseconds\n"
	"      --interval-count N  end after N intervals\n"
	"      --timeout MS        end after MS milliseconds\n"
	"\n"
	"The report:\n"
	"  -A, --no-aggr           a row for each CPU; also --per-cpu\n"
	"      --per-thread        a row for each thread\n"
	"      --no-scale          do not scale up events that took turns\n"
	"      --no-big-num        no commas in the table's numbers\n"
	"  -j, --json              JSON; with -I, one object on each line\n"
	"      --csv               CSV with a header\n"
	"  -x, --field-separator SEP\n"
	"                          perf's columns, or with --csv that separator\n"
	"  -o, --output FILE       write it to FILE; - is stdout\n"
	"      --append            add to FILE\n"
	"  -v, --verbose           show the codes and counters that were programmed\n"
	"  -h, --help              show this\n"
	"\n"
	"Examples:\n"
	"  barepmu stat -- gzip -k file\n"
	"  barepmu stat -r 10 -e cycles:u,instructions:u -- ./benchmark\n"
	"  barepmu stat --passes -d --json -o counts.json -- make\n"
	"  barepmu stat --per-thread -p \"$(pidof nginx)\" -- sleep 5\n"
	"  sudo barepmu stat -a -I 1000 -e cache-misses\n";

enum {
	KEY_APPEND = 256,
	KEY_CSV,
	KEY_INTERVAL_COUNT,
	KEY_NO_BIG_NUM,
	KEY_NO_SCALE,
	KEY_PASSES,
	KEY_PER_THREAD,
	KEY_TIMEOUT,
};

static const char letters[] = "+ABde:hI:jo:r:vx:" TARGET_LETTERS;

static const struct option long_options[] = {
	TARGET_OPTIONS,
	{ "append", no_argument, NULL, KEY_APPEND },
	{ "big-num", no_argument, NULL, 'B' },
	{ "csv", no_argument, NULL, KEY_CSV },
	{ "detailed", no_argument, NULL, 'd' },
	{ "event", required_argument, NULL, 'e' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "interval", required_argument, NULL, 'I' },
	{ "interval-count", required_argument, NULL, KEY_INTERVAL_COUNT },
	{ "json", no_argument, NULL, 'j' },
	{ "json-output", no_argument, NULL, 'j' },
	{ "no-aggr", no_argument, NULL, 'A' },
	{ "no-big-num", no_argument, NULL, KEY_NO_BIG_NUM },
	{ "no-scale", no_argument, NULL, KEY_NO_SCALE },
	{ "output", required_argument, NULL, 'o' },
	{ "passes", no_argument, NULL, KEY_PASSES },
	{ "per-cpu", no_argument, NULL, 'A' },
	{ "per-thread", no_argument, NULL, KEY_PER_THREAD },
	{ "repeat", required_argument, NULL, 'r' },
	{ "timeout", required_argument, NULL, KEY_TIMEOUT },
	{ "verbose", no_argument, NULL, 'v' },
	{},
};

static int number(const char *what, uint64_t max, uint64_t *value)
{
	return cli_number(what, optarg, 1, max, value) ? 0 : EXIT_USAGE;
}

static int choose_format(struct stat_options *options, enum stat_format format)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		return cli_usage("stat", "choose one of --json and --csv");
	options->format = format;
	return 0;
}

static int choose_rows(struct stat_options *options, enum stat_rows rows)
{
	if (options->rows != ROWS_TOTAL && options->rows != rows)
		return cli_usage("stat", "choose one of --per-thread and --per-cpu (-A)");
	options->rows = rows;
	return 0;
}

static int choose_separator(struct stat_options *options, const char *separator)
{
	if (!*separator || strpbrk(separator, "\"\r\n"))
		return cli_usage("stat",
				 "the separator (-x) cannot be empty, or hold \" or a newline");
	options->separator = strcmp(separator, "\\t") ? separator : "\t";
	return 0;
}

static int take_option(struct stat_options *options, struct target *target, int key)
{
	switch (key) {
	case 'e':
		cli_join(&options->list, ",", optarg);
		return 0;
	case 'r':
		return number("the number of runs (-r)", MAX_REPEAT, &options->repeat);
	case 'I':
		return number("the interval (-I) in milliseconds", MAX_MS, &options->interval_ms);
	case KEY_INTERVAL_COUNT:
		return number("--interval-count", UINT32_MAX, &options->interval_count);
	case KEY_TIMEOUT:
		return number("--timeout in milliseconds", MAX_MS, &options->timeout_ms);
	case 'j':
		return choose_format(options, FORMAT_JSON);
	case KEY_CSV:
		return choose_format(options, FORMAT_CSV);
	case 'x':
		return choose_separator(options, optarg);
	case 'A':
		return choose_rows(options, ROWS_CPU);
	case KEY_PER_THREAD:
		return choose_rows(options, ROWS_THREAD);
	case 'o':
		options->path = optarg;
		return 0;
	case 'B':
	case KEY_NO_BIG_NUM:
		options->plain_numbers = key == KEY_NO_BIG_NUM;
		return 0;
	case 'd':
		options->detailed = true;
		return 0;
	case 'v':
		options->verbose = true;
		return 0;
	case KEY_APPEND:
		options->append = true;
		return 0;
	case KEY_NO_SCALE:
		options->unscaled = true;
		return 0;
	case KEY_PASSES:
		options->passes = true;
		return 0;
	default:
		return target_option(target, key, optarg);
	}
}

bool options_allow_passes(const struct stat_options *options)
{
	return options->command && !options->interval_ms && options->rows != ROWS_THREAD;
}

static int check_combination(const struct stat_options *options, const struct target *target)
{
	const char *rerun = options->passes ? "--passes" : options->repeat > 1 ? "-r" : NULL;

	if (rerun && !options->command)
		return cli_usage("stat", "%s needs a command to run again", rerun);
	if (rerun && options->interval_ms)
		return cli_usage("stat", "-I follows one run, so it cannot go with %s", rerun);
	if (rerun && options->rows == ROWS_THREAD)
		return cli_usage("stat", "--per-thread cannot go with %s: each run has new threads",
				 rerun);
	if (options->interval_count && !options->interval_ms)
		return cli_usage("stat", "--interval-count needs -I");
	if (options->rows == ROWS_CPU && target->kind != TARGET_CPUS)
		return cli_usage("stat", "--per-cpu (-A) needs -a or -C");
	if (options->rows == ROWS_THREAD && target->kind == TARGET_CPUS)
		return cli_usage("stat", "--per-thread needs a command, -p or -t, not -a or -C");
	if (options->separator && options->format == FORMAT_JSON)
		return cli_usage("stat", "choose one of --json and -x");
	if (options->append && !options->path)
		return cli_usage("stat", "--append needs -o FILE");
	return 0;
}

int options_parse(struct stat_options *options, struct target *target, int argc, char **argv)
{
	int key, status;

	while ((key = cli_getopt(argc, argv, letters, long_options)) != -1) {
		if (key == 'h') {
			fputs(help, stdout);
			options->help = true;
			return 0;
		}
		status = take_option(options, target, key);
		if (status)
			return status;
	}
	if (optind < argc)
		options->command = argv + optind;

	status = check_combination(options, target);
	if (options->separator && options->format == FORMAT_TABLE)
		options->format = FORMAT_FIELDS;
	if (!options->separator)
		options->separator = ",";
	return status;
}
