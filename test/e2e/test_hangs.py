"""A daemon that hangs is replaced, with no systemd; one that is only held up is not."""
import itertools
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from counting import Counting
from file_system import OwnFileSystem
from harness import DAEMONS, alive, is_stopped, kill_together, stopped, until
from idleness import until_none_wakes
from wire import Wire

PAIRS = list(itertools.combinations(DAEMONS, 2))
# Half of the watchdog's usual tick. A daemon is killed after 9 ticks of silence, and checked unasked every 45.
TICK_S = 0.5


@pytest.fixture(autouse=True)
def quick_watchdog(kolu):
    kolu.env["KOLU_TEST_WATCHDOG_TICK_MS"] = str(int(TICK_S * 1000))


def hang(kolu, *daemons):
    pids = kolu.pids()
    for daemon in daemons:
        os.kill(pids[daemon], signal.SIGSTOP)
    until(lambda: all(is_stopped(pids[daemon]) for daemon in daemons))
    return pids


def replaced(kolu, before):
    return tuple(daemon for daemon, pid in kolu.pids().items() if pid != before[daemon])


@pytest.mark.parametrize("hung", [(daemon,) for daemon in DAEMONS] + PAIRS, ids="+".join)
def test_a_verb_that_waits_has_them_replaced_and_then_succeeds(kolu, hung):
    counting = Counting(kolu)
    before = hang(kolu, *hung)
    made = kolu.shell()
    until(lambda: not any(alive(before[daemon]) for daemon in hung))
    assert replaced(kolu, before) == hung
    assert set(kolu.records()) == {counting.shell, counting.counter, made}
    counting.finish()


def test_a_kill_outlasts_a_keeper_that_hangs(kolu):
    terminal = kolu.shell()
    hang(kolu, "keeper")
    kolu("kill", terminal)
    assert not kolu.records()


def test_each_is_replaced_although_nobody_waits(kolu, tmp_path):
    others = [type(kolu)(tmp_path / name) for name in DAEMONS[1:]]
    try:
        for each in (kolu, *others):
            each.env["KOLU_TEST_WATCHDOG_TICK_MS"] = "200"
        shells = {each: each.shell() for each in (kolu, *others)}
        hung = [hang(each, daemon)[daemon] for each, daemon in zip(shells, DAEMONS)]
        until(lambda: not any(map(alive, hung)))
        assert [each.evaluate(shell, "whole") for each, shell in shells.items()] == ["whole"] * 3
    finally:
        for each in others:
            each.close()


def test_a_pending_wait_has_a_kaval_replaced_that_hangs_later(kolu):
    os.mkfifo(kolu.home / "go")
    terminal = kolu.program(["sh", "-c", "read x <go; echo now; read x"])
    before_the_unasked_check_ms = int(44 * TICK_S * 1000)
    waiter = kolu.start("wait", terminal, "--until", "match:now", "--since", 0,
                        "--timeout", before_the_unasked_check_ms)
    kolu("wait", terminal, "--until", "idle:2000")
    hang(kolu, "kaval")
    (kolu.home / "go").write_text("\n")
    assert waiter.wait() == 0


@pytest.mark.parametrize("daemon", ["kaval", "padi"])
def test_a_new_window_names_the_cause_and_then_shows_the_terminal(kolu, window, daemon):
    """This test keeps the watchdog's default tick, to check the default of nine seconds."""
    del kolu.env["KOLU_TEST_WATCHDOG_TICK_MS"]
    terminal, began = kolu.shell(), time.monotonic()
    before = hang(kolu, daemon)
    viewer = window("attach", terminal)
    viewer.see(f"kolu: waiting for {daemon}, which does not answer")
    assert alive(before[daemon])
    viewer.see("ready")
    assert time.monotonic() - began > 8
    state = viewer.state()
    assert "waiting" not in "".join(state["history"] + state["screen"])


def test_an_open_window_names_the_cause_and_its_keys_arrive_once(kolu, window):
    terminal = kolu.program(["sh", "-c", "stty -echo; echo on; cat"])
    viewer = window("attach", terminal)
    viewer.see("^on")
    before = hang(kolu, "kaval")
    viewer.type(b"one\r")
    viewer.see("kolu: waiting for kaval")
    assert alive(before["kaval"])
    viewer.type(b"two\r")
    until(lambda: viewer.screen() == ["on", "one", "two"], viewer.screen)


