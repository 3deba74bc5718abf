"""Sleep, wake, parking and restore."""
import os
import re
import shutil
import signal
import sqlite3
import subprocess

import pytest

from harness import PROMPT, alive, kill_and_wait, python, until
from standins import Standins
from test_create import shell_env
from wire import Wire

RC = {"bash": f"PS1='{PROMPT} '", "zsh": f"PS1='{PROMPT} '", "fish": f"function fish_prompt; echo -n '{PROMPT} '; end"}


def shell(kolu, name):
    return kolu.shell(env=shell_env(kolu, name, RC[name] + "\n"))


def reach(kolu, terminal, state):
    return until(lambda: (record := kolu.record(terminal))["state"] == state and record,
                 lambda: f"{state}, not {kolu.record(terminal)}")


def stored(kolu, terminal, column):
    with sqlite3.connect(f"file:{kolu.machine}/padi.db?mode=ro", uri=True) as db:
        return db.execute(f"SELECT {column} FROM terminals WHERE id = ?", [terminal]).fetchone()[0]


def converse(agents, *argv, **options):
    terminal = agents.start(*argv, **options)
    agents.submit(terminal, "remember the milk")
    session = until(lambda: agents.events("end", terminal), "the turn's end")[-1]["session"]
    agents.reach(terminal, "waiting", sessionId=session)
    until(lambda: stored(agents.kolu, terminal, "agent_session") == session, "the conversation to be saved")
    return terminal, session


@pytest.mark.core
def test_sleep_frees_the_processes_and_wake_returns_to_the_same_place(kolu):
    (kolu.home / "a dir").mkdir()
    parent = kolu.shell()
    terminal = kolu("create", "--parent", parent, "--name", "nap", "--intent", "why", "--size", "100x30",
                    "--env", "KEPT=yes").strip()
    kolu.type(terminal, "cd 'a dir'; seq -f 'line %g' 100; printf '\\e[31mred\\e[m\\n'; sleep 1000")
    until(lambda: kolu.foreground(terminal) == "sleep")
    before, screen = kolu.record(terminal), kolu.lines(terminal)

    asleep = kolu.json("sleep", "nap")
    assert asleep["state"] == "sleeping" and asleep["sleptAt"] >= before["lastActivityAt"]
    assert not {"agent", "foreground", "ports", "exit"} & set(asleep)
    assert not alive(before["pid"]) and "sleep" not in kolu.own_processes().values()
    assert kolu.lines(terminal) == screen and kolu.json("sleep", "nap")["sleptAt"] == asleep["sleptAt"]
    assert re.search("`kolu (--host box )?wake ", kolu.refusal("send", "nap", "x"))
    assert "sleeping" in kolu.refusal("create", "--toplevel", "--name", "nap")
    assert kolu("restore") == ""

    kolu.crash("padi")
    awake = kolu.json("wake", "nap", env={"DISPLAY": ":7", "PATH": "/nowhere"})
    same = ("id", "name", "intent", "parentId", "cwd", "cols", "rows")
    assert awake["state"] == "active" and [awake[key] for key in same] == [before[key] for key in same]
    assert awake["offset"] >= asleep["offset"] >= before["offset"]
    assert kolu.evaluate(terminal, "$KEPT$DISPLAY$(seq 1)$KAVAL_TERMINAL_ID") == f"yes:71{terminal}"
    assert kolu.lines(terminal)[:len(screen) + 1] == [*screen, "[kolu: woken]"]
    assert re.search(r"\x1b\[[0-9;]*31mred", kolu("snapshot", terminal, "--ansi"))
    assert kolu.json("wake", "nap")["pid"] == awake["pid"]

    kolu.crash("kaval")
    assert kolu.evaluate(terminal, "again") == "again" and kolu.lines(terminal)[:len(screen)] == screen


def test_a_sleeper_keeps_the_screen_from_before_the_hangup_and_the_one_behind_it(kolu):
    terminal = kolu.create("--", *python(
        "import signal\nsignal.signal(1, lambda *_: os.write(1, b'\\33[2J\\33[?1049l') and sys.exit())\n"
        "os.write(1, b'be' b'hind\\n\\33[?1049h\\33[?1000hin' b' front'); signal.pause()"))
    kolu.see(terminal, "in front")
    kolu("sleep", terminal)
    assert "in front" in kolu.lines(terminal, "--viewport")
    kolu("wake", terminal)
    assert [line for line in kolu.lines(terminal) if line in ("behind", "in front")] == ["behind", "in front"]


