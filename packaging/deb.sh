#!/bin/sh
# Build the Debian package from FOLDER/kolu-VERSION.tar.gz, into FOLDER.
# usage: deb.sh VERSION FOLDER    (`make deb` calls this)
set -eu
version=$1 folder=$2

name=${DEBFULLNAME:-$(git config user.name || true)}
email=${DEBEMAIL:-$(git config user.email || true)}
if [ -z "$name" ] || [ -z "$email" ]; then
	echo "deb.sh: a package needs a maintainer: set git's user.name and user.email, or DEBFULLNAME and DEBEMAIL" >&2
	exit 1
fi

cd "$folder"
rm -rf "kolu-$version"
tar -xf "kolu-$version.tar.gz"
cd "kolu-$version"
cp -R packaging/debian debian
{ printf 'Source: kolu\nMaintainer: %s <%s>\n' "$name" "$email" && sed 1d packaging/debian/control; } >debian/control
printf 'kolu (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s <%s>  %s\n' \
	"$version" "$version" "$name" "$email" "$(date -uRr GNUmakefile)" >debian/changelog

# The calling make's settings are not the package's.
unset MAKEFLAGS MFLAGS MAKELEVEL CI
dpkg-buildpackage --build=binary --no-sign --no-pre-clean
cd ..
rm -rf "kolu-$version"
ls "$PWD/kolu_${version}"_*.deb
