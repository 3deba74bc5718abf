#!/bin/sh
# The kolu of this bundle, wherever the bundle has been put.
set -eu
self=$(readlink -f "$0")
here=${self%/*}
if ! { read -r home <"$here/home"; } 2>/dev/null || [ "$home" != "$here" ]; then
	(cd "$here" && lib/loader --library-path lib bin/kolu relay settle "$here")
fi
exec "$here/bin/kolu" "$@"
