"""Starting, finding and stopping the daemons of a state root."""
import fcntl
import os
import shutil
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness import (DAEMONS, DAEMON_PROCESSES, DAEMON_PROGRAMS, PROGRAMS, Kolu, alive, kill_and_wait, paths_under,
                     process_fields, stopped, until)
from idleness import until_none_wakes
from wire import Wire

ANOTHER_MACHINE = """
hostname another
echo 0123456789abcdef0123456789abcdef >id
test ! -e /etc/machine-id || mount --bind id /etc/machine-id
kolu ls
kolu create --toplevel --name same --no-shell -- cat >/dev/null
kolu stop --kill-terminals
"""


def daemons_of(kolu):
    return sorted(name for name in kolu.own_processes().values() if name in (*PROGRAMS, *DAEMON_PROCESSES))


@pytest.mark.core
def test_twenty_first_commands_start_one_set_of_daemons(kolu):
    racers = [kolu.start("create", "--toplevel", "--no-shell", "--", "cat") for _ in range(20)]
    made = [racer.communicate()[0].strip() for racer in racers]
    assert [racer.returncode for racer in racers] == [0] * 20
    assert sorted(made) == list(kolu.records())
    until(lambda: daemons_of(kolu) == list(DAEMON_PROCESSES), "those that lost the race to leave")
    assert [log.read_text() for log in kolu.machine.glob("*.log")] == [""] * 3


def test_two_state_roots_never_touch_each_other(kolu, tmp_path):
    other = Kolu(tmp_path / "second")
    other.env["XDG_RUNTIME_DIR"] = kolu.env["XDG_RUNTIME_DIR"]
    try:
        ours, theirs = kolu.shell("--name", "same"), other.shell("--name", "same")
        pids = kolu.pids()
        assert not set(pids.values()) & set(other.pids().values())
        assert (list(kolu.records()), list(other.records())) == ([ours], [theirs])
        kolu.refusal("kill", theirs)
        assert theirs[:8] in kolu("--state-root", other.root, "ls")
        other("upgrade", "--force")
    finally:
        other.close()
    assert kolu.pids() == pids
    assert kolu.evaluate(ours, "untouched") == "untouched"


def test_a_copy_of_a_state_root_does_not_lead_to_the_original_daemons(kolu, tmp_path):
    kolu.shell()
    shutil.copytree(kolu.root, tmp_path / "copy", symlinks=True)
    assert kolu.json("status", "--state-root", tmp_path / "copy")["padi"] is None


def test_a_deleted_socket_directory_comes_back_with_the_same_terminals(kolu):
    terminal = kolu.shell()
    before = kolu.status()
    for _ in range(2):
        with stopped(*kolu.pids().values()):  # or the daemons could bind again before the folder is gone
            shutil.rmtree(Path(before["padi"]["socket"]).parent)
        assert list(kolu.records()) == [terminal]
        assert kolu.status() == before
    assert kolu.evaluate(terminal, "back") == "back"


def test_sockets_move_when_their_directory_cannot_come_back(kolu):
    terminal = kolu.shell()
    pids = kolu.pids()
    with stopped(*pids.values()):
        shutil.rmtree(kolu.runtime)
    assert list(kolu.records()) == [terminal]
    assert kolu.pids() == pids
    assert kolu.evaluate(terminal, '"$(kolu ls | grep -c active)"') == "1"


def test_a_login_without_a_runtime_directory_finds_the_same_daemons(kolu):
    terminal = kolu.shell()
    del kolu.env["XDG_RUNTIME_DIR"]
    assert list(kolu.records()) == [terminal]


def test_a_root_with_a_long_odd_path_works(kolu):
    kolu.root = kolu.folder / ("it's a long path " * 10) / "é"
    kolu.env["KOLU_PADI_STATE_DIR"] = str(kolu.root)
    kolu.env["XDG_RUNTIME_DIR"] = str(kolu.home / ("r" * 100))
    Path(kolu.env["XDG_RUNTIME_DIR"]).mkdir()
    assert kolu.see(kolu.create("--", "echo", "hooked"), "^hooked")


def test_a_second_daemon_leaves_without_touching_the_first(kolu):
    terminal = kolu.shell()
    before = kolu.status()
    for program in DAEMON_PROGRAMS:
        second = subprocess.run([kolu.bin / program], env=kolu.env, capture_output=True, text=True)
        assert second.returncode == 1 and second.stderr
    assert kolu.status() == before
    assert kolu.evaluate(terminal, "first") == "first"


def test_status_starts_nothing(kolu):
    assert kolu.json("status") == {"stateRoot": str(kolu.root), "terminals": 0,
                                   "log": {"bytes": 0, "maxBytes": 2 << 30, "state": "on"},
                                   "keeper": None, "kaval": None, "padi": None}
    assert "not running" in kolu("status")
    assert not kolu.root.exists()
    kolu.shell()
    with kolu.without_padi():
        status = kolu.status()
    assert (status["padi"], status["terminals"]) == (None, 1)
    assert set(status["kaval"]) == set(status["keeper"]) == {"pid", "build", "startedAt", "socket"}


