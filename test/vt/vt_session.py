"""A real program in a PTY, with kolu's emulator as its terminal."""
import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vt_emulators import Size, kolu

DEADLINE_S = 60


def environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "PATH": os.environ["PATH"], "TERM": "xterm-256color",
            "LANG": "C.UTF-8", "SHELL": "/bin/sh"}


class Session:
    def __init__(self, master: int, size: Size) -> None:
        self.master = master
        self.size = size
        self.output = b""
        self.offsets: list[int] = []  # where each wait ended
        self.screen = ""
        self.answered = 0

    def _read(self, deadline: float) -> None:
        ready = select.select([self.master], [], [], max(0.0, deadline - time.monotonic()))[0]
        assert ready, f"timed out on this screen:\n{self.screen}"
        self.output += os.read(self.master, 1 << 16)
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16)
        [state] = kolu(self.size, self.output)
        self.screen = "\n".join(state["screen"])
        os.write(self.master, state["replies"][self.answered:].encode())
        self.answered = len(state["replies"])

    def type_until(self, keys: str, done: Callable[[bytes], object]) -> None:
        """Type, then wait until `done` accepts what has been written since."""
        start, deadline = len(self.output), time.monotonic() + DEADLINE_S
        os.write(self.master, keys.encode())
        while not done(self.output[start:]):
            self._read(deadline)
        self.offsets.append(len(self.output))

    def type(self, keys: str, shown: str) -> None:
        """Type, then wait for some text on the screen."""
        self.type_until(keys, lambda written: bool(written) and shown in self.screen)


def _take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@contextmanager
def session(command: Sequence[str], size: Size, home: Path) -> Iterator[Session]:
    master, slave = os.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
    try:
        with subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, cwd=home,
                              env=environment(home), start_new_session=True,
                              preexec_fn=_take_terminal) as program:
            try:
                yield Session(master, size)
            finally:
                program.kill()
    finally:
        os.close(master)
        os.close(slave)
