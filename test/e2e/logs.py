"""Terminals with long output, and the files of their logs."""
from __future__ import annotations

import re
import subprocess
from pathlib import Path

from harness import Kolu, paths_under, until

COLOURS = re.compile(r"\x1b\[[0-9;:]*m")
# Lines of 76 characters that hardly compress, each after its number.
NOISE = "head -c {} /dev/urandom | base64 -w 66 | nl -ba -w9 -s' '"


def printed(kolu: Kolu, command: str, *args: object) -> str:
    """A terminal whose command has printed everything, and that now echoes its input."""
    terminal = kolu.program(["sh", "-c", f"{command}; echo all printed; exec cat"], *args)
    until(lambda: kolu.lines(terminal, "--tail", 1) == ["all printed"], "the output")
    return terminal


def numbers(count: int, end: str = "\n") -> str:
    return "".join(f"{n}{end}" for n in range(1, count + 1))


def log_of(kolu: Kolu, terminal: str, *args: object) -> tuple[bytes, str]:
    """The exact output of `kolu log`, and its stderr."""
    result = subprocess.run([kolu.bin / "kolu", "log", terminal, *map(str, args)], env=kolu.env, capture_output=True,
                            stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stderr
    return result.stdout, result.stderr.decode()


def all_lines(kolu: Kolu, terminal: str) -> list[str]:
    """The history and the screen of a terminal that is still."""
    return COLOURS.sub("", kolu("history", terminal)).splitlines() + kolu.lines(terminal, "--viewport")


def segments(kolu: Kolu, terminal: str, stream: str) -> list[Path]:
    return sorted((kolu.machine / "log" / terminal).glob(f"{stream}-*"))


def space(folder: Path) -> int:
    """As du counts it."""
    def blocks(path: Path) -> int:
        try:
            return path.stat().st_blocks
        except FileNotFoundError:
            return 0
    return 512 * sum(map(blocks, [folder, *paths_under(folder)]))


def await_saved(kolu: Kolu, terminal: str) -> None:
    """Wait until the terminal has come to rest, and all of it is on the disk."""
    screen, offset = kolu.machine / "screens" / terminal, kolu.record(terminal)["offset"]

    def is_at_rest() -> bool:
        last = segments(kolu, terminal, "output")[-1:]
        # A save at rest follows a frame that says so, which is only a head when no output was left to copy.
        head = last[0].read_bytes()[-64:] if last else b""
        return head[:4] == b"\x5b\x2a\x4d\x18" and int.from_bytes(head[16:24], "little") == offset
    until(is_at_rest, "the log to come to rest")
    until(lambda: screen.exists() and int.from_bytes(screen.read_bytes()[24:32], "little") == offset, "the screen")
