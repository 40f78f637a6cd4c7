# SPDX-License-Identifier: GPL-2.0
# Reads one job's log, and prints a line for each result: pass, fail or skip, the program, the test
# and a reason, parted by tabs. Takes the job's exit status in "status", and its number of programs
# in "programs". A program also fails by crashing, by miscounting its tests or by having none.

function result(kind, test, reason)
{
	print kind, program, test, reason
}

BEGIN {
	OFS = "\t"
}

/^#> / {
	program = $2
	planned = -1
	seen = failed = 0
	next
}

/^1\.\.[0-9]+/ {
	planned = substr($1, 4) + 0
}

/^(not )?ok [0-9]+/ {
	seen++
	test = $0
	sub(/^(not )?ok [0-9]+ */, "", test)
	if ($1 == "not") {
		failed++
		result("fail", test)
	} else if (match(test, / *# SKIP */)) {
		reason = substr(test, RSTART + RLENGTH)
		test = substr(test, 1, RSTART - 1)
		if (reason == "")
			result("fail", test, "skipped without a reason")
		else
			result("skip", test, reason)
	} else {
		result("pass", test)
	}
}

/^#< / {
	ended++
	if ($2 > 128)
		result("fail", "", "killed by signal " $2 - 128 " after " $3 " s")
	else if ($2 && !failed)
		result("fail", "", "exited with status " $2)
	else if (!seen)
		result("fail", "", "ran no tests")
	else if (planned < 0)
		result("fail", "", "printed no plan")
	else if (planned != seen)
		result("fail", "", "planned " planned " tests and ran " seen)
	program = ""
}

END {
	if (status || ended != programs)
		result("fail", "", "the job ended with status " status ", after " ended + 0 " of " \
		       programs " programs")
}
