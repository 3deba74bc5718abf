#compdef kolu
# Completion of kolu for zsh. kolu itself says what can come next.
_kolu() {
	local -a answer candidates
	local line="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" row

	answer=("${(@f)$(command "${${(Q)words[1]}/#\~\//$HOME/}" completion zsh --line="$line" \
		2>/dev/null </dev/null)}")
	for row in "${(@)answer[2,-1]}"; do
		candidates+=("${${${row%%$'\t'*}//\\/\\\\}//:/\\:}:${row#*$'\t'}")
	done
	case $answer[1] in
	words) _describe kolu candidates ;;
	parts) _describe kolu candidates -S '' ;;
	files) compset -P 1 '--*='; _files ;;
	directories) compset -P 1 '--*='; _files -/ ;;
	commands) _command_names -e ;;
	*) return 1 ;;
	esac
}

if [[ $funcstack[1] == _kolu ]]; then
	_kolu "$@"
else
	(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
	compdef _kolu kolu
fi
