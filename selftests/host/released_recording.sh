#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A recording that release 0.1.0 made gives the reports that the release gave.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

release=selftests/releases/0.1.0
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

# This gives the path, the addresses and the build id that the recorded program had.
mkdir "$root/lab"
tap_check 'the recorded program is built again' gcc -static -nostdlib -Wl,-Ttext=0x401000 \
	-Wl,--build-id=0x0101010101010101010101010101010101010101 -o "$root/lab/recorded" \
	$release/recorded.S

report() {
	build/bin/barepmu report --symfs "$root" "$@" $release/perf.data 2>&1
}

tap_check 'the table is the same' diff $release/report.txt <(report)
tap_check 'so are the call stacks' diff $release/folded.txt <(report --folded -e instructions)
tap_done
