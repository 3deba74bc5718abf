# kolu's start-up hook for zsh, read in place of .zshenv because ZDOTDIR leads here. It puts ZDOTDIR
# back, so zsh reads all later files by itself, and the rest waits for the first prompt.
#
# Where the system's zshenv sets or reads ZDOTDIR, zsh is started without start-up files instead, with
# TERMINAL_HOOKS set, and reads this file as its first command.

typeset -g __kolu_command= __kolu_running= __kolu_input_mark=$'%{\e]133;B\a%}'
typeset +x __kolu_command __kolu_running __kolu_input_mark

# The functions come before the user's files, whose aliases would be expanded in them.

# The command is taken out of the environment, so that nothing the user's files start can inherit it.
() {
	emulate -L zsh
	local part
	for part in ${(ok)parameters[(I)KOLU_COMMAND_*]}; do
		__kolu_command+=${(P)part}
		unset $part
	done
	if (( ${+KOLU_ZDOTDIR} )); then
		ZDOTDIR=$KOLU_ZDOTDIR
	elif (( ! ${+TERMINAL_HOOKS} )); then
		unset ZDOTDIR
	fi
	unset KOLU_ZDOTDIR
}

# Straight to the terminal, as an instant prompt redirects the standard streams.
__kolu_emit() {
	builtin printf '\e]%s\a' "$@" >>$TTY
}

__kolu_emit_directory() {
	emulate -L zsh -o extended_glob +o multibyte
	local MATCH MBEGIN MEND
	__kolu_emit "7;file://$HOST${PWD//(#m)[^-\/._~a-zA-Z0-9]/%${(l:2::0:)$(( [##16] #MATCH ))}}"
}

