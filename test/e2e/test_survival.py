"""Any one daemon is enough to bring back the others, and no pattern reaches the keeper or a shell."""
import itertools
import os
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from counting import Counting
from harness import BUILD, DAEMON_PROCESSES, DAEMONS, alive, kill_and_wait, kill_together, stopped, until

PATTERN = "kolu|kaval|padi"
VICTIMS = [names for count in (1, 2) for names in itertools.combinations(DAEMONS, count)]
KEEPS_STATUS = [int(n) for n in re.findall(r"\d+", os.uname().release)] >= [6, 15]


def terminals_held_by(pid):
    try:
        return sum(os.readlink(fd).endswith("/ptmx") for fd in Path(f"/proc/{pid}/fd").iterdir())
    except OSError:
        return None


def until_all_hold(kolu, count, dead=()):
    """Wait until all three daemons hold `count` terminals. This reads only /proc, as a verb would start a missing
    daemon."""
    def holders():
        return sorted(name for pid, name in kolu.own_processes().items()
                      if pid not in dead and terminals_held_by(pid) == count and name in DAEMON_PROCESSES)
    until(lambda: holders() == list(DAEMON_PROCESSES), lambda: f"three holders, not {holders()}")


@pytest.mark.core
@pytest.mark.parametrize("victims", VICTIMS, ids="+".join)
def test_the_survivors_bring_back_the_rest_unasked(kolu, window, victims):
    counting = Counting(kolu)
    viewer = window("attach", counting.shell)
    viewer.see("ready")
    with stopped(viewer.process.pid):
        for _ in range(5):
            pids = kolu.pids()
            kill_together(*(pids[daemon] for daemon in victims))
            until_all_hold(kolu, 2, [pids[daemon] for daemon in victims])
            assert [daemon for daemon, pid in kolu.pids().items() if pid != pids[daemon]] == list(victims)
    counting.finish()
    assert kolu.evaluate(kolu.shell(), '"$(grep -c "NoNewPrivs:.0" /proc/self/status)"') == "1"
    viewer.type(b"exit 42\r")
    assert viewer.finish() == 42 or ("keeper" in victims and not KEEPS_STATUS)


@pytest.mark.parametrize("victims", VICTIMS[3:], ids="+".join)
def test_they_come_back_as_the_build_that_they_were(kolu, victims):
    first = kolu.bin = kolu.other_build()
    terminal, pids, build = kolu.shell(), kolu.pids(), kolu.status()["padi"]["build"]
    kolu.bin = BUILD / "bin"
    shutil.rmtree(first)
    for _ in range(2):
        kill_together(*(pids[daemon] for daemon in victims))
        pids = kolu.pids()
    assert {kolu.status()[daemon]["build"] for daemon in DAEMONS} == {build}
    assert kolu.evaluate(terminal, "kept") == "kept"


def test_an_exit_while_padi_alone_is_left_is_kept_with_its_last_output(kolu):
    os.mkfifo(kolu.home / "go")
    terminal = kolu.program(["sh", "-c", "read x <go; seq 500; exit 7"])
    pid, pids = kolu.record(terminal)["pid"], kolu.pids()
    with stopped(pids["padi"]):
        kill_together(pids["keeper"], pids["kaval"])
        (kolu.home / "go").write_text("\n")
        until(lambda: not alive(pid))
    assert kolu.ending(terminal) == ({"code": 7} if KEEPS_STATUS else {"unknown": True})
    assert kolu.lines(terminal) == [str(n) for n in range(1, 501)]


@pytest.mark.core
def test_a_woken_terminal_outlives_each_pair_and_a_killed_one_is_released_by_all(kolu):
    terminal = kolu.shell()
    for victims in VICTIMS[3:]:
        kolu("sleep", terminal)
        pid, pids = kolu.json("wake", terminal)["pid"], kolu.pids()
        kill_together(*(pids[daemon] for daemon in victims))
        assert kolu.evaluate(terminal, "$$") == str(pid)
    kolu("kill", terminal)
    pids = kolu.pids()
    until(lambda: not any(map(terminals_held_by, pids.values())))


@pytest.mark.parametrize("signo", ["SIGTERM", "SIGKILL", "SIGHUP", "SIGINT", "SIGUSR1", "SIGALRM"])
def test_a_signal_to_all_that_match_reaches_neither_the_keeper_nor_a_shell(kolu, signo):
    counting = Counting(kolu)
    for _ in range(3):
        pids = kolu.pids()
        assert {pids["kaval"], pids["padi"]} <= set(kolu.signal_by_pattern(PATTERN, getattr(signal, signo)))
        until(lambda: not alive(pids["padi"]))
        until_all_hold(kolu, 2)
        assert kolu.pids()["keeper"] == pids["keeper"]
    counting.finish()
    kolu.type(counting.shell, "exit 42")
    assert kolu.ending(counting.shell) == {"code": 42}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "dash"])
def test_no_shell_has_those_words_in_its_command_line(kolu, shell):
    kolu.env |= {"SHELL": shutil.which(shell), "KOLU_PADI_STATE_DIR": str(kolu.folder / "kolu-kaval-padi")}
    (kolu.home / ".zshrc").touch()
    terminal = kolu.create("--", "sh", "-c",
                           'echo "left: $TERMINAL_HOOKS$(readlink /proc/$$/fd/* | grep hook.bash)."; exec cat')
    assert kolu.see(terminal, r"^left: .*\r") == "left: ."
    kolu("upgrade", "--force")
    pids = kolu.pids()
    until(lambda: sorted(kolu.signal_by_pattern(PATTERN, 0)) == sorted([pids["kaval"], pids["padi"]]))
    assert Path(f"/proc/{pids['keeper']}/cmdline").read_text().rstrip("\0") == "pty-keeper"


@pytest.mark.parametrize("signo", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_an_unexpected_signal_ends_no_keeper_that_holds_a_terminal(kolu, signo):
    counting, pids = Counting(kolu), kolu.pids()
    for pid in pids.values():
        os.kill(pid, signo)
    until(lambda: not alive(pids["padi"]) and not alive(pids["kaval"]))
    counting.finish()
    assert kolu.pids()["keeper"] == pids["keeper"]
    assert f"process {os.getpid()} asked" in (kolu.machine / "keeper.log").read_text()


def test_what_follows_a_kill_of_padi_outlasts_a_power_cut(kolu, window):
    (kolu.home / "later").mkdir()
    terminal = kolu.shell()
    viewer = window("attach", terminal)
    viewer.see("ready")
    kill_and_wait(kolu.pids()["padi"])
    viewer.type(b"cd later; echo after $((6 * 7))\r")
    viewer.see("^after 42")

    def is_saved():
        with closing(sqlite3.connect(f"file:{kolu.machine}/padi.db?mode=ro", uri=True)) as db:
            directory, offset = db.execute("SELECT saved_directory, saved_offset FROM terminals").fetchone()
        screen = kolu.machine / "screens" / terminal
        return directory.endswith("/later") and screen.exists() and \
            int.from_bytes(screen.read_bytes()[24:32], "little") >= offset
    until(is_saved)
    kolu.cut_power()
    kolu("restore")
    assert "after 42" in kolu.lines(terminal) and kolu.evaluate(terminal, "${PWD##*/}") == "later"
