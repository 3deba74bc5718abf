"""kolu refresh: an agent whose program has been updated is marked, and restarted with nothing lost."""
import json
import os
import re
import shutil
import signal
import sys
import time

import pytest

from harness import PATIENCE_S, alive, until
from idleness import until_none_wakes
from standins import KINDS, Standins
from test_definitions import MANUAL, Chat
from test_launchers import BWRAP, needs_bwrap
from test_restore import stored
from tmuxes import environment_of

NPM_MTIME = 499162500
SLOW_EXIT = """
    def emit(self, event, text=""):
        import os, time
        if event == "quit":
            self.log("quitting")
            while not os.path.exists(os.path.expanduser("~/may-quit")):
                time.sleep(0.01)
        super().emit(event, text)
"""
HIDES_ITS_FILES = """
    def open(self):
        import os
        os.environ["CODEX_HOME"] = os.path.abspath("elsewhere")
        super().open()
"""
LOGS_ITS_SETTING = """
    def open(self):
        import os
        super().open()
        os.umask(mask := os.umask(0))
        self.log("setting", value=os.environ.get("SETTING"), umask=mask)
"""


class Updates(Standins):
    def install(self, name, methods=""):
        """As npm does: a new file, with the same time as the old, takes its place."""
        path = self.bin / name
        path.rename(self.bin / "old")
        self.override(name, methods)
        os.utime(path, (NPM_MTIME, NPM_MTIME))
        (self.bin / "old").unlink()

    def is_outdated(self, terminal):
        return self.kolu.record(terminal).get("outdated", False)

    def results(self, *args, status=0):
        return {row["id"]: row for row in self.kolu.json("refresh", *args, status=status)["agents"]}

    def pids(self, terminal):
        return [row["pid"] for row in self.events("start", terminal)]

    def converse(self, *argv, **options):
        """Returns the terminal and its conversation, which has had a turn."""
        terminal = self.start(*argv, **options)
        return terminal, self.first_turn(terminal)

    def first_turn(self, terminal):
        self.kolu("ask", terminal, "apples")
        return until(lambda: self.kolu.record(terminal).get("restoreTarget", {}).get("sessionId"))

    def typed(self, line):
        terminal = self.kolu.shell()
        self.kolu.type(terminal, line)
        self.reach(terminal, "waiting")
        return terminal

    def begin_slow_refresh(self, terminal, *flags):
        """Returns the running command, once the old agent is ending. It ends when may_quit is called."""
        refresh = self.kolu.start("refresh", "--force", terminal, *flags)
        until(lambda: self.events("quitting", terminal), "the old agent to be told to end")
        return refresh

    def may_quit(self):
        (self.kolu.home / "may-quit").touch()


@pytest.fixture
def agents(kolu):
    return Updates(kolu)


def outcome(command):
    out, err = command.communicate(timeout=PATIENCE_S)
    return command.returncode, out, err


@pytest.mark.parametrize("name", KINDS)
def test_an_updated_agent_is_marked_and_comes_back_on_its_conversation(kolu, agents, name):
    terminal, session = agents.converse(name, "--model", "big")
    assert agents.results()[terminal]["result"] == "current" and not agents.is_outdated(terminal)
    shell = kolu.record(terminal)["pid"]

    agents.install(name, LOGS_ITS_SETTING)
    until(lambda: agents.is_outdated(terminal))
    assert "outdated" not in kolu("ls")
    assert kolu("refresh").split() == [terminal]
    record = kolu.record(terminal)
    assert record["pid"] == shell and not {"outdated", "attention", "notice"} & record.keys()
    assert len(agents.events("setting")) == 1
    assert {session, "--model", "big"} <= set(agents.events("start")[-1]["argv"])
    assert kolu("ask", terminal, "pears").strip() == "You said: pears"
    assert agents.turns(terminal, "prompt", "outcome", "sessionId") == [("apples", "done", session),
                                                                        ("pears", "done", session)]
    assert kolu("refresh") == ""

    agents.install(name)
    until(lambda: agents.is_outdated(terminal))
    assert kolu("refresh").split() == [terminal] and len(agents.pids(terminal)) == 3


