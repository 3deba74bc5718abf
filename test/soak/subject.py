"""A terminal whose program prints only what it is told to, and a model of what it has printed."""
from __future__ import annotations

import re
from collections import deque

from harness import PATIENCE_S, Kolu

PROGRAM = r"""
stty raw -echo
printf 'on\r\n'
while read -r order from to; do
    case $order in
    count) seq -f "$(printf '\033[32m%%.0f\033[m and é漢\r')" "$from" "$to" ;;
    copy) head -c "$from" ;;
    esac
done
"""
# Fewer than a terminal's history holds at the narrowest size that it is given.
COMPARED_LINES = 3000


class Subject:
    def __init__(self, kolu: Kolu) -> None:
        self.kolu = kolu
        self.id = kolu.program(["sh", "-c", PROGRAM])
        self.pid = kolu.record(self.id)["pid"]
        self.lines = deque(["on"], COMPARED_LINES)
        self.printed = len("on\r\n")
        self.counted = self.ordered_at = 0
        kolu.see(self.id, "on")

    def order_count(self, count: int) -> str:
        """The input that makes it print so many numbered lines, which the model now expects."""
        numbers = range(self.counted + 1, self.counted + count + 1)
        self.counted += count
        self.ordered_at = self.printed
        self.lines.extend(f"{n} and é漢" for n in numbers[-COMPARED_LINES:])
        self.printed += sum(len(str(n)) for n in numbers) + count * len("\033[32m\033[m and é漢\r\n".encode())
        return f"count {numbers[0]} {numbers[-1]}\n"

    def order_copy(self, lines: list[str]) -> str:
        text = "".join(f"{line}\r\n" for line in lines)
        self.ordered_at = self.printed
        self.lines.extend(lines)
        self.printed += len(text.encode())
        return f"copy {len(text.encode())}\n{text}"

    def send(self, order: str) -> None:
        self.kolu("send", self.id, "--no-paste", input=order)

    def check(self) -> None:
        """The count of bytes covers all that it ever printed, and the text the latest of that."""
        last = self.lines[-1].split()[0]
        self.kolu("wait", self.id, "--until", f"match:(?m)^{re.escape(last)}\\b.*\\r\\n",
                  "--since", self.ordered_at, "--timeout", PATIENCE_S * 1000)
        shown = self.kolu.json("snapshot", self.id, "--join", "--tail", len(self.lines))
        assert shown["offset"] == self.printed, self.id
        assert shown["text"].rstrip("\n").split("\n") == list(self.lines), self.id
