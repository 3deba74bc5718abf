"""The real agents on a private kolu's PATH, set up in its throwaway home, by setups.py, to talk to the mock model.

This is the `agents` fixture. It has the methods of standins.Agents, and mock_model.py lists the words that steer
a turn. Agents start in `agents.project`, which they have been told to trust."""
from __future__ import annotations

import hashlib
import json
import os
import time
from pathlib import Path
from string import Template
from typing import Any, Callable

from harness import Kolu, until
from mock_apis import latest_turn
from mock_model import MockModel
from setups import SETUPS
from standins import Agents

KEY = "dummy-key"
KEY_GAP_S, KEY_AGAIN_S = 0.5, 5


class Rig(Agents):
    def __init__(self, kolu: Kolu) -> None:
        super().__init__(kolu)
        self.model = MockModel()
        self.project = kolu.home / "project"
        self.project.mkdir()
        (kolu.home / "tmp").mkdir()
        for name in SETUPS:
            self.set_up(name)
        kolu.env["PATH"] = f"{os.environ['KOLU_AGENTS_PREFIX']}/node_modules/.bin:{os.environ['PATH']}"
        kolu.env["TMPDIR"] = str(kolu.home / "tmp")

    def set_up(self, name: str) -> None:
        """Write that agent's files and variables."""
        def filled(text: str) -> str:
            return Template(text).substitute(
                URL=f"{self.model.url}/{name}", KEY=KEY, CACHE=self.kolu.folder.parent / "cache", PROJECT=self.project,
                PROJECT_HASH=hashlib.sha256(bytes(self.project)).hexdigest()[:12])
        for path, content in SETUPS[name].files.items():
            file = self.kolu.home / filled(path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(filled(content if isinstance(content, str) else json.dumps(content)))
        # The variables go in .bashrc, as a user's would, so that a woken or restored terminal gets them too.
        with open(self.kolu.home / ".bashrc", "a") as bashrc:
            bashrc.writelines(f"export {key}={filled(value)}\n" for key, value in SETUPS[name].variables.items())

    def start(self, *argv: object, **options: Any) -> str:
        return super().start(*argv, **{"cwd": self.project, **options})

    def trust(self, *folders: Path) -> None:
        """Repositories inside the project are not trusted with it."""
        claude = json.loads((self.kolu.home / ".claude.json").read_text())
        claude["projects"] |= {str(folder): {"hasTrustDialogAccepted": True} for folder in folders}
        (self.kolu.home / ".claude.json").write_text(json.dumps(claude))
        with open(self.kolu.home / ".codex/config.toml", "a") as config:
            config.writelines(f'[projects."{folder}"]\ntrust_level = "trusted"\n' for folder in folders)

    def press(self, terminal: str, key: str, taken: Callable[[], bool]) -> None:
        """Press the key until `taken` is true. Agents ignore a key that comes too soon after a paste or a dialog."""
        due = time.monotonic() + KEY_GAP_S

        def pressed() -> bool:
            nonlocal due
            if taken():
                return True
            if time.monotonic() >= due:
                self.kolu("send", terminal, "--key", key)
                due = time.monotonic() + KEY_AGAIN_S
            return False
        until(pressed, lambda: f"{key} to be taken\n{self.kolu('snapshot', terminal)}")

    def submit(self, terminal: str, prompt: str) -> None:
        """Type as a person would, with none of kolu's guards."""
        until(lambda: self.box(terminal) == "empty", lambda: f"an empty box\n{self.kolu('snapshot', terminal)}")
        self.kolu("send", terminal, "--paste", "--", prompt)
        until(lambda: self.box(terminal) == "draft", lambda: f"a draft\n{self.kolu('snapshot', terminal)}")
        self.press(terminal, "Enter", lambda: self.box(terminal) != "draft")

    def say(self, terminal: str, words: str) -> str:
        """Submit a prompt, wait for the reply, and return the conversation's id."""
        self.submit(terminal, words)
        self.see(terminal, f"You said: {words}")
        return until(lambda: self.reach(terminal, "waiting")["sessionId"], "a conversation")

    def choose(self, terminal: str, menu: str, *keys: str) -> None:
        """Wait for the text `menu`, press the keys, and then press Enter until the menu has gone."""
        self.see(terminal, menu)
        for key in keys:
            self.kolu("wait", terminal, "--until", "idle:300", "--timeout", 2000, status=None)
            self.kolu("send", terminal, "--key", key)
        self.press(terminal, "Enter", lambda: menu not in self.kolu("snapshot", terminal, "--viewport"))

    def answer(self, terminal: str, key: str) -> None:
        """Enter accepts a dialog, and Escape refuses it."""
        self.reach(terminal, "awaiting_user")
        self.press(terminal, key, lambda: self.agent(terminal)["state"] != "awaiting_user")

    def received(self) -> list[str]:
        return list(self.model.prompts)

    def last_answer(self) -> str:
        """The result of the latest tool call, as the model got it."""
        return json.dumps(latest_turn(self.model.requests[-1])[1][-1])

    def close(self) -> None:
        self.model.close()