def test_people_see_the_mark_come_with_nothing_polled(kolu, agents, window):
    terminal = agents.start("claude")
    until_none_wakes([kolu.pids()["padi"]])
    fleet = window("attach", size=(140, 24))
    fleet.see("claude")
    agents.install("claude")
    fleet.see("outdated")
    window("ls", size=(140, 24)).see("outdated")
    assert agents.is_outdated(terminal)


def test_a_touch_or_a_new_padi_makes_no_mark_and_a_new_padi_keeps_or_finds_one(kolu, agents):
    claude, codex = agents.start("claude"), agents.start("codex")
    (agents.bin / "claude").touch()
    (agents.bin / "claude").chmod(0o700)
    kolu.crash("padi")
    assert {row["result"] for row in agents.results().values()} == {"current"}
    with kolu.without_padi():
        agents.install("codex")
    until(lambda: agents.is_outdated(codex))
    kolu("upgrade", "--force")
    until(lambda: agents.is_outdated(codex))
    assert not agents.is_outdated(claude)


def test_an_agent_that_started_and_was_updated_while_no_padi_ran_is_marked(kolu, agents):
    terminal = kolu.shell()
    kolu.type(terminal, "until [ -e go ]; do sleep 0.01; done; claude")
    with kolu.without_padi():
        (kolu.home / "go").touch()
        (start,) = until(lambda: agents.events("start"))
        until(lambda: time.time() * 1000 > start["at"] + 50, "the kernel's coarse clocks to move on")
        agents.install("claude")
    until(lambda: agents.is_outdated(terminal))


@pytest.mark.parametrize("layout", ["link", "folder", "wrapper"])
def test_a_link_to_a_new_version_is_followed(kolu, agents, layout):
    """As Claude Code's installer, mise and nix have it. The old version stays where it is."""
    for version, methods in (("1", ""), ("2", LOGS_ITS_SETTING)):
        folder = kolu.home / "versions" / version
        (folder / "real").mkdir(parents=True)
        agents.override("claude", methods)
        (agents.bin / "claude").rename(folder / "real/claude")
        (folder / "claude").write_text(f'#!/bin/sh\nexec {folder}/real/claude "$@"\n')
        (folder / "claude").chmod(0o755)
    link = kolu.home / "current" if layout == "folder" else agents.bin / "claude"
    if layout == "folder":
        (agents.bin / "claude").symlink_to("../" + os.path.relpath(link, agents.bin.parent) + "/real/claude")

    def point_at(version):
        inside = {"link": "real/claude", "folder": "", "wrapper": "claude"}[layout]
        (kolu.home / "new").symlink_to(kolu.home / "versions" / version / inside)
        (kolu.home / "new").rename(link)

    point_at("1")
    terminal = agents.typed("claude")
    session = agents.first_turn(terminal)
    point_at("1")
    kolu.crash("padi")
    assert agents.results()[terminal]["result"] == "current"
    point_at("2")
    until(lambda: agents.is_outdated(terminal))
    assert kolu("refresh").split() == [terminal]
    assert agents.events("setting")[-1]["session"] == session and not agents.is_outdated(terminal)
    kolu.crash("padi")
    assert agents.results()[terminal]["result"] == "current"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_shell_keeps_its_jobs_and_variables(kolu, agents, shell):
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    (kolu.home / ".zshrc").touch()
    agents.override("claude", LOGS_ITS_SETTING)
    terminal = kolu.create(env={**kolu.env, "SHELL": shutil.which(shell)})
    kolu("send", terminal, "--submit", "export SETTING=mine; sh -c 'echo $$ >job; exec sleep 999' &")
    job = int(until(lambda: (kolu.home / "job").exists() and (kolu.home / "job").read_text()))
    kolu("send", terminal, "--submit", "claude")
    agents.reach(terminal, "waiting")
    session = agents.first_turn(terminal)
    result = agents.results("--force")[terminal]
    assert result["result"] == "refreshed" and "lostVariables" not in result
    assert alive(job)
    assert [(row["value"], row["session"]) for row in agents.events("setting")] == [("mine", session)] * 2


