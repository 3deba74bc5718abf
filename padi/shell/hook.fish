# kolu's start-up hook for fish, read after the user's own files.

set -g __kolu_command ''
for __kolu_part in (set --names --export | string match 'KOLU_COMMAND_*')
    set __kolu_command "$__kolu_command$$__kolu_part"
    set --erase --global $__kolu_part
end
set --erase __kolu_part

test "$PATH[1]" = "$KOLU_TERMINAL_TOOLS_PATH"; or set --prepend PATH $KOLU_TERMINAL_TOOLS_PATH

# No way of putting a line into fish's editor works in both fish 3 and fish 4, so the command runs
# from here, after the prompt's hooks (such as direnv's) and with job control.
set -g __kolu_job_control interactive
status is-full-job-control; and set __kolu_job_control full
status is-no-job-control; and set __kolu_job_control none
test -n "$__kolu_command"; and emit fish_prompt

function __kolu_first_prompt --on-event fish_prompt
    functions --erase __kolu_first_prompt
    status job-control $__kolu_job_control
    set --erase --global __kolu_command __kolu_job_control
    printf '\e]133;A\a'
end

if test -n "$__kolu_command"
    printf '%s%s\n\e]133;C\a' (fish_prompt | string collect) $__kolu_command
    string match --quiet '3.*' $version; or builtin history append -- $__kolu_command
    status job-control full
    eval $__kolu_command
    printf '\e]133;D;%s\a' $status
end
