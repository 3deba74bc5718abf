"""The tmux stand-in: where it is on PATH, what it can reach and store, and what becomes of its panes."""
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import alive, paths_under, until
from standins import Standins
from tmuxes import REAL, StandIn, Tmux, environment_of

WHICH = '"$(sh -c "command -v tmux")"'


def standin_path(kolu):
    return str(kolu.machine / "bin-with-tmux/tmux")


@pytest.mark.parametrize("shell, file, line", [
    ("bash", ".bashrc", "export PATH=/usr/bin:/bin"), ("zsh", ".zshrc", "export PATH=/usr/bin:/bin"),
    ("fish", ".config/fish/config.fish", "set -gx PATH /usr/bin /bin")])
def test_it_stays_first_on_path_through_start_up_files_sleep_and_a_power_cut(kolu, shell, file, line):
    (kolu.home / file).parent.mkdir(parents=True, exist_ok=True)
    (kolu.home / file).write_text(line + "\n")
    leader = kolu.create("--tmux", env={"SHELL": shutil.which(shell)})

    def found():
        return kolu("exec", leader, "--", "sh", "-c", "command -v tmux; command -v kolu; echo $TMUX.").split()
    expected = [standin_path(kolu), str(kolu.machine / "bin-with-tmux/kolu"), "."]
    assert found() == expected
    kolu("sleep", leader)
    kolu("wake", leader)
    assert found() == expected
    kolu.cut_power()
    kolu("restore")
    assert found() == expected and kolu.record(leader)["tmux"] == "leader"


def test_other_terminals_keep_the_real_tmux_even_if_a_leader_makes_them(kolu):
    tmux = StandIn(kolu)
    made = kolu.shell(env=tmux.env)
    assert kolu.evaluate(made, WHICH) == REAL and "tmux" not in kolu.record(made)
    tmux("new-session -d 'echo $(command -v tmux) $TMUX$TMUX_PANE.; exec cat'")
    tmux.see("%0", f"{REAL} .")


def test_run_gives_it_in_a_window_and_inside_a_terminal(kolu):
    outer = kolu.shell()
    script = "sh -c 'command -v tmux; tmux new-session -d -P -s made cat' --tmux"
    for number, prefix in enumerate(("env -u KAVAL_TERMINAL_ID ", "")):
        since = kolu.type(outer, f"{prefix}kolu run --tmux {script}")
        kolu.see(outer, r"made:\r", since)
        kolu.see(outer, "bin-with-tmux/tmux|^tmux", since)
        pane = max(kolu.records().values(), key=lambda record: record["createdAt"])
        assert pane["tmux"] == "pane" and (pane["parentId"] == outer) == bool(number)
        until(lambda: kolu.foreground(outer) == "bash", "the prompt")
    assert "--tmux has no effect" in kolu.run("run", "--tmux", "true").stderr


def test_an_agents_own_tmux_flag_is_not_ours(kolu):
    assert "tmux" not in kolu.record(kolu.create("--", "echo", "--tmux"))
    assert kolu.run("run", "echo", "--tmux").stderr == ""


def test_panes_are_children_with_readable_unique_names(kolu):
    tmux = StandIn(kolu, "--name", "lead")
    kolu.create("--name", "lead-bob")
    tmux("new-session -d -s team -n view cat ; split-window cat ; split-window cat ; new-window cat")
    assert set(tmux.panes()) == {"lead-view", "lead-view-2", "lead-view-3", "lead-team"}
    tmux("select-pane -t %0 -T alice ; select-pane -t %1 -T bob ; select-pane -t %2 -T '$(x) \33[31m; Zoë!'")
    tmux("respawn-pane -k -t %0 cat")
    assert set(tmux.panes()) == {"lead-alice", "lead-bob-2", "lead-x-31m-Zoë", "lead-team"}
    unnamed = StandIn(kolu)
    unnamed("new-session -d -s team cat")
    assert set(unnamed.panes()) == {"home-team"}


