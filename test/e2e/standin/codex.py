"""Codex: OSC 7501, and a rollout that names no process. Only with --no-daemon is it held open."""
from __future__ import annotations

import glob
import json
import os
import sys
import time

from .base import Agent, append, new_uuid, option, timestamp, write


class Codex(Agent):
    name = "codex"
    burst_s, burst_bytes = 0.12, 3
    rollout = ""

    def open(self) -> None:
        self.home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
        self.session = option("resume") or new_uuid()
        if option("resume"):
            found = glob.glob(f"{self.home}/sessions/*/*/*/rollout-*-{self.session}.jsonl")
            self.rollout = found[0] if found else sys.exit(f"No saved session found with ID {self.session}")
        if "--no-daemon" in sys.argv:
            append(lock := f"{self.home}/thread-writer-locks/{self.session}.lock")
            os.open(lock, os.O_RDONLY)

    def file(self, kind: str, **payload: object) -> None:
        append(self.rollout, {"timestamp": timestamp(), "type": kind, "payload": payload})

    def begin_rollout(self) -> None:
        self.rollout = self.home + time.strftime(f"/sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{self.session}.jsonl")
        self.file("session_meta", id=self.session, cwd=os.getcwd(), source="cli")
        append(f"{self.home}/session_index.jsonl", {"id": self.session, "thread_name": "Mock title"})
        if "--no-daemon" in sys.argv:
            os.open(self.rollout, os.O_RDONLY)

    def call(self, tool: str, arguments: object) -> None:
        self.file("response_item", type="function_call", name=tool, arguments=json.dumps(arguments))

    def tell(self, event: str, text: str = "") -> None:
        state = {"idle": "idle", "prompt": "working", "permission": "blocked:kind=permission",
                 "question": "blocked:kind=question", "approved": "working", "done": "done", "failed": "error",
                 "interrupted": "idle", "quit": "clear"}.get(event)
        if state:
            write(f"\x1b]7501;state={state}:app=codex\x1b\\")
        if event == "prompt":
            if not self.rollout:
                self.begin_rollout()
            self.file("event_msg", type="task_started")
            self.file("turn_context", model=option("-m", "--model") or "codex-standin")
            self.file("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        elif event == "tool":
            self.call("exec_command", {"cmd": text})
        elif event == "question":
            self.call("request_user_input", {"questions": [{"question": text}]})
        elif event == "result":
            self.file("response_item", type="function_call_output")
        elif event == "done":
            self.file("event_msg", type="token_count", info={"last_token_usage": {"input_tokens": 1100}})
            self.file("event_msg", type="task_complete", last_agent_message=text)
        elif event == "failed":
            self.file("event_msg", type="task_complete", error={"message": text})
        elif event == "interrupted":
            self.file("event_msg", type="turn_aborted")
        elif event == "cleared":
            self.session, self.rollout = new_uuid(), ""

    def footer(self, width: int) -> tuple[list[str], int, int]:
        if self.dialog:
            return ["› 1. Yes, proceed (y)", "  2. No (esc)", "  Press enter to confirm or esc to cancel"], 2, width - 1
        rows = self.draft_rows(width - 3)
        box = [("  " if i else "› ") + row for i, row in enumerate(rows)]
        if not self.draft:
            box[0] += "\x1b[2mAsk Codex to do anything"
        return ["", *box, "", "  ? for shortcuts"], len(rows), 2 + len(rows[-1])
