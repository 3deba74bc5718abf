"""How soon a watcher receives an agent's new state, and what a watch costs while titles spin."""
from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path
from statistics import quantiles
from typing import Iterable

from hosts import BUILD, Kolu
from report import table

SPINNERS, SPIN_S = 20, 10
SPIN = r"""
import itertools, time
for n in itertools.count():
    print(f"\033]2;frame {n}\a", end="", flush=True)
    time.sleep(0.08)
"""


def start_watch(host: Kolu, *flags: str) -> subprocess.Popen[str]:
    return subprocess.Popen([str(BUILD / "bin/kolu"), "watch", "--json", *flags], env=host.env, text=True,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


def watch_delay() -> None:
    delays = []
    with Kolu() as host:
        os.mkfifo(host.folder / "reports")
        host.start("agent", ["cat", str(host.folder / "reports")])
        with open(host.folder / "reports", "wb", buffering=0) as agent, \
                start_watch(host, "--states", "working,awaiting") as watch:
            assert watch.stdout
            for turn in range(201):
                began = time.perf_counter()
                agent.write(b"\033]7501;state=%s:app=bench\a" % (b"blocked", b"working")[turn % 2])
                watch.stdout.readline()
                delays.append((time.perf_counter() - began) * 1000)
                time.sleep(0.1)
            watch.terminate()
    cuts = quantiles(delays[1:], n=100)
    table("From an agent's report to the line of `kolu watch`, ms", ["median", "99th percentile"],
          {"kolu": [f"{cuts[49]:.1f}", f"{cuts[98]:.1f}"]})


def bytes_written(host: Kolu) -> int:
    return sum(int(line.split()[1]) for pid in host.pids() for line in Path(f"/proc/{pid}/io").read_text().splitlines()
               if line.startswith("write_bytes:"))


def watch_cost() -> None:
    def spend(host: Kolu) -> list[str]:
        time.sleep(SPIN_S / 2)
        cpu, written = host.cpu_seconds(), bytes_written(host)
        time.sleep(SPIN_S)
        return [f"{(host.cpu_seconds() - cpu) / SPIN_S:.1%}", f"{(bytes_written(host) - written) / SPIN_S / 1024:.0f}"]

    with Kolu() as host:
        for n in range(SPINNERS):
            host.start(f"spinner{n}", ["python3", "-c", SPIN])
        rows: dict[str, Iterable[str]] = {"unwatched": spend(host)}
        with start_watch(host) as watch:
            rows["with the change feed"] = spend(host)
            watch.terminate()
    table(f"{SPINNERS} titles that change 12 times a second", ["the daemons' CPU", "KiB/s to disk"], rows)


MEASURES = (watch_delay, watch_cost)
