"""The values of --env are in one file only, and nothing of a terminal is left once it is removed."""
import errno
import shutil
import sqlite3
from contextlib import closing

import pytest

from disk_faults import Disk
from harness import stopped, until
from repos import Repo
from standins import Standins
from test_backups import await_backup, backups, go_back, names_in
from test_damage import await_no_pending, findings, overwrite, warnings
from test_records import edit_database
from traces import traces
from watching import Feed, StubAgent, call, drain, fields_of


def back_up(kolu, name):
    """Write a backup of the database, as if padi had made it earlier."""
    (kolu.machine / "backups").mkdir(exist_ok=True)
    with closing(sqlite3.connect(kolu.machine / "padi.db")) as db:
        db.execute("VACUUM INTO ?", [str(path := kolu.machine / name)])
    return path


@pytest.mark.core
def test_kill_leaves_no_byte_of_anything_that_a_terminal_held(kolu):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "150"
    agents, repo = Standins(kolu), Repo.new(kolu, "secret-directory")
    repo.sh("git checkout -q -b secret-branch")
    repo.sh("git remote add origin https://me:never-a@localhost/secret-remote?t=never-b")
    kept = kolu.shell("--name", "kept", "--env", "KEY=stays")
    feed = Feed(kolu)
    call(kolu, "watch_open", name="q")

    agent = kolu.shell("--name", "secret-name", "--intent", "secret-intent " * 900, "--cwd", repo.path,
                       "--env", "KEY=secret-value", "--env", "LC_TIME=secret-locale", env={"UNASKED": "never-c"})
    kolu.type(agent, "KEY=secret-prefix CLAUDE_CONFIG_DIR=~/secret-settings claude --model secret-flag")
    agents.reach(agent, "waiting")
    call(kolu, "terminals_setInterface", id=agent, themeName="secret-theme")
    child = kolu("create", "--parent", agent, "--name", "child", "--no-shell", "--", "cat").strip()
    program = kolu.create("--", "env", "KEY=secret-argument", "cat")
    run = call(kolu, "lifecycle_create", placement={"kind": "toplevel"}, transparent=True, argv=["cat"],
               callerEnv=[f"HOME={kolu.home}", "KEY=never-d", "LC_KEY=never-e"])["id"]
    asker = StubAgent(kolu, None, "--intent", "secret-errand")
    asker.say("\033]2;secret-title\a")
    asker.reach("awaiting", "secret-question")
    deaf = kolu.shell("--name", "deaf")
    kolu.refusal("create", "--toplevel", "--env", "KEY=secret-unused", "--no-shell", "--", "/no/such", "secret-failed")
    until(lambda: feed.all(id=agent, kind="terminal")[-1]["git"], "the repository")
    await_backup(kolu, "kept", "secret-name", "child", "deaf", None)
    go_back(kolu)
    (kolu.machine / "padi.db.damaged").write_bytes(b"ruined" + backups(kolu)[-1].read_bytes()[6:])
    (not_ours := kolu.machine / "padi.db.damaged-2").write_bytes(b"somebody else's")
    shutil.copy(backups(kolu)[-1], kolu.machine / "backups/.partial.new")

    with stopped(kolu.record(deaf)["pid"]):
        until(lambda: kolu.run("exec", deaf, "--timeout", "300", "--", "echo", "secret-script\n", status=None)
              and list(kolu.machine.glob("shell/exec-*")), "a script that the shell has not read")
        stored = traces(kolu, r"secret-[a-z]+")
        assert {word[7:] for words in stored.values() for word in words} >= {
            "directory", "branch", "remote", "name", "intent", "value", "locale", "settings", "flag", "theme",
            "argument", "errand", "title", "question", "script"}
        assert list(traces(kolu, "secret-value|secret-locale")) == [f"env/{agent}"]
        assert not traces(kolu, "never-[a-e]") and "secret-value" not in str(feed.events) + kolu("history", agent)
        for terminal in (agent, program, run, asker.id, deaf):
            assert kolu.run("kill", terminal).stderr.count("\n") == 1
    assert not traces(kolu, r"secret-[a-z]+") and not_ours.exists()

    # The other terminals stay in the backup. The killed one's id stays only in watch.db, while this padi runs.
    assert names_in(backups(kolu)[-1]) == {"kept", "child"}
    assert not [name for name in traces(kolu, agent) if not name.startswith("watch.db")]
    assert feed.see(kind="removed", id=agent)["name"] == "secret-name"
    events = call(kolu, "watch_next", name="q")["met"]["events"]
    assert (asker.id, "secret-errand") in fields_of(events, "id", "intent")
    kolu.crash("padi")
    texts = {"name", "intent", "attention", "dialog", "turn", "outcome"}
    assert drain(kolu, "q") == [{key: event[key] for key in set(event) - texts} for event in events]
    first = feed.see(kind="terminal", id=program)
    assert Feed(kolu, "--since", first["seq"] - 1).see(kind="terminal", id=program).items() >= {
        "seq": first["seq"], "state": "active", "cwd": "", "git": None, "pr": {"kind": "absent"}}.items()
    assert set(kolu.records()) == {kept, child} and list(traces(kolu, "stays")) == [f"env/{kept}"]


