#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The filter that takes names out of a bug report. package/bug_report.sh tests the whole report.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

# as USER TEXT
as() {
	printf '%s\n' "$2" | SUDO_USER=$1 tools/bug-report/anonymize
}

tap_equal 'a name goes in any case, and inside other words' '<user> <user>7 my<user>s' \
	"$(as quentin 'quentin QUENTIN7 myQuentins')"
tap_equal 'a short name goes only as a word' '<user> zq7 azq <user>_x /<user>' \
	"$(as zq 'zq zq7 azq zq_x /zq')"
tap_equal 'a name is not a pattern' '<user> qxr-zz' "$(as 'q.r-z*' 'q.r-z* qxr-zz')"
tap_equal 'a placeholder is not replaced again' '<checkout>/f <user>' \
	"$(as checkout "$(pwd -P)/f checkout")"
tap_equal 'other text is unchanged' ' 100% \n "a"  &' "$(as quentin ' 100% \n "a"  &')"
tap_done
