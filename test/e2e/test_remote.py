"""--host: the same verbs on another machine, through a real sshd."""
import json
import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness import PATIENCE_S, PROMPT, UNDER_TSAN, alive, stopped, until
from logs import numbers
from mcp_client import repository
from remote import box  # noqa: F401
from traces import traces


def environment(kolu, *args, **options):
    terminal = kolu.program(["sh", "-c", "env >env"], *args, **options)
    kolu.ending(terminal)
    return dict(line.split("=", 1) for line in (kolu.remote.home / "env").read_text().splitlines() if "=" in line)


def command_lines(kolu):
    lines = []
    for pid in kolu.own_processes():
        with suppress(OSError):
            lines.append(Path(f"/proc/{pid}/cmdline").read_bytes())
    return lines


@pytest.mark.core
def test_verbs_act_on_the_host_over_one_connection(kolu):
    terminal = kolu.shell("--name", "there")
    assert kolu.evaluate("there", "$PWD") == str(kolu.remote.home)
    assert list(kolu.remote.records()) == [terminal]
    assert kolu.status() == kolu.remote.status()
    assert "running" in kolu.refusal("stop")
    assert kolu.json("doctor", status=None)
    kolu("stop", "--kill-terminals")
    assert kolu.remote.status()["padi"] is None
    assert len(kolu.sshd.connections) == 1


def test_a_terminal_has_the_environment_of_a_login_there(kolu):
    (kolu.remote.home / ".profile").write_text("echo welcome; PATH=$HOME/tools:$PATH; umask 027\n")
    env = environment(kolu, "--env", "ASKED", env={
        "SECRET": "laptop", "DISPLAY": ":7", "TMPDIR": "/laptop", "LC_TIME": "POSIX", "ASKED": "it's $(this)"})
    assert env["HOME"] == str(kolu.remote.home)
    assert env["PATH"].split(":")[:2] == [f"{kolu.remote.machine}/bin", f"{kolu.remote.home}/tools"]
    assert (env["LC_TIME"], env["ASKED"]) == ("POSIX", "it's $(this)")
    assert not {"SECRET", "DISPLAY", "TMPDIR", "KOLU_SSH", "KOLU_RELAY"} & set(env)
    assert not [name for name, text in env.items() if name.startswith("LD_") or "bundles" in text]
    assert (kolu.remote.home / "env").stat().st_mode & 0o777 == 0o640

    terminal = kolu.shell()
    assert kolu.evaluate(terminal, "$(kolu ls | grep -c active)") == "1"
    assert Path(kolu.evaluate(terminal, "$(command -v kolu)")).resolve().is_relative_to(kolu.bundles)


def test_a_value_of_env_is_in_no_command_line_here_or_there(kolu):
    value = f"value-for-{kolu.runtime.name}"
    kolu("ls")
    with stopped(kolu.remote.pids()["padi"]):
        creating = kolu.start("create", "--toplevel", "--env", "KEY", env={"KEY": value})
        until(lambda: any(b"relay" in line for line in command_lines(kolu.remote)), "the relay")
        assert not [line for line in command_lines(kolu) + command_lines(kolu.remote) if value.encode() in line]
    terminal = creating.communicate()[0].strip()
    assert list(traces(kolu.remote, value)) == [f"env/{terminal}"]
    assert value not in str(kolu.records()) + str(command_lines(kolu) + command_lines(kolu.remote))


def test_nothing_of_ours_crosses_by_run_or_by_a_tool(kolu, window):
    ours = {"SECRET": "laptop", "KAVAL_TERMINAL_ID": "0" * 36}
    shown = window("--host", "box", "run", "sh", "-c", 'echo "[$SECRET] in $PWD as $TERM_PROGRAM"; exit 7', env=ours)
    assert shown.finish() == 7
    assert f"[] in {kolu.remote.home} as kolu".encode() in shown.output

    made = kolu("surface", "lifecycle_create", "--placement", '{"kind":"toplevel"}', env={"TMPDIR": "/laptop"})
    terminal = json.loads(made)["id"]
    kolu.see(terminal, re.escape(PROMPT))
    assert kolu.evaluate(terminal, "$HOME:$TMPDIR") == f"{kolu.remote.home}:"


