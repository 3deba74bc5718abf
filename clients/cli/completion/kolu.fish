# Completion of kolu for fish. kolu itself says what can come next.
function __kolu_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    command -q -- $program; or return
    set -l before (string escape -n -- $words | string replace -r '^\\\\~/' '~/')
    set -l answer (command $program completion fish --line="$before $current" 2>/dev/null </dev/null)

    switch "$answer[1]"
        case words parts
            string join \n -- $answer[2..-1]
        case files
            # A command without completions of its own completes to files.
            complete -C "__kolu_no_such_command $current"
        case directories
            complete -C "__kolu_no_such_command $current" | string match -r '.*/$'
        case commands
            complete -C "$current"
    end
end

complete -c kolu -e
complete -c kolu -f -a '(__kolu_complete)'
