"""kolu run: as if kolu were not there, until the window closes."""
import os
import re
import signal
import subprocess
import termios

import pytest

from harness import PROMPT, python, until
from test_attach import RECORDER, typed
from window import ANSWERS

COUNTED = ["sh", "-c", "echo run >>runs; echo started as $$; read x; exit 5"]
warm = pytest.mark.usefixtures("daemons")


@pytest.fixture
def daemons(kolu):
    """Start the daemons first, because `kolu run` gives up on them after four seconds."""
    kolu.pids()


def runs(kolu):
    return len((kolu.home / "runs").read_text().split())


def only_terminal(kolu):
    (terminal,) = until(kolu.records)
    return terminal


@pytest.mark.core
@warm
def test_the_window_gets_the_programs_own_bytes_and_its_status(kolu, window):
    text = "\x1b[38;2;1;2;3mcolour\x1b[m \x1b]8;;https://example.org\x1b\\link\x1b]8;;\x1b\\\x1b]0;title\x07\n" * 200
    (kolu.home / "text").write_text(text)
    viewer = window("run", "sh", "-c", "cat text; exit 42")
    assert viewer.finish() == 42
    assert text.replace("\n", "\r\n").encode() in viewer.output
    assert not re.search(rb"\x1b\[[\d;]*[HJ]|1049", viewer.output)
    assert viewer.is_as_found()
    assert window("run", "sh", "-c", "kill -TERM $$").finish() == 143


@warm
def test_every_key_goes_to_the_program(kolu, window):
    viewer = window("run", *RECORDER)
    viewer.see("on")
    keys = b"~.\r~.\x02d\x01d\x03\x1a\x1c\x1b[<0;3;4M\x1b[I\x1b[13;2u\x1bx" + "é".encode() + b"\xff."
    viewer.type(keys)
    assert typed(kolu, b"\xff.") == keys


@warm
def test_the_program_finds_the_callers_world(kolu, window):
    (kolu.home / "sub").mkdir()
    script = r"""
import termios
tty.setcbreak(0)
os.write(1, b"\x1b[6n")
print(os.read(0, 20)[2:].decode(), os.getcwd()[-3:], oct(os.umask(0)), *os.get_terminal_size())
print(*(os.environ.get(name) for name in ("MINE", "CLAUDE_CONFIG_DIR", "CLAUDECODE", "TMUX", "TERM_PROGRAM")))
print(termios.tcgetattr(0)[6][termios.VERASE])"""

    def erase_with_backspace():
        settings = termios.tcgetattr(0)
        settings[6][termios.VERASE] = b"\b"
        termios.tcsetattr(0, termios.TCSANOW, settings)
    viewer = window("run", *python(script), size=(100, 30), cwd=kolu.home / "sub", umask=0o027,
                    answers={**ANSWERS, b"\x1b[6n": b"\x1b[12;1R"}, preexec_fn=erase_with_backspace,
                    env={"MINE": "1", "CLAUDE_CONFIG_DIR": "d", "CLAUDECODE": "1", "TMUX": "t"})
    assert viewer.finish() == 0
    row, *rest = viewer.screen()[0].split()
    assert row in ("12;1R", "1;1R")  # the latter if this machine was too busy to answer in time
    assert [rest, *viewer.screen()[1:]] == [["sub", "0o27", "100", "30"], "1 d None None kolu", r"b'\x08'"]


@pytest.mark.core
@warm
def test_vim_comes_back_after_a_closed_window_an_upgrade_and_killed_daemons(kolu, window):
    command = ("run", "vim", "-u", "NONE", "-N", "notes")
    first = window(*command)
    first.see(r'"notes"')
    first.type(b"iunsaved words")
    first.see("unsaved words")
    screen, terminal = first.screen(), only_terminal(kolu)
    pid = kolu.record(terminal)["pid"]
    first.close()

    kolu.bin = kolu.other_build()
    kolu("upgrade")
    for daemon in ("kaval", "keeper", "padi", "kaval"):
        kolu.crash(daemon)
    kolu.pids()

    second = window(*command)
    until(lambda: second.screen() == screen and second.state()["modes"]["alternate"])
    assert kolu.record(terminal)["pid"] == pid
    second.type(b" and more\x1b:wq\r")
    assert second.finish() == 0 and second.is_as_found()
    assert (kolu.home / "notes").read_text() == "unsaved words and more\n"