def test_a_variable_that_only_an_alias_gave_is_named(kolu, agents):
    with open(kolu.home / ".bashrc", "a") as rc:
        rc.write("alias mine='SETTING=mine claude'\n")
    assert "without SETTING" in kolu.run("refresh", "--force", agents.typed("mine")).stderr


def test_a_run_window_stays_and_its_agent_keeps_its_environment(kolu, agents, window):
    kolu.pids()
    agents.override("claude", LOGS_ITS_SETTING)
    kolu.env["SETTING"] = "only in this window"
    mask = os.umask(0o27)
    viewer = window("run", "claude", "--model", "big")
    os.umask(mask)
    del kolu.env["SETTING"]
    (terminal,) = until(kolu.records)
    agents.reach(terminal, "waiting")
    viewer.type(b"apples")
    agents.see(terminal, "apples")
    viewer.type(b"\r")
    viewer.see("You said: apples")
    session = agents.reach(terminal, "waiting")["sessionId"]

    for _ in range(2):
        agents.install("claude", LOGS_ITS_SETTING)
        assert kolu("refresh").split() == [terminal]
        kolu.crash("padi")
    assert [(row["value"], row["umask"], row["session"]) for row in agents.events("setting")] == [
        ("only in this window", 0o27, session)] * 3
    assert agents.events("start")[-1]["argv"] == ["--resume", session, "--model", "big"]
    assert kolu.record(terminal)["pid"] == agents.pids(terminal)[-1] and agents.box(terminal) == "empty"
    kolu("ask", terminal, "pears")
    viewer.see("You said: pears")
    assert agents.turns(terminal, "prompt", "outcome") == [("apples", "done"), ("pears", "done")]

    viewer.close()
    until(lambda: not kolu.record(terminal)["viewers"])
    again = window("run", "claude", "--model", "big")
    again.see("You said: pears")
    again.type(b"\x04")
    assert again.finish() == 0


@pytest.mark.parametrize("how", ["turn", "dialog", "draft", "background"])
def test_it_waits_and_says_for_what(kolu, agents, how):
    terminal = agents.start("claude")
    if how == "draft":
        kolu("send", terminal, "half a thought")
        agents.see(terminal, "half a thought")
    else:
        agents.submit(terminal, {"turn": "mock:until=go", "dialog": "mock:tool", "background": "mock:serve"}[how])
        agents.reach(terminal, {"turn": "thinking", "dialog": "awaiting_user", "background": "waiting"}[how])
    if how == "background":
        agents.reach(terminal, "waiting", background=1)
    agents.install("claude")
    until(lambda: agents.results("--timeout", 200, status=2)[terminal]["waitsFor"] == how)
    assert len(agents.pids(terminal)) == 1
    if how == "background":
        return

    refresh = kolu.start("refresh")
    assert {"turn": "its turn", "dialog": "a dialog", "draft": "half-written"}[how] in refresh.stderr.readline()
    if how == "turn":
        (kolu.home / "go").touch()
    else:
        kolu("send", terminal, "--key", "C-c" if how == "draft" else "Enter")
    assert outcome(refresh)[0] == 0 and len(agents.pids(terminal)) == 2
    assert agents.turns(terminal, "outcome") == ([] if how == "draft" else [("done",)])
    assert agents.attention(terminal) == (None if how == "draft" else "finished")