def test_directories_are_the_hosts(kolu):
    (kolu.remote.home / "it's $here").mkdir()
    for given in ("it's $here", "~/it's $here", kolu.remote.home / "it's $here"):
        assert kolu.record(kolu.create("--cwd", given))["cwd"] == str(kolu.remote.home / "it's $here")
    (kolu.home / "ours").mkdir()
    refusal = kolu.refusal("create", "--toplevel", "--cwd", "ours")
    assert re.search("box: cannot use the directory .*ours: No such", refusal)
    assert "--repo" in kolu.refusal("create", "--toplevel", "--worktree", "w")
    repository(kolu.remote).rename(kolu.remote.home / "repo")
    kolu.create("--worktree", "w", "--repo", "repo")
    assert [worktree["name"] for worktree in kolu.json("worktree", "ls", "--repo", "repo")] == ["w"]


def test_run_without_a_terminal_runs_there_with_our_streams(kolu):
    data = "".join(map(chr, range(1, 128))).replace("\r", "") * 5000
    result = kolu.run("run", "sh", "-c", "cat; pwd >&2; exit 9", input=data, status=9)
    assert (result.stdout, result.stderr) == (data, f"{kolu.remote.home}\n")


@pytest.mark.skipif(UNDER_TSAN, reason="the sanitizer turns vfork into fork, which hides why exec failed")
def test_run_names_a_program_that_the_host_lacks(kolu):
    assert "cannot run nonesuch" in kolu.run("run", "nonesuch", status=127).stderr


def test_run_returns_to_its_shell_and_never_runs_here(kolu, window):
    first = window("--host", "box", "run")
    first.see(re.escape(PROMPT))
    first.type(b"kept=yes; echo set$kept\r")
    first.see("^setyes")
    first.close()
    until(lambda: [r["viewers"] for r in kolu.records().values()] == [0])
    again = window("--host", "box", "run")
    again.see("^setyes")

    kolu.sshd.configure("down", "ProxyCommand false")
    failed = window("--host", "down", "run", "touch", kolu.home / "ran")
    assert failed.finish() == 1
    assert not (kolu.home / "ran").exists()


def test_more_calls_at_once_than_a_connection_takes(kolu):
    terminal = kolu.shell()
    waits = [kolu.start("wait", terminal, "--until", "match:^go", "--since", 0) for _ in range(13)]
    until(lambda: len(kolu.sshd.connections) > 1, "sshd's limit of ten sessions")
    kolu.type(terminal, "echo; echo go")
    assert [wait.wait(PATIENCE_S) for wait in waits] == [0] * 13


def test_the_users_own_settings_hold(kolu):
    own = kolu.runtime / "own"
    kolu.sshd.configure("box", "ControlMaster auto", f"ControlPath {own}", "ControlPersist 60", "RequestTTY force",
                        "RemoteCommand exec false", "PermitLocalCommand yes", "LocalCommand echo noise")
    assert kolu("ls") == kolu("ls") == "no terminals.\n"
    assert own.is_socket() and len(kolu.sshd.connections) == 1
    assert not [entry for entry in (kolu.runtime / "kolu-ssh").iterdir() if entry.is_socket()]


def test_kolu_ssh_is_a_shell_command(kolu):
    kolu("ls", env={"KOLU_SSH": f"touch \"$HOME/used\" && {kolu.sshd.command} -o 'ServerAliveInterval 9'"})
    assert (kolu.home / "used").exists()


