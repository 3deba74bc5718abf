"""kolu follows an agent to other conversations and directories, and never gets in its way."""
import json
import os
import sqlite3
import subprocess
import sys

import pytest

from harness import until
from standins import Standins


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def say(agents, terminal, prompt):
    agents.submit(terminal, prompt)
    agents.see(terminal, f"You said: {prompt}")
    return agents.reach(terminal, "waiting", sessionId=agents.events("end", terminal)[-1]["session"])["sessionId"]


def command(agents, terminal, text):
    """Run a slash command, and return the id of the stand-in's conversation afterwards."""
    before = len(agents.events("command", terminal))
    agents.submit(terminal, text)
    return until(lambda: agents.events("command", terminal)[before:], "the command's end")[0]["session"]


def sleep_and_wake(kolu, agents, terminal):
    """Sleep and wake the terminal, and return the agent's new start event."""
    kolu("sleep", terminal)
    assert "notice" not in kolu.json("wake", terminal)
    return agents.events("start", terminal)[-1]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_wake_reaches_a_conversation_that_was_turned_to_without_a_prompt(kolu, agents, name):
    terminal = agents.start(name)
    first = say(agents, terminal, "about apples")
    command(agents, terminal, "/clear")
    until(lambda: kolu.record(terminal)["restoreTarget"]["kind"] == "fresh", "the conversation to be left")
    assert say(agents, terminal, "about pears") != first
    command(agents, terminal, f"/resume {first}")
    assert sleep_and_wake(kolu, agents, terminal)["session"] == first
    if name in ("codex", "opencode"):
        fork = command(agents, terminal, "/fork")
        assert sleep_and_wake(kolu, agents, terminal)["session"] == fork != first
    if name == "claude":
        flags = ["--resume", first, "--fork-session"]
        assert sleep_and_wake(kolu, agents, agents.start(name, *flags))["argv"] == flags
    if name == "gemini":
        command(agents, terminal, "/clear")
        say(agents, terminal, "about plums")
        command(agents, terminal, "/rewind")
    else:
        command(agents, terminal, "/clear")
    assert sleep_and_wake(kolu, agents, terminal)["argv"] == []


def test_opencode_is_followed_through_a_clear_and_a_turn_that_pass_between_two_looks(kolu, agents):
    agents.override("opencode", """
    def turn(self, prompt):
        if "afresh" in prompt:
            self.history, self.session, self.busy = [], "", False
        super().turn(prompt)
""")
    terminal = agents.start("opencode")
    first = say(agents, terminal, "about apples")
    assert say(agents, terminal, "afresh, about pears") != first


def test_codex_keeps_its_thread_through_a_rewind_compression_and_a_neighbours_doings(kolu, agents):
    terminal, neighbour = agents.start("codex"), agents.start("codex")
    thread, other = say(agents, terminal, "about apples"), say(agents, neighbour, "about apples")
    say(agents, terminal, "about pears")
    command(agents, terminal, "/rewind")
    other = command(agents, neighbour, "/fork")
    agents.reach(neighbour, "waiting", sessionId=other)
    assert kolu.json("ask", terminal, "about plums")["source"] == "transcript"
    assert sleep_and_wake(kolu, agents, terminal)["argv"] == ["resume", thread]
    assert kolu.json("ask", terminal, "about grapes")["source"] == "transcript"
    kolu("sleep", terminal)
    for rollout in kolu.home.glob(f".codex/sessions/*/*/*/*{thread}*"):
        rollout.rename(f"{rollout}.zst")
    assert kolu.json("wake", terminal)["agent"]["sessionId"] == thread


