// SPDX-License-Identifier: GPL-2.0
/* What is measured, and how. Everything runs on the one CPU that the program is pinned to. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include "bench.h"
#include "lab.h"
#include "loops.h"
#include "os.h"

/* The median of the rounds leaves out those that met a timer tick or a cold cache. */
#define ROUNDS 31
#define SHORT_BATCH 8
#define THREAD_STACK_BYTES (64 * 1024)
/* Long enough for what was closed to be freed after its RCU grace period. */
#define SETTLE_MS 300

struct trial {
	const struct tool *tool;
	struct request request;
	void *set;
	unsigned int bad_rounds;
	uint64_t values[BENCH_EVENTS];
};

static void must(int result, const char *what)
{
	if (result)
		errx(EXIT_BROKEN, "%s: %s", what, strerror(abs(result)));
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double median(double *rounds)
{
	qsort(rounds, ROUNDS, sizeof(*rounds), compare);
	return rounds[ROUNDS / 2];
}

struct reading {
	uint32_t amount;
	uint32_t writes;
};

static struct reading read_meter(bool lab)
{
	struct lab_meter meter;
	uint32_t cycles;

	if (lab) {
		meter = lab_meter();
		return (struct reading){ meter.kernel_instructions + meter.user_instructions,
					 meter.msr_writes };
	}
	_mm_lfence();
	cycles = __rdtsc();
	_mm_lfence();
	return (struct reading){ cycles, 0 };
}

/* A round of sampling counts only if it took one sample; perf skips some on a Pentium 4. */
static bool round_counts(struct trial *trial)
{
	const struct tool *tool = trial->tool;

	if (!trial->request.period || !tool->take_samples || tool->take_samples(trial->set) == 1)
		return true;
	if (++trial->bad_rounds > 10 * ROUNDS)
		errx(EXIT_BROKEN, "%s does not take one sample in each period", tool->name);
	return false;
}

/* Not inlined, so that every tool is measured by the same instructions. */
static __attribute__((noipa)) struct cost measure(int (*step)(struct trial *), struct trial *trial,
						  unsigned int batch)
{
	double amounts[ROUNDS], writes[ROUNDS];
	bool lab = in_lab();

	for (int round = 0; round < ROUNDS; round += round_counts(trial)) {
		struct reading before = read_meter(lab), after;

		for (unsigned int i = 0; i < batch; i++)
			must(step(trial), trial->tool->name);
		after = read_meter(lab);
		amounts[round] = (double)(after.amount - before.amount) / batch;
		writes[round] = (double)(after.writes - before.writes) / batch;
	}
	return (struct cost){ median(amounts), median(writes) };
}

static struct trial begin(const struct tool *tool, struct request request)
{
	struct trial trial = { .tool = tool, .request = request, .set = tool->open(&request) };

	must(tool->start(trial.set), tool->name);
	return trial;
}

/* A set that counted nothing would have been cheap for the wrong reason. */
static void end(struct trial *trial)
{
	const struct tool *tool = trial->tool;

	must(tool->read_by_system_call(trial->set, trial->values), tool->name);
	if (tool != &no_tool && !trial->values[0])
		errx(EXIT_BROKEN, "%s counted nothing", tool->name);
	tool->close(trial->set);
}

static struct cost while_counting(const struct tool *tool, struct request request,
				  int (*step)(struct trial *), unsigned int batch)
{
	struct trial trial = begin(tool, request);
	struct cost cost = measure(step, &trial, batch);

	end(&trial);
	return cost;
}

static struct request plain(unsigned int nr_events)
{
	return (struct request){ .nr_events = nr_events };
}

static struct request inherited(unsigned int nr_events)
{
	return (struct request){ .nr_events = nr_events, .inherit = true };
}

static int user_read_step(struct trial *trial)
{
	return trial->tool->read_in_user_space(trial->set, trial->values);
}

struct cost read_in_user_space(const struct tool *tool, unsigned int nr_events)
{
	return while_counting(tool, plain(nr_events), user_read_step, SHORT_BATCH);
}

static int system_read_step(struct trial *trial)
{
	return trial->tool->read_by_system_call(trial->set, trial->values);
}

struct cost read_by_system_call(const struct tool *tool, unsigned int nr_events)
{
	return while_counting(tool, plain(nr_events), system_read_step, SHORT_BATCH);
}

static int stop_start_step(struct trial *trial)
{
	return trial->tool->stop(trial->set) ?: trial->tool->start(trial->set);
}

struct cost start_and_stop(const struct tool *tool, unsigned int nr_events)
{
	return while_counting(tool, plain(nr_events), stop_start_step, SHORT_BATCH);
}

static int system_call_step(struct trial *trial __attribute__((unused)))
{
	getppid();
	return 0;
}

struct cost kernel_exit(const struct tool *tool, unsigned int nr_events)
{
	return while_counting(tool, plain(nr_events), system_call_step, SHORT_BATCH);
}

static int period_step(struct trial *trial)
{
	spin(trial->request.period);
	return 0;
}

struct cost one_sample(const struct tool *tool, unsigned int period)
{
	struct request request = { .nr_events = 1, .period = period };

	return while_counting(tool, request, period_step, 1);
}

/* Forks a child that dies with this program. Returns 0 in the child. */
static pid_t fork_helper(void)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_BROKEN, "fork");
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