def test_a_forwarded_agent_follows_the_newest_connection(kolu, window):
    socket = kolu.runtime / "agent"
    agent = subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL)
    try:
        until(socket.exists)
        kolu.env["SSH_AUTH_SOCK"] = str(socket)
        kolu.sshd.configure("*", "ForwardAgent yes")
        terminal = kolu.shell()
        kolu.sshd.hang_up()
        window("--host", "box", "attach", terminal).see(re.escape(PROMPT))
        assert kolu.evaluate(terminal, '"$(ssh-add -l 2>&1)"') == "The agent has no identities."
        link = kolu.evaluate(terminal, "$SSH_AUTH_SOCK")
        typists = os.readlink(link)
        window("--host", "other-alias", "attach", "--read-only", terminal).see(re.escape(PROMPT))
        assert os.readlink(link) == typists
    finally:
        agent.kill()
        agent.wait()


@pytest.mark.parametrize("shell, rc, greeting", [
    ("bash", ".bashrc", "seq 30000; printf 'no newline \\033[2J'; echo trouble >&2"),
    ("zsh", ".zshenv", "echo hello"),
    ("fish", ".config/fish/config.fish", "echo hello"),
    ("tcsh", ".cshrc", "echo hello")])
def test_any_login_shell_with_chatter_and_no_path(kolu, shell, rc, greeting):
    (kolu.remote.home / rc).parent.mkdir(parents=True, exist_ok=True)
    (kolu.remote.home / rc).write_text(greeting.replace("seq", shutil.which("seq")) + "\n")
    kolu.sshd.log_in_with({**kolu.remote.env, "SHELL": shutil.which(shell), "PATH": "/nowhere"})
    terminal = kolu.program(["/bin/sh", "-c", 'echo "it\'s $SHELL!"'])
    assert kolu.see(terminal, "it's .*!") == f"it's {shutil.which(shell)}!"
    assert kolu.run("status").stderr == ""


def test_old_daemons_are_adopted_until_an_upgrade_which_prunes(kolu):
    new = kolu.bin
    kolu.bin = kolu.other_build("old")
    terminal = kolu.shell()
    shell, before, (old,) = kolu.record(terminal)["pid"], kolu.pids(), kolu.bundle_names()
    for name in ("shared", "unused"):
        shutil.copytree(kolu.bundles / old, kolu.bundles / name, copy_function=os.link)
    (kolu.bundles / "shared/users/another-host").touch()
    for name in (".incoming-1-0", ".incoming-2-0"):
        (kolu.bundles / name).mkdir()
    os.utime(kolu.bundles / ".incoming-1-0", (0, 0))

    kolu.bin = new
    assert kolu.evaluate(terminal, "$$") == str(shell)
    assert kolu.pids() == before
    (ours,) = set(kolu.bundle_names()) - {old, "shared", "unused", ".incoming-1-0", ".incoming-2-0"}

    pinning = subprocess.Popen([kolu.bundles / old / "bin/kolu", "wait", terminal, "--until", "exit"],
                               env=kolu.remote.env)
    try:
        assert kolu.json("upgrade") == {"replaced": ["kaval", "keeper", "padi"]}
        assert set(kolu.bundle_names()) == {old, ours, "shared", ".incoming-2-0"}
    finally:
        pinning.kill()
        pinning.wait()
    kolu("upgrade")
    assert set(kolu.bundle_names()) == {ours, "shared", ".incoming-2-0"}
    assert {Path(os.readlink(f"/proc/{pid}/exe")).parent for pid in kolu.pids().values()} == {
        kolu.bundles / ours / "bin"}
    assert alive(shell) and kolu.evaluate(terminal, "$(kolu --version)") != ""
    for daemon in ("kaval", "keeper", "padi"):
        kolu.crash(daemon)
        assert kolu.evaluate(terminal, "$$") == str(shell)


def test_long_output_crosses_whole(kolu):
    terminal = kolu.shell()
    assert kolu("exec", terminal, "--", "seq", 500_000) == numbers(500_000)
    assert numbers(499_000) in kolu("history", terminal) and numbers(500_000) in kolu("log", terminal, "--plain")
