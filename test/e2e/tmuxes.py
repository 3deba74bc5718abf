"""kolu's tmux stand-in as a leader's programs call it, and the real tmux on a private socket."""
from __future__ import annotations

import shlex
import subprocess
from pathlib import Path
from typing import Any

from harness import PATIENCE_S, Kolu, until

REAL = "/usr/bin/tmux"


def environment_of(pid: int) -> dict[str, str]:
    return dict(word.split("=", 1) for word in Path(f"/proc/{pid}/environ").read_text().split("\0") if "=" in word)


class Tmux:
    def __init__(self, kolu: Kolu, command: list[str], env: dict[str, str]) -> None:
        self.kolu, self.command, self.env = kolu, command, env

    def run(self, line: str) -> subprocess.CompletedProcess[str]:
        """The line has tmux's arguments, quoted as for a shell."""
        return subprocess.run([*self.command, *shlex.split(line)], env=self.env, cwd=self.kolu.home, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * PATIENCE_S)

    def __call__(self, line: str) -> str:
        result = self.run(line)
        assert (result.returncode, result.stderr) == (0, ""), line
        return result.stdout

    def refusal(self, line: str) -> str:
        result = self.run(line)
        assert (result.returncode, result.stdout) == (1, ""), line
        return result.stderr

    def see(self, pane: str, text: str) -> None:
        until(lambda: text in self(f"capture-pane -p -t {pane}"), lambda: f"{text} in {self('capture-pane -p')}")


class StandIn(Tmux):
    """The `tmux` on the PATH of a new terminal that has --tmux and those other flags."""

    def __init__(self, kolu: Kolu, *flags: object) -> None:
        self.leader = kolu.shell("--tmux", *flags)
        super().__init__(kolu, ["tmux"], environment_of(kolu.record(self.leader)["pid"]))
        self.env |= {name: value for name, value in kolu.env.items() if name.endswith("SAN_OPTIONS")}

    def panes(self) -> dict[str, Any]:
        """The Records of the leader's children, by name."""
        return {r.get("name"): r for r in self.kolu.records().values() if r.get("parentId") == self.leader}


def real_tmux(kolu: Kolu) -> Tmux:
    return Tmux(kolu, [REAL, "-f", "/dev/null", "-S", str(kolu.runtime / "tmux")], kolu.env)
