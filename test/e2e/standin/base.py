"""What all the stand-ins share: the keyboard, the input box, and the course of a turn.

A subclass gives one agent's escape sequences, files and screen. Few modules are imported, to start quickly."""
from __future__ import annotations

import json
import os
import re
import select
import signal
import sys
import termios
import time
import tty

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
SEQUENCE = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|O.)")
PLAIN = re.compile(rb"[^\x00-\x08\x0b-\x1f\x7f]+")
COMMAND, QUESTION = "touch mock-ran", "Which colour?"
POLL_S, BLINK_S = 0.01, 0.3
ARROWS = {b"\x1b[A": "\x10", b"\x1b[D": "\x10", b"\x1b[B": "\x0e", b"\x1b[C": "\x0e"}  # as C-p and C-n
COMMANDS = {"/clear": "cleared", "/new": "cleared", "/resume": "resumed", "/fork": "forked", "/rewind": "rewound",
            "/cd": "moved"}


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def timestamp() -> str:
    ms = now_ms()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(ms // 1000)) + f".{ms % 1000:03}Z"


def new_uuid() -> str:
    return "{:.8}-{:.4}-4{:.3}-8{:.3}-{:.12}".format(*(os.urandom(6).hex() for _ in range(5)))


def append(path: str, *rows: object) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab", buffering=0) as file:
        file.write("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode())


def option(*names: str) -> str | None:
    """The word after one of these on the command line."""
    return next((value for name, value in zip(sys.argv[1:], sys.argv[2:]) if name in names), None)


def add_worktree(path: str) -> str:
    os.spawnlp(os.P_WAIT, "git", "git", "worktree", "add", "-q", path)
    return os.path.abspath(path)


def write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


class Interrupted(Exception):
    """Escape was pressed during a turn."""


class Agent:
    name = session = ""
    alternate_screen = True
    permissions: list[str] = []
    own_words = ""
    # An Enter within burst_s of typed text of burst_bytes or more is a line break in the box.
    burst_s, burst_bytes, burst_after_paste = 0.015, 800, False

    def __init__(self) -> None:
        self.unread = b""
        self.draft = ""
        self.burst_ends = 0.0
        self.history: list[str] = []
        self.histories: dict[str, list[str]] = {}  # by the id of each earlier conversation
        self.queued: list[str] = []
        self.dialog: str | None = None
        self.busy = False
        self.selected = 0
        self.typed: str | None = None  # the answer so far, once a dialog takes text
        self.retrying = self.serving = False
        self.asked = ""

    def open(self) -> None:
        """Choose or resume the conversation, or exit."""

    def query_terminal(self) -> None:
        """Send the agent's start-up queries. The terminal is in raw mode by now."""

    def emit(self, event: str, text: str = "") -> None:
        """Announce and record one of: idle prompt tool permission question answered approved result done
        failed said interrupted cleared resumed forked rewound moved quit."""

    def footer(self, width: int) -> tuple[list[str], int, int]:
        """The bottom rows, and the cursor's row among them and its column."""
        raise NotImplementedError

    def choices(self) -> list[str]:
        """Of the open dialog. A permission's are: once, always, no. A question's last takes text."""
        return self.permissions if self.dialog == "permission" else ["Red", "Blue", self.typed or self.own_words]

    def choice_rows(self, marker: str) -> list[str]:
        return [f"{marker if i == self.selected else ' '} {i + 1}. {label}" for i, label in enumerate(self.choices())]

    def log(self, event: str, **facts: object) -> None:
        append(os.path.expanduser("~/standins.log"),
               {"event": event, "agent": self.name, "pid": os.getpid(), "at": now_ms(), "session": self.session,
                "terminal": os.environ.get("KAVAL_TERMINAL_ID"), **facts})

    def draft_rows(self, width: int) -> list[str]:
        return [line[-width:] for line in self.draft.replace("\t", " ").split("\n")[-5:]]

    def draw(self) -> None:
        width, height = os.get_terminal_size(0)
        footer, y, x = self.footer(width)
        room = max(height - len(footer), 1)
        above = [line[:width] for line in self.history[-room:]]
        rows = above + [""] * (room - len(above)) + footer
        write("\x1b[?2026h\x1b[H" + "\r\n".join(f"\x1b[2K{row}\x1b[m" for row in rows) +
              f"\x1b[{room + y + 1};{x + 1}H\x1b[?25{'l' if self.dialog else 'h'}\x1b[?2026l")

    def fill(self, timeout_s: float | None) -> bool:
        if not select.select([0], [], [], timeout_s)[0]:
            return False
        if not (data := os.read(0, 1 << 16)):
            sys.exit(1)
        self.unread += data
        return True

    def take(self, count: int) -> bytes:
        taken, self.unread = self.unread[:count], self.unread[count:]
        return taken

    def key(self, timeout_s: float | None) -> str | None:
        """Typed or pasted text, or one control character."""
        if not self.unread and not self.fill(timeout_s):
            return None
        if self.unread.startswith(b"\x1b") and not SEQUENCE.match(self.unread):
            self.fill(POLL_S)
        if self.unread.startswith(PASTE_START):
            while PASTE_END not in self.unread:
                self.fill(None)
            text = self.take(self.unread.index(PASTE_END) + len(PASTE_END))[len(PASTE_START):-len(PASTE_END)]
            if self.burst_after_paste:
                self.burst_ends = time.monotonic() + self.burst_s
            self.log("paste")
            return text.decode(errors="replace").replace("\r", "\n")
        if sequence := SEQUENCE.match(self.unread):
            taken = self.take(sequence.end())
            return ARROWS.get(taken) if self.dialog else None
        if plain := PLAIN.match(self.unread):
            if plain.end() >= self.burst_bytes or time.monotonic() < self.burst_ends:
                self.burst_ends = time.monotonic() + self.burst_s
            return self.take(plain.end()).decode(errors="replace")
        key = self.take(1).decode()
        return "\n" if key == "\r" and time.monotonic() < self.burst_ends else key

    def edit(self, timeout_s: float | None) -> None:
        key = self.key(timeout_s)
        if key is None:
            return
        if key == "\x1b" and self.busy:
            raise Interrupted
        if key == "\x04" and not self.draft:
            sys.exit(0)
        if key == "\r" and self.draft.strip():
            self.log("prompt", text=self.draft)
            self.queued.append(self.draft)
            self.draft = ""
        elif key in ("\x03", "\x15"):
            self.draft = ""
        elif key == "\x7f":
            self.draft = self.draft[:-1]
        elif key not in ("\r", "\x1b"):
            self.draft += key
        self.draw()
        if stall := re.search(r"mock:stall=(\S+)", key):
            select.select([0], [], [])
            self.log("stalled")
            while not os.path.exists(stall[1]):
                time.sleep(POLL_S)
            self.fill(0)
            self.log("resumed", text=self.unread.decode())

    def work(self, seconds: float = 0, until: str | None = None) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline or (until and not os.path.exists(until)):
            self.edit(POLL_S)

    def choose(self) -> int | None:
        """Read keys until the dialog is answered. Returns the choice's index, or None for Escape."""
        takes_text = self.dialog == "question"
        while True:
            key = self.key(BLINK_S if os.environ.get("STANDIN_BLINK") else None)
            if key == "\x1b":
                return None
            if key == "\r" and (not takes_text or self.selected < 2 or self.typed):
                return self.selected
            if key in ("\x10", "\x0e"):
                self.selected = (self.selected + (1 if key == "\x0e" else -1)) % 3
            elif key and takes_text and self.selected == 2:
                self.typed = (self.typed or "") + key.strip("\t\r")
            elif key in ("1", "2", "3"):
                self.selected = int(key) - 1
                if not takes_text or self.selected < 2:
                    return self.selected
            elif key:
                self.log("stray", text=key)
            elif self.history:
                self.history[-1] = {"● Running": "  Running", "  Running": "● Running"}.get(self.history[-1], "")
            self.draw()

    def ask(self, dialog: str, text: str) -> None:
        self.dialog, self.asked, self.selected, self.typed = dialog, text, 0, None
        self.history.append("● Running")
        self.log("dialog")
        self.emit(dialog, text)
        if kept_back := os.environ.get("STANDIN_DIALOG_MS"):
            self.dialog = None
            self.work(int(kept_back) / 1000)
            self.dialog = dialog
        self.draw()
        index = self.choose()
        accepted = index is not None and (dialog, index) != ("permission", 2)
        self.emit("answered")
        time.sleep(int(os.environ.get("STANDIN_CLOSE_MS", 0)) / 1000)
        self.log("answer", dialog=dialog, accepted=accepted, choice=None if index is None else self.choices()[index])
        self.dialog = None
        if not accepted:
            raise Interrupted
        self.emit("approved")
        self.draw()

    def turn(self, prompt: str) -> None:
        self.history += ["", *f"> {prompt}".split("\n")]
        self.log("turn", text=prompt)
        self.emit("prompt", prompt)
        self.draw()
        for word, value in re.findall(r"mock:(\w+)(?:=(\S+))?", prompt):
            if word == "until":
                self.work(until=value)
            elif word == "sleep":
                self.work(int(value) / 1000)
            elif word in ("tool", "run"):
                self.emit("tool", COMMAND)
                if word == "tool":
                    self.ask("permission", COMMAND)
                self.work(until=value)
                self.emit("result")
            elif word == "write":
                self.emit("tool", f"echo >>{value}")
                with open(os.path.join(getattr(self, "directory", "."), value), "a") as file:
                    file.write(prompt + "\n")
                self.emit("result")
            elif word == "sh":
                self.emit("tool", f"sh {value}")
                os.spawnlp(os.P_WAIT, "sh", "sh", value)
                self.emit("result")
            elif word == "say":
                self.emit("said", value)
                self.emit("tool", COMMAND)
                self.emit("result")
            elif word == "limit":
                self.retrying = True
                self.draw()
                self.work(until=value)
                self.retrying = False
            elif word == "serve":
                self.serving = True
            elif word == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            elif word == "ask":
                self.ask("question", QUESTION)
                self.emit("result")
            elif word == "pause":
                write("\x1b]7501;state=done:app=claude-code\a")
                self.work(until=value)
                write("\x1b]7501;state=working:app=claude-code\a")
            elif word == "fail":
                return self.finish("failed", "API Error: 400 scripted failure")
            elif word == "quit":
                sys.exit(0)
        self.finish("done", f"You said: {prompt}")

    def finish(self, event: str, text: str) -> None:
        self.busy = self.retrying = False
        self.history += ["", *text.split("\n")]
        self.draw()
        self.log("end", how=event)
        self.emit(event, text)

    def command(self, word: str, operand: str) -> bool:
        """Run a slash command, which starts no turn. Returns False if the word is not one."""
        event = COMMANDS.get(word)
        if not event:
            return False
        self.histories[self.session] = list(self.history)
        if event in ("cleared", "resumed"):
            self.history = self.histories.get(operand, []) if operand else []
        elif event == "rewound":
            del self.history[-4:]
        self.emit(event, operand)
        self.draw()
        self.log("command", text=word)
        return True

    def serve(self) -> None:
        self.draw()
        self.emit("idle")
        while True:
            while not self.queued:
                self.edit(None)
            prompt = self.queued.pop(0)
            if prompt in ("/exit", "/quit"):
                return
            if self.command(*prompt.partition(" ")[::2]):
                continue
            self.busy = True
            try:
                self.turn(prompt)
            except Interrupted:
                self.finish("interrupted", "Interrupted")

    def main(self) -> None:
        if sys.argv[1:] == ["--version"]:
            return print("1.0")
        self.open()
        self.log("start", argv=sys.argv[1:], cwd=os.getcwd())
        while (gate := os.environ.get("STANDIN_GATE")) and not os.path.exists(gate):
            time.sleep(POLL_S)
        for ending in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
        cooked = termios.tcgetattr(0)
        tty.setraw(0)  # this also discards what was typed too early
        write("\x1b[?2004h" + "\x1b[?1049h" * self.alternate_screen)
        try:
            self.query_terminal()
            self.serve()
        finally:
            try:
                self.emit("quit")
                write("\x1b[?2004l\x1b]0;\a" + ("\x1b[?1049l" if self.alternate_screen else "\r\n"))
                termios.tcsetattr(0, termios.TCSANOW, cooked)
            except (OSError, termios.error):
                os._exit(129)  # the terminal has hung up