def test_it_reaches_only_the_panes_of_its_own_leader_and_server(kolu):
    tmux, other = StandIn(kolu), StandIn(kolu)
    child = kolu("create", "--parent", tmux.leader, "--name", "mine").strip()
    other("-L a new-session -d -s theirs cat")
    tmux("-L b new-session -d -s second cat")
    assert "no server running on a" in tmux.refusal("-L a kill-server")
    tmux("-L a new-session -d -s first cat")
    for target in ("mine", child, tmux.leader, "theirs", "second", "%1"):
        assert "can't find" in tmux.refusal(f"-L a kill-pane -t {target}")
    assert tmux("-L a list-panes -a -F '#S'") == "first\n"
    tmux("-L a kill-server")
    assert set(tmux.panes()) == {"mine", "home-second"} and set(other.panes()) == {"home-theirs"}

    # A pane that the user has put to sleep and woken is their own shell.
    kolu("sleep", "home-second")
    kolu("wake", "home-second")
    assert "no server" in tmux.refusal("-L b kill-pane -t %0")
    assert tmux.panes()["home-second"]["state"] == "active"
    assert "inside a kolu terminal" in Tmux(kolu, [standin_path(kolu)], kolu.env).refusal("list-sessions")


def test_what_it_does_not_know_is_named_and_changes_nothing(kolu):
    tmux = StandIn(kolu)
    tmux("new-session -d -s s 'echo up; exec cat'")
    tmux.see("%0", "up")
    before = {name: record["id"] for name, record in tmux.panes().items()}
    for line, named in {
        "bind-key x kill-pane": "bind-key", "set-hook -g x y": "set-hook", "-CC attach": "-C", "--help": "--help",
        "split-window -Z cat": "-Z", "kill-pane -a": "-a", "list-panes -t": "-t", "set -g prefix C-a": "prefix",
        "split-window -P -F '#{pane_tty}' cat": "#{pane_tty}", "display -p '#{?pane_id,a,#{nope}}'": "#{nope}",
        "display -p '#{==:a,b}'": "#{==:a,b}", "display -p '#(touch ran)'": "#(", "display -p '#{pane_id'": "lacks a }",
        "display -p '#{?pane_id,a}'": "two commas", f"display -p '{'#{?pane_id,' * 99}{',}' * 99}'": "too deeply",
        "display hello": "-p", "capture-pane": "-p", "capture-pane -p -S top": "top", "send-keys a C-Up": "C-Up",
        "kill-pane ; frobnicate": "frobnicate", "respawn-pane -k": "needs the command", "": "needs a command",
        "respawn-pane -k -c /nowhere cat": "/nowhere", "split-window no-such-program x": "no-such-program",
        "new-session -d -x 99999 cat": "cols",
    }.items():
        assert named in tmux.refusal(line), line
    assert {name: record["id"] for name, record in tmux.panes().items()} == before
    assert tmux("list-panes -a -F '#D' ; capture-pane -p").split() == ["%0", "up"]
    assert not (kolu.home / "ran").exists()


def test_ids_outlast_an_upgrade_and_the_death_of_each_daemon(kolu):
    tmux = StandIn(kolu)
    tmux("new-session -d -s s cat ; split-window cat ; new-window -n w cat ; kill-pane -t %0")
    listing = "list-panes -a -F '#{session_id} #{window_id} #{pane_id} #{pane_pid}'"
    before = tmux(listing)
    kolu.bin = kolu.other_build()
    kolu("upgrade")
    assert os.path.realpath(standin_path(kolu)) == str(kolu.bin / "kolu-tmux")
    for daemon in ("padi", "kaval", "keeper"):
        assert tmux(listing) == before
        kolu.crash(daemon)
    assert tmux("split-window -P -F '#D' cat ; send-keys -t %1 hello") == "%3\n"
    tmux.see("%1", "hello")


