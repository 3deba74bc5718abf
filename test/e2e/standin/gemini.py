"""Gemini CLI: a title that trails its file, which names no process."""
from __future__ import annotations

import glob
import json
import os
import sys

from .base import Agent, append, new_uuid, option, timestamp, write

READY, WORKING, BLOCKED = "◇  Ready", "✦  Working…", "✋  Action Required"


class Gemini(Agent):
    name = "gemini"
    alternate_screen = False
    permissions = ["Allow once", "Allow for this session", "No, suggest changes (esc)"]
    own_words = "Enter a custom value"
    burst_s, burst_bytes, burst_after_paste = 0.04, 1, True

    def open(self) -> None:
        home = (os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")) + "/.gemini"
        self.prompts: list[str] = []
        self.project = os.path.basename(os.getcwd())
        self.chats = f"{home}/tmp/{self.project}/chats"
        os.makedirs(self.chats, exist_ok=True)
        with open(f"{self.chats}/../.project_root", "w") as marker:
            marker.write(os.getcwd())
        if resumed := option("--resume", "-r"):
            self.session = resumed
            found = glob.glob(f"{self.chats}/session-*-{resumed[:8]}.jsonl")
            self.chat = found[0] if found else sys.exit(f"Error resuming session: {json.dumps(resumed)}")
        else:
            self.begin_chat()

    def begin_chat(self) -> None:
        self.session = new_uuid()
        self.chat = f"{self.chats}/session-{timestamp()[:16].replace(':', '-')}-{self.session[:8]}.jsonl"
        append(self.chat, {"sessionId": self.session, "startTime": timestamp(), "kind": "main"})
        self.file("user", [{"text": "<session_context>\nThis is the Gemini CLI."}])

    def file(self, kind: str, content: object, **more: object) -> None:
        if kind == "gemini":
            more |= {"tokens": {"input": 1100, "total": 1120}, "model": option("-m", "--model") or "gemini-standin"}
        append(self.chat, {"id": new_uuid(), "timestamp": timestamp(), "type": kind, "content": content, **more},
               {"$set": {"lastUpdated": timestamp()}})

    def emit(self, event: str, text: str = "") -> None:
        if event == "prompt":
            self.prompts.append(new_uuid())
            self.file("user", [{"text": text}], id=self.prompts[-1])
            self.work(int(os.environ.get("STANDIN_LATE_MS", 0)) / 1000)
        elif event in ("tool", "question"):
            self.call = ({"name": "run_shell_command", "args": {"command": text}} if event == "tool" else
                         {"name": "ask_user", "args": {"questions": [{"question": text}]}})
            self.file("gemini", "", toolCalls=[{**self.call, "status": "scheduled"}])
        elif event == "said":
            self.file("gemini", text)
        elif event == "result":
            self.file("gemini", "", toolCalls=[{**self.call, "status": "success"}])
        elif event in ("done", "failed"):
            self.file("gemini" if event == "done" else "error", text)
        elif event == "interrupted":
            self.file("info", "Request cancelled.")
        elif event == "cleared":
            self.begin_chat()
            write("\x1b[2J\x1b[3J")
        elif event == "resumed":
            self.session, self.chat = text, glob.glob(f"{self.chats}/session-*-{text[:8]}.jsonl")[0]
            self.reopen()
            write("\x1b[2J\x1b[3J")
        elif event == "rewound":
            append(self.chat, {"$rewindTo": self.prompts.pop()})
        if event != "quit":
            write(f"\x1b]0;{BLOCKED if self.dialog else WORKING if self.busy else READY} ({self.project})   \a")
        if event == "idle" and option("--resume", "-r"):
            self.work(until=os.environ.get("STANDIN_LOADING"))
            self.reopen()

    def reopen(self) -> None:
        append(self.chat, {"$set": {"sessionId": self.session}}, {"$set": {"lastUpdated": timestamp()}})

    def footer(self, width: int) -> tuple[list[str], int, int]:
        if self.dialog:
            lines = [self.asked, *["Allow execution?"] * (self.dialog == "permission"), *self.choice_rows("●")]
            framed = [f"│ {line:36} │" for line in lines]
            return ["╭" + "─" * 38 + "╮", *framed, "╰" + "─" * 38 + "╯", ""], len(lines) + 2, 0
        rows = self.draft_rows(width - 4)
        box = [("   " if i else " > ") + row for i, row in enumerate(rows)]
        if not self.draft:
            box[0] += "\x1b[7m \x1b[27;90m Type your message or @path/to/file"
        retry = [" ⠋ Rate limit reached. Cooling down... Retrying in 3s (Attempt 2/10)"] * self.retrying
        return [*retry, "▄" * width, *box, "▀" * width, " workspace"], len(retry) + len(rows), 3 + len(rows[-1])
