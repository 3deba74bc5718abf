# kolu's start-up hook for zsh, part two.

if (( ${+__kolu_zdotdir} )); then
	ZDOTDIR=$__kolu_zdotdir
else
	unset ZDOTDIR
fi
unset __kolu_zdotdir

# The functions come before the user's files, whose aliases would be expanded in them.

typeset -g __kolu_running= __kolu_input_mark=$'%{\e]133;B\a%}'

# Straight to the terminal, as an instant prompt redirects the standard streams.
__kolu_say() {
	builtin printf '\e]%s\a' "$@" >>$TTY
}

__kolu_say_directory() {
	emulate -L zsh -o extended_glob +o multibyte
	local MATCH MBEGIN MEND
	__kolu_say "7;file://$HOST${PWD//(#m)[^-\/._~a-zA-Z0-9]/%${(l:2::0:)$(( [##16] #MATCH ))}}"
}

# An empty line stands for one that is unknown or too long.
__kolu_command_starts() {
	emulate -L zsh -o extended_glob
	local line=$1 MATCH MBEGIN MEND
	(( $#line <= 2000 )) || line=
	unsetopt multibyte
	line=${line//(#m)[\\;$'\0'-$'\x1f\x7f']/\\x${(Ll:2::0:)$(( [##16] #MATCH ))}}
	__kolu_say "633;E;$line" "133;C;aid=$$"
	__kolu_running=yes
	PS1=${PS1//$__kolu_input_mark} # commands see, save and inherit the user's own
}

# One that was killed or has crashed has left its modes on, and their reports would be typed here.
__kolu_command_ends() {
	case $1 in (129|134|135|137|139|143)
		builtin printf '\e[?1000;1002;1003;1004;1006;2026;2031l\e[<99u\e7\e[?1049l\e[<99u\e[>4m\e[?25h' >>$TTY
	esac
	__kolu_say "133;D;$1;aid=$$"
	__kolu_running=
}

__kolu_prompt() {
	local last=$? mark=
	[[ ! -o prompt_percent ]] || mark=$__kolu_input_mark
	emulate -L zsh
	[[ -z $__kolu_running ]] || __kolu_command_ends $last
	__kolu_say_directory
	__kolu_say "133;A;aid=$$"
	PS1=${PS1//$__kolu_input_mark}
	[[ $PS1 != *[^%]% && $PS1 != % ]] || PS1+=% # or the two would make an escape
	PS1+=$mark
	# Last, so as to see the prompt that the other hooks have built.
	precmd_functions=(${precmd_functions:#__kolu_prompt} __kolu_prompt)
	preexec_functions=(${preexec_functions:#__kolu_command_starts} __kolu_command_starts)
}

__kolu_type_command() {
	add-zle-hook-widget -d line-init __kolu_type_command
	BUFFER=$__kolu_command
	unset __kolu_command
	zle accept-line
}

__kolu_first_prompt() {
	add-zsh-hook -d precmd __kolu_first_prompt
	if [[ -z $__kolu_command ]]; then
		unset __kolu_command
	elif [[ -o zle ]]; then
		add-zle-hook-widget line-init __kolu_type_command
	else
		__kolu_command_starts "$__kolu_command"
		builtin eval -- "$__kolu_command"
		__kolu_command_ends $?
	fi
}

# What `kolu exec` types: a tag, then the words. Its marks leave out what other hooks print.
__kolu_exec() {
	local __kolu_tag=$1
	shift
	__kolu_say "633;P;KoluExec=$__kolu_tag"
	{
		builtin eval -- "${(j: :)${(@q)@}}"
	} always {
		set -- $?
		__kolu_say "633;P;KoluExec=$__kolu_tag:$1"
		__kolu_command_ends $1 # now, so that a slow prompt does not look like a busy shell
	}
}

[[ -r ${ZDOTDIR-$HOME}/.zshrc ]] && source "${ZDOTDIR-$HOME}/.zshrc"

[[ $PATH == "$KOLU_TERMINAL_TOOLS_PATH":* ]] || PATH=$KOLU_TERMINAL_TOOLS_PATH:$PATH

autoload -Uz add-zsh-hook add-zle-hook-widget
add-zsh-hook precmd __kolu_first_prompt
add-zsh-hook precmd __kolu_prompt
