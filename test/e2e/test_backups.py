"""Backups of the records, and the way back to one."""
import re
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from harness import SOURCE, until


@pytest.fixture(autouse=True)
def quick_backups(kolu):
    """A backup comes 12 ms after a change, and at most every 1.5 s."""
    kolu.env["KOLU_IDLE_EXIT_MS"] = "150"


def backups(kolu):
    return sorted(kolu.machine.glob("backups/padi-*.db"))


def names_in(backup):
    with closing(sqlite3.connect(f"file:{backup}?mode=ro", uri=True)) as db:
        return {name for name, in db.execute("SELECT name FROM terminals WHERE pid")}


def await_backup(kolu, *names):
    return until(lambda: [b for b in backups(kolu)[-1:] if names_in(b) == set(names)], "a backup")[0]


def go_back(kolu):
    """Restore a backup, with the commands in docs/backups.md."""
    (script,) = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/backups.md").read_text(), re.S)
    subprocess.run(["sh", "-ec", script], env={**kolu.env, "PATH": f"{kolu.bin}:{kolu.env['PATH']}"}, check=True)


@pytest.mark.core
def test_a_change_leads_to_a_private_backup_at_a_bounded_rate(kolu):
    terminal = kolu.program(["cat"], "--name", "first", umask=0)
    first = await_backup(kolu, "first")
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (first, first.parent))
    for n in range(30):
        kolu("rename", terminal, f"name{n}")
    await_backup(kolu, "name29")
    assert sorted(first.parent.iterdir()) == backups(kolu)
    times = [backup.stat().st_mtime for backup in backups(kolu)]
    assert len(times) < 30 and times[-1] - times[0] >= len(times) - 2


def test_the_documented_way_back_undoes_changes_and_harms_no_terminal(kolu):
    kept, doomed = kolu.shell("--name", "kept", "--intent", "precious"), kolu.shell("--name", "doomed")
    closed = kolu.shell("--name", "closed")
    backup = await_backup(kolu, "kept", "doomed", "closed")
    shutil.copy(backup, backup.with_name("padi-29990101T000000Z.db"))  # so that it stays the newest
    kolu("rename", kept, "mistake")
    kolu("sleep", kept)
    kolu("wake", kept)
    kolu("kill", doomed)
    kolu.type(closed, "exit")
    kolu.ending(closed)
    until((kolu.machine / "screens" / closed).exists)
    later = kolu.shell("--name", "later")
    pids = {terminal: record["pid"] for terminal, record in kolu.records().items() if terminal != closed}

    go_back(kolu)
    assert {terminal: (r.get("name"), r["state"]) for terminal, r in kolu.records().items()} == {
        kept: ("kept", "active"), closed: ("closed", "parked"), later: (None, "active")}
    for terminal, pid in pids.items():
        assert kolu.evaluate(terminal, "$$") == str(pid) == str(kolu.record(terminal)["pid"])
    (before,) = kolu.machine.glob("padi.db.before-*Z")
    assert names_in(before) == {"mistake", "closed", "later"} and not list(kolu.machine.glob("padi.db.restore*"))


def test_a_terminal_that_was_backed_up_as_it_started_comes_back_with_its_name(kolu):
    terminal = kolu.program(["sh", "-c", "echo whole; cat"], "--name", "kept")
    kolu.see(terminal, "whole")
    backup = shutil.copy(await_backup(kolu, "kept"), kolu.machine / "backups/padi-29990101T000000Z.db")
    kolu("sleep", terminal)
    with closing(sqlite3.connect(backup)) as db, db:
        db.execute("UPDATE terminals SET state = 0, pid = 0")
    kolu.cut_power()
    (kolu.machine / "padi.db").write_bytes(b"not a database " * 500)
    assert kolu.record(terminal)["state"] == "sleeping" and kolu.lines("kept") == ["whole"]


def test_damage_names_the_newest_backup_and_restoring_it_ends_the_warning(kolu):
    terminal = kolu.shell("--name", "kept")
    newest = await_backup(kolu, "kept")
    with kolu.without_padi():
        (kolu.machine / "padi.db").write_bytes(b"not a database " * 500)
    assert str(newest) in kolu.run("ls").stderr

    go_back(kolu)
    assert kolu.run("ls").stderr == "" and kolu.record(terminal)["name"] == "kept"
    assert kolu.evaluate("kept", "alive") == "alive" and kolu.shell()


@pytest.mark.parametrize("content", [b"", b"SQLite format 3\0 cut short"])
def test_a_bad_copy_is_refused_and_changes_nothing(kolu, content):
    terminal = kolu.program(["cat"], "--name", "kept")
    (kolu.machine / "padi.db.restore").write_bytes(content)
    assert "padi.db.restore" in kolu.run("upgrade", "--force", status=1).stderr
    kolu.crash("padi")
    assert kolu.record(terminal)["name"] == "kept" and not list(kolu.machine.glob("padi.db.before*"))
