"""Claude Code: OSC 7501 if the terminal says that it listens, sessions/PID.json, and a transcript."""
from __future__ import annotations

import binascii
import json
import os
import re
import sys
import time

from .base import Agent, add_worktree, append, new_uuid, now_ms, option, timestamp, write

VALUED = ("--resume", "-r", "--session-id", "--model", "--permission-mode", "--append-system-prompt",
          "--add-dir")


class Claude(Agent):
    name = "claude"
    reports = False
    permissions = ["Yes", "Yes, and always allow access to this project", "No"]
    own_words = "Type something else"

    def open(self) -> None:
        self.home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
        if "--worktree" in sys.argv:
            os.chdir(add_worktree(f".claude/worktrees/{new_uuid()[:4]}"))
        self.session = option("--resume", "-r") or option("--session-id") or new_uuid()
        if option("--resume", "-r") and not os.path.exists(self.transcript()):
            sys.exit(f"No conversation found with session ID: {self.session}")
        if "--fork-session" in sys.argv:
            self.session = new_uuid()
        self.queued = [word for before, word in zip(sys.argv, sys.argv[1:])
                       if not word.startswith("-") and before not in VALUED]
        self.note = f"{self.home}/sessions/{os.getpid()}.json"
        with open("/proc/self/stat") as stat:
            self.facts = {"pid": os.getpid(), "cwd": os.getcwd(), "startedAt": now_ms(), "kind": "interactive",
                          "procStart": stat.read().rpartition(")")[2].split()[19]}

    def transcript(self) -> str:
        return f"{self.home}/projects/{re.sub('[^A-Za-z0-9]', '-', os.getcwd())}/{self.session}.jsonl"

    def query_terminal(self) -> None:
        write("\x1b]0;Claude Code\a\x1b]7501;?\a\x1b[c")
        while not (answer := re.search(rb"\x1b\[\?[0-9;]*c", self.unread)):
            self.fill(None)
        self.reports = b"\x1b]7501;?" in self.take(answer.end()) and not os.environ.get("STANDIN_NO_STATUS")

    def report(self, state: str, status: str, message: str = "", kind: str = "") -> None:
        if self.reports:
            encoded = binascii.b2a_base64(message.encode(), newline=False).decode()
            write(f"\x1b]7501;state={state}:app=claude-code{kind and ':kind=' + kind}{encoded and ':msg=' + encoded}\a")
        reason = {"waitingFor": "input needed" if kind == "question" else "permission prompt"} if kind else {}
        os.makedirs(os.path.dirname(self.note), exist_ok=True)
        with open(self.note, "w") as note:
            json.dump({**self.facts, "sessionId": self.session, "status": status, "statusUpdatedAt": now_ms(),
                       **reason}, note)

    def file(self, kind: str, content: object, stop: str | None = None, **more: object) -> None:
        message = {"role": kind, "content": content}
        if kind == "assistant":
            message |= {"id": new_uuid(), "model": option("--model") or "claude-standin", "stop_reason": stop,
                        "usage": {"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 20}}
        append(self.transcript(), {"type": kind, "isSidechain": False, "message": message, "timestamp": timestamp(),
                                   **more})

    def emit(self, event: str, text: str = "") -> None:
        if event == "idle":
            self.report("idle", "idle")
        elif event == "prompt":
            self.facts["promptedAt"] = now_ms()
            self.report("working", "busy")
            self.file("user", text)
        elif event == "tool":
            self.file("assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": text}}], "tool_use")
        elif event == "permission":
            self.report("blocked", "waiting", f"approve Bash: {text}", event)
        elif event == "question":
            self.report("blocked", "waiting", f"answer: {text} (Red · Blue)", event)
        elif event == "approved":
            self.report("working", "busy")
        elif event == "result":
            self.file("user", [{"type": "tool_result", "content": ""}])
        elif event == "said":
            self.file("assistant", [{"type": "text", "text": text}], "tool_use")
        elif event == "done" and self.serving:
            self.file("assistant", [{"type": "text", "text": text}], "end_turn")
            write("\x1b]7501;state=working:app=claude-code:id=b1\a")
            self.report("working", "shell", "1 shell still running")
        elif event in ("done", "failed"):
            self.report("done" if event == "done" else "error", "idle", text * (event == "failed"))
            if late_ms := int(os.environ.get("STANDIN_LATE_MS", 0)):
                time.sleep(late_ms / 1000)
            self.file("assistant", [{"type": "text", "text": text}], "end_turn" if event == "done" else "stop_sequence",
                      isApiErrorMessage=event == "failed")
            append(self.transcript(), {"type": "system", "subtype": "turn_duration", "timestamp": timestamp()})
        elif event == "interrupted":
            self.report("idle", "idle")
            self.file("user", [{"type": "text", "text": "[Request interrupted by user]"}])
        elif event in ("cleared", "resumed"):
            self.session = text or new_uuid()
            self.report("idle", "idle")
        elif event == "moved":
            before = self.transcript()
            os.chdir(text)
            self.facts["cwd"] = os.getcwd()
            os.renames(before, self.transcript())
            self.report("idle", "idle")
        elif event == "quit":
            if os.path.exists(self.note):
                os.unlink(self.note)
            write("\x1b]7501;state=clear\a")

    def footer(self, width: int) -> tuple[list[str], int, int]:
        rule = "─" * width
        if self.dialog:
            asked = [self.asked, "Do you want to proceed?"] if self.dialog == "permission" else [self.asked]
            return [rule, *(f" {row}" for row in [*asked, *self.choice_rows("❯"), "esc to cancel"])], len(asked) + 1, 1
        rows = self.draft_rows(width - 3)
        box = [("  " if i else "❯\xa0") + row for i, row in enumerate(rows)]
        if not self.draft:
            box[0] += '\x1b[7mT\x1b[27;2mry "fix the tests"'
        hint = "  esc to interrupt" if self.busy else "  ? for shortcuts"
        retry = ["✻ 429 scripted limit · retrying in 2s · attempt 3/10"] * self.retrying
        return [*retry, rule, *box, rule, hint], len(retry) + len(rows), 2 + len(rows[-1])
