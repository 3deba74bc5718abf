"""Repositories for tests, and what git itself says of them."""
from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

from harness import SOURCE, Kolu, until
from wire import Wire

CONFIG = "[user]\nname = T\nemail = t@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"


def use_new_git(kolu: Kolu, least: tuple[int, int] = (2, 48)) -> None:
    """Put a recent git on the PATH of the test and the daemons, which must not have started yet."""
    for git in (shutil.which("git", path=kolu.env["PATH"]), SOURCE / "build/newgit/bin/git"):
        if git and Path(git).exists():
            version = re.findall(r"\d+", subprocess.check_output([git, "--version"], text=True))
            if tuple(map(int, version[:2])) >= least:
                kolu.env["PATH"] = f"{Path(git).parent}:{kolu.env['PATH']}"
                return
    pytest.skip(f"needs git {least[0]}.{least[1]}, which `make test-programs` fetches if there is a micromamba")


def stand_in(kolu: Kolu, program: str, script: str) -> None:
    """Put a shell script first on the PATH of the daemons, which must not have started yet."""
    folder = kolu.folder / "stand-ins"
    if not folder.exists():
        folder.mkdir()
        kolu.env["PATH"] = f"{folder}:{kolu.env['PATH']}"
    (folder / program).write_text(f"#!/bin/sh\n{script}\n")
    (folder / program).chmod(0o755)


def call(kolu: Kolu, verb: str, **args: Any) -> Any:
    kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as wire:
        return wire.call(verb, **args)


class Repo:
    def __init__(self, kolu: Kolu, path: Path | str = "repo") -> None:
        self.kolu, self.path = kolu, kolu.home / path
        if not (kolu.home / ".gitconfig").exists():
            (kolu.home / ".gitconfig").write_text(CONFIG)

    @classmethod
    def new(cls, kolu: Kolu, path: Path | str = "repo", options: str = "") -> Repo:
        """Make a repository with one commit."""
        repo = cls(kolu, path)
        repo.path.mkdir(parents=True)
        repo.sh(f"""git init -q {options}; mkdir src docs; echo /ignored >.gitignore
                    for f in a b src/c src/d docs/e; do echo $f >$f; done; git add .; git commit -qm one""")
        return repo

    def clone(self, path: str = "clone", options: str = "") -> Repo:
        self.sh(f"git clone -q {options} file://$PWD ~/{path}")
        return Repo(self.kolu, path)

    def sh(self, script: str) -> str:
        done = subprocess.run(["bash", "-ec", script], cwd=self.path, env=self.kolu.env, capture_output=True,
                              stdin=subprocess.DEVNULL, encoding="utf-8", errors="surrogateescape")
        assert done.returncode == 0, f"{script}: {done.stderr}"
        return done.stdout.rstrip("\n")

    def status(self) -> list[str]:
        return self.sh("git --no-optional-locks status --porcelain").splitlines()

    def open_terminal(self, below: str = "") -> RepoTerminal:
        return RepoTerminal(self.kolu, self.path / below)


class RepoTerminal:
    """An idle terminal in a directory, whose Record shows the repository's state."""

    def __init__(self, kolu: Kolu, directory: Path) -> None:
        self.kolu = kolu
        self.id = kolu.program(["cat"], "--cwd", directory)
        self.socket = kolu.status()["padi"]["socket"]

    def ask(self, verb: str, **args: Any) -> Any:
        with Wire(self.socket) as wire:
            return wire.call(verb, **args)

    def record(self) -> dict[str, Any]:
        return self.ask("terminals_get", id=self.id)

    def shows(self, **wanted: Any) -> dict[str, Any]:
        def matching() -> dict[str, Any] | None:
            git = self.record()["git"]
            return git if git and all(git.get(key) == wanted[key] for key in wanted) else None
        return until(matching, lambda: f"{wanted}, not {self.record()['git']}")

    def cost(self) -> dict[str, Any]:
        """Wait until every change so far has been scanned, and return the checkout's entry in git_getCost."""
        path = self.shows()["repoRoot"]

        def settled() -> dict[str, Any] | None:
            # Ask twice, because padi may handle a call before the inotify events that arrived with it.
            costs = [c for _ in range(2) for c in self.ask("git_getCost")["checkouts"] if c["path"] == path]
            return costs[1] if all(c["settled"] for c in costs) else None
        return until(settled, "the scans to end")

    def agrees_with(self, repo: Repo, after: object = "") -> None:
        """Compare the Record with git. Wait for the scans first, or an old count could be right by chance."""
        self.cost()
        status, git = repo.status(), self.record()["git"]
        assert git["dirty"] == len(status), f"after {after}: {status}"
        assert git["branch"] == (repo.sh("git branch --show-current") or "HEAD")
