#!/bin/sh
# Install what a make target needs and this machine lacks.
# usage: deps.sh GROUP...    (build, page, test, lint, fuzz, bench, deb, packages)
set -eu

# Debian and Ubuntu names. A|B is one package that has been renamed; the first that exists is taken.
packages_of() {
	case $1 in
	build) echo gcc libc6-dev make pkg-config libevent-dev 'libmsgpack-c-dev|libmsgpack-dev' \
		libsqlite3-dev libpcre2-dev libjansson-dev libzstd-dev libseccomp-dev libutf8proc-dev \
		libgit2-dev zlib1g-dev libinih-dev libmd-dev libpango1.0-dev fonts-dejavu-core git \
		libcurl4-openssl-dev libwslay-dev libssl-dev liboath-dev libqrencode-dev ;;
	page) echo nodejs npm ;;
	test) echo libcmocka-dev python3-pytest python3-pytest-xdist python3-msgpack python3-websocket \
		nodejs npm chromium openssl \
		zsh fish vim less htop tmux vttest ncurses-bin procps util-linux mount e2fsprogs \
		git-lfs gh bubblewrap jq iproute2 groff-base fonts-noto-color-emoji fonts-wqy-microhei \
		openssh-server openssh-client tcsh busybox-static sudo libfaketime zstd asciinema ;;
	lint) echo clang-format clang-tidy flake8 shellcheck libvterm-dev libtsm-dev ;;
	fuzz) echo clang libclang-rt-dev ;;
	bench) echo python3 nodejs npm chromium tmux dtach zstd libvterm-dev libtsm-dev \
		openssh-server openssh-client ;;
	deb) echo build-essential debhelper ;;
	packages) echo debootstrap lintian python3-pytest ;;
	*) echo "deps.sh: no such group: $1" >&2 && exit 2 ;;
	esac
}

is_installed() {
	# Node is often installed by other means, and Debian's npm would then conflict with it.
	case $1 in
	nodejs) command -v node >/dev/null && return ;;
	npm) command -v npm >/dev/null && return ;;
	esac
	for name in $(echo "$1" | tr '|' ' '); do
		echo "$installed" | grep -qxF "$name" && return
	done
	# Before that package was split off, clang brought its content along.
	[ "$1" = libclang-rt-dev ] && exists clang && ! exists "$1"
}

exists() {
	apt-cache show "$1" 2>/dev/null | grep -q '^Version:'
}

available_name() {
	for name in $(echo "$1" | tr '|' ' '); do
		exists "$name" && break
	done
	echo "$name"
}

wanted=$(for group in "$@"; do packages_of "$group" || exit; done)

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
	echo "This is not Debian or Ubuntu. If the next step fails, install your system's versions of:"
	echo "$wanted" | tr '|' '/' | fold -sw 96 | sed 's/^/  /'
	exit 0
fi

# shellcheck disable=SC2016
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
missing=
for package in $(echo "$wanted" | tr ' ' '\n' | sort -u); do
	is_installed "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
echo "Installing with ${as_root:+sudo }apt-get:$(echo "$missing" | sed 's/|/ or /g')"
if [ -n "$as_root" ] && ! command -v sudo >/dev/null; then
	echo "There is no sudo here. Install those as root, then run this again." >&2
	exit 1
fi
$as_root apt-get update -qq || echo "Going on with the package lists as they are." >&2
names=$(for package in $missing; do available_name "$package"; done)
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $names
