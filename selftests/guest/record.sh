#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# barepmu record and barepmu report, as a user runs them.
here=$(dirname "$(realpath "$0")")
# shellcheck source=../lib/tap.sh
. "$here/../lib/tap.sh"

workloads=${BAREPMU_WORKLOADS:-$here/../workloads}
hotspots=$workloads/hotspots
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
cd "$directory" || exit

record() {
	barepmu record -e instructions:u -c 100003 "$@"
}

# samples SYMBOL [FILE]
samples() {
	barepmu report --sort symbol "${2:-perf.data}" 2>/dev/null |
		awk -v name="$1" '$3 == name { n += $2 } END { print n + 0 }'
}

# The larger function's share of the two, in hundredths of a point.
# The kernel's symbols are not needed, and are slow to read in the lab.
share() {
	barepmu report --kallsyms /dev/null --sort symbol 2>/dev/null | awk '{ share[$3] = $1 + 0 } END {
		printf "%d\n", 10000 / (1 + share["one_quarter"] / share["three_quarters"]) }'
}

# between NAME LEAST MOST SEEN
between() {
	tap_check "$1" test "$4" -ge "$2" -a "$4" -le "$3"
}

# refused NAME STATUS WORDS ARGUMENT...: nothing runs, and perf.data stays as it is.
refused() {
	name=$1 expected=$2 words=$3
	shift 3
	rm -f perf.data* ran
	echo earlier >perf.data
	message=$(barepmu record "$@" 2>&1)
	tap_equal "$name: status and files" "$expected perf.data earlier" \
		"$? $(find . -name 'perf.data*' -o -name ran | cut -c3- | xargs) $(cat perf.data)"
	tap_contains "$name: message" "$words" "$message"
}

has_samples() {
	[ "$(samples three_quarters "$1")" -gt 0 ]
}

message=$(record -g -- "$hotspots" split 2>&1)
tap_equal 'a command is recorded' 0 $?
tap_contains 'the summary names the file' 'samples to perf.data' "$message"
between 'three quarters of the samples' 299 301 "$(samples three_quarters)"
between 'one quarter of the samples' 99 101 "$(samples one_quarter)"
tap_contains 'stacks are folded' ';main;split;three_quarters ' "$(barepmu report --folded)"

cp perf.data earlier.data
barepmu record -q -- "$hotspots" split 2>/dev/null
between 'the default event and rate give 75%' 7300 7700 "$(share)"
tap_check 'the earlier file is kept' cmp earlier.data perf.data.old

record -q -e branches:u -o two.data -- "$hotspots" split
between 'two events are sampled' 448 452 "$(samples three_quarters two.data)"

record -q -o late.data -- "$hotspots" late "$workloads/libhotspot.so"
between 'a library loaded late has symbols' 299 301 "$(samples in_late_library late.data)"

record -q -o children.data -- "$hotspots" children
between 'short-lived children have symbols' 180 200 "$(samples short_lived children.data)"
record -q --no-inherit -o alone.data -- "$hotspots" children
tap_equal '--no-inherit leaves them out' 0 "$(samples short_lived alone.data)"

output=$(echo in | record -q -o status.data -- sh -c 'cat; echo err >&2; exit 7' 2>&1)
tap_equal 'streams and status pass through' '7 in err' "$? $(echo "$output" | xargs)"

"$hotspots" forever running &
target=$!
tap_wait 'the workload to start' test -e running
# Not through the function, here and below: the signal has to reach the tool itself.
barepmu record -q -e instructions:u -c 100003 -p $target -o attached.data &
recorder=$!
tap_wait 'samples in the file' has_samples attached.data
kill -INT $recorder
tap_reap 'the recorder' $recorder
tap_equal 'Ctrl-C ends the recording of a process, which runs on' '0 0' "$? $(kill -0 $target; echo $?)"
tap_contains 'the process has its name and symbols' 'hotspots;three_quarters ' \
	"$(barepmu report --folded attached.data)"

