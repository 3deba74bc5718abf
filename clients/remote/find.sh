# shellcheck shell=sh disable=SC2154
# Run `kolu relay "$@"`, or say that there is no kolu for it. The client has set $build, $machines
# (those that it has a bundle for) and $any_build.

# A relay that has sent its greeting exits 0, or dies of a signal. After any other status, try the next.
try() {
	[ -x "$kolu" ] || return 0
	"$kolu" relay "$@"
	case $? in 0 | 129 | 130 | 131 | 137 | 141 | 143) exit 255 ;; esac
}

# The usual case starts nothing else. A bundle for another machine just fails to run.
for kolu in "$bundles/$build"-*/bin/kolu; do try "$@"; done

system=$(widen_path && uname -s) machine=$(widen_path && uname -m)
if [ "$any_build" ]; then
	for kolu in "$bundles"/*/bin/kolu; do try "$@"; done
	machines=
fi
case "$system $machines " in
Linux*" $machine "*) ;;
*)
	for kolu in "$(widen_path && command -v kolu)" "$HOME/.local/bin/kolu"; do try "$@"; done
	;;
esac
greet "absent $system $machine"
