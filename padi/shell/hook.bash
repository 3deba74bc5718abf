# kolu's start-up hook for bash, read in place of ~/.bashrc.
# shellcheck shell=bash disable=SC2016

# Taken out of the environment first, so that nothing the user's files start can inherit it.
__kolu_command=
for __kolu_part in "${!KOLU_COMMAND_@}"; do
	__kolu_command+=${!__kolu_part}
	unset "$__kolu_part"
done
unset __kolu_part

# This file comes as a descriptor, so that its path is not in the shell's command line.
[[ ${BASH_SOURCE[0]} != /proc/self/fd/* ]] || eval "exec ${BASH_SOURCE[0]##*/}<&-"

# The functions come before the user's files, whose aliases would be expanded in them.

__kolu_say_directory() {
	local path=${PWD-} rest byte
	if [[ $path == *[!-/._~[:alnum:]]* || $path == *[![:ascii:]]* ]]; then
		local LC_ALL=C
		rest=$path path=
		while [[ -n $rest ]]; do
			byte=${rest:0:1} rest=${rest:1}
			[[ $byte == [-/._~[:alnum:]] ]] || builtin printf -v byte %%%02X "'$byte"
			path+=$byte
		done
	fi
	builtin printf '\e]7;file://%s%s\a' "${HOSTNAME-}" "$path"
}

# An empty line stands for one that is unknown or too long.
__kolu_say_command() {
	local line=$1 code character
	((${#line} <= 2000)) || line=
	line=${line//\\/'\x5c'}
	for code in 3b {0,1}{{0..9},{a..f}} 7f; do
		builtin printf -v character %b "\\x$code"
		[[ -z $character ]] || line=${line//"$character"/"\\x$code"}
	done
	builtin printf '\e]633;E;%s\a\e]133;C;aid=%s\a' "$line" $$
}

# One that was killed or has crashed has left its modes on, and their reports would be typed here.
__kolu_say_end() {
	case $1 in 129 | 134 | 135 | 137 | 139 | 143)
		builtin printf '\e[?1000;1002;1003;1004;1006;2026;2031l\e[<99u\e7\e[?1049l\e[<99u\e[>4m\e[?25h' ;;
	esac
	builtin printf '\e]133;D;%s;aid=%s\a' "$1" $$
}

# Runs in PS0's subshell. Only the history has the line, and it may have been told to leave it out.
__kolu_command_starts() {
	local entry pattern='^ *[0-9]+[ *] (.*)' number='\!' line=
	entry=$(HISTTIMEFORMAT='' builtin history 1)
	if [[ -n ${__kolu_has_history-} && $entry =~ $pattern ]]; then
		line=${BASH_REMATCH[1]}
		if [[ ${number@P}.${HISTCMD-} == "$__kolu_entry" ]]; then
			[[ -z ${HISTIGNORE-} && ${HISTCONTROL-} != *ignore[sb]* ]] || line=
		fi
	fi
	__kolu_say_command "$line"
}

# Either may have been rebuilt, or exported: both marks are harmless in a shell without this file.
__kolu_mark_prompts() {
	local input=$'\1\e]133;B\a\2' plain=$'\e]133;C;aid='$$$'\a'
	local full='${__kolu_entry+$(__kolu_command_starts)}'
	PS1=${PS1-} PS0=${PS0-}
	PS1=${PS1//"$input"/}$input
	PS0=${PS0//"$full"/}
	PS0=${PS0//"$plain"/}
	if builtin shopt -q promptvars; then PS0+=$full; else PS0+=$plain; fi
}

# Last, so as to see the prompt that the other hooks have built. From bash 5.1 on each element gets
# $?, $_ and PIPESTATUS afresh; element 0 is left to those who take the variable for a string.
__kolu_stay_last() {
	local hook others=()
	[[ ${PROMPT_COMMAND[*]: -1} != __kolu_prompt ]] || return 0
	for hook in "${PROMPT_COMMAND[@]}"; do
		[[ $hook == __kolu_prompt ]] || others+=("$hook")
	done
	PROMPT_COMMAND=("${others[@]-}" __kolu_prompt)
}

# Before that there is one string, and this goes in front of it. Its argument keeps $_.
__kolu_keep_status() {
	__kolu_status=$?
	return "$__kolu_status"
}

__kolu_prompt() {
	local status=${__bp_last_ret_value-${__kolu_status-$?}} commands='\#' entry='\!'
	commands=${commands@P}
	[[ $commands == "${__kolu_commands-$commands}" ]] || __kolu_say_end "$status"
	__kolu_commands=$commands __kolu_entry=${entry@P}.${HISTCMD-} __kolu_has_history=
	[[ ! -o history ]] || __kolu_has_history=yes
	__kolu_say_directory
	builtin printf '\e]133;A;aid=%s\a' $$
	__kolu_mark_prompts
	if [[ ${PROMPT_COMMAND[*]-} == *__bp_interactive_mode* ]]; then
		__bp_interactive_mode # or bash-preexec may miss the next command
	elif [[ -z ${__kolu_status-} ]]; then
		__kolu_stay_last
	fi
} >&2

# Job control works only from the first prompt on, so the command waits for that, and for hooks such
# as direnv's. It is evaluated outside any function, as a typed one is. bash-preexec tells hooks
# from commands only if they start with a simple one.
__kolu_first_hook='builtin true; __kolu_first_prompt && { builtin eval -- "$__kolu_command"; __kolu_first_ends; }; __kolu_prompt'

__kolu_first_prompt() {
	local i prompt=${PS1-}
	for i in "${!PROMPT_COMMAND[@]}"; do
		PROMPT_COMMAND[i]=${PROMPT_COMMAND[i]//"$__kolu_first_hook"/__kolu_prompt}
	done
	[[ -z ${__kolu_commands-} && -n $__kolu_command ]] || return
	__kolu_commands=first # if it is interrupted, the next prompt tells of its end
	prompt=${prompt@P}
	__kolu_say_directory
	builtin printf '\e]133;A;aid=%s\a%s\e]133;B\a%s\n' $$ "${prompt//[$'\1\2']/}" "$__kolu_command"
	__kolu_say_command "$__kolu_command"
	builtin history -s -- "$__kolu_command"
}

__kolu_first_ends() {
	__kolu_say_end "$?"
	unset __kolu_command __kolu_commands
}

# What `kolu exec` types: a tag, then the words. Its marks leave out what other hooks print.
__kolu_exec() {
	local __kolu_tag=$1 __kolu_line
	builtin printf -v __kolu_line '%q ' "${@:2}"
	builtin printf '\e]633;P;KoluExec=%s\a' "$__kolu_tag" >/dev/tty
	builtin eval -- "$__kolu_line"
	builtin set -- "$?"
	# The end is told now, so that a slow prompt does not look like a busy shell.
	{
		builtin printf '\e]633;P;KoluExec=%s:%s\a' "$__kolu_tag" "$1"
		__kolu_say_end "$1"
	} >/dev/tty
	unset __kolu_commands
	return "$1"
}

# shellcheck source=/dev/null
[[ -r ~/.bashrc ]] && . ~/.bashrc

[[ $PATH == "$KOLU_TERMINAL_TOOLS_PATH":* ]] || PATH=$KOLU_TERMINAL_TOOLS_PATH:$PATH

# shellcheck disable=SC2128,SC2178,SC2179
if [[ ${PROMPT_COMMAND-} == *__bp_install* ]]; then
	PROMPT_COMMAND+=$'\n'$__kolu_first_hook # bash-preexec wraps this in hooks of its own
elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
	PROMPT_COMMAND=("${PROMPT_COMMAND[@]-}" "$__kolu_first_hook")
else
	PROMPT_COMMAND='__kolu_keep_status "$_"'$'\n'${PROMPT_COMMAND-}$'\n'$__kolu_first_hook
fi
builtin export -n PROMPT_COMMAND
