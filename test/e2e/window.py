"""The user's terminal window: a PTY that kolu runs in, which records what is drawn on it."""
from __future__ import annotations

import fcntl
import json
import os
import re
import select
import struct
import subprocess
import termios
import threading
from typing import Any

from harness import BUILD, PATIENCE_S, Kolu, until

# What a modern terminal with a light theme says to kolu's probes.
ANSWERS = {
    b"\x1b]10;?\x1b\\": b"\x1b]10;rgb:1111/2222/3333\x1b\\",
    b"\x1b]11;?\x1b\\": b"\x1b]11;rgb:fafa/f0f0/e6e6\x1b\\",
    b"\x1b[?u": b"\x1b[?0u",
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62;22c",
}


class Window:
    def __init__(self, kolu: Kolu, *args: object, size: tuple[int, int] = (80, 24),
                 answers: dict[bytes, bytes] | None = None, env: dict[str, str] | None = None,
                 shell: bool = False, **options: Any) -> None:
        """It runs `kolu ARGS`, or with `shell` the user's own bash, which finds kolu on its PATH."""
        self.answers = dict(ANSWERS if answers is None else answers)
        self.output = bytearray()
        self.master, self.slave = os.openpty()
        self.resize(*size)
        self.termios_at_start = termios.tcgetattr(self.slave)
        self.reading, self.closing = threading.Event(), threading.Event()
        self.reading.set()
        # setsid --ctty execs in place, as the child of a Popen leads no process group.
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "bash" if shell else kolu.bin / "kolu", *map(str, args)],
            env={**kolu.env, **({"PATH": f"{kolu.bin}:{kolu.env['PATH']}"} if shell else {}), **(env or {})},
            **{"stdin": self.slave, "stdout": self.slave, "stderr": self.slave, "cwd": kolu.home,
               **options})
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.lock = threading.Lock()
        self.reader.start()

    def _read_some(self) -> bool:
        with self.lock:
            if not select.select([self.master], [], [], 0)[0]:
                return False
            old = len(self.output)
            self.output += os.read(self.master, 1 << 16)
            if self.answers:
                start = max(old - 16, 0)
                for query in re.finditer(b"|".join(map(re.escape, self.answers)), self.output[start:]):
                    if start + query.end() > old:
                        os.write(self.master, self.answers[bytes(query.group())])
            return True

    def _read(self) -> None:
        while self.reading.wait() and not self.closing.is_set():
            if select.select([self.master], [], [], 0.05)[0] and self.reading.is_set():
                self._read_some()

    def resize(self, cols: int, rows: int) -> None:
        self.size = (cols, rows)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, cols, 0, 0))

    def type(self, keys: bytes) -> None:
        view = memoryview(keys)
        while view:
            view = view[os.write(self.master, view[:4096]):]

    def state(self, output: bytes | None = None) -> dict[str, Any]:
        """What a terminal would make of all the output, as test/vt/vt_drive.c describes it."""
        result = subprocess.run([BUILD / "test/vt_drive", *map(str, self.size)], check=True,
                                input=bytes(self.output) if output is None else output,
                                stdout=subprocess.PIPE)
        return json.loads(result.stdout)

    def screen(self) -> list[str]:
        return "\n".join(self.state()["screen"]).rstrip("\n").split("\n")

    def see(self, pattern: str) -> re.Match[str]:
        return until(lambda: re.search(pattern, "\n".join(self.screen()), re.MULTILINE),
                     lambda: f"{pattern!r} in {self.screen()}")

    def finish(self) -> int:
        """Wait for kolu to exit, and for all that it wrote."""
        status = self.process.wait(PATIENCE_S)
        while self._read_some():
            pass
        return status

    def is_as_found(self) -> bool:
        now, fresh = self.state(), self.state(b"")
        assert (now["modes"], now["title"]) == (fresh["modes"], fresh["title"])
        return termios.tcgetattr(self.slave) == self.termios_at_start

    def close(self) -> None:
        """As the user closes the window."""
        if self.closing.is_set():
            return
        self.closing.set()
        self.reading.set()
        self.reader.join()
        os.close(self.master)
        os.close(self.slave)
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
