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

	output=$(tools/lab/kbuild "$kernel" "$module" -s VERSION=5 PATCHLEVEL=4 modules 2>&1)
	tap_contains "$kernel: headers that are too old are refused" \
		'barepmu needs Linux 5.10 or later, and these headers are for 5.4' "$(head -n 1 <<<"$output")"

	# An argument too many stands for a change in the kernel that the probe does not know. It has
	# to stop the build even though the module would compile with the old form of the interface.
	sed -i 's/vm_flags_set(vma, VM_IO/&, 0/; s/trace_sched_process_exit(task/&, 0, 0/' \
		"$module"/kmod/compat/*.c
	probes=(exit_group_dead)
	! grep -q VM_FLAGS_SET "$module/probes.h" || probes+=(vm_flags_set)
	output=$(tools/lab/kbuild "$kernel" "$module" -sk kmod/main.o 2>&1)
	tap_check "$kernel: a probe that fails for another reason stops the build" test $? != 0
	for probe in "${probes[@]}"; do
		tap_contains "$kernel: $probe is named" "neither half of kmod/compat/$probe.c" "$output"
	done
	cp kmod/compat/*.c "$module/kmod/compat"

	# The first option selects the second.
	printf '#undef CONFIG_%s\n' PARAVIRT_XXL ARCH_HAS_LAZY_MMU_MODE >"$module/native.h"
	output=$(tools/lab/kbuild "$kernel" "$module" -s "KCPPFLAGS=-include $PWD/$module/native.h" \
		kmod/rdpmc.o 2>&1 && nm -u "$module/kmod/rdpmc.o")
	tap_equal "$kernel: without CONFIG_PARAVIRT_XXL, writing CR4 needs no private function" 0 \
		"$?$(grep -E 'error|write_cr4' <<<"$output")"
done
tap_done
