"""The end-to-end suite of verbs a second time, through a real sshd.

The tests below this folder are links to those in test/e2e. Only the fixture differs: its `kolu` adds `--host`.
"""
from __future__ import annotations

import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import pytest

from harness import BUILD, PROGRAMS, Kolu, until
from sshd import Sshd
from window import Window

ONLY_HERE = {
    "on a host, --worktree needs --repo": (
        "test_the_classic_script_runs_unchanged", "test_each_answer_and_refusal"),
    "our directory, umask and rights do not cross": (
        "test_a_process_that_cannot_be_read_makes_it_unknown",
        "test_a_program_starts_with_clean_signals_descriptors_and_the_callers_umask",
        "test_the_program_finds_the_callers_world",
        "test_only_the_same_detached_command_in_the_same_place_is_brought_back"),
    "a host's program never takes the place of this kolu": (
        "test_it_stays_out_of_the_way_silently",
        "test_whatever_is_wrong_with_kolu_the_program_starts_exactly_once",
        "test_a_descriptor_that_only_the_caller_has_makes_it_run_plainly"),
    "its start-up file would read the input of every ssh session": (
        "test_the_command_is_a_job_and_early_input_is_held_for_it",),
    "it swaps the programs on disk": (
        "test_vim_comes_back_after_a_closed_window_an_upgrade_and_killed_daemons",
        "test_a_failure_says_why_and_leaves_the_old_file"),
}

# The wrapper sets an unusable state root, so that a command that ignored --host would fail.
WRAPPER = """#!/bin/sh
case " $* " in *" --socket"* | *" --state-root"* | *" --host"*) exec {kolu} "$@" ;; esac
KOLU_SSH={ssh} KOLU_PADI_STATE_DIR=/dev/null/none exec {kolu} --host box "$@"
"""


class KoluOverSsh(Kolu):
    """Both ends share a home and a state root, so that a test can look at what the host did.

    The variables that a test sets are given to the host's logins, as ours do not cross.
    """

    def __init__(self, folder: Path, sshd: Sshd, bundles: Path) -> None:
        self.sshd = sshd
        super().__init__(folder)
        (self.home / ".local/share").mkdir(parents=True)
        (self.home / ".local/share/kolu").symlink_to(bundles)
        self.wrappers = folder / "over-ssh"
        self.wrappers.mkdir()
        for name in set(PROGRAMS) - {"kolu"}:
            (self.wrappers / name).symlink_to(BUILD / "bin" / name)
        (self.wrappers / "kolu").write_text(WRAPPER.format(
            kolu=shlex.quote(str(BUILD / "bin/kolu")), ssh=shlex.quote(self.sshd.command)))
        (self.wrappers / "kolu").chmod(0o755)
        self.more_env: dict[str, str] = {}
        # The system's profile replaces PATH.
        (self.home / ".bash_profile").write_text("PATH=$SESSION_PATH\n")

    def start(self, *args: object, **options: Any) -> subprocess.Popen[str]:
        self.more_env = options.get("env") or {}
        return super().start(*args, **options)

    @property
    def bin(self) -> Path:
        """Every start of kolu reads this property, so it is where `env` is copied to the host's logins."""
        env = {**self.env, **self.more_env}
        self.sshd.log_in_with({**env, "SESSION_PATH": env["PATH"]})
        return self.wrappers

    @bin.setter
    def bin(self, programs: Path) -> None:
        assert programs == BUILD / "bin"


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    """An sshd, and a control master that all tests share, like one from the user's own ssh config."""
    server = Sshd(tmp_path_factory.mktemp("host") / "sshd", {})
    with tempfile.TemporaryDirectory(prefix="kolu-test-") as short:
        control = Path(short) / "control"
        server.configure("box", f"ControlPath {control}")
        master = subprocess.Popen([*server.command.split(), "-MNq", "box"], stdin=subprocess.DEVNULL, env={})
        try:
            until(control.exists, "the shared connection")
            yield server
        finally:
            server.close()
            master.kill()
            master.wait()


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """A folder for bundles that all tests share, so that kolu is copied to the host only once."""
    return tmp_path_factory.mktemp("share")


@pytest.fixture
def kolu(tmp_path, sshd, bundles):
    instance = KoluOverSsh(tmp_path, sshd, bundles)
    yield instance
    instance.close()


@pytest.fixture
def window(kolu):
    opened = []

    def open_window(*args, **options):
        kolu.more_env = options.get("env") or {}
        opened.append(Window(kolu, *args, **options))
        return opened[-1]
    yield open_window
    for each in opened:
        each.close()


@pytest.fixture(autouse=True)
def skip_what_holds_only_here(request):
    for reason, names in ONLY_HERE.items():
        if request.node.originalname in names:
            pytest.skip(reason)
