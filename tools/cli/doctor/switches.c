// SPDX-License-Identifier: MIT
/*
 * Counts the known loop while the thread is switched out again and again, and while it migrates.
 *
 * Each round runs the loop and then makes the system calls that disturb the thread. A calm run goes
 * through the same code with one turn in each round, and with arguments that disturb nothing. That
 * gives the cost of everything but the turns, so the disturbed run's counts are known.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

#define LEAST_ROUNDS 32
#define TURNS 25000
#define RIVAL_TURNS 5000

#define EVENTS "instructions:u,branches:u"
/* The rival uses the same counters, and where it can it has the events the other way round. */
#define RIVAL_EVENTS "branches:u,instructions:u"

static const struct {
	const char *name;
	int64_t per_turn;
} events[] = {
	{ "instructions", INSTRUCTIONS_PER_TURN },
	{ "branches", BRANCHES_PER_TURN },
};

/* Each round sends a byte to @send_fd and takes one from @receive_fd, or moves to the next CPU. */
struct disturbance {
	int send_fd, receive_fd;
	const int *cpus;
	size_t nr_cpus;
};

struct run_result {
	struct barepmu_value values[ARRAY_SIZE(events)];
	struct barepmu_read detail;
};

static bool disturb(const struct disturbance *how, size_t round)
{
	char token = 0;

	if (how->cpus)
		return move_to_cpu(how->cpus[round % how->nr_cpus]);
	return send(how->send_fd, &token, 1, MSG_NOSIGNAL) == 1 &&
	       recv(how->receive_fd, &token, 1, 0) == 1;
}

/* Returns -ESRCH if the rival or a CPU has gone. */
static __attribute__((noinline)) int run_rounds(struct barepmu *set, const struct disturbance *how,
						size_t rounds, unsigned long turns,
						struct run_result *run)
{
	int err = barepmu_reset(set) ?: barepmu_start(set);
	bool disturbed = true;

	for (size_t round = 0; round < rounds && disturbed && !err; round++) {
		loop_run(turns);
		disturbed = disturb(how, round);
	}
	run->detail = (struct barepmu_read){ .size = sizeof(run->detail) };
	err = err ?: barepmu_stop(set) ?: barepmu_read_values(set, run->values, &run->detail);
	if (!err && (run->detail.status & BAREPMU_STATUS_INTERFERENCE))
		return -EIO;
	return err ?: disturbed ? 0 : -ESRCH;
}

static void judge(struct doctor *doctor, const char *check, size_t rounds, uint64_t disturbances,
		  const struct run_result *calm, const struct run_result *disturbed)
{
	bool right = true;
	char *counts = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		int64_t seen = (int64_t)disturbed->values[i].count;
		int64_t expected = (int64_t)calm->values[i].count +
				   events[i].per_turn * (int64_t)rounds * (TURNS - 1);
		char *count = cli_format("%" PRId64 " %s for %" PRId64, seen, events[i].name,
					 expected);

		right &= doctor_observe(doctor, check, events[i].name, NO_CPU, seen,
					close_to(expected));
		cli_join(&counts, " and ", count);
		free(count);
	}
	/* A count that is right proves nothing if the thread was left in peace. */
	right &= doctor_observe(doctor, check, check, NO_CPU, (int64_t)disturbances,
				at_least((int64_t)rounds / 2));
	doctor_finding(doctor, check, right ? PASSED : FAILED, right ? NULL : doctor_remedy(doctor),
		       "across %" PRIu64 " %s, a thread counted %s", disturbances, check, counts);
	free(counts);
}

static void compare(struct doctor *doctor, const char *check, const struct disturbance *pretended,
		    const struct disturbance *real)
{
	size_t rounds = real->nr_cpus > LEAST_ROUNDS ? real->nr_cpus : LEAST_ROUNDS;
	struct barepmu *set = doctor_open(doctor, check, EVENTS);
	struct run_result warm_up, calm, disturbed;
	int err;

	if (!set)
		return;
	move_to_cpu(doctor->cpus.ids[0]);
	/* The first call of a library function also runs the dynamic linker. */
	err = run_rounds(set, pretended, 1, 1, &warm_up)	   ?:
		      run_rounds(set, pretended, rounds, 1, &calm) ?:
		      run_rounds(set, real, rounds, TURNS, &disturbed);
	barepmu_close(set);

	if (err == -ESRCH)
		doctor_finding(doctor, check, SKIPPED, NULL, "not tested: %s",
			       real->cpus ? "a CPU went offline" :
					    "a second process could not count beside this one");
	else if (err)
		doctor_call_failed(doctor, check, err);
	else
		judge(doctor, check, rounds,
		      real->cpus ? disturbed.detail.migrations - calm.detail.migrations :
				   disturbed.detail.switches - calm.detail.switches,
		      &calm, &disturbed);
}

/* The rival answers each byte after some work under counters of its own, until the socket ends. */
static void be_rival(const struct doctor *doctor, int fd)
{
	struct barepmu *set = barepmu_open(RIVAL_EVENTS, NULL, NULL);
	char token;

	if (!set || barepmu_start(set) || !move_to_cpu(doctor->cpus.ids[0]))
		return;
	while (recv(fd, &token, 1, 0) == 1) {
		loop_run(RIVAL_TURNS);
		send(fd, &token, 1, MSG_NOSIGNAL);
	}
}

static void switch_with_rival(struct doctor *doctor)
{
	int own[2], shared[2];
	pid_t rival;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, own) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, shared)) {
		cli_check_shortage(errno);
		doctor_finding(doctor, "switches", SKIPPED, NULL, "not tested: no socket: %s",
			       strerror(errno));
		return;
	}
	rival = fork();
	if (!rival) {
		close(shared[0]);
		be_rival(doctor, shared[1]);
		_exit(EXIT_SUCCESS);
	}
	if (rival < 0)
		doctor_finding(doctor, "switches", SKIPPED, NULL, "not tested: cannot fork: %s",
			       strerror(errno));
	close(shared[1]);
	if (rival > 0)
		compare(doctor, "switches",
			&(struct disturbance){ .send_fd = own[0], .receive_fd = own[1] },
			&(struct disturbance){ .send_fd = shared[0], .receive_fd = shared[0] });
	close(shared[0]);
	close(own[0]);
	close(own[1]);
	if (rival > 0)
		waitpid(rival, NULL, 0);
}

void check_switches(struct doctor *doctor)
{
	const struct id_list *cpus = &doctor->cpus;

	switch_with_rival(doctor);
	if (cpus->nr > 1)
		compare(doctor, "migrations",
			&(struct disturbance){ .cpus = cpus->ids, .nr_cpus = 1 },
			&(struct disturbance){ .cpus = cpus->ids, .nr_cpus = cpus->nr });
	else
		doctor_finding(doctor, "migrations", SKIPPED, NULL,
			       "this process may use only one CPU");
}