@warm
def test_only_the_same_detached_command_in_the_same_place_is_brought_back(kolu, window):
    def started(*args, **options):
        viewer = window("run", *args, **options)
        return viewer, viewer.see(r"started as (\d+)").group(1)
    first, pid = started(*COUNTED)
    assert started(*COUNTED)[1] != pid
    first.close()
    (kolu.home / "sub").mkdir()
    assert pid not in (started(*COUNTED, cwd=kolu.home / "sub")[1], started(*COUNTED, "x")[1],
                       started("--new", *COUNTED)[1])
    assert started("--", *COUNTED)[1] == pid

    named, pid = started("--name", "job", *COUNTED)
    second, same = started("--name", "job", "ignored")
    assert same == pid
    second.type(b"\r")
    assert (named.finish(), second.finish()) == (5, 5)
    assert started("--name", "job", *COUNTED)[1] != pid


def test_simultaneous_runs_each_get_a_program_of_their_own(kolu, window):
    viewers = [window("run", *COUNTED) for _ in range(5)]
    assert len({viewer.see(r"started as (\d+)").group(1) for viewer in viewers}) == 5 == runs(kolu)


@warm
def test_the_default_is_the_users_shell(kolu, window):
    viewer = window("run")
    viewer.see(re.escape(PROMPT))
    viewer.type(b"kolu run sh -c 'echo inside $KAVAL_TERMINAL_ID'; exit 3\r")
    assert viewer.finish() == 3
    assert f"inside {only_terminal(kolu)}" in viewer.screen()


@warm
def test_a_death_on_the_alternate_screen_is_held_until_a_key(kolu, window):
    viewer = window("run", "sh", "-c", r"printf '\033[?1049h\033[?1004hpanic: oops'; kill -ABRT $$")
    viewer.see("signal 6: press a key")
    viewer.type(b"\x1b[I")
    kolu.ending(only_terminal(kolu))
    assert viewer.screen()[0] == "panic: oops" and viewer.process.poll() is None
    viewer.type(b"x")
    assert viewer.finish() == 134 and viewer.is_as_found()


@warm
def test_a_death_while_detached_is_shown_once_even_after_the_daemons_left(kolu, window):
    first = window("run", *COUNTED)
    line = first.see(r"started as \d+").group()
    first.close()
    terminal = only_terminal(kolu)
    kolu.type(terminal, "")
    kolu.ending(terminal)
    until(lambda: (kolu.machine / "screens" / terminal).exists())
    kolu("stop")
    kolu.pids()

    for closes in (True, False):
        later = window("run", *COUNTED)
        later.see("status 5: press a key")
        assert later.screen()[0] == line and runs(kolu) == 1
        later.close() if closes else later.type(b" ")
    assert later.finish() == 5 and later.is_as_found()
    assert window("run", *COUNTED).see(r"started as \d+").group() != line


def test_it_stays_out_of_the_way_silently(kolu, window):
    command = ("run", "sh", "-c", "echo $$; exit 7")
    child = kolu.start(*command)
    assert child.communicate() == (f"{child.pid}\n", "") and child.returncode == 7
    for options in ({"env": {"KOLU_DISABLE": "1"}}, {"env": {"KAVAL_TERMINAL_ID": "x"}},
                    {"stderr": subprocess.DEVNULL}):
        viewer = window(*command, **options)
        assert viewer.finish() == 7 and viewer.output == b"%d\r\n" % viewer.process.pid
    assert not kolu.root.exists()


@warm
def test_a_missing_program_fails_as_in_a_shell(kolu, window):
    viewer = window("run", "no-such-program")
    assert viewer.finish() == 127
    assert viewer.screen() == ["kolu: cannot run no-such-program: No such file or directory"]
    assert not kolu.records()


def break_the_state_root(kolu):
    return {"KOLU_PADI_STATE_DIR": "/proc/no/such/place"}


