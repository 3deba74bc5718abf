"""A throwaway user with a real, private `systemd --user`, and a login from which to run kolu."""
from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, PATIENCE_S, Kolu, until

UID = 61234


def new_control_group() -> Path:
    """Make a control group below this process's own, or skip the test if that is not possible."""
    if os.geteuid():
        pytest.skip("a private systemd --user needs root")
    if not shutil.which("systemd"):
        pytest.skip("systemd is not installed")
    mounts = subprocess.run(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], capture_output=True, text=True)
    if not mounts.stdout or subprocess.call(["unshare", "--mount", "--cgroup", "true"]):
        pytest.skip("a private systemd --user needs cgroup2 and namespaces")
    ours = Path("/proc/self/cgroup").read_text().split("0::")[1].strip()
    try:
        group = Path(tempfile.mkdtemp(prefix="kolu-test-", dir=mounts.stdout.split()[0] + ours))
    except OSError as error:
        pytest.skip(f"cannot make a control group: {error}")
    group.chmod(0o755)
    return group


class Account(Kolu):
    """`bin/kolu` runs `programs/kolu` as the user, in the control group of their login."""

    def __init__(self) -> None:
        self.group = new_control_group()
        # The user may be unable to read the source tree, so the folder is a temporary one.
        super().__init__(Path(tempfile.mkdtemp(prefix="kolu-account-")))
        self.runtime.rmdir()
        self.folder.chmod(0o755)
        self.programs, self.bin = self.folder / "100% programs", self.folder / "bin"
        self.root, self.units = self.home / ".local/state/kolu", self.home / ".config/systemd/user"
        shutil.copytree(BUILD / "bin", self.programs)
        self.give(self.home)
        del self.env["KOLU_PADI_STATE_DIR"]
        self.env["XDG_RUNTIME_DIR"] = f"/run/user/{UID}"

        with open(self.folder / "manager.log", "w") as log:
            self.manager = subprocess.Popen(
                ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec unshare --mount --cgroup "$@"', self.group,
                 Path(__file__).with_name("user_manager.sh"), str(UID), self.home],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.bin.mkdir()
        self.script("login", f'echo $$ >{self.group}/login/cgroup.procs\n'
                    f'exec nsenter -t {self.manager.pid} --mount --cgroup setpriv --reuid {UID} '
                    f'--regid {UID} --clear-groups env -C "$PWD" "$@"')
        self.use(self.programs)

    def boot(self) -> None:
        until(lambda: self.manager.poll() is not None or self.path("/run/passwd").exists()
              and self.path(f"/run/user/{UID}/systemd/private").exists(), "the manager")
        assert self.manager.poll() is None, (self.folder / "manager.log").read_text()
        self.systemctl("start", "default.target")

    def script(self, name: str, text: str) -> None:
        (self.bin / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.bin / name).chmod(0o755)

    def use(self, programs: Path) -> None:
        self.script("kolu", f'exec {self.bin}/login {shlex.quote(str(programs))}/kolu "$@"')

    def give(self, path: Path) -> None:
        subprocess.run(["chown", "-R", f"{UID}:{UID}", path], check=True)

    def path(self, inside: str) -> Path:
        """Translate a path in the user's mount namespace to one that this process can open."""
        return Path(f"/proc/{self.manager.pid}/root{inside}")

    def command(self, *argv: object, check: bool = True) -> str:
        result = subprocess.run([self.bin / "login", *map(str, argv)], env=self.env, cwd=self.home,
                                capture_output=True, text=True, timeout=2 * PATIENCE_S)
        assert not (check and result.returncode), f"{argv}: {result.stdout}{result.stderr}"
        return result.stdout.strip()

    def systemctl(self, *args: object) -> str:
        return self.command("systemctl", "--user", *args)

    def show(self, unit: str, name: str) -> str:
        return self.systemctl("show", "--value", "--property", name, unit)

    def override(self, unit: str, setting: str) -> None:
        (self.units / f"{unit}.d").mkdir(parents=True, exist_ok=True)
        (self.units / f"{unit}.d/override.conf").write_text(f"[Service]\n{setting}\n")
        self.give(self.home)

    def is_managed(self) -> bool:
        """Whether the running keeper and padi are the main processes of their systemd services."""
        pids = self.pids()
        return all(self.show(unit, "MainPID") == str(pids[daemon]) and self.show(unit, "SubState") == "running"
                   for daemon, unit in (("keeper", "kaval"), ("padi", "padi")))

    def empty(self, group: Path) -> None:
        (group / "cgroup.kill").write_text("1")
        until(lambda: "populated 0" in (group / "cgroup.events").read_text(), f"the end of {group}")

    def log_out(self) -> None:
        """End the login's processes, as logind does with KillUserProcesses. The next command is a new login."""
        self.empty(self.group / "login")

    def close(self) -> None:
        self.empty(self.group)
        for child in [self.manager, *self.children]:
            child.kill()
            child.communicate()
        for group, _, _ in os.walk(self.group, topdown=False):
            os.rmdir(group)
        for log in [self.folder / "manager.log", *self.root.glob("*/*.log")]:
            print(f"== {log.name}\n{log.read_text(errors='replace')[-3000:]}")
        shutil.rmtree(self.folder)
