# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Running the tool once for each allocation or descriptor that it makes, with that one failing.
# The caller sources tap.sh, sets $workloads, and works in a scratch directory.
#
# Calls that have the same call stack as an earlier one, in this run of the tool or an earlier one,
# are left out, unless SHORTAGE_EVERY_CALL is set.

# A caller may redefine these two. The first comes before each run.
shortage_prepare() {
	:
}

# This prints the outcome of a run that succeeded, less what differs between runs.
shortage_outcome() {
	cat out err
}

# shortage_run KIND N ARGUMENT...: the Nth call of that kind fails. Output goes to out and err.
shortage_run() {
	shortage_kind=$1 shortage_at=$2
	shift 2
	shortage_prepare
	# shellcheck disable=SC2154 # the caller sets it
	LD_PRELOAD=$workloads/libshortage.so SHORTAGE=$shortage_kind SHORTAGE_AT=$shortage_at \
		SHORTAGE_LIST=calls barepmu "$@" >out 2>err
}

# The tool itself must have said what ran out. doctor does so among its findings.
shortage_is_named() {
	grep -qiE '(barepmu:|^warning|^failed|^skipped) .*(memory|open files)' err out
}

# Prints the numbers of those calls in the list that are to fail.
shortage_choose() {
	[ -z "${SHORTAGE_EVERY_CALL-}" ] || { cut -d ' ' -f 1 calls && return; }
	touch stacks
	awk 'FILENAME == "stacks" { seen[$2]; next } !($2 in seen) { seen[$2]; print $1 }' stacks calls
	cat calls >>stacks
}

# each_fails KIND ARGUMENT...: every run gives the usual outcome, or names the true cause.
each_fails() {
	each_kind=$1 each_faults='' each_tried=0
	shift
	rm -f calls
	shortage_run "$each_kind" 0 "$@"
	each_status=$?
	each_outcome=$(shortage_outcome)
	[ "$each_status" = 0 ] && [ -s calls ] && ! shortage_is_named ||
		each_faults="with nothing failing: status $each_status: $(cat err)"

	for each_at in $(shortage_choose); do
		each_tried=$((each_tried + 1))
		shortage_run "$each_kind" "$each_at" "$@"
		each_status=$?
		[ $each_status = 0 ] && [ "$(shortage_outcome)" = "$each_outcome" ] && continue
		[ $each_status -le 1 ] && shortage_is_named && continue
		each_faults="$each_faults
call $each_at: status $each_status: $(tail -n 1 err)"
	done
	echo "# $each_tried calls failed in turn"
	tap_equal "barepmu $* runs short of $each_kind" '' "$each_faults"
}
