#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each check provokes a message, and then does what the message advises, which must work.
# The test needs the lab's users, and util-linux's setpriv copied into the guest.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

if ! in_lab; then
	tap_skip "remedies" "changes users, CPUs and sysctls: needs the emulator's guest"
	tap_done
fi

hotspots=$(dirname "$0")/../workloads/hotspots
record='barepmu record -q -o /dev/null'

# advises NAME WORDS COMMAND...: the command fails with these words, and $said gets its message.
advises() {
	name=$1 words=$2
	shift 2
	said=$("$@" 2>&1) && said="it succeeded"
	tap_contains "$name" "$words" "$said"
}

# as_member CAPABILITY COMMAND...: the capability is as a message names it, or empty for none.
# shellcheck disable=SC2317 # it is called by name
as_member() {
	grant=-all$(echo "$1" | tr '[:upper:]' '[:lower:]' | sed 's/^cap_/,+/')
	shift
	/lab/setpriv --reuid member --regid barepmu --clear-groups --inh-caps "$grant" \
		--ambient-caps "$grant" "$@"
}

# needs NAME CAPABILITY COMMAND...
needs() {
	what=$1 capability=$2
	shift 2
	advises "$what needs $capability" "with $capability" as_member '' "$@"
	tap_check '  and works with it' as_member "$(echo "$said" | grep -o 'CAP_[A-Z_]*')" "$@"
}

# shellcheck disable=SC2086 # $record is several words
common_remedies() {
	needs 'a large ring' CAP_IPC_LOCK $record -m 16384 true
	needs 'kernel mode' CAP_PERFMON barepmu stat -e instructions:k true
	needs 'a CPU' CAP_PERFMON barepmu stat -a -e instructions:u true
	needs "another user's process" CAP_PERFMON barepmu stat -p 1 -e instructions:u true
	advises 'root without the capability is not sent to sudo' 'CAP_PERFMON, which root lacks' \
		/lab/setpriv --bounding-set -all barepmu stat -e instructions:k true
	advises 'nor is root of a user namespace' 'outside this user namespace' \
		unshare -r barepmu stat -e instructions:k true

	advises 'too large a ring gets the limit' 'up to 16384' $record -m 32768 true
	advises 'too short a period gets the limit' 'use a period of' $record -c 1 true
	tap_check '  which is accepted' $record -e branch-misses:u \
		-c "$(echo "$said" | sed -n 's/.*a period of \([0-9]*\).*/\1/p')" true
	advises 'too high a rate gets the limit' 'or less' $record -F 9999999 true
	tap_check '  which is accepted' $record -e branch-misses:u \
		-F "$(echo "$said" | sed -n 's/.*use \([0-9]*\) or less.*/\1/p')" true

	many=$(yes branches:u | head -n 12 | xargs | tr ' ' ,)
	advises 'too large a group' 'out of braces' barepmu stat --passes -e "{$many}" true
	tap_check '  fits without them' barepmu stat --passes -e "$many" true

	advises 'a ring too small for the stack' 'use 8 pages' $record --call-graph dwarf -m 4 true
	tap_check '  works with so many' $record --call-graph dwarf -m 8 true
}

machine_remedies() {
	sysctl -qw kernel.nmi_watchdog=1
	advises 'the watchdog' 'sysctl kernel.nmi_watchdog=0' barepmu stat -e cycles true
	sysctl -qw kernel.nmi_watchdog=0
	tap_check '  is out of the way then' barepmu stat -e cycles true

	online=/sys/devices/system/cpu/cpu1/online
	echo 0 >$online
	advises 'an offline CPU' "echo 1 | sudo tee $online" barepmu stat -C 1 -e cycles true
	echo 1 >$online
	tap_check '  can be counted then' barepmu stat -C 1 -e cycles true
}

