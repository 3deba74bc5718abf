"""The real agents on a private kolu's PATH, set up in its throwaway home to talk to the mock model.

This is the `agents` fixture. It has the methods of standins.Agents, and mock_model.py lists the words that steer
a turn. Agents start in `agents.project`, which they have been told to trust."""
from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any, Callable

from harness import Kolu, until
from mock_apis import latest_turn
from mock_model import MockModel
from standins import Agents

KEY = "dummy-key"
KEY_GAP_S, KEY_AGAIN_S = 0.5, 5
CODEX_CONFIG = """\
model = "mock"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_updates = false
features.default_mode_request_user_input = true
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
[projects."{project}"]
trust_level = "trusted"
"""


def settings(url: str, project: Path) -> dict[str, object]:
    """Return each settings file's content, by its path under the home."""
    return {
        ".claude.json": {"hasCompletedOnboarding": True, "theme": "dark", "hasSeenAutoDefaultNudge": True,
                         "customApiKeyResponses": {"approved": [KEY], "rejected": []},
                         "projects": {str(project): {"hasTrustDialogAccepted": True}}},
        ".claude/settings.json": {"permissions": {"defaultMode": "default"}},
        ".codex/config.toml": CODEX_CONFIG.format(url=url, project=project),
        ".codex/app-server-daemon/settings.json": {"updater": {"autoUpdateEnabled": False}},
        ".config/opencode/opencode.json": {
            "model": "mock/mock", "autoupdate": False, "share": "disabled", "permission": {"bash": "ask"},
            "provider": {"mock": {"npm": "@ai-sdk/anthropic", "models": {"mock": {}},
                                  "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}}},
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False},
            "model": {"name": "gemini-2.5-flash"}},
    }


def variables(url: str) -> dict[str, str]:
    switches = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING",
                "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "OPENCODE_DISABLE_AUTOUPDATE",
                "OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_LSP_DOWNLOAD", "OPENCODE_DISABLE_DEFAULT_PLUGINS")
    return {"ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url, **dict.fromkeys(switches, "1"),
            "npm_config_fetch_retries": "0",  # OpenCode would spend a minute on installing its plugins' packages
            **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_API_KEY"), KEY)}


class Rig(Agents):
    def __init__(self, kolu: Kolu) -> None:
        super().__init__(kolu)
        self.model = MockModel()
        self.project = kolu.home / "project"
        self.project.mkdir()
        (kolu.home / "tmp").mkdir()
        for name, content in settings(self.model.url, self.project).items():
            (kolu.home / name).parent.mkdir(parents=True, exist_ok=True)
            (kolu.home / name).write_text(content if isinstance(content, str) else json.dumps(content))
        # The variables go in .bashrc, as a user's would, so that a woken or restored terminal gets them too.
        with open(kolu.home / ".bashrc", "a") as bashrc:
            bashrc.writelines(f"export {name}={value}\n" for name, value in variables(self.model.url).items())
        kolu.env["PATH"] = f"{os.environ['KOLU_AGENTS_PREFIX']}/node_modules/.bin:{os.environ['PATH']}"
        kolu.env["TMPDIR"] = str(kolu.home / "tmp")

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
