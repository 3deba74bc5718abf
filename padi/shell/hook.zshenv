# kolu's start-up hook for zsh, part one. ZDOTDIR leads here; the user's files see their own.

typeset -g __kolu_command= __kolu_directory=$ZDOTDIR
for __kolu_part in ${(ok)parameters[(I)KOLU_COMMAND_*]}; do
	__kolu_command+=${(P)__kolu_part}
	unset $__kolu_part
done
if (( ${+KOLU_ZDOTDIR} )); then
	ZDOTDIR=$KOLU_ZDOTDIR
else
	unset ZDOTDIR
fi
unset __kolu_part KOLU_ZDOTDIR

[[ -r ${ZDOTDIR-$HOME}/.zshenv ]] && source "${ZDOTDIR-$HOME}/.zshenv"

# That file may have moved ZDOTDIR. Come back here once more, for part two.
(( ${+ZDOTDIR} )) && typeset -g __kolu_zdotdir="$ZDOTDIR"
ZDOTDIR=$__kolu_directory
unset __kolu_directory
