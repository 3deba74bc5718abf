"""wait: its three conditions, and a distinct result for each way that it can end."""
import json
import os
import signal
import subprocess
import time

import pytest

from harness import awaits_answer, python, until
from wire import Refused, Wire

# After Enter it prints the time for over a second. Its last line shows when a silence began, however late either
# the program or the test is scheduled.
PRINTS_TIMES = """
import time
input()
print(f"mark\\n{time.monotonic()}\\n{time.monotonic()}", flush=True)
for _ in range(12):
    time.sleep(0.1)
    print(time.monotonic(), flush=True)
open("printed", "w")
input()
"""


def waiting(kolu, *args):
    """A `kolu wait --json` that has begun to wait."""
    waiter = kolu.start("wait", "--json", *args)
    until(lambda: waiter.poll() is not None or awaits_answer(waiter.pid))
    return waiter


def test_idle_counts_from_the_start_and_from_the_last_output(kolu):
    terminal = kolu.program(python(PRINTS_TIMES))
    result = kolu.json("wait", terminal, "--until", "idle:200")
    assert result.pop("elapsedMs") >= 200
    assert result == {"id": terminal, "result": "met", "fired": "idle"}

    kolu.see(terminal, "mark", kolu.type(terminal, ""))
    last_output_at = float(kolu("wait", terminal, "--until", "idle:500", "--snapshot", 1))
    assert time.monotonic() - last_output_at >= 0.49


def test_silence_does_not_count_while_kaval_is_stuck(kolu):
    terminal = kolu.program(["cat"])
    worker = kolu.pids()["kaval"]
    os.kill(worker, signal.SIGSTOP)
    kolu("wait", terminal, "--until", "idle:50", "--timeout", 500, status=2)
    os.kill(worker, signal.SIGCONT)


@pytest.mark.core
def test_a_match_sees_only_what_comes_after_unless_given_an_offset(kolu):
    terminal = kolu.shell()
    since = kolu.type(terminal, "echo $((6 * 7)) things")
    kolu.see(terminal, "42 things", since)
    result = kolu.json("wait", terminal, "--until", "match:42 things", "--timeout", 100, status=2)
    assert result.pop("elapsedMs") >= 100 and result == {"id": terminal, "result": "timeout"}

    result = kolu.json("wait", terminal, "--until", r"match:\d+ th", "--since", since)
    del result["elapsedMs"]
    assert result == {"id": terminal, "result": "met", "fired": "match", "matchedLine": "42 things"}
    assert "past the end" in kolu.refusal("wait", terminal, "--until", "match:x", "--since", 10 ** 9)
    plain = kolu.run("wait", terminal, "--until", r"match:\d+ th", "--since", since)
    assert plain.stdout == "" and plain.stderr.startswith(f"— {terminal[:8]} matched")


@pytest.mark.parametrize("pattern", ["red é", r"\x1b\[31mred", r"^a red \u00e9$", "(?i)RED(?= )"])
def test_a_match_is_found_raw_or_stripped_and_across_chunks(kolu, pattern):
    terminal = kolu.program(python(r"""
tty.setraw(0)
os.write(1, b"on\r\n")
for part in (b"\xff\r\na \x1b[3", b"1mred\x1b]0;t\x07\x1b[m \xc3\xa9\r\n"):
    os.read(0, 1)
    os.write(1, part)
os.read(0, 1)"""))
    kolu.see(terminal, "on")
    waiter = waiting(kolu, terminal, "--until", f"match:{pattern}")
    kolu("send", terminal, "1")
    kolu.see(terminal, "a ")
    kolu("send", terminal, "2")
    assert json.loads(waiter.communicate()[0])["matchedLine"] == "a red é"


def test_a_match_in_output_that_is_gone_says_so_and_carries_on(kolu):
    kolu.configure("[history]\nsave = no\n")
    terminal = kolu.program(["sh", "-c", "echo needle; seq 500000; echo the end; cat"])
    until(lambda: kolu.lines(terminal, "--tail", 1) == ["the end"])
    until(lambda: "needle" not in kolu("log", terminal), "the start to be dropped")
    result = kolu.json("wait", terminal, "--until", "match:needle|the end", "--since", 0)
    assert (result["matchedLine"], result["outputLost"]) == ("the end", True)