def test_a_terminal_that_cannot_be_saved_does_not_sleep(kolu):
    terminal = kolu.shell()
    shutil.rmtree(kolu.machine / "screens", ignore_errors=True)
    (kolu.machine / "screens").write_text("in the way")
    assert "cannot write" in kolu.refusal("sleep", terminal)
    assert kolu.evaluate(terminal, "alive") == "alive"
    (kolu.machine / "screens").unlink()


def test_quick_rounds_of_sleep_and_wake_with_crashes_keep_one_terminal(kolu):
    terminal = kolu.shell()
    for turn in range(9):
        assert kolu.evaluate(terminal, f"turn{turn}") == f"turn{turn}"
        for verb in ("sleep", "wake"):
            victim = kolu.pids()[("padi", "kaval", "keeper")[turn % 3]]
            calls = [kolu.start(verb, terminal) for _ in range(2)]
            kill_and_wait(victim)
            assert [call.wait() for call in calls] == [0, 0], [call.communicate() for call in calls]
    assert list(kolu.records()) == [terminal]
    until(lambda: list(kolu.own_processes().values()).count("bash") == 1)  # its start-up files fork
    assert [line for line in kolu.lines(terminal) if line.startswith("=")] == [f"=turn{n}" for n in range(9)]


@pytest.mark.core
def test_wake_returns_an_agent_to_its_conversation_with_its_flags(kolu):
    agents = Standins(kolu)
    settings = kolu.home / "other settings"
    terminal, session = converse(agents, "env", f"CLAUDE_CONFIG_DIR={settings}", "claude", "--model", "it's big")
    for _ in range(2):
        target = kolu.json("sleep", terminal)["restoreTarget"]
        assert (target["kind"], target["sessionId"]) == ("exact", session)
        awake = kolu.json("wake", terminal)
        assert (awake["agent"]["state"], awake["agent"]["sessionId"]) == ("waiting", session)
        assert agents.events("start")[-1]["argv"][-4:] == ["--resume", session, "--model", "it's big"]
        assert session not in awake["lastAgentCommand"] and "notice" not in awake
    assert agents.prompts() == ["remember the milk"]


def test_an_agent_without_a_prompt_starts_afresh_and_one_that_was_quit_not_at_all(kolu):
    agents = Standins(kolu)
    terminal = agents.start("claude")
    assert kolu.json("sleep", terminal)["restoreTarget"]["kind"] == "fresh"
    assert kolu.json("wake", terminal)["agent"]["state"] == "waiting"
    assert "--resume" not in agents.events("start")[-1]["argv"]

    agents.submit(terminal, "/exit")
    until(lambda: not agents.agent(terminal))
    asleep = kolu.json("sleep", terminal)
    assert "restoreTarget" not in asleep and "claude" in asleep["lastAgentCommand"]
    kolu("wake", terminal)
    assert kolu.evaluate(terminal, "shell") == "shell" and len(agents.events("start")) == 2


@pytest.mark.parametrize("loss, reason", [("transcript", "status 1"), ("program", "status 127"),
                                          ("directory", "No such file"), ("shell", "replaced bash with dash")])
def test_a_resume_that_fails_leaves_a_shell_and_says_why(kolu, loss, reason):
    agents = Standins(kolu)
    (kolu.home / "project").mkdir()
    terminal, session = converse(agents, create=("--cwd", "project"))
    kolu("sleep", terminal)
    if loss == "shell":
        (kolu.home / ".bashrc").write_text("exec dash\n")
    else:
        shutil.rmtree({"transcript": kolu.home / ".claude/projects", "program": agents.bin,
                       "directory": kolu.home / "project"}[loss])
    if loss == "transcript":
        shutil.rmtree(kolu.machine / "turns")
    complaint = kolu.run("wake", terminal).stderr
    record = kolu.record(terminal)
    assert reason in record["notice"] and session in record["notice"] and record["notice"] in complaint
    assert "restoreTarget" not in record and kolu.evaluate(terminal, "shell") == "shell"


