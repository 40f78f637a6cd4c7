#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The ABI is frozen: every structure's layout, every constant and ioctl number, and every exported
# symbol is in abi.txt. "abi.sh --print" lists today's; a release may only add lines.
cd "$(dirname "$0")/../.." || exit

include=tools/userlib/include
frozen=selftests/host/abi.txt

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
	type && /^\t[^\t]/ && match($0, /[a-z_0-9]+(\[[^]]*\])?;/) {
		field = substr($0, RSTART, RLENGTH)
		size = field ~ /\[\]/ ? "0" : ""
		sub(/[[;].*/, "", field)
		ask(type "." field, "offsetof(struct " type ", " field ")",
		    size == "" ? "sizeof(((struct " type " *)0)->" field ")" : size)
	}
	/^\tBAREPMU_[A-Z0-9_]*( = [^,]*)?,/ { name = $1; sub(/,/, "", name); ask(name, name) }
	/^#define BAREPMU_[A-Z0-9_]* ([0-9(]|_IO)/ { ask($2, $2) }
	END { print "}" }' "$@"
}

# answers COMPILER_FLAG HEADER...
answers() {
	questions "${@:2}" | gcc "$1" -I$include -S -o - -xc - | sed -n 's/^[[:space:]]*#abi //p'
}

symbols() {
	nm -D --defined-only build/lib/libbarepmu.so | awk '$2 != "A" { print $3 }' | LC_ALL=C sort
}

listing() {
	echo '# SPDX-License-Identifier: GPL-2.0'
	echo '# A structure has its size; a field its offset and size; a constant its value.'
	echo '[device]'
	answers -m64 uapi/linux/barepmu.h
	echo '[library]'
	answers -m64 $include/barepmu.h $include/barepmu/{error,events,read,region}.h
	echo '[symbols]'
	symbols
}

if [[ ${1-} == --print ]]; then
	listing
	exit
fi

# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

tap_check 'layouts, constants and symbols are as frozen' diff $frozen <(listing)
tap_check "the device's ABI is the same for 32-bit callers" diff \
	<(sed '1,/^\[device\]/d; /^\[library\]/,$d' $frozen) <(answers -m32 uapi/linux/barepmu.h)
tap_check "the device's structures have no implicit padding" \
	gcc -Wpadded -Werror -fsyntax-only -xc uapi/linux/barepmu.h
tap_check 'every function in the headers is exported, and nothing else' diff \
	<(cat $include/barepmu.h $include/barepmu/*.h | grep -vE '^(static|#|[ /]\*|[[:space:]])' |
		grep -oE 'barepmu_[a-z_]+\(|barepmu_thread_token' | tr -d '(' | LC_ALL=C sort -u) \
	<(symbols | cut -d@ -f1)
tap_done
