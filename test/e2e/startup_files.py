"""Ordinary start-up files, for test_shell_startup.py. Whatever they append to ~/log is compared."""
from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Setup:
    rc: str = ""                                          # after the lines that every shell gets
    files: dict[str, str] = field(default_factory=dict)   # more files in the home
    env: dict[str, str] = field(default_factory=dict)     # exported by the caller; ~ is the home
    typed: tuple[str, ...] = ()                           # more lines to type
    keys: str = ""                                        # pressed before each exec and each submit
    differs: str = ""                                     # a pattern for lines of state that may differ
    logs_first: bool = False                              # ~/log has each command, so the first one too


REREAD = {"bash": ("source ~/.bashrc",), "zsh": ("source ~/.zshrc",), "fish": ("source ~/.config/fish/config.fish",)}
HOOK = 'echo "hook $? ${PIPESTATUS[*]} ${begun+$_}" >>~/log; begun='
REBUILD = "PS1=\"[$?] ready> \""
# A DEBUG trap that assumes that the first command after the prompt's hooks is the user's.
PREEXEC_TRAP = """
    before() { if [[ ${armed-} ]]; then armed=; echo "before $BASH_COMMAND" >>~/log; fi; }
    trap before DEBUG
    """
# A model of how bash-preexec installs itself, keeps its place, and tells commands from hooks.
PREEXEC_LIBRARY = r"""
    __bp_interactive_mode() { if [[ ${1-} == force || ${#FUNCNAME[@]} == 1 ]]; then armed=yes; fi; }
    __bp_precmd() {
        __bp_last_ret_value=$?
        [[ ${PROMPT_COMMAND[-1]} == __bp_interactive_mode ]] || PROMPT_COMMAND+=(__bp_interactive_mode)
    }
    __bp_debug() {
        [[ $armed ]] || return 0
        armed=
        local IFS=';'
        local hooks=";${PROMPT_COMMAND[*]//$'\n'/;};"
        [[ $hooks == *";$BASH_COMMAND;"* ]] || history 1 | cut -c8- >>~/log
    }
    __bp_install() {
        PROMPT_COMMAND=("${PROMPT_COMMAND[@]/__bp_install/__bp_precmd}" __bp_interactive_mode)
        trap __bp_debug DEBUG
        __bp_interactive_mode force
    }
    PROMPT_COMMAND+=(__bp_install)
    """

BASH = {
    "nothing": Setup(typed=REREAD["bash"]),
    "string of hooks": Setup(f"PROMPT_COMMAND='{HOOK}'", typed=REREAD["bash"]),
    "array of hooks": Setup(f"PROMPT_COMMAND=('{HOOK}' '{REBUILD}')", typed=REREAD["bash"]),
    "exported hooks": Setup(f"export PROMPT_COMMAND='{HOOK}'"),
    "hooks assigned later": Setup(typed=("unset PROMPT_COMMAND", "true", f"PROMPT_COMMAND=('{HOOK}')")),
    "read-only hooks": Setup(f"readonly PROMPT_COMMAND='{HOOK}'", typed=REREAD["bash"]),
    "read-only hooks that build the prompt": Setup(f"readonly PROMPT_COMMAND='{REBUILD}'"),
    "read-only and no hooks": Setup("readonly PROMPT_COMMAND"),
    "read-only prompts": Setup("PS0='zero\\n'; readonly PS1 PS0"),
    "all read-only": Setup(f"PROMPT_COMMAND='{HOOK}'; HISTCONTROL=; HISTTIMEFORMAT='at '\n"
                           "readonly PROMPT_COMMAND PS1 HISTCONTROL HISTIGNORE HISTFILE HISTTIMEFORMAT PATH"),
    "read-only everyday names": Setup("readonly code= end= entry= hook= hooks= line= path= ps0= ps1= status= text="),
    "shared history": Setup("shopt -s histappend; PROMPT_COMMAND='history -a; history -c; history -r'"),
    "history without duplicates": Setup("HISTCONTROL=erasedups:ignoreboth; PROMPT_COMMAND='history -a'"),
    "history saved before each command": Setup("save() { history -a; }; trap save DEBUG", differs="HISTIGNORE"),
    "strict": Setup("set -u -o noclobber -o pipefail; IFS=:; shopt -s failglob nocasematch"),
    "errexit": Setup("PROMPT_COMMAND='set +e'; set -e; [[ -e absent ]] && echo never"),
    "allexport": Setup("set -a"),
    "posix": Setup("set -o posix"),
    "shadowed builtins": Setup("""
        printf() { echo printf >>~/log; }; eval() { echo eval >>~/log; }; unset() { echo unset >>~/log; }
        alias local=false return=false read=false test=false true='echo true >>~/log'"""),
    "traced functions": Setup(PREEXEC_TRAP + "set -T; PROMPT_COMMAND='armed=yes'", differs="^trap|^;; esac"),
    "error trap": Setup("trap 'echo \"failed $?\" >>~/log' ERR"),
    "debug trap": Setup(PREEXEC_TRAP + "PROMPT_COMMAND='armed=yes'"),
    "debug trap and a built prompt": Setup(PREEXEC_TRAP + f"PROMPT_COMMAND='{REBUILD}; armed=yes'",
                                           differs="^trap|^;; esac"),
    "preexec library": Setup(PREEXEC_LIBRARY, logs_first=True),
    "returns early": Setup("false || return\nPS1=never"),
    "has errors": Setup("set -u\necho $absent 2>/dev/null"),
    "vi": Setup("set -o vi", keys="\x1b"),
    "vi with jj": Setup(files={".inputrc": 'set editing-mode vi\nset show-mode-in-prompt on\n"jj": vi-movement-mode\n'},
                        keys="jj"),
    "vi without pastes": Setup("set -o vi; bind '\"jj\":vi-movement-mode'; bind 'set enable-bracketed-paste off'",
                               keys="jj"),
    "emacs after Escape": Setup(keys="\x1b"),
    "no line editor": Setup("set +o emacs"),
}