def test_after_a_power_cut_restore_brings_back_all_but_arbitrary_commands(kolu):
    agents = Standins(kolu)
    boss, session = converse(agents, "claude", "--verbose", create=("--name", "boss", "--size", "90x20"))
    child = kolu("create", "--parent", boss, "--", "sh", "-c", "echo ran >>count; seq 1000; exec cat").strip()
    bare = kolu.program(["sh", "-c", "echo ran >>count; echo bare; exec cat"])
    kolu.see(child, "^1000")
    kolu("resize", child, "70x10")
    sleeper = kolu.shell()
    kolu("sleep", sleeper)
    before = kolu.records()
    until(lambda: all((kolu.machine / "screens" / t).exists() and stored(kolu, t, "saved_offset") ==
                      kolu.record(t)["offset"] for t in (boss, child, bare)), "the history to be saved")
    kolu("pin", sleeper)  # padi writes this after the earlier changes
    assert {file.stat().st_mode & 0o777 for file in kolu.machine.glob("screens/*")} == {0o600}

    kolu.cut_power()
    assert {t: r["state"] for t, r in kolu.records().items()} == {
        boss: "parked", child: "parked", bare: "parked", sleeper: "sleeping"}
    assert kolu.lines(bare) == ["bare"]
    assert set(kolu("restore").split()) == {boss, child, bare}
    after = kolu.records()
    for key in ("name", "parentId", "cwd", "cols", "rows"):
        assert {t: r.get(key) for t, r in after.items()} == {t: r.get(key) for t, r in before.items()}
    assert after[boss]["agent"]["sessionId"] == session and "--verbose" in agents.events("start")[-1]["argv"]
    assert [line for line in kolu.lines(child) if line.isdigit()] == [str(n) for n in range(1, 1001)]
    assert kolu.evaluate(child, "shell") == kolu.evaluate(bare, "shell") == "shell"
    assert (kolu.home / "count").read_text() == "ran\nran\n"
    assert kolu.json("restore") == {"restored": []}


@pytest.mark.parametrize("name", RC)
def test_a_shutdowns_hangup_parks_a_shell_and_its_user_leaving_does_not(kolu, name):
    idle, busy, left, ended = (shell(kolu, name) for _ in range(4))
    kolu.type(idle, "expr 40 + 2")
    until(lambda: kolu.lines(idle)[-2:] == ["42", PROMPT])
    kolu.type(busy, "true exec 'it; exit'; sleep 1000")
    until(lambda: kolu.foreground(busy) == "sleep")
    kolu.type(left, "true;exit 1")
    kolu.type(ended, "false")
    until(lambda: kolu.lines(ended)[-2:] == [f"{PROMPT} false", PROMPT])
    kolu("send", ended, "--key", "C-d")
    (sleeper,) = until(lambda: [pid for pid, comm in kolu.own_processes().items() if comm == "sleep"])
    for pid in (kolu.record(idle)["pid"], kolu.record(busy)["pid"], sleeper):
        subprocess.call(["kill", "-HUP", str(pid)])
    for terminal, state in {idle: "parked", busy: "parked", left: "exited", ended: "exited"}.items():
        assert reach(kolu, terminal, state)["exit"] == kolu.ending(terminal)
    assert set(kolu("restore").split()) == {idle, busy}


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("flags", [(), ("--no-shell",)])
def test_an_agent_that_is_killed_before_its_terminal_is_still_restored(kolu, how, flags):
    agents = Standins(kolu)
    terminal, session = converse(agents, create=flags)
    os.kill(agents.events("start")[0]["pid"], how)
    until(lambda: not agents.agent(terminal))
    if not flags:
        until(lambda: PROMPT in kolu("snapshot", terminal, "--viewport"))
        os.kill(kolu.record(terminal)["pid"], signal.SIGHUP)
    reach(kolu, terminal, "parked")
    assert kolu.json("restore")["restored"][0]["terminal"]["agent"]["sessionId"] == session


def kill_agent(agents, terminal):
    offset = agents.kolu.record(terminal)["offset"]
    agents.signal(terminal, signal.SIGKILL)
    agents.lose(terminal)
    agents.kolu.see(terminal, "ready", offset)


@pytest.mark.parametrize("name", RC)
def test_an_agent_that_is_killed_under_its_shell_is_resumed_in_that_shell(kolu, name):
    agents = Standins(kolu)
    terminal, session = converse(agents, env=shell_env(kolu, name, RC[name] + "\n"))
    pid = kolu.record(terminal)["pid"]
    kill_agent(agents, terminal)
    [restored] = kolu.json("restore")["restored"]
    assert (restored["terminal"]["pid"], restored["terminal"]["agent"]["sessionId"]) == (pid, session)
    assert kolu("restore") == ""

    kill_agent(agents, terminal)
    kolu("send", terminal, "half a line")
    assert "half-written" in kolu.refusal("wake", terminal)
    kolu("send", terminal, "--key", "C-u")
    assert kolu.json("wake", terminal)["agent"]["sessionId"] == session
    assert len(agents.events("start")) == 3