event_remedies() {
	advises 'an event that needs the PMU alone' 'a group of its own' \
		barepmu stat -e '{INST_RETIRED:PREC_DIST,cycles}' true
	tap_equal '  is not sent to passes, which keep a group together' '' \
		"$(echo "$said" | grep -e --passes)"
	tap_check '  and works in one' barepmu stat -e '{INST_RETIRED:PREC_DIST},cycles' true

	advises 'an event without its extra register' offcore_rsp= barepmu stat -e r1b7 true
	offcore=cpu/event=0xb7,umask=1,offcore_rsp=0x1000
	tap_check '  works with it' barepmu stat -e "${offcore}1/" true
	three=${offcore}1/,${offcore}2/,${offcore}4/
	advises 'three values for two registers' 'out of braces' barepmu stat -e "{$three}" true
	tap_check '  fit in passes' barepmu stat --passes -e "$three" true
}

# shellcheck disable=SC2086
lockdown_remedies() {
	echo confidentiality >/sys/kernel/security/lockdown
	advises lockdown 'such as cycles:u' $record -e cycles:upp true
	tap_check '  allows that' $record -e cycles:u true
}

sibling_remedies() {
	advises 'an event that needs its core' 'taskset -c 0 barepmu ...), or use --no-inherit' \
		barepmu stat -e INST_RETIRED:PREC_DIST true
	tap_check '  works on one CPU' taskset -c 0 barepmu stat -e INST_RETIRED:PREC_DIST true
	tap_check '  and without children' barepmu stat --no-inherit -e INST_RETIRED:PREC_DIST true
}

node_remedies() {
	advises 'an event of the node' 'barepmu stat -C 0' barepmu stat -a -e r1e0 true
	tap_check '  works on one CPU' barepmu stat -C 0 -e r1e0 true
}

# shellcheck disable=SC2086
pebs_remedies() {
	needs PEBS CAP_PERFMON $record -e cycles:upp true
	advises 'PEBS on a CPU' 'sample a command or a process, or leave out :p' \
		$record -a -e cycles:pp true
	tap_check '  works without :p' $record -a -e cycles true
	advises 'an event that PEBS lacks is not sent to a thread' 'on this CPU' \
		$record -a -e cache-misses:pp true
	advises 'load latency is not told to leave out :p' 'always needs PEBS' \
		$record -a -e mem-loads:pp true
	tap_check '  and works on a command' $record -e mem-loads:pp true
	advises 'too much precision' 'use :pp' $record -e branches:ppp true
	tap_check '  works with less' $record -e branches:pp true
}

# shellcheck disable=SC2086
ibs_remedies() {
	needs IBS CAP_PERFMON $record -e ibs_op:u true
	advises 'IBS that is in use' 'one IBS sampler' $record -e ibs_op $record -e ibs_op true

	advises 'IBS in stat' 'barepmu record -c PERIOD' barepmu stat -e ibs_op true
	tap_check '  works in record' $record -e ibs_op -c 100000 true

	limit=kernel.perf_event_max_sample_rate
	usual=$(sysctl -n $limit)
	sysctl -qw $limit=1
	said=$($record -e ibs_op -c 100000 "$hotspots" split 2>&1)
	tap_contains 'throttled IBS names its limit' "sysctl $limit=" "$said"
	sysctl -qw $limit=100000
	tap_equal '  and raising that ends it' '' \
		"$($record -e ibs_op -c 100000 "$hotspots" split 2>&1)"
	sysctl -qw "$limit=$usual"
}

case ${1-$BAREPMU_LAB_CPU} in
sandybridge)
	common_remedies
	machine_remedies
	event_remedies
	pebs_remedies
	# Lockdown comes last, since it cannot be undone.
	lockdown_remedies
	;;
siblings) sibling_remedies ;;
barcelona) node_remedies ;;
zen2) ibs_remedies ;;
*) tap_skip 'remedies' 'needs the model sandybridge, zen2 or barcelona' ;;
esac
tap_done
