#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: kernels.sh KERNEL...
# The module builds from clean, with no warning, on each of the lab's kernels that is named.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

# Inside the tree, which is all that the chroot of the newest kernel sees.
mkdir -p build
dir=$(mktemp -d build/kernels.XXXXXX) || exit
trap 'rm -rf "$dir"' EXIT
options='X86_64 PREEMPT_NOTIFIERS USER_RETURN_NOTIFIER TRACEPOINTS SMP PERF_EVENTS'

for kernel; do
	tools/lab/kernel "$kernel" >/dev/null || exit
	module=$dir/$kernel
	mkdir "$module"
	cp -r Kbuild VERSION kmod rules uapi "$module"

	output=$(tools/lab/kbuild "$kernel" "$module" -s W=1 modules 2>&1)
	tap_equal "$kernel: it builds, and W=1 has nothing to say" 0 "$?$output"
	imports=$(nm -u "$module/barepmu.ko" && /sbin/modinfo "$module/barepmu.ko")
	tap_equal "$kernel: it looks up no symbol and imports no namespace" 0 \
		"$?$(grep -E 'kallsyms|kprobe|symbol_get|^import_ns' <<<"$imports")"

	# This comes after the kernel's own configuration, and before the module's sources.
	# shellcheck disable=SC2086 # one line for each
	printf '#undef CONFIG_%s\n' $options >"$module/lacking.h"
	output=$(tools/lab/kbuild "$kernel" "$module" -s "KCPPFLAGS=-include $PWD/$module/lacking.h" \
		kmod/main.o 2>&1)
	tap_check "$kernel: without the options that it needs, the build fails" test $? != 0
	for option in $options; do
		tap_contains "$kernel: $option is named" "error: #error \"barepmu needs CONFIG_$option" \
			"$output"
	done
done
tap_done