@pytest.mark.parametrize("asleep", [False, True])
def test_an_agent_that_is_killed_as_it_resumes_is_reported_and_can_be_tried_again(kolu, asleep):
    agents, gate = Standins(kolu), kolu.home / "open"
    gate.touch()
    terminal, session = converse(agents, create=("--env", f"STANDIN_GATE={gate}"))
    kolu("sleep", terminal) if asleep else kill_agent(agents, terminal)
    gate.unlink()
    waking = kolu.start("wake", terminal)
    os.kill(until(lambda: agents.events("start")[1:])[0]["pid"], signal.SIGKILL)
    assert "was killed as it resumed" in waking.communicate()[1]
    gate.touch()
    woken = kolu.json("wake", terminal)
    assert woken["agent"]["sessionId"] == session and not woken.get("notice")


@pytest.mark.parametrize("line", ["exec claude", "claude; exit"])
def test_an_agent_that_takes_its_shell_with_it_is_restored_whatever_the_mouse_did(kolu, line):
    agents = Standins(kolu)
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        terminal = padi.call("lifecycle_create", placement={"kind": "toplevel"}, run=line)["id"]
    agents.reach(terminal, "waiting")
    until(lambda: stored(kolu, terminal, "agent_kind"))
    with Wire(kolu.status()["kaval"]["socket"]) as viewer:
        viewer.request("view_attach", id=terminal, cols=80, rows=24, token=1)
        viewer.request("view_input", data=b"\x1b[<35;5;5M\x1b[O")
        until(lambda: viewer.receive()[:3] == [1, viewer.last_id, None], "the input to be taken")
    agents.signal(terminal, signal.SIGTERM)
    assert reach(kolu, terminal, "parked")["restoreTarget"]["agent"] == "claude-code"


def test_run_finds_its_agent_again_after_a_restore(kolu, window):
    agents = Standins(kolu)
    kolu.pids()
    first = window("run", "claude")
    (terminal,) = until(kolu.records)
    agents.reach(terminal, "waiting")
    agents.submit(terminal, "hello")
    until(lambda: stored(kolu, terminal, "agent_session"))
    kolu.cut_power()
    first.close()
    kolu("restore")
    window("run", "claude")
    until(lambda: kolu.record(terminal)["viewers"])
    assert list(kolu.records()) == [terminal]


def test_a_pinned_terminal_keeps_its_name_and_is_recreated(kolu):
    pinned, other = kolu.shell("--name", "main"), kolu.shell()
    assert kolu.json("pin", "main") == {"id": pinned, "pinned": True}
    for terminal in (pinned, other):
        kolu.type(terminal, "exit")
        kolu.ending(terminal)
    kolu.crash("padi")
    assert "pinned" in kolu.refusal("create", "--toplevel", "--name", "main")
    for _ in range(101):
        last = kolu.program(["true"])
    kolu.ending(last)
    until(lambda: other not in kolu.records(), "the oldest to expire")
    assert kolu("restore").split() == [pinned] and kolu.evaluate("main", "back") == "back"
    kolu("unpin", "main")
    kolu.type(pinned, "exit")
    kolu.ending(pinned)
    assert kolu("restore") == ""


@pytest.mark.core
def test_killing_a_parent_passes_its_children_up(kolu):
    top = kolu.create()
    middle = kolu("create", "--parent", top).strip()
    leaf = kolu("create", "--parent", middle).strip()
    kolu("sleep", middle)
    kolu("kill", middle)
    assert kolu.record(leaf)["parentId"] == top and not list(kolu.machine.glob(f"screens/{middle}"))
    kolu("kill", top)
    kolu.crash("padi")
    assert "parentId" not in kolu.record(leaf)


def test_a_saved_screen_that_is_cut_short_is_called_damaged_and_does_not_stop_a_wake(kolu):
    terminal = kolu.shell()
    assert kolu.evaluate(terminal, "old") == "old"
    kolu("sleep", terminal)
    file = kolu.machine / "screens" / terminal
    file.write_bytes(file.read_bytes()[:50])
    assert "damaged" in kolu.refusal("snapshot", terminal)
    kolu("wake", terminal)
    assert kolu.evaluate(terminal, "new") == "new"


def test_saving_history_can_be_turned_off(kolu):
    terminal = kolu.shell()
    file = kolu.machine / "screens" / terminal
    until(file.exists, "the first save")
    kolu.configure("[history]\nsave = no\n")
    kolu.see(terminal, "^100", kolu.type(terminal, "seq 100"))
    until(lambda: not file.exists(), "the saved screen to go")
    assert not (kolu.machine / "log" / terminal).exists()
    kolu("sleep", terminal)
    assert "100" in kolu.lines(terminal) and "50" not in kolu.lines(terminal)
