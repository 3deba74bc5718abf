"""Run one byte stream through kolu's emulator and through xterm.js, and compare the states."""
import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
BUILD = CHECKOUT / os.environ.get("KOLU_BUILD", "build")

State = dict[str, Any]  # as vt_drive.c describes
Size = tuple[int, int]

# The private modes whose state xterm.js has.
SHARED_MODES = {1, 7, 9, 25, 45, 66, 1000, 1002, 1003, 1004, 1006, 1016, 2004, 2026}
UNDERLINE = 7 << 8
SCREEN = ("screen", "cells", "cursor", "modes", "title")
EVERYTHING = (*SCREEN, "history")
# kolu wraps history afresh when it is read, which can move the breaks in lines that were edited.
EDITED = (*SCREEN, "history words")


def kolu(size: Size, stream: bytes, offsets: Sequence[int] = ()) -> list[State]:
    """The states at each offset and at the end."""
    command = [str(BUILD / "test/vt_drive"), *map(str, size), *map(str, offsets)]
    done = subprocess.run(command, input=stream, stdout=subprocess.PIPE, check=True, timeout=120)
    return [json.loads(line) for line in done.stdout.splitlines()]


class XtermJs:
    """Callable like the function `kolu`. One node process serves many streams."""

    def __init__(self, node: "subprocess.Popen[str]") -> None:
        self.node = node

    def __call__(self, size: Size, stream: bytes, offsets: Sequence[int] = ()) -> list[State]:
        assert self.node.stdin and self.node.stdout
        job = {"cols": size[0], "rows": size[1], "stream": stream.hex(), "offsets": list(offsets)}
        print(json.dumps(job), file=self.node.stdin, flush=True)
        states: list[State] = json.loads(self.node.stdout.readline())
        return states


def serve_xterm_js() -> Iterator[XtermJs]:
    """The body of a fixture."""
    command = ["node", str(HERE / "vt_xterm.js"), str(BUILD / "gen/unicode_table.json")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as node:
        yield XtermJs(node)


def _visible_cells(state: State) -> list[list[list[Any]]]:
    """Without the underline colours of cells that have no underline, which xterm.js may drop."""
    rows = [[[*cell[:5], cell[5] if cell[6] & UNDERLINE else 0, *cell[6:]] for cell in row]
            for row in state["cells"]]
    return [[cell for cell in row if cell[1] != " " or any(cell[3:])] for row in rows]


def _comparable(state: State) -> State:
    return {**state, "cells": _visible_cells(state),
            "history words": "".join(state["history"]).replace(" ", "")}


def difference(ours: State, theirs: State, parts: Sequence[str] = EVERYTHING) -> str:
    """The first thing that differs between kolu's state and xterm.js's; empty if none does."""
    modes = {name: ours["modes"][name] for name in theirs["modes"]}
    modes["private"] = [number for number in modes["private"] if number in SHARED_MODES]
    ours, theirs = _comparable({**ours, "modes": modes}), _comparable(theirs)
    for part in parts:
        mine, other = ours[part], theirs[part]
        while mine != other and isinstance(mine, list) and part != "cursor":
            at = next((i for i, pair in enumerate(zip(mine, other)) if pair[0] != pair[1]), None)
            if at is None or not isinstance(mine[at], (list, str)):
                break
            part, mine, other = f"{part}[{at}]", mine[at], other[at]
        if mine != other:
            return f"{part}: kolu {mine!r}, xterm.js {other!r}"
    return ""


def assert_same(xterm: XtermJs, size: Size, stream: bytes, offsets: Sequence[int] = (),
                parts: Sequence[str] = EVERYTHING) -> list[State]:
    """Both give the same state at each offset and at the end. Returns kolu's."""
    states = kolu(size, stream, offsets)
    for offset, ours, theirs in zip([*offsets, len(stream)], states, xterm(size, stream, offsets)):
        found = difference(ours, theirs, parts)
        assert not found, f"{found}, at {offset}, after {stream[max(0, offset - 200):offset]!r}"
    return states


def assert_viewable(xterm: XtermJs, size: Size, states: Sequence[State]) -> None:
    """Check that the repaint of each state brings xterm.js to that state, and contains no query."""
    for state in states:
        [painted] = xterm(size, state["paint"].encode())
        assert not difference(state, painted, (*EVERYTHING, "wrapped")), state["paint"][-2000:]
        assert not painted["replies"]
    [viewer] = xterm(size, bytes.fromhex(states[-1]["visible"]))
    assert not viewer["replies"]
