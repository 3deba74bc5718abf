"""An ssh connection that is closed, or that stops carrying data."""
import json
import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

from harness import PATIENCE_S, PROMPT, python, until
from mcp_client import Mcp
from remote import box  # noqa: F401
from watching import Feed, StubAgent

CUTS_LINKS = True
CUT_S = 30

# Prints numbered lines until the file "enough" exists, and writes its input to the file "typed".
COUNTER = """
import select
tty.setcbreak(0)
count = 0
while not os.path.exists("enough"):
    count += 1
    print(f"\\033[3{count % 8}mline {count}\\033[m", flush=True)
    if select.select([0], [], [], 0.02)[0]:
        open("typed", "ab", buffering=0).write(os.read(0, 100))
print("the end", flush=True)
while True:
    open("typed", "ab", buffering=0).write(os.read(0, 100))
"""


def relays(kolu):
    """Count the relays on the host that have carried a request, and whose client is therefore connected."""
    def has_read(pid):
        with suppress(OSError):
            return any(not (thread / "io").read_text().startswith("rchar: 0\n")
                       for thread in Path(f"/proc/{pid}/task").iterdir() if thread.name != str(pid))
    return sum(bool(name == "kolu" and has_read(pid)) for pid, name in kolu.remote.own_processes().items())


def test_thirty_seconds_of_silence_in_the_middle_of_output(kolu, window):
    remote, typed = kolu.remote, kolu.remote.home / "typed"
    terminal = kolu.program(python(COUNTER))
    stub = StubAgent(remote, "working")
    viewer = window("--host", "box", "attach", terminal)
    viewer.see(r"line \d+")
    wait = kolu.start("wait", terminal, "--until", "match:the end", "--since", 0, "--json")
    feed = Feed(kolu, "--states", "awaiting")
    viewer.type(b"a")
    until(lambda: typed.exists() and relays(kolu) >= 4, "four relays")

    kolu.sshd.flowing.clear()
    cut_at = time.monotonic()
    viewer.type(b"b")
    viewer.see("reconnecting")
    viewer.type(b"c")
    (remote.home / "enough").touch()
    stub.reach("awaiting")
    time.sleep(max(cut_at + CUT_S - time.monotonic(), 0))
    assert wait.poll() is None and typed.read_bytes() == b"a"
    kolu.sshd.flowing.set()

    assert json.loads(wait.communicate(timeout=PATIENCE_S)[0])["matchedLine"] == "the end"
    assert wait.returncode == 0
    feed.see(id=stub.id, kind="transition")
    until(lambda: viewer.screen() == remote.lines(terminal, "--viewport"), viewer.screen)
    assert viewer.screen()[-1] == "the end"
    viewer.type(b"d")
    until(lambda: typed.read_bytes().endswith(b"d"))
    assert typed.read_bytes() == b"abcd" and remote.record(terminal)["viewers"] == 1
    feed.end()
    assert len(feed.all(kind="transition")) == 1


def test_keys_that_were_stuck_in_an_old_connection_are_not_typed_again(kolu, window):
    (kolu.remote.home / "enough").touch()
    terminal, typed = kolu.program(python(COUNTER)), kolu.remote.home / "typed"
    viewer = window("--host", "box", "attach", terminal)
    viewer.see("the end")
    with kolu.sshd.stalled() as stuck:
        viewer.type(b"x")
        until(stuck, "the key to be on its way")
        kolu.sshd.hang_up()
        until(lambda: typed.exists() and typed.read_bytes())
    until(lambda: kolu.remote.record(terminal)["viewers"] == 1)
    viewer.type(b"y")
    until(lambda: typed.read_bytes().endswith(b"y"))
    assert typed.read_bytes() == b"xy"


def test_a_viewer_backs_off_and_can_be_left_meanwhile(kolu, window):
    terminal = kolu.shell()
    viewer = window("--host", "box", "attach", terminal)
    viewer.see(re.escape(PROMPT))
    tries = kolu.folder / "tries"
    kolu.sshd.configure("box", f"ProxyCommand sh -c 'date +%%s.%%N >>{tries}'")
    kolu.sshd.hang_up()
    viewer.see(r"reconnecting; Ctrl\+\\ d detaches")
    # The window has two connections. One of them has tried five times by then.
    until(lambda: tries.exists() and len(tries.read_text().split()) >= 9)
    times = list(map(float, tries.read_text().split()))
    assert times[8] - times[0] >= 1.5
    viewer.type(b"\x1cd")
    assert viewer.finish() == 0 and viewer.is_as_found()


def test_a_changed_key_ends_the_trying(kolu, window):
    terminal = kolu.shell()
    viewer = window("--host", "box", "attach", terminal)
    viewer.see(re.escape(PROMPT))
    wait = kolu.start("wait", terminal, "--until", "exit")
    until(lambda: relays(kolu) >= 3, "three relays")
    kolu.sshd.known_hosts.write_text("test-host " + (kolu.sshd.folder / "user_key.pub").read_text())
    kolu.sshd.hang_up()
    assert "host key has changed" in wait.communicate(timeout=PATIENCE_S)[1] and wait.returncode == 1
    assert viewer.finish() == 1 and b"host key has changed" in viewer.output


def test_a_command_whose_answer_is_lost_runs_once(kolu):
    terminal, runs = kolu.shell(), kolu.remote.home / "runs"
    command = kolu.start("exec", terminal, "--", "sh", "-c",
                         "echo ran >>runs; until [ -e go ]; do sleep 0.02; done; echo done; exit 3")
    until(runs.exists)
    kolu.sshd.hang_up()
    until(lambda: len(kolu.sshd.connections) > 1, "a new connection")
    (kolu.remote.home / "go").touch()
    assert command.communicate(timeout=PATIENCE_S)[0] == "done\n" and command.returncode == 3
    assert runs.read_text() == "ran\n"


def test_a_tools_wait_outlives_the_connection(kolu):
    terminal, mcp = kolu.shell(), Mcp(kolu)
    until(lambda: not relays(kolu))
    waiting = mcp.begin("wait_exit", id=terminal)
    until(lambda: relays(kolu))
    kolu.sshd.hang_up()
    kolu.remote.type(terminal, "exit 4")
    assert mcp.outcome(waiting)["met"]["exit"] == {"code": 4}


def test_a_window_has_a_kaval_replaced_that_hangs_on_its_host(kolu, window):
    terminal = kolu.program(["sh", "-c", "stty -echo; echo on; cat"])
    viewer = window("--host", "box", "attach", terminal)
    viewer.see("^on")
    os.kill(kolu.remote.pids()["kaval"], signal.SIGSTOP)
    viewer.type(b"once\r")
    viewer.see("kolu: waiting for kaval on box")
    until(lambda: viewer.screen() == ["on", "once"], viewer.screen, patience_s=30)
