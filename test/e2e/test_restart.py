"""`create --restart` runs its command again at each wake."""
import os
import signal

import pytest

from harness import until
from standins import Standins
from test_restore import reach, stored

SERVER = ["sh", "-c", 'trap "exit 0" TERM; echo "$$ $PWD $PORT $1" >>~/starts; cd /; sleep 1000 & wait', "sh", "a $b"]


def starts(kolu, count):
    """Wait for that many starts of the server. Returns the pid, directory, port and argument of each."""
    file = kolu.home / "starts"
    until(lambda: file.exists() and file.read_text().count("\n") >= count, f"start {count}")
    return [line.split(" ", 3) for line in file.read_text().splitlines()]


def serve(kolu, *flags):
    (kolu.home / "site").mkdir()
    terminal = kolu.create("--restart", "--cwd", kolu.home / "site", "--env", "PORT=80", *flags, "--", *SERVER)
    starts(kolu, 1)
    return terminal


@pytest.mark.core
@pytest.mark.parametrize("flags", [[], ["--no-shell"]])
def test_the_command_runs_again_at_each_wake_and_after_a_power_cut(kolu, flags):
    terminal = serve(kolu, *flags)
    assert kolu.json("sleep", terminal)["restoreTarget"]["kind"] == "restart"
    root = kolu.json("wake", terminal)["pid"]
    assert (int(starts(kolu, 2)[1][0]) == root) == bool(flags)
    assert kolu.json("wake", terminal)["pid"] == root

    kolu.cut_power()
    assert kolu("restore") == f"{terminal}\n"
    assert [start[1:] for start in starts(kolu, 3)] == [[str(kolu.home / "site"), "80", "a $b"]] * 3
    assert "a wake runs: sh -c" in kolu("explain", terminal)


def test_it_runs_again_although_it_had_been_stopped(kolu):
    terminal = serve(kolu)
    kolu("send", terminal, "--key", "C-c")
    until(lambda: kolu.foreground(terminal) == "bash")
    kolu("sleep", terminal)
    kolu("wake", terminal)
    assert len(starts(kolu, 2)) == 2


def test_a_server_that_a_shutdown_ends_cleanly_is_restored(kolu):
    terminal = serve(kolu, "--no-shell")
    os.killpg(kolu.record(terminal)["pid"], signal.SIGTERM)
    reach(kolu, terminal, "parked")
    kolu("restore")
    assert len(starts(kolu, 2)) == 2


def test_it_runs_in_no_other_directory(kolu):
    terminal = serve(kolu, "--no-shell")
    kolu("stop", "--park")
    (kolu.home / "site").rmdir()
    assert "stays as it was" in kolu.run("restore", status=1).stderr
    assert "was not run" in kolu.json("wake", terminal)["notice"]
    assert kolu.evaluate(terminal, "$PWD") == str(kolu.home) and len(starts(kolu, 1)) == 1
    (kolu.home / "site").mkdir()
    kolu("sleep", terminal)
    root = kolu.json("wake", terminal)["pid"]
    assert starts(kolu, 2)[1][:2] == [str(root), str(kolu.home / "site")]


def test_an_agent_returns_to_its_conversation_instead(kolu):
    agents = Standins(kolu)
    terminal = kolu.create("--restart", "--", "claude")
    agents.reach(terminal, "waiting")
    agents.submit(terminal, "hello")
    session = until(lambda: stored(kolu, terminal, "agent_session"))
    kolu("sleep", terminal)
    kolu("wake", terminal)
    agents.reach(terminal, "waiting", sessionId=session)


def test_it_needs_a_command(kolu):
    assert "needs a command" in kolu.refusal("create", "--toplevel", "--restart")
    refused = kolu.run("surface", "lifecycle_create", "--placement", '{"kind":"toplevel"}', "--restart", status=None)
    assert refused.returncode and "needs a command" in refused.stdout + refused.stderr and not kolu.records()
