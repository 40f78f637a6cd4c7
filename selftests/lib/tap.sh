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