@pytest.mark.parametrize("create", [(), ("--no-shell",)], ids=["shell", "no-shell"])
def test_prompts_from_before_and_meanwhile_reach_the_new_agent_once(kolu, agents, create):
    agents.override("claude", SLOW_EXIT)
    terminal = agents.start("claude", create=create)
    for prompt in ("first mock:until=go", "second", "third"):
        kolu("ask", terminal, "--no-wait", prompt)
    agents.reach(terminal, "thinking")
    refresh = kolu.start("refresh", "--force")
    assert "its turn" in refresh.stderr.readline()
    (kolu.home / "go").touch()
    until(lambda: agents.events("quitting"))
    kolu("ask", terminal, "--no-wait", "fourth")
    ask = kolu.start("ask", terminal, "fifth")
    wait = kolu.start("wait", terminal, "--until", "match:You said: fifth")
    agents.may_quit()

    assert outcome(refresh)[0] == 0 and outcome(ask)[:2] == (0, "You said: fifth\n") and outcome(wait)[0] == 0
    old, new = agents.pids(terminal)
    assert [(row["pid"], row["text"].split()[0]) for row in agents.events("prompt")] == [
        (old, "first"), *((new, word) for word in ("second", "third", "fourth", "fifth"))]
    assert agents.turns(terminal, "outcome") == [("done",)] * 5 and len(set(agents.turns(terminal, "sessionId"))) == 1


@pytest.mark.parametrize("create", [(), ("--no-shell",)], ids=["shell", "no-shell"])
def test_keys_typed_during_the_restart_go_to_the_new_agent(kolu, agents, window, create):
    agents.override("claude", SLOW_EXIT)
    terminal = agents.start("claude", create=create)
    viewer = window("attach", terminal)
    viewer.see("for shortcuts")
    viewer.type(b"old")
    agents.see(terminal, "old")
    viewer.type(b"\x15")
    refresh = agents.begin_slow_refresh(terminal)
    viewer.type(b"touch ran\r")
    agents.may_quit()
    assert outcome(refresh)[0] == 0
    viewer.see("You said: touch ran")
    assert agents.prompts() == ["touch ran"] and not (kolu.home / "ran").exists()


def test_if_the_new_agent_fails_nothing_reaches_the_shell(kolu, agents, window):
    agents.override("claude", SLOW_EXIT)
    terminal, session = agents.converse("claude")
    viewer = window("attach", terminal)
    viewer.see("for shortcuts")
    agents.install("claude", "    def open(self):\n        sys.exit('broken')")
    refresh = agents.begin_slow_refresh(terminal, "--json")
    viewer.type(b"touch ran\r")
    send = kolu.start("send", terminal, "--submit", "touch ran")
    agents.may_quit()

    status, out, _ = outcome(refresh)
    (result,) = json.loads(out)["agents"]
    assert (status, result["result"], result["unsent"]) == (1, "failed", "touch ran\r")
    assert f"--resume {session}" in result["reason"] and agents.attention(terminal) == "failed"
    assert outcome(send)[0] == 1
    viewer.type(b"echo al''ive\r")
    viewer.see("alive")
    assert not (kolu.home / "ran").exists()


@pytest.mark.parametrize("damage, words", [
    (None, "is missing"), ("", "not a whole program"), (b"\x7fELF", "not a whole program"),
    ("#!/no/such/node\n", "needs /no/such/node"),
    (f"#!{sys.executable}\nimport sys\nsys.exit('its native part is not installed')\n", "native part")])
