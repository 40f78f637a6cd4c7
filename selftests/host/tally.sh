#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The test driver takes nothing for a pass that is not one.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

# verdicts NAME EXPECTED SCRIPT [JOB-STATUS [PROGRAMS]]
verdicts() {
	printf '#!/bin/sh\n%s\n' "$3" >"$tmp/program"
	chmod +x "$tmp/program"
	tap_equal "$1" "$2" "$(selftests/each 600 "$tmp/program" 2>&1 |
		awk -v status="${4:-0}" -v programs="${5:-1}" -f selftests/tally.awk | cut -f1 | xargs)"
}

verdicts 'each kind of result is counted' 'pass skip fail' \
	'echo 1..3; echo ok 1 a; echo "ok 2 b # SKIP why"; echo not ok 3 c; exit 1'
verdicts 'a crash fails' 'pass fail' 'echo 1..1; echo ok 1; kill -KILL $$'
verdicts 'a bad status fails' 'pass fail' 'echo 1..1; echo ok 1; exit 3'
verdicts 'a missing plan fails' 'pass fail' 'echo ok 1'
verdicts 'stopping early fails' 'pass fail' 'echo 1..2; echo ok 1'
verdicts 'having no tests fails' fail 'echo 1..0'
verdicts 'a skip without a reason fails' fail 'echo 1..1; echo "ok 1 a # SKIP"'
verdicts 'a failed boot fails' 'pass fail' 'echo 1..1; echo ok 1' 125
verdicts 'a program that never ran fails' 'pass fail' 'echo 1..1; echo ok 1' 0 2
tap_done
