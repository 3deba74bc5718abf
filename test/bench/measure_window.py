"""What a person waits for in one window: switching terminals, and opening the fleet view."""
from __future__ import annotations

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from statistics import median, quantiles

from hosts import Host, Kolu, Tmux, wait_for
from measure_terminals import IDLE_S, command_ms, workload
from report import table

ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62;22c"}
QUERY = re.compile(b"|".join(map(re.escape, ANSWERS)))
TERMINALS = 20
REST_S = 60
PAUSE_S = 0.3  # between a person's keys; long enough for kolu to send the history that follows a switch
# The keys for the next terminal and for the last used. tmux's are bound to `switch-client -n` and `-l`.
KEYS = {"kolu": (b"\x1cn", b"\x1cl"), "tmux": (b"\x02)", b"\x02L")}


class Window:
    """A 120x40 PTY that draws nothing, and answers the queries that a client waits for."""

    def __init__(self, host: Host, argv: list[str]) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.process = subprocess.Popen(["setsid", "--ctty", *argv], env=host.env, cwd=host.folder,
                                        stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def __enter__(self) -> Window:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self.master)
        self.process.wait()

    def read(self) -> bytes:
        data = os.read(self.master, 1 << 16)
        for query in QUERY.findall(data):
            os.write(self.master, ANSWERS[query])
        return data

    def await_text(self, text: str) -> None:
        tail, wanted = b"", text.encode()
        while wanted not in tail:
            if not select.select([self.master], [], [], 20)[0]:
                raise TimeoutError(f"{text!r} was not drawn")
            tail = tail[-len(wanted):] + self.read()

    def settle(self, quiet_s: float = PAUSE_S) -> None:
        while select.select([self.master], [], [], quiet_s)[0]:
            self.read()

    def press_ms(self, keys: bytes, text: str) -> float:
        self.settle()
        began = time.perf_counter()
        os.write(self.master, keys)
        self.await_text(text)
        return (time.perf_counter() - began) * 1000


def switch_samples(kind: type[Kolu] | type[Tmux]) -> tuple[list[float], list[float]]:
    """Each screen is full, and its last row names its terminal. Both hosts draw from the top down."""
    next_keys, last_keys = KEYS[kind.name]
    with kind() as host:
        for n in range(TERMINALS):
            host.start(f"t{n:02}", ["sh", "-c", f"head -10040 {workload('sgr')}; printf '\\033[mend-of-{n:02}'; "
                                                f"touch done{n}; exec cat"])
            wait_for((host.folder / f"done{n}").exists)
        time.sleep(IDLE_S)
        with Window(host, host.attach("t00")) as window:
            window.await_text("end-of-00")
            window.settle(1)
            first = [window.press_ms(next_keys, f"end-of-{n:02}") for n in range(1, TERMINALS)]
            again = [window.press_ms(last_keys, f"end-of-{TERMINALS - 2 + n % 2:02}") for n in range(20)]
        return first, again


def switch() -> None:
    samples: dict[str, tuple[list[float], list[float]]] = {"kolu": ([], []), "tmux": ([], [])}
    for kind in (Kolu, Tmux) * 3:
        for all_ms, ms in zip(samples[kind.name], switch_samples(kind)):
            all_ms += ms
    results = {name: [(median(ms), quantiles(ms, n=10)[8]) for ms in both] for name, both in samples.items()}
    table("From the keys to the last row, p50 / p90 ms", ["the first time", "back to one that was shown"], {
        **{name: ["{:.2f} / {:.2f}".format(*pair) for pair in pairs] for name, pairs in results.items()},
        "kolu ÷ tmux": [f"{ours[0] / theirs[0]:.2f} / {ours[1] / theirs[1]:.2f}"
                        for ours, theirs in zip(results["kolu"], results["tmux"])]})


def open_ms(host: Host, argv: list[str], text: str) -> float:
    began = time.perf_counter()
    with Window(host, argv) as window:
        window.await_text(text)
        return (time.perf_counter() - began) * 1000


def cpu_ms_at_rest(host: Host, window: Window) -> list[float]:
    """Of the window's own process, and of the daemons."""
    def cpu_seconds() -> list[float]:
        return [time.clock_gettime(~window.process.pid << 3 | 2), host.cpu_seconds()]
    window.settle(IDLE_S)
    before, end = cpu_seconds(), time.monotonic() + REST_S
    while select.select([window.master], [], [], max(end - time.monotonic(), 0))[0]:
        window.read()
    return [(after - earlier) * 1000 for earlier, after in zip(before, cpu_seconds())]


def fleet_view() -> None:
    """tmux's counterpart is `choose-tree`, which also has a preview."""
    program, rows = ["sh", "-c", "echo in-the-preview; exec cat"], {}
    with Kolu() as kolu, Tmux() as tmux:
        for host in (kolu, tmux):
            host.start("first", ["sh", "-c", "echo attached; exec cat"])
        for n in range(999):
            command_ms(kolu, [*kolu.command, "create", "--toplevel", "--no-shell", "--", *program])
            tmux.start(f"t{n}", program)
        time.sleep(IDLE_S)
        for host, argv, keys, text in ((kolu, [*kolu.command, "attach"], b"\x1cs", "1000 terminals"),
                                       (tmux, [*tmux.attach("first"), ";", "choose-tree", "-s"], b"\x02s", "(sort:")):
            cold, warm = median(open_ms(host, argv, text) for _ in range(19)), []
            with Window(host, host.attach("first")) as window:
                window.settle(1)
                for _ in range(19):
                    os.write(window.master, b"q" * bool(warm or host is tmux))
                    warm.append(window.press_ms(keys, text))
                rows[host.name] = [cold, median(warm), *cpu_ms_at_rest(host, window)]
    columns = ["from the command", "from the keys", f"the window's CPU in {REST_S} s at rest", "the daemons'"]
    table("The view of 1,000 terminals, ms", columns, {
        **{name: [f"{ms:.1f}" for ms in row] for name, row in rows.items()},
        "kolu ÷ tmux": [f"{rows['kolu'][i] / rows['tmux'][i]:.2f}" for i in range(2)] + ["", ""]})


MEASURES = (switch, fleet_view)
