#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The programs and commands of docs/tutorial.md work as they stand there.
cd "$(dirname "$0")/../.." || exit
# shellcheck source=selftests/lib/tap.sh
. selftests/lib/tap.sh

page=docs/tutorial.md

# Each block of C is saved under the last name that the text gave before it.
awk 'match($0, /`build\/[a-z]+\.c`/) { file = substr($0, RSTART + 1, RLENGTH - 2) }
	/^```/ { saving = $0 == "```c"; next }
	saving { print >file }' $page

# words: the text with every figure as N, no prefix on a rate, and single spaces.
words() {
	sed -E 's/[0-9][0-9,.]*/N/g; s|[KMG]/sec|/sec|; s/ +/ /g; s/^ //'
}

# shown COMMAND: the lines that the page gives as its output, but for those that chance decides.
shown() {
	command="\$ $1" awk '/^(```|\$ )/ { on = $0 == ENVIRON["command"]; next }
		on && $0 != "..." && !/\];(is_prime|digit_sum) /' $page
}

while read -r command; do
	if output=$(sh -c "$command" 2>&1 </dev/null); then
		tap_equal "$command" '' \
			"$(shown "$command" | words | grep -vxFf <(words <<<"$output"))"
	else
		tap_fail "$command" "$output"
	fi
done < <(sed -n 's/^\$ //p' $page)
tap_done
