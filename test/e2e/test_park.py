"""`kolu stop --park` saves and ends everything, and `kolu restore` brings it back."""
import errno
import sqlite3
from contextlib import closing

import pytest

from disk_faults import Disk
from harness import MANY, alive, kill_and_wait, python, until
from standins import Standins
from test_damage import summary, with_nohup_child
from test_restore import converse
from wire import Wire

# A program that clears its screen on SIGHUP, and then exits with status 0.
TIDY = python("import signal\nsignal.signal(1, lambda *_: os.write(1, b'\\33[2J\\33[3J') and sys.exit())\n"
              "os.write(1, b'still here'); signal.pause()")


@pytest.mark.core
def test_every_kind_of_terminal_comes_back_with_its_history_and_its_agent(kolu, window):
    agents = Standins(kolu)
    agent, session = converse(agents)
    shell, child = with_nohup_child(kolu)
    program, asleep = kolu.program(TIDY), kolu.shell()
    kolu("sleep", asleep)
    kolu.see(program, "still here")
    viewer = window("run", "--name", "watched", "--", *TIDY)
    viewer.see("still here")
    kolu.evaluate(shell, "unsaved")
    before = kolu.records()

    kolu("stop", "--park")
    viewer.finish()
    until(lambda: not kolu.own_processes(), "every process to end")
    assert not alive(child)
    assert summary(kolu) == {terminal: (record.get("name"), "sleeping" if terminal == asleep else "parked")
                             for terminal, record in before.items()}

    assert set(kolu("restore").split()) == set(before) - {asleep}
    agents.reach(agent, "waiting", sessionId=session)
    assert "=unsaved" in kolu.lines(shell)
    assert "still here" in kolu.lines(program) and "still here" in kolu.lines("watched")


def test_nothing_is_ended_unless_all_could_be_saved(kolu):
    disk = Disk(kolu)
    terminals = [kolu.shell() for _ in range(3)]
    kolu.evaluate(terminals[1], "unsaved")
    disk.control.root = bytes(kolu.machine / "screens" / terminals[1])
    with disk.failing(errno.ENOSPC):
        assert "No space left" in kolu.refusal("stop", "--park")
        assert [kolu.evaluate(terminal, "alive") for terminal in terminals] == ["alive"] * 3
    kolu("stop", "--park")
    assert "=alive" in kolu.lines(terminals[1])


def test_a_padi_killed_halfway_leaves_the_next_to_finish_the_parking(kolu):
    (shell, child), program = with_nohup_child(kolu), kolu.program(TIDY)
    kolu.see(program, "still here")
    root_process = kolu.record(shell)["pid"]
    client = kolu.start("stop", "--park")
    until(lambda: not alive(root_process))
    client.kill()
    kolu.crash("padi")
    until(lambda: not alive(child), "the child's end")
    assert [state for _, state in summary(kolu).values()] == ["parked"] * 2 and "still here" in kolu.lines(program)


def test_the_next_padi_keeps_the_screen_from_before_the_hang_up(kolu):
    disk = Disk(kolu)
    terminal = kolu.program(TIDY)
    kolu.see(terminal, "still here")
    padi = kolu.pids()["padi"]
    with disk.slow(100):  # so that padi dies between two writes, before kaval releases the terminal
        client = kolu.start("stop", "--park")
        with closing(sqlite3.connect(f"file:{kolu.machine}/padi.db?mode=ro", uri=True)) as db:
            until(lambda: db.execute("SELECT ended_at FROM terminals").fetchone()[0], "the end to be recorded")
            client.kill()
            kill_and_wait(padi)
    assert summary(kolu) == {terminal: (None, "parked")}
    kolu("stop")
    assert "still here" in kolu.lines(terminal)


@pytest.mark.also_plain  # MANY is larger there
def test_hundreds_are_parked_and_restored(kolu):
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        made = [padi.call("lifecycle_create", placement={"kind": "toplevel"}, noShell=True,
                          argv=["sh", "-c", f"echo number {n}; exec cat"])["id"] for n in range(MANY)]
        assert all(padi.call("wait_outputMatch", id=terminal, pattern="number", since=0)["met"] for terminal in made)
    kolu("stop", "--park")
    assert sorted(kolu("restore").split()) == sorted(made)
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        assert [padi.call("screen_snapshot", id=terminal)["text"].split("\n")[0] for terminal in made] == [
            f"number {n}" for n in range(MANY)]
