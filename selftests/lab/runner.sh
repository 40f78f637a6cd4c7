#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tools/lab/run passes everything through untouched, and fails when it should.
# shellcheck disable=SC2016 # the guest expands them
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

flock build/lock make -s build/selftests/emulator/violations || exit
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

lab() {
	tools/lab/run "$@" >"$tmp/stdout" 2>"$tmp/stderr"
	outcome="status $?: $(tr -d '\0' <"$tmp/stderr")"
}

words=('' 'a b' '"' "'" '$HOME' '*' $'two\nlines' --cpu -- $'\xff')
printf '%s\0' "${words[@]}" >"$tmp/words"
cp build/bin/barepmu "$tmp/a, file"
lab --out "$tmp/out" --copy "$tmp/a, file" -- sh -c '
	cat "a, file"
	printf "%s\0" "$@" >/out/words
	stat -c "%a %U %G" /dev/barepmu >/out/device
	su member -c ": <>/dev/barepmu" && ! su outsider -c ": <>/dev/barepmu" 2>/dev/null &&
		echo only members >/out/access
	cat /proc/sys/kernel/nmi_watchdog /sys/devices/system/cpu/vulnerabilities/meltdown >/out/state
	"./a, file" --version >/out/version
	sleep 1000 &
	printf "one\r\ntwo" >&2
	exit 42' sh "${words[@]}"
tap_equal "the status and the error stream are the command's" $'status 42: one\r\ntwo' "$outcome"
tap_check 'binary output is unchanged' cmp "$tmp/a, file" "$tmp/stdout"
tap_check 'arguments are unchanged' cmp "$tmp/words" "$tmp/out/words"
tap_contains 'a copied program has its libraries' "$(<VERSION)" "$(cat "$tmp/out/version")"
tap_equal 'the device belongs to the group' '660 root barepmu' "$(cat "$tmp/out/device")"
tap_equal 'one user can open it, and one cannot' 'only members' "$(cat "$tmp/out/access")"
tap_equal 'the watchdog is off and page-table isolation on' $'0\nMitigation: PTI' \
	"$(cat "$tmp/out/state")"

lab --stock --smp 1 -- sh -c 'echo "<4>WARNING: CPU: 0 PID: 1 at made/up.c:1" >/dev/kmsg'
tap_contains 'a kernel warning fails the run' 'status 125: ' "$outcome"
tap_contains 'the warning is shown' made/up.c "$outcome"

lab --stock --smp 1 -- sh -c 'echo c >/proc/sysrq-trigger'
tap_contains 'a crash fails the run' 'status 125: ' "$outcome"
tap_contains 'the crash is shown' 'Kernel panic' "$outcome"

lab --stock --threads 2 --module msr --copy build/selftests/emulator/violations -- violations
tap_contains 'a violation fails the run' 'status 125: ' "$outcome"
tap_contains 'the violation is shown' 'cpu 0: wrong-counter' "$outcome"

lab --stock --smp 1 --expect-violation -- absent
tap_contains 'a missing command is named' 'cannot run absent' "$outcome"
tap_contains 'so is a missing violation' 'none was logged' "$outcome"

lab --stock --timeout 1 -- sleep 1000
tap_contains 'a time-out fails the run' 'status 124: ' "$outcome"

for bad in '--cpu z80' '--kernel 2.6' '--smp 0' '--copy absent' '--fault gremlin'; do
	# shellcheck disable=SC2086 # an option and its value
	lab $bad -- true
	tap_check "$bad is refused by name" grep "^status 125: .*'${bad#* }'" <<<"$outcome"
done
tap_done
