"""OpenCode: no signal in its output, and one database for all its instances."""
from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import sys
import time
from typing import Any

from .base import Agent, now_ms, option, write

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, title, time_updated, time_created);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, data);
CREATE TABLE IF NOT EXISTS todo (session_id, content, status);
"""


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def lit(text: str, is_lit: bool) -> str:
    return f"\x1b[43m{text}\x1b[m" if is_lit else text


class Opencode(Agent):
    name = "opencode"
    burst_bytes = 1 << 30
    permissions = ["Allow once", "Allow always", "Reject"]
    own_words = "Type your own answer"

    def open(self) -> None:
        folder = (os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")) + "/opencode"
        os.makedirs(folder, exist_ok=True)
        with open(f"{folder}/lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.db = sqlite3.connect(f"{folder}/opencode.db", timeout=60)
            self.db.executescript(SCHEMA)
        self.session = option("--session", "-s") or ""
        if self.session and not self.db.execute("SELECT 1 FROM session WHERE id = ?", [self.session]).fetchall():
            sys.exit(f"Session not found: {self.session}")

    def begin_session(self, title: str) -> None:
        self.session = "ses_" + os.urandom(12).hex()
        self.db.execute("INSERT INTO session VALUES (?, NULL, ?, ?, ?4, ?4)",
                        [self.session, os.getcwd(), title, now_ms()])

    def fork(self) -> None:
        parent = self.session
        self.begin_session("Mock title (fork #1)")
        self.db.execute("INSERT INTO part SELECT part.id || ?1, message_id || ?1, part.data FROM part, message"
                        " WHERE message_id = message.id AND session_id = ?2", [self.session, parent])
        self.db.execute("INSERT INTO message SELECT id || ?1, ?1, time_created, data FROM message"
                        " WHERE session_id = ?2", [self.session, parent])

    def begin(self, role: str, part: dict[str, Any] | None = None) -> None:
        self.message_id = f"msg_{time.time_ns()}{os.getpid()}"
        self.message: dict[str, Any] = {"role": role, "time": {"created": now_ms()},
                                        "modelID": option("-m", "--model") or "opencode-standin"}
        self.part = part
        self.save()

    def save(self, **changes: object) -> None:
        self.message |= changes
        self.db.execute("REPLACE INTO message VALUES (?, ?, ?, ?)",
                        [self.message_id, self.session, self.message["time"]["created"], compact(self.message)])
        if self.part:
            self.db.execute("REPLACE INTO part VALUES (?1, ?1, ?2)", [self.message_id, compact(self.part)])

    def complete(self, **changes: object) -> None:
        self.message["time"]["completed"] = now_ms()
        self.save(tokens={"input": 1100, "output": 20}, **changes)

    def emit(self, event: str, text: str = "") -> None:
        if event == "prompt":
            if not self.session:
                self.begin_session("Mock title")
            self.db.execute("UPDATE session SET time_updated = ? WHERE id = ?", [now_ms(), self.session])
            self.begin("user", {"type": "text", "text": text})
            self.begin("assistant")
        elif event in ("tool", "question"):
            arguments = {"command": text} if event == "tool" else {"questions": [{"question": text}]}
            self.part = {"type": "tool", "tool": "bash" if event == "tool" else event,
                         "state": {"status": "running", "input": arguments, "time": {"start": now_ms()}}}
            self.save()
        elif event == "answered" and self.dialog == "permission" and os.environ.get("STANDIN_CLOSE_MS"):
            self.part["state"]["status"] = "completed"  # before the screen shows it
            self.save()
        elif event == "result" and self.part:
            self.part["state"]["status"] = "completed"
            self.complete(finish="tool-calls")
            self.begin("assistant")
        elif event == "said":
            self.part = {"type": "text", "text": text}
            self.complete(finish="tool-calls")
            self.begin("assistant")
        elif event == "done":
            self.part = {"type": "text", "text": text}
            self.complete(finish="stop")
        elif event == "failed":
            self.complete(error={"name": "APIError", "data": {"message": text}})
        elif event == "interrupted" and self.part:
            self.part["state"] |= {"status": "error", "error": "The user rejected permission to use this tool call."}
            self.complete(finish="tool-calls")
        elif event == "interrupted":
            self.complete(error={"name": "MessageAbortedError", "data": {"message": "Aborted"}})
        elif event in ("cleared", "resumed"):
            self.session = text
        elif event == "forked":
            self.fork()
        elif event == "moved":
            self.db.execute("UPDATE session SET directory = ? WHERE id = ?", [os.path.abspath(text), self.session])
        self.db.commit()
        if event in ("idle", "prompt", "cleared", "resumed", "forked"):
            title = self.db.execute("SELECT 'OC | ' || title FROM session WHERE id = ?", [self.session]).fetchone()
            write(f"\x1b]0;{title[0] if title else 'OpenCode'}\a")

    def footer(self, width: int) -> tuple[list[str], int, int]:
        if self.dialog:
            if self.dialog == "permission":
                buttons = "   ".join(lit(label, i == self.selected) for i, label in enumerate(self.choices()))
                lines = ["△ Permission required", f"$ {self.asked}", f"{buttons}  ⇆ select  enter confirm"]
            else:
                lines = [self.asked, *(lit(row[2:], i == self.selected) for i, row in enumerate(self.choice_rows(" "))),
                         "↑↓ select  enter submit  esc dismiss"]
            return ["", "  ┃", *(f"  ┃  {line}" for line in lines), "  ┃", ""], len(lines) + 2, width - 2
        rows = self.draft_rows(width - 8)
        box = [f"  ┃  {row}" for row in rows]
        if not self.draft and not self.session:
            box[0] += '\x1b[90mAsk anything… "Fix the tests"'
        retry = "scripted limit [retrying in 3s attempt #3]" * self.retrying
        return (["", "  ┃", *box, "  ┃", "  ┃  Build", "  ╹" + "▀" * (width - 5),
                 f"   ⬝⬝⬝⬝⬝⬝⬝⬝ {retry}  esc interrupt" if self.busy else "   ctrl+p commands"],
                1 + len(rows), 5 + len(rows[-1]))
