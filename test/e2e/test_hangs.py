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
from harness import BUILD, DAEMONS, PATIENCE_S, alive, is_stopped, kill_together, stopped, until
from idleness import until_none_wakes
from wire import Wire

pytestmark = pytest.mark.early
only_waits = pytest.mark.skipif(BUILD.name in ("asan", "tsan"), reason="long, and reaches no code that others miss")
PAIRS = list(itertools.combinations(DAEMONS, 2))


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


@only_waits
def test_a_kill_outlasts_a_keeper_that_hangs(kolu):
    terminal = kolu.shell()
    hang(kolu, "keeper")
    kolu("kill", terminal)
    assert not kolu.records()


@only_waits
def test_each_is_replaced_although_nobody_waits(kolu, tmp_path):
    others = [type(kolu)(tmp_path / name) for name in DAEMONS[1:]]
    try:
        shells = {each: each.shell() for each in (kolu, *others)}
        hung = [hang(each, daemon)[daemon] for each, daemon in zip(shells, DAEMONS)]
        until(lambda: not any(map(alive, hung)), patience_s=PATIENCE_S + 60)
        assert [each.evaluate(shell, "whole") for each, shell in shells.items()] == ["whole"] * 3
    finally:
        for each in others:
            each.close()


@only_waits
def test_a_pending_wait_has_a_kaval_replaced_that_hangs_later(kolu):
    os.mkfifo(kolu.home / "go")
    terminal = kolu.program(["sh", "-c", "read x <go; echo now; read x"])
    waiter = kolu.start("wait", terminal, "--until", "match:now", "--since", 0, "--timeout", 40_000)
    kolu("wait", terminal, "--until", "idle:2000")
    hang(kolu, "kaval")
    (kolu.home / "go").write_text("\n")
    assert waiter.wait() == 0


@pytest.mark.parametrize("daemon", ["kaval", "padi"])
def test_a_new_window_names_the_cause_and_then_shows_the_terminal(kolu, window, daemon):
    terminal = kolu.shell()
    before = hang(kolu, daemon)
    viewer = window("attach", terminal)
    viewer.see(f"kolu: waiting for {daemon}, which does not answer")
    assert alive(before[daemon])
    viewer.see("ready")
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
    until_none_wakes([viewer.process.pid], seconds=3)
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
    counting = Counting(kolu)
    before = hang(kolu, *DAEMONS)
    kill_together(*(before[daemon] for daemon in dead))
    if not dead:
        kolu("upgrade")
    counting.finish()


@only_waits
def test_a_suspend_in_the_middle_of_a_check_is_no_hang(kolu):
    terminal = kolu.shell()
    before = hang(kolu, "kaval")
    checkers = before["keeper"], before["padi"]
    sockets = [len(os.listdir(f"/proc/{pid}/fd")) for pid in checkers]
    for pid in checkers:
        os.kill(pid, signal.SIGURG)
    until(lambda: all(len(os.listdir(f"/proc/{pid}/fd")) > count for pid, count in zip(checkers, sockets)))
    with stopped(*checkers):
        time.sleep(12)  # the suspend, which is longer than a hang takes to count
    with Wire(f"{next(kolu.runtime.iterdir())}/padi.sock") as padi:
        padi.call("hello")  # so it has run again before kaval does
    os.kill(before["kaval"], signal.SIGCONT)
    assert kolu.evaluate(terminal, "awake") == "awake" and kolu.pids() == before


@only_waits
def test_a_daemon_that_waits_for_the_disk_is_not_killed(kolu):
    """A frozen file system holds kaval in the write to its log, as a slow disk would."""
    image, disk = kolu.folder / "image", kolu.folder / "disk"
    disk.mkdir()
    if subprocess.call(f"truncate -s 16M {image} && mkfs.ext4 -q {image} && mount {image} {disk}", shell=True,
                       stderr=subprocess.DEVNULL):
        pytest.skip("cannot mount a file system")
    try:
        kolu.env["KOLU_PADI_STATE_DIR"] = str(disk / "root")
        terminal, before, socket = kolu.shell(), kolu.pids(), kolu.status()["kaval"]["socket"]
        subprocess.run(["fsfreeze", "--freeze", disk], check=True)
        try:
            with Wire(socket) as kaval:
                kaval.socket.sendall(b"\xc1")  # no MessagePack, which it logs
                until(lambda: re.search(r"\) D ", Path(f"/proc/{before['kaval']}/stat").read_text()))
            waiter = kolu.start("wait", terminal, "--until", "match:never", "--timeout", 13_000)
            assert waiter.wait() == 2
        finally:
            subprocess.run(["fsfreeze", "--unfreeze", disk], check=True)
        assert kolu.evaluate(terminal, "kept") == "kept" and kolu.pids() == before
    finally:
        kolu.run("stop", "--kill-terminals", status=None)
        subprocess.run(["umount", "--lazy", disk], check=True)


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
