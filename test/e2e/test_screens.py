"""snapshot, history and resize."""
import os
import re
import subprocess

import pytest

from harness import python, until

ESCAPES = re.compile("\x1b\\[[0-9;:]*m")


def showing(kolu, text, *args):
    """A terminal that has printed text, and stays."""
    (kolu.home / "text").write_text(text)
    terminal = kolu.program(["sh", "-c", r"cat text; printf '\033]2;shown\007'; exec cat"], *args)
    kolu.see(terminal, "2;shown")
    return terminal


@pytest.mark.core
def test_a_snapshot_is_history_and_screen(kolu):
    terminal = showing(kolu, "one\ntwo  \n\x1b[31m三\x1b[m 👩‍💻\n" + "w" * 12 + "\nend\n\n", "--size", "10x4")
    result = kolu.run("snapshot", terminal)
    assert result.stdout == "one\ntwo\n三 👩‍💻\nwwwwwwwwww\nww\nend\n\n\n"
    assert result.stderr == f"— {terminal[:8]} · 8 lines\n"
    assert kolu("snapshot", terminal, "--tail", 3) == "wwwwwwwwww\nww\nend\n"
    assert kolu("snapshot", terminal, "--viewport") == "ww\nend\n\n\n"
    assert kolu.lines(terminal, "--join")[3] == "w" * 12
    assert re.search("\x1b\\[(0;)?31m三", kolu("snapshot", terminal, "--ansi"))

    before = kolu.json("snapshot", terminal, "--viewport")
    assert {**before, "hash": None} == {
        "id": terminal, "text": "ww\nend\n\n", "lines": 4, "cols": 10, "rows": 4,
        "cursor": {"x": 0, "y": 3}, "offset": kolu.record(terminal)["offset"], "hash": None}
    assert kolu.json("snapshot", terminal)["hash"] == before["hash"]
    kolu.see(terminal, "k", kolu.json("send", terminal, "k")["offset"])
    assert kolu.json("snapshot", terminal)["hash"] != before["hash"]


def test_history_keeps_its_lines_and_their_colours_also_once_compressed(kolu):
    terminal = showing(kolu, "".join(f"\x1b[38;5;{n % 200 + 16}m{n}\x1b[m {'.' * 60}\n" for n in range(15_000)))
    history = kolu("history", terminal)
    assert ESCAPES.sub("", history).split()[::2] == [str(n) for n in range(14977)]
    assert "38;5;192m14976" in history
    assert kolu("history", terminal, "--lines", 2) == "".join(history.splitlines(True)[-2:])

    keeper = f"/proc/{kolu.pids()['keeper']}/fd"
    (store,) = [f"{keeper}/{fd}" for fd in os.listdir(keeper) if "kolu-screen" in os.readlink(f"{keeper}/{fd}")]
    until(lambda: os.stat(store).st_blocks * 512 < 500_000, "the idle store to shrink")
    kolu.crash("kaval")
    assert kolu("history", terminal) == history
    kolu("resize", terminal, "80x500")
    assert [line.split()[0] for line in kolu.lines(terminal)[-9000:]] == [str(n) for n in range(6000, 15_000)]


def test_snapshots_of_a_flood_are_always_whole(kolu):
    terminal = kolu.program(["seq", "inf"])
    kolu.see(terminal, r"\d{6}")
    for _ in range(30):
        numbers = list(map(int, kolu.lines(terminal)[:-1]))
        assert len(numbers) > 10_000 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def test_half_a_frame_is_never_shown_and_an_unclosed_one_times_out(kolu):
    terminal = kolu.program(python(r"""
import itertools, select, time
tty.setraw(0)
for n in itertools.takewhile(lambda _: not select.select([0], [], [], 0)[0], itertools.count()):
    began = time.monotonic()
    os.write(1, b"\x1b[?2026h\x1b[H")
    for row in range(20):
        os.write(1, b"%d\x1b[K\r\n" % n)
    os.write(1, b"\x1b[?2026l")
    if time.monotonic() - began > 0.4:
        open(f"overdue{n}", "w").close()
os.write(1, b"\x1b[?2026hleft open")
input()"""))
    kolu.see(terminal, "2026l")
    shown = {tuple(kolu.lines(terminal)) for _ in range(30)}
    kolu("send", terminal, "x")
    kolu.see(terminal, "left open", kolu.record(terminal)["offset"] - 100)
    assert kolu.lines(terminal)[-1] == "left open"
    # On a busy machine a frame can take over half a second, and is then rightly shown unfinished.
    halves = [lines for lines in shown if len(lines) != 20 or len(set(lines)) != 1]
    assert len(halves) <= len(list(kolu.home.glob("overdue*"))), halves


@pytest.mark.core
def test_a_resize_reflows_and_tells_the_program_once(kolu):
    terminal = kolu.program(python("""
import signal
signal.signal(signal.SIGWINCH, lambda *_: print("%dx%d" % tuple(os.get_terminal_size()), flush=True))
print("0123456789" * 3, flush=True)
print(input())
input()"""), "--size", "20x5")
    kolu.see(terminal, "89\r")
    assert kolu.json("resize", terminal, "40x10") == {"id": terminal, "cols": 40, "rows": 10}
    kolu.see(terminal, "40x10")
    kolu("resize", terminal, "40x10")
    kolu.crash("kaval")
    kolu.type(terminal, "end")
    kolu.see(terminal, "end\r\nend")
    assert kolu.lines(terminal) == ["0123456789" * 3, "40x10", "end", "end"]
    assert (kolu.record(terminal)["cols"], kolu.record(terminal)["rows"]) == (40, 10)


def test_output_is_read_after_a_program_closes_its_terminal_and_opens_it_again(kolu):
    os.mkfifo(kolu.home / "go")
    terminal = kolu.program(["sh", "-c", "exec <&- >&- 2>&-; read x <go; echo again >/dev/tty; read x <go"])
    (kolu.home / "go").write_text("\n")
    kolu.see(terminal, "again")


def test_a_reader_that_leaves_early_is_no_error(kolu):
    terminal = showing(kolu, "some text\n" * 10_000)
    reader, writer = os.pipe()
    os.close(reader)
    kolu("snapshot", terminal, stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    with open("/dev/full", "w") as full:
        assert "No space" in kolu.run("snapshot", terminal, stdout=full, status=1).stderr
