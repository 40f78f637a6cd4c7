#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A test that waits in vain fails and says what it waited for, and a slow test is left alone.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

supervise=build/selftests/lib/supervise stalls=build/selftests/host/waiting/stalls
flock build/lock make -s $supervise $stalls || exit
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# start NAME COMMAND...: runs the command in the background, since all that it does is wait.
start() {
	{ BAREPMU_TEST_PATIENCE=3 $supervise "${@:2}" 2>&1 || echo "status $?"; } >"$tmp/$1" &
}

start polls $stalls -t polls_in_vain
start child $stalls -t spins_until_a_child_that_polls_in_vain_is_done
start reaps $stalls -t reaps_a_sleeper_while_another_child_works -t counts_slowly
start slow $stalls -t counts_slowly -t reaps_a_slow_child
start sleeps sleep 1000
start recovers sh -c 'sleep 1000; echo next test'
start shell sh -c '. selftests/lib/tap.sh
	tap_wait "a file" test -e /absent
	sleep 1000 &
	tap_reap "a sleeper" $!
	tap_done'
wait

# says NAME TEST PART
says() {
	tap_contains "$2" "$3" "$(<"$tmp/$1")"
}

says polls 'a loop names its condition' 'waited in vain while !ready'
says polls 'and fails its test' 'not ok 1 global.polls_in_vain'
says child "a child's wait names its goal" 'waited in vain for ready to reach 1'
says child 'and ends the whole test' 'not ok 1 '
says reaps 'a wait for a child that sleeps is described' 'waits for process'
says reaps 'and fails its test' 'not ok 1 '
says reaps 'and the next test runs' $'\nok 2 '
says slow 'slow tests pass' '# PASSED: 2 / 2'
tap_equal 'and are not disturbed' '' "$(grep 'in vain\|^status' "$tmp/slow")"
says sleeps 'a program with no child is ended itself' 'status 137'
says recovers 'a script goes on, but cannot pass' $'next test\nstatus 1'
says shell "a script's loop names what it waited for" 'not ok 1 waited in vain for a file'
says shell 'so does its wait for a child' 'not ok 2 waited in vain for a sleeper to end'
tap_done
