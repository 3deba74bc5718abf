# kolu's start-up hook for fish, read after the user's own files.

set -g __kolu_command ''
for __kolu_part in (set --names --export | string match 'KOLU_COMMAND_*')
    set __kolu_command "$__kolu_command$$__kolu_part"
    set --erase --global $__kolu_part
end
set --erase __kolu_part
set --erase --global TERMINAL_HOOKS

test "$PATH[1]" = "$KOLU_TERMINAL_TOOLS_PATH"; or set --prepend PATH $KOLU_TERMINAL_TOOLS_PATH

function __kolu_emit
    builtin printf '\e]%s\a' $argv
end

function __kolu_emit_directory
    __kolu_emit "7;file://$hostname"(string escape --style=url -- $PWD)
end

# fish 4 marks the start of its prompt itself, unless that is turned off.
function __kolu_fish_marks_prompt
    string match --quiet '3.*' $version; and return 1
    status test-feature mark-prompt
    test $status != 1
end

# The prompt is wrapped only while it is up, so that commands see, copy and save the user's own.
function __kolu_wrap_prompt
    builtin functions --query __kolu_own_prompt; and return
    builtin functions --query fish_prompt; or return
    builtin functions --copy fish_prompt __kolu_own_prompt
    function fish_prompt --description 'The prompt, with a mark at its end'
        builtin printf '%s\e]133;B\a' (__kolu_own_prompt $argv | string collect)
    end
end

# Where this function exists, fish 4 no longer leaves out a line that starts with a space.
function __kolu_wrap_history_filter
    builtin functions --query __kolu_own_filter; and return
    builtin functions --query fish_should_add_to_history; or return
    builtin functions --copy fish_should_add_to_history __kolu_own_filter
    function fish_should_add_to_history
        not string match --quiet --regex -- '^ ?__kolu_exec ' $argv[1]; and __kolu_own_filter $argv
    end
end

function __kolu_unwrap --argument-names name own
    builtin functions --query $own; or return
    if builtin functions $name | string match --quiet "*$own*"
        builtin functions --erase $name
        builtin functions --copy $own $name
    end
    builtin functions --erase $own
end

# Reports a command line, as an empty one if it is too long.
function __kolu_command_starts --on-event fish_preexec
    __kolu_unwrap fish_prompt __kolu_own_prompt
    __kolu_unwrap fish_should_add_to_history __kolu_own_filter
    set --local line ''
    if test (string length -- "$argv") -le 2000
        set line (string replace --all -- \\ '\x5c' "$argv" | string join '\x0a')
        for code in 3b 7f 0{1,2,3,4,5,6,7,8,9,b,c,d,e,f} 1{0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f}
            set line (string replace --all -- (builtin printf "\x$code") "\x$code" "$line")
        end
    end
    __kolu_emit "633;E;$line" "133;C;aid=$fish_pid"
end

# A program that was killed leaves its modes on, and mouse or key reports would reach the prompt.
function __kolu_command_ends --on-event fish_postexec
    set --local ended $status
    builtin contains -- $ended 129 134 135 137 139 143
    and builtin printf '\e[?1000;1002;1003;1004;1006;2026;2031l\e[<99u\e7\e[?1049l\e[<99u\e[>4m\e[?25h'
    __kolu_emit "133;D;$ended;aid=$fish_pid"
end

# What `kolu exec` types: a tag, then the words. Its marks leave out what other hooks print.
function __kolu_exec --no-scope-shadowing
    builtin functions --erase __update_cwd_osc __fish_update_cwd_osc # would print at cd what prompts do
    __kolu_emit "633;P;KoluExec=$argv[1]" >/dev/tty
    eval (string escape -- $argv[2..])
    set --local __kolu_status $status
    __kolu_emit "633;P;KoluExec=$argv[1]:$__kolu_status" >/dev/tty
    return $__kolu_status
end

# fish 3 has no command for this, but reads its file only when it first needs it.
function __kolu_add_to_history
    if not string match --quiet '3.*' $version
        builtin history append -- $argv[1]
        return
    end
    set --local name fish
    set --query fish_history; and set name "$fish_history"
    test -n "$name" -a -z "$fish_private_mode" -a -w "$__fish_user_data_dir"; or return
    set --local line (string replace --all -- \\ \\\\ $argv[1] | string join '\n')
    set --local mask $umask
    set umask 077
    builtin printf '- cmd: %s\n  when: %s\n' $line (math (command date +%s) - 1) \
        >>$__fish_user_data_dir/{$name}_history
    set umask $mask
    builtin history merge
end

# No way of putting a line into fish's editor works in both fish 3 and fish 4, so the command runs
# from here, after the prompt's hooks (such as direnv's) and with job control.
set -g __kolu_job_control interactive
status is-full-job-control; and set __kolu_job_control full
status is-no-job-control; and set __kolu_job_control none
test -n "$__kolu_command"; and builtin emit fish_prompt

function __kolu_first_prompt --on-event fish_prompt
    builtin functions --erase __kolu_first_prompt
    status job-control $__kolu_job_control
    set --erase --global __kolu_command __kolu_job_control
end

function __kolu_prompt --on-event fish_prompt
    __kolu_emit_directory
    __kolu_fish_marks_prompt; or __kolu_emit "133;A;aid=$fish_pid"
    __kolu_wrap_prompt
    __kolu_wrap_history_filter
end

if test -n "$__kolu_command"
    __kolu_emit_directory
    __kolu_emit "133;A;aid=$fish_pid"
    builtin printf '%s\e]133;B\a%s\n' (fish_prompt | string collect; or echo) $__kolu_command
    __kolu_add_to_history $__kolu_command
    builtin emit fish_preexec $__kolu_command
    status job-control full
    eval $__kolu_command
    builtin emit fish_postexec $__kolu_command
end
