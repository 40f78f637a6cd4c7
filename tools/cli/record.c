// SPDX-License-Identifier: MIT
/* barepmu record: samples into a perf.data file. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "describe.h"
#include "profile/destination.h"
#include "profile/recorder.h"
#include "target.h"

#define DEFAULT_EVENT "cycles"
#define DEFAULT_FREQUENCY 4000
#define PARSE_FLAGS (BAREPMU_PARSE_SAMPLING | BAREPMU_PARSE_SPLIT)
#define DEFAULT_STACK_BYTES 8192
#define PAGE_BYTES 4096
#define IBS_RATE_LIMIT "kernel.perf_event_max_sample_rate"
#define IBS_TIME_LIMIT "kernel.perf_cpu_time_max_percent"
/* These are the optional fields that -d records, where the machine has them. */
#define DATA_FIELDS                                             \
	(BAREPMU_FIELD_BIT(BAREPMU_FIELD_INSTRUCTION_LATENCY) | \
	 BAREPMU_FIELD_BIT(BAREPMU_FIELD_LEVEL))
/* No more are taken from one ring at a time, so that a busy one starves neither others nor Ctrl-C. */
#define RECORDS_PER_TURN 16384

enum {
	OPTION_CALL_GRAPH = 256,
	OPTION_USER_REGS,
};

/**
 * struct record - one run of the subcommand
 * @list: the events, as typed
 * @path: the name of the file
 * @data: whether to record data addresses and latencies
 * @quiet: whether to leave out the summary
 * @registers: perf's mask of the user registers to record
 * @load_latency: for each event, whether it samples loads
 * @help: whether to show the help and do nothing else
 * @argv: the tool's own command line, for the file's header
 * @options: the options of every set
 * @events: the parsed list
 * @target: what is sampled
 * @child: the command
 * @output: the file
 * @recorder: what writes it
 * @losses: summed over the sets, as last written to the file
 */
struct record {
	char *list;
	const char *path;
	bool data;
	bool quiet;
	uint64_t registers;
	bool load_latency[BAREPMU_MAX_EVENTS];
	bool help;
	char **argv;
	struct barepmu_options options;
	struct barepmu_events *events;
	struct target target;
	struct child child;
	struct destination output;
	struct recorder recorder;
	struct barepmu_read losses;
};

static const char help[] =
	"usage: barepmu record [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"       barepmu record [OPTION]... {-p PID | -t TID | -a | -C LIST} [-- COMMAND...]\n"
	"\n"
	"Samples where events happen, into a file for barepmu report or perf report.\n"
	"\n"
	"  -e, --event LIST        what to sample (default: cycles); :p to :ppp ask for precision\n"
	"  -c, --count PERIOD      take a sample every PERIOD events\n"
	"  -F, --freq RATE         or RATE samples a second, or max (default: 4000)\n"
	"  -g                      record call chains, by frame pointer\n"
	"      --call-graph fp,N   the same, at most N frames deep\n"
	"      --call-graph dwarf[,BYTES]\n"
	"                          record the stack, for perf report to unwind (default: 8192)\n"
	"      --user-regs[=LIST]  record the registers of user mode, such as ax,sp (default: all)\n"
	"  -d, --data              record data addresses and latencies of precise samples\n"
	"  -o, --output FILE       default: perf.data; an existing file becomes FILE.old\n"
	"  -m, --mmap-pages SIZE   each ring's size, in pages or such as 4M\n" TARGET_HELP
	"  -q, --quiet             print no summary\n"
	"  -h, --help              show this\n"
	"\n"
	"Examples:\n"
	"  barepmu record -g -- ./program && barepmu report\n"
	"  barepmu record -e branch-misses -c 100003 -o misses.data -- gzip -k file\n"
	"  sudo barepmu record -e cycles:pp -p 1234 -- sleep 10\n";

static int parse_frequency(struct record *record, const char *text)
{
	struct barepmu_error error;
	struct barepmu_info info;

	if (strcasecmp(text, "max") != 0)
		return cli_number("--freq", text, 1, UINT64_MAX, &record->options.frequency) ?
			       0 :
			       EXIT_USAGE;
	if (barepmu_get_info(&info, &error))
		return cli_fail(&error);
	record->options.frequency = info.max_sample_rate;
	return 0;
}

