"""At a shutdown or a logout all is saved, and the daemons leave as soon as the shells have."""
import os
import signal
from contextlib import suppress

import pytest

from harness import alive, until
from standins import Standins

# This program never pauses for long enough that padi would save its screen unasked.
BUSY = "trap 'echo last $n; echo $n >last; exit 129' HUP; trap '' TERM; while :; do echo $((n += 1)); sleep 0.01; done"


@pytest.fixture(autouse=True)
def never_idle(kolu):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "100000000"


def signal_all(pids, *signals):
    for pid in pids:
        for signo in signals:
            with suppress(ProcessLookupError):
                os.kill(pid, signo)


@pytest.mark.parametrize("order", [list, reversed], ids=["daemons first", "shells first"])
def test_a_term_and_a_hang_up_to_everything_lose_nothing(kolu, order):
    agents = Standins(kolu)
    agent, shell, busy = agents.start("claude"), kolu.shell(), kolu.program(["sh", "-c", BUSY])
    kolu.see(busy, "^20")
    kolu.evaluate(shell, "just-now")
    signal_all(order(sorted(kolu.own_processes())), signal.SIGTERM, signal.SIGHUP)
    until(lambda: not kolu.own_processes(), lambda: f"the end of {kolu.own_processes()}")

    last = int((kolu.home / "last").read_text())
    assert [line for line in kolu.lines(busy) if line.split()[-1].isdigit()][-2:] == [str(last), f"last {last}"]
    assert [kolu.record(terminal)["state"] for terminal in (agent, shell)] == ["parked"] * 2
    kolu("restore")
    assert "=just-now" in kolu.lines(shell)
    agents.reach(agent, "waiting")


def test_all_is_saved_at_the_term_although_the_shells_stay_until_they_are_killed(kolu):
    busy = kolu.program(["sh", "-c", BUSY])
    kolu.see(busy, "^20\r")
    padi = kolu.pids()["padi"]
    signal_all(kolu.own_processes(), signal.SIGTERM)
    until(lambda: not alive(padi))
    kolu.cut_power()
    assert "20" in kolu.lines(busy)


def test_daemons_with_no_terminal_leave_at_once_and_start_no_others(kolu):
    for _ in range(10):
        kolu("ls")
        signal_all(kolu.pids().values(), signal.SIGTERM)
        until(lambda: not kolu.own_processes(), lambda: f"the end of {kolu.own_processes()}")


def test_a_padi_that_is_stuck_does_not_hold_up_the_other_two(kolu):
    shell, pids = kolu.record(kolu.shell())["pid"], kolu.pids()
    os.kill(pids["padi"], signal.SIGSTOP)
    signal_all([pids["keeper"], shell], signal.SIGHUP)
    until(lambda: not alive(pids["keeper"]) and not alive(pids["kaval"]))
    signal_all([pids["padi"]], signal.SIGCONT)
    until(lambda: not kolu.own_processes())


def test_a_window_says_that_its_terminal_is_parked(kolu, window):
    terminal = kolu.shell()
    viewer = window("attach", terminal)
    viewer.see("ready")
    os.kill(kolu.record(terminal)["pid"], signal.SIGHUP)
    assert viewer.finish() == 129 and "is parked; `kolu restore`" in viewer.screen()[-1]
