"""kolu run under the user's own shell: Ctrl+Z, fg and bg, and a window that no longer answers."""
import re

import pytest

from harness import PROMPT, UNREACHED_MS, is_stopped, python, stopped, until
from wire import Wire

pytestmark = pytest.mark.usefixtures("daemons")
COUNTED = "sh -c 'echo started as $$; read x; exit 5'"


@pytest.fixture
def daemons(kolu):
    kolu.env["KOLU_TEST_TAKEOVER_MS"] = "1000"
    kolu.pids()


@pytest.fixture
def shell(xterm):
    window = xterm(shell=True)
    window.see(re.escape(PROMPT))
    return window


def only_record(kolu):
    (record,) = until(kolu.records).values()
    return record


def suspend(shell, keys=b"\x1a"):
    before = "\n".join(shell.lines()).count("Stopped")
    shell.type(keys)
    until(lambda: "\n".join(shell.lines()).count("Stopped") > before and shell.screen()[-1] == PROMPT, shell.screen)


def test_the_window_shows_just_what_it_would_without_kolu(kolu, xterm):
    def transcript(disabled):
        shell = xterm(shell=True, env={"KOLU_DISABLE": disabled})
        shell.see(re.escape(PROMPT))
        shell.type(b"kolu run sh -c 'echo on; exec cat'\r")
        shell.see("^on")
        for word in ("one", "two"):
            suspend(shell)
            shell.type(b"echo $?; fg\r")
            shell.see(r"^kolu run.*\Z")
            until(lambda: disabled or only_record(kolu)["viewers"])
            shell.type(f"{word}\r".encode())
            shell.see(f"^{word}\n{word}$")
        shell.type(b"\x04")
        until(lambda: shell.screen()[-1] == PROMPT)
        return shell.lines()
    assert transcript("") == transcript("1")


@pytest.mark.parametrize("keys", [b"\x1a", b":suspend\r"])
def test_vim_returns_to_the_shell_and_comes_back_whole(kolu, shell, keys):
    modes = shell.state()["modes"]
    shell.type(b"echo my own line; kolu run vim -u NONE -N notes\r")
    shell.see('"notes"')
    shell.type(b"iunsaved words\x1b0")
    until(lambda: shell.screen()[0] == "unsaved words" and shell.state()["cursor"] == [0, 0])
    suspend(shell, keys)
    assert shell.state()["modes"] == modes and "my own line" in shell.screen()
    assert is_stopped(only_record(kolu)["pid"]) and only_record(kolu)["viewers"] == 0
    kolu.crash("kaval")
    shell.type(b"fg\r")
    until(lambda: shell.screen()[0] == "unsaved words")
    shell.type(b":wq\r")
    until(lambda: shell.screen()[-1] == PROMPT)
    assert (kolu.home / "notes").read_text() == "unsaved words\n" and "my own line" in shell.screen()


# At a plain key it stops itself with no warning, in the modes of its argument, and then asks where the cursor is.
# The key shows that its window is attached: one that attached after the stop would continue it.
STOPS = r"""
import signal
tty.setcbreak(0)
os.write(1, b"on\n" + bytes.fromhex(sys.argv[2]))
os.read(0, 1)
os.kill(os.getpid(), getattr(signal, sys.argv[1]))
os.write(1, b"\x1b[6n")
print("row", os.read(0, 20)[2:].decode().split(";")[0], flush=True)
os.read(0, 1)
"""


@pytest.mark.parametrize("name, modes", [("SIGTSTP", b""), ("SIGSTOP", b"\x1b[?1000h")])
def test_a_program_that_suspends_itself_finds_its_modes_and_its_true_row(kolu, shell, name, modes):
    (kolu.home / "stops.py").write_text("import os, sys, tty" + STOPS)
    shell.type(f"kolu run {python('')[0]} stops.py {name} '{modes.hex()}'\r".encode())
    shell.see("^on$")
    suspend(shell, b"x")
    assert "on" in shell.screen() and 1000 not in shell.state()["modes"]["private"]
    shell.type(b"seq 3; fg\r")
    row = int(shell.see(r"^row (\d+)").group(1))
    assert shell.screen()[row - 1] == f"row {row}"
    assert (1000 in shell.state()["modes"]["private"]) == bool(modes)


def test_it_works_after_the_keeper_was_killed(kolu, shell):
    shell.type(f"kolu run {COUNTED}\r".encode())
    shell.see("^started")
    kolu.crash("keeper")
    kolu.pids()
    suspend(shell)