/* Tells whether @text is @method, alone or with a comma and a number after it. */
static bool names_method(const char *text, const char *method)
{
	return strcspn(text, ",") == strlen(method) && !strncasecmp(text, method, strlen(method));
}

static int parse_call_graph(struct record *record, const char *text)
{
	uint64_t depth = BAREPMU_MAX_FRAMES, bytes = 0;
	const char *comma = strchr(text, ',');

	if (names_method(text, "dwarf")) {
		bytes = DEFAULT_STACK_BYTES;
		if (comma && !cli_number("the stack size of --call-graph", comma + 1, 1,
					 BAREPMU_MAX_STACK_BYTES, &bytes))
			return EXIT_USAGE;
	} else if (!names_method(text, "fp")) {
		cli_error("--call-graph %s: only frame pointers (fp) and dwarf can be followed",
			  text);
		cli_hint("use -g if the program has frame pointers, and else --call-graph dwarf");
		return EXIT_USAGE;
	} else if (comma && !cli_number("the depth of --call-graph", comma + 1, 1, depth, &depth)) {
		return EXIT_USAGE;
	}
	record->options.max_frames = depth;
	record->options.stack_bytes = roundup(bytes, 8);
	return 0;
}

static int parse_registers(struct record *record, const char *text)
{
	char *list, *rest;
	int status = 0;

	if (!text) {
		record->registers = sample_register_mask(NULL);
		return 0;
	}
	list = cli_format("%s", text);
	for (rest = list; rest && !status;) {
		char *name = strsep(&rest, ",");
		uint64_t mask = sample_register_mask(name + strspn(name, " "));

		record->registers |= mask;
		if (!mask) {
			cli_error("--user-regs: '%s' is not a register that can be recorded", name);
			cli_hint(
				"choose from ax, bx, cx, dx, si, di, bp, sp, ip, flags, cs, ss and r8 to r15");
			status = EXIT_USAGE;
		}
	}
	free(list);
	return status;
}

/* As in perf, the size is in pages or has a suffix, and is rounded up to a power of two. */
static int parse_ring(struct record *record, const char *text)
{
	static const char suffixes[] = "BbKkMmGg";
	char *digits = cli_format("%s", text), *suffix = digits + strspn(digits, "0123456789");
	const char *known = *suffix && !suffix[1] ? strchr(suffixes, *suffix) : NULL;
	uint64_t unit = known ? 1ULL << 10 * ((known - suffixes) / 2) : PAGE_BYTES, size;
	bool valid;

	if (known)
		*suffix = '\0';
	valid = cli_number("--mmap-pages", digits, 1, (1ULL << 40) / unit, &size);
	free(digits);
	if (!valid)
		return EXIT_USAGE;
	record->options.ring_pages = 1;
	while ((uint64_t)record->options.ring_pages * PAGE_BYTES < size * unit)
		record->options.ring_pages *= 2;
	return 0;
}

static int take_option(struct record *record, int key)
{
	switch (key) {
	case 'c':
		return cli_number("--count", optarg, 1, UINT64_MAX, &record->options.period) ?
			       0 :
			       EXIT_USAGE;
	case 'd':
		record->data = true;
		return 0;
	case 'e':
		cli_join(&record->list, ",", optarg);
		return 0;
	case 'F':
		return parse_frequency(record, optarg);
	case 'g':
		record->options.max_frames = record->options.max_frames ?: BAREPMU_MAX_FRAMES;
		return 0;
	case 'h':
		record->help = true;
		return 0;
	case 'm':
		return parse_ring(record, optarg);
	case 'o':
		record->path = optarg;
		return 0;
	case 'q':
		record->quiet = true;
		return 0;
	case OPTION_CALL_GRAPH:
		return parse_call_graph(record, optarg);
	case OPTION_USER_REGS:
		return parse_registers(record, optarg);
	default:
		return target_option(&record->target, key, optarg);
	}
}