def test_expiry_leaves_no_trace_either_nor_does_a_kill_that_is_finished_later(kolu):
    disk = Disk(kolu)
    kolu.shell("--name", "kept")
    ended = kolu.program(["echo", "secret-old"], "--env", "KEY=secret-old")
    doomed = kolu.program(["cat", "-", "secret-new"], "--env", "KEY=secret-value")
    kolu.ending(ended)
    backup = back_up(kolu, "backups/padi-20200101T000000Z.db")

    disk.control.root = bytes(backup.parent)
    disk.fail(errno.ENOSPC)
    assert "No space left" in kolu.run("kill", doomed).stderr and not traces(kolu, "secret-value")
    with kolu.without_padi():
        disk.repair()
        edit_database(kolu, f"UPDATE terminals SET ended_at = ended_at - 86400000 WHERE id = '{ended}'")
    until(lambda: len(kolu.records()) == 1)
    await_no_pending(kolu)
    until(lambda: not traces(kolu, "secret-"), "the last trace to go")
    assert names_in(backup) == {"kept"}


def test_a_kill_spares_what_may_be_the_last_of_a_lost_record_and_the_users_own_copies(kolu):
    first, second = (kolu.program(["cat"]) for _ in range(2))
    early = back_up(kolu, "backups/padi-29990101T000000Z.db")
    lost = kolu.program(["cat"], "--intent", "precious", "--env", "KEY=value")
    own = [back_up(kolu, name) for name in ("padi.db.v2.bak", "padi.db.damaged.mine", "padi.db.before-cleaning")]
    content = own[0].read_bytes()
    kolu.cut_power()
    (kolu.machine / "screens" / lost).unlink(missing_ok=True)
    (kolu.machine / "padi.db").write_bytes(b"ruined" + content[6:])

    assert kolu.record(lost)["state"] == "sleeping" and str(early) in warnings(kolu)
    kolu("kill", first)
    assert b"precious" in (kolu.machine / "padi.db.damaged").read_bytes()
    kolu("kill", lost)
    assert not (kolu.machine / "padi.db.damaged").exists()
    assert list(kolu.records()) == [second] and [file.read_bytes() for file in own] == [content] * 3


def test_a_kill_deletes_a_copy_that_is_too_old_to_rewrite(kolu):
    doomed = kolu.program(["cat"], "--intent", "secret-intent")
    old = back_up(kolu, "padi.db.v1")
    with closing(sqlite3.connect(old)) as db:
        db.execute("PRAGMA user_version = 1")
    assert b"secret-intent" in old.read_bytes()
    kolu("kill", doomed)
    assert not traces(kolu, "secret-intent")


def test_the_values_come_back_whatever_becomes_of_the_database(kolu):
    def assert_woken_with_them():
        assert "--env" not in kolu.run("wake", terminal).stderr
        assert kolu.evaluate(terminal, '"$KEY,${EMPTY-unset},$LC_TIME"') == "a=b c,,C"
        kolu("sleep", terminal)

    kolu.shell("--name", "first")
    early = back_up(kolu, "backups/padi-20200101T000000Z.db")
    terminal = kolu.shell("--env", "KEY=a=b c", "--env", "EMPTY=", "--env", "LC_TIME=C")
    file = kolu.machine / "env" / terminal
    assert not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077

    # First case: the terminal runs, but its record is lost.
    with kolu.without_padi():
        for lost in kolu.machine.glob("padi.db*"):
            lost.unlink()
    kolu("sleep", terminal)
    assert_woken_with_them()

    # Second case: the terminal sleeps, and the restored backup is older than that.
    shutil.copy(early, kolu.machine / "padi.db.restore")
    kolu("upgrade", "--force")
    assert_woken_with_them()

    shutil.rmtree(file.parent)
    until(file.exists, "the file to be written anew")
    back_up(kolu, "backups/padi-29990101T000000Z.db")
    kolu.cut_power()
    overwrite(kolu.machine / "padi.db")
    assert_woken_with_them()


def test_values_that_are_lost_are_named_and_their_file_is_left_as_it_is(kolu):
    terminal = kolu.shell("--env", "KEY=value", "--env", "OTHER=1")
    file = kolu.machine / "env" / terminal
    sound = file.read_bytes()
    for content in (sound[:-8], sound.replace(b"value", b"valve"), sound.replace(b" 1 ", b" 2 ", 1), None):
        kolu("sleep", terminal)
        with kolu.without_padi():
            file.write_bytes(content) if content else file.unlink()
        assert str(file) in findings(kolu)
        assert "--env KEY, --env OTHER" in kolu.run("wake", terminal).stderr
        assert "--env KEY" in kolu.record(terminal)["notice"]
        assert kolu.evaluate(terminal, "${KEY-unset}") == "unset"
        assert (file.read_bytes() if file.exists() else None) == content
    kolu("sleep", terminal)
    file.write_bytes(sound)
    kolu("wake", terminal)
    assert kolu.evaluate(terminal, "$KEY") == "value" and "notice" not in kolu.record(terminal)
    assert not findings(kolu) and not warnings(kolu)