barepmu record -q -e instructions:u -c 100003 -t $target -o killed.data &
recorder=$!
tap_wait 'samples in the file' has_samples killed.data
kill -KILL $recorder
tap_reap 'the recorder' $recorder
tap_check 'a killed recording of a thread opens' has_samples killed.data
kill $target
wait $target 2>/dev/null

barepmu record -q -e instructions:u -c 100003 -o ended.data -- "$hotspots" forever running &
recorder=$!
tap_wait 'samples in the file' has_samples ended.data
kill -TERM $recorder
tap_reap 'the recorder' $recorder
tap_equal 'a signal ends the command, and the file opens' '143 0' \
	"$? $(has_samples ended.data; echo $?)"

# The recorder stands still while the command fills the ring.
# shellcheck disable=SC2016
message=$(record -m 1 -o lost.data -- \
	sh -c 'kill -STOP $PPID; "$0" split; kill -CONT $PPID' "$hotspots" 2>&1)
tap_contains 'record tells of lost records' 'records were lost' "$message"
tap_contains 'so does report' 'records were lost' "$(barepmu report lost.data 2>&1)"

if [ "$(id -u)" = 0 ]; then
	record -q -a -o all.data -- "$hotspots" split
	between 'every CPU is sampled' 297 303 "$(samples three_quarters all.data)"
	record -q -C 0 -o here.data -- taskset 1 "$hotspots" split
	between 'one CPU is sampled' 297 303 "$(samples three_quarters here.data)"
	barepmu record -q -g -e instructions:k -c 100003 -o kernel.data -- \
		dd if=/dev/zero of=/dev/null bs=1 count=10000 2>/dev/null
	tap_contains 'kernel stacks have symbols' ';vfs_read' "$(barepmu report --folded kernel.data)"
else
	tap_skip 'every CPU, and the kernel' 'needs root'
fi

if in_lab; then
	chmod 777 .
	su member -c "barepmu record -q -e instructions -c 100003 -o member.data -- '$hotspots' split"
	between 'a member of the group records user mode' 299 301 "$(samples three_quarters member.data)"
else
	tap_skip 'a member of the group' "needs the lab's users"
fi

if may_disrupt && mkdir small && mount -t tmpfs -o size=16k none small; then
	# shellcheck disable=SC2016
	message=$(record -o small/full.data -- sh -c '"$0" split && touch finished' "$hotspots" 2>&1)
	tap_equal 'a full disk is a failure, and the command finishes' '1 finished' "$? $(ls finished)"
	tap_contains 'the full disk is named' 'No space left on device' "$message"
	tap_check 'the file on it opens' has_samples small/full.data
	umount small
else
	tap_skip 'a full disk' 'mounts a file system: run as root with BAREPMU_TEST_DISRUPT=1'
fi

refused 'a missing command' 127 'not found' -- no-such-command
refused 'too small a period' 1 'least' -c 1 -- touch ran
refused 'too high a rate' 1 '100000' -F 100001 -- touch ran
refused 'a period and a rate' 2 'not both' -c 100003 -F 100 -- touch ran
refused 'an unknown event' 1 'cycles' -e cylces -- touch ran
refused 'a software event' 1 'software event' -e page-faults -- touch ran
refused 'LBR call chains' 2 'frame pointers' --call-graph lbr -- touch ran
refused 'too much stack' 2 65528 --call-graph dwarf,65529 -- touch ran
refused 'too small a ring for the stack' 1 'use 8 pages' --call-graph dwarf -m 4 -- touch ran
refused 'an unknown register' 2 "'xmm0' is not a register" --user-regs=ax,xmm0 -- touch ran
refused 'too large a ring' 1 'pages' -m 512G -- touch ran
refused 'an unwritable file' 1 'absent/perf.data' -o absent/perf.data -- touch ran
refused 'a full device' 1 'No space left' -o /dev/full -- touch ran
refused 'a dead process' 1 'no process' -p $target -- touch ran

tap_done