def test_the_record_and_a_wake_follow_the_directory_that_an_agent_works_in(kolu, agents):
    project = kolu.home / "project"
    project.mkdir()
    subprocess.run("git init -qb main; git -c user.name=a -c user.email=a@b commit -qm first --allow-empty;"
                   "git worktree add -q ../fix", shell=True, cwd=project, env=kolu.env, check=True)

    def follows(terminal, directory):
        until(lambda: (kolu.record(terminal)["git"] or {}).get("worktreePath") == directory, "its repository")
        assert kolu.record(terminal)["cwd"] == directory == kolu.json("sleep", terminal)["cwd"]
        kolu("wake", terminal)
        started = agents.events("start", terminal)[-1]
        assert started["cwd"] == directory
        return started["argv"]

    fix = str(kolu.home / "fix")
    for name, flags, kept in [("claude", ["--add-dir", "lib", "--settings={}"],
                               ["--add-dir", f"{project}/lib", "--settings={}"]),
                              ("codex", [], []), ("opencode", [], [])]:
        terminal = agents.start(name, *flags, cwd=project)
        say(agents, terminal, "about apples")
        session = command(agents, terminal, "/cd ../fix")
        assert follows(terminal, fix)[1:] == [session, *kept]

    terminal = agents.start("codex", "-C", "../fix", cwd=project)
    assert follows(terminal, fix) == ["-C", fix]
    thread = say(agents, terminal, "about apples")
    kolu("kill", terminal)
    terminal = agents.start("codex", "resume", thread, "-C", project, cwd=project)
    assert follows(terminal, str(project)) == ["resume", thread, "-C", str(project)]
    terminal = agents.start("codex", "--worktree", cwd=project)
    (worktree,) = kolu.home.glob(".codex/worktrees/*/project")
    assert follows(terminal, str(worktree)) == []


def test_a_tool_of_codexs_daemon_acts_for_the_terminal_that_shows_its_conversation(kolu, agents):
    first, own = kolu.shell(), agents.start("codex")
    thread = say(agents, own, "about apples")
    kolu.wrap(sys.executable, "-ISc", "import os, sys; sys.exit(os.spawnv(os.P_WAIT, sys.argv[2], sys.argv[2:]))",
              "--managed-daemon")
    env = {"KAVAL_TERMINAL_ID": first, "CODEX_THREAD_ID": thread}
    assert kolu.record(kolu("create", "--parent", first, env=env).strip())["parentId"] == own
    assert "also ignored" in kolu.refusal("watch", own, "--ignore-self", env=env)
    assert own[:8] in kolu.refusal("kill", first, env=env)
    assert "shared daemon" in kolu.refusal("create", "--parent", first, env={"KAVAL_TERMINAL_ID": first})
    kolu("kill", first[:8], env=env)


@pytest.mark.parametrize("verb", ["sleep", "kill"])
def test_codexs_turn_is_interrupted_before_the_hang_up(kolu, agents, verb):
    terminal = agents.start("codex")
    agents.submit(terminal, "mock:until=never" if verb == "sleep" else "mock:tool")
    agents.reach(terminal, "thinking" if verb == "sleep" else "awaiting_user")
    kolu(verb, terminal)
    assert [end["how"] for end in agents.events("end", terminal)] == ["interrupted"]


def test_opencodes_database_is_read_with_no_lock_and_no_file_made(kolu, agents):
    terminal = agents.start("opencode", create=("--env", "OPENCODE_DB=copy.db"))
    agents.submit(terminal, "about apples")
    agents.see(terminal, "You said: about apples")
    folder = kolu.home / ".local/share/opencode"
    with sqlite3.connect(folder / "opencode.db") as source, sqlite3.connect(folder / "unseen.db") as copy:
        source.backup(copy)
    source.close()
    copy.close()
    os.rename(folder / "unseen.db", folder / "copy.db")
    until(lambda: agents.agent(terminal)["sessionId"], "a database with no log to be read")
    assert [path.name for path in folder.glob("copy.db*")] == ["copy.db"]

    # padi must read the database without waiting, although its owner holds every lock and has no shared-memory index.
    owner = sqlite3.connect(folder / "copy.db", timeout=0, isolation_level=None)
    owner.execute("PRAGMA locking_mode = EXCLUSIVE")
    for total in 1, 2:
        owner.execute("INSERT INTO todo SELECT id, '', 'pending' FROM session")
        agents.reach(terminal, "waiting", taskProgress={"total": total, "completed": 0})
        assert owner.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    message = {"role": "assistant", "modelID": "after the date was set back", "time": {"created": 1, "completed": 2}}
    owner.execute("INSERT INTO message SELECT 'msg_0', id, 1, ? FROM session", [json.dumps(message)])
    agents.reach(terminal, "waiting", model=message["modelID"])
    owner.close()


def test_gemini_is_not_ready_for_as_long_as_it_shows_that_it_is_resuming(kolu, agents):
    terminal = agents.start("gemini")
    with open(f"/proc/{agents.events('start', terminal)[0]['pid']}/fd/1", "w") as screen:
        print("\x1b7\x1b[H⠙ Resuming session...\x1b8", end="", file=screen, flush=True)
        agents.reach(terminal, "unknown")
        print("\x1b7\x1b[H\x1b[2K\x1b8", end="", file=screen, flush=True)
        agents.reach(terminal, "waiting")