def test_a_program_that_is_missing_or_half_installed_is_refused(kolu, agents, damage, words):
    kolu.env["PATH"] = f"{agents.bin}:/usr/bin:/bin"
    if shutil.which("claude", path="/usr/bin:/bin"):
        pytest.skip("a real claude would be found")
    terminal, _ = agents.converse("claude")
    path = agents.bin / "claude"
    path.unlink()
    if isinstance(damage, bytes):
        with open(sys.executable, "rb") as whole:
            path.write_bytes(whole.read(5000))
    elif damage is not None:
        path.write_text(damage)
    if damage is not None:
        path.chmod(0o755)
    result = kolu.run("refresh", status=1)
    assert terminal[:8] in result.stderr and words in result.stderr and not result.stdout
    assert kolu("ask", terminal, "pears").strip() == "You said: pears" and len(agents.pids(terminal)) == 1


@pytest.mark.parametrize("line, words", [
    ("setpriv --no-new-privs claude", "no_new_privs"), ("claude; touch ran", "rest of its command line"),
    ("claude || touch ran", "rest of its command line"), ("MY_TOKEN=abc claude", "MY_TOKEN"),
    ("exec claude", "place of its shell")])
def test_an_agent_that_could_not_come_back_is_left_running_and_the_others_are_refreshed(kolu, agents, line, words):
    refused, other = agents.typed(line), agents.start("codex")
    results = agents.results("--force", status=1)
    assert results[other]["result"] == "refreshed"
    assert results[refused]["result"] == "refused" and words in results[refused]["reason"]
    assert alive(*agents.pids(refused)) and not (kolu.home / "ran").exists()


def test_a_one_shot_a_nested_shell_and_an_unknown_conversation_are_refused(kolu, agents):
    one_shot = kolu.create("--", "claude", "-p", "mock:until=never")
    nested = kolu.shell()
    kolu.see(nested, "inner> ", kolu.type(nested, "PS1=in'ner> ' bash --norc"))
    kolu.type(nested, "claude")
    agents.reach(nested, "waiting")
    agents.override("codex", HIDES_ITS_FILES)
    lost = agents.start("codex")
    agents.submit(lost, "apples")
    agents.see(lost, "You said: apples")
    agents.reach(one_shot, "thinking")
    results = agents.results("--force", status=1)
    assert "one prompt" in results[one_shot]["reason"] and "cannot see" in results[nested]["reason"]
    assert "which conversation" in results[lost]["reason"]


def test_after_clear_the_new_agent_is_empty_too(kolu, agents):
    terminal, session = agents.converse("claude")
    agents.submit(terminal, "/clear")
    until(lambda: agents.agent(terminal)["sessionId"] != session)
    assert kolu("refresh", "--force").split() == [terminal] and agents.events("start")[-1]["argv"] == []


def test_an_agent_that_ignores_the_signal_is_killed_and_that_is_no_crash(kolu, agents):
    agents.override("claude", SLOW_EXIT)
    terminal, session = agents.converse("claude")
    assert kolu("refresh", "--force").split() == [terminal]
    agents.reach(terminal, "waiting", sessionId=session)
    assert agents.attention(terminal) is None and not alive(agents.pids(terminal)[0])


def test_a_sleep_during_the_restart_is_not_undone(kolu, agents):
    agents.override("claude", SLOW_EXIT)
    terminal, session = agents.converse("claude")
    refresh = agents.begin_slow_refresh(terminal)
    kolu("sleep", terminal)
    assert outcome(refresh)[0] == 1 and kolu.record(terminal)["state"] == "sleeping"
    assert kolu.json("wake", terminal)["agent"]["sessionId"] == session


def test_bad_ids_change_nothing(kolu, agents):
    terminal, shell = agents.start("claude"), kolu.shell()
    assert "nonesuch" in kolu.refusal("refresh", "--force", terminal, "nonesuch")
    assert "no agent" in kolu.refusal("refresh", shell)
    assert len(agents.pids(terminal)) == 1


def test_an_agent_does_not_wait_for_its_own_turn(kolu, agents):
    terminal = agents.start("claude")
    (kolu.home / "script").write_text("kolu refresh --force 2>said\n")
    kolu("ask", terminal, "mock:sh=script")
    assert "part of its turn" in (kolu.home / "said").read_text()


