"""Whatever is killed, the shells live, and no byte is lost or doubled."""
import hashlib
import os
import platform
import random
import re
import signal
import struct
from pathlib import Path

import pytest

from disk_faults import Disk
from harness import MANY, alive, kill_and_wait, process_fields, python, until

BURST_LINES = 3000

# Reads "BURST PID AT", prints that burst, and kills PID once it is AT bytes in.
BURSTER = f"""
print("listening", flush=True)
for order in sys.stdin:
    burst, victim, at = map(int, order.split())
    text = "".join(f"{{burst}}:{{n}} {{'x' * (n % 60)}}\\n" for n in range({BURST_LINES})).encode()
    sys.stdout.buffer.write(text[:at])
    sys.stdout.flush()
    os.kill(victim, 9)
    sys.stdout.buffer.write(text[at:] + b"end of %d.\\n" % burst)
    sys.stdout.flush()
"""


def burst_lines(burst):
    return [f"{burst}:{n} {'x' * (n % 60)}".rstrip() for n in range(BURST_LINES)] + [f"end of {burst}."]


@pytest.mark.also_plain  # MANY is larger there
@pytest.mark.parametrize("daemon", ["kaval", "padi"])
def test_many_kills_during_bursts_lose_and_double_nothing(kolu, daemon):
    (kolu.home / "burster").write_text("import os, sys\n" + BURSTER)
    terminal = kolu.shell()
    shell = kolu.record(terminal)["pid"]
    kolu.type(terminal, f"stty -echo; {python('')[0]} burster")
    kolu.see(terminal, "^listening")
    rng, victims, before = random.Random(1), set(), ["listening"]

    for burst in range(MANY):
        victim = kolu.pids()[daemon]
        victims.add(victim)
        since = kolu.type(terminal, f"{burst} {victim} {rng.randrange(1, 100_000)}")
        kolu.see(terminal, rf"end of {burst}\.\r\n", since)
        lines = burst_lines(burst)
        assert kolu.lines(terminal, "--tail", len(before + lines)) == before + lines
        before = lines
        until(lambda: not alive(victim))

    assert len(victims) == MANY
    kolu("send", terminal, "--key", "C-d")
    assert kolu.evaluate(terminal, "$$") == str(shell)
    assert kolu.record(terminal)["pid"] == shell
    kolu.type(terminal, "exit 42")
    assert kolu.ending(terminal) == {"code": 42}


@pytest.mark.core
def test_a_viewer_gets_each_byte_once_across_kills(kolu, window):
    terminal = kolu.program(python("import termios; tty.setcbreak(0)\n" + BURSTER))
    kolu.see(terminal, "listening")
    viewer = window("attach", terminal)
    viewer.see("listening")
    rng = random.Random(2)
    for burst in range(30):
        viewer.type(f"{burst} {kolu.pids()['kaval']} {rng.randrange(1, 100_000)}\n".encode())
        until(lambda: b"end of %d." % burst in viewer.output)
    shown = [line.rstrip() for line in re.findall(r"(?:\d+:\d+ |end of ).*", viewer.output.decode())]
    assert shown == [line for burst in range(30) for line in burst_lines(burst)]


@pytest.mark.core
def test_after_the_keeper_and_then_kaval_the_shell_lives_and_more_can_be_made(kolu):
    terminal = kolu.shell()
    shell = kolu.record(terminal)["pid"]
    kolu.crash("keeper")
    kolu.crash("kaval")
    assert kolu.evaluate(terminal, "$$") == str(shell)
    assert kolu.evaluate(kolu.shell(), "$((6 * 7))") == "42"

    kolu.type(terminal, "exit 42")
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    assert kolu.ending(terminal) in [{"code": 42}] + [{"unknown": True}] * (kernel < (6, 15))


def test_an_exit_while_no_worker_runs_is_kept_with_its_last_output(kolu):
    os.mkfifo(kolu.home / "go")
    terminal = kolu.program(["sh", "-c", "read x <go; seq 500; exit 7"])
    pid, pids = kolu.record(terminal)["pid"], kolu.pids()
    os.kill(pids["keeper"], signal.SIGSTOP)
    kill_and_wait(pids["kaval"], pids["padi"])
    (kolu.home / "go").write_text("\n")
    until(lambda: not alive(pid))
    os.kill(pids["keeper"], signal.SIGCONT)
    assert kolu.ending(terminal) == {"code": 7}
    assert kolu.lines(terminal) == [str(n) for n in range(1, 501)]


def test_all_three_killed_together_park_the_record(kolu):
    terminal = kolu.shell("--name", "kept")
    kolu.evaluate(terminal, "remembered")
    kolu.lines(terminal)
    until((kolu.machine / "screens" / terminal).exists)
    kolu.crash_all()
    until(lambda: kolu.record(terminal)["state"] == "parked")
    record = kolu.record(terminal)
    assert record["name"] == "kept" and record["parkedAt"] and "foreground" not in record
    assert "=remembered" in kolu.lines(terminal)
    assert "parked" in kolu.refusal("send", terminal, "x")
    kolu("kill", "kept")
    assert not kolu.records()


