# shellcheck shell=sh disable=SC2154
# Take a bundle from stdin, after the greeting "ready", and install it. The client has set $name.

widen_path
umask 077
command -v tar >/dev/null || fail "there is no tar to unpack kolu with; install it there"
remedy="Mend that, or set XDG_DATA_HOME there to another place"

output=$(mkdir -p "$bundles" 2>&1) || fail "cannot copy kolu: $output. $remedy"
# Hosts that share a home may share a process id.
n=0
until incoming=$bundles/.incoming-$$-$n && output=$(mkdir "$incoming" 2>&1); do
	[ -e "$incoming" ] || fail "cannot copy kolu: $output. $remedy"
	n=$((n + 1))
done
trap 'rm -rf "$incoming"' EXIT
trap 'exit 1' HUP PIPE TERM

greet ready
if ! output=$(cd "$incoming" && tar -xf - 2>&1); then
	# A full disk gives a line for each file. If tar wrote a part of one, it names no cause.
	cause=$({ printf '%8192s' '' >"$incoming/.probe"; } 2>&1) || cause="${cause##*: }, "
	case $output in *"No space"*) cause="No space left on device, " ;; esac
	fail "cannot copy kolu into $bundles: $cause$(echo "$output" | sed 1q). $remedy"
fi
cd "$incoming/$name" 2>/dev/null || fail "the bundle does not hold $name"
output=$(lib/loader --library-path lib bin/kolu relay settle "$bundles/$name" 2>&1) ||
	fail "the copy of kolu in $bundles is unusable (status $?): ${output#kolu: }. $remedy"
greet settled
