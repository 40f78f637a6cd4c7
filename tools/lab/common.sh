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
		rm -rf "$dir.new"
		mkdir "$dir.new"
		cd "$dir.new" || exit
		"$@" >&2
		mv -T "$dir.new" "$dir"
	) 9>"$dir.lock"
}

# Options for apt-get and apt-cache, for callers that use sources other than the machine's.
apt_options=()

# dependencies PACKAGE REGEX: the packages matching REGEX that PACKAGE depends on.
dependencies() {
	LC_ALL=C apt-cache "${apt_options[@]}" depends "$1" | sed -n 's/^ *|\?Depends: //p' |
		grep -E "$2" || die "apt does not know $1: run apt-get update (the lab needs Debian 12)"
}

# unpack DIR PACKAGE...: downloads packages and unpacks them in DIR, without installing them.
unpack() {
	local dir=$1 deb

	shift
	apt-get "${apt_options[@]}" -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" \
		download "$@" || die "could not download $*: run apt-get update and try again"
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" "$dir"
		rm "$deb"
	done
}

as_root() {
	if ((EUID)); then sudo "$@"; else "$@"; fi
}

# The Debian archive that this machine's apt uses.
mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1 | grep . ||
		die "apt has no Debian source: run apt-get update"
}

# debian_tree SUITE DIR [PACKAGE]...: a minimal Debian system in DIR.
debian_tree() {
	local IFS=, archive

	need tree
	archive=$(mirror)
	as_root /usr/sbin/debootstrap --variant=minbase ${3:+--include="${*:3}"} "$1" "$2" \
		"$archive" >"$2.log" || die "debootstrap failed: $(tail -n 5 "$2.log")"
}

# in_tree DIR USER SHARED COMMAND...: runs COMMAND in such a system, where the directory SHARED has
# the same path as here. The mounts are private, and end with the command.
in_tree() {
	# shellcheck disable=SC2016 # the inner shell expands them
	as_root unshare --mount sh -ec '
		tree=$1 user=$2 shared=$3
		shift 3
		mkdir -p "$tree$shared"
		mount --bind "$shared" "$tree$shared"
		mount -t proc proc "$tree/proc"
		exec chroot --userspec="$user" "$tree" \
			env -i PATH=/usr/sbin:/usr/bin HOME=/root LC_ALL=C.UTF-8 "$@"' sh "$@"
}
