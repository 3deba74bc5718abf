#!/bin/sh
# Print the files that `make lint` checks: those that differ from the upstream branch (or else from
# main), committed or not, and the C files that include a header among them, however indirectly.
# Fails where there is no git history to compare with.
set -eu

base=$(for branch in '@{upstream}' main HEAD; do git merge-base HEAD "$branch" 2>/dev/null && break; done)
files=$(git diff --name-only --diff-filter=d "$base" && git ls-files --others --exclude-standard)
before=
while [ "$files" != "$before" ]; do
	before=$files
	includers=$(echo "$files" | sed -n 's/.*\.h$/#include "&"/p' |
		xargs -r -d '\n' printf -- '-e\n%s\n' | xargs -r -d '\n' git grep --untracked -lF || true)
	files=$(printf '%s\n' "$files" "$includers" | sort -u)
done
echo "$files"
