"""What a long history costs: memory, paging and searching, at 10 MB and at 1 GB of output."""
from __future__ import annotations

import json
import shlex
import time
from statistics import median

from hosts import Kolu, wait_for
from measure_terminals import IDLE_S, command_ms, workload
from report import table

MB = 1_000_000
SIZES = {"10 MB": 10 * MB, "1 GB": 1000 * MB}
NEEDLE = "FAILED: needle 42"
QUERIES = {"a word": ["needle 42"], "a pattern": [r"(FAILED|BROKE): \w+ [0-9]+$"]}


def fill(kolu: Kolu, kind: str, size: int) -> float:
    """Print that much of a workload, with one line to find in the middle. Returns the most memory meanwhile."""
    (kolu.folder / ".config/kolu").mkdir(parents=True)
    (kolu.folder / ".config/kolu/config.ini").write_text("[history]\nmax_per_terminal = 2G\n")
    half = f"while cat {workload(kind)}; do :; done | head -c {size // 2}"
    kolu.start("long", ["sh", "-c", rf"{half}; printf 'm\033[m\n{NEEDLE}\n'; {half}; touch full; exec cat"])
    samples = []
    wait_for(lambda: samples.append(kolu.memory_kib()) or (kolu.folder / "full").exists())
    return max(samples)


def paging_ms(kolu: Kolu) -> list[float]:
    middle = json.loads(kolu.run(*kolu.command, "grep", "--json", NEEDLE))["matches"][0]["topLine"]
    commands = [["history", "long", "--lines", "100"],
                ["surface", "screen_history", "long", "--max", "100", "--before", str(middle)]]
    return [median(command_ms(kolu, kolu.command + words) for _ in range(199)) for words in commands]


def long_history() -> None:
    results = {}
    for name, size in SIZES.items():
        with Kolu() as kolu:
            peak = fill(kolu, "ascii", size)
            time.sleep(IDLE_S)
            on_disk = json.loads(kolu.run(*kolu.command, "status", "--json"))["log"]["bytes"]
            results[name] = [peak / 1024, kolu.memory_kib() / 1024, *paging_ms(kolu), on_disk / MB]
    small, large = results.values()
    table("One terminal's output", ["most memory, MiB", "once idle, MiB", "the last 100 lines, ms",
                                    "100 from the middle, ms", "on disk, MB"], {
        **{name: [f"{figure:.1f}" for figure in figures] for name, figures in results.items()},
        "ratio": [f"{b / a:.2f}" for a, b in zip(small, large)]})


def seconds(kolu: Kolu, command: str) -> float:
    began = time.perf_counter()
    found = kolu.run("sh", "-c", command).splitlines()
    elapsed = time.perf_counter() - began
    if len(found) != 1:
        raise RuntimeError(f"{command} found {len(found)} lines")
    return elapsed


def long_grep() -> None:
    """The peer searches the history's text without its colours, compressed at the log's level."""
    results = {}
    for kind in ("ascii", "sgr", "unicode"):
        with Kolu() as kolu:
            fill(kolu, kind, SIZES["1 GB"])
            command = shlex.join(kolu.command)
            kolu.run("sh", "-c", rf"{command} history long | perl -pe 's/\e\[[0-9;:]*m//g' | zstd -1 >text.zst")
            for name in QUERIES if kind == "ascii" else ["a word"]:
                query = shlex.join(QUERIES[name])
                runs = [(seconds(kolu, f"{command} grep {query}"), seconds(kolu, f"zstdcat text.zst | grep -E {query}"))
                        for _ in range(5)]
                results[f"{kind}, {name}"] = [median(column) for column in zip(*runs)]
    table("Searching 1 GB of output, s", ["kolu", "`zstdcat` and `grep`", "ratio"], {
        name: [f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"] for name, (ours, theirs) in results.items()})


MEASURES = (long_history, long_grep)
