#!/usr/bin/env python3
"""Write four deterministic workloads for a 120x40 terminal.

usage: workloads.py OUTDIR SIZE      (SIZE in bytes; K and M mean 10^3, 10^6)

Each file ends on a whole record, so it is a little larger than SIZE. Lines end
in LF: a PTY adds the CR, and a parser benchmark must add it itself.
"""
import os
import sys
from collections.abc import Sequence

COLS, ROWS = 120, 40
WORDS = ("request worker cache build linking compiled src/main.c timeout retry "
         "connection accepted ok 200 GET /api/v1/items test passed in of the").split()
WIDE = ("端末 画面 日本語 こんにちは テスト 编译完成 错误 한국어 터미널 😀 🚀 ✅ 🔥 café "
        "e\u0301 👍🏽 🇯🇵 👩\u200d💻").split()


class Rng:
    """A 64-bit LCG, so that the bytes do not depend on Python's version."""

    def __init__(self) -> None:
        self.state = 1

    def below(self, n: int) -> int:
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 33) % n

    def pick(self, items: Sequence[str], count: int) -> list[str]:
        return [items[self.below(len(items))] for _ in range(count)]


def ascii_line(rng: Rng, n: int) -> str:
    text = " ".join(rng.pick(WORDS, 4 + rng.below(10)))
    return f"{n // 1000:06}.{n % 1000:03} INFO [{rng.below(65536):04x}] {text}"[:COLS - 1] + "\n"


def sgr_line(rng: Rng, n: int) -> str:
    def pen() -> str:
        kind = rng.below(3)
        if kind == 0:
            return f"{1 + rng.below(4)};{31 + rng.below(7)}"
        if kind == 1:
            return f"38;5;{rng.below(256)}"
        return f"38;2;{rng.below(256)};{rng.below(256)};{rng.below(256)}"
    return " ".join(f"\x1b[{pen()}m{word}\x1b[0m" for word in rng.pick(WORDS, 12)) + "\n"


def unicode_line(rng: Rng, n: int) -> str:
    return " ".join(rng.pick(WIDE, 8 + rng.below(10))) + "\n"


def repaint_frame(rng: Rng, n: int) -> str:
    frame = "\x1b[?25l"
    for row in range(1, ROWS + 1):
        for col in (1, 41, 81):
            text = " ".join(rng.pick(WORDS, 5))[:39].ljust(39)
            frame += f"\x1b[{row};{col}H\x1b[38;5;{rng.below(256)}m{text}"
        frame += "\x1b[0m\x1b[K"
    return frame + "\x1b[H\x1b[?25h"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    outdir, size = sys.argv[1], int(sys.argv[2].replace("K", "000").replace("M", "000000"))
    os.makedirs(outdir, exist_ok=True)
    for name, record in (("ascii", ascii_line), ("sgr", sgr_line),
                         ("unicode", unicode_line), ("repaint", repaint_frame)):
        rng, written, n = Rng(), 0, 0
        with open(os.path.join(outdir, name + ".vt"), "wb") as out:
            while written < size:
                written += out.write(record(rng, n).encode())
                n += 1


if __name__ == "__main__":
    main()