ZSH_HOOKS = """
    before() { print -r "before $1" >>~/log }
    after() { print -r "after $? $pipestatus" >>~/log }
    preexec_functions=(before) precmd_functions=(after)
    """
ZSH = {
    "nothing": Setup('print "$0 $funcstack" >>~/log', files={".zshenv": 'print "env $ZDOTDIR" >>~/log\n'}),
    "lists of hooks assigned": Setup(ZSH_HOOKS + "again() { . ~/.zshrc }", typed=(*REREAD["zsh"], "again"),
                                     logs_first=True),
    "exported ZDOTDIR": Setup(env={"ZDOTDIR": "~/dots"}, files={"dots/.zshrc": "source ~/.zshrc; WHERE=dots\n"}),
    "ZDOTDIR from .zshenv": Setup(files={".zshenv": "ZDOTDIR=~/dots\n",
                                         "dots/.zshrc": "source ~/.zshrc; WHERE=dots\n"}),
    "read-only": Setup("readonly PS1 PATH HISTFILE code= end= entry= hook= line= text="),
    "shared history": Setup("setopt share_history hist_ignore_all_dups"),
    "history appended at once": Setup("setopt inc_append_history; zshaddhistory() { return 0 }"),
    "options": Setup("setopt no_unset ksh_arrays sh_word_split no_clobber all_export rc_quotes warn_create_global"),
    "aliases and corrections": Setup("setopt correct_all; alias -g jj='| false'; alias local=false printf=false"),
    "traps": Setup("TRAPZERR() { print failed $? >>~/log }"),
    "instant prompt": Setup("""
        exec {in}<&0 {out}>&1 0</dev/null 1>~/startup
        restore() { exec 0<&$in 1>&$out; precmd_functions=(${precmd_functions:#restore}) }
        precmd_functions+=(restore)"""),
    "returns early": Setup("return 4\nPS1=never"),
    "vi": Setup("bindkey -v; RPS1=right", keys="\x1b"),
    "vi with jj and no pastes": Setup("bindkey -v; bindkey jj vi-cmd-mode; unset zle_bracketed_paste", keys="jj"),
    "paste widget": Setup("bindkey -v; bindkey jj vi-cmd-mode; autoload bracketed-paste-magic\n"
                          "zle -N bracketed-paste bracketed-paste-magic", differs=r'" \.bracketed-paste$'),
    "slow prompt, in command mode": Setup(
        "setopt prompt_subst; PS1+='$([[ ! -e ran ]] || sleep .2)'\n"
        "bindkey -v; bindkey -s \"'\" \"^V'^V'\"; mode() { [[ -e ran ]] && zle -K vicmd }\n"
        "zle -N zle-line-init mode"),
}

FISH = {
    "hooks": Setup("""
        function before --on-event fish_preexec; echo "before $argv" >>~/log; end
        function after --on-event fish_postexec; echo "after $status" >>~/log; end""",
                   files={".config/fish/conf.d/more.fish": "echo conf.d >>~/log\n"}, typed=REREAD["fish"],
                   logs_first=True),
    "shadowed builtins": Setup("function printf; builtin printf $argv; test \"$argv[1]\" != '\\e]%s\\a'; "
                               "or echo printf >>~/log; end"),
    "vi": Setup("fish_vi_key_bindings; function fish_mode_prompt; end", keys="\x1b"),
    "vi with jj": Setup("fish_vi_key_bindings; function fish_mode_prompt; end; bind -M insert -m default jj repaint",
                        keys="jj"),
    "history filter": Setup("function fish_should_add_to_history; true; end"),
    "abbreviations and pairs": Setup("abbr --add --position anywhere jj never; bind \\' \"commandline -i \\\"''\\\"\""),
}

SETUPS = {"bash": BASH, "zsh": ZSH, "fish": FISH}
