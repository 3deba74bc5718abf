"""A laptop and the host that it reaches, each a private kolu."""
from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any, Iterator

import pytest

from harness import Kolu
from sshd import Sshd


class Box(Kolu):
    """The laptop, whose every command has `--host box`. `remote` is kolu as run on the host itself."""

    def __init__(self, folder: Path, cuttable: bool = False) -> None:
        super().__init__(folder / "local")
        self.remote = Kolu(folder / "remote")
        self.sshd = Sshd(folder / "sshd", self.remote.env, cuttable)
        self.env["KOLU_SSH"] = self.sshd.command
        self.bundles = self.remote.home / ".local/share/kolu/bundles"

    def start(self, *args: object, host: str | None = "box", **options: Any) -> subprocess.Popen[str]:
        return super().start(*(("--host", host) if host else ()), *args, **options)

    def set_remote_env(self, **variables: str) -> None:
        self.remote.env.update(variables)
        self.sshd.log_in_with(self.remote.env)

    def bundle_names(self) -> list[str]:
        return sorted(entry.name for entry in self.bundles.iterdir())

    def close(self) -> None:
        assert not self.root.exists(), "the laptop has kept state of its own"
        for child in self.children:
            child.kill()
        self.sshd.close()
        self.start = super().start  # type: ignore[method-assign]
        try:
            super().close()
        finally:
            self.remote.close()


@pytest.fixture(name="kolu")
def box(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Box]:
    instance = Box(tmp_path, cuttable=getattr(request.module, "CUTS_LINKS", False))
    yield instance
    instance.close()