# Reports a command line, as an empty one if it is unknown or too long.
__kolu_command_starts() {
	emulate -L zsh -o extended_glob +o xtrace
	builtin trap - DEBUG
	local line=${1:-${3-}} MATCH MBEGIN MEND
	(( $#line <= 2000 )) || line=
	builtin unsetopt multibyte
	line=${line//(#m)[\\;$'\0'-$'\x1f\x7f']/\\x${(Ll:2::0:)$(( [##16] #MATCH ))}}
	__kolu_emit "633;E;$line" "133;C;aid=$$"
	__kolu_running=yes
	# Commands see, save and inherit the user's own.
	[[ ${(t)PS1} == *readonly* ]] || PS1=${PS1//$__kolu_input_mark}
	# Reading start-up files again may empty the lists of hooks.
	if [[ "${3-} ${functions[${3%% *}]-}" == *(.zshrc|precmd_functions)* || ${3-} == (source|.)\ * ]]; then
		__kolu_check_later
	fi
}

# A program that was killed leaves its modes on, and mouse or key reports would reach the prompt.
__kolu_command_ends() {
	case $1 in (129|134|135|137|139|143)
		builtin printf '\e[?1000;1002;1003;1004;1006;2026;2031l\e[<99u\e7\e[?1049l\e[<99u\e[>4m\e[?25h' >>$TTY
	esac
	__kolu_emit "133;D;$1;aid=$$"
	__kolu_running=
}

__kolu_prompt() {
	local last=${1-$?} mark=
	[[ ! -o prompt_percent ]] || mark=$__kolu_input_mark
	emulate -L zsh +o xtrace
	builtin trap - DEBUG
	[[ -z $__kolu_running ]] || __kolu_command_ends $last
	__kolu_emit_directory
	__kolu_emit "133;A;aid=$$"
	if [[ ${(t)PS1} != *readonly* ]]; then
		PS1=${PS1//$__kolu_input_mark}
		[[ $PS1 != *[^%]% && $PS1 != % ]] || PS1+=% # or the two would make an escape
		PS1+=$mark
	fi
	__kolu_attach
	__kolu_bind_paste
}

# A paste widget, such as oh-my-zsh's, may change what is pasted. kolu starts its own pastes with an
# empty one, and those keys are bound to the built-in widget.
__kolu_bind_paste() {
	[[ -o zle ]] && builtin zle -l bracketed-paste || return 0 # it lists only the widgets of users
	builtin bindkey -M main $'\e[200~\e[201~\e[200~' .bracketed-paste
}

# Last, so as to see the prompt that the other hooks have built; but first for the history.
__kolu_attach() {
	emulate -L zsh
	typeset -ga precmd_functions preexec_functions zshaddhistory_functions
	precmd_functions=(${precmd_functions:#__kolu_prompt} __kolu_prompt)
	preexec_functions=(${preexec_functions:#__kolu_command_starts} __kolu_command_starts)
	zshaddhistory_functions=(__kolu_history ${zshaddhistory_functions:#__kolu_history})
}

# A line that is merely refused can still be recalled once. After `fc -p` it goes to a list that zsh
# then drops, and so does whatever the other hooks add.
__kolu_history() {
	[[ $1 == (' '|)'__kolu_exec '* ]] || return 0
	[[ ${(t)HISTFILE-}${(t)HISTSIZE}${(t)SAVEHIST} == *readonly* ]] || builtin fc -p
	return 1
}

# Start-up files may assign to the lists of hooks, but a scheduled command still runs before the next
# prompt, after those hooks. It keeps $? and $_.
__kolu_check_later() {
	builtin sched +0 '__kolu_check "$?" "$_" && : "$_"'
}

__kolu_check() {
	(( ${+__kolu_command} )) && __kolu_first_prompt
	__kolu_is_attached || __kolu_prompt $1
	return $1
}

__kolu_is_attached() {
	emulate -L zsh
	(( ${${precmd_functions-}[(I)*__kolu_prompt*]} ))
}

# Stands in for the widget zle-line-init, once; or for good, if a plug-in has wrapped it meanwhile.
__kolu_type_command() {
	if (( ${+widgets[__kolu_line_init]} )); then builtin zle __kolu_line_init -- "$@" || :; fi
	emulate -L zsh
	(( ${+__kolu_line} )) || return 0
	if [[ $widgets[zle-line-init] == user:__kolu_type_command ]]; then
		builtin zle -D zle-line-init
		if (( ${+widgets[__kolu_line_init]} )); then
			builtin zle -A __kolu_line_init zle-line-init
			builtin zle -D __kolu_line_init
		fi
	fi
	BUFFER=$__kolu_line
	unset __kolu_line
	builtin zle accept-line
}

__kolu_first_prompt() {
	local __kolu_first=$__kolu_command __kolu_tools=${KOLU_TERMINAL_TOOLS_PATH-}
	unset __kolu_command
	[[ -z $__kolu_tools || $PATH == "$__kolu_tools":* || ${(t)PATH}${(t)path} == *readonly* ]] ||
		PATH=$__kolu_tools:$PATH
	if [[ -z $__kolu_first ]]; then
		return
	elif [[ -o zle ]]; then
		emulate -L zsh
		typeset -g __kolu_line=$__kolu_first
		(( ! ${+widgets[zle-line-init]} )) || builtin zle -A zle-line-init __kolu_line_init
		builtin zle -N zle-line-init __kolu_type_command
	else
		builtin print -rs -- "$__kolu_first"
		__kolu_command_starts "$__kolu_first"
		builtin eval -- "$__kolu_first"
		__kolu_command_ends $?
	fi
}

# What `kolu exec` types: a tag, then the words. Its marks leave out what other hooks print. Quotes
# keep global aliases from the arguments.
__kolu_exec() {
	__kolu_emit "633;P;KoluExec=$1"
	{
		builtin eval -- "${(q)2} ${${3+${(j: :)${(@qq)@:3}}}-}"
	} always {
		builtin set -- "$1" $?
		__kolu_emit "633;P;KoluExec=$1:$2"
		__kolu_command_ends $2 # now, so that a slow prompt does not look like a busy shell
		__kolu_attach
	}
}

__kolu_check_later

if (( ! ${+TERMINAL_HOOKS} )); then
	if [[ -r ${ZDOTDIR-$HOME}/.zshenv || -r ${ZDOTDIR-$HOME}/.zshenv.zwc ]]; then
		builtin source "${ZDOTDIR-$HOME}/.zshenv"
	fi
else
	# Undo the options that it was started with, erase its prompt, and read what it would have.
	unset TERMINAL_HOOKS
	builtin setopt rcs zle no_hist_ignore_space
	builtin printf '\r\e[K'
	for __kolu_file in '${ZDOTDIR-$HOME}/.zshenv' system '${ZDOTDIR-$HOME}/.zshrc'; do
		if [[ $__kolu_file != system ]]; then
			__kolu_file=${(e)__kolu_file}
		elif [[ -o global_rcs ]]; then
			[[ -e /etc/zsh/zshenv ]] && __kolu_file=/etc/zsh/zshrc || __kolu_file=/etc/zshrc
		else
			continue
		fi
		if [[ -o rcs && -r $__kolu_file ]]; then builtin source "$__kolu_file"; fi
	done
	unset __kolu_file
	[[ ! -o rcs || -z ${HISTFILE-} ]] || builtin fc -p "$HISTFILE" "$HISTSIZE" "$SAVEHIST"
fi
