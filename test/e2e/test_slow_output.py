"""Output that is slow to draw, or that hangs the emulator, holds up no other terminal."""
import os
import re
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest

from harness import BUILD, alive, python, stopped, until
from wire import Refused, Wire

pytestmark = pytest.mark.also_plain  # ASan changes kaval's speed, and how it crashes
LARGEST = "1000x500"
FULL = "\033[44m" + "é\033[49999b" * 10
BOX = "\033[?69h\033[2;999s\033[500;2H"
# Each entry is a set-up sequence, and a piece that takes about a millisecond to draw at the largest size.
SLOW = {
    "scrolls between side margins": (FULL + BOX, "\n"),
    "text that wraps between them": (FULL + BOX + "\033[2;3s\033[500;2H", "x" * 50),
    "repeats": (BOX, "é\033[65535b"),
    "inserted columns": (FULL + "\033[H", "\033['}"),
    "cleared screens": ("\033[44m", "\033[?1049h\033[?1049l\033[2J\033#8"),
}

# Prints each file that it is given the name of, without echo. An empty line ends it.
PRINTER = """
tty.setraw(0)
print("listening", end="\\r\\n", flush=True)
while name := sys.stdin.readline().strip():
    sys.stdout.buffer.write(open(name, "rb").read())
    sys.stdout.flush()
sys.exit(7)
"""


class Printer:
    """A terminal that prints what the test chooses, and whose store the test reads (proto/store/layout.h)."""

    def __init__(self, kolu, size=LARGEST):
        self.kolu, self.files = kolu, 0
        self.id = kolu.program(python(PRINTER), "--size", size)
        kolu.see(self.id, "listening")

    def print(self, text, then=""):
        self.files += 1
        file = self.kolu.folder / f"{self.id}-{self.files}"
        file.write_text(text)
        with kaval_of(self.kolu) as kaval:
            kaval.call("pty_write", id=self.id, data=f"{file}\n{then}".encode())

    def field(self, at, kind="Q"):
        for fd in Path(f"/proc/{self.kolu.pids()['keeper']}/fd").iterdir():
            if fd.is_file() and "kolu-screen" in os.readlink(fd):
                with fd.open("rb") as store:
                    header = store.read(128)
                if self.id.encode() in header:
                    return struct.unpack_from(kind, header, at)[0]
        raise AssertionError("no store")

    publications = property(lambda self: self.field(64))
    faults = property(lambda self: self.field(76, "I"))
    bytes_read = property(lambda self: self.field(80))

    def fall_behind(self, kind="scrolls between side margins", pieces=200000):
        """Print output that is slow to draw, between the titles "begun" and "finished"."""
        start, piece = SLOW[kind]
        self.print(f"{start}\033]2;begun\a{piece * pieces}\033]2;finished\a")
        until(lambda: self.title() == "begun", "the slow output to begin")

    def title(self):
        return self.kolu.record(self.id)["foreground"]["title"]

    def text(self):
        return "\n".join(self.kolu.lines(self.id))


def kaval_of(kolu):
    kolu.pids()
    return Wire(kolu.status()["kaval"]["socket"])


@pytest.mark.parametrize("size", ["200x50", LARGEST])
def test_repeats_between_side_margins_are_drawn_to_the_end(kolu, size):
    printer = Printer(kolu, size)
    printer.print("\033[?69h\033[2;3s\033[1;2H" + "x\033[65535b" * 450 + "\033]2;finished\a")
    until(lambda: printer.title() == "finished")
    assert [line[1:3] for line in kolu.lines(printer.id)] == ["xx"] * int(size.split("x")[1])


@pytest.mark.parametrize("kind", SLOW)
def test_other_terminals_answer_while_output_is_slow_to_draw(kolu, kind):
    other, printer = kolu.shell(), Printer(kolu)
    worker = kolu.pids()["kaval"]
    printer.fall_behind(kind)
    assert kolu.evaluate(other, "$((6 * 7))") == "42"
    assert "=42" in kolu.lines(other)
    assert printer.title() == "begun" and kolu.pids()["kaval"] == worker


def test_a_terminal_with_a_backlog_can_be_read_typed_in_resized_upgraded_and_killed(kolu):
    other, printer = kolu.shell(), Printer(kolu)
    pid = kolu.record(printer.id)["pid"]
    printer.fall_behind("cleared screens")
    assert kolu.json("snapshot", printer.id, "--viewport")["offset"] > 0
    kolu("send", printer.id, "x")
    kolu("resize", printer.id, "999x500")
    assert kolu.json("snapshot", printer.id, "--viewport")["cols"] == 999

    kolu.bin = kolu.other_build()
    assert "kaval" in kolu.json("upgrade")["replaced"]
    assert kolu.evaluate(other, "upgraded") == "upgraded"
    assert printer.title() == "begun" and alive(pid)
    kolu("kill", printer.id)
    assert not alive(pid) and list(kolu.records()) == [other]


def test_a_backlog_is_not_taken_for_silence(kolu):
    printer = Printer(kolu)
    printer.fall_behind()
    assert kolu.json("wait", printer.id, "--until", "idle:200", "--timeout", 1000, status=None)["result"] == "timeout"


def test_a_guarded_write_is_not_judged_by_a_half_drawn_screen(kolu):
    printer = Printer(kolu)
    printer.fall_behind(pieces=1880)  # a PTY passes on 2 KiB at a time, so one read leaves it empty
    kolu.see(printer.id, "\n{1880}")
    with kaval_of(kolu) as kaval:
        for condition in ({"screen": "0" * 16}, {"offset": printer.bytes_read}):
            with pytest.raises(Refused, match="still being drawn") as refusal:
                kaval.call("pty_writeIf", id=printer.id, data=b"y", **condition)
            assert refusal.value.kind == "changed"


