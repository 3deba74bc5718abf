# shellcheck shell=sh disable=SC2154
# Take a bundle from stdin, once we have said that we are ready. The client has set $name.

widen_path
umask 077
command -v tar >/dev/null || fail "there is no tar to unpack kolu with; install it there"
elsewhere="Mend that, or set XDG_DATA_HOME there to another place"

said=$(mkdir -p "$bundles" 2>&1) || fail "cannot copy kolu: $said. $elsewhere"
# Hosts that share a home may share a process id.
n=0
until incoming=$bundles/.incoming-$$-$n && said=$(mkdir "$incoming" 2>&1); do
	[ -e "$incoming" ] || fail "cannot copy kolu: $said. $elsewhere"
	n=$((n + 1))
done
trap 'rm -rf "$incoming"' EXIT
trap 'exit 1' HUP PIPE TERM

greet ready
if ! said=$(cd "$incoming" && tar -xf - 2>&1); then
	# A full disk gives a line for each file. If tar wrote a part of one, it names no cause.
	cause=$({ printf '%8192s' '' >"$incoming/.probe"; } 2>&1) || cause="${cause##*: }, "
	case $said in *"No space"*) cause="No space left on device, " ;; esac
	fail "cannot copy kolu into $bundles: $cause$(echo "$said" | sed 1q). $elsewhere"
fi
cd "$incoming/$name" 2>/dev/null || fail "the bundle does not hold $name"
said=$(lib/loader --library-path lib bin/kolu relay settle "$bundles/$name" 2>&1) ||
	fail "the copy of kolu in $bundles is unusable (status $?): ${said#kolu: }. $elsewhere"
greet settled