def test_after_bg_the_program_runs_on_and_fg_shows_what_it_wrote(kolu, shell):
    shell.type(b"kolu run sh -c 'echo on; until test -e go; do sleep 0.02; done; echo meanwhile; touch done; read x'\r")
    shell.see("^on")
    suspend(shell)
    shell.type(b"touch go; bg\r")
    until((kolu.home / "done").exists)
    shell.type(b"wait; fg\r")
    shell.see("^meanwhile")


def test_a_suspended_program_outlives_its_window_and_nothing_is_left_when_it_ends(kolu, shell, xterm):
    shell.type(f"kolu run {COUNTED}\r".encode())
    started = shell.see(r"^started as \d+").group()
    suspend(shell)
    shell.close()
    until(lambda: not is_stopped(only_record(kolu)["pid"]))
    again = xterm(shell=True)
    again.type(f"kolu run {COUNTED}; echo status $?\r".encode())
    again.see(started)
    again.type(b"\r")
    again.see("^status 5")
    until(lambda: "job-control" not in kolu.own_processes().values())


@pytest.mark.parametrize("way", ["attach", "send"])
def test_with_no_shell_to_return_to_the_key_leaves_it_running(kolu, xterm, way):
    first = xterm("run", "sh", "-c", "trap 'echo continued' CONT; echo on; while :; do read x; done")
    first.see("^on")
    first.close()
    terminal = only_record(kolu)["id"]
    until(lambda: only_record(kolu)["viewers"] == 0)
    if way == "send":
        kolu("send", terminal, "--key", "Ctrl-Z")
    else:
        xterm("attach", terminal).type(b"\x1a")
    kolu.see(terminal, "continued")


@pytest.mark.parametrize("what", ["window", "process"])
def test_the_same_command_takes_over_from_a_window_that_no_longer_answers(kolu, shell, xterm, what):
    shell.type(f"kolu run {COUNTED}; echo status $?\r".encode())
    started = shell.see(r"^started as \d+").group()
    (viewer,) = [pid for pid, name in kolu.own_processes().items() if name == "kolu"]
    watcher = xterm("attach", "--read-only", only_record(kolu)["id"])
    watcher.see(started)
    shell.reading.clear()  # as behind an ssh whose laptop sleeps
    with stopped(*[shell.process.pid, viewer] * (what == "process")):
        second = xterm(shell=True)
        second.type(f"kolu run {COUNTED}\r".encode())
        second.see(started)
    shell.reading.set()
    if what == "window":
        shell.see(r"another window has taken it over\]\nstatus 0\nready\$\Z")
    assert len(kolu.records()) == 1 and watcher.process.poll() is None


def test_a_terminal_that_ends_while_its_window_is_asked_is_not_taken_over(kolu, xterm):
    kolu.env["KOLU_TEST_TAKEOVER_MS"] = UNREACHED_MS
    kolu("stop")
    kolu.pids()
    first = xterm("run", "sh", "-c", "echo started; read x")
    first.see("started")
    terminal = only_record(kolu)["id"]
    with stopped(first.process.pid), Wire(kolu.status()["kaval"]["socket"]) as kaval:
        kaval.request("view_evict", id=terminal)
        kaval.call("status")  # so the windows have been asked
        kolu("send", terminal, "--key", "Enter")
        assert kaval.receive()[2]["kind"] == "not-active"
    assert first.finish() == 0


def test_beside_a_window_that_answers_it_says_so_and_starts_another(kolu, xterm):
    kolu.env["KOLU_TEST_TAKEOVER_MS"] = UNREACHED_MS
    kolu("stop")
    kolu.pids()
    command = ("run", "sh", "-c", "echo started as $$; read x")
    first = xterm(*command)
    started = first.see(r"started as \d+").group()
    terminal = only_record(kolu)["id"]
    second = xterm(*command, size=(120, 24))
    assert second.see(r"started as \d+").group() != started
    assert second.screen()[0] == (f"kolu: sh is already running here, as {terminal[:8]} in another window; "
                                  "this is a new one")
    assert first.screen() == [started] and first.process.poll() is None
    third = xterm("run", "--new", *command[1:])
    assert third.see("started") and len(third.screen()) == 1


def test_a_window_with_a_control_key_keeps_its_terminal_in_the_view_and_gives_it_up_when_suspended(kolu, shell, xterm):
    kolu.configure("[run]\nkey = C-a\n")
    shell.type(f"kolu run {COUNTED}\r".encode())
    started = shell.see(r"started as \d+")[0]
    shell.type(b"\x01s")
    shell.see("1 terminal")
    second = xterm(shell=True)
    second.type(f"kolu run {COUNTED}\r".encode())
    second.see(r"already running here[\s\S]*started as \d+")
    shell.type(b"q")
    shell.see(started)
    suspend(shell)
    third = xterm(shell=True)
    third.type(f"kolu run {COUNTED}\r".encode())
    third.see(started)
