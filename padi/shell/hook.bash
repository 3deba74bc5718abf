# kolu's start-up hook for bash, read in place of ~/.bashrc.
# shellcheck shell=bash disable=SC2016

# Taken out of the environment first, so that nothing the user's files start can inherit it.
__kolu_command=
for __kolu_part in "${!KOLU_COMMAND_@}"; do
	__kolu_command+=${!__kolu_part}
	unset "$__kolu_part"
done
unset __kolu_part

# shellcheck source=/dev/null
[[ -r ~/.bashrc ]] && . ~/.bashrc

[[ $PATH == "$KOLU_TERMINAL_TOOLS_PATH":* ]] || PATH=$KOLU_TERMINAL_TOOLS_PATH:$PATH

# Job control works only from the first prompt on, so the command waits for that. It is evaluated
# outside any function, as a typed one is.
__kolu_hook='__kolu_first_prompt && { builtin eval -- "$__kolu_command"; __kolu_finished; }'

__kolu_first_prompt() {
	local i prompt
	for i in "${!PROMPT_COMMAND[@]}"; do
		PROMPT_COMMAND[i]=${PROMPT_COMMAND[i]//"$__kolu_hook"/:}
	done
	[[ -n ${__kolu_hook-} ]] || return
	unset __kolu_hook
	builtin printf '\e]133;A\a'
	[[ -n $__kolu_command ]] || return
	prompt=${PS1-}
	prompt=${prompt@P}
	builtin printf '%s%s\n\e]133;C\a' "${prompt//[$'\1\2']/}" "$__kolu_command"
	builtin history -s -- "$__kolu_command"
}

__kolu_finished() {
	builtin printf '\e]133;D;%s\a' "$?"
	unset __kolu_command
}

# Last, after hooks such as direnv's have prepared the environment.
if [[ -n ${PROMPT_COMMAND[1]-} ]]; then
	PROMPT_COMMAND+=("$__kolu_hook")
else
	# shellcheck disable=SC2128,SC2178
	PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}$__kolu_hook
fi
