"""A window whose terminal is xterm.js, which shares no code with kolu. It draws, resizes and answers as it goes."""
from __future__ import annotations

import json
import os
import re
import select
import subprocess
import termios
import threading
from typing import Any, Iterator

import pytest

from harness import BUILD, SOURCE, UNREACHED_MS, Kolu, until
from window import Window

CONTROL = b"\x1c"


class XtermProcess:
    """One node process holds the terminals of many windows."""

    def __init__(self, node: subprocess.Popen[str]) -> None:
        self.node, self.lock = node, threading.Lock()

    def ask(self, **job: Any) -> Any:
        assert self.node.stdin and self.node.stdout
        with self.lock:
            print(json.dumps(job), file=self.node.stdin, flush=True)
            return json.loads(self.node.stdout.readline())


class XtermWindow(Window):
    def __init__(self, xterm: XtermProcess, kolu: Kolu, *args: object, name: str | None = None, **options: Any) -> None:
        """name is what the terminal calls itself."""
        self.xterm, self.name = xterm, name
        self.typing = threading.RLock()
        super().__init__(kolu, *args, answers={}, **options)

    def _ask(self, **job: Any) -> Any:
        return self.xterm.ask(live=id(self), cols=self.size[0], rows=self.size[1], **job)

    def _read_some(self) -> bool:
        with self.lock:
            if not select.select([self.master], [], [], 0)[0]:
                return False
            data = os.read(self.master, 1 << 16)
            self.output += data
            replies = self._ask(stream=data.hex())["replies"]
        if self.name and b"\x1b[>q" in data:
            replies = f"\x1bP>|{self.name}\x1b\\{replies}"
        self.type(replies.encode())
        return True

    def type(self, keys: bytes) -> None:
        with self.typing:
            super().type(keys)

    def command(self, keys: str) -> None:
        self.type(CONTROL + keys.encode())

    def paste(self, text: bytes) -> None:
        is_marked = 2004 in self.state()["modes"]["private"]
        self.type(b"\x1b[200~" + text + b"\x1b[201~" if is_marked else text)

    def click(self, text: str) -> None:
        """Click the last place that shows the text."""
        self.see(re.escape(text))
        y, row = [(y, row) for y, row in enumerate(self.screen()) if text in row][-1]
        self.type(b"".join(b"\x1b[<0;%d;%d%b" % (row.index(text) + 1, y + 1, end) for end in (b"M", b"m")))

    def state(self, output: bytes | None = None) -> dict[str, Any]:
        if output is not None:
            return super().state(output)
        with self.lock:
            return {key: part for key, part in self._ask(state=True).items() if key != "replies"}

    def lines(self) -> list[str]:
        """The scrollback and the screen."""
        state = self.state()
        return state["history"] + state["screen"]

    def lose(self, pattern: str) -> None:
        until(lambda: not re.search(pattern, "\n".join(self.screen()), re.MULTILINE),
              lambda: f"{pattern!r} to go from {self.screen()}")

    def has_default_modes(self) -> bool:
        """By both emulators, as each knows modes that the other does not."""
        fresh = self.xterm.ask(cols=self.size[0], rows=self.size[1], stream="", offsets=[])[0]
        assert self.state()["modes"] == fresh["modes"]
        assert super().state(bytes(self.output))["modes"] == super().state(b"")["modes"]
        return True

    def is_as_found(self) -> bool:
        assert self.has_default_modes() and self.state()["title"] == ""
        return termios.tcgetattr(self.slave) == self.termios_at_start

    def close(self) -> None:
        super().close()
        self._ask(close=True)


@pytest.fixture(scope="session")
def xterm_process() -> Iterator[XtermProcess]:
    command = ["node", SOURCE / "test/vt/vt_xterm.js", BUILD / "gen/unicode_table.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:
        yield XtermProcess(node)


@pytest.fixture(name="xterm")
def xterm_windows(kolu: Kolu, xterm_process: XtermProcess) -> Iterator[Any]:
    """Opens windows that run `kolu ARGS`. No key is ignored or given up on because this machine is slow or fast."""
    opened = []

    def open_window(*args: object, env: dict[str, str] | None = None, **options: Any) -> XtermWindow:
        patient = {"KOLU_TEST_REACTION_MS": "1", "KOLU_TEST_LEAVE_MS": UNREACHED_MS, "KOLU_TEST_HOLD_MS": UNREACHED_MS}
        opened.append(XtermWindow(xterm_process, kolu, *args, env={**patient, **(env or {})}, **options))
        if "attach" in args or "--attach" in args:  # until then the kernel would edit what is typed
            until(lambda: b"\x1b[c" in opened[-1].output or opened[-1].process.poll() is not None)
        return opened[-1]
    yield open_window
    for each in opened:
        each.close()