/* Waits for the helper to stop itself. */
static pid_t parked(pid_t child)
{
	siginfo_t info;

	if (waitid(P_PID, child, &info, WSTOPPED | WEXITED) || info.si_code != CLD_STOPPED)
		errx(EXIT_BROKEN, "a helper process failed");
	return child;
}

static void dismiss(pid_t child)
{
	kill(child, SIGKILL);
	reap(child);
}

/* A process that, once continued, hands the CPU straight back. */
static pid_t start_partner(void)
{
	pid_t child = fork_helper();

	if (child)
		return parked(child);
	raise(SIGSTOP);
	for (;;)
		sched_yield();
}

/* A process that keeps a started set while it sleeps. */
static pid_t start_holder(const struct tool *tool, unsigned int nr_events)
{
	pid_t child = fork_helper();

	if (child)
		return parked(child);
	begin(tool, plain(nr_events));
	for (;;)
		raise(SIGSTOP);
}

static void set_policy(pid_t pid, int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	if (sched_setscheduler(pid, policy, &param))
		err(EXIT_BROKEN, "sched_setscheduler (run this as root)");
}

static int yield_step(struct trial *trial __attribute__((unused)))
{
	return sched_yield();
}

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

/* Between two SCHED_FIFO threads every yield switches, and always by the same path. */
static struct cost switch_out_and_in(struct trial *trial, pid_t partner)
{
	long switches = switches_so_far();
	struct cost cost;

	set_policy(0, SCHED_FIFO);
	set_policy(partner, SCHED_FIFO);
	kill(partner, SIGCONT);
	cost = measure(yield_step, trial, SHORT_BATCH);
	dismiss(partner);
	set_policy(0, SCHED_OTHER);
	if (switches_so_far() - switches < ROUNDS * SHORT_BATCH)
		errx(EXIT_BROKEN, "a yield did not switch");
	return cost;
}

struct cost own_switch(const struct tool *tool, unsigned int nr_events)
{
	pid_t partner = start_partner();
	struct trial trial = begin(tool, plain(nr_events));
	struct cost cost = switch_out_and_in(&trial, partner);

	end(&trial);
	return cost;
}

struct cost others_switch(const struct tool *tool, unsigned int nr_events)
{
	pid_t holder = start_holder(tool, nr_events);
	struct trial trial = { .tool = tool };
	struct cost both = switch_out_and_in(&trial, start_partner());

	dismiss(holder);
	return (struct cost){ both.amount / 2, both.writes / 2 };
}

static int open_close_step(struct trial *trial)
{
	trial->tool->close(trial->tool->open(&trial->request));
	return 0;
}

struct cost open_and_close(const struct tool *tool, unsigned int other_sets)
{
	pid_t holder = other_sets ? start_holder(tool, BENCH_EVENTS) : 0;
	struct trial trial = { .tool = tool, .request = plain(BENCH_EVENTS) };
	struct cost cost = measure(open_close_step, &trial, 1);