def remove(program):
    def damage(kolu):
        kolu.bin = kolu.other_build()
        (kolu.bin / program).unlink()
    return pytest.param(damage, id=f"no {program}")


def freeze(daemon):
    def damage(kolu):
        kolu("ls")
        os.kill(kolu.pids()[daemon], signal.SIGSTOP)
    return pytest.param(damage, id=f"frozen {daemon}")


def ruin_the_database(kolu):
    kolu("ls")
    kolu("stop")
    (kolu.machine / "padi.db").write_text("ruined")


@pytest.mark.parametrize("damage", [break_the_state_root, ruin_the_database,
                                    *map(remove, ("padi", "kaval", "kaval-keeper")),
                                    *map(freeze, ("padi", "kaval", "keeper"))])
def test_whatever_is_wrong_with_kolu_the_program_starts_exactly_once(kolu, window, damage):
    viewer = window("run", *COUNTED, size=(400, 24), env=damage(kolu))
    assert viewer.see(r"started as (\d+)").group(1) == str(viewer.process.pid)
    complaint, _ = viewer.screen()
    assert complaint.startswith("kolu: running sh without kolu: ")
    assert termios.tcgetattr(viewer.slave) == viewer.termios_at_start
    viewer.type(b"\r")
    assert viewer.finish() == 5

    # The request may still be queued somewhere.
    for pid in kolu.own_processes():
        os.kill(pid, signal.SIGCONT)
    kolu.run("wait", kolu.run("create", "--toplevel", "--no-shell", "true", status=None).stdout.strip() or "x",
             "--until", "exit", status=None)
    until(lambda: kolu.status()["terminals"] == 0)
    assert runs(kolu) == 1


@warm
def test_each_of_many_quick_runs_starts_its_program(kolu, window):
    for _ in range(40):
        pair = [window("run", "sh", "-c", "echo run >>runs; sleep 0.01") for _ in range(2)]
        assert [each.finish() for each in pair] == [0, 0]
        for each in pair:
            each.close()
    assert runs(kolu) == 80


@warm
def test_the_interrupt_key_ends_a_loop_around_it(kolu, window):
    outer = window("run")
    outer.see(re.escape(PROMPT))
    outer.type(b"for i in 1 2; do KAVAL_TERMINAL_ID= kolu run sh -c 'echo in $0; exec cat' $i; done\r")
    outer.see("^in 1")
    outer.type(b"\x03")
    outer.see(r"\^C\nready")


def test_a_descriptor_that_only_the_caller_has_makes_it_run_plainly(kolu, window):
    reader, writer = os.pipe()
    os.write(writer, b"substituted\n")
    os.close(writer)
    viewer = window("run", "cat", f"/dev/fd/{reader}", pass_fds=[reader])
    os.close(reader)
    assert viewer.finish() == 0 and viewer.screen()[1] == "substituted"


@warm
def test_the_rows_above_where_it_started_are_not_its_history(kolu, window):
    viewer = window("run", "sh", "-c", "echo first; read x; seq 40; read x",
                    answers={**ANSWERS, b"\x1b[6n": b"\x1b[20;1R"})
    viewer.see("first")
    terminal = only_terminal(kolu)
    assert kolu.lines(terminal) == ["first"]
    viewer.type(b"\r")
    viewer.see("40")
    again = window("attach", terminal)
    again.see("40")
    assert again.state()["history"][0] == "first"


def test_a_parked_terminal_does_not_keep_its_name_from_a_run(kolu, window):
    parked = kolu.shell("--name", "work")
    kolu.cut_power()
    until(lambda: kolu.record(parked)["state"] == "parked")
    pid = window("run", "--name", "work", *COUNTED).see(r"started as (\d+)").group(1)
    assert [str(record["pid"]) for record in kolu.records().values() if "name" in record] == [pid]


@warm
def test_a_program_that_suspends_itself_is_not_left_waiting(kolu, window):
    viewer = window("run", *python("""
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
tty.setraw(0)
print("on", flush=True)
os.read(0, 1)
os.kill(0, signal.SIGTSTP)
signal.sigwait([signal.SIGCONT])"""))
    viewer.see("on")
    viewer.type(b"\x1a")
    assert viewer.finish() == 0