def test_a_terminal_that_create_has_named_is_parked_however_soon_the_daemons_die(kolu):
    disk = Disk(kolu)
    kolu.program(["cat"])
    with disk.slow(100):
        terminal = kolu.program(["cat"])
        kolu.cut_power()
    until(lambda: kolu.record(terminal)["state"] == "parked")


def test_a_live_process_that_kaval_does_not_list_keeps_its_record(kolu):
    terminal = kolu.program(["sh", "-c", "trap '' HUP; echo deaf; exec sleep 1000"])
    kolu.see(terminal, "deaf")
    kolu.crash_all()
    record = kolu.record(terminal)
    assert record["state"] == "active" and kolu.status()["terminals"] == 0
    kill_and_wait(record["pid"])
    until(lambda: kolu.record(terminal)["state"] == "parked")


def test_queued_input_is_typed_exactly_once_across_kills(kolu):
    text = "".join(f"{n}\n" for n in range(300_000))
    terminal = kolu.program(python(f"""
import hashlib, socket, struct
def worker():
    with socket.socket(socket.AF_UNIX) as s:
        s.connect(os.environ["KAVAL_SOCKET"])
        return struct.unpack("iii", s.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
tty.setraw(0)
print("raw", flush=True)
got, victims = b"", set()
while len(got) < {len(text)}:
    got += os.read(0, 4096)
    try:
        if len(got) > len(victims) * 40_000:
            os.kill(victim := worker(), 9)
            victims.add(victim)
    except OSError:
        pass
print(len(victims), hashlib.md5(got).hexdigest(), "read", flush=True)
"""))
    kolu.see(terminal, "raw")
    kolu("send", terminal, input=text)
    kills, digest, _ = kolu.see(terminal, "read").split()
    assert digest == hashlib.md5(text.encode()).hexdigest()
    assert int(kills) >= 10


def test_sends_and_keys_in_flight_are_typed_once(kolu, window):
    terminal = kolu.program(["sh", "-c", "stty -echo; echo on; cat >typed"])
    viewer = window("attach", terminal)
    viewer.see("on")
    rng = random.Random(3)
    for n in range(40):
        victim = kolu.pids()[rng.choice(["kaval", "padi"])]
        os.kill(victim, signal.SIGSTOP)
        sender = kolu.start("send", terminal, f"sent {n}\n")
        viewer.type(b"key %d\n" % n)
        os.kill(victim, signal.SIGCONT)
        kill_and_wait(victim)
        assert sender.wait() == 0
    until(lambda: (kolu.home / "typed").read_text().count("\n") >= 80)
    typed = (kolu.home / "typed").read_text().splitlines()
    for source in ("sent", "key"):
        assert [t for t in typed if t.startswith(source)] == [f"{source} {n}" for n in range(40)]


def test_each_query_is_answered_once_across_kills(kolu):
    terminal = kolu.program(python("""
tty.setraw(0)
def read_until(end):
    got = b""
    while not got.endswith(end):
        got += os.read(0, 1)
    return got
print("raw", flush=True)
for round in range(20):
    victim = int(read_until(b" "))
    for col in range(1, 61):
        os.write(1, b"\\x1b[1;%dH\\x1b[6n" % col)
        if col == 3 * round + 1:
            os.kill(victim, 9)
    os.write(1, b"\\x1b[5n")
    wanted = b"".join(b"\\x1b[1;%dR" % col for col in range(1, 61)) + b"\\x1b[0n"
    print("\\r\\nround", round, read_until(b"n") == wanted, flush=True)
input()
"""))
    kolu.see(terminal, "raw")
    for n in range(20):
        kolu("send", terminal, f"{kolu.pids()['kaval']} ")
        assert kolu.see(terminal, rf"round {n} \w+\n") == f"round {n} True"


def test_output_that_keeps_crashing_the_parser_is_skipped_and_said_so(kolu):
    terminal = kolu.shell()
    kolu.evaluate(terminal, "before")
    kolu.lines(terminal)
    pids = kolu.pids()
    (store,) = [fd for fd in Path(f"/proc/{pids['keeper']}/fd").iterdir()
                if "kolu-screen" in os.readlink(fd)]
    os.kill(pids["kaval"], signal.SIGSTOP)
    until(lambda: process_fields(pids["kaval"])[0] == "T")
    with open(store, "r+b", buffering=0) as file:
        # Edit the store as if two workers had crashed on nine more bytes of output (proto/store/layout.h).
        (head,) = struct.unpack("Q", os.pread(file.fileno(), 8, 80))
        os.pwrite(file.fileno(), b"poisonous", 64 * 1024 + head)
        os.pwrite(file.fileno(), struct.pack("=IQ", 2, head + 9), 76)
    kill_and_wait(pids["kaval"])
    assert kolu.evaluate(terminal, "after") == "after"
    text = "\n".join(kolu.lines(terminal))
    assert re.search(r"=before\n.*skipped \d+ bytes.*=after", text, re.DOTALL)
    assert "poisonous" not in text


@pytest.mark.core
def test_a_pending_wait_outlives_each_daemon(kolu):
    terminal = kolu.shell()
    waiter = kolu.start("wait", terminal, "--until", "match:^finally", "--since", 0)
    for daemon in ("padi", "kaval", "keeper", "padi"):
        kolu.crash(daemon)
    assert waiter.poll() is None
    kolu.type(terminal, "echo finally")
    assert waiter.wait() == 0
