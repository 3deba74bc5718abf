"""A terminal whose program prints only what it is told to, and a model of what it has printed."""
from __future__ import annotations

import re
from collections import deque

from harness import PATIENCE_S, Kolu

PROGRAM = r"""
stty raw -echo
printf 'on\r\n'
while read -r verb from to; do
    case $verb in
    count) seq -f "$(printf '\033[32m%%.0f\033[m and é漢\r')" "$from" "$to" ;;
    copy) head -c "$from" ;;
    esac
done
"""
# The history holds more than this many lines, even at the narrowest size that the soak test uses.
COMPARED_LINES = 3000


class ModelledTerminal:
    def __init__(self, kolu: Kolu) -> None:
        self.kolu = kolu
        self.id = kolu.program(["sh", "-c", PROGRAM])
        self.pid = kolu.record(self.id)["pid"]
        self.lines = deque(["on"], COMPARED_LINES)
        self.printed = len("on\r\n")
        self.counted = self.command_offset = 0
        kolu.see(self.id, "on")

    def count_command(self, count: int) -> str:
        """Add `count` numbered lines to the model, and return the input that makes the program print them."""
        numbers = range(self.counted + 1, self.counted + count + 1)
        self.counted += count
        self.command_offset = self.printed
        self.lines.extend(f"{n} and é漢" for n in numbers[-COMPARED_LINES:])
        self.printed += sum(len(str(n)) for n in numbers) + count * len("\033[32m\033[m and é漢\r\n".encode())
        return f"count {numbers[0]} {numbers[-1]}\n"

    def copy_command(self, lines: list[str]) -> str:
        text = "".join(f"{line}\r\n" for line in lines)
        self.command_offset = self.printed
        self.lines.extend(lines)
        self.printed += len(text.encode())
        return f"copy {len(text.encode())}\n{text}"

    def send(self, command: str) -> None:
        self.kolu("send", self.id, "--no-paste", input=command)

    def check(self) -> None:
        """Compare the terminal with the model: the count of all bytes ever printed, and the text of the latest
        lines."""
        last = self.lines[-1].split()[0]
        self.kolu("wait", self.id, "--until", f"match:(?m)^{re.escape(last)}\\b.*\\r\\n",
                  "--since", self.command_offset, "--timeout", PATIENCE_S * 1000)
        shown = self.kolu.json("snapshot", self.id, "--join", "--tail", len(self.lines))
        assert shown["offset"] == self.printed, self.id
        assert shown["text"].rstrip("\n").split("\n") == list(self.lines), self.id