@pytest.mark.core
def test_the_end_of_a_terminal_is_told_apart(kolu):
    terminal = kolu.program(["sh", "-c", "read x; echo last words; kill -SEGV $$"])
    waiters = [waiting(kolu, terminal, "--until", until_) for until_ in
               ("idle:100000", "match:never", "match:last words", "exit")]
    kolu.type(terminal, "")
    results = [json.loads(waiter.communicate()[0]) for waiter in waiters]
    assert [waiter.returncode for waiter in waiters] == [3, 3, 0, 0]
    assert [result["result"] for result in results] == ["gone", "gone", "met", "met"]
    assert results[3]["exit"] == {"signal": 11}

    until(lambda: list(kolu.machine.glob("screens/*")))
    kolu("stop")
    assert kolu.see(terminal, "last") == "last words"
    kolu("wait", terminal, "--until", "match:last", status=3)
    assert kolu.ending(terminal) == {"signal": 11}


def test_a_kill_ends_the_waits(kolu):
    terminal = kolu.program(["cat"])
    waiters = [waiting(kolu, terminal, "--until", until_) for until_ in ("match:never", "exit")]
    kolu("kill", terminal)
    assert [waiter.wait() for waiter in waiters] == [3, 0]


@pytest.mark.parametrize("signo", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_wait_says_so(kolu, signo):
    terminal = kolu.program(["cat"])
    waiter = waiting(kolu, terminal, "--until", "exit")
    waiter.send_signal(signo)
    assert json.loads(waiter.communicate()[0]) == {"id": terminal, "result": "interrupted"}
    assert waiter.returncode == 130


def test_behind_a_bare_socket_a_lost_padi_is_a_closed_wait(kolu):
    terminal = kolu.program(["cat"])
    waiter = waiting(kolu, terminal, "--until", "exit", "--socket", kolu.status()["padi"]["socket"])
    with kolu.without_padi():
        result = json.loads(waiter.communicate()[0])
        assert kolu.json("status")["padi"] is None
    assert (waiter.returncode, result["result"]) == (1, "closed") and "lost" in result["error"]


def test_a_runaway_pattern_is_stopped(kolu):
    terminal = kolu.program(["sh", "-c", f"echo {'a' * 60}b; cat"])
    result = kolu.run("wait", terminal, "--until", "match:(a+)+$", "--since", 0, status=1)
    assert "backtracks" in result.stderr
    kolu("sleep", terminal)
    assert "backtracks" in kolu.run("wait", terminal, "--until", "match:(a+)+$", "--since", 0, status=1).stderr

    # Each match attempt stays under PCRE2's limit, but all of them together would take many seconds.
    terminal = kolu.program(python("print('x' * 8000 + '\\ndone'); input()"))
    kolu.see(terminal, "done")
    result = kolu.run("wait", terminal, "--until", r"match:\w{0,300}\w{0,300}\w{0,9}[yz]", "--since", 0, status=1)
    assert "backtracks" in result.stderr


def test_waits_share_a_connection_and_block_nothing(kolu):
    terminal = kolu.program(["cat"])
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        padi.request("wait_outputMatch", id=terminal, pattern="hi")
        with pytest.raises(Refused, match="empty string"):
            padi.call("wait_outputMatch", id=terminal, pattern="x*")
        kolu("send", terminal, "hi", stdin=subprocess.DEVNULL)
        _, request, _, result = padi.receive()
        assert (request, result["result"], result["met"]["matchedLine"]) == (1, "met", "hi")


def test_a_match_stays_matched_while_it_settles_and_the_snapshot_is_of_the_silence(kolu):
    terminal = kolu.program(python(PRINTS_TIMES))
    since = kolu.type(terminal, "")
    result = kolu.json("wait", terminal, "--until", "match:mark", "--since", since, "--settled", 500, "--snapshot", 2)
    _, last_output_at = map(float, result["screen"].split("\n"))
    assert result["matchedLine"] == "mark" and time.monotonic() - last_output_at >= 0.49
    until((kolu.home / "printed").exists)
    kolu("wait", terminal, "--until", "idle:100")
    last_line = kolu.lines(terminal)[-1]
    assert kolu("wait", terminal, "--until", "match:no", "--snapshot", 2, "--timeout", 50, status=2) == ""
    assert kolu("wait", terminal, "--until", "idle:1", "--snapshot", 1) == f"{last_line}\n"

    waiter = waiting(kolu, terminal, "--until", "match:mark", "--since", 0, "--settled", 100_000, "--snapshot", 1)
    kolu.type(terminal, "last")
    assert json.loads(waiter.communicate()[0])["screen"] == "last"
    until(lambda: list(kolu.machine.glob("screens/*")))
    kolu("stop")
    assert kolu("wait", terminal, "--until", "exit", "--snapshot", 2) == f"{last_line}\nlast\n"
    for flag in ("--settled", "--snapshot"):
        assert flag in kolu.refusal("wait", terminal, "--until", "exit", flag, 0)
