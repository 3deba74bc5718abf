"""Each command of the tmux stand-in gives the output, the error and the exit status of the real tmux."""
import re
import shlex
import subprocess

import pytest

from harness import until
from tmuxes import StandIn, real_tmux

TREE = ("list-panes -a -F '#{session_id} #{session_name} #{session_windows} #{session_attached} #{window_id} "
        "#{window_index} #{window_name}#{window_flags} #{window_active} #{window_panes} #{pane_id} #{pane_index} "
        "#{pane_active} #{pane_title} #{pane_dead} #{pane_dead_status}'")
NO_SERVER = r"(no server running on|error connecting to) .*|server exited unexpectedly"


class Both:
    def __init__(self, kolu):
        self.ours, self.real = StandIn(kolu), real_tmux(kolu)

    def __iter__(self):
        return iter((self.ours, self.real))

    def same(self, script, ignoring="$^"):
        """Run each line in both. A line that starts with ! must fail, and any other must succeed."""
        for line in map(str.strip, script.strip().split("\n")):
            ours, real = [(result.returncode, re.sub(ignoring, "", result.stdout),
                           re.sub(NO_SERVER, "no server", result.stderr))
                          for result in (tmux.run(line.lstrip("!")) for tmux in self)]
            assert ours == real, line
            assert ours[0] == line.startswith("!"), (line, ours)
        return ours[1]

    def change(self, script):
        """The same, and compare all sessions, windows and panes after each line."""
        for line in script.strip().split("\n"):
            self.same(f"{line}\n{TREE}")

    def see(self, pane, text):
        for tmux in self:
            tmux.see(pane, text)

    def reach(self, line, output):
        # tmux can miss a SIGCHLD. The end of another child makes it reap them all.
        for tmux, call in ((self.ours, line), (self.real, f"run-shell true ; {line}")):
            until(lambda: tmux.run(call).stdout == output, lambda: f"{output!r}, not {tmux.run(call)}")


@pytest.fixture
def both(kolu):
    pair = Both(kolu)
    yield pair
    pair.real.run("kill-server")


def test_the_version_has_the_form_of_tmuxs(both):
    assert both.same("-V", ignoring=r"\d\.\d+[a-z]?") == "tmux \n"


def test_the_calls_of_claude_code_for_two_teammates(both):
    both.same("""
        !has-session -t claude-swarm
        !show -gv focus-events
        new-session -d -s claude-swarm -n swarm-view -P -F '#{pane_id}' -- cat
        list-panes -t claude-swarm:swarm-view -F '#{pane_id}'""")
    both.change("""
        set-option -w -t claude-swarm:swarm-view pane-border-status top
        set-option -p -t %0 window-style bg=default,fg=blue
        set-option -p -t %0 pane-border-style fg=blue
        set-option -p -t %0 pane-active-border-style fg=blue
        select-pane -t %0 -T alice
        set-option -p -t %0 pane-border-format '#[fg=blue,bold] #{pane_title} #[default]'
        set-option -p -t %0 remain-on-exit failed
        respawn-pane -k -t %0 -- 'cd / && env WHO=alice sh -c "echo \\$WHO in \\$PWD; exec cat"'
        has-session -t claude-swarm
        list-windows -t claude-swarm -F '#{window_name}'
        split-window -d -t %0 -v -P -F '#{pane_id}' -- cat
        select-pane -t %1 -T bob
        select-layout -t claude-swarm:swarm-view tiled
        show -gv focus-events
        show-options -Av default-shell""")
    both.see("%0", "alice in /")
    both.same("set -u pane-border-status")  # tmux moves the pane down for that line
    both.same("display-message -p -t %0 '#{client_termtype}|#{allow-passthrough}|#{focus-events}|#{pane_top}|"
              "#{pane_left}|#{status}|#{status-position}|#{window_bigger}|#{client_control_mode}'")
    both.change("kill-pane -t %0")
    both.same("kill-pane -t %1\n!has-session -t claude-swarm")


