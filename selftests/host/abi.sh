#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Today's headers and library still have every layout, constant, prototype and symbol of each
# release. The expected values are worked out from the release's own headers, so there is no list to
# regenerate. "abi.sh --print" shows today's values.
cd "$(dirname "$0")/../.." || exit

include=tools/userlib/include

# The checksum of each release's folder, which must never change.
declare -A checksums=(
	[0.1.0]=c5d6f4dbe6b7e062e274fb7330d72bf1
)

# Every path into the library and the module tells them the caller's size of these structures. Any
# other has a size or a stride that is compiled into programs.
growable='info|event|placement|config|read|thread|threads|options|encoding|entry'

# Turns headers into C that makes the compiler write each value into its assembly output.
questions() {
	awk '
	function ask(label, a, b) {
		printf "asm(\"#abi %s %%p0%s\" :: \"i\"((long long)(%s)), \"i\"((long long)(%s)));\n",
		       label, b == "" ? "" : " %p1", a, b == "" ? 0 : b
	}
	BEGIN { print "#include <barepmu.h>\nvoid questions(void) {" }
	/^struct barepmu_[a-z_]* \{/ { type = $2; ask("struct " type, "sizeof(struct " type ")"); next }
	/^\};/ { type = "" }
	type && /^\t[^\t\/ ]/ {
		rest = $0
		sub(/\/\*.*/, "", rest)
		while (match(rest, /[a-z_0-9]+(\[[^]]*\])?[,;]/)) {
			field = substr(rest, RSTART, RLENGTH)
			rest = substr(rest, RSTART + RLENGTH)
			size = field ~ /\[\]/ ? "0" : ""
			sub(/[[,;].*/, "", field)
			ask(type "." field, "offsetof(struct " type ", " field ")",
			    size == "" ? "sizeof(((struct " type " *)0)->" field ")" : size)
		}
	}
	/^\tBAREPMU_[A-Z0-9_]*( = [^,]*)?,/ { name = $1; sub(/,/, "", name); ask(name, name) }
	/^#define BAREPMU_[A-Z0-9_]* ([0-9(]|_IO)/ { ask($2, $2) }
	END { print "}" }' "$@"
}

# answers INCLUDE [FLAG]: what the headers in INCLUDE say to the questions on standard input.
answers() {
	gcc "${2:--m64}" -I"$1" -S -o - -xc - | sed -n 's/^[[:space:]]*#abi //p'
}

layouts() {
	questions "$1"/linux/barepmu.h "$1"/barepmu.h "$1"/barepmu/*.h | answers "$1"
}

symbols() {
	nm -D --defined-only build/lib/libbarepmu.so | awk '$2 != "A" { print $3 }' | LC_ALL=C sort
}

if [[ ${1-} == --print ]]; then
	echo '# A structure has its size; a field its offset and size; a constant its value.'
	layouts $include
	symbols
	exit
fi

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# broken_layouts RELEASED TODAY: prints each released line that the headers in TODAY break.
broken_layouts() {
	awk -v growable="^barepmu_($growable)\$" '
	FILENAME == ARGV[1] { today[$0]; if ($1 == "struct") size[$2] = $3; next }
	{ released++ }
	$1 == "struct" && $2 ~ growable && size[$2] >= $3 { next }
	!($0 in today)
	END { if (!released) print "the released headers do not compile" }' \
		<(layouts "$2") <(layouts "$1")
}

# broken_prototypes RELEASED TODAY: declares each released function again after today's headers.
broken_prototypes() {
	gcc -I"$1" -fsyntax-only -aux-info "$work/prototypes" -xc "$1/barepmu.h"
	{
		echo '#include <barepmu.h>'
		sed -n 's/^.*\*\/ \(extern .*\(barepmu_[a-z_]*\) (.*\)/typeof(\2) *had_\2; \1/p' \
			"$work/prototypes"
	} | gcc -I"$2" -fsyntax-only -xc - 2>&1
}

checksum() {
	(cd "$1" && find . -type f | LC_ALL=C sort | xargs sha256sum | sha256sum | cut -c -32)
}

tap_equal 'each release has its folder' "$(printf '%s\n' "${!checksums[@]}" | sort)" \
	"$(cd selftests/releases && printf '%s\n' */ | tr -d / | sort)"
for version in "${!checksums[@]}"; do
	release=selftests/releases/$version
	nodes=$(sed 's/.*@/@/; s/$/$/' "$release/symbols.txt" | sort -u)

	tap_equal "the files of $version are as released" "${checksums[$version]}" \
		"$(checksum "$release")"
	tap_equal "its layouts and constants hold" '' "$(broken_layouts "$release/include" $include)"
	tap_equal "its prototypes hold" '' "$(broken_prototypes "$release/include" $include)"
	tap_check "its symbol versions have lost and gained nothing" \
		diff "$release/symbols.txt" <(symbols | grep "$nodes")
	tap_check "its examples compile with today's headers" \
		gcc -Wall -Wextra -Werror -D_GNU_SOURCE -I$include -fsyntax-only "$release"/examples/*.c
done

# notices NAME WORDS SED-SCRIPT: the checks fail, with these words, after that edit of the headers.
notices() {
	local first=selftests/releases/0.1.0/include

	rm -rf "$work/edited"
	cp -rL $include "$work/edited"
	sed -i "$3" "$work"/edited/*.h "$work"/edited/*/*.h
	tap_contains "the check notices $1" "$2" \
		"$(broken_layouts $first "$work/edited" && broken_prototypes $first "$work/edited")"
}

notices 'a changed constant' 'BAREPMU_MAX_FRAMES 127' 's/\(BAREPMU_MAX_FRAMES\) 127/\1 128/'
notices 'a lost field' barepmu_info.holder_pid 's/ holder_pid;/ holder;/'
notices 'a moved field' barepmu_read.throttles 's/^\t__u64 throttles;/\t__u64 more;\n&/'
notices 'a frozen structure that grew' 'struct barepmu_error' 's/ remedy\[512\];/& long more;/'
notices 'a changed prototype' 'conflicting types' 's/^int barepmu_fd(/long barepmu_fd(/'
notices 'a lost function' barepmu_fd '/^int barepmu_fd(/d'

# A structure that came later has the size of its own first release there.
tap_equal "each BAREPMU_*_SIZE_VER0 is the size that 0.1.0 had" '' "$(
	layouts $include | sed -n 's/^BAREPMU_\(.*\)_SIZE_VER0/struct barepmu_\L\1/p' |
		grep -wFf <(grep -rhoE '^struct barepmu_[a-z_]+ \{' selftests/releases/0.1.0/include |
			cut -d ' ' -f 2) |
		grep -vxFf <(layouts selftests/releases/0.1.0/include)
)"
tap_check "the device's ABI is the same for 32-bit callers" diff \
	<(questions uapi/linux/barepmu.h | answers $include) \
	<(questions uapi/linux/barepmu.h | answers $include -m32)
tap_check "the device's structures have no implicit padding" \
	gcc -Wpadded -Werror -fsyntax-only -xc uapi/linux/barepmu.h
tap_check 'every function in the headers is exported, and nothing else' diff \
	<(cat $include/barepmu.h $include/barepmu/*.h | grep -vE '^(#|[ /]\*|[[:space:]])' |
		grep -oE 'barepmu_[a-z_]+\(|barepmu_thread_token' | tr -d '(' |
		grep -v ^barepmu_inline_ | LC_ALL=C sort -u) \
	<(symbols | cut -d@ -f1 | LC_ALL=C sort)
tap_done
