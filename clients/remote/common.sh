# shellcheck shell=sh disable=SC2034
# What find.sh and unpack.sh start with. They answer with a line that greeting.h describes.

greet() { printf '\n@kolu-1 %s\n' "$*"; }
fail() { greet "error host-unfit $(printf '%s ' "$@" | tr '\n' ' ')" && exit 1; }
# For our own tools only: a terminal gets the host's PATH.
widen_path() { PATH=$PATH:/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin; }

case ${XDG_DATA_HOME-} in
/*) bundles=$XDG_DATA_HOME/kolu/bundles ;;
*) bundles=$HOME/.local/share/kolu/bundles ;;
esac
