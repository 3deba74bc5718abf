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
SETTLE_S = 6  # kaval compresses history once it is idle
NEEDLE = "FAILED: needle 42"
# Each of these patterns matches the one planted line, and nothing else.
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


def compare(kolu: Kolu, tmux: Tmux, query: list[str]) -> list[float]:
    """tmux is timed twice: with a pipe for each pane, which shows which pane matched, and with one client for all
    panes, which does not but is faster."""
    captures = [["capture-pane", "-pJ", "-S-", "-t", f"=t{n}:"] for n in range(TERMINALS)]
    pipe = f" | grep -E {shlex.join(query)}"
    each = "\n".join(shlex.join(tmux.command + capture) + pipe for capture in captures)
    together = shlex.join(tmux.command + [word for capture in captures for word in (*capture, ";")]) + pipe
    runs = [(seconds(kolu, *kolu.command, "grep", *query), seconds(tmux, "sh", "-c", each),
             seconds(tmux, "sh", "-c", together)) for _ in range(3)]
    return [median(column) for column in zip(*runs)]


def grep() -> None:
    results = {}
    for kind in ("ascii", "sgr", "unicode"):
        with Kolu() as kolu, Tmux() as tmux:
            fill(tmux, kind)
            fill(kolu, kind)
            time.sleep(SETTLE_S)
            for name in QUERIES if kind == "ascii" else ["a word"]:
                results[f"{kind}, {name}"] = compare(kolu, tmux, QUERIES[name])
    table(f"Searching {TERMINALS} full histories, ms", ["kolu", "tmux, a pipe a pane", "tmux, one pipe"], {
        name: [f"{ours * 1000:.0f}", *(f"{other * 1000:.0f} ({other / ours:.1f}x)" for other in theirs)]
        for name, (ours, *theirs) in results.items()})


MEASURES = (grep,)
