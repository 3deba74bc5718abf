# For a shell that kolu has no hook for: /bin/sh runs the command, then becomes that shell ($1).
# shellcheck shell=sh

unset TERMINAL_HOOKS
kolu_command=
kolu_number=10
while eval "kolu_part=\${KOLU_COMMAND_$kolu_number-}" && [ -n "$kolu_part" ]; do
	kolu_command=$kolu_command$kolu_part
	unset "KOLU_COMMAND_$kolu_number"
	kolu_number=$((kolu_number + 1))
done

set -m
trap : INT
trap '' TSTP # the shell that follows could not resume it
printf '\033]133;C\007'
eval "$kolu_command"
printf '\033]133;D;%s\007' "$?"
trap - TSTP
exec "$1"
