# kolu's start-up hook for bash, read in place of ~/.bashrc.
#
# PS0 marks the start of a command. Its end and the next prompt are marked by one of two routes:
#   hook  __kolu_prompt is the last of PROMPT_COMMAND. This is the usual one, and starts no process.
#   ps1   PS1 runs a subshell. It is for a PROMPT_COMMAND that is read-only, or exported (an array
#         cannot be), or whose commands a DEBUG trap would see.
# An assignment can remove either. PS0 then adds the hook again, for the prompt after.
# shellcheck shell=bash disable=SC2016,SC2128,SC2178,SC2179

# All state is in arrays, which `set -a` does not export. The parts of prompts expand to nothing in a
# shell that inherits them without this file. The keys of __kolu:
#   command, ended     the first command; the status for the prompt's hooks to see around it
#   next               code to evaluate outside any function, where `declare` makes globals
#   commands           bash's command number at the last prompt; empty once the command's end is marked
#   entry, histcmd     the history's position then, to tell whether the next line was added to it
#   lost               1 if PS0 has found the hook gone
#   guard, guarded     what the user's DEBUG trap is wrapped in to skip the hook, and whether it is
#   first_hook         our part of PROMPT_COMMAND until the first prompt
#   trap_hook          our part where there may be a DEBUG trap, which a function cannot see itself
#   ps0, ps1           our parts of those prompts; `remember` in ps1 sets commands, entry and histcmd
declare -A __kolu=(
	[0]=set [route]=hook [command]='' [next]='' [lost]=0 [guarded]=''
	[count]='\#' [number]='\!' [commands]='' [entry]='' [histcmd]=''
	[input_mark]=$'\1\e]133;B\a\2' [plain_ps0]=$'\e]133;C;aid='$$$'\a'
	[first_hook]='__kolu_first_prompt "$(builtin trap -p DEBUG)"; builtin eval -- "${__kolu[next]}"'
	[trap_hook]='__kolu_prompt "$?" "$(builtin trap -p DEBUG)"'
	[guard]='case "$BASH_COMMAND ${FUNCNAME[*]-}" in *__kolu_[cfp]* | *__kolu\[* | "builtin trap -p"*) ;; *) '
)
__kolu_intact=('') # has no element 1, so that ${__kolu_intact[lost]-X} expands X only if the hook is lost
# ${x:$((...)):0} and ${x#${x#...}} are empty, and there for the assignments inside them.
__kolu[remember]='${__kolu:$((__kolu[commands]=${__kolu[count]@P}, __kolu[entry]=${__kolu[number]@P}, __kolu[histcmd]=${HISTCMD:-0}, 0)):0}'
__kolu[ps1]='${__kolu+$({ __kolu_prompt_from_ps1; } 3>&2 >/dev/null 2>&1)'${__kolu[remember]}'}'
__kolu[ps0]='${__kolu+${__kolu:$((__kolu[lost]=$({ __kolu_command_starts; } 4>&1 3>&2 >/dev/null 2>&1)+0)):0}'
__kolu[ps0]+='${__kolu_intact[${__kolu[lost]}]-${__kolu#${__kolu#${PROMPT_COMMAND[99]:=${__kolu[trap_hook]}}}}}}'

# Taken out of the environment first, so that nothing the user's files start can inherit it.
for __kolu_part in "${!KOLU_COMMAND_@}"; do
	__kolu[command]+=${!__kolu_part}
	builtin unset "$__kolu_part"
done
builtin unset __kolu_part