def test_sessions_windows_and_panes_are_made_selected_and_killed(both):
    both.change("""
        new-session -d -s work -n one -P cat
        !new-session -d -s work cat
        !new-session -s other cat
        new-session -d -s a.b:c -n two -P cat
        new -d -n three -P -F '#{session_name} #{session_id} #{window_id}' cat
        new-window -t work -n four -P cat
        new-window -d -t work:5 -n five -P cat
        !new-window -t work:5 -n again cat
        !new-window -t work:five -n again cat
        !new-window -t nowhere: cat
        neww -t work: -n six -P cat
        split-window -t work:one -P cat
        split-window -d -h -l 70% -t %0 -P cat
        splitw -d -t work:one.2 -P cat
        select-pane -t work:one.1
        select-pane -t %0 -T 'in #{session_name}, #1'
        kill-pane -t work:one
        kill-pane -t %0
        kill-window -t work:one
        kill-window -t @3
        !kill-window -t @3
        new-window -d -t work -n seven -P cat
        kill-session -t a_b
        !kill-session -t a_b
        !kill-pane -t %99""")
    both.same("kill-server")
    until(lambda: "unexpectedly" not in both.real.refusal("list-sessions"), "the real server's end")
    both.same("!list-sessions\n!kill-server\nnew-session -d -P -F '#{session_id} #{window_id} #{pane_id}' cat")


def test_targets(both):
    both.same("""
        new-session -d -s alpha -n edit cat ; new-window -d -n editor cat ; new-window -d -n logs cat
        split-window -d -t alpha:logs cat
        new-session -d -s alps -n main cat""")
    for target in ("alpha", "alph", "=alpha", "al*a", "$0", "@2", "%3", "alpha:", "alpha:1", "alpha:edit", "alpha:lo",
                   "alpha:=logs", "alpha:logs.1", "$0:@2.%3", "alpha:.0", "@2.1", ":", ":main", "main", "0", ""):
        both.same(f"list-panes -t {shlex.quote(target)} -F '#S:#W.#P #D'")
    for target in ("nope", "alp:", "=alph:", "$7", "@7", "%7", "alpha:7", "alpha:edi", "alpha:=lo", "alpha:logs.2",
                   "alps:@2", "nope:logs"):
        for command in ("has-session", "list-panes", "select-pane"):
            both.same(f"!{command} -t {shlex.quote(target)}")


def test_listings_and_formats(both):
    both.same("""
        new-session -d -s b -n one -x 100 -y 30 -c /usr cat ; new-window -n two cat ; new-session -d -s a -n three cat
        list-sessions -F '#{session_id}:#{session_name}:#{?session_attached,1,0}:#{session_windows}'
        list-windows -t b -F '#{window_id}:#{window_name}:#{?window_active,1,0} #{window_width}x#{window_height}'
        list-panes -t @0 -F '#{pane_id}:#{pane_title}:#{?pane_active,1,0} #{pane_width}x#{pane_height}'
        display -p -t %0 '## #, #} #[bold] #Z #S #I#F #P #T'
        display -p -t %0 '#{?window_active,a#,b,#{?pane_active,#{pane_id},no}} #{?#{pane_dead},dead,}.'
        display -p -F '#{session_name}'
        !display -p a b
        !has-session extra""")
    both.reach("display -p -t %0 '#{pane_current_command} #{pane_current_path}'", "cat /usr\n")
    both.same("ls", ignoring=r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}")
    both.same("lsw -t b\nlsw -a", ignoring=r"\[layout \S+\] ")
    both.same("lsp -t b\nlsp -s -t b\nlsp -a", ignoring=r"\[history .*?\] ")


def test_options(both):
    both.same("new-session -d -s s -n w cat ; split-window -d cat")
    for name in ("allow-passthrough default-shell focus-events history-limit mouse pane-active-border-style "
                 "pane-border-format pane-border-status pane-border-style remain-on-exit status status-position "
                 "window-active-style window-style").split():
        both.same(f"show -g {name} ; show -gv {name} ; show {name} ; show -A {name} ; show -pA {name}")
    for change in ("-g remain-on-exit on", "-w remain-on-exit failed", "-p -t %1 remain-on-exit off",
                   "-pu -t %1 remain-on-exit", "-u remain-on-exit", "-t s mouse on", "-g history-limit 10000",
                   "-s focus-events on", "-p -t %1 pane-border-style fg=red", "default-shell /bin/sh",
                   "-p -t %1 pane-border-format 'a b'"):
        name = next(word for word in change.split() if word[0] not in "-%" and word != "s")
        both.same(f"set {change}\nshow -g {name} ; show {name} ; show -pA -t %1 {name} ; show -pAv -t %0 {name}")
    both.same("""
        !set remain-on-exit perhaps
        !set mouse perhaps
        !set history-limit many
        !set default-shell /nowhere
        !set window-style
        !set""")


