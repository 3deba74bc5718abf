"""Codex: OSC 7501, and a rollout that names no process. Only with --no-daemon is it held open.

Its process never changes directory. A fork or a rewind begins a rollout that only refers to the one before."""
from __future__ import annotations

import glob
import json
import os
import sys
import time

from .base import Agent, add_worktree, append, new_uuid, option, timestamp, write


class Codex(Agent):
    name = "codex"
    burst_s, burst_bytes = 0.12, 3
    rollout = ""
    permissions = ["Yes, proceed (y)", "Yes, and don't ask again for this command (p)", "No, and tell Codex (esc)"]
    own_words = "None of the above"

    def open(self) -> None:
        self.home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
        self.directory = os.path.abspath(option("-C", "--cd") or ".")
        if "--worktree" in sys.argv:
            self.directory = add_worktree(f"{self.home}/worktrees/{new_uuid()[:4]}/project")
            self.history = [self.directory[len(self.home):]]
        self.load(option("resume"))

    def load(self, thread: str | None) -> None:
        """Resume the thread, or begin a new one if it is None."""
        self.session, self.rollout = thread or new_uuid(), ""
        if thread:
            found = glob.glob(f"{self.home}/sessions/*/*/*/rollout-????-??-??T??-??-??-{thread}*.jsonl*")
            self.rollout = max(found) if found else sys.exit(f"No saved session found with ID {thread}")
        append(lock := f"{self.home}/thread-writer-locks/{self.session}.lock")
        if "--no-daemon" in sys.argv:
            os.open(lock, os.O_RDONLY)

    def branch(self, is_rewind: bool) -> None:
        base = {"thread_id": self.rollout[-42:-6],
                "end_byte_offset": self.turn_offset if is_rewind else os.path.getsize(self.rollout)}
        if is_rewind:
            self.begin_rollout(f"_{new_uuid()}", history_base=base)
        else:
            parent = self.session
            self.load(None)
            self.begin_rollout(history_base=base, forked_from_id=parent)

    def file(self, kind: str, **payload: object) -> None:
        append(self.rollout, {"timestamp": timestamp(), "type": kind, "payload": payload})

    def begin_rollout(self, suffix: str = "", **more: object) -> None:
        self.rollout = self.home + time.strftime(
            f"/sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{self.session}{suffix}.jsonl")
        self.file("session_meta", id=self.session, cwd=self.directory, source="cli", **more)
        append(f"{self.home}/session_index.jsonl", {"id": self.session, "thread_name": "Mock title"})
        if "--no-daemon" in sys.argv:
            os.open(self.rollout, os.O_RDONLY)

    def call(self, tool: str, arguments: object) -> None:
        self.file("response_item", type="function_call", name=tool, arguments=json.dumps(arguments))

    def emit(self, event: str, text: str = "") -> None:
        state = {"idle": "idle", "prompt": "working", "permission": "blocked:kind=permission",
                 "question": "blocked:kind=question", "approved": "working", "done": "done", "failed": "error",
                 "interrupted": "idle", "quit": "clear"}.get(event)
        if state:
            write(f"\x1b]7501;state={state}:app=codex\x1b\\")
        if event == "prompt":
            if not self.rollout:
                self.begin_rollout()
            self.turn_offset = os.path.getsize(self.rollout)
            self.file("event_msg", type="task_started")
            self.file("turn_context", cwd=self.directory, model=option("-m", "--model") or "codex-standin")
            self.file("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
            self.file("event_msg", type="item_completed", item={"type": "UserMessage", "content": [{"text": text}]})
        elif event == "said":
            self.file("response_item", type="message", role="assistant", content=[{"text": text}])
        elif event == "tool":
            self.call("exec_command", {"cmd": text})
        elif event == "question":
            self.call("request_user_input", {"questions": [{"question": text}]})
        elif event == "result":
            self.file("response_item", type="function_call_output")
        elif event == "done":
            self.file("event_msg", type="token_count", info={
                "last_token_usage": {"input_tokens": 1100, "output_tokens": 20},
                "total_token_usage": {"total_tokens": self.turn_offset}})
            self.file("event_msg", type="task_complete", last_agent_message=text)
        elif event == "failed":
            self.file("event_msg", type="task_complete", error={"message": text})
        elif event == "interrupted":
            self.file("event_msg", type="turn_aborted")
        elif event in ("cleared", "resumed"):
            self.load(text)
        elif event in ("forked", "rewound", "moved"):
            self.directory = os.path.normpath(os.path.join(self.directory, text))
            self.branch(event == "rewound")
        if event != "quit":
            write(f"\x1b]0;{'Mock title | ' * bool(self.rollout)}project\a")

    def footer(self, width: int) -> tuple[list[str], int, int]:
        if self.dialog:
            return ["", "", f"  {self.asked}", "", *self.choice_rows("›"), "  Press enter to confirm"], 7, width - 1
        rows = self.draft_rows(width - 3)
        box = [("  " if i else "› ") + row for i, row in enumerate(rows)]
        if not self.draft:
            box[0] += "\x1b[2mAsk Codex to do anything"
        status = "• Reconnecting... 2/5 (3s • esc to interrupt)" * self.retrying
        return [status, *box, "", "  ? for shortcuts"], len(rows), 2 + len(rows[-1])
