# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Shared by the lab's scripts: where things are, and how the cache is filled.

lab=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=${lab%/tools/lab}
cache=$(realpath -m "${BAREPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/barepmu}")

note() {
	printf 'lab: %s\n' "$*" >&2
}

die() {
	note "$@"
	exit 125
}

need() {
	"$top/tools/deps" "$@"
}

# cached DIR COMMAND...: unless DIR exists, runs COMMAND in an empty directory that then becomes
# DIR. Several checkouts may share the cache, so DIR is either whole or absent.
cached() {
	local dir=$1

	shift
	[[ -d $dir ]] && return
	mkdir -p "${dir%/*}"
	(
		flock -n 9 || { note "waiting for another process to prepare $dir" && flock 9; }
		[[ -d $dir ]] && exit
		rm -rf "$dir.new" 2>/dev/null || as_root rm -rf --one-file-system "$dir.new"
		mkdir "$dir.new"
		cd "$dir.new" || exit
		"$@" >&2
		rm -rf apt
		mv -T "$dir.new" "$dir"
	) 9>"$dir.lock"
}

# archive LABEL: the address of Debian's archive with that label, if this machine's apt uses it.
archive() {
	command -v apt-get >/dev/null || return 0
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n '1s|/$||p'
}

mirror() {
	archive Debian | grep . || die "apt has no Debian source: run apt-get update"
}

# use_suites SUITE...: has dependencies() and unpack() use these suites of Debian, whichever release
# this machine runs. Their indexes go in ./apt, so that the machine's apt settings stay as they are.
use_suites() {
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg main security suite uri

	main=$(mirror)
	security=$(archive Debian-Security)
	mkdir -p apt/lists/partial
	for suite; do
		[[ $suite == *-security ]] && uri=${security:-$main-security} || uri=$main
		echo "deb [signed-by=$keyring] $uri $suite main"
	done >apt/sources.list
	apt_options=(-o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o Acquire::Retries=3
		-o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)"
		-o Acquire::Languages=none)
	apt-get "${apt_options[@]}" -qq --error-on=any update || die "could not read the index of $*"
}

# dependencies PACKAGE REGEX: the packages matching REGEX that PACKAGE depends on.
dependencies() {
	LC_ALL=C apt-cache "${apt_options[@]}" depends "$1" | sed -n 's/^ *|\?Depends: //p' |
		grep -E "$2" || die "Debian's archive has no $1 that depends on a package like $2"
}

# unpack DIR PACKAGE...: downloads packages and unpacks them in DIR, without installing them.
unpack() {
	local dir=$1 deb

	shift
	apt-get "${apt_options[@]}" -qq download "$@" || die "could not download $*"
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}

as_root() {
	if ((EUID)); then sudo "$@"; else "$@"; fi
}

# debian_tree SUITE DIR [PACKAGE]...: a minimal Debian system in DIR. On a machine whose apt names
# no Debian archive, debootstrap chooses one.
debian_tree() {
	local IFS=, from

	need tree
	from=$(archive Debian)
	as_root /usr/sbin/debootstrap --variant=minbase ${3:+--include="${*:3}"} "$1" "$2" \
		${from:+"$from"} >"$2.log" || die "debootstrap failed: $(tail -n 5 "$2.log")"
}

# Further directories for in_tree() to mount: pairs of a path here and a path in the system.
tree_mounts=()

# in_tree DIR USER SHARED COMMAND...: runs COMMAND in such a system, where the directory SHARED has
# the same path as here. The mounts are private, and end with the command. So are the process ids:
# perf enters the mount namespace of any process that has an id from the recording that it reads.
in_tree() {
	# shellcheck disable=SC2016 # the inner shell expands them
	as_root unshare --mount --pid --kill-child sh -ec '
		tree=$1 user=$2
		shift 2
		# A command inside can make private mounts in its turn only if its root is a mount.
		mount --bind "$tree" "$tree"
		while [ "$1" != -- ]; do
			mkdir -p "$tree$2"
			mount --rbind "$1" "$tree$2"
			shift 2
		done
		shift
		mount -t proc proc "$tree/proc"
		chroot --userspec="$user" "$tree" \
			env -i PATH=/usr/sbin:/usr/bin HOME=/root LC_ALL=C.UTF-8 "$@"
		# This shell stays as process 1, to reap orphans.
		exit' \
		sh "$1" "$2" "$3" "$3" "${tree_mounts[@]}" -- "${@:4}"
}
