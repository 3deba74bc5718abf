# kolu's start-up hook for zsh, part two.

if (( ${+__kolu_zdotdir} )); then
	ZDOTDIR=$__kolu_zdotdir
else
	unset ZDOTDIR
fi
unset __kolu_zdotdir

[[ -r ${ZDOTDIR-$HOME}/.zshrc ]] && source "${ZDOTDIR-$HOME}/.zshrc"

[[ $PATH == "$KOLU_TERMINAL_TOOLS_PATH":* ]] || PATH=$KOLU_TERMINAL_TOOLS_PATH:$PATH

__kolu_type_command() {
	add-zle-hook-widget -d line-init __kolu_type_command
	BUFFER=$__kolu_command
	unset __kolu_command
	zle accept-line
}

__kolu_command_starts() {
	add-zsh-hook -d preexec __kolu_command_starts
	add-zsh-hook precmd __kolu_command_ends
	builtin printf '\e]133;C\a'
}

__kolu_command_ends() {
	builtin printf '\e]133;D;%s\a' "$?"
	add-zsh-hook -d precmd __kolu_command_ends
}

__kolu_first_prompt() {
	add-zsh-hook -d precmd __kolu_first_prompt
	builtin printf '\e]133;A\a'
	if [[ -z $__kolu_command ]]; then
		unset __kolu_command
	elif [[ -o zle ]]; then
		add-zsh-hook preexec __kolu_command_starts
		add-zle-hook-widget line-init __kolu_type_command
	else
		builtin printf '\e]133;C\a'
		builtin eval -- "$__kolu_command"
		__kolu_command_ends
	fi
}

autoload -Uz add-zsh-hook add-zle-hook-widget
add-zsh-hook precmd __kolu_first_prompt
