#!/bin/sh
# Pack the sources, as they are in the working tree, into FOLDER/kolu-VERSION.tar.gz.
# usage: dist.sh VERSION FOLDER BUILT_PAGE    (`make dist` calls this)
set -eu
name=kolu-$1 folder=$2 page=$3

if [ -e .git ]; then
	date=$(git log -1 --format=%ct)
	list() { git ls-files -z; }
else
	date=$(stat -c %Y GNUmakefile)
	list() {
		find . \( -path ./build -o -name node_modules -o -name __pycache__ -o -name .pytest_cache \) \
			-prune -o ! -type d -printf '%P\0'
	}
fi

mkdir -p "$folder"
{ list && printf '%s\0' "$page"; } | LC_ALL=C sort -zu >"$folder/$name.list"
tar --create --null --files-from "$folder/$name.list" \
	--transform "s|^$page\$|packaging/page.msgpack|" --transform "s|^|$name/|S" \
	--owner=0 --group=0 --numeric-owner --mode=u+w,go=rX --mtime="@${SOURCE_DATE_EPOCH:-$date}" \
	--use-compress-program 'gzip -9n' --file "$folder/$name.tar.gz"
rm "$folder/$name.list"
echo "$folder/$name.tar.gz"
