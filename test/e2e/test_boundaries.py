"""What stays apart: two machines in one home, the caller's variables, and the agents' own settings."""
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import until
from standins import KINDS, Standins
from watching import call

PASSED_ON = """USER LOGNAME LANGUAGE LC_ALL LC_CTYPE LC_MESSAGES LC_TIME LC_NUMERIC LC_COLLATE LC_MONETARY
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME DISPLAY WAYLAND_DISPLAY XAUTHORITY
    DBUS_SESSION_BUS_ADDRESS TMPDIR""".split()
SETTINGS = [".claude.json", ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json",
            ".gemini/settings.json", ".config/opencode/opencode.json"]
ANOTHER_MACHINE = """
hostname another
echo 0123456789abcdef0123456789abcdef >id
test ! -e /etc/machine-id || mount --bind id /etc/machine-id
kolu ls
kolu create --toplevel --name same --no-shell -- cat >/dev/null
kolu stop --kill-terminals
"""


def test_a_machine_that_shares_the_home_has_its_own_daemons_and_records(kolu):
    unshare = ["unshare", "--mount", "--uts"] + ["--map-root-user"] * (os.geteuid() != 0)
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs namespaces")
    ours, pids = kolu.program(["cat"], "--name", "same"), kolu.pids()
    listed = subprocess.check_output([*unshare, "sh", "-ec", ANOTHER_MACHINE], cwd=kolu.home, stdin=subprocess.DEVNULL,
                                     env={**kolu.env, "PATH": f"{kolu.bin}:{kolu.env['PATH']}"}, text=True)
    assert listed == "no terminals.\n"
    assert (list(kolu.records()), kolu.record(ours)["state"], kolu.pids()) == ([ours], "active", pids)


def test_the_socket_directory_is_locked_against_cleaners_also_once_it_is_back(kolu):
    def is_locked():
        directory = os.open(sockets, os.O_RDONLY)
        try:
            fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)  # as systemd-tmpfiles asks
        except BlockingIOError:
            return True
        finally:
            os.close(directory)

    kolu.pids()
    sockets = Path(kolu.status()["padi"]["socket"]).parent
    assert is_locked()
    shutil.rmtree(sockets.rename(kolu.runtime / "swept"))
    until(lambda: len(list(sockets.glob("*"))) >= 3, "the sockets to be back")
    assert is_locked()


def test_each_listed_variable_comes_from_the_caller_or_else_from_padi_and_is_in_no_argv(kolu):
    def environment(terminal):
        kolu.see(terminal, "started")
        pairs = Path(f"/proc/{kolu.record(terminal)['pid']}/environ").read_text().split("\0")[:-1]
        return dict(pair.split("=", 1) for pair in pairs)

    argv = ["sh", "-c", "echo started; read x"]
    padis, callers = ({name: f"{kolu.home}/{whose}-value-of-{name}" for name in PASSED_ON} for whose in "ab")
    kolu("ls", env={**padis, "CLAUDECODE": "1"})
    (kolu.home / "sub").mkdir()
    terminal = kolu.program(argv, "--env", "TOKEN", env={**callers, "TOKEN": "value-of-TOKEN"}, cwd=kolu.home / "sub")
    assert environment(terminal).items() >= {**callers, "TOKEN": "value-of-TOKEN"}.items()
    assert kolu.record(terminal)["cwd"] == str(kolu.home / "sub")

    plain = environment(call(kolu, "lifecycle_create", placement={"kind": "toplevel"}, argv=argv, noShell=True)["id"])
    assert plain.items() >= padis.items() and "CLAUDECODE" not in plain

    hooked = kolu.shell("--env", "TOKEN", env={"TOKEN": "value-of-TOKEN"})
    for pid in [*kolu.pids().values(), *(kolu.record(each)["pid"] for each in (terminal, hooked))]:
        assert b"value-of" not in Path(f"/proc/{pid}/cmdline").read_bytes()


def test_an_agent_is_followed_and_woken_with_its_settings_and_its_flags_untouched(kolu):
    def settings():
        return [(path.read_text(), path.stat().st_ctime_ns) for path in paths]

    agents, paths = Standins(kolu), [kolu.home / name for name in SETTINGS]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("" if path.suffix == ".toml" else "{}")
    before = settings()
    for name in KINDS:
        terminal = agents.start(name)
        kolu("sleep", terminal)
        kolu("wake", terminal)
        agents.reach(terminal, "waiting")
    assert settings() == before
    assert [start["argv"] for start in agents.events("start")] == [[]] * 2 * len(KINDS)
