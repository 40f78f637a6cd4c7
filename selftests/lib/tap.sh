# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# TAP output for shell tests. Source it, make checks, and end with tap_done.

tap_count=0
tap_failed=0
echo 'TAP version 13'

# tap_pass NAME
tap_pass() {
	tap_count=$((tap_count + 1))
	printf 'ok %d %s\n' "$tap_count" "$1"
}

# tap_fail NAME [DETAIL]...
tap_fail() {
	tap_count=$((tap_count + 1))
	tap_failed=$((tap_failed + 1))
	printf 'not ok %d %s\n' "$tap_count" "$1"
	shift
	[ $# -eq 0 ] || printf '%s\n' "$@" | sed 's/^/# /'
}

# tap_skip NAME REASON
tap_skip() {
	tap_pass "$1 # SKIP $2"
}

# tap_check NAME COMMAND...: passes if the command does, and shows its output if not.
tap_check() {
	tap_name=$1
	shift
	if tap_output=$("$@" 2>&1); then
		tap_pass "$tap_name"
	else
		tap_fail "$tap_name" "failed: $*" "$tap_output"
	fi
}

# tap_equal NAME EXPECTED SEEN
tap_equal() {
	if [ "$2" = "$3" ]; then
		tap_pass "$1"
	else
		tap_fail "$1" "expected: $2" "seen: $3"
	fi
}

# tap_contains NAME PART TEXT
tap_contains() {
	case $3 in
	*"$2"*) tap_pass "$1" ;;
	*) tap_fail "$1" "expected to find: $2" "in: $3" ;;
	esac
}

# tap_wait WHAT COMMAND...: repeats the command until it succeeds. If it has not after a minute,
# this fails a test that says what it waited for, and returns 1. The limit is that of wait.h.
tap_wait() {
	tap_what=$1 tap_patience=60 tap_tries=0 tap_start=$(date +%s)
	shift
	[ "${BAREPMU_LAB_KERNEL-}" != debug ] || tap_patience=180
	tap_patience=${BAREPMU_TEST_PATIENCE:-$tap_patience}
	until "$@"; do
		tap_tries=$((tap_tries + 1))
		# One stall of the machine must not use up the patience.
		if [ $tap_tries -gt 4 ] && [ $(($(date +%s) - tap_start)) -ge "$tap_patience" ]; then
			tap_fail "waited in vain for $tap_what" "still fails after $tap_patience s: $*"
			return 1
		fi
		sleep 0.2
	done
}

tap_has_ended() {
	! kill -0 "$1" 2>/dev/null
}

# tap_reap WHAT PID: as "wait PID", for a child that is due to end. One that does not is killed.
tap_reap() {
	tap_wait "$1 to end" tap_has_ended "$2" || kill -KILL "$2"
	wait "$2" 2>/dev/null
}

in_lab() {
	[ -n "${BAREPMU_LAB_CPU-}" ]
}

may_disrupt() {
	in_lab || [ "${BAREPMU_TEST_DISRUPT-}" = 1 ]
}

# tap_count_is NAME EXPECTED SEEN: equal in the lab, else above by at most 0.1% and 1,000.
tap_count_is() {
	if ! in_lab && [ "$3" -ge "$2" ] && [ "$3" -le $(($2 + $2 / 1000 + 1000)) ]; then
		tap_pass "$1"
	else
		tap_equal "$@"
	fi
}

tap_done() {
	echo "1..$tap_count"
	exit $((tap_failed > 0))
}
