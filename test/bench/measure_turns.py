"""What a turn's snapshots cost in a large repository, and whether a typist feels them."""
from __future__ import annotations

import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean
from typing import Any

import msgpack

from hosts import Kolu, wait_for
from measure_git import RepoTerminals
from report import table

FILES, ROUNDS, PAUSE_MS = 50000, 30, 150
STANDINS = Path(__file__).resolve().parents[1] / "e2e"
LAUNCHER = f"""#!{sys.executable} -IS
import sys
sys.path.append({str(STANDINS)!r})
from standin.claude import Claude
Claude().main()
"""


def call(padi: socket.socket, verb: str, **args: object) -> Any:
    padi.sendall(msgpack.packb([0, 1, verb, [args]]))
    _, _, error, result = next(msgpack.Unpacker(padi.makefile("rb", buffering=0)))
    if error:
        raise RuntimeError(error)
    return result


def snapshot_ms(kolu: Kolu, terminal: str, number: int) -> int:
    """How long the snapshot after that turn took, by the times that padi has stored with it."""
    (folder,) = kolu.folder.glob(f"**/turns/{terminal}")

    def stored() -> Any:
        return msgpack.unpackb(subprocess.check_output(["zstd", "-dc", folder / "state"]))
    wait_for(lambda: (state := stored())["endedNumber"] == number and not state["turns"])
    snapshot = stored()["snapshot"]
    return int(snapshot["endedAt"] - snapshot["beganAt"])


def private_index_ms(bench: RepoTerminals, path: Path) -> float:
    """The same with git's own commands, when they are told which file has changed."""
    began = time.perf_counter()
    subprocess.run(["sh", "-c", 'git update-index "$0" && git write-tree', path], cwd=bench.repo, check=True,
                   env={**os.environ, "GIT_INDEX_FILE": str(bench.repo.parent / "index")}, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - began) * 1000


def snapshots() -> None:
    with Kolu() as kolu, socket.socket(socket.AF_UNIX) as padi:
        bench = RepoTerminals(kolu, FILES)
        (kolu.folder / "index").write_bytes((bench.repo / ".git/index").read_bytes())
        (claude := kolu.folder / "claude").write_text(LAUNCHER)
        claude.chmod(0o755)
        terminal = kolu.run(*kolu.command, "create", "--toplevel", "--cwd", bench.repo, "--", claude).strip()
        padi.connect(bench.socket)

        def ask(number: int) -> Any:
            """The pause keeps the change out of the snapshot at the turn's start."""
            path = bench.file(number * 1009 % FILES)
            return call(padi, "agent_ask", id=terminal, text=f"mock:sleep={PAUSE_MS} mock:write={path}")
        ask(0)
        ours, whole, gits = [], [], []
        for number in range(2, ROUNDS + 2):
            if ask(number)["changes"]["files"] != 1:
                raise RuntimeError("a turn's diff is not of its one file")
            whole.append(time.time() * 1000 - call(padi, "agent_turns", id=terminal, last=1)["turns"][0]["endedAt"])
            ours.append(snapshot_ms(kolu, terminal, number))
            gits.append(private_index_ms(bench, bench.file(number * 1009 % FILES)))

        kolu.start("echo", ["sh", "-c", "stty raw -echo; exec cat"])
        echoes = [bench.echo(lambda: None),
                  bench.echo(lambda: call(padi, "agent_ask", id=terminal, text=f"mock:sleep={PAUSE_MS}")),
                  bench.echo(lambda: ask(1))]
    table(f"One file changed among {FILES:,}", ["mean / worst ms", "÷ git"], {
        name: [f"{mean(times):.1f} / {max(times):.0f}", f"{mean(times) / mean(gits):.2f}"] for name, times in (
            ("kolu's snapshot", ours), ("the turn's end to `ask`'s answer, with its diff", whole),
            ("`git update-index` and `write-tree`", gits))})
    table("Key echo, p50 / p99 µs", ["idle", "during turns that change nothing", "during turns that change a file"],
          {"kolu": echoes})


MEASURES = (snapshots,)
