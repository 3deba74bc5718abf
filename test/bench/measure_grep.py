"""`kolu grep` over 100 full histories, beside `tmux capture-pane` piped to grep."""
from __future__ import annotations

import shlex
import time
from statistics import median

from hosts import Host, Kolu, Tmux, wait_for
from measure_terminals import workload
from report import table

TERMINALS = 100
LINES = 10100
SETTLE_S = 10  # kaval compresses history once it is idle
NEEDLE = "FAILED: needle 42"
# Each finds the needle, and nothing else.
QUERIES = {"a word": ["needle 42"], "any case": ["-i", "failed: NEEDLE"], "a pattern": [r"(FAILED|BROKE): \w+ [0-9]+$"]}


def fill(host: Host, kind: str) -> None:
    with open(workload(kind), "rb") as source:
        lines = [next(source) for _ in range(LINES)]
    lines[LINES // 2] = f"\033[0m{NEEDLE}\r\n".encode()
    (host.folder / "text").write_bytes(b"".join(lines))
    for n in range(TERMINALS):
        host.start(f"t{n}", ["sh", "-c", f"cat text; touch full{n}; exec sleep 3600"])
        wait_for((host.folder / f"full{n}").exists)


def seconds(host: Host, *argv: str) -> float:
    began = time.perf_counter()
    found = host.run(*argv).splitlines()
    elapsed = time.perf_counter() - began
    if len(found) != TERMINALS:
        raise RuntimeError(f"{host.name} found {len(found)} lines")
    return elapsed


def grep() -> None:
    """tmux gets its best case: one client captures every pane, into one grep."""
    results = {}
    for kind in ("ascii", "sgr", "unicode"):
        with Kolu() as kolu, Tmux() as tmux:
            fill(kolu, kind)
            fill(tmux, kind)
            time.sleep(SETTLE_S)
            captures = [word for n in range(TERMINALS) for word in ("capture-pane", "-pJ", "-S-", "-t", f"=t{n}:", ";")]
            for name, query in QUERIES.items():
                pipeline = f"{shlex.join(tmux.command + captures)} | grep -E {shlex.join(query)}"
                runs = [(seconds(kolu, *kolu.command, "grep", *query), seconds(tmux, "sh", "-c", pipeline))
                        for _ in range(3)]
                results[f"{kind}, {name}"] = [median(column) for column in zip(*runs)]
    table(f"Searching {TERMINALS} full histories, ms", ["kolu", "tmux and grep", "tmux ÷ kolu"], {
        name: [f"{ours * 1000:.0f}", f"{theirs * 1000:.0f}", f"{theirs / ours:.1f}"]
        for name, (ours, theirs) in results.items()})


MEASURES = (grep,)