def test_keys_with_no_echo_bring_no_note_and_no_wakeups(kolu, window):
    viewer = window("attach", kolu.program(["sh", "-c", "stty -echo; echo on; cat >/dev/null"]))
    viewer.see("^on")
    viewer.type(b"secret\r")
    until_none_wakes([viewer.process.pid])
    assert b"waiting" not in viewer.output


@pytest.mark.parametrize("daemon", DAEMONS)
@pytest.mark.parametrize("verb", ["upgrade --force", "stop --park"])
def test_upgrade_and_stop_work_whichever_is_stuck(kolu, daemon, verb):
    terminal = kolu.shell()
    kolu.evaluate(terminal, "before")
    stuck = hang(kolu, daemon)[daemon]
    kolu(*verb.split())
    until(lambda: not alive(stuck))
    kolu("restore")
    assert "=before" in kolu.lines(terminal) and kolu.evaluate(terminal, "after") == "after"


@pytest.mark.parametrize("dead", [(), ("keeper", "kaval"), ("keeper", "padi")], ids="+".join)
def test_when_no_daemon_is_left_to_replace_them_they_are_continued(kolu, dead):
    kolu.env["KOLU_TEST_STALL_AGAIN_MS"] = str(int(3.5 * TICK_S * 1000))
    counting = Counting(kolu)
    before = hang(kolu, *DAEMONS)
    kill_together(*(before[daemon] for daemon in dead))
    if not dead:
        kolu("upgrade")
    counting.finish()


def test_a_suspend_in_the_middle_of_a_check_is_no_hang(kolu):
    terminal = kolu.shell()
    before = hang(kolu, "kaval")
    checkers = before["keeper"], before["padi"]
    sockets = [len(os.listdir(f"/proc/{pid}/fd")) for pid in checkers]
    for pid in checkers:
        os.kill(pid, signal.SIGURG)
    until(lambda: all(len(os.listdir(f"/proc/{pid}/fd")) > count for pid, count in zip(checkers, sockets)))
    with stopped(*checkers):
        time.sleep(12 * TICK_S)  # the suspend, which is longer than a hang takes to count
    with Wire(f"{next(kolu.runtime.iterdir())}/padi.sock") as padi:
        padi.call("hello")  # so that padi's watchdog runs before kaval is continued
    os.kill(before["kaval"], signal.SIGCONT)
    assert kolu.evaluate(terminal, "awake") == "awake" and kolu.pids() == before


def test_a_daemon_that_waits_for_the_disk_is_not_killed(kolu):
    """A frozen file system holds kaval in the write to its log, as a slow disk would."""
    with OwnFileSystem(kolu, "16M") as disk:
        terminal, before, socket = kolu.shell(), kolu.pids(), kolu.status()["kaval"]["socket"]
        with disk.frozen():
            with Wire(socket) as kaval:
                kaval.socket.sendall(b"\xc1")  # invalid MessagePack, which kaval logs
                until(lambda: re.search(r"\) D ", Path(f"/proc/{before['kaval']}/stat").read_text()))
            waiter = kolu.start("wait", terminal, "--until", "match:never", "--timeout", int(4000 + 9 * TICK_S * 1000))
            assert waiter.wait() == 2
        assert kolu.evaluate(terminal, "kept") == "kept" and kolu.pids() == before


def test_a_padi_that_holds_the_only_copies_is_continued_and_not_killed(kolu):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "500"
    counting = Counting(kolu)
    before = hang(kolu, "padi")
    kill_together(before["keeper"], before["kaval"])
    keeper = subprocess.Popen([kolu.bin / "kaval-keeper"], env=kolu.env, stderr=subprocess.DEVNULL)
    kolu.children.append(keeper)
    until(lambda: not is_stopped(before["padi"]))
    until(lambda: kolu.status()["terminals"] == 2)
    counting.finish()
    assert kolu.pids()["padi"] == before["padi"]