def test_output_too_slow_to_draw_after_an_exit_is_skipped_and_said_so(kolu):
    printer = Printer(kolu)
    printer.print(FULL + BOX + "\n" * 10000, then="\n")
    assert kolu.ending(printer.id) == {"code": 7}
    assert re.search(r"\[kolu: skipped the last \d+ bytes of output, which were too slow to draw\]", printer.text())


def test_kills_during_a_backlog_lose_and_double_nothing_for_readers_and_viewers(kolu):
    printer, count = Printer(kolu), 200
    output = "".join("\033[44m" + "\033[J" * 5 + f"\033[m{n}\r\n" for n in range(count)).encode()
    place, seen = {}, b""
    for goal in (0, 1, 2, 3, 4, 5):
        with kaval_of(kolu) as viewer:
            viewer.call("view_attach", id=printer.id, cols=1000, rows=500, **place)
            while not place or len(seen) < len(output) * goal // 5:
                update = viewer.receive()[2][0]
                assert update.get("repaint", False) == (not place)
                seen += update["data"] if place else b""
                place = {"offset": update["offset"], "lines": update["lines"]}
        if not goal:
            printer.print(output.decode())
        kolu.crash("kaval")
    assert seen == output
    expected = ["listening", *map(str, range(count))]
    until(lambda: kolu.lines(printer.id) == expected)


def test_a_flood_of_resizes_and_requests_costs_a_few_passes_over_the_screen(kolu):
    other, printer, count = kolu.shell(), Printer(kolu), 2000
    printer.print(FULL + "\033]2;full\a")
    until(lambda: printer.title() == "full")
    before = printer.publications
    with kaval_of(kolu) as flood:
        flood.call("view_attach", id=printer.id, cols=80, rows=24)
        for n in range(count):
            flood.request("pty_resize", id=printer.id, cols=900 + n % 100, rows=500)
            flood.request("view_facts", facts={})
            flood.request("pty_sync", **({"id": printer.id} if n % 2 else {}))
        assert kolu.evaluate(other, "served") == "served"
        answers = 0
        while answers < 3 * count:
            message = flood.receive()
            assert message[0] == 2 or message[2] is None
            answers += message[0] == 1
    assert printer.publications - before < count / 4
    assert kolu.record(printer.id)["cols"] == 999


@pytest.fixture
def buggy(kolu):
    """The daemons, with a kaval whose emulator has the bugs of test/vt/vt_bugs.c."""
    folder = kolu.folder / "buggy"
    shutil.copytree(kolu.bin, folder)
    shutil.copy(BUILD / "test/buggy_kaval", folder / "kaval")
    kolu.bin, kolu.expects_crashes = folder, True
    return kolu


@pytest.mark.parametrize("poison", ["<hang>", "<crash>"])
def test_output_that_hangs_or_crashes_the_emulator_is_skipped_and_said_so(buggy, window, poison):
    other, printer = buggy.shell(), Printer(buggy, "80x24")
    viewer = window("attach", printer.id)  # a viewer makes each new worker publish the screen
    viewer.see("listening")
    printer.print("good\r\n" + "padding\r\n" * 1000 + poison)
    viewer.see(r"skipped \d+ bytes of output that crashed or hung its emulator")
    worker = buggy.pids()["kaval"]
    printer.print("after\r\n")
    viewer.see("after")
    assert re.fullmatch(r"listening\ngood\n(padding\n){500,}.*\n?\[kolu: skipped.*\nafter", printer.text())
    assert buggy.evaluate(other, "unharmed") == "unharmed"
    assert buggy.pids()["kaval"] == worker and printer.faults == 0


def test_a_screen_whose_resize_hangs_the_emulator_is_cleared_and_said_so(buggy):
    printer = Printer(buggy, "80x24")
    printer.text()
    # It takes two hangs. padi repeats a resize for the next worker, but on a busy machine it gives up before that.
    until(lambda: buggy.run("resize", printer.id, "66x24", status=None).returncode == 0, "a resize to succeed")
    assert "cleared a screen that crashed or hung" in printer.text()
    printer.print("after\r\n")
    until(lambda: printer.text().endswith("after"))


def stall(kolu, printer):
    """Make kaval sleep inside the emulator until the file that this returns is closed."""
    fifo = kolu.folder / "fifo"
    os.mkfifo(fifo)
    printer.print(f"<stall:{fifo}>\r\n")
    writer = fifo.open("w")
    until(lambda: not fifo.exists())
    return writer


def test_signals_sent_while_output_is_being_parsed_are_not_blamed_on_it(buggy):
    buggy.env["ASAN_OPTIONS"] += ":handle_segv=0"
    buggy.env["TSAN_OPTIONS"] += ":handle_segv=0"
    printer = Printer(buggy, "200x24")
    for signo in (signal.SIGSEGV, signal.SIGABRT, signal.SIGILL):
        worker = buggy.pids()["kaval"]
        printer.text()
        with stall(buggy, printer):
            os.kill(worker, signo)
            until(lambda: not alive(worker))
        assert printer.faults == 0
    assert printer.text().count("<stall:") == 3


def test_time_spent_stopped_or_waiting_is_no_hang(buggy):
    printer = Printer(buggy, "200x24")
    worker = buggy.pids()["kaval"]
    with stall(buggy, printer):
        # Each of these two waits is longer than the emulator's guard allows for parsing.
        with stopped(worker):
            time.sleep(1)
        for _ in range(100):
            os.kill(worker, signal.SIGVTALRM)  # as the timer on its CPU clock would
            time.sleep(0.01)
    assert "<stall:" in printer.text() and buggy.pids()["kaval"] == worker