# This file comes as a descriptor, so that its path is not in the shell's command line.
[[ ${BASH_SOURCE[0]} != /proc/self/fd/* ]] || builtin eval "exec ${BASH_SOURCE[0]##*/}<&-"

# The functions come before the user's files, whose aliases would be expanded in them. Their
# variables begin with two underscores, as none can be local if the user has made its name read-only.

__kolu_is_writable() {
	local "$1" 2>/dev/null
}

__kolu_has_hook_array() {
	((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501))
}

__kolu_has_bash_preexec() {
	[[ ${PROMPT_COMMAND[*]-} == *__bp_* ]]
}

__kolu_needs_hook_string() {
	__kolu_has_bash_preexec && ! builtin declare -F __bp_use_array_prompt_command >/dev/null
}

__kolu_is_attached() {
	if [[ ${__kolu[route]} == ps1 ]]; then
		[[ ${PS1-} == *"${__kolu[ps1]}"* ]] && builtin shopt -q promptvars
	else
		[[ ${PROMPT_COMMAND[*]-} == *__kolu_prompt* ]]
	fi
}

__kolu_emit_directory() {
	local __path=${PWD-} __rest __byte
	if [[ $__path == *[!-/._~[:alnum:]]* || $__path == *[![:ascii:]]* ]]; then
		! __kolu_is_writable LC_ALL || local LC_ALL=C
		__rest=$__path __path=
		while [[ -n $__rest ]]; do
			__byte=${__rest:0:1} __rest=${__rest:1}
			[[ $__byte == [-/._~[:alnum:]] ]] || builtin printf -v __byte %%%02X "'$__byte"
			__path+=$__byte
		done
	fi
	builtin printf '\e]7;file://%s%s\a' "${HOSTNAME-}" "$__path"
}

# Reports a command line, as an empty one if it is unknown or too long. $2 is added to the mark.
__kolu_emit_command() {
	local __line=$1 __code __character
	((${#__line} <= 2000)) || __line=
	__line=${__line//\\/'\x5c'}
	for __code in 3b {0,1}{{0..9},{a..f}} 7f; do
		builtin printf -v __character %b "\\x$__code"
		[[ -z $__character ]] || __line=${__line//"$__character"/"\\x$__code"}
	done
	builtin printf '\e]633;E;%s\a\e]133;C;aid=%s%s\a' "$__line" $$ "${2-}"
}

# A program that was killed leaves its modes on, and mouse or key reports would reach the prompt.
__kolu_emit_end() {
	case $1 in 129 | 134 | 135 | 137 | 139 | 143)
		builtin printf '\e[?1000;1002;1003;1004;1006;2026;2031l\e[<99u\e7\e[?1049l\e[<99u\e[>4m\e[?25h' ;;
	esac
	builtin printf '\e]133;D;%s;aid=%s\a' "$1" $$
	__kolu[commands]=
}

# Marks a prompt. First marks the end of the last command, with status $1, if that is still to do.
__kolu_emit_prompt() {
	[[ ${__kolu[commands]:-${__kolu[count]@P}} == "${__kolu[count]@P}" ]] || __kolu_emit_end "$1"
	__kolu_emit_directory
	builtin printf '\e]133;A;aid=%s\a' $$
}

# Runs in PS0's subshell, and prints 1 on descriptor 4 if the hook is to be added again. Only the
# history has the line, and it may have been told to leave it out.
__kolu_command_starts() {
	local __entry __pattern='^ *[0-9]+[ *] (.*)' __line='' __unmarked=''
	__entry=$(__kolu_last_entry)
	if [[ :$SHELLOPTS: == *:history:* && $__entry =~ $__pattern ]]; then
		__line=${BASH_REMATCH[1]}
		if [[ ${__kolu[number]@P}.${HISTCMD:-0} == "${__kolu[entry]}.${__kolu[histcmd]}" ]]; then
			[[ -z ${HISTIGNORE-} && ${HISTCONTROL-} != *ignore[sb]* ]] || __line=
		fi
	fi
	# padi is warned if the next prompt may have no marks.
	case "$__line ${BASH_ALIASES[${__line:-none}]-}" in
	*.bashrc* | *[._]profile* | *PS1=* | *PROMPT_COMMAND*) __unmarked=';unmarked' ;;
	esac
	if __kolu_is_attached; then
		:
	elif __kolu_has_hook_array && __kolu_is_writable PROMPT_COMMAND; then
		builtin printf 1 >&4
	else
		__unmarked=';unmarked'
	fi
	__kolu_emit_command "$__line" "$__unmarked" >&3
}

# Prints the last entry of the history, without its time. Call it in a subshell.
__kolu_last_entry() {
	! __kolu_is_writable HISTTIMEFORMAT || local HISTTIMEFORMAT=
	local __entry __stamp=
	__entry=$(builtin history 1)
	if [[ -n ${HISTTIMEFORMAT-} ]]; then # read-only, so skip as many characters as a time has
		builtin printf -v __stamp "%($HISTTIMEFORMAT)T" -1
		[[ ! $__entry =~ ^(\ *[0-9]+[\ *]\ )(.*) ]] || __entry=${BASH_REMATCH[1]}${BASH_REMATCH[2]:${#__stamp}}
	fi
	builtin printf %s "$__entry"
}

# Assigns $2 to the variable $1 if that is allowed, and does not let `set -a` export it.
__kolu_assign() {
	__kolu_is_writable "$1" || return 0
	if [[ $- == *a* ]]; then
		builtin set +a
		builtin printf -v "$1" %s "$2"
		builtin set -a
	else
		builtin printf -v "$1" %s "$2"
	fi
}

# PS1 and PS0 may have been rebuilt since the last prompt.
__kolu_mark_prompts() {
	local __ps1=${PS1-} __ps0=${PS0-}
	__ps1=${__ps1//"${__kolu[ps1]}"/} __ps0=${__ps0//"${__kolu[ps0]}"/}
	__ps1=${__ps1//"${__kolu[input_mark]}"/} __ps0=${__ps0//"${__kolu[plain_ps0]}"/}
	if builtin shopt -q promptvars; then
		__ps0+=${__kolu[ps0]}
		[[ ${__kolu[route]} != ps1 ]] || __ps1=${__kolu[ps1]}$__ps1
	else
		__ps0+=${__kolu[plain_ps0]}
	fi
	__kolu_assign PS1 "$__ps1${__kolu[input_mark]}"
	__kolu_assign PS0 "$__ps0"
}

# Makes $1 our only part of PROMPT_COMMAND, and the last, so that it sees the prompt that the others
# have built. From bash 5.1 on each element gets $?, $_ and PIPESTATUS afresh; element 0 is left to
# those who take the variable for a string. Older releases of bash-preexec are among those.
__kolu_attach() {
	local __hook __hooks=()
	__kolu_is_writable PROMPT_COMMAND || return 0
	[[ ${PROMPT_COMMAND[*]: -1} != "$1" ]] || __kolu_has_bash_preexec || return 0
	for __hook in "${PROMPT_COMMAND[@]}"; do
		__hook=${__hook//"${__kolu[first_hook]}"/__kolu_prompt}
		__hook=${__hook//"${__kolu[trap_hook]}"/__kolu_prompt}
		[[ $__hook == __kolu_prompt ]] || __hooks+=("${__hook//__kolu_prompt/"$1"}")
	done
	if [[ ${__hooks[*]} == *"$1"* ]]; then
		:
	elif __kolu_has_hook_array && ! __kolu_needs_hook_string; then
		__hooks=("${__hooks[@]-}" "$1")
	elif __kolu_has_bash_preexec; then
		__hooks[0]+=$'\n'$1
	else
		# The redirection changes nothing. It notes the status without a command, which would.
		__hooks[0]="{ ${__hooks[0]-}"$'\n'$1$'\n''} 2>&$((__kolu[status] = $?, 2))'
	fi
	if ((${#__hooks[@]} > 1)); then
		PROMPT_COMMAND=("${__hooks[@]}")
	else
		builtin unset PROMPT_COMMAND
		__kolu_assign PROMPT_COMMAND "${__hooks[0]}"
	fi
}

# Leaves PROMPT_COMMAND as the user's files made it, a string if it has one element.
__kolu_detach() {
	local __hooks=("${PROMPT_COMMAND[@]}") __attributes=${PROMPT_COMMAND@a}
	builtin unset '__hooks[-1]' PROMPT_COMMAND
	if ((${#__hooks[@]} > 1)); then
		PROMPT_COMMAND=("${__hooks[@]}")
	elif [[ -n ${__hooks[0]} ]]; then
		PROMPT_COMMAND=${__hooks[0]}
		[[ $__attributes != *x* ]] || builtin export PROMPT_COMMAND
	fi
}

# A DEBUG trap would take our hook for the user's next command, and so miss that one. With $1 "on"
# it is made to skip our commands; with "off" it is put back. $2 is what `trap -p` printed.
# bash-preexec's trap knows hooks from commands by itself.
__kolu_prompt_guard_trap() {
	local __wanted=$1 __code __end=$'\n;; esac'
	__kolu[guarded]=
	[[ $2 == *"trap -- '"* ]] && ! __kolu_has_bash_preexec || return 0
	builtin eval "builtin set -- ${2#*trap -- }"
	__code=$1
	[[ -n $__code ]] || return 0
	if [[ $__code == "${__kolu[guard]}"*"$__end" ]]; then
		__code=${__code#"${__kolu[guard]}"} __code=${__code%"$__end"}
	fi
	[[ $__wanted == off ]] || __code=${__kolu[guard]}$__code$__end __kolu[guarded]=yes
	builtin trap -- "$__code" DEBUG
} 2>/dev/null

# The arguments are those of trap_hook, if any.
__kolu_prompt() {
	local __status=${__kolu[status]-${1-$?}} __hook=__kolu_prompt
	! __kolu_has_bash_preexec || __status=${__bp_last_ret_value-$__status}
	(($# < 2)) || __kolu_prompt_guard_trap on "$2"
	[[ -z ${__kolu[guarded]} ]] || __hook=${__kolu[trap_hook]}
	__kolu[route]=hook
	__kolu_emit_prompt "$__status"
	builtin eval ": \"${__kolu[remember]}\""
	__kolu_mark_prompts
	__kolu_attach "$__hook"
	__kolu_prompt_arms_preexec
} >&2 2>/dev/null

# bash-preexec waits for a command only if none has run since it was told to.
__kolu_prompt_arms_preexec() {
	[[ ${PROMPT_COMMAND[*]-} != *__bp_interactive_mode* ]] || __bp_interactive_mode force
}

# The rest of PS1 gets the same $?.
__kolu_prompt_from_ps1() {
	local __status=$?
	__kolu_emit_prompt "$__status" >&3
	return "$__status"
}

# Adds the user's prompt hooks to what is evaluated next, each with the first command's status.
__kolu_first_add_hooks() {
	local __hook
	for __hook in "${PROMPT_COMMAND[@]}"; do
		builtin printf -v __hook %q "$__hook"
		__kolu[next]+="__kolu_first_status && : \"\${__kolu[0]}\"; builtin eval -- $__hook"$'\n'
	done
}

__kolu_first_status() {
	return "${__kolu[ended]-0}"
}

# The command is evaluated outside any function, as a typed one is.
__kolu_first_add_command() {
	__kolu[next]+='__kolu_first_starts; builtin eval -- "${__kolu[command]}"; __kolu_first_ends'$'\n'
}

__kolu_first_starts() {
	local __ps1=${PS1-} __ps0=${PS0-}
	__ps1=${__ps1//"${__kolu[ps1]}"/} __ps0=${__ps0//"${__kolu[ps0]}"/}
	__ps1=${__ps1//"${__kolu[input_mark]}"/} __ps0=${__ps0//"${__kolu[plain_ps0]}"/}
	__ps1=${__ps1@P}
	__kolu_emit_prompt 0
	builtin printf '%s\e]133;B\a%s\n' "${__ps1//[$'\1\2']/}" "${__kolu[command]}"
	[[ :$SHELLOPTS: != *:history:* ]] || builtin history -s -- "${__kolu[command]}"
	if [[ -n ${__kolu[early]-} ]]; then # bash has yet to load the file, and does so only into an empty list
		builtin history -a 2>/dev/null || :
		builtin history -c
	fi
	__ps0=${__ps0@P}
	builtin printf %s "${__ps0//[$'\1\2']/}"
	__kolu_emit_command "${__kolu[command]}"
	__kolu[commands]=first # if it is interrupted, the next prompt marks its end
	__kolu_prompt_arms_preexec
} >&2

__kolu_first_ends() {
	__kolu[ended]=$? __kolu[command]=''
	__kolu_emit_end "${__kolu[ended]}"
} >&2

# The first command waits for the first prompt's hooks, such as direnv's. They run again after it.
# Only now is it known whether they rebuild PS1, which rules that route out. $1 is the DEBUG trap.
__kolu_first_prompt() {
	local __hook=__kolu_prompt
	__kolu[next]=
	__kolu_prompt_guard_trap on "$1"
	[[ -z ${__kolu[guarded]} ]] || __hook=${__kolu[trap_hook]}
	if __kolu_first_takes_ps1; then
		__kolu[route]=ps1
		__kolu_detach
	else
		__kolu_attach "$__hook"
	fi
	__kolu_mark_prompts
	if [[ -n ${__kolu[command]} && -z ${__kolu[begun]-} ]]; then
		__kolu_first_add_command
		__kolu_first_add_hooks
	elif [[ ${__kolu[route]} == hook ]]; then
		__kolu[next]=$__hook
	fi
	__kolu[begun]=yes
	[[ ${__kolu[route]} == hook ]] || __kolu[next]+='__kolu_prompt_guard_trap off "$(builtin trap -p DEBUG)"'
} 2>/dev/null

__kolu_first_takes_ps1() {
	[[ ${PS1-} == "${__kolu[first_ps1]}" && ${PROMPT_COMMAND[*]: -1} == "${__kolu[first_hook]}" ]] &&
		[[ -n ${__kolu[guarded]} || ${PROMPT_COMMAND@a} == *x* ]] && [[ $- != *T* ]] &&
		! __kolu_has_bash_preexec && builtin shopt -q promptvars &&
		__kolu_is_writable PS1 && __kolu_is_writable PS0 && __kolu_is_writable PROMPT_COMMAND
}

# Whether the DEBUG trap $1, PS0 or a function that they call saves each line before it runs.
__kolu_first_saves_early() {
	local __text="$1 ${PS0-} ${preexec_functions[*]-}" __names
	! __kolu_has_bash_preexec || __text+=' preexec'
	[[ $__text == *[![:space:]]* ]] || return
	IFS=' ' builtin read -r -a __names <<<"${__text//[![:alnum:]_]/ }"
	[[ $__text$(builtin declare -f -- "${__names[@]}" none || :) == *'history -'[aw]* ]]
}

# After the user's files. $1 is their status, and $2 the DEBUG trap.
__kolu_first_setup() {
	local __tools=${KOLU_TERMINAL_TOOLS_PATH-}
	__kolu[ended]=$1
	[[ -z $__tools || ${PATH-} == "$__tools":* ]] || ! __kolu_is_writable PATH || PATH=$__tools:${PATH-}
	if __kolu_first_saves_early "$2" && __kolu_is_writable HISTIGNORE; then
		HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}' __kolu_exec *' # __kolu_exec would be too late to remove it
	fi
	__kolu_prompt_guard_trap on "$2"
	if __kolu_is_writable PROMPT_COMMAND; then
		__kolu_attach "${__kolu[first_hook]}"
	else
		# There will be no hook, so the command runs from here, where job control is still off.
		__kolu[route]=ps1 __kolu[early]=yes
		if [[ -n ${__kolu[command]} ]]; then
			__kolu[next]=$'builtin set -m\n'
			__kolu_first_add_hooks
			__kolu_first_add_command
		fi
		__kolu[next]+='__kolu_emit_prompt "${__kolu[ended]}" >&2; __kolu_prompt_guard_trap off "$(builtin trap -p DEBUG)"'
	fi
	__kolu_mark_prompts
	__kolu[first_ps1]=${PS1-}
} 2>/dev/null

# What `kolu exec` types: a tag, then the words. Its marks leave out what other hooks print.
__kolu_exec() {
	__kolu_exec_starts "$@"
	builtin eval -- "${__kolu[line]}"
	__kolu_exec_ends "$?"
}

__kolu_exec_starts() {
	local __line __pattern="^ *([0-9]+)[ *] +__kolu_exec $1 "
	[[ ! $(__kolu_last_entry) =~ $__pattern ]] || builtin history -d "${BASH_REMATCH[1]}"
	builtin printf -v __line '%q ' "${@:2}"
	__kolu[tag]=$1 __kolu[line]=$__line __kolu[was_attached]=yes
	__kolu_is_attached || __kolu[was_attached]=
	builtin printf '\e]633;P;KoluExec=%s\a' "$1"
} >|/dev/tty 2>/dev/null

# The end is marked now, so that a slow prompt does not look like a busy shell.
__kolu_exec_ends() {
	builtin printf '\e]633;P;KoluExec=%s:%s\a' "${__kolu[tag]}" "$1"
	__kolu_emit_end "$1"
	if __kolu_is_writable PROMPT_COMMAND; then
		__kolu_is_attached || __kolu_attach "${__kolu[trap_hook]}"
	else
		__kolu_mark_prompts
		[[ -n ${__kolu[was_attached]} ]] || __kolu_emit_prompt "$1" # PS1 may be rebuilt again
	fi
	return "$1"
} >|/dev/tty 2>/dev/null

# One command, so that it is read before the user's aliases exist. Left of &&, a status other than 0
# does not end a shell with `set -e`; the last is what the first prompt shows.
{
	# shellcheck source=/dev/null
	{ [[ ! -r ~/.bashrc ]] || builtin . ~/.bashrc; } && ((__kolu[lost] == 0))
	__kolu_first_setup "$?" "$(builtin trap -p DEBUG)"
	builtin eval -- "${__kolu[next]}"
	__kolu_first_status ~/.bashrc && ((__kolu[lost] == 0))
}
