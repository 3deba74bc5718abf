"""How soon a Record follows its repository, and what following a large one costs."""
from __future__ import annotations

import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any, Callable, Iterator

import msgpack

from hosts import BUILD, Kolu, wait_for
from report import table

TERMINALS = 20
ROUNDS = 15
IDLE_S = 10


class RepoTerminals:
    """Terminals in many folders of one repository, and a feed of their Records."""

    def __init__(self, kolu: Kolu, files: int) -> None:
        self.kolu, self.repo = kolu, kolu.folder / "repo"
        for i in range(files):
            self.file(i).parent.mkdir(parents=True, exist_ok=True)
            self.file(i).write_text(f"{i}\n")
        self.git("init", "-qb", "main")
        # git reads again any file that is as new as the index.
        time.sleep(1)
        self.git("add", ".")
        self.git("commit", "-qm", "all")
        self.git("checkout", "-qb", "other")
        self.file(1).write_text("other\n")
        self.git("commit", "-qam", "other")
        for i in range(TERMINALS):
            kolu.run(*kolu.command, "create", "--toplevel", "--cwd", self.file(i * files // TERMINALS).parent)
        self.socket = str(kolu.daemons()["padi"]["socket"])

    def file(self, number: int) -> Path:
        return self.repo / f"part{number // 500}/module{number // 25}/file{number}.c"

    def git(self, *words: str) -> None:
        self.kolu.run("git", "-C", self.repo, "-c", "user.name=B", "-c", "user.email=b@example.invalid",
                      "-c", "gc.auto=0", *words)

    def cost(self) -> dict[str, Any]:
        with socket.socket(socket.AF_UNIX) as padi:
            padi.connect(self.socket)
            padi.sendall(msgpack.packb([0, 1, "git_getCost", [{}]]))
            (checkout,) = next(msgpack.Unpacker(padi.makefile("rb", buffering=0)))[3]["checkouts"]
        return dict(checkout)

    def scans(self) -> int:
        wait_for(lambda: self.cost()["settled"])
        return int(self.cost()["scans"])

    def cpu_seconds(self) -> float:
        """Return padi's CPU time, including its ended threads and its children."""
        fields = Path(f"/proc/{self.kolu.daemons()['padi']['pid']}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / 100

    @contextmanager
    def feed(self) -> Iterator[Iterator[str]]:
        with subprocess.Popen([*self.kolu.command, "watch", "--json"], env=self.kolu.env, text=True,
                              stdout=subprocess.PIPE) as watch:
            assert watch.stdout
            try:
                yield watch.stdout
            finally:
                watch.terminate()

    def follow(self, change: Callable[[int], str], pause_s: float) -> list[str]:
        """Time from the end of `change` until every terminal's Record shows the value that `change` returned."""
        delays, scans, cpu_s = [], self.scans(), self.cpu_seconds()
        with self.feed() as lines:
            for turn in range(ROUNDS):
                time.sleep(pause_s)
                wanted, told = change(turn), set()
                began = time.perf_counter()
                while len(told) < TERMINALS:
                    if wanted in (line := next(lines)):
                        told.add(line.partition('"id":')[2][:38])
                delays.append((time.perf_counter() - began) * 1000)
                self.scans()
        return [f"{median(delays):.0f} / {max(delays):.0f}", f"{(self.scans() - scans) / ROUNDS:.1f}",
                f"{(self.cpu_seconds() - cpu_s) * 1000 / ROUNDS:.0f}"]

    def edit(self, turn: int) -> str:
        self.file(turn + 2).write_text("edited\n")
        return f'"dirty":{turn + 1},'

    def checkout(self, turn: int) -> str:
        branch = ("main", "other")[turn % 2]
        self.git("checkout", "-q", branch)
        return f'"branch":"{branch}"'

    def idle(self) -> list[str]:
        time.sleep(IDLE_S)
        scans = self.scans()
        time.sleep(1)
        wakeups = self.kolu.wakeups()
        time.sleep(IDLE_S)
        return [str(self.kolu.wakeups() - wakeups), str(self.scans() - scans)]

    def echo(self, disturb: Callable[[], object]) -> str:
        stop = threading.Event()

        def keep_disturbing() -> None:
            while not stop.wait(0.05):
                disturb()
        thread = threading.Thread(target=keep_disturbing)
        thread.start()
        try:
            us = list(map(float, self.kolu.run(BUILD / "test/echo_rtt", 1000, *self.kolu.attach("echo")).split()))
        finally:
            stop.set()
            thread.join()
        return f"{median(us):.0f} / {quantiles(us, n=100)[98]:.0f}"


def git() -> None:
    changes, idle = {}, {}
    for files in (1000, 50000):
        with Kolu() as kolu:
            bench, name = RepoTerminals(kolu, files), f"{files:,} files"
            changes[f"{name}, an edit"] = bench.follow(bench.edit, 0.3)
            changes[f"{name}, a checkout"] = bench.follow(bench.checkout, 1)
            idle[name] = bench.idle()
            kolu.start("echo", ["sh", "-c", "stty raw -echo; exec cat"])
            idle[name] += [bench.echo(lambda: None), bench.echo(bench.file(0).touch),
                           bench.echo(lambda: (bench.repo / ".git/info/exclude").write_text(""))]
    table(f"{TERMINALS} terminals in one repository",
          ["to every Record, median / worst ms", "scans a change", "CPU ms a change"], changes)
    table(f"{TERMINALS} terminals in one repository",
          [f"wakeups in {IDLE_S} idle s", "scans in them", "key echo, p50 / p99 µs", "during constant edits",
           "during constant whole scans"], idle)


MEASURES = (git,)