def test_a_pane_that_ends_goes_or_remains_and_is_respawned(both):
    both.same("new-session -d -s s -n w cat")
    for pane, (remain, status) in enumerate([("off", 3), ("failed", 0), ("failed", 3), ("on", 0)], 1):
        both.same(f"split-window -d -h -t %0 'read line; exit {status}' ; set -p -t %{pane} remain-on-exit {remain} ; "
                  f"send-keys -t %{pane} Enter")
    both.reach("list-panes -F '#D #{pane_dead} #{pane_dead_status}'", "%0 0 \n%4 1 0\n%3 1 3\n")
    both.change("""
        !respawn-pane -t %0 cat
        !respawn-pane -k -t %1 cat
        respawn-pane -t %3 -c /usr -e A=1 -e B=2 sh -c 'echo $A$B $PWD; exec cat'
        kill-pane -t %4""")
    both.see("%3", "12 /usr")
    both.same("respawn-pane -k -t %3 'echo again in $PWD; exec cat'")
    both.see("%3", "again in /usr")


def test_resizing_and_layouts(both):
    both.same("""
        new-session -d -s s -n w -x 100 cat ; split-window -h cat
        resize-pane -t %0 -x 40 ; display -p -t %0 '#{pane_width}x#{pane_height}'
        resize-pane -t %0 -x 30% ; display -p -t %0 '#{pane_width}x#{pane_height}'
        new-window -n v cat ; split-window -v cat ; resize-pane -y 7 ; display -p '#{pane_width}x#{pane_height}'
        select-layout main-vertical ; select-layout even-horizontal ; select-layout
        !select-layout crooked
        !resize-pane -t %9 -x 40""")
    both.same("!resize-pane -x wide\n!split-window -l wide cat")


def test_keys_reach_the_program_as_the_same_bytes(both, kolu):
    for tmux, file in zip(both, ("ours", "real")):
        tmux(f"new-session -d 'stty raw -echo; echo ready; exec cat >{file}'")
    both.see("%0", "ready")
    both.same(r"""
        send-keys 'two words' Enter enter C-m Tab Space BSpace Escape Up Down Left Right BTab PPage NPage IC DC
        send-keys C-c ^d M-x F1 F5 F12 x é Return Esc Ctrl+c S-expression '' 'semicolon\;'
        send-keys -l Enter C-Up
        send -- -l .""")
    until(lambda: all((kolu.home / file).read_bytes().endswith(b"-l.") for file in ("ours", "real")), "the last key")
    assert (kolu.home / "ours").read_bytes() == (kolu.home / "real").read_bytes()


def test_capturing(both, kolu):
    (kolu.home / "text").write_text("".join(f"line {n}\n" for n in range(9)) + "x" * 50 + "\n\n" + "日本語" * 5 +
                                    "\nmore\n" + "y" * 30 + "\n\33[31mred\33[m end\n")
    both.same("new-session -d -x 20 -y 8 'cat text; exec cat'")
    both.see("%0", "red end")
    for rows in ("", "-S -", "-S - -E -", "-S -5", "-S -500", "-S 2 -E 4", "-S 4 -E 2", "-S -7 -E -5", "-E 0", "-S 99",
                 "-S -500 -E -400"):
        both.same(f"capture-pane -p {rows}")
    for rows in ("", "-S -", "-S -5", "-S -7 -E -5", "-S 1 -E 5"):
        both.same(f"capture-pane -p -J {rows}")
    both.same("capture-pane -p -e -J -S - -E -\n!capture-pane -p -t %5", ignoring=r"\x1b\[[\d;]*m")
    for tmux in both:
        assert re.search(r"\x1b\[(0;)?31mred\x1b\[(0|39|)m end", tmux("capture-pane -p -e"))


def test_attaching_shows_the_active_pane_and_types_into_it(both, kolu):
    both.same("new-session -d -s s 'echo inside; exec cat'\n!attach-session -t s\n!attach-session -t nope:")
    for tmux in both:
        outer = both.ours.leader if tmux is both.ours else kolu.shell()
        kolu.type(outer, f"{shlex.join(tmux.command)} a -t s; echo status=$?")
        kolu.see(outer, "inside")
        until(lambda: tmux("ls -F '#{session_attached}'") == "1\n", "the client")
        kolu.type(outer, "typed")
        tmux.see("%0", "typed\ntyped")
        if tmux is both.ours:
            kolu("detach", *both.ours.panes())
        else:
            subprocess.run([*tmux.command, "detach-client", "-s", "s"], env=tmux.env, check=True)
        assert kolu.see(outer, r"status=\d+").endswith("status=0")