@needs_bwrap
@pytest.mark.parametrize("create", [(), ("--no-shell",)], ids=["shell", "no-shell"])
def test_a_sandboxed_agent_returns_to_its_sandbox(kolu, agents, create):
    terminal, session = agents.converse(*BWRAP.split(), "--new-session", "claude", create=create)
    agents.install("claude")
    assert kolu("refresh").split() == [terminal]
    old, new = agents.pids(terminal)
    assert not alive(old) and os.readlink(f"/proc/{new}/ns/net") != os.readlink("/proc/self/ns/net")
    kolu.crash("padi")
    assert kolu("refresh") == "" and kolu("refresh", "--force").split() == [terminal]
    assert os.readlink(f"/proc/{agents.pids(terminal)[2]}/ns/net") != os.readlink("/proc/self/ns/net")
    agents.reach(terminal, "waiting", sessionId=session)


def test_an_interrupted_command_either_does_nothing_or_finishes(kolu, agents):
    agents.override("claude", SLOW_EXIT)
    terminal = agents.start("claude")
    agents.submit(terminal, "mock:until=go")
    agents.reach(terminal, "thinking")
    refresh = kolu.start("refresh", "--force")
    refresh.stderr.readline()
    refresh.send_signal(signal.SIGINT)
    assert outcome(refresh)[0] == 130
    (kolu.home / "go").touch()
    kolu("ask", terminal, "pears")
    assert len(agents.pids(terminal)) == 1

    refresh = agents.begin_slow_refresh(terminal)
    refresh.kill()
    outcome(refresh)
    agents.may_quit()
    assert kolu("ask", terminal, "plums").strip() == "You said: plums" and len(agents.pids(terminal)) == 2


@pytest.mark.parametrize("create", [(), ("--no-shell",)], ids=["shell", "no-shell"])
def test_the_next_padi_finishes_a_restart(kolu, agents, window, create):
    agents.override("claude", SLOW_EXIT)
    terminal, session = agents.converse("claude", create=create)
    viewer = window("attach", terminal)
    viewer.see("for shortcuts")
    refresh = agents.begin_slow_refresh(terminal)
    viewer.type(b"pears\r")
    with kolu.without_padi():
        agents.may_quit()
        until(lambda: not alive(agents.pids(terminal)[0]))
    assert outcome(refresh)[:2] == (0, terminal + "\n")
    viewer.see("You said: pears")
    until(lambda: agents.turns(terminal, "outcome", "sessionId") == [("done", session)] * 2)
    assert len(agents.pids(terminal)) == 2


@pytest.mark.parametrize("create", [(), ("--no-shell",)], ids=["shell", "no-shell"])
def test_the_stand_in_the_restart_command_and_a_token_outlast_it(kolu, agents, create):
    terminal, session = agents.converse("claude", create=("--tmux", "--restart", *create))
    before = environment_of(agents.pids(terminal)[0])
    result = agents.results("--force")[terminal]
    after = environment_of(agents.pids(terminal)[1])
    assert result["result"] == "refreshed" and "lostVariables" not in result
    agents.reach(terminal, "waiting", sessionId=session)
    assert "bin-with-tmux" in shutil.which("tmux", path=after["PATH"])
    assert (after["OSC7577_TOKEN"] != before["OSC7577_TOKEN"]) == bool(create)
    assert stored(kolu, terminal, "restart_command") == "claude"


@pytest.mark.parametrize("part, words", [(r"resume = .*\n", "no `resume`"), (r"\[box\]\n(.+\n)*", "no [box]")])
def test_an_agent_whose_definition_lacks_what_a_refresh_needs_is_refused(kolu, part, words):
    chat = Chat(kolu)
    chat.define(re.sub(part, "", MANUAL[0]))
    terminal = chat.start("chat")
    assert words in kolu.run("refresh", "--force", terminal, "--timeout", "10s", status=1).stderr
