"""Terminals that must come through whatever a test does to the daemons."""
from __future__ import annotations

from harness import Kolu

COUNTER = "n=0; while [ -e busy ]; do n=$((n + 1)); echo $n; sleep 0.02; done; echo counted $n; exec cat"


class Counting:
    """A shell, and a program that prints numbers without pause."""

    def __init__(self, kolu: Kolu) -> None:
        (kolu.home / "busy").touch()
        self.kolu, self.shell, self.counter = kolu, kolu.shell(), kolu.program(["sh", "-c", COUNTER])
        self.pid = kolu.evaluate(self.shell, "$$")

    def check(self) -> None:
        assert self.kolu.evaluate(self.shell, "$$") == self.pid

    def finish(self) -> None:
        """Check the shell, stop the counter, and check that no number was lost or doubled."""
        self.check()
        (self.kolu.home / "busy").unlink()
        count = int(self.kolu.see(self.counter, r"counted \d+\r").split()[1])
        assert self.kolu.lines(self.counter)[:-1] == [str(n) for n in range(1, count + 1)][-10_000:]
