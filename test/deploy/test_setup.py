"""`kolu setup`, and what `kolu doctor` says of it, under a real user manager."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from account import UID
from harness import SOURCE, alive, kill_and_wait, until
from web import Web
from window import Window


def files(user):
    return {str(path.relative_to(user.home)): path.is_symlink() or path.read_bytes()
            for path in [user.home / ".bashrc", *user.units.rglob("*")] if not path.is_dir()}


def findings(user):
    return {finding["check"]: finding for finding in user.json("doctor", status=None)["findings"]}


def linger(user):
    user.path("/var/lib/systemd/linger/tester").touch()


def start_bus(user):
    """Start the user's session bus, which the user's manager then connects to."""
    if not shutil.which("dbus-daemon"):
        pytest.skip("dbus-daemon is not installed")
    user.path("/usr/lib/systemd/user/dbus.socket").write_text("[Socket]\nListenStream=%t/bus\n")
    user.path("/usr/lib/systemd/user/dbus.service").write_text(
        "[Service]\nExecStart=dbus-daemon --session --address=systemd: --nofork --nopidfile --systemd-activation\n")
    user.systemctl("daemon-reload")
    user.systemctl("start", "dbus.socket", "dbus.service")
    until(lambda: "org.freedesktop.systemd1" in user.command("busctl", "--user", "list", "--acquired"))


def test_setup_says_what_it_changes_and_undo_reverses_it(user):
    before = files(user)
    assert findings(user)["units"]["remedy"] == "kolu setup"
    said = user("setup", "--shell-init")
    after = files(user)
    assert all(f"{user.home}/{name}" in said for name in after if after[name] is not True)
    assert "loginctl enable-linger tester" in said
    assert findings(user)["linger"]["status"] == "problem"
    assert user.show("kolu.target", "UnitFileState") == "enabled" and user.is_managed()

    linger(user)
    terminal, pids = user.shell(), user.pids()
    assert user("setup", "--shell-init") == "nothing was changed\n"
    assert user.evaluate(terminal, '"$(kolu setup)"') == "nothing was changed"
    assert (files(user), user.pids()) == (after, pids)
    assert {findings(user)[check]["status"] for check in ("units", "linger", "shell", "builds")} == {"ok"}

    assert "carry on" in user("setup", "--undo")
    assert files(user) == before
    assert user.status()["keeper"] and user.show("kaval", "MainPID") == user.show("padi", "MainPID") == "0"
    assert user.evaluate(terminal, "kept") == "kept"
    assert user("setup", "--undo") == "nothing was changed\n"
    user("setup")
    assert user.is_managed() and user.evaluate(terminal, "again") == "again"


@pytest.mark.parametrize("route", ["bus", "kernel"])
def test_running_terminals_are_taken_over_and_outlive_their_login(user, route):
    # Delegate the control group, as the system's manager does for a user's manager.
    os.chown(user.group / "cgroup.procs", UID, UID)
    terminal = user.shell()
    apart = user.evaluate(terminal, '"$(setsid sleep 999 >/dev/null & echo $!)"')
    user.type(terminal, "sleep 999 & setsid -w sleep 999 &")
    jobs = user.evaluate(terminal, '"$(jobs -p | head -1) $$"').split()
    worker = user.pids()["kaval"]
    if route == "bus":
        start_bus(user)
        # Hide the control groups, so that kolu has to use the bus.
        user.script("kolu", f'exec nsenter -t {user.manager.pid} --mount --cgroup unshare --mount sh -c \''
                    f'mount -t tmpfs none /sys/fs/cgroup; exec setpriv --reuid {UID} --regid {UID} '
                    f'--clear-groups "$@"\' - "{user.programs}/kolu" "$@"')
    said = user("setup")
    user.use(user.programs)
    assert "in place of keeper" in said and "moved 1 running terminal " in said and "could not" not in said
    assert user.is_managed() and "logout" not in findings(user)

    user.log_out()
    assert all(alive(int(pid)) for pid in [*jobs, worker])
    assert not alive(int(apart))  # this process had detached from the terminal
    pids = user.pids()
    kill_and_wait(pids["kaval"], pids["keeper"])
    assert user.evaluate(terminal, "$$") == jobs[1]


def test_terminals_that_cannot_be_moved_are_named(user):
    named, plain = user.shell("--name", "stays-behind"), user.shell()
    said = user("setup")
    assert "stays-behind" in said and plain[:8] in said and "moved 1" not in said
    safe = user.shell()
    exposed = findings(user)["logout"]["message"]
    assert "stays-behind" in exposed and safe[:8] not in exposed
    assert user.evaluate(named, "alive") == "alive"
    user.log_out()
    assert user.evaluate(safe, "alive") == "alive"


def test_installed_units_are_used_and_not_copied(user):
    prefix = user.folder / "prefix"
    subprocess.run(["make", "-s", "-o", "all", "install-programs", "install-units",
                    f"PREFIX={prefix}", f"UNITDIR={user.path('/usr/lib/systemd/user')}"], cwd=SOURCE, check=True)
    user("setup", "--shell-init")
    user.use(prefix / "bin")
    assert "another folder" in findings(user)["shell"]["message"]
    assert "other programs" in findings(user)["units"]["message"]
    assert "removed" in user("setup")
    assert findings(user)["shell"]["status"] == "ok"
    assert str(user.programs) not in (user.home / ".bashrc").read_text()
    assert not [path for path in user.units.iterdir() if path.is_file()]
    user.systemctl("restart", "kaval", "padi")
    assert Path(f"/proc/{user.pids()['keeper']}/exe").readlink() == prefix / "libexec/kolu/kaval-keeper"

    # Without `kolu setup` the units are not used, because a logout would end what runs under them.
    user("setup", "--undo")
    user.shell()
    assert user.show("padi", "MainPID") == "0"


def test_undo_changes_nothing_where_that_could_end_a_terminal(user):
    user("setup")
    terminal, before = user.shell(), files(user)
    said = user.refusal("setup", "--undo", env={"XDG_RUNTIME_DIR": "/run/user/another"})
    assert "nothing was changed" in said and files(user) == before

    (user.units / "kaval.service").unlink()  # as removing a package does
    user.systemctl("daemon-reload")
    assert "nothing was changed" in user.refusal("setup", "--undo")
    user("setup")
    user("setup", "--undo")
    assert user.evaluate(terminal, "kept") == "kept"


def test_the_users_own_files_are_left_alone(user):
    user.override("padi.service", "Nice=1")
    (user.units / "kolu.target").write_text("[Unit]\nWants=padi.service\n[Install]\nWantedBy=default.target\n")
    dotfile = user.home / "dotfile"
    dotfile.write_bytes(b"# \xff\nPS1='ready$ '\n")
    dotfile.chmod(0o640)
    (user.home / ".bashrc").unlink()
    (user.home / ".bashrc").symlink_to(dotfile)
    user.give(user.home)
    before = files(user), dotfile.read_bytes(), dotfile.stat().st_mode
    assert "it is your own" in user("setup", "--shell-init")
    assert b"shell-init" in dotfile.read_bytes()
    user("setup", "--undo")
    assert (files(user), dotfile.read_bytes(), dotfile.stat().st_mode) == before


def test_padi_gets_the_state_root_and_the_path_of_the_login_that_ran_setup(user):
    user.env["XDG_STATE_HOME"] = f'{user.home}/50% "odd" \\ $state é'
    user.env["PATH"] = f"{user.home}/tools:{user.env['PATH']}"
    user("setup")
    user("stop")
    assert user.evaluate(user.shell(), "served") == "served" and user.is_managed()
    assert f"PATH={user.env['PATH']}\0".encode() in Path(f"/proc/{user.pids()['padi']}/environ").read_bytes()


@pytest.mark.parametrize("answer", ["y", ""])
def test_at_a_terminal_the_start_up_line_is_offered(user, answer):
    window = Window(user, "setup", size=(200, 40))
    window.see(r"now\? \[y/N\]")
    window.type(f"{answer}\r".encode())
    assert window.finish() == 0
    window.close()
    assert ("shell-init" in (user.home / ".bashrc").read_text()) == bool(answer)


def test_the_page_is_a_hardened_service_from_which_no_shell_descends(user):
    (user.home / ".config/kolu").mkdir(parents=True)
    (user.home / ".config/kolu/config.ini").write_text("[web]\nport = 0\n")
    user.give(user.home)
    user("setup", "--web")
    assert "nothing was changed" in user("setup", "--web", "--no-shell-init")
    terminal, web = user.shell(), Web(user, url=user("web", "url").strip())
    assert "NoNewPrivs:\t1" in Path(f"/proc/{user.show('kolu-web', 'MainPID')}/status").read_text()
    assert web.log_in().status == 200 and web.socket().call("terminals_get", id=terminal)["state"] == "active"

    user.systemctl("stop", "padi")
    assert web.socket().ending() == (1011, "padi is not running")
    user("setup", "--undo")
    assert user.show("kolu-web", "MainPID") == "0" and not list(user.units.rglob("kolu-web*"))
    assert user.evaluate(terminal, "kept") == "kept"