static int parse_options(struct record *record, int argc, char **argv)
{
	static const struct option options[] = {
		TARGET_OPTIONS,
		{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
		{ "count", required_argument, NULL, 'c' },
		{ "data", no_argument, NULL, 'd' },
		{ "event", required_argument, NULL, 'e' },
		{ "freq", required_argument, NULL, 'F' },
		{ "help", no_argument, NULL, 'h' },
		{ "mmap-pages", required_argument, NULL, 'm' },
		{ "output", required_argument, NULL, 'o' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "user-regs", optional_argument, NULL, OPTION_USER_REGS },
		{},
	};
	int key, status;

	while ((key = cli_getopt(argc, argv, "+c:de:F:ghm:o:q" TARGET_LETTERS, options)) != -1) {
		status = take_option(record, key);
		if (status || record->help)
			return status;
	}
	if (record->options.period && record->options.frequency)
		return cli_usage("record", "give a period (-c) or a rate (-F), not both");
	record->list = record->list ?: cli_format(DEFAULT_EVENT);
	if (!record->options.period && !record->options.frequency)
		record->options.frequency = DEFAULT_FREQUENCY;
	return target_check(&record->target, "record", optind < argc);
}

static int parse_events(struct record *record)
{
	struct barepmu_error error;

	record->events = target_events(&record->target, record->list, PARSE_FLAGS, &error);
	describe_warning(record->events);
	if (!record->events)
		return cli_fail(&error);
	for (size_t i = 0; i < barepmu_events_count(record->events); i++) {
		if (barepmu_events_array(record->events)[i].type != BAREPMU_TYPE_SOFTWARE)
			continue;
		cli_error("%s cannot be sampled: it is a software event",
			  barepmu_events_label(record->events, i));
		cli_hint("count it with barepmu stat; to see where time goes, sample cycles");
		return EXIT_FAILURE;
	}
	return 0;
}

/* Works out what the samples are to carry. All get the same, as perf script needs them to. */
static void choose_fields(struct record *record)
{
	uint32_t *fields = &record->options.sample_fields;
	struct barepmu_info info;

	for (size_t i = 0; i < barepmu_events_count(record->events); i++) {
		record->load_latency[i] = sample_is_of_loads(record->events, i);
		record->data |= record->load_latency[i];
	}
	if (record->options.stack_bytes) {
		*fields |= BAREPMU_FIELD_BIT(BAREPMU_FIELD_USER_STACK);
		record->registers = sample_register_mask(NULL);
	}
	if (record->registers)
		*fields |= BAREPMU_FIELD_BIT(BAREPMU_FIELD_USER_REGISTERS);
	if (!record->data)
		return;
	if (barepmu_get_info(&info, NULL))
		cli_check_shortage(errno);
	else
		*fields |= info.sample_fields & DATA_FIELDS;
}

static int open_sets(struct record *record)
{
	struct barepmu_options *options = &record->options;
	struct target *target = &record->target;
	struct barepmu_error error;
	int err = target_open(target, &record->child, record->events, options, &error);

	if (err && error.refusal.reason == BAREPMU_REASON_NEEDS_MULTIPLEX) {
		options->flags |= BAREPMU_SET_MULTIPLEX;
		err = target_open(target, &record->child, record->events, options, &error);
		if (!err)
			cli_error(
				"the events take turns, so each is sampled only part of the time");
	}
	return err ? target_fail(target, &error) : 0;
}

/* Writes the file's header and the kernel's mappings. Returns 0 or an errno. */
static int start_file(struct record *record, const struct barepmu_event *events, char **names)
{
	struct recording recording = {
		.events = events,
		.names = names,
		.load_latency = record->load_latency,
		.nr_events = barepmu_events_count(record->events),
		.max_frames = record->options.max_frames,
		.data = record->data,
		.fields = record->options.sample_fields,
		.registers = record->registers,
		.stack_bytes = record->options.stack_bytes,
		.argv = record->argv,
	};
	bool kernel = false;

	if (recorder_start(&record->recorder, record->output.fd, &recording))
		return record->recorder.writer.error;

	for (size_t i = 0; i < recording.nr_events; i++)
		kernel |= events[i].flags & BAREPMU_EVENT_KERNEL;
	if (kernel && !recorder_add_kernel(&record->recorder)) {
		cli_error("kernel samples will have no symbols: /proc/kallsyms hides addresses");
		cli_hint("record as root, with the sysctl kernel.kptr_restrict below 2");
	}
	return writer_flush(&record->recorder.writer);
}

/* Returns whether it left records in a ring. */
static bool drain(struct record *record)
{
	bool more = false;

	for (size_t i = 0; i < record->target.nr_sets; i++) {
		const struct barepmu_record *next;
		size_t left = RECORDS_PER_TURN;

		for (; left && (next = barepmu_next_record(record->target.sets[i].set)); left--)
			recorder_add(&record->recorder, next);
		more |= !left;
	}
	return more;
}

/* Brings the file up to date, with what has been lost so far. */
static void checkpoint(struct record *record)
{
	struct barepmu_value values[BAREPMU_MAX_EVENTS];
	struct barepmu_read sum = {};

	for (size_t i = 0; i < record->target.nr_sets; i++) {
		struct barepmu_read detail;

		if (barepmu_read_values(record->target.sets[i].set, values, &detail)) {
			writer_flush(&record->recorder.writer);
			return;
		}
		sum.status |= detail.status;
		sum.missed_threads += detail.missed_threads;
		sum.setuid_threads += detail.setuid_threads;
		sum.lost_records += detail.lost_records;
		sum.throttles += detail.throttles;
	}
	recorder_add_losses(&record->recorder, cli_now(),
			    sum.lost_records - record->losses.lost_records,
			    sum.throttles - record->losses.throttles);
	record->losses = sum;
	writer_flush(&record->recorder.writer);
}

/* Returns 0, or an exit status after a message. */
static int sample(struct record *record)
{
	const struct writer *writer = &record->recorder.writer;
	uint64_t deadline = cli_now() + NSEC_PER_SEC;
	enum target_wake wake;
	int status;

	do {
		wake = target_wait(&record->target, &record->child, deadline);
		drain(record);
		if (wake == TARGET_DEADLINE) {
			checkpoint(record);
			deadline = cli_now() + NSEC_PER_SEC;
		}
	} while (wake != TARGET_DONE && !writer->error);

	status = target_stop(&record->target);
	while (drain(record) && !status)
		;
	checkpoint(record);
	if (!writer->error)
		return status;

	cli_error("cannot write %s: %s", record->output.path, strerror(writer->error));
	cli_hint("sampling has stopped; the file holds the first %" PRIu64 " samples",
		 writer->samples);
	while (record->child.pid && target_wait(&record->target, &record->child, 0) != TARGET_DONE)
		drain(record);
	return EXIT_FAILURE;
}

/* IBS runs through the kernel's own driver, which has a limit of its own. */
static void print_throttles(const struct record *record)
{
	bool ibs = false, counters = false;

	for (size_t i = 0; i < barepmu_events_count(record->events); i++) {
		if (barepmu_events_array(record->events)[i].type == BAREPMU_TYPE_HARDWARE)
			counters = true;
		else
			ibs = true;
	}
	cli_error("sampling was throttled %" PRIu64 " times: %s%s%s",
		  (uint64_t)record->losses.throttles,
		  counters ? "the rate or the cost of samples was above the module's limit" : "",
		  counters && ibs ? ", or " : "",
		  ibs ? "the rate of IBS was above the sysctl " IBS_RATE_LIMIT : "");
	cli_hint("sample less often (-c, -F)%s",
		 ibs ? ", or raise it: sudo sysctl " IBS_RATE_LIMIT "=RATE" : "");
	if (ibs)
		cli_hint(
			"the kernel lowers it again if samples take more of a CPU than " IBS_TIME_LIMIT);
}

static void print_losses(const struct record *record)
{
	const struct barepmu_read *losses = &record->losses;

	if (losses->lost_records) {
		cli_error("%" PRIu64 " records were lost: a ring was full",
			  (uint64_t)losses->lost_records);
		cli_hint("sample less often (-c, -F), or make the rings larger (-m)");
	}
	if (losses->throttles)
		print_throttles(record);
	if (losses->missed_threads)
		cli_error("%u threads could not be followed, and were not sampled",
			  losses->missed_threads);
	if (losses->setuid_threads)
		cli_error("sampling ended in %u threads at a set-uid exec", losses->setuid_threads);
	for (size_t i = 0; i < record->target.late_cpus.nr; i++)
		cli_error("CPU %d came online late, and was not sampled from its start",
			  record->target.late_cpus.ids[i]);
	if (losses->status & BAREPMU_STATUS_GUEST)
		cli_error("precise sampling ended in a thread that entered a KVM guest");
	if (losses->status & BAREPMU_STATUS_INTERFERENCE) {
		cli_error("something else wrote to the counters, so the samples are wrong");
		cli_hint("barepmu doctor shows who else uses the PMU");
	}
}

static int finish(struct record *record)
{
	const struct writer *writer = &record->recorder.writer;
	bool published = destination_publish(&record->output);
	int status = sample(record);

	print_losses(record);
	if (!status && !record->quiet)
		cli_error("wrote %" PRIu64 " samples to %s (%.1f MiB)", writer->samples,
			  record->output.path,
			  (double)(writer->header.data.offset + writer->header.data.size) /
				  (1 << 20));
	if (!destination_close(&record->output) || !published ||
	    record->losses.status & BAREPMU_STATUS_INTERFERENCE)
		return EXIT_FAILURE;
	return status;
}

/* When this is called, the sets are open and the command waits to be started. */
static int record_to_file(struct record *record)
{
	size_t nr = barepmu_events_count(record->events);
	struct barepmu_event *events = cli_calloc(nr, sizeof(*events));
	char **names = cli_calloc(nr, sizeof(*names));
	int err, status = EXIT_FAILURE;

	for (size_t i = 0; i < nr; i++) {
		names[i] = target_label(&record->target, record->events, i);
		events[i] = barepmu_events_array(record->events)[i];
		if (events[i].period)
			continue;
		events[i].period = record->options.period ?: record->options.frequency;
		events[i].flags |= record->options.period ? 0 : BAREPMU_EVENT_FREQUENCY;
	}

	err = start_file(record, events, names);
	if (err)
		cli_error("cannot write %s: %s", record->output.path, strerror(err));
	else
		status = target_start(&record->target, &record->child);
	if (status)
		destination_discard(&record->output);
	else
		status = finish(record);

	writer_free(&record->recorder.writer);
	for (size_t i = 0; i < nr; i++)
		free(names[i]);
	free(names);
	free(events);
	return status;
}

/* As in perf, a command that would print into the recording prints on standard error instead. */
static int hold_command(struct record *record, char **command)
{
	if (record->output.is_stdout && dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
		cli_error("cannot keep the command's output out of %s: %s", record->output.path,
			  strerror(errno));
		return EXIT_FAILURE;
	}
	return child_fork(&record->child, command);
}

static int run(struct record *record, char **command)
{
	int status = parse_events(record);

	if (status)
		return status;
	choose_fields(record);
	if (child_watch_signals() < 0 || !destination_create(&record->output, record->path))
		return EXIT_FAILURE;
	if (*command)
		status = hold_command(record, command);
	status = status ?: open_sets(record);
	if (status)
		destination_discard(&record->output);
	else
		status = record_to_file(record);
	child_abandon(&record->child);
	return status;
}

int cmd_record(int argc, char **argv)
{
	struct record record = { .path = "perf.data" };
	int status = parse_options(&record, argc, argv);

	record.argv = cli_calloc(argc + 2, sizeof(*argv));
	record.argv[0] = program_invocation_name;
	memcpy(record.argv + 1, argv, argc * sizeof(*argv));

	if (record.help)
		fputs(help, stdout);
	else if (!status)
		status = run(&record, argv + optind);

	target_free(&record.target);
	barepmu_events_free(record.events);
	free(record.argv);
	free(record.list);
	return status ?: child_pass_status(&record.child);
}