def test_endpoints_are_chosen_in_the_stated_order(kolu, tmp_path):
    terminal = kolu.shell()
    socket = kolu.status()["padi"]["socket"]
    assert terminal[:8] in kolu("--socket", socket, "ls", env={"KOLU_PADI_STATE_DIR": "/nowhere"})
    assert terminal[:8] in kolu("ls", env={"PADI_SOCKET": "/nowhere"})
    assert terminal[:8] in kolu("ls", env={"PADI_SOCKET": socket, "KOLU_PADI_STATE_DIR": ""})
    assert kolu.status("--socket", socket) == kolu.status()
    assert "no padi answers" in kolu.refusal("ls", "--socket", tmp_path / "absent")
    assert "too long" in kolu.refusal("ls", "--socket", "/" + "s" * 200)
    assert "not padi's" in kolu.refusal("ls", "--socket", kolu.status()["kaval"]["socket"])

    unset = {"KOLU_PADI_STATE_DIR": ""}
    assert kolu.json("status", env=unset)["stateRoot"] == f"{kolu.home}/.local/state/kolu"
    assert kolu.json("status", env={**unset, "XDG_STATE_HOME": "/s"})["stateRoot"] == "/s/kolu"


@pytest.mark.core
def test_stop_refuses_while_terminals_live_unless_told(kolu):
    pid = kolu.record(kolu.shell())["pid"]
    pids = kolu.pids()
    assert "--kill-terminals" in kolu.refusal("stop")
    assert kolu.pids() == pids
    kolu("stop", "--kill-terminals")
    assert [kolu.status()[daemon] for daemon in DAEMONS] == [None] * 3
    assert not alive(pid) and not list(kolu.runtime.iterdir())
    assert not kolu.records()


def test_stop_waits_for_a_keeper_that_is_coming_back(kolu):
    pids = kolu.pids()
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        padi.call("status")
        os.kill(pids["padi"], signal.SIGSTOP)
        padi.request("stop")
        kill_and_wait(pids["keeper"])
        os.kill(pids["padi"], signal.SIGCONT)
        assert padi.receive()[2] is None
    until(lambda: not daemons_of(kolu))


def test_daemons_leave_when_idle_but_not_while_a_terminal_lives(kolu):
    kolu.env["KOLU_IDLE_EXIT_MS"] = "300"
    terminal = kolu.program(["sh", "-c", "sleep 1; echo outlasted; read x"])
    pids = kolu.pids()
    kolu.see(terminal, "outlasted")
    assert kolu.pids() == pids
    kolu.type(terminal, "")
    until(lambda: not daemons_of(kolu))
    assert kolu.lines(terminal) == ["outlasted"]
    kolu.crash("padi")
    until(lambda: not daemons_of(kolu))


@pytest.mark.also_plain  # kaval trims only glibc's heap
def test_an_idle_system_stops_waking_up(kolu):
    kolu.evaluate(kolu.shell(), "used")
    until_none_wakes(kolu.pids().values())


@pytest.mark.core
def test_files_and_sockets_are_private(kolu):
    terminal = kolu.program(["true"], umask=0)
    kolu.ending(terminal)
    sockets = Path(kolu.status()["padi"]["socket"]).parent
    until((kolu.machine / "screens" / terminal).exists)
    for path in [sockets, kolu.root, *paths_under(kolu.root)]:
        with suppress(FileNotFoundError):  # a temporary file
            assert path.is_symlink() or not stat.S_IMODE(path.stat().st_mode) & 0o077, path


@pytest.mark.core
def test_only_the_worker_is_confined(kolu):
    shell = kolu.record(kolu.shell())["pid"]

    def confinement(pid):
        fields = dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").open() if ":\t" in line)
        return int(fields["Seccomp_filters"]), int(fields["NoNewPrivs"])
    pids, ours = kolu.pids(), confinement(os.getpid())
    assert confinement(pids["kaval"]) == (ours[0] + 1, 1)
    assert confinement(shell) == confinement(pids["keeper"]) == confinement(pids["padi"]) == ours
    assert int(process_fields(shell)[1]) == pids["keeper"]


def test_terminals_that_come_and_go_leak_no_descriptors(kolu):
    def held():
        return {d: (len(os.listdir(f"/proc/{pid}/fd")),
                    Path(f"/proc/{pid}/maps").read_text().count("kolu-screen")) for d, pid in pids.items()}
    kolu("ls")
    pids = kolu.pids()
    before = held()
    before["padi"] = (before["padi"][0] + 6, 0)  # its sensors open a few descriptors at their first use
    for _ in range(10):
        kolu("kill", kolu.program(["cat"]))
        kolu.ending(kolu.program(["true"]))
        kolu.refusal("create", "--toplevel", "--no-shell", "--", "/no/such/program")
    until(lambda: all(held()[d] <= before[d] and not held()[d][1] for d in pids), lambda: f"{held()} {before}")
    assert not Path(f"/proc/{pids['keeper']}/task/{pids['keeper']}/children").read_text().split()[1:]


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