def test_calls_at_the_same_time_each_get_a_pane_of_their_own(kolu):
    tmux = StandIn(kolu)
    with ThreadPoolExecutor(12) as pool:
        statuses = [result.returncode for result in pool.map(tmux.run, ["new-session -d -s s cat"] * 6)]
        assert sorted(statuses) == [0, 1, 1, 1, 1, 1]
        made = list(pool.map(tmux, ["split-window -d -t %0 -P -F '#D' cat"] * 12))
        assert sorted(made) == sorted(f"%{number}\n" for number in range(1, 13)) and len(tmux.panes()) == 13
        list(pool.map(tmux, [f"kill-pane -t {pane}" for pane in made]))
    assert tmux("list-panes -F '#D'") == "%0\n" and len(tmux.panes()) == 1


def test_a_teammate_gets_the_environment_and_no_secret_is_stored_or_shown(kolu):
    agents = Standins(kolu)
    tmux = StandIn(kolu)
    tmux.env |= {"API_KEY": "s3cret-1", "CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "x", "TMUX": "x"}
    tmux("new-session -d -s s -e TOKEN=s3cret-2 'cd . && exec env PROXY=s3cret-3 claude --lead-verify-key=s3cret-4'")
    (pane,) = tmux.panes().values()
    agents.reach(pane["id"], "waiting")
    assert kolu("ask", pane["id"], "hello").strip() == "You said: hello"
    env = environment_of(pane["pid"])
    assert [env.get(name) for name in ("API_KEY", "TOKEN", "PROXY", "KAVAL_TERMINAL_ID")] == [
        "s3cret-1", "s3cret-2", "s3cret-3", pane["id"]]
    assert not {"CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "TMUX"} & set(env)
    assert "s3cret" not in kolu("ls", "--json") and "resume" not in kolu.json("explain", pane["id"])
    kolu("sleep", pane["id"])
    assert not [path for path in paths_under(kolu.root) if path.is_file() and not path.is_symlink()
                and b"s3cret" in path.read_bytes()]

    woken = kolu.json("wake", pane["id"])
    assert "started it through tmux" in woken["notice"] and "--resume" in woken["notice"]
    assert len(agents.events("start")) == 1 and "restoreTarget" not in woken


@pytest.mark.parametrize("cut", ["power", "park", "kill"])
def test_a_teammate_that_is_cut_off_keeps_its_turns_and_is_not_restored(kolu, cut):
    agents = Standins(kolu)
    tmux = StandIn(kolu)
    tmux("new-session -d -s s claude --agent-id=a@team")
    (pane,) = (record["id"] for record in tmux.panes().values())
    agents.reach(pane, "waiting")
    kolu("ask", pane, "hello")
    assert "restoreTarget" not in kolu.record(pane)
    {"power": kolu.cut_power, "park": lambda: kolu("stop", "--park"), "kill": lambda: agents.kill(pane)}[cut]()
    until(lambda: kolu.record(pane)["state"] == "exited", "the pane's end")
    assert pane not in kolu("restore")
    assert kolu.record(tmux.leader)["state"] == "active" and len(agents.events("start")) == 1
    assert agents.turns(pane, "prompt") == [("hello",)]
    assert tmux("new-session -d -s s -P -F '#D' cat") == "%0\n"


def test_panes_outlive_their_leader_and_its_files_go_with_it(kolu):
    tmux = StandIn(kolu)
    tmux("new-session -d -s s cat")
    (pane,) = tmux.panes().values()
    kolu("sleep", tmux.leader)
    kolu("wake", tmux.leader)
    assert tmux("list-panes -F '#{pane_pid}'") == f"{pane['pid']}\n"
    kolu("kill", tmux.leader)
    assert alive(pane["pid"]) and "parentId" not in kolu.record(pane["id"])
    assert not list((kolu.machine / "tmux").iterdir())


def test_a_damaged_file_is_named_and_left(kolu):
    tmux = StandIn(kolu)
    tmux("new-session -d -s s cat")
    (file,) = (path for path in (kolu.machine / "tmux" / tmux.leader).iterdir() if path.name != "lock")
    whole = file.read_bytes()
    for damaged in (b"", whole[:-9], whole.replace(b"version\1", b"version\2"), whole.replace(b"level\2", b"level\3")):
        file.write_bytes(damaged)
        assert f"{file} is damaged" in tmux.refusal("kill-server")
        assert file.read_bytes() == damaged and len(tmux.panes()) == 1
