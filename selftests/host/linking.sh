#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A program can be built against the library in each way that the manual offers.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

sed -e "s|@PREFIX@|$PWD|; s|@LIBDIR@|$PWD/build/lib|; s|@VERSION@|$(<VERSION)|" \
	-e "s|@INCLUDEDIR@|$PWD/tools/userlib/include|" tools/userlib/barepmu.pc.in >"$work/barepmu.pc"
export PKG_CONFIG_PATH=$work LD_LIBRARY_PATH=$PWD/build/lib
read -ra shared < <(pkg-config --cflags --libs barepmu)
read -ra static < <(pkg-config --static --cflags --libs barepmu)

cat >"$work/user.c" <<'EOF'
#include <barepmu.h>
#include <errno.h>
#include <stdio.h>

int main(void)
{
	struct barepmu_snapshot snapshot;
	struct barepmu_region region;
	struct barepmu_error error;
	struct barepmu *set = barepmu_open("", NULL, &error);
	uint64_t values[2];

	barepmu_region_init(&region, set);
	barepmu_region_begin(&region);
	barepmu_region_end(&region);
	if (barepmu_read(set, values) != -EINVAL || barepmu_read_fenced(set, values) != -EINVAL ||
	    barepmu_snapshot(set, &snapshot) != -EINVAL || !error.message[0])
		return 1;
	return puts(barepmu_version()) < 0;
}
EOF

# builds NAME COMPILER ARGUMENT...
builds() {
	local name=$1 compiler=$2

	shift 2
	rm -f "$work/user"
	tap_equal "$name" "$(<VERSION)" \
		"$("$compiler" -Wall -Wextra -Werror -o "$work/user" "$@" 2>&1 && "$work/user")"
}

source=$work/user.c
builds 'C99, shared, by pkg-config' gcc -std=c99 -pedantic -O2 "$source" "${shared[@]}"
tap_contains 'it asks for a symbol version' BAREPMU_1.0 "$(readelf -V "$work/user")"
builds 'static, by pkg-config' gcc -static "$source" "${static[@]}"
builds 'the archive and -lpfm alone' gcc -Itools/userlib/include "$source" \
	build/lib/libbarepmu.a -lpfm
builds 'clang, not position independent' clang -O2 -fno-pic -no-pie "$source" "${shared[@]}"
builds 'C++11 with g++' g++ -std=c++11 -O2 -xc++ "$source" "${shared[@]}"
builds 'C++20 with clang++' clang++ -std=c++20 -xc++ "$source" "${shared[@]}"
builds 'link-time optimisation' gcc -O2 -flto "$source" "${shared[@]}"
tap_check 'inside a shared object' gcc -O2 -fPIC -shared -Wl,-z,defs,-z,text -o "$work/user.so" \
	"$source" "${shared[@]}"
tap_done