	if (holder)
		dismiss(holder);
	return cost;
}

static int fork_step(struct trial *trial __attribute__((unused)))
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_BROKEN, "fork");
	if (!child)
		_exit(0);
	return reap(child);
}

/*
 * As under "stat", the process that forks has inherited the events but has no handle on them. A
 * batch spans several ticks, so that it pays its share of the freeing that RCU defers.
 */
struct cost fork_and_exit(const struct tool *tool, unsigned int nr_events)
{
	struct cost *cost = shared_memory(sizeof(*cost));
	struct trial trial = begin(tool, inherited(nr_events));
	pid_t child = fork_helper();

	if (!child) {
		tool->close(trial.set);
		*cost = measure(fork_step, &trial, 32);
		_exit(0);
	}
	if (reap(child))
		exit(EXIT_BROKEN);
	end(&trial);
	return *cost;
}

struct crowd {
	unsigned int size;
	pthread_t *threads;
	pthread_barrier_t barrier;
};

static void *stand_by(void *barrier)
{
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return NULL;
}

/* Returns when every thread has run and gone to sleep. */
static void gather(struct crowd *crowd, unsigned int size)
{
	pthread_attr_t attr;

	crowd->size = size;
	crowd->threads = calloc(size, sizeof(*crowd->threads));
	if (!crowd->threads)
		err(EXIT_BROKEN, "calloc");
	pthread_barrier_init(&crowd->barrier, NULL, size + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK_BYTES);
	pthread_attr_setguardsize(&attr, 0);
	for (unsigned int i = 0; i < size; i++)
		must(pthread_create(&crowd->threads[i], &attr, stand_by, &crowd->barrier),
		     "pthread_create");
	pthread_attr_destroy(&attr);
	pthread_barrier_wait(&crowd->barrier);
	sleep_ms(SETTLE_MS);
}

static void disperse(struct crowd *crowd)
{
	pthread_barrier_wait(&crowd->barrier);
	for (unsigned int i = 0; i < crowd->size; i++)
		pthread_join(crowd->threads[i], NULL);
	pthread_barrier_destroy(&crowd->barrier);
	free(crowd->threads);
}

struct cost crowded_switch(const struct tool *tool, unsigned int nr_threads)
{
	pid_t partner = start_partner();
	struct trial trial = begin(tool, inherited(BENCH_EVENTS));
	struct crowd crowd;
	struct cost cost;

	gather(&crowd, nr_threads - 1);
	cost = switch_out_and_in(&trial, partner);
	disperse(&crowd);
	end(&trial);
	return cost;
}

/* Live slab objects, per-CPU memory and vmalloc. Whole slabs would hide reused space. */
static double kernel_bytes(void)
{
	FILE *slabs = fopen("/proc/slabinfo", "r"), *memory = fopen("/proc/meminfo", "r");
	double bytes = 0, number, size;
	char line[256];

	if (!slabs || !memory)
		err(EXIT_BROKEN, "/proc/slabinfo or /proc/meminfo");
	while (fgets(line, sizeof(line), slabs)) {
		if (sscanf(line, "%*s %lf %*f %lf", &number, &size) == 2)
			bytes += number * size;
	}
	while (fgets(line, sizeof(line), memory)) {
		if (sscanf(line, "Percpu: %lf", &number) == 1 ||
		    sscanf(line, "VmallocUsed: %lf", &number) == 1)
			bytes += number * 1024;
	}
	fclose(slabs);
	fclose(memory);
	return bytes;
}

struct cost thread_memory(const struct tool *tool, unsigned int nr_threads)
{
	struct trial trial = begin(tool, inherited(BENCH_EVENTS));
	struct cost cost = { 0 };
	struct crowd crowd;
	double before;

	sleep_ms(SETTLE_MS);
	before = kernel_bytes();
	gather(&crowd, nr_threads);
	cost.amount = (kernel_bytes() - before) / nr_threads;
	disperse(&crowd);
	end(&trial);
	return cost;
}
